"""The immune-exclusion score of bulk tumours, and its relation to T-cell infiltration."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import stats

from stormwall.errors import InputError, NotAvailable, about
from stormwall.io.files import PathLike
from stormwall.io.rows import read_rows
from stormwall.survival.barcodes import is_primary_tumor, patient_of
from stormwall.survival.screen import strata

MIN_GENES, MIN_PATIENTS = 3, 6
NUMBER = re.compile(r"[+−-]?[\d.,]*\d([eE][+-]?\d+)?")
INFILTRATION_MARKERS = {
    "Lymphocytes (markers)": ["CD2", "CD3D", "CD3E", "CD3G", "CD79A", "MS4A1", "CD19", "NKG7"],
    "CD8 T cells (markers)": ["CD8A", "CD8B", "GZMK", "GZMA", "PRF1"],
}
TEST_COLUMNS = ["measure", "low", "high", "median_low", "median_high", "p", "rho", "rho_p"]


def exclusion_scores(bulk: pd.DataFrame, genes: Iterable[str], seed: int = 0) -> pd.Series:
    """GSVA of the boundary genes in a patients x genes table of log values. High means boundary-like."""
    import gseapy

    varying = bulk.loc[:, bulk.notna().all() & (bulk.max() > bulk.min())].rename(columns=str.upper)
    varying = varying.loc[:, ~varying.columns.duplicated()]
    measured = list(varying.columns.intersection([gene.upper() for gene in genes]))
    if len(bulk) < MIN_PATIENTS:
        raise NotAvailable(f"the bulk cohort has fewer than {MIN_PATIENTS} patients")
    if not MIN_GENES <= len(measured) < varying.shape[1]:
        raise NotAvailable(
            f"{len(measured)} recurrent boundary genes are among the cohort's {varying.shape[1]}"
        )
    table = varying.T.astype(float).set_axis([f"p{i}" for i in range(len(varying))], axis=1)
    result = gseapy.gsva(table, {"ie": measured}, min_size=1, max_size=len(table), threads=1, seed=seed).res2d
    scores = result.set_index("Name")["ES"].astype(float).loc[table.columns]
    return pd.Series(scores.to_numpy(), bulk.index, name="ie_score")


def marker_infiltration(bulk: pd.DataFrame) -> pd.DataFrame:
    """The mean z-score of each list of markers."""
    scores = {}
    for name, genes in INFILTRATION_MARKERS.items():
        values = bulk.loc[:, bulk.columns.str.upper().isin(genes)]
        scores[name] = ((values - values.mean()) / values.std()).mean(axis=1)
    return pd.DataFrame(scores).dropna(axis=1, how="all")


def read_infiltration(path: PathLike) -> pd.DataFrame:
    """Patients or TCGA samples in the first column. Columns of text are left out; the others are measures."""
    rows = read_rows(path)
    measures = {}
    for position, name in enumerate(rows.columns[1:], start=1):
        numeric = [bool(NUMBER.fullmatch(cells[position])) for cells in rows.cells]
        if sum(numeric) > len(numeric) / 4:
            with about(str(path)):
                measures[name] = rows.numbers(name)
    if not measures:
        raise InputError(
            f"{path} needs patients in its first column, and then at least one column of numbers."
        )
    table = pd.DataFrame(measures, index=[cells[0] for cells in rows.cells])
    table = table[[is_primary_tumor(name) for name in table.index]]
    return table.groupby([patient_of(name) for name in table.index]).mean()


def compare_infiltration(scores: pd.Series, infiltration: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per patient and measure; and per measure, rank-sum and Spearman tests against the score."""
    patients = pd.DataFrame({"ie_score": scores, "stratum": strata(scores.to_numpy(), "median")})
    values = infiltration.rename_axis("patient").reset_index().melt("patient", var_name="measure")
    values = values[np.isfinite(values["value"].astype(float))].join(patients, on="patient", how="inner")
    tests = []
    for measure, own in values.groupby("measure", sort=False):
        low, high = (own["value"][own["stratum"] == name] for name in ("low", "high"))
        testable = min(len(low), len(high)) > 1 and own["value"].nunique() > 1
        p = stats.mannwhitneyu(low, high).pvalue if testable else np.nan
        trend = stats.spearmanr(own["ie_score"], own["value"]) if testable else (np.nan, np.nan)
        tests.append((measure, len(low), len(high), low.median(), high.median(), p, *trend))
    return values, pd.DataFrame(tests, columns=TEST_COLUMNS)
