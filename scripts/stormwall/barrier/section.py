"""The whole barrier analysis of one section."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.barrier import shape
from stormwall.barrier.excess import SECTION_COLUMNS, TESTED, TILE_COLUMNS, barrier_excess
from stormwall.barrier.gaps import find_gaps, path_traffic
from stormwall.barrier.paths import TOLERANCE, path_costs
from stormwall.barrier.settings import Geometry
from stormwall.barrier.tiles import Tile, cut_tiles
from stormwall.barrier.tissue import Tissue
from stormwall.errors import NotAvailable

# Each tile metric, and the count that weights it in the section's value.
WEIGHTS = {
    "boundary_coverage": "boundary_cells",
    "angular_coverage": "boundary_cells",
    "orientation_entropy": "boundary_cells",
    "must_cross": "cells",
    "cross_fraction": "effectors",
    "detour_mean": "effectors",
}
METRICS = [*WEIGHTS, "detour_median"]
NO_EFFECTORS = "no effector cell outside the tumour can reach a core"


@dataclass(frozen=True)
class BarrierResult:
    summary: dict  # the section's metrics, with the `reason` for those that are missing
    tiles: pd.DataFrame
    cells: pd.DataFrame  # in the order of the input: layer, effector, hops, detour, traffic, gap
    gaps: pd.DataFrame
    layers: pd.DataFrame  # cell counts by steps from the tumour
    null: pd.DataFrame  # relocation 0 is the observed section


def _tile_metrics(tissue: Tissue, tile: Tile, detours: np.ndarray, settings: Geometry) -> dict:
    inner = tile.rows[tile.inner]
    boundary, tumor, interface = (
        inner[mask[inner]] for mask in (tissue.boundary, tissue.tumor, tissue.interface)
    )
    gaps = {
        NO_EFFECTORS: len(detours),
        "no tumour boundary inside the tile": len(boundary),
        "no interface cells": len(interface),
    }
    return {
        "boundary_coverage": shape.share(tissue.adjacency[boundary] @ tissue.barrier),
        **shape.angular_spread(tissue.xy[tumor], tissue.xy[interface], settings.angle_bins),
        "must_cross": shape.must_cross(tile, settings.barrier_is_outside),
        "cross_fraction": shape.share(detours > 1 + TOLERANCE),
        "detour_mean": shape.share(detours),
        "detour_median": np.median(detours) if len(detours) else np.nan,
        "reason": "; ".join(reason for reason, count in gaps.items() if not count),
    }


def _walk_tiles(tissue: Tissue, tiles: list[Tile], settings: Geometry) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table of tiles, and what the paths say about each cell."""
    n, records = len(tissue.xy), []
    steps, detour, traffic, entries = np.full(n, np.nan), np.full(n, np.nan), np.zeros(n), np.zeros(n)
    core = tissue.depth >= settings.core_depth
    for tile in tiles:
        record = (
            tile.record
            | {"usable": not tile.reason}
            | dict.fromkeys(METRICS, np.nan)
            | {"reason": tile.reason}
        )
        if not tile.reason:
            costs = path_costs(tile.patch.adjacency, tile.core, tile.patch.barrier, settings.penalty)
            agents = tile.rows[tile.agents]
            steps[agents], detour[agents] = tile.hops, costs[tile.agents] / tile.hops
            passing, entering = path_traffic(tile, costs, settings.penalty)
            traffic[tile.rows] += passing
            entries[tile.rows] += entering
            core[tile.rows[tile.inner & tile.core]] = True
            record |= _tile_metrics(tissue, tile, detour[agents], settings)
        records.append(record)
    layers = {
        "core": core,
        "boundary": tissue.boundary,
        "tumor": tissue.tumor,
        "interface": tissue.interface,
        "barrier": tissue.barrier,
    }
    layer = pd.Categorical.from_codes(np.select(list(layers.values()), range(5), 5), [*layers, "other"])
    cells = {
        "layer": layer,
        "effector": tissue.effector,
        "hops": steps,
        "detour": detour,
        "traffic": traffic,
        "entries": entries,
    }
    return pd.DataFrame(records), pd.DataFrame(cells)


