"""Simulated Visium sections: two tumour clones behind a fibrous rim, at uneven sequencing depth."""

import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from PIL import Image
from scipy import sparse
from scipy.spatial import KDTree

from stormwall.simulate.spot_profiles import RNA_CONTENT, STATES, TYPE_MARKERS, profiles, simulate_reference

PITCH_UM = 100.0
MARGIN_UM = 200.0
MICRONS_PER_PIXEL = 2.0
HIRES_SCALE = 0.5
# Relative numbers of cells. Tumour cells are added to these by position.
REGIONS = {
    "tumor": {"Fib-ASPN": 3, "Macro-SPP1": 3, "Endothelial": 2, "CD8-T": 0.5},
    "rim": {"Fib-ASPN": 9, "Macro-SPP1": 6, "Endothelial": 2, "Fib-SFRP2": 1, "CD8-T": 1},
    "stroma": {"Fib-SFRP2": 9, "Macro-FOLR2": 3, "Endothelial": 3, "CD8-T": 2, "CD4-T": 1, "B_plasma": 1},
    "epithelium": {"Epithelial": 15, "Fib-SFRP2": 2, "Macro-FOLR2": 1, "B_plasma": 1, "CD8-T": 1},
    "tls": {"B_plasma": 8, "CD4-T": 5, "CD8-T": 4, "Macro-FOLR2": 1, "Fib-SFRP2": 1},
}
# The colour between the nuclei, and the share of pixels that nuclei cover.
STAINS = {
    "tumor": ((196, 130, 190), 0.35),
    "rim": ((232, 140, 172), 0.10),
    "stroma": ((242, 186, 208), 0.04),
    "epithelium": ((222, 165, 205), 0.20),
    "tls": ((170, 125, 190), 0.55),
}


def simulate_visium(
    rows: int = 30,
    columns: int = 30,
    genes: int = 4000,
    tumor: bool = True,
    depth: float = 5000,
    tumor_radius: float = 0.3,
    seed: int = 0,
) -> AnnData:
    """One section on the hexagonal grid. Every section shares the genes of `profiles(genes)`.

    The truth is in obs (`region`, `clone`, `outline_distance` in µm, negative inside), in
    obsm["cell_counts"] (cells per type), in one layer of UMIs per cell type, and in uns["outline"].
    `tumor_radius` is a share of the section's shorter side.
    """
    rng = np.random.default_rng(seed)
    row, column = np.divmod(np.arange(rows * columns), columns)
    column = 2 * column + row % 2
    xy = MARGIN_UM + PITCH_UM * np.column_stack([column / 2, row * np.sqrt(3) / 2])
    extent = np.ptp(xy, axis=0)
    unit = (xy - MARGIN_UM) / extent

    center = MARGIN_UM + extent * (0.58, 0.5)
    outline, distance = _lobed_outline(xy, center, tumor_radius * extent.min(), rng)
    if not tumor:
        outline, distance = np.empty((0, 2)), np.full(len(xy), np.inf)
    region = np.select(
        [distance < 0, distance < 150, np.hypot(*(unit - (0.85, 0.08)).T) < 0.15, unit[:, 0] < 0.17],
        ["tumor", "rim", "tls", "epithelium"],
        "stroma",
    )
    clone = np.where(xy[:, 1] < center[1], "Clone-A", "Clone-B")

    shares = pd.DataFrame(REGIONS).reindex(list(STATES)).fillna(0).T.loc[region].to_numpy()
    # A spot is 55 µm wide, so one that the outline crosses holds both sides.
    purity = np.clip(0.5 - distance / 55, 0, 1) * rng.beta(16, 4, len(xy))
    shares = shares / shares.sum(axis=1, keepdims=True) * (1 - purity)[:, None]
    shares[np.arange(len(xy)), pd.Index(STATES).get_indexer(clone)] += purity
    cells = rng.multinomial(rng.integers(6, 11, len(xy)), shares)

    source = profiles(genes)
    type_of_state = np.array([cell_type for cell_type, _ in STATES.values()])
    rna = cells * np.array([RNA_CONTENT[cell_type] for cell_type in type_of_state])
    rna *= (depth * _uneven_capture(unit, rng) / np.median(rna.sum(axis=1)))[:, None]
    noise = rng.gamma(10, 1 / 10, (len(xy), genes)).astype(np.float32)
    layers, cell_counts = {}, {}
    for cell_type in TYPE_MARKERS:
        own = type_of_state == cell_type
        rate = rna[:, own] @ source.expression.to_numpy()[:, own].T
        layers[cell_type] = sparse.csr_matrix(rng.poisson(rate * noise).astype(np.int32))
        cell_counts[cell_type] = cells[:, own].sum(axis=1)

    obs = pd.DataFrame(
        {
            "array_row": row,
            "array_col": column,
            "region": pd.Categorical(region),
            "clone": pd.Categorical(np.where(distance < 0, clone, "none")),
            "outline_distance": distance,
        },
        index=[f"SPOT{i:05d}-1" for i in range(len(xy))],
    )
    return AnnData(
        sum(layers.values()),
        obs=obs,
        var=pd.DataFrame(index=source.expression.index),
        obsm={"spatial": xy, "cell_counts": pd.DataFrame(cell_counts, index=obs.index)},
        layers=layers,
        uns={"outline": outline},
    )


