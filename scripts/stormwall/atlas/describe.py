"""The atlas tables: where each motif occurs, what it is made of and what it expresses."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from stormwall.atlas.profiles import moments
from stormwall.errors import NotAvailable
from stormwall.stats.gene_sets import over_representation
from stormwall.stats.scores import score_weights

NO_GENE_SETS = "no gene sets: set `references.gene_sets` to a GMT file or its URL"


def motif_fractions(counts: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    """Every motif of a tissue in every one of its sections, from cell counts by sample and motif."""
    found = counts.groupby(["sample", "motif"], as_index=False)["cells"].sum()
    vocabulary = found.merge(sheet)[["tissue", "motif"]].drop_duplicates()
    table = (
        sheet.merge(vocabulary, on="tissue")
        .merge(found, how="left")
        .fillna({"cells": 0})
        .astype({"cells": int})
    )
    return table.assign(fraction=table["cells"] / table.groupby("sample")["cells"].transform("sum"))


def composition(counts: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    table = counts.merge(sheet).groupby(["tissue", "motif", "cell_type"], as_index=False)["cells"].sum()
    return table.assign(
        fraction=table["cells"] / table.groupby(["tissue", "motif"])["cells"].transform("sum")
    )


def recurrence(fractions: pd.DataFrame, max_share: float) -> pd.DataFrame:
    """Flag a motif if one patient or batch holds more than `max_share` of it, each weighted equally."""
    rows = []
    for (tissue, motif), table in fractions.groupby(["tissue", "motif"]):
        row = {
            "tissue": tissue,
            "motif": motif,
            "patients": table.loc[table["cells"] > 0, "patient"].nunique(),
        }
        flags = []
        for unit in ("patient", "batch"):
            level = table.groupby(unit)["fraction"].mean() if unit in table else pd.Series(dtype=float)
            comparable = len(level) > 1 and level.any()
            share = level.max() / level.sum() if comparable else np.nan
            row |= {f"top_{unit}": level.idxmax() if comparable else None, f"top_{unit}_share": share}
            if share > max_share:
                flags.append(f"{share:.0%} from {unit} {level.idxmax()}")
        alone = "recurrence needs two patients" if table["patient"].nunique() < 2 else ""
        rows.append(row | {"flagged": bool(flags), "flag": "; ".join(flags), "reason": alone})
    return pd.DataFrame(rows)


def enriched_terms(
    selections: Mapping[str, list[str]],
    panel: Iterable[str],
    gene_sets: Mapping[str, list[str]] | None,
    key: str,
) -> pd.DataFrame:
    """Over-representation in each named list. Terms with no overlap count as tests, and are left out."""
    if gene_sets is None:
        raise NotAvailable(NO_GENE_SETS)
    panel = list(panel)
    symbols = set(map(str.upper, panel))
    on_panel = {
        term: [gene for gene in genes if gene.upper() in symbols] for term, genes in gene_sets.items()
    }
    tables = {
        name: over_representation(genes, panel, on_panel).query("overlap > 0")
        for name, genes in selections.items()
    }
    if not (tables := {name: table for name, table in tables.items() if len(table)}):
        raise NotAvailable("no gene set has three genes on the panel and one among those selected")
    return pd.concat(tables, names=[key, None]).reset_index(key)


def program_scores(
    profiles: Iterable[tuple[str, pd.DataFrame]], total: pd.DataFrame, programs: Mapping[str, list[str]]
) -> pd.DataFrame:
    """Each programme's mean score by sample and motif. All sections use the cohort's control genes."""
    if not programs:
        raise NotAvailable("the marker file lists no programmes")
    weights, tables = score_weights(moments(total)[1], programs), []
    measured = (weights > 0).sum()
    for sample, profile in profiles:
        if len(profile):
            scores = (moments(profile)[0][weights.index] @ weights).rename_axis("motif")
            table = scores.assign(
                cells=profile.groupby("label")["cells"].first(), sample=sample
            ).reset_index()
            tables.append(table.melt(["sample", "motif", "cells"], var_name="program", value_name="score"))
    table = pd.concat(tables)
    table["genes"] = table["program"].map(measured)
    return table.assign(
        reason=np.where(table["genes"] > 0, "", "none of the programme's genes is on the panel")
    )
