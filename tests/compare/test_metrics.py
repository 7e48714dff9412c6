import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from stormwall.compare.fits import SectionFit
from stormwall.compare.metrics import coherence, random_derangements, recurrence, signature_r2
from stormwall.compare.scoring import Section, score_cohort
from stormwall.compare.summary import paired_tests


def test_signature_r2_is_the_planted_share_of_variance():
    rng = np.random.default_rng(0)
    embedding = rng.normal(size=(5000, 4))
    noise = rng.normal(size=5000)
    scores = np.column_stack([embedding[:, 0] + noise, 3 * embedding[:, 1] + noise, np.ones(5000)])
    assert signature_r2(embedding, scores, 0) == pytest.approx((0.5 + 0.9) / 2, abs=0.02)


def test_signature_r2_is_out_of_fold():
    rng = np.random.default_rng(0)
    assert signature_r2(rng.normal(size=(100, 50)), rng.normal(size=(100, 3)), 0) < 0
    assert np.isnan(signature_r2(rng.normal(size=(100, 2)), np.empty((100, 0)), 0))


def test_coherence_by_hand():
    ring = np.column_stack([np.arange(8), np.roll(np.arange(8), 1)])
    assert coherence(np.repeat([0, 1], 4), ring) == pytest.approx((6 / 8 - 0.5) / 0.5)
    assert coherence(np.tile([0, 1], 4), ring) == -1
    assert coherence(np.array([0, 0, 0, -1, 1, 1, 1, -1]), ring) == 1
    assert np.isnan(coherence(np.zeros(8, int), ring))


def profile_table(values):
    patients, motifs, genes = values.shape
    return pd.DataFrame(
        values.reshape(-1, genes), pd.MultiIndex.from_product([range(patients), range(motifs)])
    )


@given(st.integers(0, 1000))
def test_recurrence_follows_the_papers_formula_when_motifs_are_missing(seed):
    rng = np.random.default_rng(seed)
    table = profile_table(rng.normal(size=(4, 5, 6)) + rng.normal(size=(5, 6))).sample(15, random_state=seed)
    observed, _ = recurrence(table, 1, 0)
    for patient, value in observed.items():
        reference = table.drop(patient, level=0).groupby(level=1).mean()
        wins = []
        for motif, profile in table.loc[patient].iterrows():
            cosines = reference @ profile / np.linalg.norm(reference, axis=1)
            if motif in cosines:
                wins += list(cosines[motif] > cosines.drop(motif))
        assert value == pytest.approx(np.mean(wins))


def test_recurrence_is_one_for_shared_motifs_and_a_half_for_unrelated_ones():
    noise = np.random.default_rng(0).normal(size=(30, 10, 10))
    observed, null = recurrence(profile_table(np.eye(10) + 0.01 * noise), 500, 0)
    # A wrong reference loses to the right one, and beats half of the other eight.
    assert (observed == 1).all() and null.mean() == pytest.approx(4 / 9, abs=0.01)
    assert recurrence(profile_table(noise), 1, 0)[0].mean() == pytest.approx(0.5, abs=0.06)
    assert recurrence(profile_table(noise[:1]), 1, 0)[0].empty


def test_derangements_are_uniform():
    drawn, counts = np.unique(
        random_derangements(4, 9000, np.random.default_rng(0)), axis=0, return_counts=True
    )
    assert len(drawn) == 9 and (drawn != np.arange(4)).all() and abs(counts - 1000).max() < 120


def test_paired_tests_by_hand():
    ours = np.arange(1.0, 7.0)
    wide = pd.DataFrame({"stormwall": ours, "worse": 0 * ours, "same": ours, "better": 2 * ours})
    scores = wide.reset_index(names="patient").melt("patient", var_name="method").assign(metric="m")
    tests = paired_tests(scores, 10_000, 0).set_index("method")
    assert tests["p"].to_dict() == {"worse": 1 / 64, "same": 1, "better": 1}
    assert tests.loc["worse", "p_holm"] == 3 / 64
    assert tests.loc["worse", "d_z"] == pytest.approx(3.5 / 3.5**0.5)
    assert tests.loc["worse", ["ci_low", "ci_high"]].tolist() == pytest.approx([2.17, 4.83], abs=0.17)
    assert paired_tests(scores[scores["patient"] == 0], 100, 0)["p"].isna().all()


def test_a_patients_sections_are_one_unit_and_unlabelled_cells_do_not_count():
    labels = np.repeat([0, 1, 2], 20)
    chain = np.column_stack([np.arange(59), np.arange(1, 60)])

    def section(patient, own_labels, truth):
        cells = AnnData(sparse.csr_matrix(np.eye(3)[labels] * 9 + 1), uns={"expression": "counts"})
        cells.var_names = list("ABC")
        if truth is not None:
            cells.obs["layer"] = truth
        fits = {"method": SectionFit(np.eye(3)[labels], {"motif": own_labels})}
        return Section.of(cells, list("ABC"), patient, chain, {"motif": "layer", "domain": None}, fits)

    partly = np.where(np.arange(60) % 2, labels, np.nan)
    cohort = [
        section("a", labels, partly),
        section("a", labels, None),
        section("b", (labels + 1) % 3, labels),
    ]
    settings = {"most_cells": 1000, "min_cells": 5, "derangements": 10}
    scores, pooled = score_cohort(cohort, {"set": ["a"], "absent": ["Z"]}, settings, 0)
    scores = scores.pivot(index="patient", columns="metric", values="value")
    assert scores["motif_ari"].to_dict() == {"a": 1, "b": 1}
    assert (scores["signature_r2"] > 0.99).all() and (scores["recurrence_auc"] <= 0.5).all()
    assert scores.loc["a", "motif_coherence"] == pytest.approx(scores.loc["b", "motif_coherence"])
    # The patients number the same motifs differently, which only the pooled index sees.
    assert pooled.set_index("metric").loc["motif_ari", "value"] < 0.5
