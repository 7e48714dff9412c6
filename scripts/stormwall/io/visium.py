"""Space Ranger folders of every version, and Visium HD bins."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

from stormwall.errors import InputError
from stormwall.io.files import PathLike
from stormwall.io.layouts import find_layout
from stormwall.io.positions import place
from stormwall.io.tenx import read_matrix

_POSITION_COLUMNS = [
    "barcode",
    "in_tissue",
    "array_row",
    "array_col",
    "pxl_row_in_fullres",
    "pxl_col_in_fullres",
]
_PIXELS = ["pxl_col_in_fullres", "pxl_row_in_fullres"]
_SPOT_PITCH_UM = 100.0


def read_visium(folder: PathLike, bin_um: int = 8, values: bool = True) -> AnnData:
    """Spots under the tissue, with `obsm["spatial"]` in µm and `obsm["pixels"]` on the full-size image."""
    layout = find_layout(folder, bin_um)
    if layout.platform != "visium":
        raise InputError(f"{folder} holds {layout.platform} output, not Space Ranger's")
    positions = _read_positions(layout.cells)
    spots = read_matrix(layout.matrix, values)
    spots = place(spots, positions, _PIXELS[0], _PIXELS[1], ("in_tissue", "array_row", "array_col"))
    if len(lost := spots.obs_names[spots.obs["in_tissue"].isna()]):
        raise InputError(f"{len(lost):,} barcodes (such as {lost[0]}) are not in {layout.cells.name}")
    if layout.matrix.name.endswith("raw_feature_bc_matrix.h5"):
        spots = spots[spots.obs["in_tissue"] == 1].copy()
    factors = {}
    for file in layout.cells.parent.glob("*scalefactors_json.json"):
        factors = json.loads(file.read_text())
    if layout.cells.suffix == ".parquet" and "microns_per_pixel" not in factors:
        raise InputError("Visium HD needs spatial/scalefactors_json.json with `microns_per_pixel`")
    is_hd = "bin_size_um" in factors or layout.cells.suffix == ".parquet"
    scale = factors["microns_per_pixel"] if is_hd else _scale_from_pitch(positions)
    spots.obsm["pixels"] = spots.obsm["spatial"]
    spots.obsm["spatial"] = spots.obsm["pixels"] * scale
    spots.uns.update(microns_per_pixel=float(scale), scalefactors=factors)
    return spots


def _read_positions(path: Path) -> pd.DataFrame:
    if path.suffix == ".parquet":
        return pd.read_parquet(path).set_index("barcode")
    # Users rename the file with a header to the one without, so its name says nothing.
    table = pd.read_csv(path, names=_POSITION_COLUMNS, dtype=str, index_col="barcode")
    return table[table["in_tissue"] != "in_tissue"].apply(pd.to_numeric)


def _scale_from_pitch(positions: pd.DataFrame) -> float:
    """Fit pixels to the hexagonal array, however it is turned or mirrored."""
    array_um = _SPOT_PITCH_UM * positions[["array_col", "array_row"]].to_numpy() * [0.5, np.sqrt(3) / 2]
    pixels = positions[_PIXELS].to_numpy()
    return float(np.linalg.norm(array_um.std(axis=0)) / np.linalg.norm(pixels.std(axis=0)))