def _lobed_outline(
    xy: np.ndarray, center: np.ndarray, radius: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A closed curve, and each point's distance to it, negative inside."""
    phases = rng.uniform(0, 2 * np.pi, 2)

    def reach(angle: np.ndarray) -> np.ndarray:
        return radius * (1 + 0.12 * np.sin(2 * angle + phases[0]) + 0.1 * np.sin(3 * angle + phases[1]))

    angle = np.linspace(0, 2 * np.pi, 720, endpoint=False)
    outline = center + reach(angle)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    dx, dy = (xy - center).T
    return outline, KDTree(outline).query(xy)[0] * np.sign(np.hypot(dx, dy) - reach(np.arctan2(dy, dx)))


def _uneven_capture(unit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Capture efficiency that varies about tenfold over the slide, whatever the tissue."""
    waves = np.sin(unit @ rng.normal(0, 5, (2, 4)) + rng.uniform(0, 2 * np.pi, 4)).sum(axis=1)
    return np.exp(0.55 * (waves - waves.mean()) / waves.std() + rng.normal(0, 0.2, len(unit)))


def stained_image(section: AnnData, microns_per_pixel: float, seed: int = 0) -> Image.Image:
    """An H&E-like picture: each region has its own colour and density of nuclei."""
    rng = np.random.default_rng(seed)
    xy = section.obsm["spatial"]
    width, height = np.ceil((xy.max(axis=0) + MARGIN_UM) / microns_per_pixel).astype(int)
    pixels = np.indices((height, width))[::-1].reshape(2, -1).T * microns_per_pixel
    gap, nearest = KDTree(xy).query(pixels)
    stains = [STAINS[region] for region in section.obs["region"]]
    rgb = np.array([color for color, _ in stains])[nearest]
    rgb[rng.random(len(rgb)) < np.array([density for _, density in stains])[nearest]] = (75, 45, 130)
    rgb[gap > 0.7 * PITCH_UM] = 245
    return Image.fromarray(rgb.reshape(height, width, 3).astype(np.uint8))


def write_space_ranger(section: AnnData, folder: Path, seed: int = 0) -> None:
    (folder / "spatial").mkdir(parents=True, exist_ok=True)
    counts = section.X
    with h5py.File(folder / "filtered_feature_bc_matrix.h5", "w") as file:
        for name, values in {
            "data": counts.data,
            "indices": counts.indices,
            "indptr": counts.indptr,
            "shape": counts.shape[::-1],
            "barcodes": section.obs_names.to_numpy("S"),
            "features/id": np.array([f"SIMG{i:011d}" for i in range(section.n_vars)], "S"),
            "features/name": section.var_names.to_numpy("S"),
            "features/feature_type": np.full(section.n_vars, b"Gene Expression"),
        }.items():
            file[f"matrix/{name}"] = values
    x, y = (section.obsm["spatial"] / MICRONS_PER_PIXEL).round().astype(int).T
    positions = section.obs[["array_row", "array_col"]].assign(pxl_row_in_fullres=y, pxl_col_in_fullres=x)
    positions.insert(0, "in_tissue", 1)
    positions.to_csv(folder / "spatial/tissue_positions.csv", index_label="barcode")
    scales = {"spot_diameter_fullres": 65 / MICRONS_PER_PIXEL, "tissue_hires_scalef": HIRES_SCALE}
    (folder / "spatial/scalefactors_json.json").write_text(json.dumps(scales))
    stained_image(section, MICRONS_PER_PIXEL / HIRES_SCALE, seed).save(
        folder / "spatial/tissue_hires_image.png"
    )


def add_visium(
    folder: Path, seed: int = 0, sections: int = 2, rows: int = 24, columns: int = 22, genes: int = 4000
) -> dict[str, Any]:
    """Write sections, their reference, outlines and sheet into `folder`, and return the config for them."""
    folder = Path(folder).resolve()
    (folder / "visium/truth").mkdir(parents=True, exist_ok=True)
    source = profiles(genes)
    source.positions.to_csv(folder / "visium/gene_positions.tsv", sep="\t", index_label="gene")
    simulate_reference(source, seed=seed).write_h5ad(folder / "visium/reference.h5ad")
    sheet = []
    for number in range(1, sections + 1):
        sample = f"V{number}"
        section = simulate_visium(rows, columns, genes, seed=seed + number)
        section.write_h5ad(folder / f"visium/truth/{sample}.h5ad")
        write_space_ranger(section, folder / "visium" / sample, seed)
        ring = (section.uns["outline"] / MICRONS_PER_PIXEL).round(1).tolist()
        outline = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}}
        (folder / f"visium/{sample}.geojson").write_text(json.dumps(outline))
        sheet.append(
            {
                "sample": sample,
                "path": f"visium/{sample}",
                "patient": f"P{number}",
                "reference": "visium/reference.h5ad",
                "outline": f"visium/{sample}.geojson",
            }
        )
    pd.DataFrame(sheet).to_csv(folder / "spots.tsv", sep="\t", index=False)
    return {
        "spot_samples": str(folder / "spots.tsv"),
        "references": {"gene_positions": str(folder / "visium/gene_positions.tsv")},
        "histology": {"weights": {"resnet50": "random"}},
    }
