"""What the atlas, barrier and cohort panels share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from stormwall.atlas.reasons import read_labelled, with_values
from stormwall.figures.palette import natural_order
from stormwall.figures.style import new_figure

MOST_TICKS = 48
NAMES = {
    "boundary_coverage": "Boundary coverage",
    "cross_fraction": "Crossing fraction",
    "detour_mean": "Mean detour ratio",
    "detour_median": "Median detour ratio",
    "detour_excess": "Excess detour",
    "must_cross": "Must-cross fraction",
    "angular_coverage": "Angular coverage",
}


def read_shown(path: str, *columns: str) -> pd.DataFrame:
    """The rows with values in `columns`; of the tumour sections if the table has both tissues."""
    table = read_labelled(path)
    if "tissue" in table and (table["tissue"] == "tumor").any():
        table = table[table["tissue"] == "tumor"]
    return with_values(table, *columns)


def motif_colors(path: str) -> dict[str, str]:
    colors = read_shown(path, "motif").set_index("motif")["color"]
    return colors[natural_order(colors.index)].to_dict()


def p_text(p: float, name: str = "p") -> str:
    return f"no {name}" if np.isnan(p) else f"{name} = {p:.2g}" if p > 1e-300 else f"{name} < 1e-300"


def panel_grid(
    count: int, columns: int, width_mm: float, height_mm: float, **shared: Any
) -> tuple[Figure, np.ndarray]:
    """`count` axes of this size each, in rows of at most `columns`."""
    columns = min(count, columns)
    rows = -(-count // columns)
    figure, axes = new_figure(
        width_mm * columns + 12, height_mm * rows, rows, columns, squeeze=False, **shared
    )
    for spare in axes.flat[count:]:
        spare.remove()
    return figure, axes.ravel()[:count]


def label_ticks(axes: Axes, labels: Any, what: str = "") -> None:
    """Names along x, or their number where they would overlap."""
    if len(labels) <= MOST_TICKS or not what:
        axes.set_xticks(range(len(labels)), labels, rotation=90)
    else:
        axes.set(xticks=[], xlabel=f"{len(labels)} {what}")
    axes.set_xlim(-0.7, len(labels) - 0.3)


def boxes_with_points(axes: Axes, values: Mapping[str, pd.Series], colors: Mapping[str, str]) -> None:
    for position, (label, series) in enumerate(values.items()):
        known = series.dropna().to_numpy(float)
        if len(known) == 1:
            axes.bar(position, known, 0.7, color=colors[label])
            continue
        box = {"facecolor": (colors[label], 0.35), "linewidth": 0.6}
        lines = dict.fromkeys(["whiskerprops", "medianprops"], {"linewidth": 0.7, "color": "black"})  # noqa: RUF024
        axes.boxplot(
            [known],
            positions=[position],
            widths=0.6,
            patch_artist=True,
            showfliers=False,
            showcaps=False,
            boxprops=box,
            **lines,
        )
        spread = np.random.default_rng(0).uniform(-0.18, 0.18, len(known))
        axes.scatter(
            position + spread,
            known,
            s=7 if len(known) < 50 else 2,
            color=colors[label],
            edgecolors="black",
            linewidths=0.2,
            zorder=3,
        )
    label_ticks(axes, list(values))


def heatmap(
    axes: Axes, matrix: pd.DataFrame, norm: Normalize, cmap: str = "RdBu_r", numbers: bool = True
) -> Any:
    """Missing values are grey."""
    image = axes.imshow(matrix.to_numpy(float), cmap=cmap, norm=norm, aspect="auto")
    axes.set_facecolor("#DDDDDD")
    axes.set_xticks(range(matrix.shape[1]), matrix.columns, rotation=90)
    axes.set_yticks(range(matrix.shape[0]), matrix.index)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    for (row, column), value in np.ndenumerate(matrix.to_numpy(float)):
        if numbers and np.isfinite(value):
            color = "white" if abs(norm(value) - 0.5) > 0.3 else "black"
            axes.text(column, row, round(value), ha="center", va="center", fontsize=5, color=color)
    return image


def size_legend(figure: Figure, axes: Axes, sizes: Mapping[str, float], title: str) -> None:
    handles = [axes.scatter([], [], s=size, color="#777777", linewidths=0) for size in sizes.values()]
    figure.legend(
        handles, list(sizes), title=title, loc="outside lower center", ncols=len(sizes), handletextpad=0
    )
