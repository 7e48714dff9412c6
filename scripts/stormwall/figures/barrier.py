"""The barrier's metrics across the cohort, and against its null."""

import numpy as np
import pandas as pd

from stormwall.atlas.reasons import read_labelled, stack, with_values
from stormwall.figures.cohort_marks import NAMES, label_ticks, p_text, panel_grid, read_shown
from stormwall.figures.panel import Panel
from stormwall.figures.style import PALETTE, colors_for, new_figure

BLUE, ORANGE, GREY = PALETTE[0], PALETTE[5], "#BBBBBB"
FEWEST_IN_LAYER = 10


def storm_3d(layers: str, samples: str) -> Panel:
    """The paper sketches these layers by hand; here they are measured."""
    counts = read_labelled(layers)
    counts = counts[counts["sample"].isin(read_shown(samples, "boundary_coverage")["sample"])]
    table = counts.groupby(["patient", "steps"])[["cells", "barrier", "effector"]].sum().reset_index()
    table = table[table["cells"] >= FEWEST_IN_LAYER].copy()
    figure, grid = new_figure(89, 70, 2, 1, sharex=True)
    for axes, role, color in zip(grid, ("barrier", "effector"), (ORANGE, BLUE), strict=True):
        table[f"{role}_fraction"] = table[role] / table["cells"]
        wide = table.pivot(index="steps", columns="patient", values=f"{role}_fraction")
        axes.plot(wide, color=color, alpha=0.25, linewidth=0.5)
        axes.plot(wide.mean(axis=1), color=color, marker="o", markersize=2.5)
        axes.axvspan(-0.5, 0.5, color="#555555", linewidth=0)
        axes.axvspan(0.5, 1.5, color="#EEEEEE", linewidth=0)
        axes.set(ylabel=f"{role.capitalize()} share", ylim=(0, None), xlim=(-0.5, None))
    for x, name, color in [(0, "tumour", "white"), (1, "interface", "black")]:
        grid[1].text(
            x,
            0.95,
            name,
            color=color,
            rotation=90,
            ha="center",
            va="top",
            transform=grid[1].get_xaxis_transform(),
        )
    grid[1].set(xlabel="Steps from the tumour (thin lines: patients)", xticks=wide.index)
    return figure, table


def storm_3f(tiles: str, models: str) -> Panel:
    table, fits = read_shown(tiles, "boundary_coverage", "detour_mean"), read_labelled(models)
    colors = table["patient"].map(colors_for(table["patient"]))
    figure, grid = panel_grid(len(fits), 3, 55, 58)
    for axes, fit in zip(grid, fits.itertuples(), strict=True):
        faces = colors.where(table["modelled"], "none")
        axes.scatter(
            table["boundary_coverage"],
            table[fit.outcome],
            s=9,
            facecolors=faces,
            edgecolors=colors,
            linewidths=0.4,
        )
        ends = table["boundary_coverage"].agg(["min", "max"])
        axes.plot(ends, fit.intercept + fit.beta * ends, color="black")
        title = f"β = {fit.beta:.3f}, {p_text(fit.p)}" if pd.notna(fit.beta) else "no model"
        axes.set(xlabel=NAMES[fit.predictor], ylabel=NAMES[fit.outcome], title=title)
    model = fits["model"].fillna(fits["reason"]).iloc[0]
    figure.supxlabel(
        f"{fits['tiles'].iloc[0]} tiles, coloured by patient (open: too few cells to model); {model}",
        fontsize=6,
    )
    return figure, table[["sample", "patient", "tile", "modelled", "boundary_coverage", *fits["outcome"]]]


def storm_s2_patients(patients: str, correlations: str) -> Panel:
    table, tests = read_shown(patients, "boundary_coverage", "detour_mean"), read_shown(correlations, "rho")
    figure, grid = panel_grid(len(tests), 3, 55, 55)
    for axes, test in zip(grid, tests.itertuples(), strict=True):
        axes.scatter(table[test.x], table[test.y], s=12, color=BLUE, linewidths=0)
        title = f"ρ = {test.rho:.2f}, {p_text(test.p)}, n = {test.n}"
        axes.set(xlabel=NAMES[test.x], ylabel=NAMES[test.y], title=title)
    return figure, table[["patient", "boundary_coverage", *tests["y"]]]


