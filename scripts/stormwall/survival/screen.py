"""Test per-patient values, such as signature scores or slide biomarkers, against survival."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stormwall.errors import InputError, NotAvailable
from stormwall.stats.multiple import benjamini_hochberg
from stormwall.survival.bootstrap import bootstrap_hazard_ratios, draw_resamples
from stormwall.survival.models import MIN_EVENTS, cox, kaplan_meier, logrank_p

ADVANCED = "stage III/IV"
_NO_VALUE = "not estimable: no patient has a value (for a signature, too few of its genes were measured)"
SPLITS = {"median": ("low", "high"), "tertile": ("low", "middle", "high")}
TEST_COLUMNS = [
    *("feature", "group", "n", "events", "hr", "ci_low", "ci_high", "logrank_p", "logrank_q", "status"),
    *("tertile_logrank_p", "cox_n", "cox_events", "hr_per_sd", "per_sd_ci_low", "per_sd_ci_high"),
    *("cox_p", "cox_q", "ph_p", "cox_status"),
]
CURVE_COLUMNS = [
    *("feature", "group", "split", "stratum", "time", "survival", "ci_low", "ci_high"),
    *("at_risk", "events", "censored"),
]


@dataclass(frozen=True)
class Screen:
    tests: pd.DataFrame
    """One row per feature and group. `hr` is high against low at the group's median, unadjusted."""
    curves: pd.DataFrame
    exclusions: pd.DataFrame
    """Patients left out of each feature and group, counted under the first reason that applies."""


def age_groups(cutoff: float = 50) -> list[str]:
    return [f"under {cutoff:g}", f"{cutoff:g} or over"]


def require_overlap(measured: pd.Index, clinical: pd.Index, source: str) -> None:
    if len(measured) and not measured.isin(clinical).any():
        raise InputError(
            f"No patient of the {source} (such as {measured[0]}) is in the clinical tables "
            f"(such as {next(iter(clinical), 'nobody')}). Use the same ids in both."
        )


def screen(
    features: pd.DataFrame,
    clinical: pd.DataFrame,
    endpoint: str = "os",
    groups: Sequence[str] = ("all",),
    covariates: Sequence[str] = (),
    min_events: int = MIN_EVENTS,
) -> Screen:
    """Test each column of `features` (indexed by patient) in each group of patients.

    A group is "all", `ADVANCED` or one of `age_groups()`. q values are corrected within a group.
    """
    tests, curves, exclusions = [], [], []
    for group in groups:
        for feature in features:
            name = {"feature": feature, "group": group}
            patients, counts = select_patients(features[feature], clinical, endpoint, group)
            adjusted = patients.dropna(subset=list(covariates))
            counts["analysed, but not in the Cox model per SD: a covariate is missing"] = len(patients) - len(
                adjusted
            )
            exclusions += [name | {"reason": reason, "patients": n} for reason, n in counts.items() if n]
            row = name | _test_strata(patients, min_events) | _test_per_sd(adjusted, covariates, min_events)
            if features[feature].isna().all():
                row |= dict.fromkeys(("status", "cox_status"), _NO_VALUE)
            tests.append(row)
            curves += [curve.assign(**name) for curve in _curves(patients)]
    table = pd.DataFrame(tests, columns=TEST_COLUMNS)
    for test in ("logrank", "cox"):
        p = table[f"{test}_p"].astype(float).groupby(table["group"])
        table[f"{test}_q"] = p.transform(lambda values: benjamini_hochberg(values.to_numpy()))
    return Screen(
        table,
        pd.concat(curves, ignore_index=True)[CURVE_COLUMNS]
        if curves
        else pd.DataFrame(columns=CURVE_COLUMNS),
        pd.DataFrame(exclusions, columns=["feature", "group", "reason", "patients"]),
    )


