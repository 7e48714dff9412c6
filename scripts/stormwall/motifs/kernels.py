"""Compiled loops of the fused engine: sparse products, pair scores, activation and dropout."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import uint32, uint64

from stormwall.lanes import add_to, kernel, load, store, total

# This many columns stay in vector registers while a row's entries stream past.
_STRIP = 64


@kernel
def sparse_product(
    ends: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """`start` + sparse @ dense."""
    width = dense.shape[1]
    out = np.empty((len(ends) - 1, width), np.float32)
    strip = np.empty((len(dense), _STRIP), np.float32)
    for first in range(0, width - _STRIP + 1, _STRIP):
        for row in range(len(dense)):
            store(strip, row * _STRIP, load(dense, row * width + first, _STRIP))
        for i in range(len(ends) - 1):
            sums = load(start, first, _STRIP)
            for e in range(uint64(ends[i]), uint64(ends[i + 1])):
                sums += values[e] * load(strip, columns[e] * _STRIP, _STRIP)
            store(out, i * width + first, sums)
    for c in range(width - width % _STRIP, width):
        for i in range(len(ends) - 1):
            rest = start[c]
            for e in range(uint64(ends[i]), uint64(ends[i + 1])):
                rest += values[e] * dense[uint64(columns[e]), c]
            out[i, c] = rest
    return out


@kernel
def transposed_product(
    ends: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, n_columns: int
) -> np.ndarray:
    """sparse.T @ dense."""
    width = dense.shape[1]
    out = np.zeros((n_columns, width), np.float32)
    for first in range(0, width - _STRIP + 1, _STRIP):
        strip = np.zeros((n_columns, _STRIP), np.float32)
        for i in range(len(ends) - 1):
            own = load(dense, i * width + first, _STRIP)
            for e in range(uint64(ends[i]), uint64(ends[i + 1])):
                add_to(strip, columns[e] * _STRIP, values[e] * own)
        for row in range(n_columns):
            store(out, row * width + first, load(strip, row * _STRIP, _STRIP))
    for c in range(width - width % _STRIP, width):
        for i in range(len(ends) - 1):
            for e in range(uint64(ends[i]), uint64(ends[i + 1])):
                out[uint64(columns[e]), c] += values[e] * dense[i, c]
    return out


@cache
def pair_kernels(width: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Inner products of pairs of rows, and their gradient."""

    @kernel
    def forward(z: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        scores = np.empty(pairs.shape[1], np.float32)
        for pair in range(pairs.shape[1]):
            scores[pair] = total(
                load(z, pairs[0, pair] * width, width) * load(z, pairs[1, pair] * width, width)
            )
        return scores

    @kernel
    def backward(z: np.ndarray, pairs: np.ndarray, d_scores: np.ndarray) -> np.ndarray:
        d_z = np.zeros_like(z)
        for pair in range(pairs.shape[1]):
            i, j = pairs[0, pair] * width, pairs[1, pair] * width
            add_to(d_z, i, d_scores[pair] * load(z, j, width))
            add_to(d_z, j, d_scores[pair] * load(z, i, width))
        return d_z

    return forward, backward


@kernel
def activate(x: np.ndarray, bias: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """elu(x + bias) * factors. `factors` is overwritten with the derivative."""
    out = np.empty_like(x)
    one = np.float32(1)
    for i in range(x.shape[0]):
        for c in range(x.shape[1]):
            value = x[i, c] + bias[c]
            # libm's expm1 does not vectorise: take a series at 1/32 of the value, and double five times.
            small = min(max(value, np.float32(-17)), np.float32(0)) * np.float32(1 / 32)
            series = one
            for order in range(7, 1, -1):
                series = one + series * small * np.float32(1 / order)
            expm1 = series * small
            for _ in range(5):
                expm1 *= expm1 + np.float32(2)
            out[i, c] = factors[i, c] * (max(value, np.float32(0)) + expm1)
            factors[i, c] *= expm1 + one
    return out


@kernel
def dropout_factors(size: int, rate: float, seed: int) -> np.ndarray:
    """0 with probability `rate`, else 1 / (1 - rate). A hash vectorises; a generator does not."""
    factors = np.empty(size, np.float32)
    threshold, kept, key = uint32(rate * 2**32), np.float32(1 / (1 - rate)), uint32(seed)
    for position in range(size):
        bits = uint32(uint32(position) * uint32(0x9E3779B9) + key)
        bits = uint32((bits ^ (bits >> uint32(16))) * uint32(0x85EBCA6B))
        bits = uint32((bits ^ (bits >> uint32(13)) ^ key) * uint32(0xC2B2AE35))
        factors[position] = kept if bits >= threshold else np.float32(0)
    return factors
