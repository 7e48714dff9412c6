"""Subtypes of each cell type, among the sub-spots of several sections."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.io.expression import TARGET_SUM, log_normalized
from stormwall.io.files import PathLike
from stormwall.stats.clusters import cluster_embedding
from stormwall.stats.markers import marker_genes
from stormwall.stats.umap import umap
from stormwall.subspots import embedding

log = logging.getLogger(__name__)

MIN_SUBSPOTS, MIN_GENES, MIN_SUBTYPE_SIZE = 40, 10, 15
OWNED_SHARE = 0.5
DISTINCT_GENES, DISTINCT_FOLD, DISTINCT_Z = 4, 2.0, 5.0
HOUSEKEEPING = re.compile(r"MT-|RP[LS]P?\d+[AXYL]?$|MALAT1$|NEAT1$", re.IGNORECASE)
LABELS = ["barcode", "cell_type", "role", "location", "ring"]
MARKER_COLUMNS = ["cell_type", "subtype", "gene", "log2_fold_change", "auc", "z", "q"]


@dataclass(frozen=True)
class Settings:
    min_counts: float = 100
    max_counts: float | None = None
    min_genes: float = 50
    genes: int = 2000
    components: int = 20
    resolution: float = 0.5
    own_genes: bool = True
    merge: bool = True
    seed: int = 0

    def passes(self, obs: pd.DataFrame) -> np.ndarray:
        deep = obs["counts"].between(self.min_counts, self.max_counts or np.inf, inclusive="neither")
        return (deep & (obs["genes"] > self.min_genes)).to_numpy()


def choose_genes(paths: Mapping[str, PathLike], settings: Settings) -> tuple[pd.Index, dict[str, pd.Index]]:
    """The variable genes of all sub-spots, and those of each type. One section is in memory at a time."""
    tables: dict[str, list[pd.DataFrame]] = {}
    names = []
    for path in paths.values():
        section = anndata.read_h5ad(path)
        names.append(section.var_names)
        passed = settings.passes(section.obs)
        for column, name in enumerate(section.uns["cell_types"]):
            own = (section.obs["cell_type"] == name).to_numpy()
            sums = embedding.moments(log_normalized(section.X[own & passed], "counts"))
            table = pd.DataFrame(sums.T, section.var_names, ["rows", "sum", "squares"])
            table["counts"] = np.asarray(section.X[own].sum(axis=0)).ravel()
            tables.setdefault(name, []).append(table.assign(owned=section.varm["owned_counts"][:, column]))
    # A gene that one section lacks would tell the sections apart.
    shared = names[0][np.all([names[0].isin(other) for other in names], axis=0)]
    totals = {name: pd.concat(parts).groupby(level=0).sum().loc[shared] for name, parts in tables.items()}

    def variable(table: pd.DataFrame) -> pd.Index:
        sums = table[["rows", "sum", "squares"]].to_numpy().T
        return table.index[embedding.variable_genes(sums, settings.genes)]

    def usable(table: pd.DataFrame) -> pd.DataFrame:
        owned = (table["owned"] > OWNED_SHARE * table["counts"]) & (table["counts"] >= MIN_SUBSPOTS)
        return table[owned & ~table.index.str.match(HOUSEKEEPING)] if settings.own_genes else table

    overall = variable(pd.concat(totals.values()).groupby(level=0, sort=False).sum())
    return overall, {name: variable(usable(table)) for name, table in totals.items()}


def find_subtypes(paths: Mapping[str, PathLike], settings: Settings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every sub-spot with its subtype and UMAP place (none if it fails QC), and the subtypes' markers."""
    overall, by_type = choose_genes(paths, settings)
    tables, for_all = [], []
    for_type: dict[str, list[sparse.csr_matrix]] = {name: [] for name in by_type}
    for sample, path in paths.items():
        section = anndata.read_h5ad(path)
        passed = settings.passes(section.obs)
        x, y = section.obsm["spatial"].T
        tables.append(section.obs.assign(sample=sample, x=x, y=y, passed_qc=passed))
        for_all.append(section.X[passed][:, section.var_names.get_indexer(overall)])
        for name, genes in by_type.items():
            rows = passed & (section.obs["cell_type"] == name).to_numpy()
            for_type[name].append(section.X[rows][:, section.var_names.get_indexer(genes)])
    table = pd.concat(tables, ignore_index=True).astype(dict.fromkeys(LABELS, str))
    table["subtype"] = table["cell_type"].where(table["passed_qc"])
    table[["umap_1", "umap_2", "type_umap_1", "type_umap_2"]] = np.nan
    log.info("%d of %d sub-spots pass QC", table["passed_qc"].sum(), len(table))

    def integrate(scores: np.ndarray, rows: pd.Series, prefix: str) -> np.ndarray:
        scores = embedding.harmonize(scores, table.loc[rows, "sample"].to_numpy(), settings.seed)
        table.loc[rows, [f"{prefix}_1", f"{prefix}_2"]] = umap(scores, settings.seed)
        return scores

    def log_components(counts: sparse.csr_matrix, rows: pd.Series) -> np.ndarray:
        expression = _log_shares(counts, table.loc[rows, "counts"].to_numpy())
        return embedding.principal_components(expression, settings.components, settings.seed)

    if (rows := table["passed_qc"]).sum() >= MIN_SUBSPOTS and len(overall) >= MIN_GENES:
        integrate(log_components(sparse.vstack(for_all, format="csr"), rows), rows, "umap")
    markers = []
    for name, genes in by_type.items():
        rows = table["passed_qc"] & (table["cell_type"] == name)
        if rows.sum() < MIN_SUBSPOTS or len(genes) < MIN_GENES:
            log.info("%s: %d sub-spots and %d genes are too few for subtypes", name, rows.sum(), len(genes))
            continue
        counts = sparse.vstack(for_type[name], format="csr")
        if settings.own_genes:
            scores = embedding.residual_components(counts, settings.components, settings.seed)
        else:
            scores = log_components(counts, rows)
        scores = integrate(scores, rows, "type_umap")
        clusters = cluster_embedding(scores, resolution=settings.resolution, neighbors=20, seed=settings.seed)
        clusters = merge_alike(counts, clusters) if settings.merge else clusters
        log.info("%s: %d subtypes from %d genes", name, len(set(clusters)), len(genes))
        if len(set(clusters)) > 1:
            found = subtype_markers(counts, table.loc[rows, "counts"].to_numpy(), clusters, genes)
            names = name_subtypes(name, found)
            table.loc[rows, "subtype"] = [names[cluster] for cluster in clusters]
            found = found.assign(cell_type=name, subtype=found["group"].map(names))
            markers.append(found.query("z > 0 and q < 0.05 and log2_fold_change > 0.25")[MARKER_COLUMNS])
    return table, pd.concat(markers) if markers else pd.DataFrame(columns=MARKER_COLUMNS)


