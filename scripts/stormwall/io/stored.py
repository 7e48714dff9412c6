"""Parts of a cleaned section, read without the second that importing anndata takes."""

from typing import Any

import h5py
import numpy as np
from scipy import sparse


def _names(table: h5py.Group) -> list[str]:
    index = table[table.attrs["_index"]]
    return (index if isinstance(index, h5py.Dataset) else index["values"]).asstr()[:].tolist()


def cell_ids(section: h5py.File) -> list[str]:
    return _names(section["obs"])


def gene_names(section: h5py.File) -> list[str]:
    return _names(section["var"])


def positions(section: h5py.File) -> np.ndarray:
    return section["obsm/spatial"][:]


def expression_of(section: h5py.File) -> str:
    return section["uns/expression"].asstr()[()]


def cell_areas(section: h5py.File) -> np.ndarray | None:
    stored = section["obs"].get("cell_area")
    return stored[:] if isinstance(stored, h5py.Dataset) and stored.dtype.kind in "fiu" else None


def annotations(section: h5py.File) -> Any:
    """All of `obs`, which does need anndata."""
    from anndata.io import read_elem

    return read_elem(section["obs"])


def matrix_of(section: h5py.File) -> sparse.csr_matrix:
    stored = section["X"]
    return sparse.csr_matrix(
        (stored["data"][:], stored["indices"][:], stored["indptr"][:]), tuple(stored.attrs["shape"])
    )
