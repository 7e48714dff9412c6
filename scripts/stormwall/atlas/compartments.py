"""Enrichment across the cohort, and the compartments that motifs form by their neighbours."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from stormwall.errors import NotAvailable
from stormwall.stats.multiple import benjamini_hochberg


def combine_sections(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Means over patients, and Fisher's combined p. A patient's p is Bonferroni's over their sections."""
    patients = table.groupby([*keys, "patient"]).agg(
        z=("z", "mean"), log2_ratio=("log2_ratio", "mean"), p=("p", "min"), sections=("p", "size")
    )
    patients["log_p"] = np.log((patients["p"] * patients["sections"]).clip(upper=1).astype(float))
    cohort = patients.groupby(list(keys)).agg(
        patients=("p", "size"), z=("z", "mean"), log2_ratio=("log2_ratio", "mean"), log_p=("log_p", "sum")
    )
    cohort["p"] = special.chdtrc(2 * cohort["patients"], -2 * cohort.pop("log_p"))
    cohort = cohort.reset_index()
    # The matrix is symmetric, and each pair is one test.
    once = cohort[cohort["motif_a"] <= cohort["motif_b"]].copy()
    once["q"] = benjamini_hochberg(once["p"])
    both = pd.concat([once, once.rename(columns={"motif_a": "motif_b", "motif_b": "motif_a"})])
    return both.drop_duplicates(list(keys)).sort_values(list(keys), ignore_index=True)


def find_compartments(cohort: pd.DataFrame, statistic: str, n_compartments: int) -> pd.DataFrame:
    """Average linkage on the correlation between the matrix's rows.

    One row per motif in dendrogram order; `join_height` is where it joins the next one, which fixes the tree.
    """
    matrix = cohort.pivot(index="motif_a", columns="motif_b", values=statistic).fillna(0)
    if len(matrix) < 2:
        raise NotAvailable("clustering needs two motifs")
    tree = hierarchy.linkage(
        np.nan_to_num(pdist(matrix, "correlation"), nan=1), "average", optimal_ordering=True
    )
    leaves = hierarchy.leaves_list(tree)
    clusters = hierarchy.fcluster(tree, n_compartments, "maxclust")[leaves]
    heights = np.zeros((len(matrix), len(matrix)))
    heights[np.triu_indices(len(matrix), 1)] = hierarchy.cophenet(tree)
    return pd.DataFrame(
        {
            "motif": matrix.index[leaves],
            "compartment": pd.factorize(clusters)[0] + 1,
            "join_height": np.append((heights + heights.T)[leaves[:-1], leaves[1:]], np.nan),
        }
    )
