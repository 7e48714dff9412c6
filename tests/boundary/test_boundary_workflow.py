import tarfile
from pathlib import Path

import anndata
import pandas as pd
import pytest
import yaml

from stormwall.io.tables import read_result
from stormwall.simulate.visium import add_visium

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spot inputs")
    return folder, add_visium(folder, sections=1, rows=20, columns=18)


def agreement(workdir, folder, sample):
    table = read_result(workdir / f"results/spots/{sample}/locations.tsv").set_index("barcode")
    truth = anndata.read_h5ad(folder / "visium/truth/V1.h5ad").obs.loc[table.index]
    return ((table["location"] == "Mal") == (truth["region"] == "tumor")).mean()


def test_from_a_published_pair_of_files_to_the_panels(workflow, inputs, tmp_path):
    folder, config = inputs
    with tarfile.open(tmp_path / "spatial.tar.gz", "w:gz") as archive:
        archive.add(folder / "visium/V1/spatial", "spatial")
    row = {
        "sample": "Müller 1",
        "path": folder / "visium/V1/filtered_feature_bc_matrix.h5",
        "spatial": tmp_path / "spatial.tar.gz",
        "outline": folder / "visium/V1.geojson",
    }
    pd.DataFrame([row]).to_csv(tmp_path / "sheet.csv", index=False)
    config = config | {"spot_samples": "sheet.csv", "boundary": {"morphology": {"tile_px": 32}}}
    workflow(tmp_path, config, "check", "boundary", "figures")

    assert agreement(tmp_path, folder, "Müller 1") > 0.95
    call = read_result(tmp_path / "results/boundary/calls.tsv").iloc[0]
    assert (call["sample"], call["status"], call["morphology"]) == ("Müller 1", "boundary", True)
    assert call["outline_agreement"] >= 0.9
    for letter in "abcdefgh":
        assert "not_available" not in read_result(tmp_path / f"results/figures/cottrazm_2{letter}.tsv")
    medians = read_result(tmp_path / "results/figures/cottrazm_2b.tsv").set_index("location")["median"]
    assert medians["Mal"] > 3 * abs(medians["nMal"])


def test_the_papers_route(workflow, inputs, tmp_path):
    folder, config = inputs
    workflow(tmp_path, config | {"boundary": {"morphology": {"enabled": False}}}, "boundary", paper=True)
    table = read_result(tmp_path / "results/spots/V1/locations.tsv")
    assert set(table["location"]) == {"Mal", "Bdy", "nMal"}
    assert table["cnv_score"].equals(table["hmm_score"])
    assert agreement(tmp_path, folder, "V1") > 0.8


def test_the_example_plans_its_downloads(workflow, tmp_path):
    config = yaml.safe_load((ROOT / "config/examples/visium_breast.yaml").read_text())
    config["spot_samples"] = str(ROOT / config["spot_samples"])
    plan = workflow(tmp_path, config, "boundary", "--dry-run").stdout
    for needed in ("_spatial.tar.gz", "gencode.v38", "resnet50.safetensors", "call_boundary"):
        assert needed in plan
