import json

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from stormwall.histology.biomarkers import BIOMARKERS, map_biomarkers, patient_means, with_composite
from stormwall.histology.class_map import ClassMap
from stormwall.histology.classes import CLASSES
from stormwall.histology.exports import write_geojson

MAPS = arrays(np.int8, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(-1, 3))


def measure(*rows):
    return map_biomarkers(np.array([[".BIVT".index(letter) - 1 for letter in row] for row in rows]), 40)


def test_a_drawn_map():
    values = measure(
        "TTBBI.B",
        "TTBBI..",
        "TTIVV..",
        "TTVVV..",
    )
    assert values == pytest.approx(
        {
            "barrier_fraction": 5 / 21,
            "immune_fraction": 3 / 21,
            "vascular_fraction": 5 / 21,
            "tumor_fraction": 8 / 21,
            "barrier_tumor_interface": 2 / 4,
            "barrier_continuity": 4 / 5,
            "barrier_thickness_um": (80 * 80 + 40 * 40) / (80 + 40),
            "immune_exclusion": 2 / 3,
        }
    )


@pytest.mark.parametrize("width", [1, 2, 3, 6])
def test_a_band_is_as_thick_as_it_is_wide(width):
    values = measure(*["TT" + "B" * width + "II"] * 15)
    assert (values["barrier_thickness_um"], values["immune_exclusion"]) == (40 * width, 1)


def test_immune_tissue_inside_the_barrier_or_far_away_is_not_excluded():
    assert measure("TTIIBBVVVVVVVVII")["immune_exclusion"] == 0


def test_what_a_map_lacks_is_not_defined():
    values = measure("VVII")
    assert [name for name, value in values.items() if np.isnan(value)] == BIOMARKERS[4:8]


@given(MAPS)
def test_glass_and_turning_change_nothing(classes):
    values = pd.Series(map_biomarkers(classes, 40))
    pd.testing.assert_series_equal(
        pd.Series(map_biomarkers(np.pad(classes, 2, constant_values=-1), 40)), values
    )
    # Exclusion is left out here, since equally near tumour windows may be taken in another order.
    np.testing.assert_allclose(pd.Series(map_biomarkers(np.rot90(classes), 40))[:-1], values[:-1])


def test_the_composite_is_standardised_over_slides_and_averaged_per_patient():
    slides = pd.DataFrame(
        {"patient": list("aab"), "barrier_fraction": [0.1, 0.2, 0.3], "immune_exclusion": [0.5, 0, 1]}
    )
    slides = slides.reindex(columns=["patient", *BIOMARKERS]).assign(slide=["a1", "a2", "b1"])
    assert with_composite(slides)["barrier_composite"].tolist() == pytest.approx([-0.5, -0.5, 1])
    patients = patient_means(with_composite(slides, exclusion_sign=-1))
    np.testing.assert_allclose(
        patients[["slides", "immune_exclusion", "barrier_composite"]], [[2, -0.25, -0.5], [1, -1, 1]]
    )


@given(MAPS)
def test_the_geojson_covers_exactly_each_class(tmp_path_factory, classes):
    path = tmp_path_factory.mktemp("map") / "map.geojson"
    write_geojson(ClassMap(classes, classes, classes, 40, 80), path)
    painted, (rows, columns) = np.full(classes.shape, -1), np.indices(classes.shape)
    for feature in json.loads(path.read_text())["features"]:
        outline = shapely.geometry.shape(feature["geometry"])
        assert outline.is_valid
        inside = shapely.contains_xy(outline, 80 * columns + 40, 80 * rows + 40)
        painted[inside] = CLASSES.index(feature["properties"]["classification"]["name"])
    assert np.array_equal(painted, classes)
