"""Marker genes by Wilcoxon's rank-sum test of each group against all other cells.

Zeros share one rank, so only the stored entries of a sparse matrix are sorted, once for all groups.
"""

from collections.abc import Iterable

import numba
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, special

from stormwall.stats.multiple import benjamini_hochberg

SIGN = 1 << 31
LOW_WORD = (1 << 32) - 1


@numba.njit(cache=True)
def _keys_by_gene(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, codes: np.ndarray, n_groups: int, n_genes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per gene, one integer per non-zero entry that sorts by value and carries the cell's group."""
    starts = np.zeros(n_genes + 1, np.int64)
    for entry in range(len(data)):
        starts[indices[entry] + 1] += data[entry] != 0
    starts = np.cumsum(starts)
    cursor, keys = starts[:-1].copy(), np.empty(starts[-1], np.int64)
    sums, bits = np.zeros((n_groups, n_genes)), data.view(np.int32)
    for cell in range(len(codes)):
        for entry in range(indptr[cell], indptr[cell + 1]):
            if data[entry] != 0:
                gene, value = indices[entry], np.int64(bits[entry])
                keys[cursor[gene]] = ((value if value > 0 else -(value + SIGN)) << 32) | codes[cell]
                cursor[gene] += 1
                sums[codes[cell], gene] += data[entry]
    return keys, starts, sums


@numba.njit(cache=True)
def _rank(
    keys: np.ndarray, starts: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rank sums and counts of positive entries per gene and group, and each gene's tie term."""
    n_genes, n_cells = len(starts) - 1, sizes.sum()
    ranks, positives = np.zeros((n_genes, len(sizes))), np.zeros((n_genes, len(sizes)))
    ties = np.zeros(n_genes)
    for gene in range(n_genes):
        first, stop = starts[gene], starts[gene + 1]
        n_zeros, n_negative, zeros = n_cells - (stop - first), 0, sizes.copy()
        while first < stop:
            value, last = keys[first] >> 32, first + 1
            while last < stop and keys[last] >> 32 == value:
                last += 1
            run = last - first
            rank = first - starts[gene] + (run + 1) / 2 + (n_zeros if value > 0 else 0)
            for key in keys[first:last]:
                ranks[gene, key & LOW_WORD] += rank
                positives[gene, key & LOW_WORD] += value > 0
                zeros[key & LOW_WORD] -= 1
            n_negative += run if value < 0 else 0
            ties[gene] += float(run) ** 3 - run
            first = last
        ranks[gene] += zeros * (n_negative + (n_zeros + 1) / 2)
        ties[gene] += float(n_zeros) ** 3 - n_zeros
    return ranks, positives, ties


def rank_sums(
    X: sparse.spmatrix | np.ndarray, labels: ArrayLike, genes: Iterable[str], tie_correct: bool = True
) -> pd.DataFrame:
    """Per group and gene, the parts of the test, in a form that adds up over sections.

    Ranks are divided by n + 1, so that adding sections gives van Elteren's stratified test, in which a
    difference between sections is never taken for a difference between groups.
    """
    X, names = sparse.csr_matrix(X, dtype=np.float32), np.array(list(genes), dtype=object)
    X.sum_duplicates()
    codes, groups = pd.factorize(pd.Series(labels), sort=True, use_na_sentinel=False)
    sizes, n = np.bincount(codes), X.shape[0]
    keys, starts, sums = _keys_by_gene(X.indptr, X.indices, X.data, codes, len(groups), len(names))
    for gene in range(len(names)):
        keys[starts[gene] : starts[gene + 1]].sort()  # NumPy's vectorised sort beats numba's severalfold
    ranks, positives, ties = _rank(keys, starts, sizes)
    untied = 1 - ties / max(float(n) ** 3 - n, 1) if tie_correct else np.ones(len(names))
    inside = sizes[:, None].astype(float)
    parts = {
        "shift": ranks.T / (n + 1) - inside / 2,
        "variance": inside * (n - inside) / (12 * (n + 1)) * untied,
        "pairs": inside * (n - inside) / (n + 1),
        "cells_in": inside,
        "cells_out": n - inside,
        "sum_in": sums,
        "sum_out": sums.sum(axis=0) - sums,
        "positive_in": positives.T,
        "positive_out": positives.sum(axis=1) - positives.T,
    }
    return pd.DataFrame(
        {"group": np.repeat(np.asarray(groups), len(names)), "gene": np.tile(names, len(groups))}
        | {name: np.broadcast_to(part, sums.shape).ravel() for name, part in parts.items()}
    )


def marker_table(parts: pd.DataFrame) -> pd.DataFrame:
    """The tests from the `rank_sums` of one section, or of several concatenated; best genes first."""
    total = parts.groupby(["group", "gene"], sort=False).sum()
    z = (total["shift"] / np.sqrt(total["variance"].where(total["variance"] > 0))).fillna(0)
    table = pd.DataFrame({"z": z, "p": 2 * special.ndtr(-z.abs())})
    table["q"] = table.groupby("group")["p"].transform(benjamini_hochberg)
    table["auc"] = 0.5 + total["shift"] / total["pairs"]
    for side in ("in", "out"):
        table[f"mean_{side}"] = total[f"sum_{side}"] / total[f"cells_{side}"]
        table[f"fraction_{side}"] = total[f"positive_{side}"] / total[f"cells_{side}"]
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        linear = np.expm1(table[["mean_in", "mean_out"]]) + 1e-9
        table["log2_fold_change"] = np.log2(linear["mean_in"] / linear["mean_out"])
    return table.reset_index().sort_values(
        ["group", "z", "gene"], ascending=[True, False, True], ignore_index=True
    )


def marker_genes(
    X: sparse.spmatrix | np.ndarray, labels: ArrayLike, genes: Iterable[str], tie_correct: bool = True
) -> pd.DataFrame:
    """Test every gene in every group of a log-normalised cells x genes matrix.

    Columns: group, gene, z, p (two-sided), q (within the group), auc, mean_in, fraction_in, mean_out,
    fraction_out, log2_fold_change. The statistics are those of scanpy's `rank_genes_groups`.
    """
    return marker_table(rank_sums(X, labels, genes, tie_correct))
