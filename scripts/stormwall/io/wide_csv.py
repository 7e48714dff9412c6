"""CosMx and MERSCOPE, which both write counts as a CSV with one column per gene."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from stormwall.io.layouts import Layout
from stormwall.io.limits import check_size
from stormwall.io.positions import place, require_columns

COSMX_MICRONS_PER_PIXEL = 0.12028
_COSMX_NOT_GENES = re.compile(r"(NegPrb|Negative|SystemControl|FalseCode).*|fov|FOV|cell_ID|cell_id|cell")
_VALUES_PER_CHUNK = 20_000_000


def read_cosmx(layout: Layout, values: bool = True) -> AnnData:
    """Coordinates are left in pixels."""

    def ids(table: pd.DataFrame) -> pd.Series:
        table = table if "fov" in table else table.rename(columns={"FOV": "fov"})
        require_columns(table, ["fov", "cell_ID"], "a CosMx table")
        return table["fov"].astype(str) + "_" + table["cell_ID"].astype(str)

    cells = _read_counts(layout.matrix, ids, _COSMX_NOT_GENES.fullmatch, values)
    # Cell 0 of each field of view collects the transcripts outside any cell.
    cells = cells[~cells.obs_names.str.endswith("_0")].copy()
    table = pd.read_csv(layout.cells, low_memory=False)
    require_columns(table, ["CenterX_global_px", "CenterY_global_px"], layout.cells.name)
    return place(cells, table.set_index(ids(table)), "CenterX_global_px", "CenterY_global_px", ("fov",))


def read_merscope(layout: Layout, values: bool = True) -> AnnData:
    id_column = pd.read_csv(layout.matrix, nrows=0).columns[0]
    cells = _read_counts(
        layout.matrix,
        lambda table: table[id_column],
        lambda name: name == id_column or "Blank-" in name,
        values,
    )
    # Ids have up to 39 digits, more than any number type holds.
    table = pd.read_csv(layout.cells, converters={0: str})
    require_columns(table, ["center_x", "center_y"], layout.cells.name)
    return place(cells, table.set_index(table.columns[0]), "center_x", "center_y", ("volume",))


def _read_counts(
    path: Path, ids: Callable[[pd.DataFrame], pd.Series], is_not_gene: Callable[[str], object], values: bool
) -> AnnData:
    header = pd.read_csv(path, nrows=0).columns
    genes = [name for name in header if not is_not_gene(name)]
    others = header.difference(genes)
    check_size(0, len(genes))
    names, blocks = [], []
    for chunk in pd.read_csv(
        path,
        usecols=None if values else others,
        dtype=dict.fromkeys(genes, np.float32) | dict.fromkeys(others, str),
        chunksize=max(1, _VALUES_PER_CHUNK // len(header)),
    ):
        names += ids(chunk).tolist()
        check_size(len(names), len(genes))
        block = chunk[genes].to_numpy() if values else (len(chunk), len(genes))
        blocks.append(sparse.csr_matrix(block, dtype=np.float32))
    return AnnData(sparse.vstack(blocks, "csr"), obs=pd.DataFrame(index=names), var=pd.DataFrame(index=genes))
