"""The motif atlas: where motifs occur, what they hold and what they express."""

import numpy as np
import pandas as pd
import PIL.Image
from matplotlib.colors import Normalize

from stormwall.atlas.reasons import read_labelled
from stormwall.atlas.top_markers import top_markers
from stormwall.errors import NotAvailable
from stormwall.figures.cohort_marks import (
    boxes_with_points,
    heatmap,
    label_ticks,
    motif_colors,
    panel_grid,
    read_shown,
    size_legend,
)
from stormwall.figures.maps import draw_cells, scale_bar
from stormwall.figures.palette import natural_order
from stormwall.figures.panel import Panel
from stormwall.figures.style import new_figure
from stormwall.io.labels import UNLABELLED
from stormwall.io.tables import read_result

GENES_PER_MOTIF = 5
MOST_GENES = 75


def storm_2a(cells: str, motifs: str, sample: str, stain: str | None = None) -> Panel:
    table = read_result(cells)[["cell_id", "x", "y", "motif"]]
    xy = table[["x", "y"]].to_numpy()
    shape = np.clip(np.ptp(xy[:, 1]) / max(np.ptp(xy[:, 0]), 1), 0.3, 1.5)
    width = 80 if stain or shape > 0.7 else 150
    figure, axes = panel_grid(2 if stain else 1, 2, width + 8, width * shape + 10)
    draw_cells(axes[0], xy, table["motif"], motif_colors(motifs))
    axes[0].set_title(sample)
    if stain:
        (left, top), (right, bottom) = xy.min(axis=0), xy.max(axis=0)
        axes[1].imshow(PIL.Image.open(stain), extent=(left, right, bottom, top))
        axes[1].set(xlim=axes[0].get_xlim(), ylim=axes[0].get_ylim(), title="H&E")
        axes[1].set_axis_off()
        scale_bar(axes[1])
    return figure, table


def storm_2b(fractions: str, motifs: str) -> Panel:
    table, colors = read_shown(fractions, "fraction"), motif_colors(motifs)
    wide = table.pivot(index="sample", columns="motif", values="fraction").loc[
        table["sample"].unique(), list(colors)
    ]
    figure, axes = new_figure(min(50 + 4 * len(wide), 180), 65)
    edges, tops = np.arange(len(wide) + 1) - 0.5, wide.cumsum(axis=1)
    for motif, color in colors.items():
        axes.stairs(
            tops[motif],
            edges,
            baseline=tops[motif] - wide[motif],
            fill=True,
            color=color,
            label=motif,
            linewidth=0,
        )
    axes.vlines(edges, 0, 1, color="white", linewidth=min(1.5, 40 / len(wide)))
    label_ticks(axes, wide.index, "sections")
    axes.set(ylabel="Fraction of cells", ylim=(0, 1))
    axes.legend(
        loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(colors) // 15, handlelength=1, reverse=True
    )
    return figure, table


def storm_2c(fractions: str, recurrence: str, motifs: str) -> Panel:
    table = read_shown(fractions, "fraction").merge(read_labelled(recurrence)[["tissue", "motif", "flagged"]])
    colors, flagged = motif_colors(motifs), set(table.loc[table["flagged"], "motif"])
    figure, axes = new_figure(min(30 + 6 * len(colors), 180), 58 + 1.3 * max(map(len, colors)))
    boxes_with_points(
        axes, {motif: table.loc[table["motif"] == motif, "fraction"] for motif in colors}, colors
    )
    label_ticks(axes, [motif + " *" * (motif in flagged) for motif in colors])
    axes.set(
        ylabel="Fraction of a section's cells", xlabel="* mostly from one patient or batch" if flagged else ""
    )
    axes.set_ylim(bottom=0)
    return figure, table


