"""Simulated genes, cell-state profiles with planted copy-number changes, and a single-cell reference."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

# The symbols are real, so that marker lists and ligand-receptor tables apply. Positions and levels are not.
TYPE_MARKERS = {
    "Epithelial": "EPCAM KRT8 KRT18 KRT19 CDH1 CLDN4 CLDN7 ELF3 CD24 KRT20 FABP1 CA2 MUC2 PIGR",
    "Tumor": "CEACAM5 CEACAM6 MKI67 TOP2A UBE2C BIRC5 CCNB1 CDK1 S100P MYC CD44 SDC1 SDC4 MIF ITGA2 MET "
    "VEGFA",
    "Fibroblast": "COL1A1 COL1A2 COL3A1 COL6A1 COL6A2 DCN LUM PDGFRA PDGFRB ACTA2 TAGLN FN1 ITGAV "
    "ITGB1 TGFBR2",
    "Myeloid": "PTPRC CD68 CD14 CD163 LYZ C1QA C1QB AIF1 TYROBP FCER1G CSF1R CD74 HLA-DRA CD86 TGFB1",
    "Endothelial": "PECAM1 VWF CDH5 CLDN5 KDR FLT1 ENG PLVAP RAMP2 ICAM1 PDGFB",
    "T": "PTPRC CD2 CD3D CD3E CD3G CD5 CD7 TRAC CCL5 CXCR4 CD28 CTLA4 PDCD1 ITGAL ITGB2",
    "B_plasma": "PTPRC CD79A CD79B MS4A1 CD19 MZB1 JCHAIN IGKC IGHG1 CXCR5 CD74 CD40",
}
# State: its cell type, and what it expresses beyond that type's markers.
STATES = {
    "Clone-A": ("Tumor", ""),
    "Clone-B": ("Tumor", ""),
    "Epithelial": ("Epithelial", ""),
    "Fib-ASPN": ("Fibroblast", "ASPN POSTN FAP BGN THBS2 COL11A1 CTHRC1 INHBA COMP"),
    "Fib-SFRP2": ("Fibroblast", "SFRP2 CXCL12 CFD MFAP4 C7 GSN CSF1"),
    "Macro-SPP1": ("Myeloid", "SPP1 MARCO APOC1 TREM2 MMP9 FABP5 IL1B"),
    "Macro-FOLR2": ("Myeloid", "FOLR2 LYVE1 MRC1 SELENOP F13A1 CCL18"),
    "Endothelial": ("Endothelial", ""),
    "CD8-T": ("T", "CD8A CD8B GZMK GZMB NKG7 PRF1 IFNG"),
    "CD4-T": ("T", "CD4 IL7R CCR7 CD40LG CXCL13 FOXP3"),
    "B_plasma": ("B_plasma", ""),
}
RNA_CONTENT = {
    "Tumor": 1.8, "Epithelial": 1.5, "Fibroblast": 1.0, "Myeloid": 1.0, "Endothelial": 0.9, "T": 0.5,
    "B_plasma": 0.7,
}  # fmt: skip
# Chromosome, the changed stretch as shares of its length, and the copy ratio.
SHARED_CHANGES = [
    (1, 0.5, 1, 1.5), (4, 0, 1, 0.5), (7, 0, 1, 1.5), (8, 0, 0.35, 0.5), (8, 0.35, 1, 2), (13, 0, 1, 1.5),
    (17, 0, 0.4, 0.5), (18, 0, 1, 0.5), (20, 0, 1, 1.5),
]  # fmt: skip
CLONE_CHANGES = {"Clone-A": SHARED_CHANGES, "Clone-B": [*SHARED_CHANGES, (3, 0, 0.5, 0.5), (12, 0, 1, 1.5)]}
GENES_PER_CHROMOSOME = np.array([20, 12, 11, 8, 9, 10, 9, 7, 8, 7, 13, 10, 3, 6, 6, 8, 12, 3, 14, 5, 2, 4])


@dataclass(frozen=True)
class Profiles:
    """`expression` is genes x states and each column sums to 1; `copy_ratio` is genes x clones."""

    positions: pd.DataFrame
    expression: pd.DataFrame
    copy_ratio: pd.DataFrame


def profiles(genes: int = 4000, seed: int = 0) -> Profiles:
    rng = np.random.default_rng(seed)
    lists = [*TYPE_MARKERS.values(), *(extra for _, extra in STATES.values())]
    markers = list(dict.fromkeys(" ".join(lists).split()))
    names = pd.Index(rng.permutation(markers + [f"SIM{i:05d}" for i in range(genes - len(markers))]))
    chromosome = 1 + np.sort(rng.choice(22, genes, p=GENES_PER_CHROMOSOME / GENES_PER_CHROMOSOME.sum()))
    rank = pd.Series(chromosome).groupby(chromosome).cumcount().to_numpy()
    along = rank / np.bincount(chromosome)[chromosome]
    start = 1 + 150_000 * rank
    positions = pd.DataFrame(
        {"chromosome": [f"chr{c}" for c in chromosome], "start": start, "end": start + 20_000}, index=names
    )

    baseline = np.exp(rng.normal(0, 1.2, genes))
    marker_level = 8 * baseline.mean()
    baseline[names.isin(markers)] = 0.02 * baseline.mean()
    by_type = {cell_type: baseline * _programme(genes, rng) for cell_type in TYPE_MARKERS}
    by_type["Tumor"] = by_type["Epithelial"] * np.exp(rng.normal(0, 0.4, genes))
    by_type["Tumor"][names.isin(TYPE_MARKERS["Epithelial"].split()[:9])] = marker_level

    copy_ratio = pd.DataFrame(1.0, index=names, columns=list(CLONE_CHANGES))
    for clone, changes in CLONE_CHANGES.items():
        for number, first, last, ratio in changes:
            copy_ratio.loc[(chromosome == number) & (along >= first) & (along < last), clone] = ratio
    expression = {}
    for state, (cell_type, extra) in STATES.items():
        level = by_type[cell_type] * np.exp(rng.normal(0, 0.15, genes))
        own = names.isin([*TYPE_MARKERS[cell_type].split(), *extra.split()])
        level[own] = marker_level * np.exp(rng.normal(0, 0.4, own.sum()))
        if state in copy_ratio:
            level *= copy_ratio[state].to_numpy()
        expression[state] = level / level.sum()
    return Profiles(positions, pd.DataFrame(expression, index=names), copy_ratio)


def _programme(genes: int, rng: np.random.Generator) -> np.ndarray:
    """A cell type's fold changes. Runs of neighbouring genes, like the HLA locus, mimic small gains."""
    fold = np.exp(rng.normal(0, 0.5, genes))
    fold[rng.random(genes) < 0.02] *= 8
    for first in rng.integers(0, genes - 8, 3):
        fold[first : first + 8] *= 6
    return fold


def simulate_reference(source: Profiles, cells_per_type: int = 60, seed: int = 0) -> AnnData:
    """Single cells of every type, measured with a per-gene platform effect that the spots lack."""
    rng = np.random.default_rng(seed)
    states = np.concatenate(
        [
            np.resize([state for state, (owner, _) in STATES.items() if owner == cell_type], cells_per_type)
            for cell_type in TYPE_MARKERS
        ]
    )
    cell_types = [STATES[state][0] for state in states]
    depth = 3000 * np.array([RNA_CONTENT[t] for t in cell_types]) * rng.lognormal(0, 0.25, len(states))
    rate = source.expression[states].to_numpy().T * rng.lognormal(0, 0.3, len(source.expression))
    rate *= (depth / rate.sum(axis=1))[:, None] * rng.gamma(5, 1 / 5, rate.shape)
    obs = pd.DataFrame(
        {"cell_type": pd.Categorical(cell_types), "subtype": pd.Categorical(states)},
        index=[f"cell{i}" for i in range(len(states))],
    )
    counts = sparse.csr_matrix(rng.poisson(rate).astype(np.int32))
    return AnnData(counts, obs=obs, var=pd.DataFrame(index=source.expression.index))
