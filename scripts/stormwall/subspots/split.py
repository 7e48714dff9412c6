"""Sub-spots: each spot's counts shared out among its cell types (Eqs 7 and 8)."""

import numba
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from stormwall.deconvolution.reference import Signatures
from stormwall.io.expression import row_totals

PRIOR_COUNTS = 3.0
ROUNDS = 25


@numba.njit(cache=True, fastmath=True)
def _expected(
    indptr: np.ndarray, indices: np.ndarray, amounts: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The entries of amounts @ weights.T at the stored positions of a CSR matrix."""
    values = np.zeros(len(indices), amounts.dtype)
    for spot in range(len(amounts)):
        for entry in range(indptr[spot], indptr[spot + 1]):
            for kind in range(amounts.shape[1]):
                values[entry] += amounts[spot, kind] * weights[indices[entry], kind]
    return values


def _over_expected(counts: sparse.csr_matrix, amounts: np.ndarray, weights: np.ndarray) -> sparse.csr_matrix:
    expected = _expected(counts.indptr, counts.indices, *map(np.ascontiguousarray, (amounts, weights)))
    return sparse.csr_matrix((counts.data / expected, counts.indices, counts.indptr), counts.shape)


def gene_weights(spots: AnnData, signatures: Signatures, table: str = "profiles") -> np.ndarray:
    """Eq. 7: genes x types, each row summing to 1. A gene that the reference lacks favours no type."""
    levels = getattr(signatures.matched(spots.var), table).T.reindex(spots.var_names).fillna(0).to_numpy()
    levels = levels + 1e-9 * levels.sum(axis=1, keepdims=True) + 1e-30
    return levels / levels.sum(axis=1, keepdims=True)


def section_weights(counts: sparse.csr_matrix, fractions: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Weights learnt from how each gene follows the fractions over the spots, starting from `prior`.

    This is Poisson regression by expectation-maximisation, with a gamma prior around the reference.
    """
    amounts = fractions * row_totals(counts)[:, None]
    exposure, totals = amounts.sum(axis=0), np.asarray(counts.sum(axis=0, dtype=float)).ravel()
    prior = prior * ((totals + 1e-3) / (prior @ exposure))[:, None]
    rates = prior
    for _ in range(ROUNDS):
        assigned = rates * (_over_expected(counts, amounts, rates).T @ amounts)
        rates = prior * (assigned + PRIOR_COUNTS) / (prior * exposure + PRIOR_COUNTS)
    return rates / rates.sum(axis=1, keepdims=True)


def split_counts(
    counts: sparse.csr_matrix, fractions: np.ndarray, weights: np.ndarray
) -> tuple[sparse.csr_matrix, np.ndarray, np.ndarray]:
    """Eq. 8: a row for each type present in each spot, with the rows' spot and type numbers."""
    ratio, parts, spots = _over_expected(counts, fractions, weights), [], []
    for kind, share in enumerate(fractions.T):
        spots.append(np.flatnonzero(share))
        part = ratio[spots[-1]]
        part.data *= weights[part.indices, kind] * np.repeat(share[spots[-1]], np.diff(part.indptr))
        parts.append(part.astype(np.float32))
    kinds = np.repeat(np.arange(len(spots)), [len(rows) for rows in spots])
    return sparse.vstack(parts, format="csr"), np.concatenate(spots), kinds


def owned_counts(counts: sparse.csr_matrix, fractions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Genes x types: the counts given to a type, each weighted by the share of the spot's count that it was.

    Near the type's total, the gene was measured in that type. Far below, it mostly echoes the other types.
    """
    twice_divided = _over_expected(_over_expected(counts, fractions, weights), fractions, weights)
    return (weights**2 * (twice_divided.T @ fractions**2)).astype(np.float32)


def make_subspots(
    spots: AnnData, fractions: pd.DataFrame, signatures: Signatures, weights: str = "section"
) -> AnnData:
    """All sub-spots of a section. `weights` is `section`, or `reference` for the paper's Eq. 7 alone."""
    counts, types = sparse.csr_matrix(spots.X), signatures.cell_types.index
    shares = fractions.loc[spots.obs_names, types].to_numpy()
    if weights == "section":
        by_gene = section_weights(counts, shares, gene_weights(spots, signatures))
    else:
        by_gene = gene_weights(spots, signatures, "means")
    matrix, spot, kind = split_counts(counts, shares, by_gene)
    obs = pd.DataFrame({"barcode": spots.obs_names[spot], "cell_type": types[kind]}).astype(str)
    obs["role"] = signatures.cell_types["role"].astype(str).to_numpy()[kind]
    obs["fraction"], obs["counts"] = shares[spot, kind], row_totals(matrix)
    # Every gene of the spot leaves a sliver in every sub-spot; this is the number expected to be seen.
    seen = sparse.csr_matrix((np.minimum(matrix.data, 1), matrix.indices, matrix.indptr), matrix.shape)
    obs["genes"] = row_totals(seen)
    obs.index = (obs["barcode"] + "|" + obs["cell_type"]).to_numpy()
    subspots = AnnData(matrix, obs=obs, var=spots.var[[]], obsm={"spatial": spots.obsm["spatial"][spot]})
    subspots.varm["weights"] = by_gene.astype(np.float32)
    subspots.varm["owned_counts"] = owned_counts(counts, shares, by_gene)
    subspots.uns["cell_types"] = list(types)
    return subspots
