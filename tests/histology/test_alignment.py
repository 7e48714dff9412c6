import numpy as np
import pandas as pd
import PIL.Image
import pytest

from stormwall.errors import InputError
from stormwall.histology import patches
from stormwall.histology.alignment import Alignment, read_alignment
from stormwall.histology.classes import class_of_motif
from stormwall.histology.section import place_cells, refuse_off_tissue, write_patches
from stormwall.io.images import open_image
from stormwall.simulate.histology import scan_section
from stormwall.simulate.tissue import simulate_section


@pytest.fixture(scope="module")
def section(tmp_path_factory):
    folder = tmp_path_factory.mktemp("section")
    tissue = simulate_section(600, depth=1)
    xy = tissue.obsm["spatial"]
    pixels, matrix = scan_section(xy, tissue.obs["cell_type"].to_numpy(), 117, True, 0, scale=0.27)
    PIL.Image.fromarray(pixels).save(folder / "he.png", compress_level=1)
    np.savetxt(folder / "matrix.csv", matrix, delimiter=",")
    cells = pd.DataFrame({"cell_id": tissue.obs_names, "x": xy[:, 0], "y": xy[:, 1], "class": 0})
    return open_image(folder / "he.png"), read_alignment(folder / "matrix.csv"), cells


def test_the_xenium_matrix_maps_he_pixels_to_morphology_pixels(tmp_path):
    # Morphology (x, y) = (2 * H&E y + 100, 2 * H&E x + 40), a mirror. H&E (30, 50) is morphology (200, 100).
    (tmp_path / "matrix.csv").write_text("0,2,100\n2,0,40\n0,0,1\n")
    alignment = read_alignment(tmp_path / "matrix.csv")
    np.testing.assert_allclose(alignment.pixels(np.array([[200, 100]]) * 0.2125), [[30, 50]])
    assert alignment.microns_per_pixel == pytest.approx(0.425)


def test_a_turned_and_mirrored_alignment_lands_every_cell_on_its_nucleus(section, tmp_path, monkeypatch):
    monkeypatch.setattr(patches, "BLOCK_PX", 256)
    labels, summary = write_patches(place_cells(*section, 40), tmp_path / "patches.npy", 80, 10_000, 0)
    centres = np.load(tmp_path / "patches.npy")[:, 39:41, 39:41, 0].mean(axis=(1, 2))
    assert len(labels) == 600 and summary["on_nuclei"]
    # In red light, the darkest cytoplasm is above 150.
    assert centres.max() < 150


@pytest.mark.parametrize(
    ("header", "unit"), [("x,y,he_x,he_y", 1), ("fixedX,fixedY,alignmentX,alignmentY", 0.2125)]
)
def test_landmarks_give_the_same_alignment(section, tmp_path, header, unit):
    _, alignment, cells = section
    xy = cells[["x", "y"]].to_numpy()[[0, 20, 300, 599]]
    np.savetxt(
        tmp_path / "a.csv", np.c_[xy / unit, alignment.pixels(xy)], delimiter=",", header=header, comments=""
    )
    np.testing.assert_allclose(read_alignment(tmp_path / "a.csv").matrix, alignment.matrix, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,0,0\n0,1,0\n", "three rows"),
        ("1,0,0\n0,1,0\n30,40,1\n", "0,0,1"),
        ("1,0,0\n0,0,0\n0,0,1\n", "stretches"),
        ("a,b\n1,2\n", "table of landmarks"),
        ("x,y,he_x,he_y\n0,0,0,0\n1,1,1,1\n2,2,2,2\n", "one line"),
        ("x,y,he_x,he_y\n0,0,0,0\n900,0,900,0\n0,900,0,900\n900,900,900,900\n450,450,650,450\n", "pair 5"),
    ],
)
def test_unusable_alignments_are_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_alignment(tmp_path / "a.csv")


def shifted(section, microns):
    image, alignment, cells = section
    return place_cells(image, Alignment(alignment.matrix + np.array([0, 0, microns / 0.27])), cells, 40)


def test_cells_off_the_tissue_are_refused_with_an_overlay(section, tmp_path):
    with pytest.raises(InputError, match="of the cells on stained tissue"):
        refuse_off_tissue(shifted(section, 90), 0.8, tmp_path / "overlay.jpg")
    assert (tmp_path / "overlay.jpg").exists()


def test_cells_on_tissue_but_off_their_nuclei_are_flagged(section, tmp_path):
    assert not write_patches(shifted(section, 5), tmp_path / "patches.npy", 80, 10_000, 0)[1]["on_nuclei"]


def test_roles_collapse_into_four_classes():
    rows = [
        ("motif", role, f"M{n}")
        for n, role in enumerate(["barrier", "effector", "immune", "vascular", "tumor"])
    ]
    roles = pd.DataFrame([*rows, ("cell_type", "tumor", "Tumor")], columns=["kind", "role", "label"])
    assert class_of_motif(roles) == {"M0": 0, "M1": 1, "M2": 1, "M3": 2, "M4": 3}
