"""One way in for every single-cell platform."""

import warnings
import zlib
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from stormwall.errors import InputError
from stormwall.io.files import PathLike, atomic
from stormwall.io.generic import read_cell_table, read_h5ad
from stormwall.io.layouts import find_layout
from stormwall.io.visium import read_visium
from stormwall.io.wide_csv import COSMX_MICRONS_PER_PIXEL, read_cosmx, read_merscope
from stormwall.io.xenium import read_xenium


def read_section(
    path: PathLike, microns_per_unit: float | None = None, values: bool = True, prefer_counts: bool = True
) -> AnnData:
    """Read a vendor folder, an .h5ad file or a table of cells, with `obsm["spatial"]` in µm.

    `microns_per_unit` replaces the platform's own scale. With `values=False` the matrix is left empty,
    which is enough to check an input.
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* names are not unique")
            platform, cells, own_scale = _read(path, values, prefer_counts)
    except InputError:
        raise
    except (OSError, EOFError, KeyError, ValueError, zlib.error) as error:
        raise InputError(f"{path} is damaged or incomplete ({error})") from error
    scale = microns_per_unit or own_scale
    cells.obsm["spatial"] = cells.obsm["spatial"] * scale
    cells.uns.update(platform=platform, microns_per_unit=float(scale))
    return sum_repeated_genes(cells)


def _read(path: Path, values: bool, prefer_counts: bool) -> tuple[str, AnnData, float]:
    if path.is_file():
        if path.suffix == ".h5ad" or h5py.is_hdf5(path):
            return "h5ad", read_h5ad(path, values, prefer_counts), 1.0
        return "table", read_cell_table(path), 1.0
    layout = find_layout(path)
    if layout.platform == "visium":
        bins = read_visium(path, values=values)
        bins.obsm["spatial"] = bins.obsm.pop("pixels")
        return "visium", bins, bins.uns["microns_per_pixel"]
    reader = {"xenium": read_xenium, "cosmx": read_cosmx, "merscope": read_merscope}[layout.platform]
    return layout.platform, reader(layout, values), COSMX_MICRONS_PER_PIXEL if reader is read_cosmx else 1.0


def sum_repeated_genes(cells: AnnData) -> AnnData:
    if cells.var_names.is_unique:
        return cells
    columns, _ = pd.factorize(cells.var_names)
    merge = sparse.csr_matrix((np.ones(cells.n_vars, np.float32), (np.arange(cells.n_vars), columns)))
    var = cells.var[~cells.var_names.duplicated()]
    return AnnData(cells.X @ merge, obs=cells.obs, var=var, obsm=dict(cells.obsm), uns=cells.uns)


def write_section(cells: AnnData, path: PathLike) -> None:
    with atomic(path) as partial:
        cells.write_h5ad(partial)
