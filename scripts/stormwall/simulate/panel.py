"""The simulated gene panel, and what each cell type expresses."""

import numpy as np
import pandas as pd

_EPITHELIAL = "EPCAM KRT8 KRT18 KRT19 CD24 PPP1R1B "
_MALIGNANT = _EPITHELIAL + "CEACAM5 CEACAM6 S100P SOX9 GPX2 MYC LCN2 "
_FIBROBLAST = "DCN LUM PDGFRA COL6A3 RARRES2 "
_T_CELL = "PTPRC CD3D CD3E CD3G CD2 TRAC TRBC2 "
ACTIVATED_MATRIX = ["COL1A1", "COL1A2", "COL3A1", "COL5A2", "COL4A1", "SPARC", "MMP11", "THBS1", "CTSK"]

# Cell states, as "cell type" or "cell type: state".
PROGRAMMES = {
    "Tumor: stem": _MALIGNANT + "LGR5 ASCL2 SMOC2 OLFM4 RNF43 EPHB3 RGMB",
    "Tumor: cycling": _MALIGNANT + "MKI67 TOP2A UBE2C PCLAF RRM2 TYMS STMN1 TK1",
    "Tumor: inflamed": _MALIGNANT + "IL1B CXCL3 CCL20 DUOX2 PI3 KRT20 TFF1",
    "Epithelial": _EPITHELIAL + "KRT20 CA1 CA2 CA4 SLC26A3 AQP8 GUCA2A MS4A12 MUC2 CLCA1",
    "CAF": _FIBROBLAST + "FAP POSTN ACTA2 VCAN THBS2 TIMP3 SFRP2 DPYSL3 " + " ".join(ACTIVATED_MATRIX),
    "Fibroblast": _FIBROBLAST + "CXCL12 CXCL14 ADAMDEC1 C7 OGN DPT CFD",
    "Endothelial": "PECAM1 VWF CDH5 CLDN5 PLVAP AQP1 EGFL7 CD34 IGFBP7 COL4A1 COL4A2",
    "Pericyte": "RGS5 PDGFRB NOTCH3 MCAM ACTA2 IGFBP7 COL4A1 COL4A2",
    "CD8 T": _T_CELL + "CD8A CD8B GZMA GZMB GZMK NKG7 CCL5 PRF1 GNLY IFNG CST7",
    "CD4 T": _T_CELL + "CD4 IL7R CCR7 CD40LG FOXP3 CTLA4 ICOS LTB SELL",
    "B": "PTPRC MS4A1 CD79A CD79B CD19 BANK1 PAX5 CXCR5 CXCL13 LTB",
    "Plasma": "MZB1 JCHAIN DERL3 TNFRSF17 FKBP11 CD79A",
    "Macrophage": "PTPRC CD68 CD163 CD14 C1QA C1QB C1QC APOE MS4A7 HLA-DRA CXCL9 CXCL10",
    "Mast": "CPA3 KIT MS4A2 HPGDS GATA2 TPSAB1",
}
MARKERS = list(dict.fromkeys(" ".join(PROGRAMMES.values()).split()))
_MARKER_SHARE = 0.6


def expression_profiles(genes: int) -> pd.DataFrame:
    """States by genes, each row summing to 1. The same in every section; unnamed genes fill the panel."""
    rng = np.random.default_rng(0)
    names = MARKERS + [f"SIM{number:04d}" for number in range(max(0, genes - len(MARKERS)))]
    level = rng.lognormal(0, 0.5, len(names))
    background = level * rng.lognormal(0, 0.5, (len(PROGRAMMES), len(names)))
    background[:, : len(MARKERS)] = 0.2 * level[: len(MARKERS)]
    signal = level * np.array([np.isin(names, programme.split()) for programme in PROGRAMMES.values()])
    profiles = _MARKER_SHARE * signal / signal.sum(axis=1, keepdims=True)
    profiles += (1 - _MARKER_SHARE) * background / background.sum(axis=1, keepdims=True)
    return pd.DataFrame(profiles, index=list(PROGRAMMES), columns=names)
