"""The map's view, with zoom and pan, from Bokeh. `assets/map.js` paints the cells into its image."""

from pathlib import Path
from typing import Any

import numpy as np
from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, Range1d, WheelZoomTool
from bokeh.plotting import figure
from bokeh.util.paths import static_path


def bokeh_script() -> str:
    return Path(static_path(), "js", "bokeh.min.js").read_text(encoding="utf-8")


def map_frame() -> dict[str, Any]:
    zoom = WheelZoomTool(zoom_on_axis=False)
    plot = figure(
        name="map",
        x_range=Range1d(start=0, end=1),
        y_range=Range1d(start=1, end=0),
        sizing_mode="stretch_both",
        tools=["pan", zoom],
        toolbar_location=None,
        x_axis_location=None,
        y_axis_location=None,
        min_border=0,
        outline_line_color=None,
    )
    plot.toolbar.active_scroll = zoom
    plot.grid.visible = False
    blank = {"image": [np.zeros((1, 1), np.uint32)], "x": [0], "y": [0], "dw": [1], "dh": [1]}
    pixels = ColumnDataSource(blank, name="pixels")
    plot.image_rgba("image", "x", "y", "dw", "dh", source=pixels)
    return dict(json_item(plot))
