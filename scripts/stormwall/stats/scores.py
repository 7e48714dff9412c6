"""Module scores: a programme's mean expression minus that of control genes at a similar level.

This is scanpy's `score_genes` with every gene of the matching bins as a control, so nothing is random.
A score is linear in expression: all programmes take one sparse product, and the mean score of a group of
cells is the score of its mean profile.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import sparse


def score_weights(
    gene_means: pd.Series, programs: Mapping[str, Iterable[str]], bins: int = 25
) -> pd.DataFrame:
    """Genes x programmes weights; symbols match whatever their case. No gene measured gives NaN."""
    symbols = gene_means.index.astype(str).str.upper()
    level = gene_means.rank(method="min").to_numpy() // max(round(len(gene_means) / (bins - 1)), 1)
    weights = np.full((len(gene_means), len(programs)), np.nan)
    for column, genes in enumerate(programs.values()):
        member = symbols.isin([gene.upper() for gene in genes])
        if member.any():
            control = np.isin(level, level[member]) & ~member
            control = control if control.any() else ~member  # a tiny panel has bins of one gene
            weights[:, column] = member / member.sum() - control / max(control.sum(), 1)
    return pd.DataFrame(weights, index=gene_means.index, columns=list(programs))


def module_scores(
    X: sparse.spmatrix | np.ndarray, genes: Iterable[str], programs: Mapping[str, Iterable[str]]
) -> pd.DataFrame:
    """Cells x programmes scores of a log-normalised matrix. A programme with no measured gene is NaN."""
    means = pd.Series(np.asarray(X.mean(axis=0, dtype=np.float64)).ravel(), index=list(genes))
    weights = score_weights(means, programs)
    scores = pd.DataFrame(np.asarray(X @ weights.fillna(0).to_numpy(np.float32)), columns=weights.columns)
    scores[weights.columns[weights.isna().all()]] = np.nan
    return scores
