"""GeoJSON for QuPath: regions as annotations, and cells or spots as detections."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

import contourpy
import numpy as np
from scipy import ndimage

from stormwall.exports.layers import Layer, rgb, spacing
from stormwall.io.files import PathLike, atomic

Feature = dict[str, Any]
ToPixels = Callable[[np.ndarray], np.ndarray]

# In units of the distance between neighbours.
GRID_STEP = 0.6
SMOOTHING = 0.8
CELL_REACH = 2.5
SPOT_REACH = 0.75
MAX_GRID_POINTS = 16_000_000


class Regions:
    """The tissue as a grid on which each point belongs to the nearest cell, if one is within `reach`."""

    def __init__(self, xy: np.ndarray, reach: float = CELL_REACH) -> None:
        apart = spacing(xy)
        margin = (reach + 2) * apart
        span = np.ptp(xy, axis=0) + 2 * margin
        self.step = max(min(GRID_STEP, reach / 4) * apart, np.sqrt(span.prod() / MAX_GRID_POINTS))
        self.origin = xy.min(axis=0) - margin - self.step
        # A spot is as wide as the features that it shows, so only cells are smoothed much.
        self.sigma = min(SMOOTHING, reach / 3) * apart / self.step
        columns, rows = np.rint((xy - self.origin) / self.step).astype(int).T
        seeds = np.full(np.ceil(span[::-1] / self.step).astype(int) + 3, -1, np.int32)
        seeds[rows, columns] = np.arange(len(xy))
        distance, nearest = ndimage.distance_transform_edt(seeds < 0, return_indices=True)
        self.owner = np.where(distance * self.step <= reach * apart, seeds[tuple(nearest)], -1)

    def _majority(self, layer: Layer) -> np.ndarray:
        """Each grid point's commonest label nearby, counted from 1, or 0 for glass."""
        codes = np.append(layer.labels.codes.astype(np.int32) + 1, 0)[self.owner]
        best, winner = np.zeros(codes.shape, np.float32), np.zeros(codes.shape, np.int32)
        for code, box in enumerate(ndimage.find_objects(codes + 1)):
            if box is not None:
                own = (codes[box] == code).astype(np.float32)
                votes = ndimage.gaussian_filter(own, self.sigma, mode="constant", cval=code == 0, truncate=2)
                winner[box][votes > best[box]] = code
                np.maximum(best[box], votes, out=best[box])
        return winner

    def annotations(self, layer: Layer, to_pixels: ToPixels) -> Iterator[Feature]:
        """One multi-polygon for each label that is in the majority somewhere."""
        winner = self._majority(layer)
        for index, box in enumerate(ndimage.find_objects(winner)):
            if box is None:
                continue
            mask = np.pad(winner[box] == index + 1, 1).astype(float)
            corner = self.origin + self.step * np.array([box[1].start - 1, box[0].start - 1])
            tracer = contourpy.contour_generator(z=mask, fill_type="ChunkCombinedOffsetOffset")
            traced: Any = tracer.filled(0.5, 1.5)
            (points,), (ring_ends,), (polygon_ends,) = traced
            points, ring_ends = _corners(points, ring_ends)
            pixels = to_pixels(corner + self.step * points).round(2).tolist()
            rings = [pixels[start:stop] for start, stop in pairwise(ring_ends.tolist())]
            polygons = [rings[start:stop] for start, stop in pairwise(polygon_ends.tolist())]
            geometry = {"type": "MultiPolygon", "coordinates": polygons}
            yield _feature(geometry, "annotation", layer.names[index], _class(layer, index))


def _corners(points: np.ndarray, ring_ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Closed rings without the points in the middle of straight runs."""
    steps = np.diff(points, axis=0)
    kept = np.r_[True, (steps[1:] != steps[:-1]).any(axis=1), True]
    kept[ring_ends[:-1]] = kept[ring_ends[1:] - 1] = True
    return points[kept], np.r_[0, np.cumsum(kept)][ring_ends]


def detections(ids: Sequence[str], pixels: np.ndarray, layer: Layer) -> Iterator[Feature]:
    """A point for each cell or spot, named by its id."""
    classes = [_class(layer, index) for index in range(len(layer.names))]
    for name, point, code in zip(ids, pixels.round(2).tolist(), layer.labels.codes.tolist(), strict=True):
        yield _feature({"type": "Point", "coordinates": point}, "detection", name, classes[code])


def _class(layer: Layer, index: int) -> dict[str, Any]:
    return {"name": layer.names[index], "color": rgb(layer.colors[index])}


def _feature(geometry: dict[str, Any], kind: str, name: str, classification: dict[str, Any]) -> Feature:
    properties = {"objectType": kind, "name": name, "classification": classification}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def write_features(features: Iterable[Feature], path: PathLike) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    waiting = iter(features)
    batches = iter(lambda: list(islice(waiting, 100)), [])
    with atomic(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.write('{"type":"FeatureCollection","features":[')
        file.writelines(("," if count else "") + encode(batch)[1:-1] for count, batch in enumerate(batches))
        file.write("]}")
