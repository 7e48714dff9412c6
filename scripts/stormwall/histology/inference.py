"""From a whole-slide image to its class map."""

import dataclasses
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from stormwall.errors import InputError
from stormwall.histology.class_map import ClassMap
from stormwall.histology.classes import NO_TISSUE
from stormwall.histology.classifier import Classifier
from stormwall.histology.exports import write_geojson, write_overlay
from stormwall.histology.tissue import survey
from stormwall.histology.windows import in_batches, read_windows, window_blocks
from stormwall.io.images import Image, open_image, require_scale

log = logging.getLogger(__name__)

# Larger batches fall out of a CPU's cache, and smaller ones leave a GPU idle.
BATCH_SIZES = {"cpu": 8, "cuda": 256}
SMALLEST_PICTURE_PX = 600
MAX_WINDOWS = 16_000_000


def map_slide(image: Image, classifier: Classifier, min_tissue: float = 0.5, threads: int = 1) -> ClassMap:
    """Classify every window of tissue. Memory follows the number of windows, not of pixels."""
    view = classifier.view
    step_px = view.window_um / require_scale(image)
    if min(image.size) < step_px:
        raise InputError(f"the image is smaller than one window of {view.window_um:g} µm")
    if (windows := image.size[0] * image.size[1] / step_px**2) > MAX_WINDOWS:
        raise InputError(
            f"it would have {windows:,.0f} windows, over the limit of {MAX_WINDOWS:,}; check its scale"
        )
    overview = survey(image, step_px, min_tissue)
    if not overview.tissue.any():
        raise InputError("no stained tissue was found")
    blocks = window_blocks(overview.tissue)
    pixels = read_windows(image, blocks, step_px, view.window_px, threads)
    classes = np.full(overview.tissue.shape, NO_TISSUE, np.int8)
    confidence = np.zeros(classes.shape, np.float16)
    where = tuple(np.concatenate(blocks).T)
    classes[where], confidence[where] = classifier.predict(
        in_batches(pixels, BATCH_SIZES[classifier.device.type])
    )
    return ClassMap(classes, confidence, overview.picture, view.window_um, step_px)


def _sharpened(class_map: ClassMap, image: Image) -> ClassMap:
    """Give a small slide a finer picture than finding its tissue needed."""
    rows, columns = class_map.classes.shape
    zoom = SMALLEST_PICTURE_PX // max(rows, columns)
    if zoom * rows <= len(class_map.picture):
        return class_map
    width, height = columns * class_map.step_px, rows * class_map.step_px
    return dataclasses.replace(
        class_map, picture=image.read(0, 0, width, height, (zoom * columns, zoom * rows))
    )


def process_slide(
    name: str, row: Mapping[str, Any], classifier: Classifier, folder: Path, min_tissue: float, threads: int
) -> dict[str, Any]:
    """Write a slide's map, overlay and GeoJSON, and describe the outcome, also of a slide that fails."""
    try:
        with open_image(row["path"], row["microns_per_pixel"]) as image:
            class_map = _sharpened(map_slide(image, classifier, min_tissue, threads), image)
    except InputError as error:
        log.warning("%s is skipped: %s", name, error)
        return {"slide": name, "status": "skipped", "reason": str(error)}
    class_map.save(folder / f"{name}.npz")
    write_overlay(class_map, folder / f"{name}.jpg")
    write_geojson(class_map, folder / f"{name}.geojson", image.viewer_origin)
    tissue = class_map.classes != NO_TISSUE
    log.info("%s: %d windows", name, tissue.sum())
    return {
        "slide": name,
        "status": "mapped",
        "reason": "",
        "microns_per_pixel": image.microns_per_pixel,
        "scale_source": image.scale_source,
        "windows": int(tissue.sum()),
        "mean_confidence": float(class_map.confidence[tissue].mean(dtype=float)),
        "map": str(folder / f"{name}.npz"),
        "overlay": str(folder / f"{name}.jpg"),
    }
