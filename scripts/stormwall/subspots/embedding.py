"""Principal components of spots or sub-spots, and Harmony across sections."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from stormwall.io.expression import log_normalized
from stormwall.stats.clusters import cluster_embedding

MOST_FITTED = 10_000
RESIDUAL_DISPERSION = 0.1
SMALLEST_BATCH_CORRECTION = 60


def moments(expression: sparse.csr_matrix) -> np.ndarray:
    """Rows, sum and sum of squares of each column, which add up over sections."""
    sums = [
        np.asarray(values.sum(axis=0, dtype=float)).ravel() for values in (expression, expression.power(2))
    ]
    return np.stack([np.full(expression.shape[1], expression.shape[0]), *sums])


def mean_and_variance(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, sums, squares = totals
    mean = sums / np.maximum(rows, 1)
    return mean, np.maximum(squares - rows * mean**2, 0) / np.maximum(rows - 1, 1)


def variable_genes(totals: np.ndarray, genes: int) -> np.ndarray:
    """The columns with most variance beyond the median of genes at their level."""
    mean, variance = mean_and_variance(totals)
    level = pd.Series(mean).rank(method="first") * 20 // (len(mean) + 1)
    excess = variance - pd.Series(variance).groupby(level).transform("median").to_numpy()
    varying = np.flatnonzero(variance > 0)
    return np.sort(varying[np.argsort(-excess[varying], kind="stable")[:genes]])


def principal_components(
    values: sparse.csr_matrix,
    components: int,
    seed: int = 0,
    densify: Callable[[sparse.csr_matrix], np.ndarray] = sparse.csr_matrix.toarray,
) -> np.ndarray:
    """PCA of z-scores clipped at 10. It is fitted on a sample and applied in blocks, to bound memory."""
    n = values.shape[0]
    sample = densify(values[np.random.default_rng(seed).permutation(n)[:MOST_FITTED]])
    mean, deviation = sample.mean(axis=0), sample.std(axis=0) + 1e-6

    def scaled(rows: np.ndarray) -> np.ndarray:
        return np.minimum((rows - mean) / deviation, 10)

    axes = randomized_svd(scaled(sample), min(components, *sample.shape), n_iter=3, random_state=seed)[2]
    blocks = (values[first : first + MOST_FITTED] for first in range(0, n, MOST_FITTED))
    return np.vstack([scaled(densify(block)) @ axes.T for block in blocks])


def residual_components(counts: sparse.csr_matrix, components: int, seed: int = 0) -> np.ndarray:
    """PCA of Pearson residuals, in which depth leaves no trace, without the components of noise."""
    shares = np.asarray(counts.sum(axis=0)) / counts.sum()

    def residuals(rows: sparse.csr_matrix) -> np.ndarray:
        expected = np.asarray(rows.sum(axis=1)) * shares + 1e-6
        return (rows.toarray() - expected) / np.sqrt(expected + RESIDUAL_DISPERSION * expected**2)

    scores = principal_components(counts, components, seed, residuals)
    # Marchenko and Pastur's bound on the eigenvalues of pure noise.
    bound = (1 + np.sqrt(counts.shape[1] / min(counts.shape[0], MOST_FITTED))) ** 2
    return scores[:, : max(2, (scores.var(axis=0) > bound).sum())]


def embed_counts(
    counts: sparse.csr_matrix, genes: int = 2000, components: int = 20, seed: int = 0
) -> np.ndarray:
    expression = log_normalized(counts, "counts")
    return principal_components(expression[:, variable_genes(moments(expression), genes)], components, seed)


def cluster_spots(counts: sparse.csr_matrix, seed: int = 0) -> np.ndarray:
    """Clusters for the topics of mixtures, which have not been through the boundary stage."""
    return cluster_embedding(embed_counts(counts, seed=seed), "louvain", 1.5, seed=seed)


def harmonize(embedding: np.ndarray, batches: np.ndarray, seed: int = 0) -> np.ndarray:
    if len(set(batches)) < 2 or len(embedding) < SMALLEST_BATCH_CORRECTION or embedding.shape[1] < 2:
        return embedding
    import harmonypy

    table = pd.DataFrame({"batch": np.asarray(batches, dtype=str)})
    fit = harmonypy.run_harmony(
        embedding.astype(float), table, "batch", random_state=seed, verbose=False, ncores=1
    )
    return np.asarray(fit.Z_corr)
