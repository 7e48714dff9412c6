"""Domains: contiguous regions, each a mixture of fine cell states.

A Potts model weighs each cell's own state against its neighbours' domains. Neighbourhoods are counted in
graph hops, so the unit of the coordinates plays no part.
"""

import numpy as np
from scipy import sparse

from stormwall.motifs.centroids import softmax

START_HOPS = 3
_REACHES = (2, 4, 8)
_COUPLING = 5.0
_KEPT_SHARE = 0.92
_ROUNDS = 12


def neighbour_mean(neighbours: sparse.csr_matrix) -> sparse.csr_matrix:
    """The operator that averages over a cell's neighbours. An isolated cell has only itself."""
    others = sparse.csr_matrix(neighbours, dtype=np.float32, copy=True)
    others.data[:] = others.indices != np.repeat(np.arange(others.shape[0]), np.diff(others.indptr))
    others.eliminate_zeros()
    others = others + sparse.diags((np.diff(others.indptr) == 0).astype(np.float32))
    degrees = np.diff(others.indptr)
    others.data /= np.repeat(degrees, degrees)
    return others


def smooth(mean: sparse.csr_matrix, values: np.ndarray, hops: int) -> np.ndarray:
    for _ in range(hops):
        values = mean @ values
    return values


def fit_domains(
    embedding: np.ndarray, states: np.ndarray, mean: sparse.csr_matrix, start: np.ndarray, k: int
) -> tuple[np.ndarray, int]:
    """From over k starting regions, return each state's enrichment in each domain, and the reach.

    Starting with too many and merging keeps small regions, which k-means would spend on splitting large ones.
    """
    domains = _refit(states, mean, np.eye(start.max() + 1, dtype=np.float32)[start], 1, rounds=5)
    domains = _refit(states, mean, _merge(embedding, domains, k), 1, rounds=5)
    reach = _widest_reach(mean, domains.argmax(axis=1))
    domains = _refit(states, mean, domains, reach, _ROUNDS)
    largest_first = np.argsort(-domains.sum(axis=0), kind="stable")
    return _enrichment(states, domains[:, largest_first]), reach


def assign_domains(evidence: np.ndarray, mean: sparse.csr_matrix, reach: int) -> np.ndarray:
    """`evidence` is each cell's log likelihood in each domain."""
    domains = softmax(_COUPLING * smooth(mean, evidence, reach + 1))
    for _ in range(_ROUNDS):
        domains = _update(evidence, mean, domains, reach)
    # A wide reach settles the regions but blurs their edges, so the last word goes to direct neighbours.
    return (evidence + 2 * _COUPLING * (mean @ domains)).argmax(axis=1)


def _widest_reach(mean: sparse.csr_matrix, labels: np.ndarray) -> int:
    """Wider neighbourhoods give smoother borders, but erode thin domains. Try each as a majority vote."""
    labels = np.unique(labels, return_inverse=True)[1]
    members, reach = np.eye(labels.max() + 1, dtype=np.float32)[labels], 1
    for hops in _REACHES:
        kept = smooth(mean, members, hops).argmax(axis=1) == labels
        if (np.bincount(labels, kept) / np.bincount(labels)).mean() >= _KEPT_SHARE:
            reach = hops
    return reach


def _refit(
    states: np.ndarray, mean: sparse.csr_matrix, domains: np.ndarray, hops: int, rounds: int
) -> np.ndarray:
    for _ in range(rounds):
        domains = _update(np.log(states @ _enrichment(states, domains)), mean, domains, hops)
    return domains


def _update(evidence: np.ndarray, mean: sparse.csr_matrix, domains: np.ndarray, hops: int) -> np.ndarray:
    return softmax(evidence + _COUPLING * smooth(mean, domains, hops))


def _enrichment(states: np.ndarray, domains: np.ndarray) -> np.ndarray:
    counts = states.T @ domains + 0.5
    return counts / counts.sum(axis=0) / (counts.sum(axis=1, keepdims=True) / counts.sum())


def _merge(embedding: np.ndarray, domains: np.ndarray, k: int) -> np.ndarray:
    """Ward's merging, with distances measured against the spread within domains."""
    centred = (embedding - embedding.mean(axis=0)).astype(np.float64)
    scatter = centred.T @ centred
    while domains.shape[1] > k:
        sizes = domains.sum(axis=0) + 1e-6
        means = domains.T @ centred / sizes[:, None]
        within = scatter - (means.T * sizes) @ means
        within += (1e-4 * np.trace(within) / len(within) + 1e-9) * np.eye(len(within))
        gaps = means[:, None] - means
        cost = (
            (gaps @ np.linalg.inv(within) * gaps).sum(axis=2)
            * np.outer(sizes, sizes)
            / np.add.outer(sizes, sizes)
        )
        np.fill_diagonal(cost, np.inf)
        kept, gone = np.unravel_index(cost.argmin(), cost.shape)
        domains[:, kept] += domains[:, gone]
        domains = np.delete(domains, gone, axis=1)
    return domains
