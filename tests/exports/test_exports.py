import csv
import json
from importlib import metadata

import anndata
import numpy as np
import pandas as pd
import pytest
import shapely
from packaging.version import Version
from scipy import sparse

from stormwall.exports import qupath, tenx
from stormwall.exports.annotated import add_graph, add_layers
from stormwall.exports.folders import image_frame, spot_frame, write_cell_folder
from stormwall.exports.layers import Layer, cell_layers, spot_layers
from stormwall.graph.spatial import spatial_graph
from stormwall.histology.alignment import Alignment
from stormwall.io.spots import pool_bins

FORMULA = '=HYPERLINK("x"), ü'


@pytest.fixture
def section():
    """A 40 x 40 grid at 10 µm: a disc of radius 100 µm inside other tissue, and a hole in one corner."""
    xy = np.mgrid[:40, :40].reshape(2, -1).T * 10.0
    xy = xy[np.hypot(*(xy - 60).T) > 45]
    ids = ["NA", *(f"{row:04d}" for row in range(1, len(xy)))]
    obs = pd.DataFrame({"motif": "theirs"}, index=ids)
    counts = sparse.csr_matrix(np.arange(2 * len(xy), dtype=np.float32).reshape(-1, 2))
    uns = {"platform": "h5ad", "microns_per_unit": 0.5}
    return anndata.AnnData(counts, obs=obs, obsm={"spatial": xy}, uns=uns)


def disc_layer(section):
    inside = np.hypot(*(section.obsm["spatial"] - 250).T) <= 100
    return Layer.of(pd.Series(np.where(inside, "001", FORMULA)), {"001": "#FF8000"})


def shapes(features):
    return {f["properties"]["name"]: shapely.geometry.shape(f["geometry"]) for f in features}


def test_regions_follow_the_labels_and_leave_holes(section):
    found = shapes(qupath.Regions(section.obsm["spatial"]).annotations(disc_layer(section), lambda xy: xy))
    disc, rest = found["001"], found[FORMULA]
    assert disc.is_valid and rest.is_valid
    assert disc.area == pytest.approx(np.pi * 100**2, rel=0.03)
    assert disc.centroid.distance(shapely.Point(250, 250)) < 3
    assert disc.intersection(rest).area < 1
    assert not rest.contains(shapely.Point(60, 60))
    assert rest.contains(shapely.Point(0, 390))


def test_a_single_row_of_spots_keeps_its_region():
    rows, columns = np.mgrid[:12, :12].reshape(2, -1)
    xy = np.column_stack([columns + rows % 2 / 2, rows * np.sqrt(3) / 2]) * 100
    labels = np.select([rows < 5, rows == 5], ["Mal", "Bdy"], "nMal")
    found = shapes(
        qupath.Regions(xy, qupath.SPOT_REACH).annotations(Layer.of(pd.Series(labels)), lambda p: p)
    )
    assert all(found[label].contains(shapely.Point(point)) for point, label in zip(xy, labels, strict=True))
    assert len(found["Bdy"].geoms) == 1


