"""Deconvolution with a negative-binomial model whose cell-type profiles adapt to the section.

A reference comes from other patients and another platform. Three steps close that gap:
a per-gene platform effect is read from the section's total; the spots are fitted; then profiles and
amounts are refitted in turn, with the reference as the profiles' prior. The rules are multiplicative
updates, so every step is a few matrix products over a block of spots.
"""

import numpy as np
from scipy import sparse

BLOCK_SPOTS = 64  # with 2,000 genes, a block's arrays stay in the processor's cache
WARM_UP_ROUNDS, ADAPTING_ROUNDS, FINAL_ROUNDS = 8, 12, 4
STEPS_PER_ROUND = 2
OVER_RELAXATION = 1.5
PLATFORM_SHRINKAGE = 0.8  # the section's total also differs from the reference for biological reasons
PRIOR_COUNTS = 3.0  # the gamma shape of a gene's departure from the reference in one cell type
DISPERSION_START, DISPERSION_RANGE = 1 / 3, (0.1, 10.0)
SPARSITY, SPARSITY_SCALE = 2.0, 0.02  # a log penalty that mostly acts on shares below the scale
SATURATING_SHARE = 2e-4  # overdispersion leaves no more information in a gene above this level


def fit_count_model(
    counts: sparse.csr_matrix, profiles: np.ndarray, genes: int = 2000, adapt: bool = True
) -> np.ndarray:
    """Spots x types RNA fractions, from spots x genes counts and positive types x genes profiles."""
    profiles = profiles / profiles.sum(axis=1, keepdims=True)
    totals = np.asarray(counts.sum(axis=0, dtype=float)).ravel()
    depth = np.asarray(counts.sum(axis=1, dtype=float))
    chosen = informative_genes(profiles, genes)
    overall = section_composition(totals[chosen], profiles[:, chosen])
    profiles = profiles * ((totals + 1) / (overall @ profiles + 1)) ** PLATFORM_SHRINKAGE
    profiles /= profiles.sum(axis=1, keepdims=True)

    # All other genes become one, so that a type's amount stays its share of the whole transcriptome.
    selected = counts[:, chosen]
    others = depth - np.asarray(selected.sum(axis=1, dtype=float))
    observed = sparse.hstack([selected, sparse.csr_matrix(others)], format="csr", dtype=np.float32)
    prior = np.column_stack([profiles[:, chosen], 1 + 1e-9 - profiles[:, chosen].sum(axis=1)])
    start = np.maximum(depth, 1) * (overall / overall.sum() + 0.1 / len(overall))
    rna = _alternate(observed, prior.astype(np.float32), start.astype(np.float32), adapt).astype(float)
    return rna / rna.sum(axis=1, keepdims=True)


def informative_genes(profiles: np.ndarray, genes: int) -> np.ndarray:
    """The columns that say most about which type a molecule came from."""
    mean = profiles.mean(axis=0)
    fold = profiles / mean
    information = (fold * np.log(fold)).mean(axis=0) * np.minimum(mean, SATURATING_SHARE)
    return np.sort(np.argsort(-information, kind="stable")[:genes])


def section_composition(totals: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    """Each type's molecules in the whole section, by a robust fit of log ratios: every gene has one vote."""
    amounts = np.full(len(profiles), totals.sum() / len(profiles))
    for _ in range(60):
        expected = amounts @ profiles
        residual = np.log((totals + 1) / (expected + 1))
        weights = amounts[:, None] * profiles / expected / (2 + residual**2)
        amounts *= np.exp(np.clip(weights @ residual / weights.sum(axis=1), -1, 1))
    return amounts


def _alternate(counts: sparse.csr_matrix, prior: np.ndarray, amounts: np.ndarray, adapt: bool) -> np.ndarray:
    blocks = [
        (counts[first : first + BLOCK_SPOTS], amounts[first : first + BLOCK_SPOTS])
        for first in range(0, len(amounts), BLOCK_SPOTS)
    ]
    profiles, dispersion = prior, np.full(prior.shape[1], DISPERSION_START, np.float32)
    for round_number in range(WARM_UP_ROUNDS + ADAPTING_ROUNDS + FINAL_ROUNDS):
        adapting = adapt and 0 <= round_number - WARM_UP_ROUNDS < ADAPTING_ROUNDS
        sparsity = SPARSITY if round_number >= 3 else 0.0
        gains, exposures = np.zeros_like(prior), np.zeros_like(prior)
        excess, scale = np.zeros_like(dispersion), np.zeros_like(dispersion)
        for block, own in blocks:
            observed = block.toarray()
            for _ in range(STEPS_PER_ROUND):
                _, weight, ratio = _compare(observed, own, profiles, dispersion)
                penalty = sparsity / (own + SPARSITY_SCALE * own.sum(axis=1, keepdims=True))
                own *= (ratio @ profiles.T / (weight @ profiles.T + penalty)) ** OVER_RELAXATION
                np.maximum(own, 1e-3, out=own)  # a multiplicative update could never leave zero
            if adapting:
                mean, weight, ratio = _compare(observed, own, profiles, dispersion)
                gains += own.T @ ratio
                exposures += own.T @ weight
                excess += (((observed - mean) ** 2 - mean) * weight**2).sum(axis=0)
                scale += ((mean * weight) ** 2).sum(axis=0)
        if adapting:
            profiles = prior * (profiles * gains + PRIOR_COUNTS) / (prior * exposures + PRIOR_COUNTS)
            dispersion = np.clip(excess / (scale + 1e-12), *DISPERSION_RANGE)
    return amounts * profiles.sum(axis=1)


def _compare(
    observed: np.ndarray, amounts: np.ndarray, profiles: np.ndarray, dispersion: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Expected counts, their weights (mean / variance), and the weighted ratio of observed to expected."""
    mean = amounts @ profiles
    weight = 1 / (1 + mean * dispersion)
    return mean, weight, observed * weight / mean
