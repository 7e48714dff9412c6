"""Sections that come from no vendor: .h5ad files and plain tables of cells."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem
from scipy import sparse

from stormwall.errors import InputError
from stormwall.io.labels import label_column
from stormwall.io.limits import check_size
from stormwall.io.positions import require_columns, require_unique
from stormwall.io.tables import read_table

_COORDINATE_NAMES = {"x_centroid": "x", "y_centroid": "y", "center_x": "x", "center_y": "y"}
_VALUES_PER_CHUNK = 20_000_000


def read_h5ad(path: Path, values: bool = True, prefer_counts: bool = True) -> AnnData:
    """Read one matrix (the `counts` layer if preferred and present), the annotations and the coordinates."""
    with h5py.File(path) as file:
        if "obs" not in file or "var" not in file:
            raise InputError(f"{path.name} is not an .h5ad file. For vendor output, give its folder.")
        if "obsm/spatial" not in file:
            raise InputError(f'{path.name} has no coordinates in obsm["spatial"]')
        stored = file["layers/counts"] if prefer_counts and "layers/counts" in file else file.get("X")
        check_size(*_claimed_size(file, stored))
        obs, var = read_elem(file["obs"]), read_elem(file["var"])
        require_unique(obs.index)
        if stored is None:
            var = var.iloc[:0]
        matrix = (
            _as_csr(stored) if values and len(var) else sparse.csr_matrix((len(obs), len(var)), dtype="f4")
        )
        xy = np.asarray(read_elem(file["obsm/spatial"]), dtype=float)
    if xy.ndim != 2 or xy.shape[1] < 2:
        raise InputError(f'obsm["spatial"] of {path.name} needs an x and a y column')
    return AnnData(matrix, obs=obs, var=var, obsm={"spatial": xy[:, :2]})


def _claimed_size(file: h5py.File, stored: h5py.Group | h5py.Dataset | None) -> tuple[int, int, int]:
    if stored is None:
        return file["obs"][file["obs"].attrs["_index"]].size, 0, 0
    if isinstance(stored, h5py.Dataset):
        return stored.shape[0], stored.shape[1], stored.size
    return stored.attrs["shape"][0], stored.attrs["shape"][1], stored["data"].size


def _as_csr(stored: h5py.Group | h5py.Dataset) -> sparse.csr_matrix:
    if isinstance(stored, h5py.Group):
        matrix = read_elem(stored)
        matrix.check_format()
        return sparse.csr_matrix(matrix, dtype=np.float32)
    step = max(1, _VALUES_PER_CHUNK // stored.shape[1])
    starts = range(0, max(1, len(stored)), step)
    return sparse.vstack(
        [sparse.csr_matrix(stored[start : start + step].astype("f4")) for start in starts], "csr"
    )


def read_cell_table(path: Path) -> AnnData:
    """Positions and labels without expression. Cells are named by `cell_id`, or else by their row number."""
    with path.open("rb") as file:
        is_parquet = file.read(4) == b"PAR1"
    if is_parquet:
        table = pd.read_parquet(path)
        table = table if "x" in table else table.rename(columns=_COORDINATE_NAMES)
        require_columns(table, ["x", "y"], path.name)
    else:
        table = read_table(path, ("x", "y"), ("x", "y"), _COORDINATE_NAMES, optional=("cell_id",))
    check_size(len(table), 0)
    table.index = (
        pd.Index(table.pop("cell_id") if "cell_id" in table else table.index).astype(str).rename(None)
    )
    require_unique(table.index)
    xy = table[["x", "y"]].to_numpy(dtype=float)
    obs = table.drop(columns=["x", "y", ""], errors="ignore")
    # HDF5 stores neither a slash in a name nor a column of mixed types.
    obs = obs.rename(columns=lambda name: str(name).replace("/", "_"))
    for name in obs.columns[[not pd.api.types.is_numeric_dtype(dtype) for dtype in obs.dtypes]]:
        obs[name] = label_column(obs, name)
    return AnnData(sparse.csr_matrix((len(table), 0), dtype=np.float32), obs=obs, obsm={"spatial": xy})
