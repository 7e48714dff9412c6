"""Which vendor wrote a folder, judged by the files present. Opens none of them."""

from dataclasses import dataclass
from pathlib import Path

from stormwall.errors import InputError
from stormwall.io.files import PathLike


@dataclass(frozen=True)
class Layout:
    platform: str
    matrix: Path
    cells: Path


# Per platform: the names that the count matrix and the table of positions may have, best first.
_PLATFORMS = {
    "xenium": (
        ("*cell_feature_matrix.h5", "cell_feature_matrix"),
        ("cells.parquet", "*_cells.parquet", "cells.csv*", "*_cells.csv*"),
    ),
    "cosmx": (("*exprMat_file.csv*",), ("*metadata_file.csv*",)),
    "merscope": (("*cell_by_gene*.csv*",), ("*cell_metadata*.csv*",)),
    "visium": (
        ("*filtered_feature_bc_matrix.h5", "filtered_feature_bc_matrix", "*raw_feature_bc_matrix.h5"),
        ("spatial/*tissue_positions.parquet", "spatial/*tissue_positions.csv*", "spatial/*_list.csv*"),
    ),
}


def find_layout(folder: PathLike, bin_um: int = 8) -> Layout:
    folder = _innermost(Path(folder), bin_um)
    for platform, (matrices, tables) in _PLATFORMS.items():
        if matrix := _first(folder, matrices):
            if cells := _first(folder, tables):
                return Layout(platform, matrix, cells)
            raise InputError(f"{folder} has {matrix.name} but no positions ({' or '.join(tables)})")
    expected = ", ".join(matrices[0] for matrices, _ in _PLATFORMS.values())
    raise InputError(f"{folder} has no count matrix (one of {expected})")


def files_read(path: PathLike, bin_um: int = 8) -> list[str]:
    """The files to watch for changes: a folder's own time stamp misses an edit inside it."""
    try:
        layout = find_layout(path, bin_um)
    except InputError:
        return [str(path)]
    matrix = sorted(layout.matrix.glob("*.*")) if layout.matrix.is_dir() else [layout.matrix]
    return [str(file) for file in (*matrix, layout.cells)]


def _innermost(folder: Path, bin_um: int) -> Path:
    for level in ("outs", "binned_outputs"):
        if (folder / level).is_dir():
            folder /= level
    if bins := sorted(folder.glob("square_*um")):
        wanted = folder / f"square_{bin_um:03d}um"
        if wanted not in bins and len(bins) > 1:
            names = ", ".join(option.name for option in bins)
            raise InputError(f"{folder} has no {wanted.name}. Give the path of one of {names}.")
        return wanted if wanted in bins else bins[0]
    return folder


def _first(folder: Path, patterns: tuple[str, ...]) -> Path | None:
    for pattern in patterns:
        found = sorted(file for file in folder.glob(pattern) if not file.name.startswith("."))
        if len({file.name.removesuffix(".gz") for file in found}) > 1:
            raise InputError(
                f"{folder} has both {found[0].name} and {found[-1].name}: keep one section in it"
            )
        if found:
            return found[0]
    return None
