"""GATv2 attention in one pass over a CSR graph, forward and backward, with no tensor per edge and channel.

For the edge j -> i with weight w, and per head:

    score = att . leaky_relu(left[j] + right[i] + w * edge)
    out[i] = sum over j of softmax(score) * keep * left[j]

A row of `projected` holds left, then right. `keep` is the dropout factor per edge and head.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from stormwall.lanes import add_to, kernel, load, store, total, where_positive, zeros

_SLOPE = np.float32(0.2)


@cache
def attention_kernels(heads: int, channels: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Compiled once per shape, so that a head's channels are one vector."""
    width = heads * channels

    @kernel
    def forward(
        ends: np.ndarray,
        sources: np.ndarray,
        weights: np.ndarray,
        keep: np.ndarray,
        projected: np.ndarray,
        att: np.ndarray,
        edge: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        out = np.empty((len(ends) - 1, width), np.float32)
        alpha = np.empty((len(sources), heads), np.float32)
        for i in range(len(ends) - 1):
            incoming = range(np.uint64(ends[i]), np.uint64(ends[i + 1]))
            for h in range(heads):
                head = h * channels
                right = load(projected, (2 * i + 1) * width + head, channels)
                highest, norm = np.float32(-1e30), np.float32(0)
                for e in incoming:
                    left = load(projected, 2 * sources[e] * width + head, channels)
                    u = left + right + weights[e] * load(edge, head, channels)
                    alpha[e, h] = total(load(att, head, channels) * where_positive(u, u, _SLOPE * u))
                    highest = max(highest, alpha[e, h])
                for e in incoming:
                    alpha[e, h] = np.exp(alpha[e, h] - highest)
                    norm += alpha[e, h]
                message = zeros(channels)
                for e in incoming:
                    alpha[e, h] /= norm
                    message += (
                        alpha[e, h] * keep[e, h] * load(projected, 2 * sources[e] * width + head, channels)
                    )
                store(out, i * width + head, message)
        return out, alpha

    @kernel
    def backward(
        ends: np.ndarray,
        sources: np.ndarray,
        weights: np.ndarray,
        keep: np.ndarray,
        projected: np.ndarray,
        att: np.ndarray,
        edge: np.ndarray,
        out: np.ndarray,
        alpha: np.ndarray,
        d_out: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        d_projected, d_att, d_edge = np.zeros_like(projected), np.zeros_like(att), np.zeros_like(edge)
        for i in range(len(ends) - 1):
            for h in range(heads):
                head = h * channels
                own = (2 * i + 1) * width + head
                gradient = load(d_out, i * width + head, channels)
                # The softmax's mean gradient is d_out . out, which saves a pass over the edges.
                expected = total(gradient * load(out, i * width + head, channels))
                d_right = zeros(channels)
                att_sum, edge_sum = load(d_att, head, channels), load(d_edge, head, channels)
                for e in range(np.uint64(ends[i]), np.uint64(ends[i + 1])):
                    source = 2 * sources[e] * width + head
                    left = load(projected, source, channels)
                    share = alpha[e, h] * keep[e, h]
                    d_score = share * total(gradient * left) - alpha[e, h] * expected
                    u = left + load(projected, own, channels) + weights[e] * load(edge, head, channels)
                    sloped = where_positive(u, d_score, _SLOPE * d_score)
                    d_u = sloped * load(att, head, channels)
                    att_sum += sloped * u
                    edge_sum += weights[e] * d_u
                    d_right += d_u
                    add_to(d_projected, source, d_u + share * gradient)
                store(d_projected, own, d_right)
                store(d_att, head, att_sum)
                store(d_edge, head, edge_sum)
        return d_projected, d_att, d_edge

    return forward, backward
