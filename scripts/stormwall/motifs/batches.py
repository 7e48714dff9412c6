"""Optional batch correction of the embedding, one section at a time."""

import numpy as np

from stormwall.motifs.centroids import memberships

_ROUNDS = 3
# Soft enough that two anchors which only a batch separates act as one.
_BLUR = 8
# A state needs about this many cells in a section before its offset is half trusted.
_PRIOR_CELLS = 20


def state_means(embedding: np.ndarray, anchors: np.ndarray, spread: float) -> np.ndarray:
    weights = _weights(embedding, anchors, spread)
    return weights.T @ embedding / weights.sum(axis=0)[:, None]


def align(embedding: np.ndarray, anchors: np.ndarray, spread: float, targets: np.ndarray) -> np.ndarray:
    """Shift each coarse state of a section onto its mean in the cohort, given as `targets`.

    Correcting state by state, as Harmony does, leaves differences in composition alone.
    """
    for _ in range(_ROUNDS):
        weights = _weights(embedding, anchors, spread)
        sizes = weights.sum(axis=0)[:, None]
        embedding = embedding - weights @ ((weights.T @ embedding - sizes * targets) / (sizes + _PRIOR_CELLS))
    return embedding


def _weights(embedding: np.ndarray, anchors: np.ndarray, spread: float) -> np.ndarray:
    return np.vstack(list(memberships(embedding, anchors, _BLUR * spread)))
