"""Spot sections: Space Ranger folders, Visium HD bins and .h5ad files, on a lattice and after QC."""

import logging
import re
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from stormwall.errors import InputError
from stormwall.graph.lattice import grid_pitch, is_hexagonal, lattice_adjacency
from stormwall.io.expression import row_totals
from stormwall.io.files import PathLike
from stormwall.io.genes import annotate_genes
from stormwall.io.sections import read_section, sum_repeated_genes

log = logging.getLogger(__name__)

VISIUM_PITCH_UM = 100.0
MIN_SPOTS = 30
_ARRAY = ["array_col", "array_row"]
_PIXELS = ["pxl_col_in_fullres", "pxl_row_in_fullres"]
_PLAUSIBLE_PITCH_UM = (40, 500)


def read_spots(
    path: PathLike,
    positions: pd.DataFrame,
    microns_per_unit: float | None = None,
    min_genes: int = 200,
    min_spots: int = 3,
    pool_um: float = 55,
) -> AnnData:
    """Raw counts after QC, with symbols as var_names and each gene's place in var.

    obsm["spatial"] is in µm, obsm["pixels"] on the full-size image, and obsp["lattice"] joins neighbours.
    """
    spots = read_placed(path, microns_per_unit)
    values = spots.X.data
    if not np.isfinite(values).all() or (values < 0).any() or (values != np.round(values)).mean() > 0.5:
        raise InputError('copy number needs raw counts, in X or in layers["counts"]; these are not counts')
    if (bins_per_side := int(pool_um / spots.uns["pitch_um"] + 0.5)) > 1:
        spots = pool_bins(spots, bins_per_side)
    spots.var = annotate_genes(spots.var, positions)
    spots = sum_repeated_genes(spots)
    spots.obsp["lattice"] = lattice_adjacency(_regular_grid(spots))
    spots.uns["grid"] = "hexagonal" if is_hexagonal(spots.obsp["lattice"]) else "square"
    spots.uns["spots_read"] = spots.n_obs
    return _filter(spots, min_genes, min_spots)


def read_placed(path: PathLike, microns_per_unit: float | None = None, values: bool = True) -> AnnData:
    """The spots under the tissue, with positions in µm and in pixels."""
    spots = read_section(path, microns_per_unit, values)
    if spots.uns["platform"] not in ("visium", "h5ad") or not spots.n_vars:
        raise InputError(f"{path} is neither a Space Ranger folder nor an .h5ad file with counts")
    keep = np.isfinite(spots.obsm["spatial"]).all(axis=1)
    if "in_tissue" in spots.obs:
        keep &= ~spots.obs["in_tissue"].astype(str).isin(["0", "0.0", "False"]).to_numpy()
    if keep.sum() < MIN_SPOTS:
        raise InputError(f"only {keep.sum()} spots lie under the tissue, and a boundary needs {MIN_SPOTS}")
    spots = spots if keep.all() else spots[keep].copy()

    as_given = spots.obsm["spatial"] / spots.uns["microns_per_unit"]
    if spots.uns["platform"] == "h5ad" and microns_per_unit is None:
        spots.uns["microns_per_unit"] = _infer_scale(spots)
        spots.obsm["spatial"] = as_given * spots.uns["microns_per_unit"]
    has_pixels = set(_PIXELS) <= set(spots.obs)
    spots.obsm["pixels"] = spots.obs[_PIXELS].to_numpy(float) if has_pixels else as_given
    spread_um, spread_px = (np.linalg.norm(spots.obsm[key].std(axis=0)) for key in ("spatial", "pixels"))
    spots.uns.update(
        microns_per_pixel=float(spread_um / spread_px), pitch_um=grid_pitch(spots.obsm["spatial"])
    )
    return spots


def _infer_scale(spots: AnnData) -> float:
    """An .h5ad file does not state its unit."""
    pitch = grid_pitch(spots.obsm["spatial"])
    if bin_name := re.match(r"s_(\d{3})um_", spots.obs_names[0]):
        return int(bin_name[1]) / pitch
    if is_hexagonal(lattice_adjacency(_regular_grid(spots))):
        log.info("A hexagonal grid: taking Visium's pitch of %g µm as the scale", VISIUM_PITCH_UM)
    elif _PLAUSIBLE_PITCH_UM[0] <= pitch <= _PLAUSIBLE_PITCH_UM[1]:
        log.info("A square grid with a pitch of %.4g: taking coordinates as µm", pitch)
        return 1.0
    else:
        log.warning("Spots lie %.4g units apart; assuming 100 µm. Set `microns_per_unit` if not.", pitch)
    return VISIUM_PITCH_UM / pitch


