"""One value per patient for each thing that groups are compared on."""

import numpy as np
import pandas as pd

from stormwall.atlas.role_table import Roles
from stormwall.errors import NotAvailable

# The two roles of each contrast, and its sign: more exclusion is less enrichment.
CONTRASTS = {
    "tumour self-clustering": ("tumor", "tumor", 1),
    "barrier-tumour exclusion": ("barrier", "tumor", -1),
    "effector-tumour exclusion": ("effector", "tumor", -1),
    "effector-barrier accumulation": ("effector", "barrier", 1),
}
ABUNDANCES = ["log2_fraction_a", "log2_fraction_b"]
THICKNESS = ["thickness_mean", "thickness_median", "thickness_p90"]


def directional_contrast(
    enrichment: pd.DataFrame, fractions: pd.DataFrame, roles: Roles, name: str
) -> pd.DataFrame:
    """Per patient: the signed log2 ratio of the pooled edge counts, the mean Z, and the roles' abundances."""
    role_a, role_b, sign = CONTRASTS[name]
    a, b = roles.labels(role_a), roles.labels(role_b)
    pairs = enrichment[enrichment["motif_a"].isin(a) & enrichment["motif_b"].isin(b)]
    shares = fractions.pivot(index="sample", columns="motif", values="fraction")
    share_a, share_b = (shares.reindex(columns=labels).sum(axis=1) for labels in (a, b))
    if role_a == role_b:
        pairs = pairs[pairs["motif_a"] == pairs["motif_b"]]
        # A fully segregated set of motifs has a ratio of one over this size-weighted mean fraction.
        share_a = share_b = (shares.reindex(columns=a) ** 2).sum(axis=1) / share_a
    if pairs.empty:
        raise NotAvailable(f"no section has both {role_a} and {role_b} motifs")
    sections = pairs.groupby("sample").agg(
        patient=("patient", "first"),
        observed=("observed", "sum"),
        expected=("expected", "sum"),
        z=("z", "mean"),
    )
    sections["log2_ratio"] = sign * np.log2((sections["observed"] + 0.5) / (sections["expected"] + 0.5))
    sections["z"] *= sign
    for column, share in zip(ABUNDANCES, (share_a, share_b), strict=True):
        sections[column] = np.log2(share[sections.index])
    return sections.groupby("patient")[["log2_ratio", "z", *ABUNDANCES]].mean()


def composite(patients: pd.DataFrame, components: list[str]) -> pd.Series:
    """The mean z-score of the components that vary and are known for every patient who has any."""
    values = patients[components].astype(float).dropna(how="all").dropna(axis=1)
    values = values.loc[:, values.std() > 1e-9 * values.abs().mean()]
    return ((values - values.mean()) / values.std()).mean(axis=1).reindex(patients.index)


def size_components(relative: bool) -> list[str]:
    amounts = ["barrier_area_fraction", "barrier_fraction"] if relative else ["barrier_area", "barrier_cells"]
    return [*amounts, "cell_area_mean", "cell_area_median"]


def role_means(scores: pd.DataFrame, motifs: list[str]) -> pd.DataFrame:
    """Patients x programmes: the mean score of the cells in these motifs, sections weighted equally."""
    inside = scores[scores["motif"].isin(motifs)].assign(total=lambda table: table["score"] * table["cells"])
    sections = inside.groupby(["patient", "sample", "program"], sort=False)[["total", "cells"]].sum(
        min_count=1
    )
    means = (sections["total"] / sections["cells"]).groupby(["patient", "program"], sort=False).mean()
    return means.unstack()[inside["program"].unique()]