def _pool_tiles(table: pd.DataFrame, cells: pd.DataFrame) -> dict:
    usable, detours = table[table["usable"]], cells["detour"].dropna()
    summary: dict[str, float] = {
        "cells": len(cells),
        "tiles": len(table),
        "usable_tiles": len(usable),
        "effectors": len(detours),
    }
    for metric, weight in WEIGHTS.items():
        known = usable[usable[metric].notna() & (usable[weight] > 0)]
        summary[metric] = np.average(known[metric], weights=known[weight]) if len(known) else np.nan
    return summary | {"detour_median": detours.median() if len(detours) else np.nan}


def _missing_because(tissue: Tissue, table: pd.DataFrame, summary: dict) -> str:
    if not summary["usable_tiles"]:
        if not tissue.tumor.any():
            return "no tumour cells"
        if not table["core_cells"].any():
            return "no tumour core"
        return f"no usable tile: {table.loc[table['tumor_cells'].idxmax(), 'reason']}"
    if not summary["effectors"]:
        return NO_EFFECTORS if tissue.effector.any() else "no effector cells outside the tumour"
    return "" if tissue.interface.any() else "no interface cells"


def analyse_section(
    xy: np.ndarray,
    adjacency: sparse.spmatrix,
    tumor: np.ndarray,
    barrier: np.ndarray,
    effector: np.ndarray,
    settings: Geometry = Geometry(),  # noqa: B008 (frozen)
    cell_area: np.ndarray | None = None,
    seed: int = 0,
) -> BarrierResult:
    """Barrier geometry and its null, from positions in µm, a symmetric graph and three boolean masks.

    A cell that is in `tumor` and in another mask counts as tumour.
    """
    xy = np.asarray(xy, dtype=float)
    tumor, barrier, effector = (np.asarray(mask, dtype=bool) for mask in (tumor, barrier, effector))
    # Sorting makes the random draws independent of the input's order, and keeps neighbours close in memory.
    order = np.lexsort((effector, barrier, tumor, xy[:, 1], xy[:, 0]))
    tissue = Tissue(xy, sparse.csr_matrix(adjacency), tumor, barrier & ~tumor, effector & ~tumor).take(order)
    tiles = list(cut_tiles(tissue, settings))
    table, cells = _walk_tiles(tissue, tiles, settings)
    cells["gap"], gaps = find_gaps(tissue, cells.pop("entries").to_numpy())

    summary = _pool_tiles(table, cells) | dict.fromkeys(SECTION_COLUMNS, np.nan)
    reasons = [_missing_because(tissue, table, summary)]
    by_tile: dict[str, dict] = {}
    null = pd.DataFrame(columns=["relocation", *TESTED.values()], dtype=float)
    try:
        if not settings.relocations:
            raise NotAvailable("the null is switched off")
        if fit := [tile for tile in tiles if not tile.unfit]:
            excess, by_tile, null = barrier_excess(tissue, fit, settings, seed)
            summary |= excess
    except NotAvailable as reason:
        reasons.append(str(reason))
    table = table.join(
        pd.DataFrame.from_dict(by_tile, orient="index", columns=TILE_COLUMNS, dtype=float), on="tile"
    )
    table["reason"] = table.pop("reason")

    summary |= {"continuity": shape.continuity(tissue), **shape.thickness(tissue)}
    summary |= shape.size(tissue, None if cell_area is None else np.asarray(cell_area, dtype=float)[order])
    summary |= {
        "gaps": len(gaps) if summary["effectors"] else np.nan,
        "reason": "; ".join(filter(None, reasons)),
    }
    return BarrierResult(
        summary, table, cells.iloc[np.argsort(order)].reset_index(drop=True), gaps, shape.layers(tissue), null
    )
