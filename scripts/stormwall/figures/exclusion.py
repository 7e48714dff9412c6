"""The boundary signature in bulk cohorts and drug screens (Cottrazm Fig. 5j and k, Supplementary Fig. 7f)."""

import re

import numpy as np
import pandas as pd

from stormwall.errors import NotAvailable
from stormwall.figures.panel import Panel
from stormwall.figures.spot_marks import draw_boxes, grid
from stormwall.figures.style import new_figure
from stormwall.figures.survival import STRATUM_COLORS, draw_kaplan_meier
from stormwall.io.tables import read_result

LYMPHOCYTE = re.compile(r"lymph|CD8|T.?cell", re.IGNORECASE)
MOST_MEASURES, DRUGS_PER_SIDE = 4, 12


def _available(path: str) -> pd.DataFrame:
    table = read_result(path, text=["perturbation", "cell_line"])
    if "not_available" in table:
        raise NotAvailable(table["not_available"].iloc[0])
    return table


def cottrazm_5j(scores: str, values: str, tests: str) -> Panel:
    _available(scores)
    table, results = (read_result(path, text=["measure"]) for path in (values, tests))
    if results.empty:
        raise NotAvailable("the bulk cohort has no lymphocyte marker; give survival.infiltration")
    preferred = results["measure"].str.contains(LYMPHOCYTE)
    results = (results[preferred] if preferred.any() else results).head(MOST_MEASURES)
    figure, axes = grid(len(results), 44, 55)
    for one, test in zip(axes, results.itertuples(), strict=True):
        own = table[table["measure"] == test.measure]
        sides = {name: own["value"][own["stratum"] == name] for name in ("low", "high")}
        colors = [STRATUM_COLORS[name] for name in sides]
        draw_boxes(
            one, {f"{name}\nn = {len(side)}": side for name, side in sides.items()}, colors, points=True
        )
        one.set(ylabel=test.measure, xlabel="ieScore", title=f"p = {test.p:.2g}")
    return figure, table.merge(results[["measure", "p"]])


def cottrazm_5k(scores: str, curves: str, tests: str) -> Panel:
    _available(scores)
    results = read_result(tests).query("n > 0")
    if results.empty:
        raise NotAvailable("no patient has both an ieScore and an outcome")
    table = read_result(curves).query("split == 'median'")
    figure, axes = new_figure(
        10 + 60 * len(results), 72, 2, len(results), squeeze=False, height_ratios=(4.5, 1)
    )
    for (_, test), (upper, lower) in zip(results.iterrows(), axes.T, strict=True):
        draw_kaplan_meier(upper, lower, table[table["endpoint"] == test["endpoint"]], test, test["endpoint"])
        upper.set_title(f"ieScore (n = {test['n']}, {test['events']} events)")
    return figure, table.merge(results[["endpoint", "hr", "logrank_p"]])


def cottrazm_s7f(drugs: str) -> Panel:
    table = _available(drugs)
    sides = (
        table.query("normalized < 0").head(DRUGS_PER_SIDE),
        table.query("normalized > 0").tail(DRUGS_PER_SIDE),
    )
    shown = pd.concat(sides)
    if shown.empty:
        raise NotAvailable("every perturbation has a connectivity of 0")
    figure, axes = new_figure(95, 18 + 3.5 * len(shown))
    colors = np.where(shown["normalized"] < 0, STRATUM_COLORS["low"], STRATUM_COLORS["high"])
    axes.barh(range(len(shown)), shown["normalized"], color=colors)
    axes.set_yticks(
        range(len(shown)),
        shown["perturbation"] + (" (" + shown["cell_line"].astype("string") + ")").fillna(""),
    )
    axes.set(ylim=(len(shown) - 0.4, -0.6), xlabel="Normalised connectivity (negative reverses the boundary)")
    return figure, shown
