"""Cell types for every cell of a section: from the cohort's classifier, or from the user's table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from stormwall.errors import InputError
from stormwall.io.files import PathLike, atomic
from stormwall.io.labels import UNLABELLED
from stormwall.io.tables import read_table

FORMAT_VERSION = 1
BLOCK = 10_000


def standardize(values: sparse.csr_matrix, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    dense = values.toarray()
    dense -= mean
    dense /= sd
    return np.clip(dense, -10, 10, out=dense)


@dataclass(frozen=True)
class CellTyper:
    """A linear classifier on standardised log values. With no genes, it leaves every cell unassigned."""

    genes: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    weights: np.ndarray  # genes x types
    bias: np.ndarray
    types: np.ndarray

    @classmethod
    def empty(cls) -> "CellTyper":
        return cls(
            np.empty(0, str), np.empty(0), np.empty(0), np.empty((0, 0)), np.empty(0), np.empty(0, str)
        )

    def predict(self, values: sparse.csr_matrix, genes: pd.Index, min_confidence: float) -> pd.DataFrame:
        """`cell_type`, and as `confidence` the probability of the likeliest type."""
        columns, n = genes.get_indexer(self.genes), values.shape[0]
        if not len(columns) or (columns < 0).any():
            return pd.DataFrame({"cell_type": pd.Categorical([UNLABELLED] * n), "confidence": np.nan})
        best, confidence = np.empty(n, int), np.empty(n, np.float32)
        for start in range(0, n, BLOCK):
            rows = slice(start, start + BLOCK)
            logits = standardize(values[rows][:, columns], self.mean, self.sd) @ self.weights + self.bias
            best[rows], confidence[rows] = logits.argmax(axis=1), special.softmax(logits, axis=1).max(axis=1)
        names = np.append(self.types, UNLABELLED).astype(object)[
            np.where(confidence < min_confidence, -1, best)
        ]
        return pd.DataFrame({"cell_type": pd.Categorical(names), "confidence": confidence})

    def save(self, path: PathLike) -> None:
        with atomic(path) as partial:
            np.savez(partial, format_version=FORMAT_VERSION, **vars(self))

    @classmethod
    def load(cls, path: PathLike) -> "CellTyper":
        with np.load(path) as stored:
            if stored["format_version"] != FORMAT_VERSION:
                raise InputError(f"{path} was written by another version. Delete it and run again.")
            return cls(*(stored[name] for name in cls.__dataclass_fields__))


def read_type_table(path: PathLike) -> pd.DataFrame:
    """Read `cell_id`, `cell_type` (or Xenium Explorer's `group`) and perhaps `sample`."""
    aliases = {"group": "cell_type", "barcode": "cell_id"}
    return read_table(path, required=("cell_id", "cell_type"), optional=("sample",), aliases=aliases)


def types_from_table(path: PathLike, sample: str, cell_ids: pd.Index) -> pd.Categorical:
    """The types of one section's cells. Those that the table does not list are unassigned."""
    table = read_type_table(path)
    if "sample" in table:
        table = table[table["sample"] == sample]
    if (repeated := table["cell_id"].duplicated()).any():
        raise InputError(
            f"{path} lists the cell {table['cell_id'][repeated].iloc[0]} twice. "
            "A table for several sections needs a `sample` column."
        )
    types = table.set_index("cell_id")["cell_type"].reindex(cell_ids)
    if types.isna().all():
        raise InputError(f"{path} lists none of its cells (their ids look like {cell_ids[0]})")
    return pd.Categorical(types.where(types.notna() & (types != ""), UNLABELLED))
