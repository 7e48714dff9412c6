"""Distances from cells to cluster centres, in chunks that keep memory small."""

from collections.abc import Iterator

import numpy as np

_CHUNK_CELLS = 20_000
# A softer assignment blurs the states; a harder one makes their borders matter.
_SOFTNESS = 0.25


def squared_distances(points: np.ndarray, centres: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(points), _CHUNK_CELLS):
        chunk = points[start : start + _CHUNK_CELLS]
        distances = (centres**2).sum(axis=1) - 2 * chunk @ centres.T + (chunk**2).sum(axis=1)[:, None]
        yield np.maximum(distances, 0)


def nearest(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest centre, and its squared distance."""
    parts = [(chunk.argmin(axis=1), chunk.min(axis=1)) for chunk in squared_distances(points, centres)]
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def memberships(points: np.ndarray, centres: np.ndarray, spread: float) -> Iterator[np.ndarray]:
    """Soft assignments. `spread` is the mean squared distance of a training cell to its centre."""
    for distances in squared_distances(points, centres):
        yield softmax(distances / np.float32(-_SOFTNESS * max(spread, 1e-12)))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Over each row. numpy reduces short rows slowly, so the work is done on the transpose."""
    weights = scores.T.copy()
    weights -= weights.max(axis=0)
    # Terms below e^-30 would be denormal floats, on which arithmetic crawls.
    np.exp(np.maximum(weights, -30, out=weights), out=weights)
    weights /= weights.sum(axis=0)
    return weights.T.copy()
