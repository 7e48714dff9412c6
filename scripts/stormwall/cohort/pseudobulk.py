"""Differential expression between groups, on one summed profile per patient."""

from collections.abc import Iterable, Sequence
from math import ceil

import numpy as np
import pandas as pd
from scipy import optimize, special

from stormwall.atlas.profiles import add_sections
from stormwall.cohort.groups import require_patients
from stormwall.errors import NotAvailable
from stormwall.stats.multiple import benjamini_hochberg

COLUMNS = ["group_a", "group_b", "gene", "log2_fold_change", "mean", "t", "p", "q", "n_a", "n_b"]
FEWEST_MEAN_COUNTS = 5
FEWEST_GENES_FOR_TREND = 50


def pseudobulk(
    profiles: Iterable[tuple[str, pd.DataFrame]], motifs: Sequence[str], min_cells: int
) -> pd.DataFrame:
    """Patients x genes on a log2 scale, from (patient, section profile) pairs, inside the given motifs."""
    total = add_sections(
        profile[profile["label"].isin(motifs)].assign(label=patient) for patient, profile in profiles
    )
    if (total := total[total["cells"] >= min_cells]).empty:
        raise NotAvailable(f"no patient has {min_cells} barrier cells")
    if total["counts"].isna().any():
        means = total.assign(mean=total["sum"] / total["cells"] / np.log(2))
        return means.pivot(index="label", columns="gene", values="mean")
    counts = total.pivot(index="label", columns="gene", values="counts")
    if (counts := counts.loc[:, counts.mean() >= FEWEST_MEAN_COUNTS]).empty:
        raise NotAvailable("no gene has enough counts in the barrier")
    # Median ratios, not totals: on a panel, a few collagens can be most of a fibroblast's counts.
    logs = np.log2(counts + 0.5)
    return logs.sub((logs - logs.mean()).median(axis=1), axis=0)


def _variance_prior(
    variances: np.ndarray, freedom: int, level: np.ndarray | None
) -> tuple[np.ndarray, float]:
    """Fit a scaled F distribution by the moments of the log variances. Its scale may follow `level`."""
    logs = np.log(np.maximum(variances, 1e-5 * (np.median(variances) or 1)))
    logs += np.log(freedom / 2) - special.digamma(freedom / 2)
    design = np.ones((len(logs), 1)) if level is None else np.vander(level - level.mean(), 3)
    trend = design @ np.linalg.lstsq(design, logs, rcond=None)[0]
    spread = np.sum((logs - trend) ** 2) / max(len(logs) - design.shape[1], 1) - special.polygamma(
        1, freedom / 2
    )
    half = optimize.brentq(lambda x: special.polygamma(1, x) - spread, 1e-4, 1e7) if spread > 1e-6 else 1e6
    return np.exp(trend + special.digamma(half) - np.log(half)), 2 * half


def moderated_t(values: pd.DataFrame, in_a: np.ndarray, trend: bool = True) -> pd.DataFrame:
    """limma's empirical Bayes t test of each column. With `trend`, low counts are expected to be noisier."""
    require_patients(in_a)
    a, b, freedom = values[in_a], values[~in_a], len(values) - 2
    variances = ((a.var() * (len(a) - 1) + b.var() * (len(b) - 1)) / freedom).to_numpy()
    level = values.mean().to_numpy() if trend and values.shape[1] >= FEWEST_GENES_FOR_TREND else None
    prior, prior_freedom = _variance_prior(variances, freedom, level)
    shrunk = (prior_freedom * prior + freedom * variances) / (prior_freedom + freedom)
    table = pd.DataFrame({"log2_fold_change": a.mean() - b.mean(), "mean": values.mean()})
    table["t"] = table["log2_fold_change"] / np.sqrt(shrunk * (1 / len(a) + 1 / len(b)))
    table["p"] = 2 * special.stdtr(min(freedom + prior_freedom, freedom * len(table)), -table["t"].abs())
    table["q"] = benjamini_hochberg(table["p"])
    return (
        table.assign(n_a=len(a), n_b=len(b)).rename_axis("gene").sort_values("p", kind="stable").reset_index()
    )


def differential_genes(values: pd.DataFrame, groups: pd.Series, pair: Sequence[str]) -> pd.DataFrame:
    """The fold change is the first group over the second."""
    groups = groups[groups.isin(pair) & groups.index.isin(values.index)]
    return moderated_t(values.loc[groups.index], (groups == pair[0]).to_numpy())


def raised_genes(tests: pd.DataFrame, max_q: float) -> dict[str, list[str]]:
    """For each direction of each comparison, the significant genes, strongest first."""
    raised = {}
    for (a, b), table in tests.dropna(subset="q").groupby(["group_a", "group_b"], sort=False):
        hits = table[table["q"] <= max_q].sort_values("t", key=abs, ascending=False, kind="stable")
        raised[f"{a}_over_{b}"] = hits.loc[hits["t"] > 0, "gene"].tolist()
        raised[f"{b}_over_{a}"] = hits.loc[hits["t"] < 0, "gene"].tolist()
    return raised


def signatures(raised: dict[str, list[str]], share: float) -> pd.DataFrame:
    """The leading share of each list, rounded up."""
    rows = [
        (name, gene) for name, genes in raised.items() for gene in genes[: ceil(round(share * len(genes), 9))]
    ]
    return pd.DataFrame(rows, columns=["signature", "gene"])
