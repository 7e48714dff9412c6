"""Ligand-receptor communication among the sub-spots at the boundary, by CellChat's method in liana."""

import logging
import re
from collections.abc import Mapping

import anndata
import pandas as pd

from stormwall.io.expression import log_normalized
from stormwall.io.files import PathLike

log = logging.getLogger(__name__)

MIN_SUBSPOTS = 10
COLUMNS = ["source", "target", "ligand", "receptor", "pathway", "probability", "p"]
LIANA_NAMES = {
    "lr_probs": "probability",
    "cellchat_pvals": "p",
    "ligand_complex": "ligand",
    "receptor_complex": "receptor",
}
FAMILIES = {
    "COLLAGEN": r"COL\d", "LAMININ": r"LAM[ABC]\d", "MHC-II": r"HLA-D", "MHC-I": r"HLA-[A-G]$",
    "NOTCH": r"(DLL|JAG|DLK)\d", "GALECTIN": r"LGALS", "COMPLEMENT": r"C[345][AB]?$",
    "TENASCIN": r"TN(C|N|R|XB)$",
}  # fmt: skip
FAMILY_PREFIX = re.compile(
    r"ANGPTL|ANGPT|BMP|CCL|CXCL|EFN[AB]|FGF|GDF|IGF|NECTIN|PDGF|SEMA\d|TGFB|THBS|VEGF|WNT|CSF|ICAM|JAM"
)


def pathway_of(ligand: str) -> str:
    """The ligand's family. liana's copy of the database has no pathway column."""
    symbol = ligand.upper().partition("_")[0]
    prefix = FAMILY_PREFIX.match(symbol)
    named = (name for name, pattern in FAMILIES.items() if re.match(pattern, symbol))
    return next(named, prefix[0] if prefix else symbol)


def communication(
    paths: Mapping[str, PathLike],
    subspots: pd.DataFrame,
    database: str = "cellchatdb",
    permutations: int = 100,
    seed: int = 0,
) -> pd.DataFrame:
    """Each ligand-receptor pair between each two subtypes of the given sub-spots, strongest first."""
    subspots = subspots[subspots.groupby("subtype")["subtype"].transform("size") >= MIN_SUBSPOTS]
    if subspots["subtype"].nunique() < 2:
        log.warning("Fewer than two subtypes have %d sub-spots at the boundary", MIN_SUBSPOTS)
        return pd.DataFrame(columns=COLUMNS)
    import liana

    pairs = liana.resource.select_resource(database).apply(lambda symbols: symbols.str.upper())
    signalling = set(pairs.stack().str.split("_").explode())
    parts = []
    for sample, own in subspots.groupby("sample"):
        section = anndata.read_h5ad(paths[sample])[(own["barcode"] + "|" + own["cell_type"]).to_numpy()]
        symbols = section.var_names.str.upper()
        used = symbols.isin(signalling) & ~symbols.duplicated()
        obs = own[["subtype"]].rename(index=str)
        values = log_normalized(section.X, "counts")[:, used]
        parts.append(anndata.AnnData(values, obs=obs, var=pd.DataFrame(index=symbols[used])))
    pooled = anndata.concat(parts, join="outer")
    measured = set(pooled.var_names[pooled.X.getnnz(axis=0) > 0])
    pairs = pairs[pairs.map(lambda symbols: set(symbols.split("_")) <= measured).all(axis=1)]
    if pairs.empty:
        log.warning("No ligand-receptor pair of %s was measured", database)
        return pd.DataFrame(columns=COLUMNS)
    pooled = pooled[:, sorted(set(pairs.stack().str.split("_").explode()))]
    pooled = pooled[pooled.X.getnnz(axis=1) > 0].copy()
    pooled.obs["subtype"] = pd.Categorical(pooled.obs["subtype"])
    found = liana.mt.cellchat(
        pooled, "subtype", resource=pairs, n_perms=permutations, seed=seed, use_raw=False, inplace=False
    )
    found = found.drop(columns=["ligand", "receptor"]).rename(columns=LIANA_NAMES).query("probability > 0")
    # A share of permutations can be zero; a p-value cannot.
    found = found.assign(
        pathway=found["ligand"].map(pathway_of), p=(found["p"] * permutations + 1) / (permutations + 1)
    )
    return found[COLUMNS].sort_values("probability", ascending=False, ignore_index=True)
