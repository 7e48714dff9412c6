"""Motifs and domains from the pooled embeddings, with their number given or chosen by stability."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.metrics.cluster import contingency_matrix
from sklearn.neighbors import NearestNeighbors

from stormwall.errors import InputError
from stormwall.motifs.batches import align, state_means
from stormwall.motifs.centroids import memberships, nearest
from stormwall.motifs.domains import START_HOPS, assign_domains, fit_domains, neighbour_mean, smooth
from stormwall.motifs.pooling import Pool

log = logging.getLogger(__name__)
_STATES, _ANCHORS = 60, 12
_CELLS_FOR_STARTS = 15_000
_STABILITY_FITS = 4
_CELLS_PER_RUN = 200
_STABILITY_SLACK = 0.02


@dataclass(frozen=True)
class Clustering:
    clusters: dict[str, np.ndarray]
    stability: pd.DataFrame
    summary: dict[str, Any]


def cluster_pool(pool: Pool, motifs: Mapping[str, Any], domains: Mapping[str, Any], seed: int) -> Clustering:
    """`motifs` and `domains` are those sections of the config."""
    clusters: dict[str, Any] = {}
    summary: dict[str, Any] = {"mixing_before_correction": np.nan}
    if motifs["batch_correction"]:
        summary["mixing_before_correction"] = section_mixing(pool.cells, pool.cell_sections)
        pool, clusters = _correct_batches(pool, seed)
    summary["mixing"] = section_mixing(pool.cells, pool.cell_sections)

    state_centroids = k_means(
        pool.cells, min(_STATES, max(2, len(pool.cells) // 25)), seed, starts=1, polish=False
    )
    distances = nearest(pool.cells, state_centroids)[1]
    states = np.vstack(list(memberships(pool.blocks, state_centroids, distances.mean())))
    mean = neighbour_mean(pool.neighbours)
    few = _at_most(pool.cells, _CELLS_FOR_STARTS, seed)

    def motif_labels(k: int, fit: int) -> np.ndarray:
        return nearest(few, k_means(_at_most(few, len(few) // 2, fit), k, fit, starts=3))[0]

    def domain_labels(k: int, fit: int) -> np.ndarray:
        runs = np.array_split(np.arange(len(states)), max(2, len(states) // _CELLS_PER_RUN))
        rows = np.concatenate(
            [runs[run] for run in _at_most(np.arange(len(runs)), -(-2 * len(runs) // 3), fit)]
        )
        own_mean = neighbour_mean(pool.neighbours[rows][:, rows])
        enrichment, reach = _fit_domains(pool.blocks[rows], states[rows], own_mean, k, fit)
        return assign_domains(np.log(states @ enrichment), mean, reach)

    n_motifs, motif_curve = _choose_k(motifs, motif_labels, seed)
    n_domains, domain_curve = _choose_k(domains, domain_labels, seed)
    enrichment, reach = _fit_domains(pool.blocks, states, mean, n_domains, seed)
    clusters |= {
        "motif_centroids": _motif_centroids(pool.cells, n_motifs, motifs["algorithm"], seed),
        "state_centroids": state_centroids,
        "state_spread": distances.mean(),
        "familiar_within": np.quantile(distances, 0.995),
        "domain_enrichment": enrichment,
        "domain_reach": reach,
    }
    summary = {"motifs": n_motifs, "domains": n_domains, "domain_reach_hops": reach} | summary
    log.info("%s", summary)
    curve = [("motif", *row) for row in motif_curve] + [("domain", *row) for row in domain_curve]
    stability = pd.DataFrame(curve, columns=["scale", "k", "stability", "chosen"])
    return Clustering({name: np.asarray(value) for name, value in clusters.items()}, stability, summary)


def k_means(points: np.ndarray, k: int, seed: int, starts: int = 30, polish: bool = True) -> np.ndarray:
    """The best of several starts on a subsample, then run to convergence on all points."""
    if k > len(points):
        raise InputError(f"{k} clusters cannot be made from {len(points)} cells")
    few = _at_most(points, _CELLS_FOR_STARTS, seed)
    centres = KMeans(k, n_init=starts, random_state=seed).fit(few).cluster_centers_
    return (
        KMeans(k, init=centres).fit(points).cluster_centers_ if polish and len(few) < len(points) else centres
    )


def section_mixing(embedding: np.ndarray, sections: np.ndarray) -> float:
    """The share of a cell's 15 nearest that are from other sections, over that in a perfect mix."""
    rows = _at_most(np.arange(len(embedding)), 5000, 0)
    sections = sections[rows]
    expected = 1 - ((np.bincount(sections) / len(sections)) ** 2).sum()
    if expected == 0:
        return np.nan
    near = NearestNeighbors(n_neighbors=min(15, len(rows) - 1)).fit(embedding[rows]).kneighbors()[1]
    return float((sections[near] != sections[:, None]).mean() / expected)


