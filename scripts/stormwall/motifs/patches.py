"""Pieces of a section that fit through the model: random ones to train on, haloed ones to embed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np

from stormwall.motifs.inputs import ModelInput

_LEAF_CELLS = 32
_HOPS = 2


@dataclass(frozen=True)
class Patch:
    """Some rows of a section, with the graph among them. The arrays are as in `ModelInput`."""

    section: int
    rows: np.ndarray
    baseline: np.ndarray
    value_ends: np.ndarray
    genes: np.ndarray
    values: np.ndarray
    edge_ends: np.ndarray
    sources: np.ndarray
    weights: np.ndarray

    @property
    def n_cells(self) -> int:
        return len(self.rows)

    def targets(self) -> np.ndarray:
        return np.repeat(np.arange(self.n_cells, dtype=np.int32), np.diff(self.edge_ends))

    def labelled_pairs(self, rng: np.random.Generator, directed: bool) -> np.ndarray:
        """A (2, 2m) array: the m edges, then m uniform pairs."""
        targets = self.targets()
        once = self.sources != targets if directed else self.sources < targets
        edges = np.stack([self.sources[once], targets[once]])
        return np.hstack([edges, rng.integers(self.n_cells, size=edges.shape, dtype=np.int32)])


def cut_patch(section: ModelInput, rows: np.ndarray, section_number: int = 0) -> Patch:
    """`rows` must be ascending."""
    rows = np.asarray(rows, dtype=np.int64)
    features = _take_rows(section.value_ends, section.genes, section.values, rows)
    edges = _take_subgraph(section.edge_ends, section.sources, section.weights, rows)
    return Patch(section_number, rows, section.baseline.copy(), *features, *edges)


class PatchSampler:
    """Draws the cells nearest a random point of the tissue, never from a held-out block."""

    def __init__(self, sections: Sequence[ModelInput], held_out: list[list[range]]) -> None:
        self._sections, self._held_out = sections, held_out
        # One landmark for each run of sorted rows narrows the search without a tree per section in memory.
        self._landmarks = []
        for section, blocks in zip(sections, held_out, strict=True):
            rows = _outside(np.arange(0, section.n_cells, _LEAF_CELLS), blocks)
            rows = rows if len(rows) else np.zeros(1, int)
            self._landmarks.append((rows.astype(np.int32), section.xy[rows]))

    def draw(self, n_cells: int, rng: np.random.Generator) -> Patch:
        number = int(rng.integers(len(self._sections)))
        section = self._sections[number]
        landmarks, places = self._landmarks[number]
        centre = section.xy[min(int(rng.choice(landmarks) + rng.integers(_LEAF_CELLS)), section.n_cells - 1)]
        if section.n_cells <= 4 * n_cells:
            rows = np.arange(section.n_cells)
        else:
            near = np.sort(landmarks[_nearest(places, centre, 3 * n_cells // _LEAF_CELLS + 8)])
            rows = (near[:, None] + np.arange(_LEAF_CELLS)).ravel()
            rows = rows[rows < section.n_cells]
        rows = _outside(rows, self._held_out[number])
        return cut_patch(section, rows[np.sort(_nearest(section.xy[rows], centre, n_cells))], number)


def with_halo(section: ModelInput, start: int, stop: int) -> tuple[Patch, slice]:
    """A run of rows with a halo as deep as the encoder, and where the run lies in that patch."""
    rows = frontier = np.arange(start, stop)
    for _ in range(_HOPS):
        reached = _take_rows(section.edge_ends, section.sources, section.weights, frontier)[1]
        frontier = np.setdiff1d(reached[(reached < start) | (reached >= stop)], rows).astype(np.int64)
        rows = np.sort(np.concatenate([rows, frontier]))
    first = int(np.searchsorted(rows, start))
    return cut_patch(section, rows), slice(first, first + stop - start)


def _outside(rows: np.ndarray, blocks: list[range]) -> np.ndarray:
    for block in blocks:
        rows = rows[(rows < block.start) | (rows >= block.stop)]
    return rows


def _nearest(places: np.ndarray, centre: np.ndarray, count: int) -> np.ndarray:
    distances = (places[:, 0] - centre[0]) ** 2 + (places[:, 1] - centre[1]) ** 2
    return np.argpartition(distances, min(count, len(places)) - 1)[:count]


@numba.njit(cache=True, nogil=True)
def _take_rows(
    ends: np.ndarray, columns: np.ndarray, values: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    new_ends = np.zeros(len(rows) + 1, np.int64)
    for position, row in enumerate(rows):
        new_ends[position + 1] = new_ends[position] + ends[row + 1] - ends[row]
    new_columns, new_values = np.empty(new_ends[-1], np.int32), np.empty(new_ends[-1], np.float32)
    for position, row in enumerate(rows):
        for entry in range(ends[row + 1] - ends[row]):
            new_columns[new_ends[position] + entry] = columns[ends[row] + entry]
            new_values[new_ends[position] + entry] = values[ends[row] + entry]
    return new_ends, new_columns, new_values


@numba.njit(cache=True, nogil=True)
def _take_subgraph(
    ends: np.ndarray, columns: np.ndarray, values: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    new_ends, new_columns, new_values = _take_rows(ends, columns, values, rows)
    first, last = rows[0], rows[-1]
    renumbered = np.full(last - first + 1, -1, np.int32)
    for position, row in enumerate(rows):
        renumbered[row - first] = position
    kept = start = 0
    for position in range(len(rows)):
        for entry in range(start, new_ends[position + 1]):
            column = new_columns[entry]
            if first <= column <= last and renumbered[column - first] >= 0:
                new_columns[kept], new_values[kept] = renumbered[column - first], new_values[entry]
                kept += 1
        start, new_ends[position + 1] = new_ends[position + 1], kept
    return new_ends, new_columns[:kept], new_values[:kept]
