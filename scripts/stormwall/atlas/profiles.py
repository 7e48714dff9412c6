"""Per-section sums from which every cohort statistic follows, so that no job holds two sections."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from stormwall.errors import NotAvailable


def group_sums(X: sparse.csr_matrix | np.ndarray, codes: np.ndarray, n_groups: int) -> np.ndarray:
    """Groups x genes, summed in double precision, a block of cells at a time."""
    sums, block = np.zeros((n_groups, X.shape[1])), 50_000
    for start in range(0, len(codes), block):
        part = codes[start : start + block]
        members = sparse.csr_matrix((np.ones(len(part)), (part, np.arange(len(part)))), (n_groups, len(part)))
        product = members @ X[start : start + block]
        sums += product.toarray() if sparse.issparse(product) else product
    return sums


def label_profiles(
    values: sparse.csr_matrix, counts: sparse.csr_matrix | None, labels: ArrayLike, genes: Sequence[str]
) -> pd.DataFrame:
    """Per label and gene: cells, the sum and sum of squares of the log values, and any raw counts."""
    codes, names = pd.factorize(pd.Series(labels).astype(str), sort=True)
    squared = sparse.csr_matrix((values.data**2, values.indices, values.indptr), values.shape)
    table = pd.MultiIndex.from_product(
        [names, pd.Index(genes, dtype=object)], names=["label", "gene"]
    ).to_frame(index=False)
    table["cells"] = np.repeat(np.bincount(codes), len(genes))
    for name, matrix in {"sum": values, "squares": squared, "counts": counts}.items():
        table[name] = np.nan if matrix is None else group_sums(matrix, codes, len(names)).ravel()
    return table


def add_sections(tables: Iterable[pd.DataFrame], label: str = "label") -> pd.DataFrame:
    """Add up per-section tables, one at a time, over the genes that all sections with expression share."""
    total = None
    for table in tables:
        if table.empty:
            continue
        if total is not None:
            table = pd.concat(
                [total[total["gene"].isin(table["gene"])], table[table["gene"].isin(total["gene"])]]
            )
        total = table.groupby([label, "gene"], as_index=False, sort=False).sum(min_count=1, numeric_only=True)
    if total is None:
        raise NotAvailable("the sections have no expression")
    if total.empty:
        raise NotAvailable("the sections share no gene")
    return total


def moments(profile: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """Labels x genes means, and each gene's mean and standard deviation over all cells."""
    means = profile.assign(mean=profile["sum"] / profile["cells"]).pivot(
        index="label", columns="gene", values="mean"
    )
    overall = profile.groupby("gene")[["cells", "sum", "squares"]].sum()
    mean = overall["sum"] / overall["cells"]
    return means, mean, np.sqrt((overall["squares"] / overall["cells"] - mean**2).clip(lower=0))
