"""The barrier analysis drawn on one section."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure

from stormwall.atlas.reasons import read_labelled, with_values
from stormwall.figures.cohort_marks import panel_grid
from stormwall.figures.maps import draw_cells
from stormwall.figures.palette import BARRIER_COLORS
from stormwall.figures.panel import Panel
from stormwall.io.tables import read_result

FAINT = {
    "core": "#8F8F8F",
    "tumor": "#B5B5B5",
    "boundary": "#B5B5B5",
    "interface": "#F2C078",
    "barrier": "#F2C078",
    "other": "#F1F1F1",
}
ROUTES = LinearSegmentedColormap.from_list("routes", ["#A8D4F0", "#0072B2", "#110A3C"])
MARKED_GAPS = 5


def _section(cells: list[str], samples: str) -> tuple[str, pd.DataFrame]:
    """Of the sections on offer, the one with the most effector paths."""
    paths, summary = {Path(path).stem: path for path in cells}, read_labelled(samples)
    measured = with_values(summary[summary["sample"].isin(paths)], "detour_mean")
    sample = measured.set_index("sample")["effectors"].idxmax()
    return sample, read_result(paths[sample])


def _maps(table: pd.DataFrame, count: int) -> tuple[Figure, np.ndarray]:
    shape = np.clip(np.ptp(table["y"]) / max(np.ptp(table["x"]), 1), 0.3, 1.5)
    columns = count if shape > 0.7 else 1
    width = min(165 / columns, 110 / shape)
    return panel_grid(count, columns, width, 0.85 * width * shape + 8)


def _dots(axes: Axes, cells: pd.DataFrame, column: str, size: float, label: str, **style: object) -> None:
    cells = cells.sort_values(column)
    dots = axes.scatter(cells["x"], cells["y"], size, cells[column], linewidths=0, rasterized=True, **style)
    axes.figure.colorbar(dots, cax=axes.inset_axes((1.02, 0.2, 0.02, 0.6)), label=label, format="%g")


def storm_3e(cells: list[str], samples: str) -> Panel:
    sample, table = _section(cells, samples)
    figure, (first, second) = _maps(table, 2)
    xy = table[["x", "y"]].to_numpy()
    draw_cells(first, xy, table["layer"], BARRIER_COLORS)
    draw_cells(second, xy, table["layer"], FAINT, legend=False)
    agents = table.dropna(subset="detour")
    top = max(agents["detour"].quantile(0.98), 1.1)
    _dots(second, agents, "detour", np.clip(3e4 / len(table), 1.2, 10), "Detour ratio", vmin=1, vmax=top)
    first.set_title(sample)
    second.set_title("Effector cells")
    return figure, table[["cell_id", "x", "y", "layer", "hops", "detour"]]


def barrier_gaps(cells: list[str], samples: str, gaps: str) -> Panel:
    sample, table = _section(cells, samples)
    figure, (axes,) = _maps(table, 1)
    draw_cells(axes, table[["x", "y"]].to_numpy(), table["layer"], FAINT, legend=False)
    # Routes that several paths share, up to where they enter the tumour.
    used = table[(table["traffic"] > 1) & ~table["layer"].isin(["core", "tumor", "boundary"])]
    scale = LogNorm(1, max(2, used["traffic"].quantile(0.99)))
    _dots(
        axes,
        used,
        "traffic",
        np.clip(3e4 / len(table), 0.6, 12),
        "Cheapest paths through a cell",
        norm=scale,
        cmap=ROUTES,
    )
    found = read_labelled(gaps)
    found = found[found["sample"] == sample]
    for gap in found.head(MARKED_GAPS).itertuples():
        axes.plot(
            gap.x, gap.y, "o", markersize=8, markerfacecolor="none", color="#CC0000", markeredgewidth=0.8
        )
        axes.annotate(
            str(gap.gap), (gap.x, gap.y), (4, 4), textcoords="offset points", color="#CC0000", weight="bold"
        )
    marked = f"the busiest of {len(found)} gaps" if len(found) else "no gap"
    axes.set_title(f"{sample}: tumour (grey), barrier (orange) and {marked}")
    return figure, used[["cell_id", "x", "y", "traffic", "gap"]]
