"""Neighbourhood enrichment in one section: the edges between each pair of labels, against shuffled labels."""

from collections.abc import Sequence

import numba
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from stormwall.errors import InputError

COLUMNS = ["motif_a", "motif_b", "observed", "expected", "z", "p", "log2_ratio"]
LAYERS = ["interface", "non-interface", "effector", "tumor"]
# One pass over the edges counts four permutations: a 64-bit word holds four 16-bit codes of label pairs.
LANES = 4
MOST_LABELS = 256


@numba.njit(cache=True)
def _shuffle(codes: np.ndarray, state: np.uint64) -> np.uint64:
    """Fisher and Yates's shuffle on SplitMix64. NumPy's generator would cost more than the swap."""
    for cell in range(np.uint64(1), np.uint64(len(codes))):
        state += np.uint64(0x9E3779B97F4A7C15)
        bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        other = ((bits >> np.uint64(32)) * (cell + np.uint64(1))) >> np.uint64(32)
        codes[cell], codes[other] = codes[other], codes[cell]
    return state


@numba.njit(cache=True)
def _count_pairs(
    tails: np.ndarray,
    heads: np.ndarray,
    codes: np.ndarray,
    n_labels: int,
    permutations: int,
    state: np.uint64,
) -> np.ndarray:
    """Edge counts by (tail label, head label): first as observed, then after each shuffle."""
    counts = np.zeros((permutations // LANES + 1, LANES, n_labels * n_labels), np.int32)
    codes, labels = codes.copy(), np.empty((len(codes), LANES), np.uint16)
    words = labels.view(np.uint64)
    for batch in range(len(counts)):
        for lane in range(LANES):
            for cell in range(len(codes)):
                labels[cell, lane] = codes[cell]
            state = _shuffle(codes, state)
        tables = counts[batch]
        for edge in range(len(tails)):
            pairs = words[tails[edge], 0] * np.uint64(n_labels) + words[heads[edge], 0]
            for lane in range(LANES):
                tables[lane, np.uint16(pairs >> np.uint64(16 * lane))] += 1
    return counts.reshape(-1, n_labels, n_labels)[: permutations + 1]


def join_count_moments(sizes: np.ndarray, degrees: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The exact mean and variance of each pair's edge count, over all permutations of the labels."""
    sizes, degrees = sizes.astype(float), degrees.astype(float)
    n, edges, touching = sizes.sum(), degrees.sum() / 2, (degrees * (degrees - 1)).sum()
    apart = edges * (edges - 1) - touching  # ordered pairs of edges that share no cell

    def falling(x: np.ndarray, k: int) -> np.ndarray:
        return np.prod([x - i for i in range(k)], axis=0)

    def chance(mixed: np.ndarray, k: int) -> np.ndarray:
        """That k distinct cells have the required labels: `mixed` ways for two labels, all alike for one."""
        return np.where(np.eye(len(sizes), dtype=bool), falling(sizes, k), mixed) / max(
            float(falling(n, k)), 1
        )

    pairs = falling(sizes, 2)
    mean = edges * chance(2 * np.outer(sizes, sizes), 2)
    square = mean + touching * chance(np.outer(sizes, pairs) + np.outer(pairs, sizes), 3)
    square += apart * chance(4 * np.outer(pairs, pairs), 4)
    variance = square - mean**2
    return mean, np.where(variance > 1e-13 * square, variance, 0)


def neighborhood_enrichment(
    xy: np.ndarray, edges: np.ndarray, labels: ArrayLike, permutations: int = 300, seed: int = 0
) -> pd.DataFrame:
    """One row per ordered pair of the labels present. `edges` lists each undirected edge once.

    Z comes from the exact moments, and is missing where no shuffle can change the count. The one-sided p
    comes from the permutations.
    """
    codes, names = pd.factorize(pd.Series(labels), sort=True)
    if len(names) > MOST_LABELS:
        raise InputError(f"enrichment takes up to {MOST_LABELS} labels, and a section has {len(names)}")
    # Numbering cells by position makes the shuffles independent of the input's order.
    order = np.lexsort((codes, xy[:, 1], xy[:, 0]))
    position = np.empty(len(order), np.int64)
    position[order] = np.arange(len(order))
    ends = np.sort(position[edges[:, 0]] << 32 | position[edges[:, 1]])  # sorted, to stay in cache
    tails, heads = (ends >> 32).astype(np.uint32), ends.astype(np.uint32)
    compact = codes[order].astype(np.uint8)
    state = np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
    counts = _count_pairs(tails, heads, compact, len(names), permutations, state)
    counts = counts + counts.transpose(0, 2, 1) * ~np.eye(len(names), dtype=bool)
    observed = counts[0]
    mean, variance = join_count_moments(np.bincount(codes), np.bincount(edges.ravel(), minlength=len(codes)))
    columns = [
        np.repeat(np.asarray(names), len(names)),
        np.tile(np.asarray(names), len(names)),
        observed,
        mean,
        (observed - mean) / np.sqrt(np.where(variance > 0, variance, np.nan)),
        (counts >= observed).mean(axis=0),
        np.log2((observed + 0.5) / (mean + 0.5)),
    ]
    return pd.DataFrame({name: column.ravel() for name, column in zip(COLUMNS, columns, strict=True)})


def interface_enrichment(
    xy: np.ndarray,
    edges: np.ndarray,
    motifs: pd.Series,
    tumor: Sequence[str],
    barrier: Sequence[str],
    effector: Sequence[str],
    permutations: int = 300,
    seed: int = 0,
) -> pd.DataFrame:
    """For each tumour motif, the enrichment among its `LAYERS`. The interface is the barrier touching it."""
    in_barrier, in_effector = motifs.isin(barrier).to_numpy(), motifs.isin(effector).to_numpy()
    one_way, tables = sparse.coo_matrix((np.ones(len(edges)), edges.T), shape=(len(xy), len(xy))), []
    for motif in tumor:
        if (own := (motifs == motif).to_numpy()).any():
            touching = one_way @ own + one_way.T @ own > 0
            codes = np.select([in_barrier & touching, in_barrier, in_effector, own], range(4), 4)
            layers = pd.Categorical.from_codes(codes, [*LAYERS, "other"])
            table = neighborhood_enrichment(xy, edges, layers, permutations, seed)
            tables.append(
                table[(table[["motif_a", "motif_b"]] != "other").all(axis=1)].assign(tumor_motif=motif)
            )
    return (pd.concat(tables) if tables else pd.DataFrame()).reindex(columns=["tumor_motif", *COLUMNS])
