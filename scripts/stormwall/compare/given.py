"""Embeddings that a user computed with any other method."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from stormwall.errors import InputError, about
from stormwall.io.files import PathLike
from stormwall.io.rows import read_rows

_FEWEST_MATCHED = 0.5


def read_embedding(path: PathLike, cell_ids: Sequence[str]) -> np.ndarray:
    """One row for each of `cell_ids`; NaN for the cells that a table leaves out."""
    suffix = Path(path).suffix.lower()
    read: Callable[[PathLike, Sequence[str]], np.ndarray] = _from_array if suffix == ".npy" else _from_table
    values = read(path, cell_ids).astype(np.float32)
    matched = np.isfinite(values).all(axis=1).sum() if values.shape[1] else 0
    if matched < _FEWEST_MATCHED * len(cell_ids):
        raise InputError(
            f"{path} has values for only {matched} of the section's {len(cell_ids)} cells "
            f"(whose ids look like {cell_ids[0]!r})"
        )
    return values


def stack_embeddings(embeddings: Sequence[np.ndarray]) -> np.ndarray:
    if len(widths := sorted({embedding.shape[1] for embedding in embeddings})) > 1:
        raise InputError(f"the sections' embeddings differ in their number of dimensions: {widths}")
    return np.vstack(embeddings)


def _from_array(path: PathLike, cell_ids: Sequence[str]) -> np.ndarray:
    try:
        values = np.load(path).astype(np.float32)
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not an array of numbers") from error
    if values.ndim != 2 or len(values) != len(cell_ids):
        raise InputError(
            f"{path} has the shape {values.shape}, but {len(cell_ids)} cells passed QC. An array must follow "
            "the rows of results/sections/; a table with a `cell_id` column may have any cells in any order."
        )
    return values


def _from_table(path: PathLike, cell_ids: Sequence[str]) -> np.ndarray:
    if Path(path).suffix.lower() == ".parquet":
        table = pd.read_parquet(path)
        table = table.set_index("cell_id") if "cell_id" in table else table
        if table.index.name is None and isinstance(table.index, pd.RangeIndex):
            raise InputError(f"{path} has no `cell_id` column")
        if text := list(table.select_dtypes(exclude="number")):
            raise InputError(f"{path}: the column `{text[0]}` does not hold numbers")
    else:
        rows = read_rows(path, ["cell_id"], (), None)
        position = rows.columns.index("cell_id")
        with about(str(path)):
            numbers = {name: rows.numbers(name) for name in rows.columns if name != "cell_id"}
        table = pd.DataFrame(numbers, [cells[position] for cells in rows.cells], dtype=float)
    table.index = table.index.astype(str)
    if table.index.has_duplicates:
        raise InputError(f"{path} lists the cell {table.index[table.index.duplicated()][0]!r} twice")
    return table.reindex(cell_ids).to_numpy(float, na_value=np.nan)
