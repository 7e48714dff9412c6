"""One look for every panel."""

from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from stormwall.figures.palette import PALETTE, colors_for

__all__ = ["PALETTE", "colors_for", "new_figure"]

MM_PER_INCH = 25.4
STYLE = {
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": mpl.cycler(color=PALETTE),
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
    "legend.fontsize": 6.5,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,
}


def new_figure(
    width_mm: float = 89, height_mm: float = 65, rows: int = 1, columns: int = 1, **subplots: Any
) -> tuple[Figure, Any]:
    """A figure at its printed size, and its axes as `Figure.subplots` gives them."""
    mpl.rcParams.update(STYLE)
    figure = Figure(figsize=(width_mm / MM_PER_INCH, height_mm / MM_PER_INCH), layout="constrained")
    return figure, figure.subplots(rows, columns, **subplots)
