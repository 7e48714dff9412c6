"""Change from normal tissue, and differences between groups. Every point is a patient."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from stormwall.atlas.reasons import read_labelled, with_values
from stormwall.figures.cohort_marks import (
    NAMES,
    boxes_with_points,
    label_ticks,
    p_text,
    panel_grid,
    read_shown,
)
from stormwall.figures.panel import Panel
from stormwall.figures.style import colors_for, new_figure

UNITS = {
    "contrast": "Signed enrichment",
    "composite": "Composite z-score",
    "immune": "Mean score in tumour motifs",
    "access": "",
}


def storm_3g(patients: str, correlations: str) -> Panel:
    table, tests = read_shown(patients, "delta", "detour_mean"), read_labelled(correlations)
    figure, grid = panel_grid(2, 2, 62, 60)
    for axes, metric in zip(grid, ("detour_mean", "detour_excess"), strict=True):
        axes.axvline(0, color="#777777", linestyle=":", linewidth=0.7)
        axes.scatter(table["delta"], table[metric], s=14, linewidths=0)
        known = table.dropna(subset=metric)
        if known["delta"].nunique() > 1:
            axes.plot(
                *np.polynomial.Polynomial.fit(known["delta"], known[metric], 1).linspace(2),
                "k--",
                linewidth=0.7,
            )
        lines = [
            f"{'ρ' if pd.isna(test.covariate) else 'given fibroblasts, ρ'} = {test.rho:.2f}, {p_text(test.p)}"
            for test in tests[(tests["x"] == "delta") & (tests["y"] == metric)]
            .dropna(subset="rho")
            .itertuples()
        ]
        axes.set(
            xlabel="Δ barrier fraction (tumour − normal)",
            ylabel=NAMES[metric],
            title="\n".join(lines) or "no test",
        )
    return figure, table


def storm_3h(patients: str) -> Panel:
    table = read_shown(patients, "delta", "detour_mean").sort_values("detour_mean")
    figure, axes = new_figure(min(55 + 4 * len(table), 180), 62)
    scale = ScalarMappable(Normalize(table["detour_mean"].min(), table["detour_mean"].max()), "viridis")
    x, colors = np.arange(len(table)), scale.to_rgba(table["detour_mean"].to_numpy())
    for position, row, color in zip(x, table.itertuples(), colors, strict=True):
        arrow = {"arrowstyle": "->", "color": color, "shrinkA": 2.5, "shrinkB": 2.5}
        axes.annotate("", (position, row.tumor_fraction), (position, row.normal_fraction), arrowprops=arrow)
    axes.scatter(
        x, table["normal_fraction"], s=18, facecolors="white", edgecolors=colors, label="normal (projected)"
    )
    axes.scatter(x, table["tumor_fraction"], s=18, color=colors, label="tumour")
    label_ticks(axes, table["patient"], "patients")
    axes.set_ylabel("Barrier fraction")
    figure.legend(loc="outside upper center", ncols=2)
    figure.colorbar(scale, ax=axes, label=NAMES["detour_mean"])
    return figure, table


def by_group(measures: str, tests: str, family: str) -> Panel:
    """One box plot per measure. The title gives the test of two groups, or the smallest q among more."""
    values, results = read_labelled(measures), read_shown(tests, "family")
    values, results = values[values["family"] == family], results[results["family"] == family]
    groups = list(dict.fromkeys(results[["group_a", "group_b"]].to_numpy().ravel()))
    shown = with_values(values, "value")
    figure, grid = panel_grid(values["measure"].nunique(), 5, 22 + 7 * len(groups), 58)
    for axes, (measure, rows) in zip(grid, values.groupby("measure", sort=False), strict=True):
        boxes_with_points(
            axes, {group: rows.loc[rows["group"] == group, "value"] for group in groups}, colors_for(groups)
        )
        best = results[results["measure"] == measure].sort_values("q").iloc[0]
        verdict = (
            f"{p_text(best['p'])}, {p_text(best['q'], 'q')}"
            if pd.notna(best["p"])
            else textwrap.fill(best["reason"], 30)
        )
        pair = f"{best['group_a']} against {best['group_b']}\n" if len(groups) > 2 else ""
        if family == "contrast" and rows["z"].notna().any():
            verdict += "\nmean Z " + ", ".join(
                f"{z:z.0f}" for z in rows.groupby("group")["z"].mean().reindex(groups)
            )
        axes.set_title(textwrap.fill(NAMES.get(measure, measure[0].upper() + measure[1:]), 20))
        axes.set_xlabel(pair + verdict, fontsize=6)
        if max(map(len, groups)) <= 8:
            axes.tick_params(axis="x", rotation=0)
    grid[0].set_ylabel(UNITS[family])
    return figure, shown.dropna(axis=1, how="all")
