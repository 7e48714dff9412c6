"""Deconvolution with a negative-binomial model whose cell-type profiles adapt to the section.

A reference comes from other patients and another platform. Three steps close that gap:
a per-gene platform effect is read from the section's total; the spots are fitted; then profiles and
amounts are refitted in turn, with the reference as the profiles' prior. The rules are multiplicative
updates, compiled so that the counts stay sparse and a spot's work stays in the processor's cache.
"""

import numpy as np
from scipy import sparse

from stormwall.lanes import add_to, kernel, load, total, zeros

OPENING_STEPS, SETTLING_STEPS = 6, 6
ROUNDS, STEPS_PER_ROUND = 12, 2
OVER_RELAXATION = 1.5
PLATFORM_SHRINKAGE = 0.8  # the section's total also differs from the reference for biological reasons
PRIOR_COUNTS = 3.0  # the gamma shape of a gene's departure from the reference in one cell type
DISPERSION_START, DISPERSION_RANGE = 1 / 3, (0.1, 10.0)
SPARSITY, SPARSITY_SCALE = 2.0, 0.02  # a log penalty that mostly acts on shares below the scale
SATURATING_SHARE = 2e-4  # overdispersion leaves no more information in a gene above this level
_STRIP = 64  # this many genes stay in vector registers


def fit_count_model(
    counts: sparse.csr_matrix, profiles: np.ndarray, genes: int = 2000, adapt: bool = True
) -> np.ndarray:
    """Spots x types RNA fractions, from spots x genes counts and positive types x genes profiles."""
    profiles = profiles / profiles.sum(axis=1, keepdims=True)
    totals = np.asarray(counts.sum(axis=0), dtype=float).ravel()
    depth = np.asarray(counts.sum(axis=1), dtype=float)
    chosen = informative_genes(profiles, genes)
    overall = section_composition(totals[chosen], profiles[:, chosen])
    profiles = profiles * ((totals + 1) / (overall @ profiles + 1)) ** PLATFORM_SHRINKAGE
    profiles /= profiles.sum(axis=1, keepdims=True)

    # All other genes become one, so that a type's amount stays its share of the whole transcriptome.
    selected = counts[:, chosen]
    others = np.maximum(depth - np.asarray(selected.sum(axis=1)), 0)
    observed = sparse.hstack([selected, sparse.csr_matrix(others)], format="csr", dtype=np.float32)
    prior = np.column_stack([profiles[:, chosen], 1 + 1e-9 - profiles[:, chosen].sum(axis=1)])
    start = np.maximum(depth, 1) * (overall / overall.sum() + 0.1 / len(overall))
    prior, start = (np.ascontiguousarray(values, np.float32) for values in (prior, start))
    rna = _alternate(observed, prior, start, adapt).astype(float)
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
    # Genes that no type expresses fill an odd number of strips; with an even one, rows collide in the cache.
    prior = np.pad(prior, ((0, 0), (0, (_STRIP - prior.shape[1]) % (2 * _STRIP))))
    profiles, dispersion = prior, np.full(prior.shape[1], DISPERSION_START, np.float32)

    def improve(steps: int, sparsity: float = SPARSITY, tally: bool = False) -> tuple[np.ndarray, ...]:
        arrays = counts.indptr, counts.indices, counts.data
        return _improve_spots(*arrays, amounts, profiles, dispersion, steps, sparsity, tally)

    improve(OPENING_STEPS, sparsity=0.0)
    improve(SETTLING_STEPS)
    for _ in range(ROUNDS):
        gains, exposures, excess, scale = improve(STEPS_PER_ROUND, tally=adapt)
        if adapt:
            profiles = prior * (profiles * gains + PRIOR_COUNTS) / (prior * exposures + PRIOR_COUNTS)
            dispersion = np.clip(excess / (scale + 1e-12), *DISPERSION_RANGE)
    improve(SETTLING_STEPS)
    return amounts * profiles.sum(axis=1)


@kernel
def _improve_spots(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    amounts: np.ndarray,
    profiles: np.ndarray,
    dispersion: np.ndarray,
    steps: int,
    sparsity: float,
    tally: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Update `amounts` in place. With `tally`, return the sums from which profiles and dispersions follow.

    A gene's weight is its mean over its variance; its ratio is observed over expected, times the weight.
    """
    types, genes = profiles.shape
    gains, exposures = np.zeros_like(profiles), np.zeros_like(profiles)
    excess, scale = np.zeros_like(dispersion), np.zeros_like(dispersion)
    observed = np.zeros_like(dispersion)
    pulls, reaches = np.zeros((types, _STRIP), np.float32), np.zeros((types, _STRIP), np.float32)
    for spot in range(len(amounts)):
        observed[:] = 0
        for entry in range(np.uint64(indptr[spot]), np.uint64(indptr[spot + 1])):
            observed[np.uint32(indices[entry])] = data[entry]
        for step in range(steps):
            for gene in range(0, genes, _STRIP):
                mean = zeros(_STRIP) + 1e-15
                for kind in range(types):
                    mean += amounts[spot, kind] * load(profiles, kind * genes + gene, _STRIP)
                precision = 1 / (mean * (1 + mean * load(dispersion, gene, _STRIP)))
                weight, ratio = mean * precision, load(observed, gene, _STRIP) * precision
                for kind in range(types):
                    profile = load(profiles, kind * genes + gene, _STRIP)
                    add_to(pulls, kind * _STRIP, ratio * profile)
                    add_to(reaches, kind * _STRIP, weight * profile)
                if tally and step == steps - 1:
                    for kind in range(types):
                        add_to(gains, kind * genes + gene, amounts[spot, kind] * ratio)
                        add_to(exposures, kind * genes + gene, amounts[spot, kind] * weight)
                    error = load(observed, gene, _STRIP) - mean
                    add_to(excess, gene, (error * error - mean) * weight * weight)
                    add_to(scale, gene, mean * mean * weight * weight)
            whole = amounts[spot].sum()
            for kind in range(types):
                amount = amounts[spot, kind]
                pull, reach = (
                    total(load(pulls, kind * _STRIP, _STRIP)),
                    total(load(reaches, kind * _STRIP, _STRIP)),
                )
                factor = pull / (reach + sparsity / (amount + SPARSITY_SCALE * whole))
                # A multiplicative update could never leave zero.
                amounts[spot, kind] = max(amount * factor**OVER_RELAXATION, 1e-3)
            pulls[:], reaches[:] = 0, 0
    return gains, exposures, excess, scale
