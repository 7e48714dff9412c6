"""The excess of the barrier metrics over their null."""

import numpy as np
import pandas as pd

from stormwall.barrier.paths import TOLERANCE, two_queue_costs
from stormwall.barrier.relocation import Relocator
from stormwall.barrier.settings import Geometry
from stormwall.barrier.tiles import Tile
from stormwall.barrier.tissue import Tissue

# The name of each excess, and the metric that it is an excess of.
TESTED = {"detour": "detour_mean", "cross": "cross_fraction", "coverage": "boundary_coverage"}
TILE_COLUMNS = [f"{name}_{part}" for name in TESTED for part in ("null", "excess", "excess_p")]
SECTION_COLUMNS = [*TILE_COLUMNS, "detour_null_low", "detour_null_high", "null_cut_ratio"]


def _compare(values: np.ndarray) -> dict[str, float]:
    """`values` is (1 + relocations) x TESTED, the observed row first. The test is one-sided."""
    observed, null = values[0], values[1:]
    p = np.where(np.isnan(observed), np.nan, (values >= observed - TOLERANCE).mean(axis=0))
    parts = np.column_stack([null.mean(axis=0), observed - null.mean(axis=0), p])
    return dict(zip(TILE_COLUMNS, parts.ravel(), strict=True))


def barrier_excess(
    tissue: Tissue, tiles: list[Tile], settings: Geometry, seed: int
) -> tuple[dict[str, float], dict[str, dict], pd.DataFrame]:
    """The section's excess, each tile's, and the section's metrics under every relocation.

    `tiles` must have been chosen without regard to the barrier, or the choice itself would make an excess.
    """
    relocator, rng, penalty = Relocator(tissue), np.random.default_rng(seed), float(settings.penalty)
    rims = [tissue.adjacency[tile.rows[tile.inner & tissue.boundary[tile.rows]]] for tile in tiles]
    sums, cuts = np.zeros((settings.relocations + 1, len(tiles), len(TESTED))), []
    for draw in range(settings.relocations + 1):
        barrier, cut = relocator.draw(rng) if draw else (tissue.barrier, 1.0)
        cuts.append(cut)
        for number, (tile, rim) in enumerate(zip(tiles, rims, strict=True)):
            sums[draw, number, 2] = np.count_nonzero(rim @ barrier)
            if len(tile.agents):
                graph = tile.patch.adjacency
                costs = two_queue_costs(graph.indptr, graph.indices, tile.core, barrier[tile.rows], penalty)
                ratios = costs[tile.agents] / tile.hops
                sums[draw, number, :2] = ratios.sum(), np.count_nonzero(ratios > 1 + TOLERANCE)
    counts = np.array([[len(tile.agents), len(tile.agents), tile.record["boundary_cells"]] for tile in tiles])
    with np.errstate(invalid="ignore"):
        by_tile, pooled = sums / counts, sums.sum(axis=1) / counts.sum(axis=0)
    low, high = np.quantile(pooled[1:, 0], [0.025, 0.975])
    section = _compare(pooled) | {
        "detour_null_low": low,
        "detour_null_high": high,
        "null_cut_ratio": np.mean(cuts[1:]),
    }
    draws = pd.DataFrame(pooled, columns=list(TESTED.values())).rename_axis("relocation").reset_index()
    return section, {tile.record["tile"]: _compare(by_tile[:, i]) for i, tile in enumerate(tiles)}, draws
