"""A pathologist's outline, and each spot's distance to it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from stormwall.errors import InputError
from stormwall.io.files import PathLike


def read_outline(path: PathLike) -> list[np.ndarray]:
    """Every line and polygon ring of a GeoJSON file, such as QuPath exports, as (x, y) vertices."""
    try:
        curves = list(_curves(json.loads(Path(path).read_bytes())))
    except (OSError, ValueError, KeyError, TypeError, AttributeError, shapely.errors.ShapelyError) as error:
        raise InputError(f"the outline {path} is not GeoJSON ({error})") from error
    if not curves:
        raise InputError(f"the outline {path} holds no polygon or line")
    return curves


def _curves(item: Any) -> Iterator[np.ndarray]:
    if isinstance(item, list):
        for part in item:
            yield from _curves(part)
    elif item["type"] in ("FeatureCollection", "GeometryCollection", "Feature"):
        yield from _curves(item.get("features") or item.get("geometries") or item.get("geometry") or [])
    else:
        shape = shapely.geometry.shape(item)
        for line in shapely.get_parts(shape.boundary if "Polygon" in item["type"] else shape):
            if line.length > 0:
                yield shapely.get_coordinates(line)


def nearest_on_outline(xy: np.ndarray, curves: list[np.ndarray]) -> np.ndarray:
    """For each spot, the closest point of any curve, between vertices too."""
    outline = shapely.MultiLineString(curves)
    if not shapely.box(*xy.min(axis=0), *xy.max(axis=0)).intersects(outline.envelope):
        raise InputError("the outline lies outside the section. It must be in pixels of the full-size image.")
    return shapely.get_coordinates(shapely.shortest_line(shapely.points(xy), outline))[1::2]


def outline_tables(
    pixels: np.ndarray, microns_per_pixel: float, path: PathLike | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Per spot, the nearest point of the outline and its distance; and the vertices. All in image µm."""
    vertices = pd.DataFrame(columns=["curve", "x", "y"])
    if not path:
        return pd.DataFrame(index=range(len(pixels))), vertices
    xy = pixels * microns_per_pixel
    curves = [curve * microns_per_pixel for curve in read_outline(path)]
    nearest = nearest_on_outline(xy, curves)
    spots = pd.DataFrame(nearest, columns=["outline_x", "outline_y"])
    vertices = pd.DataFrame(np.vstack(curves), columns=["x", "y"])
    vertices.insert(0, "curve", np.repeat(np.arange(len(curves)), list(map(len, curves))))
    return spots.assign(outline_distance=np.linalg.norm(xy - nearest, axis=1)), vertices
