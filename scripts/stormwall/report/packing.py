"""A section's points and labels in about two bytes a cell. `assets/map.js` unpacks them."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stormwall.exports.layers import UNLABELLED_COLOR, Layer

GRID = 2**16
MAX_LABELS = 256


def share_out(sizes: Sequence[int], total: int) -> int:
    """The most points that any one section may keep, so that all together keep at most `total`."""
    for place, size in enumerate(sorted(sizes)):
        if size > (even := total // (len(sizes) - place)):
            return max(even, 1)
        total -= size
    return max(sizes, default=0)


def _spread_bits(values: np.ndarray) -> np.ndarray:
    for shift, mask in ((8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
        values = (values | values << shift) & mask
    return values


def _one_byte(layer: Layer) -> tuple[np.ndarray, list[str], list[str]]:
    """Codes, names and colours, with the rarest labels joined if there are too many for a byte."""
    codes, names = layer.labels.codes, layer.names
    if len(names) <= MAX_LABELS:
        return codes.astype(np.uint8), names, layer.colors
    kept = np.sort(np.argsort(-np.bincount(codes), kind="stable")[: MAX_LABELS - 1])
    recode = np.full(len(names), MAX_LABELS - 1, np.uint8)
    recode[kept] = np.arange(len(kept))
    rest = f"{len(names) - len(kept)} rarer labels"
    return (
        recode[codes],
        [*(names[i] for i in kept), rest],
        [*(layer.colors[i] for i in kept), UNLABELLED_COLOR],
    )


def pack(xy: np.ndarray, layers: Mapping[str, Layer], precision: float, limit: int) -> dict[str, Any]:
    """Points snapped to a grid of `precision`, sorted along its Z curve, and stored as the gaps between them.

    The bytes are four planes of gaps, lowest first, then one plane of codes per layer. Above `limit`,
    points are dropped evenly along the curve; the labels' counts are still those of all points.
    """
    origin = xy.min(axis=0)
    step = max(precision, np.ptp(xy, axis=0).max() / (GRID - 1))
    column, row = np.rint((xy - origin) / step).astype(np.uint32).T
    keys = _spread_bits(column) | _spread_bits(row) << 1
    order = np.argsort(keys, kind="stable")
    if len(order) > limit:
        order = order[np.arange(limit) * len(order) // limit]
    gaps = np.diff(keys[order], prepend=0).astype("<u4")
    planes, legends = list(gaps.view(np.uint8).reshape(-1, 4).T), []
    for key, layer in layers.items():
        codes, names, colors = _one_byte(layer)
        planes.append(codes[order])
        counts = np.bincount(codes, minlength=len(names)).tolist()
        legends.append({"key": key, "names": names, "colors": colors, "counts": counts})
    return {
        "points": len(order),
        "total": len(xy),
        "origin": origin.tolist(),
        "span": np.ptp(xy, axis=0).tolist(),
        "step": step,
        "layers": legends,
        "bytes": base64.b64encode(_deflate(planes)).decode(),
    }


def _deflate(planes: Sequence[np.ndarray]) -> bytes:
    """Labels repeat in runs and in no other way, and each plane has statistics of its own."""
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return (
        b"".join(packer.compress(p.tobytes()) + packer.flush(zlib.Z_BLOCK) for p in planes) + packer.flush()
    )
