from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stormwall.atlas.compartments import combine_sections, find_compartments
from stormwall.atlas.enrichment import interface_enrichment, neighborhood_enrichment
from stormwall.errors import InputError
from stormwall.graph.spatial import spatial_graph


@given(st.lists(st.sampled_from("abc"), min_size=2, max_size=7), st.integers(0, 999))
def test_moments_and_p_match_full_enumeration(labels, seed):
    rng, n = np.random.default_rng(seed), len(labels)
    edges = np.argwhere(np.triu(rng.random((n, n)) < 0.5, 1))
    ends = np.sort(np.array(list(permutations(labels)))[:, edges], axis=2)
    for row in neighborhood_enrichment(rng.random((n, 2)), edges, labels, 3000).itertuples():
        counts = (ends == sorted([row.motif_a, row.motif_b])).all(axis=2).sum(axis=1)
        z = (counts[0] - counts.mean()) / counts.std() if counts.std() else np.nan
        assert (row.observed, row.expected, row.z) == pytest.approx(
            (counts[0], counts.mean(), z), abs=1e-9, nan_ok=True
        )
        assert row.p == pytest.approx((counts >= counts[0]).mean(), abs=0.04)
        assert row.log2_ratio == pytest.approx(np.log2((counts[0] + 0.5) / (counts.mean() + 0.5)))


def test_enrichment_does_not_depend_on_cell_order():
    rng = np.random.default_rng(0)
    xy, labels, order = rng.random((500, 2)), rng.choice(list("abc"), 500), rng.permutation(500)
    first, second = (
        neighborhood_enrichment(p, spatial_graph(p).edges(), own)
        for p, own in [(xy, labels), (xy[order], labels[order])]
    )
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_the_interface_is_the_barrier_that_touches_each_tumour_motif():
    motifs = pd.Series(["t1", "b", "b", "e", "b", "t2", "t2", "x"])
    edges = np.c_[np.arange(7), np.arange(1, 8)]
    table = interface_enrichment(
        np.c_[np.arange(8), np.zeros(8)], edges, motifs, ["t1", "t2", "absent"], ["b"], ["e"]
    )
    joined = table[(table["observed"] > 0) & (table["motif_a"] <= table["motif_b"])]
    assert set(
        joined[["tumor_motif", "motif_a", "motif_b", "observed"]].itertuples(index=False, name=None)
    ) == {
        ("t1", "interface", "tumor", 1),
        ("t1", "interface", "non-interface", 1),
        ("t1", "effector", "non-interface", 2),
        ("t2", "interface", "tumor", 1),
        ("t2", "tumor", "tumor", 1),
        ("t2", "effector", "interface", 1),
        ("t2", "effector", "non-interface", 1),
        ("t2", "non-interface", "non-interface", 1),
    }


def test_sixteen_patients_at_the_floor_give_the_published_combined_p():
    sections = pd.DataFrame(
        {"patient": range(16), "motif_a": "a", "motif_b": "a", "z": 1.0, "log2_ratio": 1.0, "p": 1 / 301}
    )
    once, twice = (
        combine_sections(table, ["motif_a", "motif_b"])["p"].item()
        for table in (sections, pd.concat([sections] * 2))
    )
    assert once == pytest.approx(5.14e-23, rel=1e-3, abs=0)
    assert twice >= once


def test_motifs_that_share_a_region_form_a_compartment():
    rng = np.random.default_rng(0)
    xy = rng.random((3000, 2))
    labels = [f"{rng.choice(list('pq'))}{int(3 * x)}" for x in xy[:, 0]]
    table = neighborhood_enrichment(xy, spatial_graph(xy).edges(), labels, 10)
    found = find_compartments(table, "log2_ratio", 3)
    assert sorted(map(sorted, found.groupby("compartment")["motif"].agg(list))) == [
        ["p0", "q0"],
        ["p1", "q1"],
        ["p2", "q2"],
    ]
    assert found["join_height"][[0, 2, 4]].max() < found["join_height"][[1, 3]].min()


def test_the_most_labels_are_counted_and_more_are_refused():
    xy, edges = np.c_[np.arange(257), np.zeros(257)], np.c_[np.arange(256), np.arange(1, 257)]
    table = neighborhood_enrichment(xy[:256], edges[:255], np.arange(256), 5)
    assert (table["observed"] == ((table["motif_a"] - table["motif_b"]).abs() == 1)).all()
    with pytest.raises(InputError, match="up to 256 labels"):
        neighborhood_enrichment(xy, edges, np.arange(257), 5)
