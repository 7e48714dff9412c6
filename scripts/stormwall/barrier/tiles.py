"""The tile grid. Paths run on a tile with its halo; values are reported for the inner cells."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stormwall.barrier.paths import hops
from stormwall.barrier.settings import Geometry
from stormwall.barrier.tissue import Tissue


@dataclass(frozen=True)
class Tile:
    """`rows` are the section's cells in the tile or its halo; the other arrays follow their order."""

    rows: np.ndarray
    patch: Tissue
    inner: np.ndarray
    core: np.ndarray
    agents: np.ndarray  # positions of the inner effector cells that can reach the core
    hops: np.ndarray  # the steps that each agent needs when nothing is in its way
    record: dict  # name, extent and cell counts
    unfit: str  # why the tile fails the checks that ignore the barrier, or ""
    reason: str  # why the tile fails any check, or ""


def grid_size(xy: np.ndarray, settings: Geometry) -> int:
    """A section is analysed whole when its tiles would be narrower than their halo, or too thinly filled."""
    wide = np.ptp(xy, axis=0).min() >= settings.grid * settings.halo_um
    return settings.grid if wide and len(xy) >= settings.grid**2 * settings.min_cells else 1


def _shortfall(record: dict, minimum: dict[str, int]) -> str:
    for count, least in minimum.items():
        if record[count] < least:
            what = count.replace("tumor", "tumour").replace("_", " ")
            return f"too few {what} ({record[count]}, needs {least})"
    return ""


def cut_tiles(tissue: Tissue, settings: Geometry) -> Iterator[Tile]:
    size, (x, y) = grid_size(tissue.xy, settings), tissue.xy.T
    xs, ys = (np.linspace(axis.min(), axis.max(), size + 1) for axis in (x, y))
    column_of, row_of = np.digitize(x, xs[1:-1]), np.digitize(y, ys[1:-1])
    for row, column in np.ndindex(size, size):
        (left, right), (top, bottom), halo = xs[column : column + 2], ys[row : row + 2], settings.halo_um
        rows = np.flatnonzero(
            (x >= left - halo) & (x <= right + halo) & (y >= top - halo) & (y <= bottom + halo)
        )
        patch, inner = tissue.take(rows), (column_of[rows] == column) & (row_of[rows] == row)
        # Depth comes from the whole section, so that the halo's cut edge hides no boundary.
        depth = tissue.depth[rows]
        deep_enough = np.count_nonzero(depth >= settings.core_depth) >= max(settings.min_core, 1)
        core_depth = settings.core_depth if deep_enough else settings.fallback_core_depth
        core = depth >= core_depth
        steps = hops(patch.adjacency, core)
        agents = np.flatnonzero(inner & patch.effector & np.isfinite(steps))
        record = {
            "tile": f"r{row + 1}c{column + 1}" if size > 1 else "whole",
            **{"x_min": left, "x_max": right, "y_min": top, "y_max": bottom},
            "cells": int(inner.sum()),
            "tumor_cells": int(patch.tumor.sum()),
            "core_cells": int(core.sum()),
            "barrier_cells": int(patch.barrier.sum()),
            "interface_cells": int(tissue.interface[rows].sum()),
            "boundary_cells": int(tissue.boundary[rows[inner]].sum()),
            "effectors": len(agents),
            "unreachable_effectors": int((inner & patch.effector).sum()) - len(agents),
            "core_depth": core_depth,
        }
        blind = {
            "cells": settings.min_cells,
            "tumor_cells": settings.min_tumor,
            "core_cells": max(settings.min_core, 1),
        }
        unfit = _shortfall(record, blind)
        sparse_barrier = _shortfall(
            record, {"barrier_cells": settings.min_barrier, "interface_cells": settings.min_interface}
        )
        yield Tile(rows, patch, inner, core, agents, steps[agents], record, unfit, unfit or sparse_barrier)
