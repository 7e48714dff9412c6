"""The null model: the same amount of barrier, clumped to the same degree, in another place.

Tumour and effector cells stay where they are. One relocation has three steps:

1. The plane is tiled with mirror images of the pattern, and shifted at random. Unlike a torus, this has no
   seam to cut through clumps. A cell that would copy from tumour or from glass takes another shift.
2. Clumps grow or shrink at their rims until the number of barrier cells is the observed one.
3. Cells swap labels until the cut, the number of edges between barrier and non-barrier cells, is the observed
   one. Copying between irregular points roughens clumps and pairs up scattered cells; this undoes both.
"""

import numba
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from stormwall.barrier.tissue import Tissue, edge_lengths
from stormwall.errors import NotAvailable

SHIFTS = 32
SWEEPS = 12
DIFFUSION_STEPS = 24
MAX_PIXELS_PER_CELL = 32


@numba.njit(cache=True)
def _copy_shifted(pixels: np.ndarray, picture: np.ndarray, moves: np.ndarray, values: np.ndarray) -> None:
    """Overwrite `values` with the picture at each cell's first shifted position that holds tissue."""
    width, height = picture.shape
    for cell in range(len(pixels)):
        for move in range(len(moves)):
            x, y = (
                (pixels[cell, 0] + moves[move, 0]) % (2 * width),
                (pixels[cell, 1] + moves[move, 1]) % (2 * height),
            )
            value = picture[min(x, 2 * width - 1 - x), min(y, 2 * height - 1 - y)]
            if value >= 0:
                values[cell] = value
                break


@numba.njit(cache=True)
def _match_cut(
    indptr: np.ndarray, indices: np.ndarray, kind: np.ndarray, barrier: np.ndarray, target: int, seed: int
) -> int:
    """Swap labels between cells of one kind while that brings the cut nearer its target; return the cut."""
    np.random.seed(seed)  # noqa: NPY002 (numba's own stream; passing a Generator costs more than the swaps)
    degree = indptr[1:] - indptr[:-1]
    gain = degree.copy()  # the change in the cut if this cell alone turned from non-barrier to barrier
    for cell in np.flatnonzero(barrier):
        for edge in range(indptr[cell], indptr[cell + 1]):
            gain[indices[edge]] -= 2
    cut = (gain + degree)[barrier].sum() // 2
    for _ in range(SWEEPS):
        # Only cells on a rim can shorten the cut; any cell can lengthen it.
        leaving = np.flatnonzero(barrier & ((cut < target) | (4 * gain > -degree)))
        joining = np.flatnonzero(~barrier & ((cut < target) | (4 * gain < degree)))
        for _ in range(len(leaving) if len(joining) else 0):
            if abs(cut - target) <= 1:
                return cut
            old = leaving[int(np.random.random() * len(leaving))]  # noqa: NPY002
            new = joining[int(np.random.random() * len(joining))]  # noqa: NPY002
            changed = cut + gain[new] - gain[old]
            if (
                not barrier[old]
                or barrier[new]
                or kind[old] != kind[new]
                or abs(changed - target) > abs(cut - target)
            ):
                continue
            for edge in range(indptr[old], indptr[old + 1]):
                gain[indices[edge]] += 2
                changed += 2 * (indices[edge] == new)
            for edge in range(indptr[new], indptr[new + 1]):
                gain[indices[edge]] -= 2
            barrier[old], barrier[new], cut = False, True, changed
    return cut


def _rim_scores(pool: Tissue) -> np.ndarray:
    """Over 1 in the barrier and under 1 outside it, falling steadily from a clump's centre outwards."""
    walk = sparse.csr_matrix(pool.adjacency + sparse.identity(len(pool.xy)), dtype=np.float32)
    degree, spread = np.diff(walk.indptr).astype(np.float32), pool.barrier.astype(np.float32)
    scores = pool.barrier.astype(float)
    for _ in range(DIFFUSION_STEPS):
        spread = walk @ spread / degree
        scores += spread / (DIFFUSION_STEPS + 1)
    return scores


class Relocator:
    """Draws barrier masks from the null model of one section."""

    def __init__(self, tissue: Tissue) -> None:
        # An effector cell can lie in a barrier motif. If any does, effectors keep a count of their own.
        movable = ~tissue.tumor & (~tissue.effector | (tissue.effector & tissue.barrier).any())
        self.rows, self.n_cells = np.flatnonzero(movable), len(movable)
        self.pool = pool = tissue.take(self.rows)
        donors = ~pool.effector
        if not pool.barrier[donors].any():
            raise NotAvailable("no barrier cells to relocate")
        if pool.barrier[donors].all() or not pool.adjacency.nnz:
            raise NotAvailable("the barrier has nowhere else to go: every other cell is tumour or effector")
        self.kinds = [
            (cells, pool.barrier[cells].sum())
            for cells in map(np.flatnonzero, (donors, ~donors))
            if len(cells)
        ]
        self.cut = int(pool.adjacency[pool.barrier][:, ~pool.barrier].nnz)
        self.scores = _rim_scores(pool)[donors]
        self.pixels, self.picture = self._rasterize(pool.xy - pool.xy.min(axis=0), donors)

    def _rasterize(self, xy: np.ndarray, donors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's pixel, and a picture of the nearest donor's score, -1 where no donor is near."""
        edge = np.median(edge_lengths(xy, self.pool.adjacency).data)
        pixel = max(edge / 2, np.sqrt(xy.max(axis=0).prod() / (MAX_PIXELS_PER_CELL * len(xy))), 1e-6)
        pixels = (xy / pixel).astype(np.int32)
        shape = pixels.max(axis=0) + 1
        centres = (np.indices(shape).reshape(2, -1).T + 0.5) * pixel
        nearest = KDTree(xy[donors]).query(centres, distance_upper_bound=max(1.5 * edge, pixel))[1]
        return pixels, np.append(self.scores, -1).astype(np.float32)[nearest].reshape(shape)

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        """A relocated barrier, and its cut relative to the observed one (1 is equal clumping)."""
        pool, n = self.pool, len(self.rows)
        values = self.scores[rng.integers(len(self.scores), size=n)]  # kept only where every shift misses
        _copy_shifted(
            self.pixels,
            self.picture,
            rng.integers(2 * np.array(self.picture.shape), size=(SHIFTS, 2)),
            values,
        )
        values += 1e-9 * rng.random(n)
        moved = np.zeros(n, dtype=bool)
        for cells, count in self.kinds:
            moved[cells[np.argpartition(-values[cells], count - 1)[:count]]] = True
        graph = pool.adjacency
        cut = _match_cut(graph.indptr, graph.indices, pool.effector, moved, self.cut, rng.integers(1 << 31))
        barrier = np.zeros(self.n_cells, dtype=bool)
        barrier[self.rows] = moved
        return barrier, cut / self.cut if self.cut else np.nan
