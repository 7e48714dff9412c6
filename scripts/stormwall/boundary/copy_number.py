"""Copy-number profiles of spots, their groups, and each group's HMM states."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.boundary.aneuploidy import contrast, pool
from stormwall.boundary.genome import Genome
from stormwall.boundary.hmm import COPY_RATIOS, NEUTRAL, decode
from stormwall.boundary.lattice import smoothed
from stormwall.boundary.subclusters import random_trees
from stormwall.io.expression import row_totals

_CLIP_LOG2 = 3
_MIN_GROUP_SPOTS = 10
_MIN_GROUP_SHARE = 0.02
# A spot mixes tumour with host cells, which shrinks every change by the tumour's share of the RNA.
_PURITIES = np.array([0.9, 0.7, 0.5, 0.35])


@dataclass(frozen=True)
class CopyNumber:
    """`profiles` is groups x windows on a log2 scale, `states` groups x genes. The reference is group -1."""

    genome: Genome
    profiles: np.ndarray
    window_genes: np.ndarray
    groups: np.ndarray
    states: np.ndarray

    @property
    def group_scores(self) -> np.ndarray:
        """The paper's Eq. 1: the sum over genes of the distance from the neutral state."""
        return np.abs(self.states.astype(int) - NEUTRAL).sum(axis=1)

    @property
    def scores(self) -> np.ndarray:
        return np.append(self.group_scores, 0)[self.groups]

    @property
    def labels(self) -> np.ndarray:
        return np.where(self.groups < 0, "reference", np.char.add("G", self.groups.astype(str)))

    def table(self) -> pd.DataFrame:
        """One row per group and window."""
        genes = self.window_genes
        parts = [
            pd.DataFrame(
                {
                    "cnv_group": f"G{group}",
                    "spots": (self.groups == group).sum(),
                    "chromosome": self.genome.chromosome[genes],
                    "position": self.genome.start[genes],
                    "log2_ratio": self.profiles[group].round(4),
                    "copy_ratio": COPY_RATIOS[states[genes]],
                }
            )
            for group, states in enumerate(self.states)
        ]
        return pd.concat(parts, ignore_index=True)


def copy_number(
    counts: sparse.csr_matrix,
    genome: Genome,
    reference: np.ndarray,
    lattice: sparse.csr_matrix | None = None,
    seed: int = 0,
) -> CopyNumber:
    """The default: observed over expected counts, and an HMM that knows each gene's counting noise."""
    windows, middles = genome.windows()
    baseline = pool(counts, reference)
    signal = _count_ratios(counts, genome, reference, windows)
    if lattice is not None:
        signal = smoothed(signal, row_totals(counts), lattice).astype(np.float32)
    groups = _groups(signal, reference, max(_MIN_GROUP_SPOTS, round(_MIN_GROUP_SHARE * len(signal))), seed)
    changes = [contrast(pool(counts, groups == group), baseline, genome) for group in range(groups.max() + 1)]
    profiles = np.array([change.profile() for change in changes])
    neutral = np.median(profiles, axis=1, keepdims=True)
    states = decode(
        np.array([change.fold for change in changes]) - neutral,
        np.array([1 / (change.noise + max(change.variance - change.covariance, 0.02)) for change in changes]),
        np.log1p(np.outer(_PURITIES, COPY_RATIOS - 1)),
        genome.spans,
    )
    return _ranked(CopyNumber(genome, (profiles - neutral)[:, middles] / np.log(2), middles, groups, states))


def _count_ratios(
    counts: sparse.csr_matrix, genome: Genome, reference: np.ndarray, windows: sparse.csr_matrix
) -> np.ndarray:
    """Windowed shares of each spot's counts against the reference's: linear, so unbiased at any depth."""
    level = np.asarray(counts.mean(axis=0)).ravel()[genome.columns]
    # An abundant gene gets one vote, or it would rule its windows.
    weighted = sparse.diags((1 / (1 + level)).astype(np.float32)) @ windows
    sums = (counts[:, genome.columns] @ weighted).toarray()
    shares = sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-12)
    expected = np.maximum(sums[reference].sum(axis=0) / sums[reference].sum(), 0.05 * shares.mean(axis=0))
    return (shares / np.maximum(expected, 1e-12) - 1) / np.float32(np.log(2))


def infercnv_copy_number(
    counts: sparse.csr_matrix, genome: Genome, reference: np.ndarray, seed: int = 0
) -> CopyNumber:
    """The paper's route: inferCNV's smoothed log expression, random trees and the HMM on group means."""
    scaled = counts[:, genome.columns].astype(np.float32)
    depth = np.maximum(row_totals(scaled), 1)
    scaled.data *= np.repeat(np.median(depth) / depth, np.diff(scaled.indptr))
    level = np.asarray(scaled[reference].mean(axis=0)).ravel()
    scaled.data = np.log2(1 + scaled.data)
    windows, middles = genome.windows()
    signal = smooth_log_expression(scaled, reference, windows)
    signal -= signal[reference].mean(axis=0)
    groups = _groups(signal, reference, _MIN_GROUP_SPOTS, seed)

    # log2(x + 1) compresses a change in a weakly expressed gene, so the states lie closer than log2(ratio).
    state_means = np.log2((1 + np.outer(COPY_RATIOS, level)) / (1 + level)).mean(axis=1)
    sizes = np.bincount(groups[groups >= 0])
    variance = signal[reference].var(axis=0).mean() / sizes + (state_means[NEUTRAL + 1] / 3) ** 2
    means = np.array([signal[groups == group].mean(axis=0) for group in range(len(sizes))])
    at_genes = means[:, _nearest_window(genome, middles)]
    states = decode(at_genes, 1 / variance[:, None], state_means[None], genome.spans)
    return _ranked(CopyNumber(genome, means, middles, groups, states))


def smooth_log_expression(
    values: sparse.csr_matrix, reference: np.ndarray, windows: sparse.csr_matrix
) -> np.ndarray:
    """infercnvpy's result (subtract the reference, clip, smooth, centre) without a dense gene matrix.

    Every zero of a gene becomes the same number, so only the stored entries need a sparse correction.
    """
    baseline = np.asarray(values[reference].mean(axis=0), np.float32).ravel()
    at_zero = np.clip(-baseline, -_CLIP_LOG2, _CLIP_LOG2)
    excess = values.copy()
    excess.data = np.clip(values.data - baseline[values.indices], -_CLIP_LOG2, _CLIP_LOG2)
    excess.data -= at_zero[values.indices]
    signal = (excess @ windows).toarray() + at_zero @ windows
    return signal - np.median(signal, axis=1, keepdims=True)


def _nearest_window(genome: Genome, middles: np.ndarray) -> np.ndarray:
    place = genome.chromosome * 10**7 + np.arange(len(genome))
    return np.searchsorted((place[middles][1:] + place[middles][:-1]) / 2, place)


def _groups(signal: np.ndarray, reference: np.ndarray, min_spots: int, seed: int) -> np.ndarray:
    groups = np.full(len(signal), -1)
    groups[~reference] = random_trees(signal[~reference], min_spots, seed)
    return groups


def _ranked(result: CopyNumber) -> CopyNumber:
    """Renumber the groups so that G0 has the highest score."""
    order = np.argsort(-result.group_scores, kind="stable")
    groups = np.append(np.argsort(order), -1)[result.groups]
    return CopyNumber(
        result.genome, result.profiles[order], result.window_genes, groups, result.states[order]
    )
