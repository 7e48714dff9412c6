import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from stormwall.errors import InputError, NotAvailable
from stormwall.subspots.boundary_genes import boundary_genes, recurrent_genes
from stormwall.subspots.connectivity import connectivity, enrichment_scores, normalize, read_perturbations
from stormwall.subspots.exclusion import compare_infiltration, exclusion_scores, read_infiltration

GENES = pd.Index([f"G{number}" for number in range(200)])


@pytest.mark.parametrize("test", ["wilcoxon", "welch"])
def test_boundary_genes_are_the_planted_ones(test):
    location, rates = np.repeat(["Mal", "Bdy", "nMal"], 60), np.full((180, 200), 3.0)
    rates[60:120, :2] = [9, 0.5]
    values = np.log1p(np.random.default_rng(0).poisson(rates))
    table = boundary_genes(sparse.csr_matrix(values), GENES, location, test).set_index("gene")
    assert table["direction"][table["q"] < 0.01].to_dict() == {"G0": "up", "G1": "down"}
    sides = values[60:120, 5], values[location != "Bdy", 5]
    oracle = (
        stats.ttest_ind(*sides, equal_var=False)
        if test == "welch"
        else stats.mannwhitneyu(*sides, use_continuity=False)
    )
    assert table.loc["G5", "p"] == pytest.approx(oracle.pvalue, rel=1e-4)
    assert boundary_genes(sparse.csr_matrix(values), GENES, np.full(180, "Mal"), test).empty


def test_recurrence():
    table = pd.DataFrame(
        {"sample": [*"1112233"], "gene": [*"ABCABAD"], "log2_fold_change": 1.0, "direction": "up"}
    )
    assert set(recurrent_genes(table)["gene"]) == {"A", "B"}
    assert set(recurrent_genes(table, recurrence="all")["gene"]) == {"A"}


def test_gsva_follows_its_definition_and_a_planted_programme():
    rng = np.random.default_rng(0)
    level, values = rng.normal(size=30), rng.normal(8, 1, (30, 200))
    values[:, :15] += level[:, None]
    bulk = pd.DataFrame(values, [f"{number:03d}" for number in range(30)], GENES)
    scores = exclusion_scores(bulk, [*GENES[:15], "ABSENT"])

    smoothed = stats.norm.cdf((values[:, None] - values) / (values.std(axis=0, ddof=1) / 4)).mean(axis=1)
    member, weight = np.argsort(-smoothed, axis=1) < 15, np.abs(200 - np.arange(200) - 100)
    walk = (member * weight).cumsum(axis=1) / (member @ weight)[:, None] - (~member).cumsum(axis=1) / 185
    np.testing.assert_allclose(scores, walk.max(axis=1) + walk.min(axis=1), atol=0.02)

    _, tests = compare_infiltration(scores, pd.DataFrame({"CD8": -level}, bulk.index))
    assert tests.loc[0, "rho"] < -0.85 and tests.loc[0, "p"] < 1e-3
    with pytest.raises(NotAvailable, match="1 recurrent boundary genes"):
        exclusion_scores(bulk, ["G0"])


def test_infiltration_is_per_patient_and_of_primary_tumours(tmp_path):
    rows = [
        "TCGA-AA-0001-01A,COAD,0.1",
        "TCGA-AA-0001-01B,COAD,0.3",
        "TCGA-AA-0001-11A,COAD,9",
        "007,READ,1e-2",
    ]
    (path := tmp_path / "immune.csv").write_text("\n".join(["sample,study,T cell CD8+", *rows]))
    assert read_infiltration(path).to_dict() == {"T cell CD8+": {"007": 0.01, "TCGA-AA-0001": 0.2}}


@given(st.integers(0, 10_000), st.integers(1, 20))
def test_enrichment_score_is_the_extreme_of_the_running_sum(seed, size):
    rng = np.random.default_rng(seed)
    values, member = rng.normal(size=(4, 50)), rng.permutation(50) < size
    order = np.argsort(-values, axis=1)
    hits = np.abs(np.take_along_axis(values, order, axis=1)) * member[order]
    walk = (hits / hits.sum(axis=1, keepdims=True) - ~member[order] / (50 - size)).cumsum(axis=1)
    expected = walk[np.arange(4), np.abs(walk).argmax(axis=1)]
    np.testing.assert_allclose(
        enrichment_scores(values, np.argsort(order, axis=1), member), expected, atol=1e-9
    )


def test_connectivity_from_a_gctx_file(tmp_path):
    values = np.random.default_rng(0).normal(size=(3, 200))
    values[:, :20] += np.repeat([[9, -9], [-9, 9], [9, 9]], 10, axis=1)
    with h5py.File(path := tmp_path / "screen.gctx", "w") as file:
        file["0/DATA/0/matrix"] = values
        file["0/META/ROW/id"] = np.arange(200).astype("S")
        file["0/META/COL/id"] = np.array(["mimic", "reverser", "both up"], "S")
    pd.DataFrame({"pr_gene_id": range(200), "pr_gene_symbol": GENES}).to_csv(
        tmp_path / "genes.csv", index=False
    )
    query = list(GENES[:10]), list(GENES[10:20])
    (block,) = read_perturbations(path, tmp_path / "genes.csv")
    assert list(connectivity(block, *query)["connectivity"]) == pytest.approx([1, -1, 0])
    with pytest.raises(InputError, match=r"give drugs\.gene_map"):
        connectivity(next(read_perturbations(path)), *query)


def test_scores_are_normalised_within_cell_line_and_sign(tmp_path):
    (path := tmp_path / "sig_info.txt").write_text("sig_id\tcell_id\na\tX\nb\tX\nc\tX\nd\tY\ne\tY\n")
    scores = pd.DataFrame({"signature": [*"abcde"], "connectivity": [0.2, 0.6, -0.3, 0.9, 0]})
    found = normalize(scores, path).set_index("signature")["normalized"]
    assert found.to_dict() == pytest.approx({"a": 0.5, "b": 1.5, "c": -1, "d": 1, "e": 0})
