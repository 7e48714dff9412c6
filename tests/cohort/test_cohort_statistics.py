import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from stormwall.atlas.role_table import Roles
from stormwall.cohort import groups, measures, projection, pseudobulk
from stormwall.errors import NotAvailable
from stormwall.stats.correlation import correlation_p, spearman


def test_published_correlations_give_their_published_p():
    assert round(correlation_p(0.706, 16), 4) == 0.0022
    assert round(correlation_p(0.745, 16, covariates=1), 4) == 0.0014


@given(st.integers(0, 999))
def test_spearman_matches_scipy_and_the_partial_formula(seed):
    table = pd.DataFrame(np.random.default_rng(seed).integers(0, 8, (16, 3)), columns=list("xyz"))
    plain, expected, r = (
        spearman(table, "x", "y"),
        stats.spearmanr(table["x"], table["y"]),
        table.corr("spearman"),
    )
    assert (plain["rho"], plain["p"]) == pytest.approx((expected.statistic, expected.pvalue), abs=1e-6)
    partial = (r.x.y - r.x.z * r.y.z) / np.sqrt((1 - r.x.z**2) * (1 - r.y.z**2))
    assert spearman(table, "x", "y", "z")["rho"] == pytest.approx(partial)


def test_few_patients_get_an_exact_p_or_a_reason():
    table = pd.DataFrame({"x": [1, 2, 3, 4, np.nan], "y": [2, 3, 5, 9, 1], "flat": 1})
    assert spearman(table, "x", "y")["p"] == pytest.approx(2 / 24)
    assert "constant" in spearman(table, "x", "flat")["reason"]
    assert "has 2" in spearman(table[:2], "x", "y")["reason"]


def test_projection_by_hand_with_an_unpaired_patient_and_an_unmatched_motif():
    similarity = projection.jaccard_matrix({"M0": "abc", "M1": "xy"}, {"N0": "abc", "N1": "cd"})
    tumor = pd.DataFrame([[0.7, 0.3], [0.5, 0.5]], pd.Index(["p", "q"], name="patient"), ["M0", "M1"])
    changes = projection.motif_changes(tumor, pd.DataFrame({"N0": [0.2], "N1": [0.8]}, ["p"]), similarity)
    assert changes["delta"].tolist() == pytest.approx(
        [0.7 - (0.2 + 0.8 / 4) / 1.25, np.nan, np.nan, np.nan], nan_ok=True
    )
    assert "no normal section" in changes["reason"][1] and "shares no marker" in changes["reason"][2]
    assert projection.barrier_change(changes, ["M0", "M1"])["delta"].isna().all()


@pytest.mark.parametrize(("side", "alternative"), [(1, "greater"), (-1, "less"), (0, "two-sided")])
def test_permutation_p_matches_scipy(side, alternative):
    values, in_a = np.random.default_rng(0).normal(size=12) + np.repeat([1, 0], 6), np.arange(12) < 6
    expected = stats.permutation_test(
        (values[:6], values[6:]), lambda a, b: a.mean() - b.mean(), alternative=alternative
    ).pvalue
    assert groups.permutation_p(values, in_a, side, 1000, 0) == pytest.approx(expected)
    assert groups.permutation_p(values, in_a, side, 900, 0) == pytest.approx(expected, abs=0.05)


def test_a_difference_in_abundance_alone_is_adjusted_away():
    import statsmodels.formula.api as smf

    rng = np.random.default_rng(0)
    table = pd.DataFrame({"group": np.repeat(["a", "b"], 10), "share": rng.normal(np.repeat([2, 0], 10))})
    table["value"] = -table["share"] + rng.normal(0, 0.2, 20)
    plain, adjusted = (
        groups.compare_measure(table, ("a", "b"), covariates, 0, 999, 0)
        for covariates in ([], ["share", "share"])
    )
    fit = smf.ols("value ~ group + share", table).fit()
    assert (adjusted["difference"], adjusted["p"]) == pytest.approx(
        (-fit.params.iloc[1], fit.pvalues.iloc[1])
    )
    assert plain["p"] < 0.01 and adjusted["p"] > 0.05
    assert "2 patients" in groups.compare_measure(table[9:], ("a", "b"), [], 0, 999, 0)["reason"]


