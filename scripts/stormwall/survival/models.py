"""Cox models, log-rank tests and Kaplan-Meier curves. Tied times follow Efron, as in R."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.exceptions import ConvergenceError, ConvergenceWarning
from lifelines.statistics import multivariate_logrank_test, proportional_hazard_test

from stormwall.errors import NotAvailable

MIN_EVENTS = 5


@dataclass(frozen=True)
class HazardRatio:
    hr: float
    ci_low: float
    ci_high: float
    p: float
    ph_p: float
    """From scaled Schoenfeld residuals: small when the ratio changes with time."""


def cox(time: np.ndarray, event: np.ndarray, design: np.ndarray, min_events: int = MIN_EVENTS) -> HazardRatio:
    """The hazard ratio per unit of the first column of `design`, adjusted for its other columns."""
    needed = min_events * design.shape[1]
    if event.sum() < needed:
        raise NotAvailable(f"too few events ({int(event.sum())} of the {needed} needed)")
    if np.ptp(design[:, 0]) == 0:
        raise NotAvailable("all patients have the same value")
    if _separates(time, event, design[:, 0]):
        raise NotAvailable("the value orders all events, so the ratio is infinite")
    data = pd.DataFrame(design).add_prefix("x").assign(time=time, event=event)
    with warnings.catch_warnings():
        # These also fire for a covariate's empty category, which leaves the first coefficient sound.
        warnings.simplefilter("ignore", ConvergenceWarning)
        try:
            model = CoxPHFitter().fit(data, "time", "event", fit_options={"r_precision": 1e-13})
        except ConvergenceError as error:
            raise NotAvailable("the Cox model did not converge") from error
    beta, error_of_beta = model.params_["x0"], model.standard_errors_["x0"]
    if not error_of_beta * design[:, 0].std() < 10:
        raise NotAvailable("the Cox model did not converge")
    low, high = np.exp(model.confidence_intervals_.loc["x0"])
    check = proportional_hazard_test(model, data, time_transform="km").summary
    return HazardRatio(np.exp(beta), low, high, model.summary.loc["x0", "p"], check.loc["x0", "p"])


def _separates(time: np.ndarray, event: np.ndarray, value: np.ndarray) -> bool:
    """Whether every event falls on the highest value at risk, or every one on the lowest."""
    order = np.argsort(time)
    time, died, value = time[order], event[order] > 0, value[order]
    first_at_risk = np.searchsorted(time, time[died])
    return any(
        np.array_equal(extreme.accumulate(value[::-1])[::-1][first_at_risk], value[died])
        for extreme in (np.maximum, np.minimum)
    )


def logrank_p(time: np.ndarray, event: np.ndarray, labels: np.ndarray, min_events: int = MIN_EVENTS) -> float:
    """The log-rank p for two or more strata, or NaN with one stratum or too few events."""
    if event.sum() < min_events or len(set(labels)) < 2:
        return np.nan
    return float(multivariate_logrank_test(time, labels, event).p_value)


def kaplan_meier(time: np.ndarray, event: np.ndarray) -> pd.DataFrame:
    """The curve at time 0 and each observed time, with its 95% band and the numbers at risk."""
    fit = KaplanMeierFitter().fit(time, event)
    counts, band = fit.event_table, fit.confidence_interval_.to_numpy()
    return pd.DataFrame(
        {
            "time": counts.index.to_numpy(),
            "survival": fit.survival_function_.to_numpy()[:, 0],
            "ci_low": band[:, 0],
            "ci_high": band[:, 1],
            "at_risk": counts["at_risk"].to_numpy(),
            "events": counts["observed"].to_numpy(),
            "censored": counts["censored"].to_numpy(),
        }
    )
