"""Morphology-adjusted expression, and its principal components."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from stormwall.io.expression import log_normalized, row_totals

_CANDIDATE_GENES = 5000
_VARIABLE_GENES = 2000
_PARTNERS = 3
_SIMILARITY_COMPONENTS = 50


@dataclass(frozen=True)
class Adjusted:
    """`mixing @ values` adjusts any per-spot values; `components` are the adjusted expression's PCs."""

    mixing: sparse.csr_matrix
    components: np.ndarray


def principal_components(matrix: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    left, singular, _ = randomized_svd(
        matrix - matrix.mean(axis=0), min(count, *matrix.shape), n_iter=4, random_state=seed
    )
    return left * singular


def adjust_expression(
    counts: sparse.csr_matrix,
    lattice: sparse.csr_matrix,
    morphology: np.ndarray | None,
    transform: str,
    components: int,
    seed: int,
) -> Adjusted:
    """`transform` is `residuals`, whose mean does not move with depth, or the paper's `log`."""
    genes, residuals = _variable_genes(counts)
    values = residuals if transform == "residuals" else log_normalized(counts, "counts")[:, genes].toarray()
    rescale = _z_scores if transform == "log" else np.asarray
    looks = None if morphology is None else principal_components(morphology, _SIMILARITY_COMPONENTS, seed)
    mixing = mixing_matrix(
        lattice, principal_components(rescale(values), _SIMILARITY_COMPONENTS, seed), looks
    )
    return Adjusted(mixing, principal_components(rescale(mixing @ values), components, seed))


def _variable_genes(counts: sparse.csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """The genes with the most variable Pearson residuals, and those residuals at a common depth."""
    depth = row_totals(counts).astype(np.float32)
    share = np.asarray(counts.sum(axis=0), np.float32).ravel() / depth.sum()
    candidates = np.argsort(-share, kind="stable")[: min(_CANDIDATE_GENES, int(np.count_nonzero(share)))]
    residuals = counts[:, candidates].astype(np.float32).toarray()
    for spot, row in enumerate(residuals):
        expected = depth[spot] * share[candidates]
        row[:] = np.clip((row - expected) / np.sqrt(expected + expected**2 / 100), -8, 8)
    chosen = np.argsort(-np.einsum("ij,ij->j", residuals, residuals), kind="stable")[:_VARIABLE_GENES]
    return candidates[chosen], residuals[:, chosen] * np.sqrt(np.median(depth) / depth)[:, None]


def _z_scores(values: np.ndarray) -> np.ndarray:
    return np.minimum((values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-6), 10)


def mixing_matrix(
    lattice: sparse.csr_matrix, expression: np.ndarray, morphology: np.ndarray | None
) -> sparse.csr_matrix:
    """Half the spot itself, and half its three most similar neighbours by their similarity.

    Similarity is the Pearson correlation of expression PCs times the cosine of morphology PCs, neither
    below 0. A spot with no similar neighbour stays as it is.
    """
    n_spots = lattice.shape[0]
    rows, columns = lattice.nonzero()

    def similarity(vectors: np.ndarray) -> np.ndarray:
        unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return np.maximum(np.einsum("ij,ij->i", unit[rows], unit[columns]), 0)

    weight = similarity(expression - expression.mean(axis=1, keepdims=True))
    if morphology is not None:
        weight *= similarity(morphology)
    order = np.lexsort((-weight, rows))
    weight[order[np.arange(len(rows)) - np.searchsorted(rows, rows) >= _PARTNERS]] = 0
    total = np.bincount(rows, weight, n_spots)
    partners = sparse.csr_matrix(
        (weight / np.maximum(2 * total[rows], 1e-12), (rows, columns)), lattice.shape
    )
    return sparse.csr_matrix(partners + sparse.diags(np.where(total > 0, 0.5, 1.0)), dtype=np.float32)
