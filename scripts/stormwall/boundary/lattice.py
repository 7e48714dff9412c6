"""Operations on the lattice of spots: pooling, coherent regions and distances to the boundary."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

# Together the neighbours count twice as much as the spot, on any grid and at the tissue's edge.
_NEIGHBOR_WEIGHT = 2.0


def pooling_matrix(lattice: sparse.csr_matrix) -> sparse.csr_matrix:
    """Multiplying by this adds to each spot a share of its neighbours."""
    share = _NEIGHBOR_WEIGHT / np.maximum(lattice.getnnz(axis=1), 1)
    return sparse.csr_matrix(sparse.identity(lattice.shape[0]) + sparse.diags(share) @ lattice)


def smoothed(values: np.ndarray, depth: np.ndarray, lattice: sparse.csr_matrix) -> np.ndarray:
    """A local mean in which a shallow spot leans more on its neighbours."""
    weights = pooling_matrix(lattice) @ sparse.diags(np.sqrt(depth))
    return sparse.diags(1 / (weights @ np.ones(len(depth)))) @ weights @ values


def spatial_structure(values: np.ndarray, lattice: sparse.csr_matrix) -> float:
    """Moran's I in standard errors above chance."""
    centered = values - values.mean()
    if not centered.any() or not lattice.nnz:
        return 0.0
    return float(centered @ (lattice @ centered) / centered.var() / np.sqrt(2 * lattice.nnz))


def without_specks(member: np.ndarray, lattice: sparse.csr_matrix, min_spots: int) -> np.ndarray:
    """Give islands, and then holes, of fewer than `min_spots` the label of what surrounds them."""
    member = member.copy()
    for label in (True, False):
        same = member == label
        _, patch = csgraph.connected_components(lattice[same][:, same], directed=False)
        surrounded = np.bincount(patch, (lattice @ ~same)[same]) > 0
        member[np.flatnonzero(same)[((np.bincount(patch) < min_spots) & surrounded)[patch]]] = not label
    return member


def locations_around(malignant: np.ndarray, lattice: sparse.csr_matrix) -> np.ndarray:
    return np.select([malignant, lattice @ malignant > 0], ["Mal", "Bdy"], "nMal")


def rings(lattice: sparse.csr_matrix, sources: np.ndarray) -> np.ndarray:
    """Steps from each spot to the nearest source (a mask); infinite where no path leads."""
    if not sources.any():
        return np.full(len(sources), np.inf)
    return csgraph.dijkstra(lattice, indices=np.flatnonzero(sources), unweighted=True, min_only=True)


def boundary_distances(
    location: np.ndarray, xy: np.ndarray, lattice: sparse.csr_matrix
) -> tuple[np.ndarray, np.ndarray]:
    """Distance and lattice steps to the nearest Bdy spot: negative in the tumour, NaN where there is none."""
    boundary = location == "Bdy"
    if not boundary.any():
        return np.full(len(xy), np.nan), np.full(len(xy), np.nan)
    sign = np.where(location == "Mal", -1, 1)
    steps = rings(lattice, boundary)
    return sign * KDTree(xy[boundary]).query(xy)[0], np.where(np.isfinite(steps), sign * steps, np.nan)
