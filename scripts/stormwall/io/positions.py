"""Joining a count matrix to the table that says where its cells lie."""

import pandas as pd
from anndata import AnnData

from stormwall.errors import InputError


def require_unique(ids: pd.Index) -> None:
    if not ids.is_unique:
        repeated = ids[ids.duplicated()]
        raise InputError(f"cell ids must be unique, but {len(repeated):,} repeat (such as `{repeated[0]}`)")


def require_columns(table: pd.DataFrame, columns: list[str], file_name: str) -> None:
    if absent := [name for name in columns if name not in table]:
        raise InputError(f"{file_name} has no column {', '.join(f'`{name}`' for name in absent)}")


def place(cells: AnnData, table: pd.DataFrame, x: str, y: str, keep: tuple[str, ...] = ()) -> AnnData:
    """Give each cell the coordinates, and the `keep` columns, of its row. Cells without a row get NaN."""
    require_unique(cells.obs_names)
    require_unique(table.index)
    if cells.n_obs and not cells.obs_names.isin(table.index).any():
        raise InputError("the count matrix and the table of positions share no cell id")
    table = table.reindex(cells.obs_names)
    cells.obsm["spatial"] = table[[x, y]].to_numpy(dtype=float)
    for name in keep:
        if name in table:
            cells.obs[name] = table[name]
    return cells
