"""The cohort's motifs and domains, counted."""

from collections.abc import Iterable, Mapping

import pandas as pd

from stormwall.figures.palette import colors_for, natural_order

_MOTIFS_IN_DESCRIPTION = 3


def count_labels(cells: pd.DataFrame) -> pd.DataFrame:
    counts = cells.groupby(["motif", "domain"], observed=True, dropna=False)["unfamiliar"].agg(
        ["size", "sum"]
    )
    return counts.reset_index().rename(columns={"size": "cells", "sum": "unfamiliar"}).astype({"motif": str})


def motif_table(counts: pd.DataFrame, model_ids: Mapping[str, str]) -> pd.DataFrame:
    """Each model has its own run of colours; a user's label has one colour in both tissues."""
    table = _in_order(counts.groupby(["tissue", "motif"], as_index=False)["cells"].sum(), "motif")
    palettes: Iterable[pd.Series] = [labels for _, labels in table.groupby("tissue")["motif"]]
    colors: dict[str, str] = {}
    for labels in palettes if model_ids else [table["motif"]]:
        colors |= colors_for(labels)
    return table.assign(
        color=table["motif"].map(colors), model_id=table["tissue"].map(model_ids).fillna("labels")
    )


def domain_table(counts: pd.DataFrame) -> pd.DataFrame:
    """Each domain's size, its leading motifs in words, and its share of every motif."""
    counts = counts.dropna(subset="domain").astype({"domain": str})
    rows = []
    for (tissue, domain), own in counts.groupby(["tissue", "domain"]):
        shares = own.groupby("motif")["cells"].sum().sort_values(ascending=False) / own["cells"].sum()
        words = ", ".join(
            f"{share:.0%} {motif}" for motif, share in shares.head(_MOTIFS_IN_DESCRIPTION).items()
        )
        rows.append(
            {"tissue": tissue, "domain": domain, "cells": own["cells"].sum(), "description": words, **shares}
        )
    motifs = natural_order(counts["motif"])
    table = pd.DataFrame(rows, columns=["tissue", "domain", "cells", "description", *motifs])
    return _in_order(table.fillna(dict.fromkeys(motifs, 0.0)), "domain")


def _in_order(table: pd.DataFrame, column: str) -> pd.DataFrame:
    rank = table[column].map({label: place for place, label in enumerate(natural_order(table[column]))})
    return (
        table.assign(rank=rank).sort_values(["tissue", "rank"], ascending=[False, True]).drop(columns="rank")
    )