def test_a_folder_keeps_ids_counts_and_text(section, tmp_path):
    layers = {"motif": disc_layer(section)}
    add_layers(section, layers)
    add_graph(section, spatial_graph(section.obsm["spatial"], 4).adjacency(), 4)
    write_cell_folder(tmp_path, section, layers, Alignment(np.array([[0, 2, 5], [2, 0, 0]])))

    stored = anndata.read_h5ad(tmp_path / "cells.h5ad")
    assert list(stored.obs_names[:2]) == ["NA", "0001"]
    assert stored.X[1, 1] == 3
    assert set(stored.obs["motif_input"]) == {"theirs"}
    assert (
        dict(zip(stored.obs["motif"].cat.categories, stored.uns["motif_colors"], strict=True))["001"]
        == "#FF8000"
    )
    assert stored.obsp["spatial_connectivities"][0, 1] == 1
    assert stored.obsp["spatial_distances"][0, 1] == 10

    with (tmp_path / "xenium_explorer_motif.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == ["cell_id", "group", "color"]
    assert [row[0] for row in rows] == list(section.obs_names)
    assert {row[1] for row in rows} == {"001", f"'{FORMULA}"}

    point = json.loads((tmp_path / "qupath_cells.geojson").read_text())["features"][1]
    assert point["geometry"]["coordinates"] == [25, 0]
    assert (point["properties"]["name"], point["properties"]["objectType"]) == ("0001", "detection")
    disc = json.loads((tmp_path / "qupath_motif.geojson").read_text())["features"][0]
    assert disc["properties"]["classification"] == {"name": "001", "color": [255, 128, 0]}
    assert shapely.geometry.shape(disc["geometry"]).centroid.distance(shapely.Point(505, 500)) < 6


def test_pixels_are_those_of_the_image_at_hand(section, tmp_path):
    point = np.array([[85.0, 17.0]])
    assert image_frame(section, tmp_path, None).pixels(point).tolist() == [[170, 34]]
    section.uns["platform"] = "xenium"
    np.testing.assert_allclose(image_frame(section, tmp_path, None).pixels(point), [[400, 80]])
    (tmp_path / "matrix.csv").write_text("2,0,100\n0,2,0\n0,0,1\n")
    np.testing.assert_allclose(
        image_frame(section, tmp_path, tmp_path / "matrix.csv").pixels(point), [[150, 40]]
    )
    section.obsm["pixels"] = section.obsm["spatial"][:, ::-1] * 3 + 7
    np.testing.assert_allclose(spot_frame(section).pixels(point), [[58, 262]])


def test_empty_layers_are_left_out_and_effectors_stand_out():
    cells = pd.DataFrame({"motif": ["M10", "M2", "M2"], "domain": None})
    types = pd.DataFrame({"cell_type": ["unassigned"] * 3})
    barrier = pd.DataFrame({"layer": ["core", "barrier", "barrier"], "effector": [False, False, True]})
    layers = cell_layers(cells, types, barrier, {"motif": {}})
    assert list(layers) == ["motif", "barrier"]
    assert layers["motif"].names == ["M2", "M10"]
    assert list(layers["barrier"].labels) == ["core", "barrier", "effector"]


def test_loupe_gets_each_spots_leading_type_by_barcode():
    locations = pd.DataFrame({"barcode": ["A-1", "C-1", "G-1"], "location": "Mal", "cluster": "C0"})
    shares = pd.DataFrame({"barcode": ["C-1", "A-1"], "T": [0.7, 0.1], "Tumor": [0.3, 0.9]})
    table = tenx.loupe_categories(locations["barcode"], spot_layers(locations, shares))
    assert list(table.columns) == ["Barcode", "location", "cluster", "leading_type"]
    assert table["leading_type"].tolist() == ["Tumor", "T", "unassigned"]


def test_pooled_labels_return_to_the_inputs_own_bins():
    grid = np.mgrid[:42, :42].reshape(2, -1).T
    obs = pd.DataFrame(grid, columns=["array_col", "array_row"], index=[f"bin_{c}_{r}" for c, r in grid])
    obsm = {"spatial": grid * 8.0, "pixels": grid * 30.0}
    bins = anndata.AnnData(
        sparse.csr_matrix(np.ones((len(grid), 1))), obs=obs, obsm=obsm, uns={"pitch_um": 8}
    )
    kept = pool_bins(bins, 7).obs.iloc[1:]
    labels = pd.DataFrame({"Barcode": kept.index, "block": kept["array_col"].to_numpy()})
    spread = tenx.spread_over_bins(labels, bins, 56).set_index("Barcode")["block"]
    assert len(spread) == 42**2 - 49
    assert "bin_6_6" not in spread
    assert (spread == obs.loc[spread.index, "array_col"] // 7).all()


def test_a_spatialdata_store_joins_its_table_to_its_circles(section, tmp_path):
    installed = next(iter(metadata.distributions(name="spatialdata")), None)
    if not installed or Version(installed.version) < Version("0.9"):
        pytest.skip("spatialdata 0.9 or later is not installed")
    from spatialdata import read_zarr

    layers = {"motif": disc_layer(section)}
    add_layers(section, layers)
    section.obs["cell area"] = 1.0
    write_cell_folder(tmp_path, section, layers, Alignment(np.eye(2, 3)), spatialdata=True)
    store = read_zarr(tmp_path / "cells.zarr")
    assert list(store["table"].obs["element_id"]) == list(store["cells"].index) == list(section.obs_names)
    assert store["cells"].geometry["0001"].coords[0] == (0, 10)
    assert store["table"].X[1, 1] == 3
