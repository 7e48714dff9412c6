"""Marks that the deconvolution and sub-spot panels share: pies, value maps, box plots and UMAPs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.spatial import KDTree

from stormwall.errors import NotAvailable
from stormwall.figures.maps import scale_bar
from stormwall.figures.palette import LOCATION_COLORS
from stormwall.figures.style import new_figure

RING_COLORS = dict(zip(["inner ring", "boundary", "outer ring"], LOCATION_COLORS.values(), strict=True))
BACKGROUND = "#EBEBEB"


def one_section(table: pd.DataFrame, sample: str | None) -> pd.DataFrame:
    """The rows of the named section if it is here, else of the one with most boundary spots."""
    if sample not in set(table["sample"]):
        spots = table.drop_duplicates(["sample", "barcode"])
        sample = (spots["location"] == "Bdy").groupby(spots["sample"], sort=False).sum().idxmax()
    return table[table["sample"] == sample]


def at_boundary(table: pd.DataFrame) -> pd.DataFrame:
    rings = table[table["ring"].isin(list(RING_COLORS))]
    if rings.empty:
        raise NotAvailable("no tumour boundary was found")
    return rings


def grid(
    count: int, width_mm: float = 48, height_mm: float = 44, columns: int = 4, **shared: Any
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = -(-count // columns)
    figure, axes = new_figure(width_mm * columns, height_mm * rows, rows, columns, squeeze=False, **shared)
    for unused in axes.flat[count:]:
        unused.set_axis_off()
    return figure, list(axes.flat[:count])


def add_legend(owner: Figure | Axes, colors: Mapping[str, str], **style: Any) -> None:
    """Beside one axes, or under a whole figure."""
    handles = [Patch(color=color, linewidth=0) for color in colors.values()]
    if isinstance(owner, Figure):
        place = {
            "loc": "outside lower center",
            "ncols": min(len(colors), max(2, int(owner.get_figwidth() / 1.3))),
        }
    else:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + len(colors) // 21}
    owner.legend(handles, list(colors), handlelength=0.9, **place | style)


def draw_section(axes: Axes, spots: pd.DataFrame) -> float:
    """Frame a map, with every spot in grey. Returns the width at which spots touch."""
    xy = spots[["x", "y"]].drop_duplicates().to_numpy(float)
    pitch = float(np.median(KDTree(xy).query(xy, 2)[0][:, 1])) if len(xy) > 1 else 100.0
    draw_discs(axes, spots, pitch, facecolors=BACKGROUND)
    (left, top), (right, bottom) = xy.min(axis=0) - pitch, xy.max(axis=0) + pitch
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()
    scale_bar(axes)
    return pitch


def draw_discs(axes: Axes, spots: pd.DataFrame, pitch: float, **style: Any) -> EllipseCollection:
    place = {"offsets": spots[["x", "y"]].to_numpy(float), "offset_transform": axes.transData}
    discs = EllipseCollection(
        0.96 * pitch, 0.96 * pitch, 0, units="xy", linewidths=0, rasterized=True, **place, **style
    )
    axes.add_collection(discs, autolim=False)
    return discs


def draw_values(axes: Axes, spots: pd.DataFrame, values: pd.Series, title: str, unit: str) -> None:
    discs = draw_discs(axes, spots, draw_section(axes, spots), array=values.to_numpy(float), cmap="viridis")
    discs.set_clim(0, values.quantile(0.995) or values.max() or 1)
    axes.figure.colorbar(discs, cax=axes.inset_axes((1.03, 0.2, 0.04, 0.6)), label=unit).outline.set_visible(
        False
    )
    axes.set_title(title)


def draw_pies(
    axes: Axes, spots: pd.DataFrame, fractions: pd.DataFrame, colors: Mapping[str, str], pitch: float
) -> None:
    """One pie per row. All wedges of a type are one collection, since thousands of patches draw slowly."""
    centers = spots[["x", "y"]].to_numpy(float)[:, None]
    ends = fractions.cumsum(axis=1)
    for name, color in colors.items():
        present = (fractions[name] > 0).to_numpy()
        turns = np.linspace(ends[name] - fractions[name], ends[name], 16, axis=1)[present]
        arcs = centers[present] + 0.48 * pitch * np.dstack(
            [np.sin(2 * np.pi * turns), -np.cos(2 * np.pi * turns)]
        )
        wedges = np.concatenate([centers[present], arcs], axis=1)
        axes.add_collection(
            PolyCollection(wedges, facecolors=color, linewidths=0, rasterized=True), autolim=False
        )


def draw_boxes(
    axes: Axes, groups: Mapping[str, pd.Series], colors: Sequence[str], points: bool = False
) -> None:
    for position, (values, color) in enumerate(zip(groups.values(), colors, strict=False)):
        values = values.dropna()
        style = {"boxprops": {"facecolor": color, "linewidth": 0.6}, "medianprops": {"color": "black"}}
        axes.boxplot(
            values,
            positions=[position],
            widths=0.65,
            patch_artist=True,
            showfliers=False,
            showcaps=False,
            **style,
        )
        if points:
            spread = np.linspace(-0.18, 0.18, len(values) + 2)[1:-1]
            axes.scatter(
                position + spread,
                values,
                s=9 if len(values) < 30 else 2,
                c=color,
                edgecolors="black",
                linewidths=0.3,
                zorder=3,
            )
    axes.set_xticks(range(len(groups)), list(groups))


def draw_umap(axes: Axes, xy: pd.DataFrame, labels: pd.Series, colors: Mapping[str, str]) -> None:
    order = np.random.default_rng(0).permutation(len(xy))  # so that no label hides the others
    size = np.clip(4000 / len(xy), 0.4, 8)
    axes.scatter(
        *xy.to_numpy()[order].T, c=labels.map(colors).to_numpy()[order], s=size, linewidths=0, rasterized=True
    )
    axes.set(xticks=[], yticks=[], xlabel="UMAP 1", ylabel="UMAP 2", box_aspect=1)
    axes.set_anchor("N")
    add_legend(axes, colors, loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=1 + (len(colors) > 3))


def draw_heatmap(axes: Axes, table: pd.DataFrame, low: float = 0) -> None:
    axes.imshow(table.to_numpy(float), vmin=low, vmax=1, cmap="Blues", aspect="auto")
    for (row, column), value in np.ndenumerate(table.to_numpy(float)):
        color = "white" if value > low + 0.6 * (1 - low) else "black"
        axes.text(
            column,
            row,
            "–" if np.isnan(value) else f"{value:.2f}",
            ha="center",
            va="center",
            color=color,
            fontsize=6,
        )
    axes.set_xticks(range(table.shape[1]), table.columns, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(table)), table.index)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
