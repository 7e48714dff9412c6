"""Marker scores of spots: the paper's NormalScore, host cells, and tumour signatures."""

import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.boundary.lattice import pooling_matrix, spatial_structure
from stormwall.io.expression import row_totals

NORMAL_SCORE_GENES = "PTPRC CD2 CD3D CD3E CD3G CD5 CD7 CD79A MS4A1 CD19"
# Lineages that every solid tumour displaces. Epithelial genes are absent: both sides can have them.
HOST_LINEAGES = {
    "lymphoid": "PTPRC CD2 CD3D CD3E CD3G CD5 CD7 CD52 CD37 CD48 CD53 CORO1A TRAC TRBC2 CCL5",
    "B and plasma": "CD79A MS4A1 CD19 MZB1 JCHAIN IGKC IGHG1 IGHA1 IGHM",
    "myeloid": "CD68 CD14 LYZ C1QA C1QB C1QC AIF1 TYROBP FCER1G LAPTM5",
    "fibroblast": "COL1A1 COL1A2 COL3A1 COL6A2 COL6A3 DCN LUM C1R C1S FBLN1",
    "vascular": "PECAM1 VWF CDH5 CLDN5 RGS5 SPARCL1 A2M PLVAP",
}
_PRIOR_COUNTS = 2


def among(genes: pd.Index, symbols: str) -> np.ndarray:
    """Case is ignored, so mouse orthologues match."""
    return genes.str.upper().isin(symbols.split())


def host_score(
    counts: sparse.csr_matrix, genes: pd.Index, lattice: sparse.csr_matrix
) -> tuple[np.ndarray, float]:
    """Each spot's log enrichment in host lineages, and how clearly they form regions (a z-score).

    Counts are compared with what the spot's depth predicts, so a shallow spot scores near 0, not low.
    """
    depth = row_totals(counts).astype(float)
    pooling = pooling_matrix(lattice)
    scores, residuals = [], []
    for symbols in HOST_LINEAGES.values():
        lineage = counts[:, among(genes, symbols)]
        if lineage.nnz:
            mean = np.asarray(lineage.mean(axis=0)).ravel()
            # An abundant transcript such as IGKC gets one vote, like the others.
            observed = lineage @ (1 / (1 + mean))
            expected = depth * observed.sum() / depth.sum()
            scores.append(np.log((pooling @ observed + _PRIOR_COUNTS) / (pooling @ expected + _PRIOR_COUNTS)))
            residuals.append((observed - expected) / np.sqrt(expected + expected**2))
    if not scores:
        return np.zeros(len(depth)), 0.0
    return np.mean(scores, axis=0), spatial_structure(np.mean(residuals, axis=0), lattice)