def _motif_centroids(cells: np.ndarray, k: int, algorithm: str, seed: int) -> np.ndarray:
    """Numbered from the largest motif to the smallest."""
    if algorithm == "minibatch":
        centroids = MiniBatchKMeans(k, batch_size=4096, random_state=seed).fit(cells).cluster_centers_
    else:
        centroids = k_means(cells, k, seed)
    sizes = np.bincount(nearest(cells, centroids)[0], minlength=k)
    return centroids[np.lexsort((centroids[:, 0], -sizes))]


def _fit_domains(
    embedding: np.ndarray, states: np.ndarray, mean: sparse.csr_matrix, k: int, seed: int
) -> tuple[np.ndarray, int]:
    smoothed = smooth(mean, embedding, START_HOPS)
    start = nearest(smoothed, k_means(smoothed, 2 * k, seed, starts=3, polish=False))[0]
    return fit_domains(embedding, states, mean, start, k)


def _choose_k(
    settings: Mapping[str, Any], labels: Callable[[int, int], np.ndarray], seed: int
) -> tuple[int, list[tuple[int, float, bool]]]:
    """The largest k that is about as reproducible as any. Coarser splits of real groups are stable too."""
    if settings["k"] != "auto":
        return settings["k"], []
    curve = {}
    for k in range(min(settings["k_range"]), max(settings["k_range"]) + 1):
        fits = [labels(k, seed + fit) for fit in range(_STABILITY_FITS)]
        # A fit that leaves a cluster empty has not found k of them.
        filled = np.mean([len(np.unique(fit)) / k for fit in fits])
        curve[k] = float(filled * np.mean([_agreement(*pair) for pair in combinations(fits, 2)]))
    chosen = max(k for k, stability in curve.items() if stability >= max(curve.values()) - _STABILITY_SLACK)
    return chosen, [(k, stability, k == chosen) for k, stability in curve.items()]


def _agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The Jaccard index of each cluster with its best match, averaged over clusters.

    Small clusters count as much as large ones, so one spare cluster that lands anywhere shows.
    """
    shared = contingency_matrix(first, second)
    jaccard = shared / (shared.sum(axis=0) + shared.sum(axis=1)[:, None] - shared)
    return float(np.concatenate([jaccard.max(axis=0), jaccard.max(axis=1)]).mean())


def _correct_batches(pool: Pool, seed: int) -> tuple[Pool, dict[str, Any]]:
    def aligned(points: np.ndarray, sections: np.ndarray) -> np.ndarray:
        parts = (points[sections == number] for number in np.unique(sections))
        return np.vstack([align(part, anchors, spread, targets) for part in parts])

    cells = pool.cells
    for _ in range(3):
        anchors = k_means(cells, _ANCHORS, seed, starts=3, polish=False)
        spread = float(nearest(cells, anchors)[1].mean())
        targets = state_means(cells, anchors, spread)
        cells = aligned(pool.cells, pool.cell_sections)
    correction = {"batch_anchors": anchors, "batch_spread": spread, "batch_targets": targets}
    return replace(pool, cells=cells, blocks=aligned(pool.blocks, pool.block_sections)), correction


def _at_most(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    return points[np.sort(np.random.default_rng(seed).permutation(len(points))[:count])]
