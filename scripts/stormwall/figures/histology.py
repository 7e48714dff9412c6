"""Backbones, the confusion matrix and a mapped slide (STORM Figs 5A-C)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from stormwall.errors import NotAvailable
from stormwall.figures.maps import scale_bar
from stormwall.figures.panel import Panel
from stormwall.figures.style import new_figure
from stormwall.histology.class_map import ClassMap
from stormwall.histology.classes import BARRIER, CLASS_COLORS, CLASSES, IMMUNE
from stormwall.io.tables import read_result

NAMES = [name.replace("tumor", "tumour").capitalize() for name in CLASSES]


def storm_5a(backbones: str) -> Panel:
    table = read_result(backbones).sort_values("balanced_accuracy").reset_index(drop=True)
    figure, axes = new_figure(89, 28 + 8 * len(table))
    for column, shift, color in (("accuracy", 0.2, "#0072B2"), ("balanced_accuracy", -0.2, "#56B4E9")):
        label = column.replace("_", " ").capitalize()
        bars = axes.barh(table.index + shift, table[column], 0.38, color=color, label=label)
        axes.bar_label(bars, fmt="%.2f", padding=2)
    axes.set_yticks(table.index, table["backbone"] + np.where(table["selected"], "\n(selected)", ""))
    axes.set(xlim=(0, 1.1), xticks=np.linspace(0, 1, 5), xlabel=_held_out(table.iloc[0]))
    figure.legend(loc="outside upper center", ncols=2)
    return figure, table


def _held_out(row: pd.Series) -> str:
    patients = f"{row['test_patients']} patient{'s' * int(row['test_patients'] != 1)}"
    return f"Test: {row['test_patches']:,} patches of {patients}"


def storm_5b(backbones: str, confusion: str) -> Panel:
    selected = read_result(backbones).query("selected").iloc[0]
    table = read_result(confusion)
    table = table[table["backbone"] == selected["backbone"]]
    shares = table["share"].to_numpy().reshape(len(CLASSES), -1)
    figure, axes = new_figure(86, 70)
    figure.colorbar(
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1), label="Share of the true class", shrink=0.8
    )
    for (row, column), share in np.ndenumerate(shares):
        text = "–" if np.isnan(share) else f"{share:.2f}"
        axes.text(column, row, text, ha="center", va="center", color="white" if share > 0.6 else "black")
    axes.set_xticks(range(len(NAMES)), NAMES)
    axes.set_yticks(range(len(NAMES)), NAMES)
    axes.set(xlabel="Predicted", ylabel="True", title=f"{selected['backbone']}\n{_held_out(selected)}")
    return figure, table


def storm_5c(slides: str, mistakes: str | None = None) -> Panel:
    table = read_result(slides)
    mapped = table[table["status"] == "mapped"].sort_values("barrier_fraction")
    if mapped.empty:
        raise NotAvailable(
            f"no slide could be mapped; the first was skipped because {table['reason'].iloc[0]}"
        )
    slide = mapped.iloc[len(mapped) // 2]
    class_map = ClassMap.load(slide["map"])
    figure, axes = new_figure(170 if mistakes else 120, 66, 1, 3 if mistakes else 2)
    extent = (0, *(class_map.window_um * np.array(class_map.classes.shape[::-1])), 0)
    titles = (slide["slide"][:28], "Predicted classes")
    for place, picture, title in zip(axes, (class_map.picture, class_map.overlay()), titles, strict=False):
        place.imshow(picture, extent=extent)
        place.set_title(title)
        place.set_axis_off()
    scale_bar(axes[0])
    figure.legend(
        [Patch(color=CLASS_COLORS[name]) for name in CLASSES], NAMES, loc="outside lower center", ncols=4
    )
    if mistakes:
        _draw_mistakes(axes[2], mistakes)
    return figure, mapped[mapped["slide"] == slide["slide"]]


def _draw_mistakes(axes: Axes, path: str) -> None:
    """Barrier and immune patches taken for each other, filled up with the most confident other errors."""
    with np.load(path) as saved:
        pixels, true, predicted = saved["pixels"], saved["true"], saved["predicted"]
    other = ~(np.isin(true, (BARRIER, IMMUNE)) & np.isin(predicted, (BARRIER, IMMUNE)))
    axes.set_axis_off()
    axes.set_title("Test errors (true → predicted)" if len(pixels) else "No test errors")
    for place, index in enumerate(np.argsort(other, kind="stable")[:9]):
        row, column = divmod(place, 3)
        cell = axes.inset_axes((column / 3, (2 - row) / 3, 0.32, 0.27))
        cell.imshow(pixels[index])
        cell.set_title(f"{NAMES[true[index]]} → {NAMES[predicted[index]]}", fontsize=5, pad=1.5)
        cell.set_axis_off()