def test_contrasts_pool_edges_and_average_a_patients_sections():
    roles = Roles(
        pd.DataFrame({"kind": "motif", "role": ["tumor", "tumor", "barrier"], "label": ["t", "u", "b"]})
    )
    rows = [
        ("s1", "b", "t", 1, 10, -4),
        ("s1", "b", "u", 0.5, 5.5, -2),
        ("s2", "b", "t", 3.5, 7.5, -1),
        ("s1", "t", "u", 9, 1, 5),
    ]
    enrichment = pd.DataFrame(
        rows, columns=["sample", "motif_a", "motif_b", "observed", "expected", "z"]
    ).assign(patient="p")
    fractions = pd.DataFrame(
        {
            "sample": np.repeat(["s1", "s2"], 3),
            "motif": list("tubtub"),
            "fraction": [0.25, 0.25, 0.5, 0.5, 0, 0.125],
        }
    )
    table = measures.directional_contrast(enrichment, fractions, roles, "barrier-tumour exclusion")
    assert table.loc["p"].tolist() == pytest.approx([(3 + 1) / 2, (3 + 1) / 2, -2, -1])
    with pytest.raises(NotAvailable, match="effector"):
        measures.directional_contrast(enrichment, fractions, roles, "effector-tumour exclusion")


def test_a_composite_skips_components_that_are_constant_or_partly_unknown():
    table = pd.DataFrame(
        {
            "a": [1, 2, 3, np.nan],
            "b": [30, 10, 20, np.nan],
            "flat": [8, 8, 8, np.nan],
            "some": [1, np.nan, 5, np.nan],
        }
    )
    assert measures.composite(table, list(table)).tolist() == pytest.approx(
        [0, -0.5, 0.5, np.nan], nan_ok=True
    )


def test_moderated_t_matches_limma():
    gene, patient = np.indices((40, 7))
    values = np.sin((gene * 7.0 + patient) ** 2) * (0.2 + (gene % 8) ** 2 / 20) + (gene < 3) * (patient < 3)
    table = pseudobulk.moderated_t(pd.DataFrame(values.T), np.arange(7) < 3).set_index("gene").loc[[0, 1, 7]]
    # From limma 3.54.1: eBayes(lmFit(values, cbind(1, in_a))).
    assert table["t"].tolist() == pytest.approx([6.63817560, 5.00601911, -1.77992928])
    assert table["p"].tolist() == pytest.approx([0.000435660505, 0.002037575290, 0.122419832303], rel=1e-5)


def test_pseudobulk_finds_planted_genes_and_not_patient_effects():
    rng, genes = np.random.default_rng(0), [f"g{i}" for i in range(400)]
    level, profiles = rng.lognormal(5, 1, 400), []
    level[:20] = 3000  # abundant enough to distort a normalisation by totals
    for patient in range(12):
        rate = (
            level
            * rng.lognormal(0, 0.3, 400)
            * rng.uniform(0.3, 3)
            * np.where((np.arange(400) < 20) & (patient < 6), 3, 1)
        )
        for label in ("barrier", "barrier", "other"):
            counts = rng.poisson(rate if label == "barrier" else rate[::-1])
            profiles.append(
                (
                    f"p{patient}",
                    pd.DataFrame({"label": label, "gene": genes, "cells": 500, "sum": 0.0, "counts": counts}),
                )
            )
    members = pd.Series(np.repeat(["a", "b"], 6), [f"p{i}" for i in range(12)])
    tests = pseudobulk.differential_genes(
        pseudobulk.pseudobulk(profiles, ["barrier"], 20), members, ("a", "b")
    )
    planted = tests["gene"].isin(genes[:20])
    assert (
        (tests["n_a"] == 6).all()
        and (tests["q"][planted] < 0.05).all()
        and (tests["p"][~planted] < 0.05).mean() < 0.08
    )
    found = pseudobulk.signatures(
        pseudobulk.raised_genes(tests[planted].assign(group_a="a", group_b="b"), 0.05), 0.1
    )
    assert found.to_numpy().tolist() == [["a_over_b", gene] for gene in tests["gene"][:2]]
