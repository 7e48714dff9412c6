"""Quality control of one section, and the row order that all of its files share."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.spatial import KDTree

from stormwall.errors import InputError
from stormwall.io.expression import expression_kind, row_totals

log = logging.getLogger(__name__)


def clean_section(
    cells: AnnData, expression: str = "auto", min_counts: int = 10, min_cells: int = 50
) -> tuple[AnnData, dict[str, Any]]:
    """Drop cells with no position or too few counts. Return the rest, sorted in space, and a tally."""
    kind = _resolve_kind(cells, expression)
    xy = cells.obsm["spatial"]
    totals = row_totals(cells.X)
    placed = np.isfinite(xy).all(axis=1)
    measured = np.isfinite(totals)
    deep = totals >= min_counts if kind == "counts" else measured
    kept = np.flatnonzero(placed & measured & deep)
    tally: dict[str, Any] = {
        "platform": cells.uns.get("platform", "h5ad"),
        "expression": kind,
        "genes": cells.n_vars,
        "cells_read": cells.n_obs,
        "no_position": int((~placed).sum()),
        "missing_values": int((placed & ~measured).sum()),
        "low_counts": int((placed & measured & ~deep).sum()),
        "cells": len(kept),
    }
    if len(kept) < min_cells:
        raise InputError(
            f"only {len(kept)} of {cells.n_obs} cells pass QC ({tally['no_position']} have no position, "
            f"{tally['missing_values']} have missing values, {tally['low_counts']} have under {min_counts} "
            f"counts), and `qc.min_cells` is {min_cells}"
        )
    tally["shared_position"] = int(pd.Series(xy[kept, 0] + 1j * xy[kept, 1]).duplicated().sum())
    if tally["shared_position"] > len(kept) / 2:
        raise InputError("most cells share their position with another. Does the file hold several sections?")
    tally["median_counts"] = float(np.median(totals[kept])) if kind == "counts" else np.nan
    section = cells[kept[spatial_order(xy[kept], cells.obs_names[kept])]].copy()
    section.X.sum_duplicates()
    section.X.eliminate_zeros()
    section.uns["expression"] = kind
    if "cell_area" in section.obs:
        section.obs["cell_area"] = pd.to_numeric(section.obs["cell_area"].to_numpy(), errors="coerce")
    return section, tally


def spatial_order(xy: np.ndarray, ids: pd.Index) -> np.ndarray:
    """Neighbours become near in memory, and the input's row order no longer matters."""
    canonical = np.argsort(xy[:, 0] + 1j * xy[:, 1], kind="stable")
    if (np.diff(xy[canonical], axis=0) == 0).all(axis=1).any():
        canonical = np.lexsort((ids.to_numpy(dtype=str), xy[:, 1], xy[:, 0]))
    return canonical[KDTree(xy[canonical]).indices]


def _resolve_kind(cells: AnnData, requested: str) -> str:
    kind = expression_kind(cells.X) if requested == "auto" or not cells.n_vars else requested
    if kind == "counts" and cells.X.nnz and cells.X.data.min() < 0:
        raise InputError("the config says `expression: counts`, but the matrix has negative values")
    log.info("expression: %s -> %s", requested, kind)
    return kind