def storm_2d(composition: str, motifs: str) -> Panel:
    table = read_shown(composition, "fraction")
    if (table["cell_type"] == UNLABELLED).all():
        raise NotAvailable("no cell has a type: give expression, `cell_types.column` or `cell_types.table`")
    wide = table.pivot(index="cell_type", columns="motif", values="fraction")[
        list(motif_colors(motifs))
    ].fillna(0)
    # A heat map, as twenty types cannot be told apart by colour; the order puts them along the diagonal.
    wide = wide.iloc[np.argsort(wide.to_numpy().argmax(axis=1), kind="stable")]
    figure, axes = new_figure(min(50 + 5 * wide.shape[1], 180), 30 + 3 * len(wide))
    figure.colorbar(
        heatmap(axes, wide, Normalize(0, 1), "Blues", numbers=False),
        label="Fraction of the motif's cells",
        shrink=0.6,
    )
    return figure, table


def storm_2e(markers: str, motifs: str) -> Panel:
    table, order = read_shown(markers, "z"), list(motif_colors(motifs))
    each = max(1, min(GENES_PER_MOTIF, MOST_GENES // len(order)))
    leading = top_markers(table, each)
    if not (genes := list(dict.fromkeys(gene for motif in order for gene in leading.get(motif, [])))):
        raise NotAvailable("no motif has a marker gene")
    table = table[table["gene"].isin(genes)].copy()
    means = table.groupby("gene")["mean_in"]
    table["scaled"] = (table["mean_in"] - means.transform("min")) / (
        means.transform("max") - means.transform("min")
    )
    figure, axes = new_figure(35 + 2.9 * len(genes), 38 + 3.4 * len(order))
    x, y = pd.Index(genes).get_indexer(table["gene"]), pd.Index(order).get_indexer(table["motif"])
    dots = axes.scatter(
        x,
        y,
        s=50 * table["fraction_in"],
        c=table["scaled"],
        cmap="Reds",
        edgecolors="#555555",
        linewidths=0.2,
    )
    label_ticks(axes, genes)
    axes.set_yticks(range(len(order)), order)
    axes.set_ylim(len(order) - 0.4, -0.6)
    figure.colorbar(dots, label="Mean, scaled per gene", pad=0.01, aspect=15, shrink=min(1, 10 / len(order)))
    size_legend(figure, axes, {f"{share:.0%}": 50 * share for share in (0.25, 0.5, 1)}, "Cells with the gene")
    return figure, table


def storm_2f(modules: str, motifs: str) -> Panel:
    scores, colors = read_shown(modules, "score"), motif_colors(motifs)
    scores = scores.assign(total=scores["score"] * scores["cells"])
    table = (
        scores.groupby(["program", "motif", "patient"], sort=False)[["total", "cells"]].sum().reset_index()
    )
    table["score"] = table.pop("total") / table["cells"]
    figure, grid = panel_grid(
        table["program"].nunique(), 2, min(25 + 5 * len(colors), 110), 45 + 1.3 * max(map(len, colors))
    )
    for axes, (program, rows) in zip(grid, table.groupby("program", sort=False), strict=True):
        axes.axhline(0, color="#BBBBBB", linewidth=0.5)
        boxes_with_points(
            axes, {motif: rows.loc[rows["motif"] == motif, "score"] for motif in colors}, colors
        )
        axes.set(title=program, ylabel="Module score")
    return figure, table


def motif_stability(stability: str, motifs: str) -> Panel:
    table, colors = read_shown(stability, "jaccard"), motif_colors(motifs)
    figure, grid = panel_grid(table["change"].nunique(), 2, 25 + 5 * len(colors), 55, sharey=True)
    for axes, (change, rows) in zip(grid, table.groupby("change"), strict=True):
        boxes_with_points(
            axes,
            {motif: rows.loc[rows["motif"] == motif, "jaccard"] for motif in natural_order(rows["motif"])},
            colors,
        )
        axes.set(
            title=f"{change}: mean ARI {rows.groupby('refit')['ari'].first().mean():.2f}", ylim=(0, 1.02)
        )
    grid[0].set_ylabel("Jaccard index with the matched motif")
    return figure, table
