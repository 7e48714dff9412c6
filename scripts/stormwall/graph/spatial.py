"""The k-nearest-neighbour graph of one section."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from stormwall.io.files import PathLike, atomic


@dataclass(frozen=True)
class Graph:
    """A symmetric graph without self loops, in CSR form.

    `picked` marks the entries whose column has the row among its own k nearest: the directed graph.
    """

    indptr: np.ndarray
    indices: np.ndarray
    lengths: np.ndarray
    picked: np.ndarray
    long_edges_dropped: int = 0

    @property
    def n_cells(self) -> int:
        return len(self.indptr) - 1

    @cached_property
    def rows(self) -> np.ndarray:
        return np.repeat(np.arange(self.n_cells, dtype=np.int32), np.diff(self.indptr))

    def edges(self) -> np.ndarray:
        """Each undirected edge once, as an (m, 2) array with the smaller end first."""
        once = self.rows < self.indices
        return np.column_stack([self.rows[once], self.indices[once]])

    def adjacency(self, values: np.ndarray | None = None) -> sparse.csr_matrix:
        values = np.ones(len(self.indices), np.float32) if values is None else values
        return sparse.csr_matrix((values, self.indices, self.indptr), shape=(self.n_cells, self.n_cells))

    def subgraph(self, rows: np.ndarray) -> "Graph":
        """The graph among `rows` (indices or a mask), renumbered in that order."""
        inner = self.adjacency(np.arange(1, len(self.indices) + 1))[rows][:, rows]
        return Graph(inner.indptr, inner.indices, self.lengths[inner.data - 1], self.picked[inner.data - 1])

    @classmethod
    def from_pairs(cls, n_cells: int, pairs: np.ndarray, xy: np.ndarray | None = None) -> "Graph":
        """From (picker, picked) pairs. Without coordinates, every edge has length 1."""
        pairs = np.asarray(pairs, dtype=np.int32).reshape(-1, 2)
        ones = np.ones(len(pairs), bool)
        picks = sparse.csr_matrix((ones, (pairs[:, 0], pairs[:, 1])), shape=(n_cells, n_cells)).astype(
            np.int8
        )
        both = (picks + 2 * picks.T).tocsr()
        both.sort_indices()
        lengths = np.ones(both.nnz, np.float32)
        if xy is not None:
            points = (xy[:, 0] + 1j * xy[:, 1]).astype(np.complex128)
            lengths = np.abs(np.repeat(points, np.diff(both.indptr)) - points[both.indices]).astype(
                np.float32
            )
        return cls(both.indptr, both.indices, lengths, both.data >= 2)

    def save(self, path: PathLike) -> None:
        with atomic(path) as partial:
            np.savez(partial, **{name: getattr(self, name) for name in self.__dataclass_fields__})

    @classmethod
    def load(cls, path: PathLike) -> "Graph":
        with np.load(path) as stored:
            arrays = [stored[name] for name in ("indptr", "indices", "lengths", "picked")]
            return cls(*arrays, long_edges_dropped=int(stored["long_edges_dropped"]))  # type: ignore[misc]


def spatial_graph(xy: np.ndarray, neighbors: int = 10, max_edge_factor: float | None = 3.0) -> Graph:
    """Join each cell to its nearest neighbours, both ways.

    Edges longer than `max_edge_factor` times the median distance to the last neighbour are dropped:
    they bridge lumens and tears.
    """
    from scipy.spatial import KDTree

    n_cells = len(xy)
    k = min(neighbors, n_cells - 1)
    if k < 1:
        return Graph.from_pairs(n_cells, np.empty((0, 2)))
    distances, nearest = KDTree(xy).query(xy, k + 1)
    # Where cells share a position, a cell's first hit need not be itself.
    others = nearest != np.arange(n_cells)[:, None]
    others[others.all(axis=1), -1] = False
    pairs = np.column_stack([np.repeat(np.arange(n_cells), k), nearest[others]]).astype(np.int32)
    short = np.ones(len(pairs), bool)
    if max_edge_factor is not None:
        short = distances[others] <= max_edge_factor * np.median(distances[:, -1])
    graph = Graph.from_pairs(n_cells, pairs[short], xy)
    dropped = len(np.unique(np.sort(pairs[~short], axis=1), axis=0))
    return Graph(graph.indptr, graph.indices, graph.lengths, graph.picked, dropped)
