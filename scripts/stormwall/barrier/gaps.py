"""Where the cheapest paths run, and the gaps in the shell through which they enter the tumour."""

import numba
import numpy as np
import pandas as pd
from scipy.sparse import csgraph

from stormwall.barrier.paths import TOLERANCE
from stormwall.barrier.tiles import Tile
from stormwall.barrier.tissue import Tissue

GAP_COLUMNS = ["gap", "x", "y", "cells", "paths"]


@numba.njit(cache=True)
def _descend(
    indptr: np.ndarray,
    indices: np.ndarray,
    costs: np.ndarray,
    onward: np.ndarray,
    tumor: np.ndarray,
    order: np.ndarray,
    traffic: np.ndarray,
) -> np.ndarray:
    entries = np.zeros(len(costs))
    for cell in order:
        if traffic[cell] > 0:
            neighbors = indices[indptr[cell] : indptr[cell + 1]]
            steps = neighbors[np.abs(onward[neighbors] - costs[cell]) < TOLERANCE]
            for other in steps:
                traffic[other] += traffic[cell] / len(steps)
                if tumor[other] and not tumor[cell]:
                    entries[cell] += traffic[cell] / len(steps)
    return entries


def path_traffic(tile: Tile, costs: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """Per cell, the effector paths that pass through it and those that step from it into the tumour.

    A path splits evenly wherever several steps are equally cheap, so no tie is broken by cell order.
    """
    patch, traffic = tile.patch, np.zeros(len(costs))
    traffic[tile.agents] = 1
    onward, farthest_first = costs + 1 + penalty * patch.barrier, np.argsort(-costs, kind="stable")
    graph = patch.adjacency
    return traffic, _descend(graph.indptr, graph.indices, costs, onward, patch.tumor, farthest_first, traffic)


def find_gaps(tissue: Tissue, entries: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
    """Each cell's gap (0 for none) and a table of the gaps, busiest first, each placed at its busiest cell.

    A gap is a connected stretch of the tumour's outer rim that is free of barrier cells, is flanked by one,
    and lets a cheapest path in.
    """
    rim = np.flatnonzero(~tissue.tumor & ~tissue.barrier & tissue.touching(tissue.tumor))
    cells = pd.DataFrame(tissue.xy[rim], columns=["x", "y"]).assign(
        stretch=csgraph.connected_components(tissue.take(rim).adjacency)[1],
        paths=entries[rim],
        flanked=tissue.touching(tissue.barrier)[rim],
    )
    gaps = (
        cells.sort_values("paths", ascending=False, kind="stable")
        .groupby("stretch")
        .agg(
            x=("x", "first"),
            y=("y", "first"),
            cells=("x", "size"),
            paths=("paths", "sum"),
            flanked=("flanked", "any"),
        )
    )
    gaps = gaps[gaps["flanked"] & (gaps["paths"] > 0)].sort_values("paths", ascending=False, kind="stable")
    gaps["gap"] = np.arange(1, len(gaps) + 1)
    gap_of = np.zeros(len(entries), dtype=np.int32)
    gap_of[rim] = gaps["gap"].reindex(cells["stretch"], fill_value=0)
    return gap_of, gaps[GAP_COLUMNS].reset_index(drop=True)
