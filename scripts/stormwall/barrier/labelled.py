"""From a section's labels and the cohort's roles to its barrier analysis."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.atlas.role_table import Roles
from stormwall.barrier.section import BarrierResult, analyse_section
from stormwall.barrier.settings import Geometry
from stormwall.errors import NotAvailable
from stormwall.io.files import PathLike
from stormwall.io.labels import UNLABELLED
from stormwall.io.tables import read_result

# What can still be counted when nothing plays the barrier.
COUNTS = {
    "cells",
    "tiles",
    "tile",
    "x_min",
    "x_max",
    "y_min",
    "y_max",
    "tumor_cells",
    "core_cells",
    "core_depth",
}


def read_labelled_cells(cells: PathLike, cell_types: PathLike) -> pd.DataFrame:
    return read_result(cells).join(read_result(cell_types).drop(columns="cell_id"))


def analyse_labels(
    cells: pd.DataFrame,
    adjacency: sparse.spmatrix,
    roles: Roles,
    settings: Geometry,
    tumor_from: str,
    effectors_from: str,
    seed: int,
) -> BarrierResult:
    """`cells` has x, y, motif, cell_type and perhaps cell_area. An unfilled role gives missing values."""
    if effectors_from == "auto":
        effectors_from = "motifs" if (cells["cell_type"] == UNLABELLED).all() else "cell_types"
    masks, absent = [], {}
    for role, source in {"tumor": tumor_from, "barrier": "motifs", "effector": effectors_from}.items():
        kind = source.removesuffix("s")
        try:
            masks.append(cells[kind].isin(roles.labels(role, kind)).to_numpy())
        except NotAvailable as unfilled:
            masks.append(np.zeros(len(cells), dtype=bool))
            absent[role] = str(unfilled)
    tumor, barrier, effector = masks
    area = cells["cell_area"].to_numpy() if "cell_area" in cells else None
    if "barrier" in absent:
        effector = np.zeros_like(effector)
    result = analyse_section(
        cells[["x", "y"]].to_numpy(), adjacency, tumor, barrier, effector, settings, area, seed
    )
    summary, tiles = result.summary, result.tiles
    if "barrier" in absent:
        summary = {name: value if name in COUNTS else np.nan for name, value in summary.items()}
        tiles = tiles[[name for name in tiles if name in COUNTS]].reindex(columns=tiles.columns)
        tiles = tiles.assign(usable=False, reason=absent["barrier"])
    reason = "; ".join(absent.values()) or summary["reason"]
    summary = {name: value for name, value in summary.items() if name != "reason"}
    return replace(
        result, summary=summary | {"effectors_from": effectors_from, "reason": reason}, tiles=tiles
    )
