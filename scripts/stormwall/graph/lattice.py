"""The grid that spots lie on, found from distances alone so that turning the slide changes nothing."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from stormwall.errors import InputError
from stormwall.graph.spatial import Graph

# The next ring lies at 1.41 pitches on a square grid and at 1.73 on a hexagonal one.
_NEIGHBOR_REACH = 1.22


def grid_pitch(xy: np.ndarray) -> float:
    distances = KDTree(xy).query(xy, 7)[0][:, 1:]
    gaps = distances[:, 0]
    if (gaps == 0).any():
        raise InputError(
            f"{(gaps == 0).sum():,} spots share a position. Give each section a file of its own."
        )
    # The nearest of several jittered neighbours is too near, so the whole first ring is measured.
    return float(np.median(distances[distances < _NEIGHBOR_REACH * np.median(gaps)]))


def lattice_adjacency(xy: np.ndarray) -> sparse.csr_matrix:
    """Six neighbours on a hexagonal grid, four on a square one."""
    pairs = KDTree(xy).query_pairs(_NEIGHBOR_REACH * grid_pitch(xy), output_type="ndarray")
    return Graph.from_pairs(len(xy), pairs).adjacency()


def is_hexagonal(lattice: sparse.csr_matrix) -> bool:
    """Only on a hexagonal grid do most neighbours have a neighbour in common."""
    return (lattice @ lattice).multiply(lattice).nnz > lattice.nnz / 2
