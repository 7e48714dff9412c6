"""Neighbourhood enrichment across the cohort."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import AsinhNorm, Normalize

from stormwall.atlas.role_table import Roles
from stormwall.figures.cohort_marks import heatmap, label_ticks, motif_colors, p_text, panel_grid, read_shown
from stormwall.figures.palette import natural_order
from stormwall.figures.panel import Panel
from stormwall.figures.style import new_figure

LAYER_NAMES = {
    "interface": "Interface barrier",
    "non-interface": "Other barrier",
    "effector": "Effector",
    "tumor": "Tumour",
}


def _z_scale(z: pd.Series) -> Normalize:
    """Linear near zero and logarithmic beyond, or self-enrichment would wash out every other pair."""
    limit = max(z.abs().max(), 3)
    return AsinhNorm(limit / 10, -limit, limit)


def _z_bar(axes: Axes | np.ndarray, image: object, limit: float) -> None:
    ticks = [sign * float(f"{limit * share:.1g}") for sign in (-1, 1) for share in (0.1, 0.6)]
    figure = np.ravel(axes)[0].figure
    figure.colorbar(
        image, ax=axes, label="Mean Z", shrink=0.7, ticks=[*ticks, 0], format="%g"
    ).minorticks_off()


def _dendrogram(axes: Axes, heights: np.ndarray, first: int, last: int) -> tuple[float, float]:
    """Draw the subtree over leaves first..last, and return the position of its root."""
    if first == last:
        return first, 0
    split = first + int(np.argmax(heights[first:last]))
    (x0, y0), (x1, y1) = _dendrogram(axes, heights, first, split), _dendrogram(axes, heights, split + 1, last)
    axes.plot([x0, x0, x1, x1], [y0, heights[split], heights[split], y1], color="black", linewidth=0.6)
    return (x0 + x1) / 2, heights[split]


def storm_2g(enrichment: str, compartments: str, motifs: str) -> Panel:
    table, leaves = read_shown(enrichment, "z"), read_shown(compartments, "compartment")
    order, side = leaves["motif"], min(max(6 * len(leaves), 45), 150)
    margin = 15 + 1.2 * order.str.len().max()
    figure, (tree, bar, axes) = new_figure(
        side + margin + 15, side + margin + 15, 3, 1, height_ratios=[12, 6, side], sharex=True
    )
    _dendrogram(tree, leaves["join_height"].to_numpy(), 0, len(leaves) - 1)
    for compartment, members in leaves.groupby("compartment"):
        bar.barh(1.1, len(members) - 0.1, 1, members.index[0] - 0.45, color="#DDDDDD")
        bar.text(np.mean(members.index), 1.1, str(compartment), ha="center", va="center", fontsize=6)
    bar.bar(leaves.index, 0.7, 0.9, -0.35, color=order.map(motif_colors(motifs)))
    bar.text(-0.7, 1.1, "Compartment", ha="right", va="center", fontsize=6)
    tree.set_axis_off()
    bar.set_axis_off()
    matrix, norm = (
        table.pivot(index="motif_a", columns="motif_b", values="z").reindex(index=order, columns=order),
        _z_scale(table["z"]),
    )
    _z_bar(axes, heatmap(axes, matrix, norm, numbers=len(order) <= 25), norm.vmax)
    return figure, table.merge(leaves[["motif", "compartment"]].rename(columns={"motif": "motif_a"}))


def storm_3b(enrichment_sections: str, enrichment: str, roles: list[str], motifs: str) -> Panel:
    barrier, colors = Roles.read(*roles).labels("barrier"), motif_colors(motifs)
    table, cohort = (
        rows[(rows["motif_a"] == rows["motif_b"]) & rows["motif_a"].isin(barrier)]
        for rows in (read_shown(enrichment_sections, "z"), read_shown(enrichment, "p"))
    )
    figure, grid = panel_grid(len(barrier), 2, min(50 + 2.5 * table["sample"].nunique(), 110), 60)
    for axes, motif in zip(grid, barrier, strict=True):
        rows = table[table["motif_a"] == motif].sort_values("z")
        axes.bar(range(len(rows)), rows["z"], color=colors[motif])
        axes.axhline(rows["z"].median(), color="black", linestyle="--", linewidth=0.6)
        label_ticks(axes, rows["sample"], "sections")
        combined = p_text(cohort.loc[cohort["motif_a"] == motif, "p"].min())
        axes.set(
            ylabel="Self-enrichment Z", title=f"{motif}: median {rows['z'].median():.0f}, Fisher's {combined}"
        )
    return figure, table


def storm_3c(interface: str) -> Panel:
    table = read_shown(interface, "z")
    motifs, norm = natural_order(table["tumor_motif"]), _z_scale(table["z"])
    figure, grid = panel_grid(len(motifs), 4, 55 if len(motifs) < 3 else 42, 62, sharey=True)
    for axes, motif in zip(grid, motifs, strict=True):
        matrix = table[table["tumor_motif"] == motif].pivot(index="motif_a", columns="motif_b", values="z")
        matrix = matrix.reindex(index=list(LAYER_NAMES), columns=list(LAYER_NAMES)).rename(
            index=LAYER_NAMES, columns=LAYER_NAMES
        )
        image = heatmap(axes, matrix, norm)
        axes.set_title(motif)
    _z_bar(grid, image, norm.vmax)
    return figure, table
