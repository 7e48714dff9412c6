"""Kaplan-Meier curves, the Cox forest plot and the bootstrap (STORM Figs 4D, 4F and 5D-G)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from stormwall.errors import NotAvailable
from stormwall.figures.panel import Panel
from stormwall.figures.style import new_figure
from stormwall.io.tables import read_result

ADVANCED = "stage III/IV"
STRATUM_COLORS = {"low": "#0072B2", "middle": "#888888", "high": "#D55E00"}
ENDPOINT_NAMES = {"os": "Overall survival", "pfs": "Progression-free survival"}
DAYS_PER_YEAR = 365.25


def _p(value: float) -> str:
    return "not estimable" if np.isnan(value) else f"= {value:.2g}"


def _label(biomarker: str) -> str:
    words = biomarker.removesuffix("_um").replace("_tumor", "–tumor").replace("_", " ")
    return words.replace("tumor", "tumour").capitalize()


def draw_kaplan_meier(
    axes: Axes, risk_axes: Axes, curves: pd.DataFrame, test: pd.Series, endpoint: str = "os"
) -> None:
    """One comparison, with its numbers at risk below. `curves` holds one split, else the median is drawn."""
    if curves["split"].nunique() > 1:
        curves = curves[curves["split"] == "median"]
    risk_axes.set_axis_off()
    if curves.empty:
        axes.set_axis_off()
        axes.text(0.5, 0.5, "No patients", ha="center", transform=axes.transAxes)
        return
    last = curves["time"].max() / DAYS_PER_YEAR
    ticks = [tick for tick in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, last) if tick <= last]
    names = [name for name in STRATUM_COLORS if name in set(curves["stratum"])]
    for row, name in enumerate(names):
        curve, color = curves[curves["stratum"] == name], STRATUM_COLORS[name]
        years, censored = curve["time"] / DAYS_PER_YEAR, curve["censored"] > 0
        axes.step(years, curve["survival"], where="post", color=color, label=name)
        axes.fill_between(years, curve["ci_low"], curve["ci_high"], step="post", color=color, alpha=0.1, lw=0)
        axes.plot(years[censored], curve["survival"][censored], "|", color=color, markersize=3, mew=0.5)
        at_risk = np.append(curve["at_risk"], 0)[np.searchsorted(years, ticks)]
        for tick, count in zip(ticks, at_risk, strict=True):
            risk_axes.text(tick, row + 1, f"{count:.0f}", color=color, ha="center", va="center")
        risk_axes.text(-0.1 * last, row + 1, name, color=color, ha="right", va="center")
    risk_axes.text(-0.02 * last, 0, "Number at risk", va="center")
    limits = (-0.03 * last, 1.03 * last)
    risk_axes.set(xlim=limits, ylim=(len(names) + 0.5, -0.5))
    axes.set(xlim=limits, xticks=ticks, ylim=(0, 1.25), yticks=np.linspace(0, 1, 5))
    axes.set(xlabel="Years", ylabel=ENDPOINT_NAMES[endpoint])
    axes.spines["left"].set_bounds(0, 1)
    if curves["split"].iloc[0] == "tertile":
        note = f"log-rank p {_p(test['tertile_logrank_p'])}"
    else:
        interval = f"{test['hr']:.2f} ({test['ci_low']:.2f}–{test['ci_high']:.2f})"
        note = (
            f"HR {'not estimable' if np.isnan(test['hr']) else interval}\nlog-rank p {_p(test['logrank_p'])}"
        )
    axes.text(1, 1, note, ha="right", va="top", transform=axes.transAxes)


def _kaplan_meier_panel(
    tests: pd.DataFrame, curves: pd.DataFrame, title: str, split: str, endpoint: str
) -> Panel:
    """One plot for each row of `tests`."""
    if not tests["n"].any():
        raise NotAvailable(f"no patient has both an outcome and a value for {title}")
    curves = curves[(curves["split"] == split) & curves["group"].isin(tests["group"])]
    layout = {"squeeze": False, "height_ratios": (4.5 if split == "median" else 3.2, 1)}
    figure, axes = new_figure(10 + 58 * len(tests), 72, 2, len(tests), **layout)
    for (_, test), (upper, lower) in zip(tests.iterrows(), axes.T, strict=True):
        draw_kaplan_meier(upper, lower, curves[curves["group"] == test["group"]], test, endpoint)
        upper.set_title(f"{title}\n{test['group']} (n = {test['n']}, events = {test['events']})")
    statistics = ["group", "n", "hr", "ci_low", "ci_high", "logrank_p", "tertile_logrank_p"]
    return figure, curves.merge(tests[statistics], on="group", suffixes=("", "_of_hr"))


def _signature_panel(
    tests: str, curves: str, signature: str | None, named: Sequence[str], endpoint: str, groups: int
) -> Panel:
    table, lines = read_result(tests), read_result(curves)
    derived = [name for name in table["signature"] if name not in named]
    if signature is None and not derived:
        raise NotAvailable("`cohort` derived no signature; name one under `survival.panels`")
    signature = signature or derived[-1]
    if signature not in set(table["signature"]):
        raise NotAvailable(f"there is no signature named {signature}")
    table, lines = table[table["signature"] == signature], lines[lines["signature"] == signature]
    return _kaplan_meier_panel(table.head(groups), lines, f"{signature} signature", "median", endpoint)


def storm_4d(tests: str, curves: str, signature: str | None, named: Sequence[str], endpoint: str) -> Panel:
    return _signature_panel(tests, curves, signature, named, endpoint, groups=3)


def storm_4f(tests: str, curves: str, signature: str | None, named: Sequence[str], endpoint: str) -> Panel:
    return _signature_panel(tests, curves, signature, named, endpoint, groups=1)


def _advanced(path: str, biomarker: str | None = None) -> pd.DataFrame:
    table = read_result(path)
    table = table[table["group"] == ADVANCED]
    return table[table["biomarker"] == biomarker] if biomarker else table


def _biomarker_panel(tests: str, curves: str, biomarker: str, split: str, endpoint: str) -> Panel:
    tables = _advanced(tests, biomarker), _advanced(curves, biomarker)
    return _kaplan_meier_panel(*tables, _label(biomarker), split, endpoint)


def storm_5d(tests: str, curves: str, endpoint: str) -> Panel:
    return _biomarker_panel(tests, curves, "immune_exclusion", "median", endpoint)


def storm_5e(tests: str, curves: str, endpoint: str) -> Panel:
    return _biomarker_panel(tests, curves, "barrier_composite", "tertile", endpoint)


def storm_5f(tests: str) -> Panel:
    table = _advanced(tests).sort_values("hr_per_sd", ascending=False).reset_index(drop=True)
    if table["hr_per_sd"].isna().all():
        raise NotAvailable(f"the Cox models in {ADVANCED} are {table['cox_status'].iloc[0]}")
    figure, axes = new_figure(125, 62)
    axes.axvline(1, color="#999999", linestyle="--", linewidth=0.6)
    for row, (_, test) in enumerate(table.iterrows()):
        hr, low, high = test[["hr_per_sd", "per_sd_ci_low", "per_sd_ci_high"]]
        color = STRATUM_COLORS[("high" if hr > 1 else "low") if test["cox_q"] < 0.05 else "middle"]
        axes.errorbar(hr, row, xerr=[[hr - low], [high - hr]], fmt="s", color=color, markersize=3.5)
        note = "not estimable" if np.isnan(hr) else f"{hr:.2f} ({low:.2f}–{high:.2f}), q {_p(test['cox_q'])}"
        axes.text(1.03, row, note, va="center", transform=axes.get_yaxis_transform())
    axes.set(xscale="log", xlabel="Hazard ratio per SD (95% CI)", ylim=(len(table) - 0.5, -0.5))
    axes.set_yticks(table.index, table["biomarker"].map(_label))
    low, high = axes.get_xlim()
    steps = (0.5, 0.75, 1, 1.5, 2) if high / low < 5 else (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 10, 20)
    ticks = [tick for tick in steps if low <= tick <= high]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_title(f"Stage III/IV (n = {table['cox_n'].max()}, events = {table['cox_events'].max()})")
    return figure, table


def storm_5g(tests: str, bootstrap: str) -> Panel:
    test = _advanced(tests, "barrier_composite").iloc[0]
    replicates = _advanced(bootstrap, "barrier_composite").dropna()
    if replicates.empty:
        raise NotAvailable(f"the composite's Cox model in {ADVANCED} is {test['cox_status']}")
    figure, axes = new_figure(75, 58)
    ratios = replicates["hr_per_sd"]
    axes.hist(
        ratios, 40, range=(ratios.min(), ratios.quantile(0.998)), color=STRATUM_COLORS["high"], alpha=0.7
    )
    axes.axvline(1, color="#999999", linestyle="--", linewidth=0.6)
    axes.axvline(test["hr_per_sd"], color="black", linewidth=0.8)
    note = (
        f"estimate {test['hr_per_sd']:.2f}\nmean {test['bootstrap_mean']:.2f}\n"
        f"95%: {test['bootstrap_low']:.2f}–{test['bootstrap_high']:.2f}\n"
        f"P(HR > 1) = {test['bootstrap_above_1']:.3f}"
    )
    axes.text(1, 1, note, ha="right", va="top", transform=axes.transAxes)
    axes.set(xlabel="Hazard ratio per SD", ylabel="Resamples")
    axes.set_title(f"Barrier composite, {ADVANCED} ({len(ratios):,} resamples)")
    return figure, replicates
