"""A quick look at every spot section, so that a bad input is found before any long job."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from stormwall.boundary.outline import outline_tables
from stormwall.errors import InputError, about
from stormwall.io.genes import annotate_genes
from stormwall.io.spots import read_placed


def check_spots(samples: Mapping[str, Mapping[str, Any]], positions: pd.DataFrame) -> pd.DataFrame:
    """Read positions, gene names and outlines, but no counts. One error lists every problem found."""
    rows, problems = [], []
    for name, sample in samples.items():
        try:
            with about(f"sample {name}"):
                spots = read_placed(sample["path"], sample["microns_per_unit"], values=False)
                placed = (annotate_genes(spots.var, positions)["chromosome"] != "").sum()
                outline_tables(spots.obsm["pixels"], spots.uns["microns_per_pixel"], sample["outline"])
        except InputError as error:
            problems.append(str(error))
        else:
            rows.append((name, spots.n_obs, round(spots.uns["pitch_um"], 1), spots.n_vars, placed))
    if problems:
        raise InputError("\n".join(problems))
    return pd.DataFrame(rows, columns=["sample", "spots", "pitch_um", "genes", "genes_with_position"])
