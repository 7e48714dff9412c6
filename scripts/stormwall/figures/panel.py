"""Saving a panel as PDF, PNG and source table."""

import textwrap
from collections.abc import Callable

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text

from stormwall.errors import NotAvailable
from stormwall.figures.style import new_figure
from stormwall.io.files import PathLike, atomic

Panel = tuple[Figure, pd.DataFrame]


def draw_or_explain(draw: Callable[[], Panel]) -> Panel:
    """The panel, or one that says why these data do not allow it."""
    try:
        return draw()
    except NotAvailable as reason:
        figure, axes = new_figure(89, 30)
        axes.set_axis_off()
        axes.text(0.5, 0.5, textwrap.fill(f"Not available: {reason}", 60), ha="center", va="center")
        return figure, pd.DataFrame({"not_available": [str(reason)]})


def save_figure(figure: Figure, *paths: PathLike, simulated: bool = False) -> None:
    for text in figure.findobj(Text):
        # Only the labels of log axes are formulas; a user's label with dollar signs is text.
        if "$" in text.get_text() and "mathdefault" not in text.get_text():
            text.set_parse_math(False)
    if simulated:
        # Below the figure's edge by a line, since a legend there can overhang it.
        below = -0.08 / figure.get_figheight()
        figure.text(1, below, "simulated", ha="right", va="top", fontsize=6, color="#777777", style="italic")
    for path in paths:
        with atomic(path) as partial:
            undated = {"CreationDate": None} if partial.suffix == ".pdf" else None
            figure.savefig(partial, bbox_inches="tight", pad_inches=0.03, metadata=undated)
        # The layout is settled by the first save.
        figure.set_layout_engine("none")
