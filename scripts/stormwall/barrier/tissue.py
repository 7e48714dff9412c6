"""A section reduced to what the geometry needs: positions, a graph and three sets of cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from stormwall.barrier.paths import hops


@dataclass(frozen=True)
class Tissue:
    """`adjacency` is symmetric, without self loops. No tumour cell is also a barrier or effector cell."""

    xy: np.ndarray
    adjacency: sparse.csr_matrix
    tumor: np.ndarray
    barrier: np.ndarray
    effector: np.ndarray

    def take(self, rows: np.ndarray) -> "Tissue":
        adjacency = sparse.csr_matrix(self.adjacency[rows][:, rows] != 0)
        adjacency.sort_indices()
        return Tissue(self.xy[rows], adjacency, self.tumor[rows], self.barrier[rows], self.effector[rows])

    def touching(self, cells: np.ndarray) -> np.ndarray:
        """Which cells have a neighbour among `cells`."""
        return np.asarray(self.adjacency @ cells) > 0

    @cached_property
    def boundary(self) -> np.ndarray:
        return self.tumor & self.touching(~self.tumor)

    @cached_property
    def interface(self) -> np.ndarray:
        return self.barrier & self.touching(self.tumor)

    @cached_property
    def depth(self) -> np.ndarray:
        """Steps from the boundary for tumour cells; -1 for the others, and for debris without one."""
        steps = hops(self.adjacency, self.boundary)
        return np.where(self.tumor & np.isfinite(steps), steps, -1)


def edge_lengths(xy: np.ndarray, adjacency: sparse.csr_matrix) -> sparse.csr_matrix:
    """The graph with each edge's length as its value."""
    dx, dy = (np.repeat(axis, np.diff(adjacency.indptr)) - axis[adjacency.indices] for axis in xy.T)
    return sparse.csr_matrix((np.hypot(dx, dy), adjacency.indices, adjacency.indptr), shape=adjacency.shape)
