"""Everything that is exported for one section, as one folder."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

from stormwall.exports import qupath, tenx
from stormwall.exports.annotated import write_h5ad
from stormwall.exports.layers import Layer, spacing
from stormwall.exports.zarr_store import write_spatialdata
from stormwall.histology.alignment import Alignment, read_alignment, xenium_pixel_size
from stormwall.io.files import PathLike


def image_frame(section: AnnData, source: PathLike, alignment: PathLike | None) -> Alignment:
    """From µm to the pixels of the aligned H&E, else of Xenium's morphology image, else the input's units."""
    if alignment:
        return read_alignment(Path(alignment), xenium_pixel_size(Path(source)))
    is_xenium = section.uns["platform"] == "xenium"
    unit = xenium_pixel_size(Path(source)) if is_xenium else section.uns["microns_per_unit"]
    return Alignment(np.eye(2, 3) / unit)


def spot_frame(spots: AnnData) -> Alignment:
    """From µm to the pixels of the full-size image."""
    design = np.column_stack([spots.obsm["spatial"], np.ones(spots.n_obs)])
    return Alignment(np.linalg.lstsq(design, spots.obsm["pixels"])[0].T)


def write_cell_folder(
    folder: Path, section: AnnData, layers: Mapping[str, Layer], frame: Alignment, spatialdata: bool = False
) -> None:
    for name, layer in layers.items():
        groups = tenx.explorer_groups(section.obs_names, layer)
        tenx.write_csv(groups, folder / f"xenium_explorer_{name}.csv")
    regions = {name: layer for name, layer in layers.items() if name != "cell_type"}
    _write_shared(folder, "cells", section, regions, frame, qupath.CELL_REACH, spatialdata)


def write_spot_folder(
    folder: Path, spots: AnnData, layers: Mapping[str, Layer], loupe: pd.DataFrame, spatialdata: bool = False
) -> None:
    tenx.write_csv(loupe, folder / "loupe.csv")
    _write_shared(folder, "spots", spots, layers, spot_frame(spots), qupath.SPOT_REACH, spatialdata)


def _write_shared(
    folder: Path,
    unit: str,
    section: AnnData,
    layers: Mapping[str, Layer],
    frame: Alignment,
    reach: float,
    spatialdata: bool,
) -> None:
    """The first of the `layers` classifies the points."""
    xy = np.asarray(section.obsm["spatial"], float)
    regions = qupath.Regions(xy, reach)
    for name, layer in layers.items():
        qupath.write_features(regions.annotations(layer, frame.pixels), folder / f"qupath_{name}.geojson")
    points = qupath.detections(section.obs_names, frame.pixels(xy), next(iter(layers.values())))
    qupath.write_features(points, folder / f"qupath_{unit}.geojson")
    write_h5ad(section, folder / f"{unit}.h5ad")
    if spatialdata:
        write_spatialdata(section, folder / f"{unit}.zarr", unit, spacing(xy) / 2)
