"""A class map as a picture, and as annotations for QuPath."""

import json
from pathlib import Path

import numpy as np
import PIL.Image
import shapely

from stormwall.histology.class_map import ClassMap
from stormwall.histology.classes import CLASSES, class_palette
from stormwall.io.files import atomic


def write_overlay(class_map: ClassMap, path: str | Path) -> None:
    with atomic(path) as partial:
        PIL.Image.fromarray(class_map.overlay()).save(partial, quality=90)


def write_geojson(class_map: ClassMap, path: str | Path, origin: tuple[int, int] = (0, 0)) -> None:
    """One annotation per class, in full-resolution pixels from `origin`."""
    features = []
    for index, (name, color) in enumerate(zip(CLASSES, class_palette(), strict=True)):
        if (mask := class_map.classes == index).any():
            outline = shapely.transform(_outline(mask), lambda xy: (xy * class_map.step_px - origin).round(2))
            geometry = json.loads(shapely.to_geojson(outline))
            properties = {"objectType": "annotation", "classification": {"name": name, "color": color}}
            features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    with atomic(path) as partial:
        partial.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def _outline(mask: np.ndarray) -> shapely.Geometry:
    """Join each row's runs of windows, which are far fewer than the windows."""
    change = np.diff(np.pad(mask, ((0, 0), (1, 1))).astype(np.int8), axis=1)
    (rows, starts), ends = np.nonzero(change == 1), np.nonzero(change == -1)[1]
    return shapely.union_all(shapely.box(starts, rows, ends, rows + 1))
