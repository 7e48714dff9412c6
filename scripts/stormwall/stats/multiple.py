"""Corrections for multiple tests. A missing p-value stays missing and does not count as a test."""

import numpy as np
from numpy.typing import ArrayLike


def _ascending(p: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """A float copy of the p-values, and the positions of those present, smallest first."""
    values = np.array(p, dtype=float)
    return values, np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]


def benjamini_hochberg(p: ArrayLike) -> np.ndarray:
    """False discovery rate q-values."""
    values, order = _ascending(p)
    scaled = values[order] * len(order) / np.arange(1, len(order) + 1)
    values[order] = np.minimum.accumulate(scaled[::-1])[::-1].clip(max=1)
    return values


def holm(p: ArrayLike) -> np.ndarray:
    """P-values adjusted for the family-wise error rate."""
    values, order = _ascending(p)
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return values
