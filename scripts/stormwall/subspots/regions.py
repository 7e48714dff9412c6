"""Where subtypes and their signatures lie along the Mal, Bdy, nMal axis."""

from itertools import combinations

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse, stats

from stormwall.io.expression import log_normalized
from stormwall.io.files import PathLike
from stormwall.io.tables import read_result
from stormwall.stats.multiple import benjamini_hochberg
from stormwall.stats.scores import module_scores

LOCATIONS = ["Mal", "Bdy", "nMal"]
RINGS = {-1: "inner ring", 0: "boundary", 1: "outer ring"}
SUBTYPE = ["group", "cell_type", "role", "subtype"]


def add_locations(spots: AnnData, path: PathLike) -> AnnData:
    """Put each spot's location and ring ("" away from the boundary) in obs."""
    table = read_result(path).set_index("barcode").loc[spots.obs_names]
    spots.obs["location"] = table["location"]
    spots.obs["ring"] = table["layer"].map(RINGS).astype(object).fillna("")
    return spots


def spot_places(spots: AnnData) -> pd.DataFrame:
    x, y = spots.obsm["spatial"].T
    return spots.obs[["location", "ring"]].assign(x=x, y=y).rename_axis("barcode").reset_index()


def gene_values(expression: sparse.csr_matrix, genes: pd.Index, wanted: list[str]) -> pd.DataFrame:
    """A column for each wanted gene, in any case; NaN for one that was not measured."""
    symbols = genes.str.upper()
    found = {name: np.flatnonzero(symbols == name.upper())[:1] for name in wanted}
    columns = {name: expression[:, at].toarray().ravel() if len(at) else np.nan for name, at in found.items()}
    return pd.DataFrame(columns, index=range(expression.shape[0]))


def region_shares(subspots: pd.DataFrame) -> pd.DataFrame:
    """Per section and region, each subtype's share of its type's sub-spots, and its log2 enrichment."""
    known = subspots.dropna(subset="subtype").astype({"location": str})
    place = ["group", "cell_type", "sample", "location"]
    table = known.groupby(place).size().rename("of_type").reset_index()
    table = table.merge(known[SUBTYPE].drop_duplicates())
    found = known.groupby([*place, "subtype"]).size().rename("subspots")
    table["subspots"] = table.join(found, on=[*place, "subtype"])["subspots"].fillna(0).astype(int)
    table["share"] = table["subspots"] / table["of_type"]
    section = table.groupby([*SUBTYPE, "sample"])[["subspots", "of_type"]].transform("sum")
    table["expected"] = table["of_type"] * section["subspots"] / section["of_type"]
    table["log2_ratio"] = np.log2((table["subspots"] + 0.5) / (table["expected"] + 0.5))
    return table[[*SUBTYPE, "sample", "location", "subspots", "of_type", "share", "expected", "log2_ratio"]]


def compare_regions(
    table: pd.DataFrame, keys: list[str], value: str, patients: dict[str, str], paired: bool = True
) -> pd.DataFrame:
    """t-tests between each two regions. Patients are the replicates, so one patient alone gives no p."""
    rows = []
    for key, own in table.assign(patient=table["sample"].map(patients)).groupby(keys):
        wide = own.pivot_table(index="patient", columns="location", values=value).reindex(columns=LOCATIONS)
        for first, second in combinations(LOCATIONS, 2):
            both = wide[[first, second]].dropna() if paired else wide
            a, b = both[first].dropna(), both[second].dropna()
            varies = (a - b).nunique() > 1 if paired else max(a.nunique(), b.nunique()) > 1
            test = stats.ttest_rel if paired else stats.ttest_ind
            p = test(a, b).pvalue if min(len(a), len(b)) > 1 and varies else np.nan
            rows.append((*key, first, second, min(len(a), len(b)), a.mean() - b.mean(), p))
    tests = pd.DataFrame(rows, columns=[*keys, "region_a", "region_b", "patients", "difference", "p"])
    return tests.assign(q=benjamini_hochberg(tests["p"]))


def subtype_signatures(markers: pd.DataFrame, genes: int = 100) -> pd.DataFrame:
    """Each subtype's markers, best first. Where groups share a subtype's name, the genes common to them."""
    top = markers[markers["log2_fold_change"] > 0.5].groupby(["group", "subtype"]).head(genes)
    groups = top.groupby("subtype")["group"].transform("nunique")
    common = top[top.groupby(["subtype", "gene"])["group"].transform("size") == groups]
    return common[["subtype", "gene"]].drop_duplicates().rename(columns={"subtype": "signature"})


def project_signatures(spots: AnnData, signatures: pd.DataFrame) -> pd.DataFrame:
    """Per spot and signature, its module score, and the expression of its best gene."""
    expression, places = log_normalized(spots.X, "counts"), spot_places(spots)
    programs = signatures.groupby("signature")["gene"].agg(list).to_dict()
    if not programs:
        return places[:0].assign(signature="", score=np.nan, gene="", expression=np.nan)
    scores = module_scores(expression, spots.var_names, programs)
    best = gene_values(expression, spots.var_names, [genes[0] for genes in programs.values()])
    return pd.concat(
        places.assign(signature=name, score=scores[name], gene=genes[0], expression=best[genes[0]])
        for name, genes in programs.items()
    )
