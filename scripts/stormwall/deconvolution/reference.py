"""Reading a single-cell reference, and reducing it to a profile and markers per cell type."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from stormwall.errors import InputError
from stormwall.io.expression import TARGET_SUM, log_normalized, row_totals
from stormwall.io.files import PathLike, atomic

log = logging.getLogger(__name__)

MIN_CELLS = 3
MIN_SHARED_GENES = 20
AMBIENT_SHARE = 0.01
SYMBOL_COLUMNS = ("feature_name", "gene_symbols", "gene_symbol", "gene_name", "symbol")
TUMOR_NAME = re.compile(r"tumou?r|malignan|cancer|carcinoma|neoplas", re.IGNORECASE)
NOT_TUMOR_NAME = re.compile(r"non.?(tumo|malig|cancer|neopl)|associated|infiltrat|adjacent", re.IGNORECASE)
ROLE_MARKERS = {
    "myeloid": ["CD68", "CD14", "C1QA", "C1QB", "AIF1", "LYZ"],
    "fibroblast": ["COL1A1", "COL1A2", "COL3A1", "DCN", "LUM"],
    "t_cell": ["CD3D", "CD3E", "CD3G", "CD2", "TRAC"],
    "b_cell": ["CD79A", "CD79B", "MS4A1", "MZB1"],
}


@dataclass(frozen=True)
class Signatures:
    """Types x genes tables of a reference.

    `profiles` is each gene's expected share of a type's molecules, never zero. `means` is the plain mean of
    counts per 10,000, as in the paper. `cell_types` has the columns cells, rna_content (mean UMIs),
    rna_spread (the SD of their log) and role.
    After `matched`, `section_names` maps the reference's gene names to the section's.
    """

    profiles: pd.DataFrame
    means: pd.DataFrame
    cell_types: pd.DataFrame
    section_names: dict[str, str] = field(default_factory=dict)

    def with_role(self, role: str) -> list[str]:
        return list(self.cell_types.index[self.cell_types["role"] == role])

    def matched(self, var: pd.DataFrame) -> "Signatures":
        """The genes that a section also has, under its names. Symbols match in any case, or Ensembl ids."""
        own = _keys(self.profiles.columns)
        names = [var.index, *([var["gene_ids"]] if "gene_ids" in var else [])]
        unique = np.flatnonzero(~own.duplicated())
        found = max((own[unique].get_indexer(_keys(one)) for one in names), key=lambda at: (at >= 0).sum())
        shared = (found >= 0) & ~pd.Index(found).duplicated()
        if shared.sum() < MIN_SHARED_GENES:
            raise InputError(
                f"the reference and the section share only {shared.sum()} genes. The reference's are named "
                f"like {', '.join(own[:3])}, and the section's like {', '.join(var.index[:3])}."
            )
        old, new = self.profiles.columns[unique[found[shared]]], var.index[shared]
        profiles, means = (table[old].set_axis(new, axis=1) for table in (self.profiles, self.means))
        return Signatures(profiles, means, self.cell_types, dict(zip(old, new, strict=True)))

    def save(self, path: PathLike) -> None:
        stored = anndata.AnnData(self.profiles, layers={"means": self.means.to_numpy()})
        stored.obs = self.cell_types
        with atomic(path) as partial:
            stored.write_h5ad(partial)

    @classmethod
    def load(cls, path: PathLike) -> "Signatures":
        stored = anndata.read_h5ad(path)
        return cls(stored.to_df(), stored.to_df("means"), stored.obs)


def _keys(names: pd.Index | pd.Series) -> pd.Index:
    return pd.Index(names).astype(str).str.upper().str.replace(r"^(ENS[A-Z]*G\d+)\.\d+$", r"\1", regex=True)


def read_reference(path: PathLike, column: str = "cell_type") -> anndata.AnnData:
    """The labelled cells as raw CSR counts, with their labels as text in obs["cell_type"]."""
    try:
        stored = anndata.read_h5ad(path)
    except (OSError, KeyError, TypeError) as error:
        raise InputError(f"cannot read {path} as an .h5ad file: {error}") from error
    if column not in stored.obs:
        raise InputError(
            f"{path} has no obs column {column!r}, only: {', '.join(stored.obs.columns) or 'none'}. "
            "Name the one with the cell types in deconvolution.reference_column."
        )
    counts, var = _raw_counts(stored, path)
    symbols = next((var[name] for name in SYMBOL_COLUMNS if name in var), var.index)
    labels = stored.obs[column].astype(object).where(stored.obs[column].notna(), "").astype(str).str.strip()
    usable = (labels != "") & (row_totals(counts) > 0)
    sizes = labels[usable].value_counts()
    keep = (usable & labels.isin(sizes.index[sizes >= MIN_CELLS])).to_numpy()
    if not keep.all():
        rare = ", ".join(sizes.index[sizes < MIN_CELLS]) or "none"
        log.warning("Left out %d cells: unlabelled, empty, or of too rare a type (%s)", (~keep).sum(), rare)
    if labels[keep].nunique() < 2:
        raise InputError(f"{path} needs at least two cell types of {MIN_CELLS} or more cells in {column!r}.")
    if "barcode" in sizes:
        raise InputError(f"{path}: no cell type may be called 'barcode', the first column of the results.")
    obs = stored.obs.assign(cell_type=labels)[keep].rename_axis(None)
    cells = anndata.AnnData(counts[keep], obs=obs)
    cells.var_names = anndata.utils.make_index_unique(pd.Index(np.asarray(symbols, dtype=str)))
    return cells


def _raw_counts(stored: anndata.AnnData, path: PathLike) -> tuple[sparse.csr_matrix, pd.DataFrame]:
    places = [(stored.layers.get("counts"), stored.var), (stored.X, stored.var)]
    if stored.raw is not None:
        places.append((stored.raw.X, stored.raw.var))
    # Normalising keeps the ratios within a cell, and its smallest value was one molecule.
    for restore in (lambda matrix: matrix, _in_smallest_units, lambda m: _in_smallest_units(m.expm1())):
        for values, var in places:
            if values is None:
                continue
            with np.errstate(all="ignore"):
                matrix = restore(sparse.csr_matrix(values, dtype=np.float32))
                nearest = np.rint(matrix.data)
                whole = (nearest >= 0) & (np.abs(matrix.data - nearest) <= 1e-3 * nearest)
            if whole.all():
                return sparse.csr_matrix((nearest, matrix.indices, matrix.indptr), matrix.shape), var
    raise InputError(f'{path} holds no raw counts in X, layers["counts"] or raw. Deconvolution needs them.')


def _in_smallest_units(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    matrix = matrix.copy()
    matrix.eliminate_zeros()
    sizes = np.diff(matrix.indptr)
    smallest = np.minimum.reduceat(matrix.data, matrix.indptr[:-1][sizes > 0])
    matrix.data /= np.repeat(np.abs(smallest), sizes[sizes > 0])
    return matrix


def summarize(cells: anndata.AnnData, roles: Mapping[str, list[str]] | None = None) -> Signatures:
    codes, types = pd.factorize(cells.obs["cell_type"].astype(str), sort=True)
    depth = row_totals(cells.X).astype(float)

    def mean_share(weights: np.ndarray) -> np.ndarray:
        weights = weights / np.bincount(codes, weights)[codes] / depth
        return (sparse.csr_matrix((weights, (codes, np.arange(len(codes))))) @ cells.X).toarray()

    # The square root lies between trusting every cell alike and letting a few deep cells decide.
    shares = mean_share(np.sqrt(depth))
    # A gene that a few cells did not show may still be there, at up to half a molecule in all of them.
    molecules, overall = np.bincount(codes, depth), shares.mean(axis=0)
    shares += AMBIENT_SHARE * overall + 0.5 * np.minimum(overall, 1 / molecules[:, None])
    seen = np.asarray(cells.X.sum(axis=0)).ravel() >= 3
    profiles, means = (
        pd.DataFrame(values[:, seen], index=types, columns=cells.var_names[seen])
        for values in (
            shares / shares.sum(axis=1, keepdims=True),
            TARGET_SUM * mean_share(np.ones(len(depth))),
        )
    )
    sizes = np.bincount(codes)
    cell_types = pd.DataFrame({"cells": sizes, "rna_content": molecules / sizes}, index=types)
    cell_types["rna_spread"] = pd.Series(np.log(depth)).groupby(codes).std(ddof=0).to_numpy()
    return Signatures(profiles, means, cell_types.assign(role=assign_roles(means, roles or {})))


def assign_roles(means: pd.DataFrame, named: Mapping[str, list[str]]) -> pd.Series:
    """Tumour types go by their name and the others by markers, unless the user names them."""
    roles = pd.Series("other", index=means.index)
    symbols = means.columns.str.upper()
    for role, genes in ROLE_MARKERS.items():
        level = np.log1p(means.loc[:, symbols.isin(genes)]).mean(axis=1)
        if not named.get(role) and level.max() > 0.5:
            roles[level > 0.7 * level.max()] = role
    if not named.get("tumor"):
        roles[[bool(TUMOR_NAME.search(name)) and not NOT_TUMOR_NAME.search(name) for name in roles.index]] = (
            "tumor"
        )
    for role, types in named.items():
        roles[roles.index.isin([str(name) for name in types])] = role
    return roles


def reference_markers(cells: anndata.AnnData, signatures: Signatures) -> pd.DataFrame:
    """Each type's markers by the rules of Seurat's FindAllMarkers, largest fold change first."""
    from stormwall.stats.markers import marker_genes

    means, sizes = signatures.means, signatures.cell_types["cells"]
    values = log_normalized(cells.X, "counts")[:, cells.var_names.get_indexer(means.columns)]
    tests = marker_genes(values, cells.obs["cell_type"].astype(str), means.columns)
    elsewhere = (sizes @ means - means.mul(sizes, axis=0)).div(sizes.sum() - sizes, axis=0)
    fold = np.log2((means + 1) / (elsewhere + 1)).stack()
    tests["log2_fold_change"] = fold.loc[pd.MultiIndex.from_frame(tests[["group", "gene"]])].to_numpy()
    markers = tests.query("z > 0 and p < 0.01 and log2_fold_change > 0.25 and fraction_in >= 0.1")
    markers = markers.rename(columns={"group": "cell_type"})
    markers = markers.sort_values(["cell_type", "log2_fold_change"], ascending=[True, False])
    return markers[["cell_type", "gene", "log2_fold_change", "fraction_in", "fraction_out", "p", "q"]]
