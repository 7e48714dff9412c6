"""Optional batch correction of the embedding, one section at a time."""

import numpy as np

from stormwall.motifs.centroids import memberships

_ROUNDS = 3
# A state needs about this many cells in a section before its offset is half trusted.
_PRIOR_CELLS = 20


def align(embedding: np.ndarray, anchors: np.ndarray, spread: float) -> np.ndarray:
    """Shift each coarse state of a section onto its cohort-wide anchor.

    Correcting state by state, as Harmony does, leaves differences in composition alone.
    """
    aligned = embedding
    for _ in range(_ROUNDS):
        weights = np.vstack(list(memberships(aligned, anchors, 2 * spread)))
        sizes = weights.sum(axis=0)[:, None]
        offsets = (weights.T @ (embedding - weights @ anchors)) / (sizes + _PRIOR_CELLS)
        aligned = embedding - weights @ offsets
    return aligned
