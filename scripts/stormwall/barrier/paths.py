"""Cheapest paths from the tumour core.

A path costs 1 a step, plus the penalty for each barrier cell strictly between its ends. Sources are tumour
cells, never barrier cells, so this is a charge for leaving a barrier cell.
"""

from importlib.util import find_spec

import numba
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

# Costs are sums of a few hundred small numbers; two that differ by less than this are equal.
TOLERANCE = 1e-9


def path_costs(
    adjacency: sparse.csr_matrix,
    sources: np.ndarray,
    barrier: np.ndarray,
    penalty: float,
    engine: str | None = None,
) -> np.ndarray:
    """Dijkstra from all sources at once, on graph-tool where it is installed and on SciPy otherwise."""
    n, starts = len(sources), np.flatnonzero(sources)
    tails = np.repeat(np.arange(n), np.diff(adjacency.indptr))
    weights = 1 + float(penalty) * barrier[tails]
    if engine == "scipy" or (engine is None and find_spec("graph_tool") is None):
        weighted = sparse.csr_matrix((weights, adjacency.indices, adjacency.indptr), shape=(n, n))
        return csgraph.dijkstra(weighted, indices=starts, min_only=True)

    from graph_tool import Graph
    from graph_tool.topology import shortest_distance

    graph = Graph(n + 1)  # the extra vertex reaches every source at no cost
    graph.add_edge_list(
        np.column_stack([np.r_[tails, np.full(len(starts), n)], np.r_[adjacency.indices, starts]])
    )
    cost = graph.new_edge_property("double", vals=np.r_[weights, np.zeros(len(starts))])
    return np.array(shortest_distance(graph, source=n, weights=cost).a[:n])


@numba.njit(cache=True)
def two_queue_costs(
    indptr: np.ndarray, indices: np.ndarray, sources: np.ndarray, barrier: np.ndarray, penalty: float
) -> np.ndarray:
    """The result of `path_costs` in linear time, for the hundreds of searches that the null needs.

    With only two step costs, a first-in first-out queue for each stays sorted, and no heap is needed.
    """
    n = len(sources)
    costs, seen = np.full(n, np.inf), sources.copy()
    cheap, dear = np.empty(n, np.int32), np.empty(n, np.int32)
    cheap_head = cheap_tail = dear_head = dear_tail = 0
    for cell in np.flatnonzero(sources):
        costs[cell], cheap[cheap_tail] = 0.0, cell
        cheap_tail += 1
    while cheap_head < cheap_tail or dear_head < dear_tail:
        via_cheap = costs[cheap[cheap_head]] + 1 if cheap_head < cheap_tail else np.inf
        via_dear = costs[dear[dear_head]] + 1 + penalty if dear_head < dear_tail else np.inf
        if via_cheap <= via_dear:
            cell, cost = cheap[cheap_head], via_cheap
            cheap_head += 1
        else:
            cell, cost = dear[dear_head], via_dear
            dear_head += 1
        for edge in range(np.uint64(indptr[cell]), np.uint64(indptr[cell + 1])):
            other = np.uint32(indices[edge])  # unsigned indices skip numba's wrap-around check
            if not seen[other]:
                seen[other], costs[other] = True, cost
                if barrier[other]:
                    dear[dear_tail] = other
                    dear_tail += 1
                else:
                    cheap[cheap_tail] = other
                    cheap_tail += 1
    return costs


def hops(adjacency: sparse.csr_matrix, sources: np.ndarray) -> np.ndarray:
    """Steps to the nearest source; infinite where there is no path."""
    return two_queue_costs(adjacency.indptr, adjacency.indices, sources, np.zeros_like(sources), 0.0)
