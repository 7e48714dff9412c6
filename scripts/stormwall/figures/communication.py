"""Ligand-receptor communication at the boundary (Cottrazm Fig. 5f and g)."""

import numpy as np
import pandas as pd
from matplotlib.patches import Circle, FancyArrowPatch

from stormwall.errors import NotAvailable
from stormwall.figures.boundary_niche import ring_subspots
from stormwall.figures.panel import Panel
from stormwall.figures.spot_marks import grid
from stormwall.figures.style import PALETTE, new_figure
from stormwall.io.tables import read_result

MOST_ARROWS, SENDERS, PATHWAYS, TARGETS = 80, 3, 4, 3


def _significant(path: str, group: str) -> pd.DataFrame:
    pairs = read_result(path, text=["source", "target"]).query("group == @group and p < 0.05")
    if pairs.empty:
        raise NotAvailable("there is no boundary, or no ligand-receptor pair at it has p < 0.05")
    return pairs


def cottrazm_5f(subspots: str, pairs: str, group: str) -> Panel:
    flows = _significant(pairs, group).groupby(["source", "target"])["probability"]
    flows = flows.agg(weight="sum", pairs="size").reset_index()
    table, colors = ring_subspots(subspots, group)
    sizes = table["subtype"][table["passed_qc"]].value_counts()
    names = [name for name in colors if name in {*flows["source"], *flows["target"]}]
    angles = 2 * np.pi * np.arange(len(names)) / len(names)
    places = dict(zip(names, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    figure, axes = new_figure(125, 100)
    for flow in flows.nlargest(MOST_ARROWS, "weight").itertuples():
        style = {
            "linewidth": 0.1 + 4 * flow.weight / flows["weight"].max(),
            "edgecolor": colors[flow.source],
            "alpha": 0.6,
        }
        if flow.source == flow.target:
            axes.add_patch(Circle(1.1 * places[flow.source], 0.09, fill=False, **style))
        else:
            curve = {
                "connectionstyle": "arc3,rad=0.15",
                "arrowstyle": "-|>",
                "mutation_scale": 6,
                "shrinkB": 7,
            }
            axes.add_patch(
                FancyArrowPatch(
                    places[flow.source], places[flow.target], facecolor=colors[flow.source], **curve, **style
                )
            )
    for name, (x, y) in places.items():
        axes.scatter(
            x, y, s=15 + 150 * sizes[name] / sizes.max(), color=colors[name], edgecolors="white", zorder=3
        )
        turn = np.degrees(np.arctan2(y, x)) + 180 * (x < 0) if len(names) > 14 else 0
        axes.text(
            1.24 * x,
            1.24 * y,
            name,
            ha="right" if x < 0 else "left",
            va="center",
            rotation=turn,
            rotation_mode="anchor",
        )
    axes.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3), aspect="equal")
    axes.set_axis_off()
    return figure, flows


def cottrazm_5g(pairs: str, group: str) -> Panel:
    flows = (
        _significant(pairs, group).groupby(["source", "pathway", "target"])["probability"].sum().reset_index()
    )
    senders = flows.groupby("source")["probability"].sum().nlargest(SENDERS).index
    figure, axes = grid(len(senders), 125, 48, columns=1)
    shown = []
    for one, sender, color in zip(axes, senders, PALETTE, strict=False):
        own = flows[flows["source"] == sender].sort_values("probability", ascending=False)
        own = own[own["pathway"].isin(own["pathway"].unique()[:PATHWAYS])].groupby("pathway").head(TARGETS)
        labels = own["pathway"] + " → " + own["target"]
        one.hlines(labels, 0, own["probability"], color=color, linewidth=0.8)
        one.scatter(own["probability"], labels, color=color, s=12)
        one.set(title=f"From {sender}", xlim=0, ylim=(len(own) - 0.4, -0.6))
        shown.append(own)
    axes[-1].set_xlabel("Communication probability, summed over the family’s pairs")
    return figure, pd.concat(shown)
