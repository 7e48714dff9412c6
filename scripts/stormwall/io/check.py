"""A quick look at every section, so that a bad input is found before any long job."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from stormwall.errors import InputError, about
from stormwall.io.labels import label_column
from stormwall.io.sections import read_section
from stormwall.motifs.genes import shared_genes


def check_sections(
    samples: Mapping[str, Mapping[str, Any]], label_columns: list[str], min_cells: int, needs_genes: bool
) -> pd.DataFrame:
    """Read ids, positions and gene names, but no counts. One error lists every problem found."""
    rows, problems = [], []
    panels: dict[str, dict[str, list[str]]] = {}
    for name, sample in samples.items():
        try:
            with about(f"sample {name}"):
                cells = read_section(sample["path"], sample["microns_per_unit"], values=False)
                placed = int(np.isfinite(cells.obsm["spatial"]).all(axis=1).sum())
                if placed < min_cells:
                    raise InputError(
                        f"only {placed} cells have a position, and `qc.min_cells` is {min_cells}"
                    )
                for column in label_columns:
                    label_column(cells.obs, column)
        except InputError as error:
            problems.append(str(error))
            continue
        panels.setdefault(sample["tissue"], {})[name] = list(cells.var_names)
        width, height = np.nanmax(cells.obsm["spatial"], axis=0) - np.nanmin(cells.obsm["spatial"], axis=0)
        rows.append((name, cells.uns["platform"], cells.n_obs, cells.n_vars, round(width), round(height)))
    for tissue_panels in panels.values() if needs_genes else ():
        try:
            shared_genes(tissue_panels)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return pd.DataFrame(rows, columns=["sample", "platform", "cells", "genes", "width_um", "height_um"])
