"""10x Genomics feature-barcode matrices, as Xenium and Space Ranger write them."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import io, sparse

from stormwall.errors import InputError
from stormwall.io.limits import check_size

_FEATURE_COLUMNS = ["id", "name", "feature_type"]


def read_matrix(path: Path, values: bool = True) -> AnnData:
    """Barcodes by genes, without control features. With `values=False` the matrix is left empty."""
    counts, barcodes, features = (_read_folder if path.is_dir() else _read_h5)(path, values)
    features = features.reindex(columns=_FEATURE_COLUMNS).astype(object)
    genes = (features["feature_type"].isna() | (features["feature_type"] == "Gene Expression")).to_numpy()
    for column, stand_in in (("id", "name"), ("name", "id")):
        features[column] = features[column].where(features[column].notna(), features[stand_in])
    var = pd.DataFrame({"gene_ids": features["id"].to_numpy()}, index=features["name"].to_numpy())
    return AnnData(
        counts if genes.all() else counts[:, genes], obs=pd.DataFrame(index=barcodes), var=var[genes]
    )


def _read_h5(path: Path, values: bool) -> tuple[sparse.csr_matrix, np.ndarray, pd.DataFrame]:
    with h5py.File(path) as file:
        matrix = file["matrix"]
        n_features, n_cells = map(int, matrix["shape"][:])
        check_size(max(n_cells, matrix["barcodes"].size), n_features, matrix["data"].size)
        stored = matrix["features"]
        features = pd.DataFrame({name: _text(stored[name]) for name in _FEATURE_COLUMNS if name in stored})
        counts = sparse.csr_matrix((n_cells, n_features), dtype=np.float32)
        if values:
            arrays = matrix["data"].astype("f4")[:], matrix["indices"].astype("i4")[:], matrix["indptr"][:]
            counts = sparse.csr_matrix(arrays, shape=counts.shape)
            counts.check_format()
        return counts, _text(matrix["barcodes"]), features


def _text(dataset: h5py.Dataset) -> np.ndarray:
    return dataset.asstr("utf-8")[:] if h5py.check_string_dtype(dataset.dtype) else dataset[:].astype(str)


def _read_folder(folder: Path, values: bool) -> tuple[sparse.csr_matrix, np.ndarray, pd.DataFrame]:
    def member(name: str) -> Path:
        for file in sorted(folder.glob(f"{name}*")):
            return file
        raise InputError(f"{folder} has no {name}")

    def listing(name: str, columns: list[str]) -> pd.DataFrame:
        table = pd.read_csv(member(name), sep="\t", header=None, dtype=str, na_filter=False)
        return table.rename(columns=dict(enumerate(columns)))

    n_features, n_cells, n_values = io.mminfo(member("matrix.mtx"))[:3]
    check_size(n_cells, n_features, n_values)
    stored = io.mmread(member("matrix.mtx"), spmatrix=True).T if values else (n_cells, n_features)
    barcodes = listing("barcodes.tsv", ["barcode"])["barcode"].to_numpy()
    return (
        sparse.csr_matrix(stored, dtype=np.float32),
        barcodes,
        listing("features.tsv", _FEATURE_COLUMNS),
    )