def _regular_grid(spots: AnnData) -> np.ndarray:
    """Visium's array indices where they exist, since they are free of any distortion; else the positions."""
    if set(_ARRAY) <= set(spots.obs):
        array = spots.obs[_ARRAY].to_numpy(float)
        if len(np.unique(array.sum(axis=1) % 2)) == 1 and len(np.unique(array, axis=0)) == len(array):
            return array * [0.5, np.sqrt(3) / 2]
    return spots.obsm["spatial"]


def pool_bins(bins: AnnData, per_side: int) -> AnnData:
    """Sum square blocks of bins. A block lies at its full centre, so the grid stays regular at the edge."""
    if set(_ARRAY) <= set(bins.obs):
        array = bins.obs[_ARRAY].to_numpy(float)
    else:
        array = (bins.obsm["spatial"] - bins.obsm["spatial"].min(axis=0)) / bins.uns["pitch_um"] + 0.5
    blocks, block_of = np.unique((array // per_side).astype(int), axis=0, return_inverse=True)
    if len(blocks) < MIN_SPOTS:
        raise InputError(f"its bins pool into {len(blocks)} spots, and a boundary needs {MIN_SPOTS}")
    summing = sparse.csr_matrix((np.ones(bins.n_obs, np.float32), (block_of.ravel(), np.arange(bins.n_obs))))
    centers = np.column_stack([blocks * per_side + (per_side - 1) / 2, np.ones(len(blocks))])
    design = np.column_stack([np.floor(array), np.ones(bins.n_obs)])
    obsm = {key: centers @ np.linalg.lstsq(design, bins.obsm[key])[0] for key in ("spatial", "pixels")}
    pitch = bins.uns["pitch_um"] * per_side
    names = [f"s_{round(pitch):03d}um_{row:05d}_{column:05d}-1" for column, row in blocks]
    obs = pd.DataFrame(blocks, columns=_ARRAY, index=names).assign(bins=summing.getnnz(axis=1))
    log.info("Pooled %d bins into %d spots of %.0f µm", bins.n_obs, len(blocks), pitch)
    return AnnData(summing @ bins.X, obs=obs, var=bins.var, obsm=obsm, uns={**bins.uns, "pitch_um": pitch})


def _filter(spots: AnnData, min_genes: int, min_spots: int) -> AnnData:
    spots.X.eliminate_zeros()
    detected = spots.X.getnnz(axis=1)
    keep = detected >= max(min_genes, 1)
    if keep.sum() < MIN_SPOTS:
        raise InputError(
            f"only {keep.sum()} of {len(keep)} spots have {min_genes} genes (`boundary.qc.min_genes`; the "
            f"median is {np.median(detected):.0f}), and a boundary needs {MIN_SPOTS}"
        )
    spots = spots[keep, spots.X[keep].getnnz(axis=0) >= max(min_spots, 1)].copy()
    spots.obs["total_counts"] = row_totals(spots.X)
    log.info("Kept %d of %d spots, and %d genes", spots.n_obs, len(keep), spots.n_vars)
    return spots


def assemble_space_ranger(matrix: PathLike, spatial_archive: PathLike, folder: PathLike) -> None:
    """Lay out a count matrix and its spatial.tar.gz, as 10x Genomics publishes them, as one folder."""
    target = Path(folder) / "spatial"
    target.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(matrix, target.with_name("filtered_feature_bc_matrix.h5"))
    try:
        with tarfile.open(spatial_archive) as archive:
            for member in archive:
                if member.isfile():
                    with (target / Path(member.name).name).open("wb") as file:
                        shutil.copyfileobj(archive.extractfile(member), file)  # type: ignore[misc, arg-type]
    except (tarfile.TarError, EOFError) as error:
        raise InputError(f"{spatial_archive} is not a sound tar archive ({error})") from error
