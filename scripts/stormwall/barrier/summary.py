"""The barrier across the cohort. Tiles overlap and sections repeat a patient, so the patient is the unit."""

import numpy as np
import pandas as pd
from scipy import special

from stormwall.barrier.models import OUTCOMES, PREDICTOR
from stormwall.stats.correlation import spearman
from stormwall.stats.multiple import benjamini_hochberg, holm

EXCESSES = ("detour_excess", "cross_excess", "coverage_excess")
NOT_AVERAGED = ["cells", "tiles", "usable_tiles", "effectors", "detour_null_low", "detour_null_high"]


def by_patient(samples: pd.DataFrame) -> pd.DataFrame:
    """The mean of each metric over a patient's sections."""
    metrics = [name for name in samples.select_dtypes("number") if not name.endswith("_p")]
    patients = samples.groupby("patient", sort=False)
    table = patients[[name for name in metrics if name not in {*NOT_AVERAGED, "group", "reason"}]].mean()
    reasons = patients["reason"].agg(lambda texts: "; ".join(dict.fromkeys(filter(None, texts.dropna()))))
    head = pd.DataFrame({"group": patients["group"].first(), "sections": patients.size()})
    return head.join(table).assign(reason=reasons.where(table["detour_excess"].isna(), "")).reset_index()


def excess_test(values: np.ndarray) -> dict:
    """One-sided t test of one excess per patient, with the mean's two-sided 95% interval."""
    values = values[~np.isnan(values)]
    n = len(values)
    result = {"patients": n, "positive": int((values > 0).sum()), "mean": values.mean() if n else np.nan}
    result |= dict.fromkeys(["ci_low", "ci_high", "p"], np.nan)
    if n < 2:
        return result | {"reason": f"the cohort test needs two patients with a value, and has {n}"}
    if (se := values.std(ddof=1) / np.sqrt(n)) < 1e-12:
        return result | {"reason": "every patient has the same excess"}
    mean, margin = values.mean(), special.stdtrit(n - 1, 0.975) * se
    return result | {
        "ci_low": mean - margin,
        "ci_high": mean + margin,
        "p": special.stdtr(n - 1, -mean / se),
        "reason": "",
    }


def excess_tests(patients: pd.DataFrame) -> pd.DataFrame:
    """`detour_excess` is primary and stands alone; the others take Holm's correction for all three."""
    table = pd.DataFrame(
        [{"metric": name} | excess_test(patients[name].to_numpy(float)) for name in EXCESSES]
    )
    table.insert(len(table.columns) - 1, "p_adjusted", np.r_[table["p"].iloc[0], holm(table["p"])[1:]])
    return table


def coverage_correlations(patients: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame([spearman(patients, PREDICTOR, outcome) for outcome in OUTCOMES]).drop(
        columns="covariate"
    )
    table.insert(len(table.columns) - 1, "q", benjamini_hochberg(table["p"]))
    return table
