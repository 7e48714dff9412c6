"""Everything on which two groups are compared, apart from single genes."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from stormwall.atlas.reasons import or_reason, with_values
from stormwall.atlas.role_table import Roles
from stormwall.cohort import measures
from stormwall.cohort.groups import compare_measure, correct_within_families, group_pairs, patient_groups

VALUE_COLUMNS = ["family", "measure", "patient", "group", "value", "z", *measures.ABUNDANCES]
ACCESS = ("detour_excess", "detour_mean", "cross_fraction", "boundary_coverage")


def _measures(
    patients: pd.DataFrame,
    enrichment: pd.DataFrame,
    fractions: pd.DataFrame,
    immune: pd.DataFrame,
    roles: Roles,
    settings: Mapping[str, Any],
) -> Iterator[pd.DataFrame]:
    def column(values: pd.Series) -> pd.DataFrame:
        reason = patients["reason"].reindex(values.index).fillna("the same in every patient")
        return pd.DataFrame({"value": values, "reason": reason.where(values.isna())}).reset_index()

    def contrast(name: str) -> pd.DataFrame:
        table = measures.directional_contrast(enrichment, fractions, roles, name)
        return table.assign(value=table[settings["contrast_statistic"]]).reset_index()

    def programs() -> pd.DataFrame:
        means = measures.role_means(with_values(immune, "score"), roles.labels("tumor"))
        return means.reset_index().melt("patient", var_name="measure")

    for metric in ACCESS:
        yield column(patients[metric]).assign(family="access", measure=metric)
    for name in measures.CONTRASTS:
        yield or_reason(partial(contrast, name)).assign(family="contrast", measure=name)
    composites = {
        "size": measures.size_components(settings["relative_size"]),
        "thickness": measures.THICKNESS,
    }
    for name, components in composites.items():
        yield column(measures.composite(patients, components)).assign(family="composite", measure=name)
    table = or_reason(programs).assign(family="immune")
    yield table if "measure" in table else table.assign(measure="immune programmes")


def patient_values(
    sheet: pd.DataFrame,
    patients: pd.DataFrame,
    enrichment: pd.DataFrame,
    fractions: pd.DataFrame,
    immune: pd.DataFrame,
    roles: Roles,
    settings: Mapping[str, Any],
) -> pd.DataFrame:
    """One row per measure and patient; a measure that cannot be had gets one row with its reason."""
    tables = _measures(patients.set_index("patient"), enrichment, fractions, immune, roles, settings)
    rows = [row for table in tables for row in table.to_dict("records")]
    table = pd.DataFrame(rows).reindex(columns=[*VALUE_COLUMNS, "reason"])
    return table.assign(group=table["patient"].map(sheet.groupby("patient")["group"].first()))


def compare_groups(
    values: pd.DataFrame, sheet: pd.DataFrame, settings: Mapping[str, Any], seed: int
) -> pd.DataFrame:
    """Test each measure in each pair of groups. One-sided tests expect more exclusion in the first group."""
    rows = []
    for pair in group_pairs(patient_groups(sheet), settings["groups"]):
        for (family, measure), table in values.groupby(["family", "measure"], sort=False):
            covariates = (
                measures.ABUNDANCES if family == "contrast" and settings["adjust_for_abundance"] else []
            )
            side = settings["one_sided"] * (-1 if family == "immune" else 1)
            test = compare_measure(table, pair, covariates, side, settings["permutations"], seed)
            rows.append({"family": family, "measure": measure} | test)
    return correct_within_families(rows)
