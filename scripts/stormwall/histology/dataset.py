"""The patches of all sections as one set, and its division into training, validation and test."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from stormwall.errors import InputError
from stormwall.io.tables import read_result


class PatchSet:
    """Pixels stay on disk. `table` has a row per patch: sample, patient, cell_id and class (an index)."""

    def __init__(self, arrays: Sequence[np.ndarray], table: pd.DataFrame) -> None:
        self.arrays, self.table = arrays, table.reset_index(drop=True)
        self.starts = np.cumsum([0, *map(len, arrays)])

    @classmethod
    def open(
        cls, pixels: Sequence[str | Path], labels: Sequence[str | Path], patients: Mapping[str, str]
    ) -> "PatchSet":
        table = pd.concat(map(read_result, labels))
        arrays = [np.load(path, mmap_mode="r") for path in pixels]
        return cls(arrays, table.assign(patient=table["sample"].map(patients)))

    def take(self, rows: np.ndarray) -> np.ndarray:
        sections = np.searchsorted(self.starts, rows, side="right") - 1
        return np.stack([self.arrays[s][row - self.starts[s]] for s, row in zip(sections, rows, strict=True)])

    def batches(self, rows: np.ndarray, size: int) -> Iterator[np.ndarray]:
        return (self.take(rows[start : start + size]) for start in range(0, len(rows), size))


def assign_splits(table: pd.DataFrame, by: str, validation: float, test: float, seed: int) -> np.ndarray:
    """Name each patch `train`, `validation` or `test`.

    By `patient`, nobody is in two of them. By `section`, test sections are held out whole, and validation
    patches are drawn by class from the training sections, where they overlap training patches.
    """
    rng = np.random.default_rng(seed)
    unit = table["patient" if by == "patient" else "sample"]
    names = rng.permutation(sorted(set(unit)))
    needed = 3 if by == "patient" else 2
    if len(names) < needed:
        raise InputError(
            f"training needs labelled patches from {needed} {by}s, and has them from {len(names)}"
        )
    tested = min(max(1, round(test * len(names))), len(names) - needed + 1)
    splits = np.where(unit.isin(names[:tested]), "test", "train").astype(object)
    if by == "patient":
        rest = names[tested:]
        splits[unit.isin(rest[: min(max(1, round(validation * len(rest))), len(rest) - 1)])] = "validation"
    else:
        for label in np.unique(table["class"]):
            rows = np.flatnonzero((splits == "train") & (table["class"] == label))
            splits[rng.choice(rows, round(validation * len(rows)), replace=False)] = "validation"
    return splits
