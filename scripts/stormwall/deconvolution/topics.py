"""Cottrazm's own route: candidate cell types per topic (Eq. 6), then DWLS among them."""

import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.deconvolution.dwls import two_pass_dwls
from stormwall.deconvolution.reference import Signatures
from stormwall.errors import InputError
from stormwall.io.expression import log_normalized

SIGNATURE_GENES = 25
SHALLOW_UMIS = 5000


def page_scores(expression: sparse.csr_matrix, membership: np.ndarray) -> np.ndarray:
    """Spots x types PAGE z-scores, from log expression and a genes x types table of 0 and 1.

    A gene's fold is its departure from its mean over the spots. It is dense, so only its moments are formed.
    """
    expression = expression.astype(float)
    center = np.asarray(expression.mean(axis=0)).ravel()
    mean = np.asarray(expression.mean(axis=1)).ravel() - center.mean()
    squares = np.asarray(expression.power(2).sum(axis=1)).ravel() - 2 * expression @ center + center @ center
    deviation = np.sqrt(np.maximum(squares - len(center) * mean**2, 1e-12) / (len(center) - 1))
    sizes = membership.sum(axis=0)
    marker_fold = (expression @ membership - center @ membership) / np.maximum(sizes, 1)
    return (marker_fold - mean[:, None]) * np.sqrt(sizes) / deviation[:, None]


def candidate_types(signature: pd.DataFrame, enrichment: pd.DataFrame, topics: np.ndarray) -> pd.DataFrame:
    """Topics x types: whether Eq. 6, or a place among the three best margins, admits the type."""
    by_signature = signature.groupby(topics).median() > signature.quantile(0.75)
    peak = enrichment.groupby(topics).max()
    margin = peak - enrichment.where(enrichment > 0).quantile(0.75).fillna(0)
    place = peak.where(margin > 0).rank(axis=1, ascending=False, method="first")
    by_enrichment = place.le(np.where(by_signature.sum(axis=1) == 1, 1, 2), axis=0)
    return by_signature | by_enrichment | (margin.rank(axis=1, ascending=False, method="first") <= 3)


def fit_by_topic(
    counts: sparse.csr_matrix,
    signatures: Signatures,
    markers: pd.DataFrame,
    places: pd.DataFrame,
    min_fraction: float = 0.01,
    seed: int = 0,
) -> tuple[np.ndarray, pd.DataFrame]:
    """Spots x types coefficients, and the topics' candidates. `places` has location and cluster."""
    types, genes = signatures.means.index, signatures.means.columns
    markers = markers[markers["gene"].isin(genes)]
    if markers.empty:
        raise InputError("the section has none of the reference's marker genes, which DWLS needs.")

    def membership(table: pd.DataFrame) -> np.ndarray:
        return (
            np.column_stack([genes.isin(table["gene"][table["cell_type"] == name]) for name in types]) * 1.0
        )

    expression = log_normalized(counts, "counts")
    every, top = membership(markers), membership(markers.groupby("cell_type").head(SIGNATURE_GENES))
    signature = pd.DataFrame(expression @ top / np.maximum(top.sum(axis=0), 1), columns=types)
    topics = (places["location"].astype(str) + "_" + places["cluster"].astype(str)).to_numpy()
    candidates = candidate_types(
        signature, pd.DataFrame(page_scores(expression, every), columns=types), topics
    )

    candidates.loc[candidates.index.str.startswith("Mal_"), signatures.with_role("tumor")] = True
    # Fibrous spots give few molecules, and so no clear score.
    shallow = pd.Series(np.asarray(counts.sum(axis=1)).ravel()).groupby(topics).median() < SHALLOW_UMIS
    for name in signatures.with_role("fibroblast"):
        candidates[name] |= shallow & (signature[name].groupby(topics).median() > signature[name].median())

    amounts, rng = np.zeros((counts.shape[0], len(types))), np.random.default_rng(seed)
    for topic, admitted in zip(candidates.index, candidates.to_numpy(), strict=True):
        rows, used = topics == topic, every[:, admitted].any(axis=1)
        used = used if used.any() else every.any(axis=1)
        spots = np.expm1(expression[rows][:, used].toarray(), dtype=float)
        own = signatures.means.to_numpy()[admitted][:, used]
        amounts[np.ix_(rows, admitted)] = two_pass_dwls(spots, own, min_fraction, rng)
    return amounts, candidates.rename_axis("topic")
