"""Genes of the tumour boundary, and those that recur across sections."""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from stormwall.stats.markers import marker_genes
from stormwall.stats.multiple import benjamini_hochberg
from stormwall.subspots.embedding import mean_and_variance, moments

MIN_SPOTS = 5
MIN_FOLD, MAX_Q = 0.25, 0.05
COLUMNS = ["gene", "log2_fold_change", "against_Mal", "against_nMal", "p", "q", "direction"]


def boundary_genes(
    expression: sparse.csr_matrix, genes: pd.Index, location: np.ndarray, test: str = "wilcoxon"
) -> pd.DataFrame:
    """Bdy against all other spots, largest fold change first. Empty for a section with no boundary.

    Fold changes are Seurat's: of mean counts per 10,000, plus 1. A gene that is merely between its levels
    in Mal and nMal shows in the two `against` columns, which then differ in sign.
    """
    edge = location == "Bdy"
    if min(edge.sum(), (~edge).sum()) < MIN_SPOTS:
        return pd.DataFrame(columns=COLUMNS)
    linear = expression.expm1()

    def level(rows: np.ndarray) -> np.ndarray | float:
        return np.log2(np.asarray(linear[rows].mean(axis=0)).ravel() + 1) if rows.any() else np.nan

    table = pd.DataFrame({"gene": genes, "log2_fold_change": level(edge) - level(~edge)})
    for side in ("Mal", "nMal"):
        table[f"against_{side}"] = level(edge) - level(location == side)
    if test == "wilcoxon":
        tests = marker_genes(expression, edge, genes)
        table["p"] = tests[tests["group"]].set_index("gene")["p"].loc[genes].to_numpy()
    else:
        (a, a_variance), (b, b_variance) = (
            mean_and_variance(moments(expression[at])) for at in (edge, ~edge)
        )
        sides = (a, np.sqrt(a_variance), edge.sum(), b, np.sqrt(b_variance), (~edge).sum())
        table["p"] = stats.ttest_ind_from_stats(*sides, equal_var=False).pvalue
    table["q"] = benjamini_hochberg(table["p"])
    fold = table["log2_fold_change"].where(table["q"] < MAX_Q, 0)
    table["direction"] = np.select([fold > MIN_FOLD, fold < -MIN_FOLD], ["up", "down"], "")
    return table.sort_values("log2_fold_change", ascending=False, ignore_index=True)


def recurrent_genes(table: pd.DataFrame, top: int = 100, recurrence: str = "majority") -> pd.DataFrame:
    """Genes among the `top` of one direction in most sections that have a boundary, or in `all`."""
    changed = table[table["direction"].isin(["up", "down"])]
    changed = changed.sort_values("log2_fold_change", key=np.abs, ascending=False, kind="stable")
    best = changed.groupby(["sample", "direction"]).head(top).groupby(["direction", "gene"])
    genes = best["log2_fold_change"].agg(sections="size", log2_fold_change="mean").reset_index()
    sections = table["sample"].nunique()
    genes = genes[genes["sections"] >= (sections if recurrence == "all" else sections // 2 + 1)]
    return genes.sort_values("log2_fold_change", ascending=False, ignore_index=True)
