"""The comparison's tables: means over patients, paired tests against stormwall, and what each method cost."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from stormwall.stats.multiple import holm

OURS = "stormwall"
_TEST_COLUMNS = ["metric", "method", "patients", "difference", "ci_low", "ci_high", "d_z", "p"]


def paired_tests(scores: pd.DataFrame, resamples: int, seed: int) -> pd.DataFrame:
    """Is stormwall higher than each other method, across patients? Holm's correction is within a metric."""
    rows = []
    for metric, table in scores.groupby("metric", sort=False):
        wide = table.pivot(index="patient", columns="method", values="value")
        for method in wide.columns.drop(OURS) if OURS in wide else ():
            if len(gaps := (wide[OURS] - wide[method]).dropna().to_numpy()):
                rows.append((metric, method, len(gaps), gaps.mean(), *_paired(gaps, resamples, seed)))
    tests = pd.DataFrame(rows, columns=_TEST_COLUMNS)
    return tests.assign(p_holm=tests.groupby("metric")["p"].transform(holm))


def _paired(gaps: np.ndarray, resamples: int, seed: int) -> tuple[float, ...]:
    if len(gaps) < 2:
        return (np.nan,) * 4
    means = np.random.default_rng(seed).choice(gaps, (resamples, len(gaps))).mean(axis=1)
    spread = gaps.std(ddof=1)
    p = wilcoxon(gaps, alternative="greater").pvalue if gaps.any() else 1.0
    return *np.percentile(means, [2.5, 97.5]), gaps.mean() / spread if spread > 1e-12 else np.nan, p


def method_table(scores: pd.DataFrame, pooled: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    """One row per method: each metric's mean over patients, then the measures of the pooled cohort."""
    means = scores.pivot_table("value", "method", "metric", sort=False)
    whole = pooled.pivot(index="method", columns="metric", values="value")
    table = means.join(whole, how="outer", rsuffix="_pooled").reindex(methods)
    return table.rename_axis(index="method", columns=None).reset_index()


def job_costs(benchmarks: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Wall time summed over a method's jobs, and the memory of the largest, from Snakemake's benchmark files.

    They are logs, which a user may delete: then the cost is left empty.
    """
    rows = []
    for method, paths in benchmarks.items():
        if paths and all(Path(path).exists() for path in paths):
            jobs = pd.concat(pd.read_csv(path, sep="\t", na_values="-").tail(1) for path in paths)
            rows.append((method, jobs["s"].sum(), jobs["max_rss"].max()))
    return pd.DataFrame(rows, columns=["method", "wall_s", "peak_mb"])
