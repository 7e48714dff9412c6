"""The paper's layer-by-layer growth of the tumour from its core, by distances in the UMAP (Eqs 2-5)."""

import numpy as np
from scipy import sparse

UNLABELED, MAL, BDY = 0, 1, 2
SCALE_FACTOR = 0.8
MAX_ROUNDS = 6
_MIN_FRONT = 3


def extrapolate(
    umap: np.ndarray,
    lattice: sparse.csr_matrix,
    clusters: np.ndarray,
    in_malignant_group: np.ndarray,
    reference: np.ndarray,
) -> np.ndarray:
    """Mal, Bdy or nMal for each spot. Reference spots never become Mal."""
    neighbors = np.split(lattice.indices, lattice.indptr[1:-1])
    label = np.full(len(umap), UNLABELED)
    near_tumor = {}
    to_normal = _distances(umap, umap[reference])
    for cluster in np.flatnonzero(np.bincount(clusters, in_malignant_group) > np.bincount(clusters) / 2):
        near_tumor[cluster] = (_distances(umap, umap[clusters == cluster]) < to_normal / 3) & ~reference
        label[(clusters == cluster) & near_tumor[cluster]] = MAL  # Eq. 2

    lonely = np.flatnonzero((label == MAL) & (lattice @ (label == MAL) == 0))
    votes = [(neighbors[spot], near_tumor[clusters[spot]][neighbors[spot]]) for spot in lonely]  # Eq. 3
    _apply(label, votes, reference)

    front = np.flatnonzero(label == MAL)
    for _ in range(MAX_ROUNDS):
        open_spots = (label == UNLABELED) & (lattice @ np.isin(np.arange(len(label)), front) > 0)
        if min(len(front), open_spots.sum()) < _MIN_FRONT:
            break
        front = _apply(
            label, [_vote(umap, label, spot, neighbors[spot]) for spot in front.tolist()], reference
        )
    label[(label == UNLABELED) & (lattice @ (label == MAL) > 0)] = BDY
    return np.array(["nMal", "Mal", "Bdy"])[label]


def _distances(points: np.ndarray, members: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points - members.mean(axis=0), axis=1)


def _vote(
    umap: np.ndarray, label: np.ndarray, spot: int, around: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One Mal spot's unlabelled neighbours, and which of them it takes for Mal."""
    candidates = around[label[around] == UNLABELED]
    tumor = umap[[spot, *around[label[around] == MAL]]]
    boundary = umap[around[label[around] == BDY]]
    is_mal = _distances(umap[candidates], tumor) < SCALE_FACTOR * _distances(tumor, tumor).max()  # Eq. 4
    if len(boundary) >= 2:
        is_mal &= _distances(umap[candidates], boundary) > _distances(boundary, boundary).max()  # Eq. 5
    return candidates, is_mal


def _apply(
    label: np.ndarray, votes: list[tuple[np.ndarray, np.ndarray]], reference: np.ndarray
) -> np.ndarray:
    """Update all spots at once, any vote for Mal winning, and return the new Mal spots."""
    asked, accepted = np.zeros((2, len(label)), bool)
    for candidates, is_mal in votes:
        asked[candidates] = True
        accepted[candidates[is_mal]] = True
    asked &= label == UNLABELED
    label[asked] = np.where((accepted & ~reference)[asked], MAL, BDY)
    return np.flatnonzero(asked & (label == MAL))
