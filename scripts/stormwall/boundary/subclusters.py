"""Groups of spots with a common copy-number profile, by random trees."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

_DEPTH = 3
_MAX_P = 0.1
_SHUFFLES = 100
_EARLY_SHUFFLES = 10
# Trees are grown on a sample, so that time and memory do not grow with the square of the section.
_SPOTS_IN_TREE = 1000
_SPOTS_IN_TEST = 150


def random_trees(signal: np.ndarray, min_spots: int, seed: int) -> np.ndarray:
    """A group number for each row: Ward splits in two, three deep, while they beat shuffled columns."""
    rng = np.random.default_rng(seed)
    groups = [np.arange(len(signal))]
    finished: list[np.ndarray] = []
    for _ in range(_DEPTH):
        halves = []
        for rows in groups:
            side = _split(signal[rows], min_spots, rng)
            if side is None:
                finished.append(rows)
            else:
                halves += [rows[side], rows[~side]]
        groups = halves
    labels = np.empty(len(signal), int)
    for label, rows in enumerate(finished + groups):
        labels[rows] = label
    return labels


def _ward(values: np.ndarray) -> np.ndarray:
    centered = values - values.mean(axis=0)
    products = centered @ centered.T
    squared = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return hierarchy.ward(np.sqrt(np.maximum(squareform(squared, checks=False), 0), dtype=float))


def _has_structure(values: np.ndarray, rng: np.random.Generator) -> bool:
    height = _ward(values)[-1, 2]
    null: list[float] = []
    while len(null) < _SHUFFLES:
        null.append(_ward(rng.permuted(values, axis=0))[-1, 2])
        if len(null) == _EARLY_SHUFFLES and height > np.mean(null) + 6 * np.std(null):
            return True
    return bool((1 + np.sum(np.array(null) >= height)) / (1 + _SHUFFLES) <= _MAX_P)


def _split(values: np.ndarray, min_spots: int, rng: np.random.Generator) -> np.ndarray | None:
    """The highest split with enough spots on both sides. Outliers above it join the nearer side."""
    if len(values) < 2 * min_spots:
        return None
    sample = values[rng.permutation(len(values))[:_SPOTS_IN_TREE]]
    if not _has_structure(sample[:_SPOTS_IN_TEST], rng):
        return None
    node = hierarchy.to_tree(_ward(sample))
    while not node.is_leaf():
        smaller, larger = sorted((node.left, node.right), key=lambda branch: branch.count)
        if smaller.count >= min_spots * len(sample) / len(values):
            one, other = (sample[branch.pre_order()].mean(axis=0) for branch in (smaller, larger))
            side = (values - (one + other) / 2) @ (one - other) > 0
            if min(side.sum(), (~side).sum()) >= min_spots:
                return side
        node = larger
    return None