def barrier_null(samples: str, patients: str, excess: str) -> Panel:
    table = read_shown(samples, "detour_excess").sort_values("detour_excess")
    values, test = read_shown(patients, "detour_excess")["detour_excess"], read_labelled(excess).iloc[0]
    width = min(45 + 3 * len(table), 135)
    figure, (left, right) = new_figure(width + 45, 70, 1, 2, width_ratios=[width - 15, 28])
    x, beyond = np.arange(len(table)), table["detour_excess_p"] <= 0.05
    left.bar(
        x,
        table["detour_null_high"] - table["detour_null_low"],
        0.7,
        table["detour_null_low"],
        color=GREY,
        label="95% of relocations",
    )
    left.hlines(table["detour_null"], x - 0.35, x + 0.35, color="#555555", linewidth=0.7)
    observed = table["detour_null"] + table["detour_excess"]
    for rows, color, label in [(beyond, ORANGE, "observed, p ≤ 0.05"), (~beyond, BLUE, "observed")]:
        left.scatter(
            x[rows],
            observed[rows],
            s=14 if len(x) < 50 else 5,
            color=color,
            label=label,
            zorder=3,
            linewidths=0,
        )
    label_ticks(left, table["sample"], "sections")
    left.set_ylabel(NAMES["detour_mean"])
    left.axhline(1, color=GREY, linewidth=0.6)
    left.use_sticky_edges = False
    left.autoscale(axis="y")
    figure.legend(loc="outside upper left", ncols=3, handletextpad=0.3, columnspacing=1)
    right.axhline(0, color=GREY, linewidth=0.6)
    right.scatter(
        np.random.default_rng(0).uniform(-0.2, 0.2, len(values)), values, s=10, color=BLUE, linewidths=0
    )
    right.plot([0.6, 0.6], test[["ci_low", "ci_high"]], color="black")
    right.plot(0.6, test["mean"], "o", color="black", markersize=3)
    right.set_xticks([0, 0.6], ["patients", "mean, 95% CI"], rotation=90)
    right.set(
        xlim=(-0.5, 1), ylabel=NAMES["detour_excess"], title=f"n = {test['patients']}, {p_text(test['p'])}"
    )
    return figure, table[["sample", "patient", *table.filter(regex="^detour_(mean|null|excess)")]]


def sweep(sweep_samples: str, sweep_models: str, sweep_excess: str, parameter: str) -> Panel:
    samples, models, excess = (
        rows[rows["parameter"] == parameter]
        for rows in map(read_labelled, (sweep_samples, sweep_models, sweep_excess))
    )
    samples, excess = with_values(samples, "boundary_coverage"), excess[excess["metric"] == "detour_excess"]
    metrics = ["boundary_coverage", "angular_coverage", "must_cross", "cross_fraction"] * (
        parameter == "neighbors"
    ) + ["detour_mean"]
    figure, grid = panel_grid(len(metrics) + 2, 4, 44, 48)
    for axes, metric in zip(grid, metrics, strict=False):
        wide = samples.pivot(index="value", columns="sample", values=metric)
        axes.plot(wide, color=GREY, linewidth=0.5)
        axes.plot(wide.mean(axis=1), color=BLUE, marker="o", markersize=3)
        axes.set_ylabel(NAMES[metric])
    for (outcome, rows), color in zip(models.groupby("outcome"), PALETTE, strict=False):
        grid[-2].errorbar(
            rows["value"],
            rows["beta"],
            1.96 * rows["se"],
            color=color,
            marker="o",
            markersize=3,
            label=NAMES[outcome],
        )
    grid[-2].set_ylabel("β on coverage, 95% CI")
    figure.legend(loc="outside lower center", ncols=3)
    grid[-1].errorbar(
        excess["value"],
        excess["mean"],
        excess["ci_high"] - excess["mean"],
        color=BLUE,
        marker="o",
        markersize=3,
    )
    grid[-1].axhline(0, color=GREY, linewidth=0.6)
    grid[-1].set_ylabel("Excess detour, 95% CI")
    for axes in grid:
        axes.set(
            xlabel={"neighbors": "Neighbours (k)", "penalty": "Penalty"}[parameter], xticks=excess["value"]
        )
    return figure, stack([samples[["value", "sample", *metrics]], models, excess], first=["value"]).drop(
        columns="parameter"
    )