def _log_shares(counts: sparse.csr_matrix, depth: np.ndarray) -> sparse.csr_matrix:
    return sparse.csr_matrix(sparse.diags(TARGET_SUM / depth) @ counts, dtype=np.float32).log1p()


def pooled_shares(counts: sparse.csr_matrix, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's share of the pooled counts, and its variance as a ratio estimate."""
    total = depth.sum() + 1e-9
    share = (np.asarray(counts.sum(axis=0)).ravel() + 0.5) / total
    squares = np.asarray(counts.power(2).sum(axis=0)).ravel()
    scatter = squares - 2 * share * (counts.T @ depth) + share**2 * (depth @ depth)
    return share, np.maximum(scatter, 0.5) / total**2


def merge_alike(counts: sparse.csr_matrix, clusters: np.ndarray) -> np.ndarray:
    """Join clusters until each pair differs clearly in several genes: clustering alone also splits noise."""
    clusters, depth = clusters.copy(), np.asarray(counts.sum(axis=1, dtype=float)).ravel()

    def pooled(cluster: int) -> tuple[np.ndarray, np.ndarray]:
        return pooled_shares(counts[clusters == cluster], depth[clusters == cluster])

    def difference(pair: tuple[int, int]) -> tuple[int, float]:
        (a, a_variance), (b, b_variance) = pools[pair[0]], pools[pair[1]]
        z = np.abs(a - b) / np.sqrt(a_variance + b_variance)
        clear = (z > DISTINCT_Z) & (np.maximum(a / b, b / a) > DISTINCT_FOLD)
        large = min((clusters == cluster).sum() for cluster in pair) >= MIN_SUBTYPE_SIZE
        return int(clear.sum()) * large, float(np.abs(a - b).sum())

    pools = {cluster: pooled(cluster) for cluster in np.unique(clusters)}
    while len(pools) > 1:
        kept, joined = closest = min(combinations(pools, 2), key=difference)
        if difference(closest)[0] >= DISTINCT_GENES:
            break
        clusters[clusters == joined] = kept
        del pools[joined]
        pools[kept] = pooled(kept)
    return clusters


def subtype_markers(
    counts: sparse.csr_matrix, depth: np.ndarray, clusters: np.ndarray, genes: pd.Index
) -> pd.DataFrame:
    """Wilcoxon tests within a cell type, best first. Folds are of pooled counts, unbiased by depth."""
    tests = marker_genes(_log_shares(counts, depth), clusters, genes)
    for cluster in np.unique(clusters):
        sides = (clusters == cluster, clusters != cluster)
        inside, outside = (pooled_shares(counts[rows], depth[rows])[0] for rows in sides)
        own = tests["group"] == cluster
        tests.loc[own, "log2_fold_change"] = np.log2(inside / outside)[genes.get_indexer(tests["gene"][own])]
    merit = tests["z"].clip(lower=0) * tests["log2_fold_change"].clip(0, 2)
    tests["merit"] = merit.mask(tests["gene"].str.match(HOUSEKEEPING), 0)
    return tests.sort_values(["group", "merit"], ascending=[True, False], kind="stable")


def name_subtypes(cell_type: str, tests: pd.DataFrame) -> dict[int, str]:
    """The type's name and the subtype's best marker that no other subtype has taken."""
    genes: dict[int, str] = {}
    for cluster, own in tests.groupby("group"):
        free = own["gene"][(own["merit"] > 0) & ~own["gene"].isin(genes.values())]
        genes[cluster] = free.iloc[0] if len(free) else f"other{cluster}"
    return {cluster: f"{cell_type}-{gene}" for cluster, gene in genes.items()}
