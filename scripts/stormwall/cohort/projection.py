"""How each motif's share changes from a patient's normal tissue to their tumour."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from stormwall.stats.correlation import spearman
from stormwall.stats.multiple import benjamini_hochberg

BARRIER_METRICS = ("detour_excess", "detour_mean", "cross_fraction", "boundary_coverage", "continuity")
SHARES = ["tumor_fraction", "normal_fraction", "delta"]


def jaccard_matrix(tumor: Mapping[str, Iterable[str]], normal: Mapping[str, Iterable[str]]) -> pd.DataFrame:
    """Tumour x normal motifs: the overlap of their marker genes."""
    values = [[len({*a} & {*b}) / max(len({*a, *b}), 1) for b in normal.values()] for a in tumor.values()]
    return pd.DataFrame(values, pd.Index(tumor, name="motif"), pd.Index(normal, name="normal_motif"))


def patient_fractions(fractions: pd.DataFrame, tissue: str) -> pd.DataFrame:
    """Patients x motifs, a patient's sections weighted equally."""
    return fractions[fractions["tissue"] == tissue].pivot_table("fraction", "patient", "motif")


def motif_changes(tumor: pd.DataFrame, normal: pd.DataFrame, similarity: pd.DataFrame) -> pd.DataFrame:
    """Per patient and tumour motif, its fraction minus the similarity-weighted mean of the normal fractions.

    Being means, the projected fractions do not sum to 1.
    """
    similarity = similarity.reindex(index=tumor.columns, columns=normal.columns, fill_value=0).astype(float)
    totals = similarity.sum(axis=1)
    projected = (normal @ similarity.T / totals.where(totals > 0)).reindex(
        index=tumor.index, columns=tumor.columns
    )
    table = tumor.reset_index().melt("patient", var_name="motif", value_name="tumor_fraction")
    table["normal_fraction"] = projected.to_numpy(float).ravel(order="F")
    table["delta"] = table["tumor_fraction"] - table["normal_fraction"]
    problems = {
        "the patient has no normal section": ~table["patient"].isin(normal.index),
        "the motif shares no marker with any normal motif": table["motif"].map(totals) == 0,
    }
    return table.assign(reason=np.select(list(problems.values()), list(problems), ""))


def barrier_change(changes: pd.DataFrame, barrier: list[str]) -> pd.DataFrame:
    """Per patient, the sum over the barrier motifs; missing if any of them is."""
    patients = changes[changes["motif"].isin(barrier)].groupby("patient")
    return patients[SHARES].sum(min_count=len(barrier)).assign(reason=patients["reason"].max())


def change_correlations(patients: pd.DataFrame) -> pd.DataFrame:
    """The barrier's share and its change against its geometry; the change also given the fibroblasts."""
    tests: list[tuple[str, str, str | None]] = [
        (share, metric, None) for share in SHARES[::-1] for metric in BARRIER_METRICS
    ]
    tests += [("delta", metric, "fibroblast_fraction") for metric in BARRIER_METRICS]
    table = pd.DataFrame([spearman(patients, *test) for test in tests])
    table.insert(len(table.columns) - 1, "q", benjamini_hochberg(table["p"]))
    return table


def type_share(counts: pd.DataFrame, types: list[str], sheet: pd.DataFrame) -> pd.Series:
    """Per patient, the mean share of these cell types in the sections counted; missing if none is named."""
    cells = (
        counts.assign(hits=counts["cells"] * counts["cell_type"].isin(types))
        .groupby("sample")[["hits", "cells"]]
        .sum()
    )
    shares = (cells["hits"] / cells["cells"]).groupby(sheet.groupby("sample")["patient"].first()).mean()
    return shares if types else shares * np.nan
