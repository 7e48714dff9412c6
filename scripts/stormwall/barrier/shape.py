"""The barrier's shape: how it surrounds the tumour, and how large, thick and connected it is."""

import numpy as np
import pandas as pd
from scipy import special
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from stormwall.barrier.paths import hops
from stormwall.barrier.tiles import Tile
from stormwall.barrier.tissue import Tissue, edge_lengths


def share(flags: np.ndarray) -> float:
    """The mean, or NaN for no values."""
    return float(flags.mean()) if len(flags) else np.nan


def angular_spread(tumor_xy: np.ndarray, interface_xy: np.ndarray, bins: int) -> dict[str, float]:
    """Share of directions from the tumour's centroid with more than one interface cell, and their entropy."""
    if not len(tumor_xy):
        return {"angular_coverage": np.nan, "orientation_entropy": np.nan}
    dx, dy = (interface_xy - tumor_xy.mean(axis=0)).T
    counts = np.histogram(np.arctan2(dy, dx) % (2 * np.pi), bins=bins, range=(0, 2 * np.pi))[0]
    entropy = special.entr(counts / counts.sum()).sum() / np.log(bins) if counts.any() else np.nan
    return {"angular_coverage": share(counts > 1), "orientation_entropy": entropy}


def must_cross(tile: Tile, barrier_is_outside: bool) -> float:
    """Share of the outside cells that lose every route to the core when the barrier is deleted."""
    patch = tile.patch
    outside = tile.inner & ~patch.tumor & np.isfinite(hops(patch.adjacency, tile.core))
    remaining, cut_off = np.flatnonzero(~patch.barrier), np.ones(len(outside), dtype=bool)
    cut_off[remaining] = np.isinf(hops(patch.take(remaining).adjacency, tile.core[remaining]))
    return share(cut_off[outside if barrier_is_outside else outside & ~patch.barrier])


def continuity(tissue: Tissue) -> float:
    """Share of the barrier cells that lie in its largest connected piece."""
    if not tissue.barrier.any():
        return np.nan
    pieces = csgraph.connected_components(tissue.take(np.flatnonzero(tissue.barrier)).adjacency)[1]
    return np.bincount(pieces).max() / len(pieces)


def thickness(tissue: Tissue) -> dict[str, float]:
    """Diameters in µm of the widest discs that fit in the barrier, taken along its ridge."""
    if not tissue.barrier.any() or tissue.barrier.all():
        return dict.fromkeys(["thickness_mean", "thickness_median", "thickness_p90"], np.nan)
    wall = tissue.take(np.flatnonzero(tissue.barrier))
    depth = KDTree(tissue.xy[~tissue.barrier]).query(wall.xy)[0]
    deepest_neighbor = wall.adjacency.multiply(depth[None, :]).max(axis=1).toarray().ravel()
    widths = 2 * depth[depth >= deepest_neighbor]
    # Weighted by width, or stray single cells would outvote every real band.
    median, p90 = np.quantile(widths, [0.5, 0.9], weights=widths + 1e-9, method="inverted_cdf")
    return {
        "thickness_mean": np.average(widths, weights=widths + 1e-9),
        "thickness_median": median,
        "thickness_p90": p90,
    }


def size(tissue: Tissue, cell_area: np.ndarray | None) -> dict[str, float]:
    """Cell count and area. The area in µm² comes from the local density, so it needs no segmentation."""
    degree = np.diff(tissue.adjacency.indptr)
    squares = np.asarray(edge_lengths(tissue.xy, tissue.adjacency).power(2).sum(axis=1)).ravel()
    # Neighbours fill a disc, whose squared radius is twice their mean squared distance.
    territory = 2 * np.pi * squares / np.maximum(degree * (degree + 1), 1)
    own = np.empty(0) if cell_area is None else cell_area[tissue.barrier & np.isfinite(cell_area)]
    return {
        "barrier_cells": int(tissue.barrier.sum()),
        "barrier_fraction": share(tissue.barrier),
        "barrier_area": territory[tissue.barrier].sum(),
        "barrier_area_fraction": territory[tissue.barrier].sum() / territory.sum()
        if territory.any()
        else np.nan,
        "cell_area_mean": share(own),
        "cell_area_median": np.median(own) if len(own) else np.nan,
    }


def layers(tissue: Tissue, farthest: int = 12) -> pd.DataFrame:
    """How many cells, barrier cells and effector cells lie at each number of steps outside the tumour."""
    steps = hops(tissue.adjacency, tissue.tumor)
    cells = pd.DataFrame({"steps": steps, "cells": 1, "barrier": tissue.barrier, "effector": tissue.effector})
    return cells[(steps > 0) & (steps <= farthest)].astype(int).groupby("steps", as_index=False).sum()
