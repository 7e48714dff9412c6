"""Score gene signatures in bulk expression."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

log = logging.getLogger(__name__)


def signature_score(expression: pd.DataFrame, method: str) -> pd.Series:
    """Score patients (rows) on all columns: their `mean`, their mean `zscore`, or `pc1` of the z-scores."""
    if method == "mean":
        return expression.mean(axis=1)
    z = ((expression - expression.mean()) / expression.std()).fillna(0.0)
    average = z.mean(axis=1)
    if method == "zscore":
        return average
    component = z @ np.linalg.svd(z, full_matrices=False)[2][0]
    # A component's sign is arbitrary: make "high" mean high expression.
    return component if component @ average >= 0 else -component


def score_signatures(
    expression: pd.DataFrame, signatures: Mapping[str, Sequence[str]], method: str, min_gene_fraction: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores (patients by signature), and a table of which genes were found.

    A patient who lacks a value for one of the genes gets no score, and nor does anyone for a signature of
    which too few genes were measured.
    """
    measured = {gene.upper(): gene for gene in expression.columns[expression.notna().any()]}
    scores, genes = pd.DataFrame(index=expression.index), []
    for name, listed in signatures.items():
        wanted = list(dict.fromkeys(listed))
        found = [measured[gene.upper()] for gene in wanted if gene.upper() in measured]
        genes += [(name, gene, gene.upper() in measured) for gene in wanted]
        complete = expression[found].dropna()
        usable = found and len(found) >= min_gene_fraction * len(wanted) and len(complete)
        scores[name] = signature_score(complete, method) if usable else np.nan
        if len(found) < len(wanted):
            log.warning("%s: the expression table has %d of its %d genes", name, len(found), len(wanted))
    return scores, pd.DataFrame(genes, columns=["signature", "gene", "measured"])