def select_patients(
    values: pd.Series, clinical: pd.DataFrame, endpoint: str, group: str
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Those who can be analysed, with `_value`, `_time` and `_event`; and the others' count by reason."""
    patients = clinical.reindex(values.index.union(clinical.index))
    patients = patients.assign(
        _value=values.astype(float), _time=patients[f"{endpoint}_time"], _event=patients[f"{endpoint}_event"]
    )
    reasons = {
        "no expression or slide": ~patients.index.isin(values.index),
        "no clinical record": ~patients.index.isin(clinical.index),
        "value not defined": ~np.isfinite(patients["_value"]),
        "outcome unknown": patients["_event"].isna(),
        "time unknown": ~np.isfinite(patients["_time"]),
        "time zero or negative": patients["_time"] <= 0,
    }
    if group == ADVANCED:
        reasons |= {"stage unknown": patients["stage"].isna(), "earlier stage": patients["stage"] < 3}
    elif group != "all":
        young = patients["age"] < float(group.removeprefix("under ").removesuffix(" or over"))
        reasons |= {
            "age unknown": patients["age"].isna(),
            "other age group": young != group.startswith("under"),
        }
    kept, counts = np.ones(len(patients), bool), {}
    for reason, applies in reasons.items():
        counts[reason] = int((kept & np.asarray(applies)).sum())
        kept &= ~np.asarray(applies)
    return patients[kept], counts | {"analysed": int(kept.sum())}


def strata(values: np.ndarray, split: str) -> np.ndarray:
    """Name each value's stratum. A value on a cut goes to the lower one."""
    names = np.array(SPLITS[split])
    cuts = np.quantile(values, np.arange(1, len(names)) / len(names)) if len(values) else []
    return names[np.searchsorted(cuts, values)]


def _outcome(patients: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return patients["_time"].to_numpy(float), patients["_event"].to_numpy(float)


def _test_strata(patients: pd.DataFrame, min_events: int) -> dict[str, Any]:
    time, event = _outcome(patients)
    halves, thirds = (strata(patients["_value"].to_numpy(), split) for split in SPLITS)
    row: dict[str, Any] = {
        "n": len(patients),
        "events": int(event.sum()),
        "logrank_p": logrank_p(time, event, halves, min_events),
        "tertile_logrank_p": logrank_p(time, event, thirds, min_events),
    }
    try:
        fit = cox(time, event, (halves == "high").astype(float)[:, None], min_events)
    except NotAvailable as reason:
        return row | {"status": f"not estimable: {reason}"}
    return row | {"hr": fit.hr, "ci_low": fit.ci_low, "ci_high": fit.ci_high, "status": "estimated"}


def _design(patients: pd.DataFrame, covariates: Sequence[str]) -> np.ndarray:
    """The value in standard deviations, then the covariates that vary, with text as indicator columns."""
    value = patients["_value"]
    columns = [value / value.std() if value.nunique() > 1 else value]
    for name in covariates:
        column = patients[name].infer_objects()
        if column.nunique() > 1:
            numeric = pd.api.types.is_numeric_dtype(column)
            columns.append(column if numeric else pd.get_dummies(column.astype(str), drop_first=True))
    return pd.concat(columns, axis=1).to_numpy(float)


def _test_per_sd(patients: pd.DataFrame, covariates: Sequence[str], min_events: int) -> dict[str, Any]:
    time, event = _outcome(patients)
    row: dict[str, Any] = {"cox_n": len(patients), "cox_events": int(event.sum())}
    try:
        fit = cox(time, event, _design(patients, covariates), min_events)
    except NotAvailable as reason:
        return row | {"cox_status": f"not estimable: {reason}"}
    row |= {"hr_per_sd": fit.hr, "per_sd_ci_low": fit.ci_low, "per_sd_ci_high": fit.ci_high}
    return row | {"cox_p": fit.p, "ph_p": fit.ph_p, "cox_status": "estimated"}


def _curves(patients: pd.DataFrame) -> list[pd.DataFrame]:
    time, event = _outcome(patients)
    curves = []
    for split, names in SPLITS.items():
        labels = strata(patients["_value"].to_numpy(), split)
        for name in names:
            if (rows := labels == name).any():
                curves.append(kaplan_meier(time[rows], event[rows]).assign(split=split, stratum=name))
    return curves


def bootstrap(
    features: pd.DataFrame,
    clinical: pd.DataFrame,
    tests: pd.DataFrame,
    endpoint: str = "os",
    covariates: Sequence[str] = (),
    replicates: int = 1000,
    seed: int = 0,
) -> pd.DataFrame:
    """Hazard ratios per SD over resampled patients, for each Cox model in `tests` that was estimable."""
    tables = []
    for feature, group in tests.loc[tests["cox_status"] == "estimated", ["feature", "group"]].to_numpy():
        patients = select_patients(features[feature], clinical, endpoint, group)[0]
        patients = patients.dropna(subset=list(covariates))
        resamples = draw_resamples(len(patients), replicates, seed)
        ratios = bootstrap_hazard_ratios(*_outcome(patients), _design(patients, covariates), resamples)
        tables.append(pd.DataFrame({"feature": feature, "group": group, "hr_per_sd": ratios}))
    empty = pd.DataFrame({"feature": [], "group": [], "hr_per_sd": np.array([], float)})
    return pd.concat(tables, ignore_index=True) if tables else empty


def with_bootstrap_summary(tests: pd.DataFrame, replicates: pd.DataFrame) -> pd.DataFrame:
    summary = (
        replicates.dropna()
        .groupby(["feature", "group"])["hr_per_sd"]
        .agg(
            bootstrap_fits="size",
            bootstrap_mean="mean",
            bootstrap_low=lambda ratios: ratios.quantile(0.025),
            bootstrap_high=lambda ratios: ratios.quantile(0.975),
            bootstrap_above_1=lambda ratios: (ratios > 1).mean(),
        )
    )
    return tests.join(summary, on=["feature", "group"])
