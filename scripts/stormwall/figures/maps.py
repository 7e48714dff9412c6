"""Cells drawn where they lie."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

_MOST_MARKERS = 30_000
_DOTS_PER_INCH = 300


def draw_cells(
    axes: Axes, xy: np.ndarray, labels: ArrayLike, colors: Mapping[str, str], legend: bool = True
) -> None:
    """A rasterised map with a scale bar, y downwards as in the microscope's image. `xy` is in µm."""
    xy = np.asarray(xy, dtype=float)
    codes = pd.Index(list(colors)).get_indexer(pd.Index(labels).astype(str))
    palette = to_rgba_array([*colors.values(), "#E4E4E4"])
    low, span = xy.min(axis=0), np.maximum(np.ptp(xy, axis=0), 1e-9)
    inches_per_um = (axes.bbox.size / axes.figure.dpi / span).min()
    diameter_um = _cell_spacing(xy - low, span)
    if len(xy) <= _MOST_MARKERS:
        size = (72 * inches_per_um * diameter_um * 0.9) ** 2
        axes.scatter(*xy.T, c=palette[codes], s=size, linewidths=0, rasterized=True)
    else:
        pixel_um = 1 / (inches_per_um * _DOTS_PER_INCH)
        image = _paint((xy - low) / pixel_um, (255 * palette).astype(np.uint8)[codes], diameter_um / pixel_um)
        right, bottom = low + pixel_um * np.array(image.shape[1::-1])
        axes.imshow(image, extent=(low[0], right, bottom, low[1]), interpolation="none")
    margin = 0.02 * span.max()
    axes.set(
        xlim=(low[0] - margin, low[0] + span[0] + margin), ylim=(low[1] + span[1] + margin, low[1] - margin)
    )
    axes.set_aspect("equal")
    axes.set_axis_off()
    scale_bar(axes)
    if legend:
        handles = [
            Line2D([], [], marker="o", markersize=4, linestyle="", color=color) for color in colors.values()
        ]
        columns = 1 + len(colors) // 21
        axes.legend(
            handles, list(colors), loc="upper left", bbox_to_anchor=(1, 1), ncols=columns, handletextpad=0
        )


def _cell_spacing(offsets: np.ndarray, span: np.ndarray) -> float:
    """From the area that the cells occupy, which can be far less than their bounding box."""
    side = max(4 * np.sqrt(span.prod() / len(offsets)), span.max() / 2000)
    squares = (offsets // side).astype(np.int64)
    return float(side * np.sqrt(np.count_nonzero(np.bincount(squares @ [1, 2001])) / len(offsets)))


def _paint(pixels: np.ndarray, rgba: np.ndarray, diameter: float) -> np.ndarray:
    """Stamp a disc per cell: a million markers would take a minute to draw."""
    columns, rows = pixels.astype(np.int32).T
    reach = int(diameter / 2 + 0.5)
    image = np.zeros((rows.max() + 1 + 2 * reach, columns.max() + 1 + 2 * reach, 4), np.uint8)
    steps = range(-reach, reach + 1)
    disc = [(np.hypot(down, across), down, across) for down in steps for across in steps]
    for distance, down, across in sorted(disc, reverse=True):
        if distance <= diameter / 2 + 0.25:
            image[rows + reach + down, columns + reach + across] = rgba
    return image[reach : len(image) - reach, reach : image.shape[1] - reach]


def scale_bar(axes: Axes, microns_per_unit: float = 1.0) -> None:
    """A bar of round length under the lower left corner. Call it once the axes have their limits."""
    width_um = abs(np.diff(axes.get_xlim())[0]) * microns_per_unit
    decade = 10 ** np.floor(np.log10(width_um / 4))
    length = max(step * decade for step in (1, 2, 5) if step * decade <= width_um / 4 * 1.001)
    end = 0.02 + length / width_um
    below = {"xycoords": "axes fraction", "annotation_clip": False}
    axes.add_line(Line2D([0.02, end], [-0.01, -0.01], transform=axes.transAxes, color="black", clip_on=False))
    text = f"{length / 1000:g} mm" if length >= 1000 else f"{length:g} µm"
    axes.annotate(text, (end, -0.01), (3, 0), textcoords="offset points", va="center", fontsize=6, **below)
