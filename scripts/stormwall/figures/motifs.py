"""Maps of motifs and domains, and the curves that show how the model was fitted."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stormwall.figures.maps import draw_cells
from stormwall.figures.style import colors_for, new_figure


def section_map(cells: pd.DataFrame, motif_colors: dict[str, str], title: str) -> Figure:
    xy = cells[["x", "y"]].to_numpy()
    layers = {"motif": motif_colors}
    if cells["domain"].notna().any():
        layers["domain"] = colors_for(cells["domain"].cat.categories)
    width, height = np.maximum(np.ptp(xy, axis=0), 1e-9)
    stacked = width > 1.4 * height
    map_width = 160 if stacked else 180 / len(layers) - 20
    map_height = float(np.clip(map_width * height / width, 45, 160)) + 10
    rows, columns = (len(layers), 1) if stacked else (1, len(layers))
    figure, axes = new_figure(180, rows * map_height, rows, columns, squeeze=False)
    for own_axes, (layer, colors) in zip(axes.flat, layers.items(), strict=True):
        draw_cells(own_axes, xy, cells[layer], colors)
        own_axes.set_title(f"{title}: {layer}s", loc="left")
    return figure


def fit_curves(loss: pd.DataFrame, stability: pd.DataFrame) -> Figure:
    curves = list(stability.groupby("scale", sort=False))
    parts = [name for name in ("reconstruction", "edges") if name in loss]
    count = 1 + len(parts) + len(curves)
    figure, axes = new_figure(52 * count, 50, 1, count, squeeze=False)
    first, *others = axes.flat
    for name in loss.columns.intersection(["training", "held_out"]):
        first.plot(loss["step"], loss[name], marker=".", markersize=3, label=name.replace("_", "-"))
    first.set(xlabel="Step", ylabel="Loss")
    first.legend()
    for own_axes, name in zip(others, parts, strict=False):
        own_axes.plot(loss["step"], loss[name], "C1", marker=".", markersize=3)
        own_axes.set(xlabel="Step", ylabel=f"Held-out loss: {name}")
    for own_axes, (scale, curve) in zip(others[len(parts) :], curves, strict=True):
        own_axes.plot(curve["k"], curve["stability"], marker="o", markersize=3)
        own_axes.axvline(curve["k"][curve["chosen"]].item(), color="#777777", linestyle=":")
        own_axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        own_axes.set(xlabel=f"Number of {scale}s", ylabel="Stability (mean Jaccard index)")
    return figure
