import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse
from scipy.spatial.distance import jensenshannon

from stormwall.deconvolution.dwls import dampened_fit, nnls
from stormwall.deconvolution.metrics import jensen_shannon, spot_metrics, type_metrics
from stormwall.deconvolution.proportions import as_fractions, cell_fractions, deconvolve
from stormwall.deconvolution.reference import read_reference, reference_markers, summarize
from stormwall.deconvolution.topics import candidate_types, page_scores
from stormwall.simulate.spot_profiles import profiles, simulate_reference
from stormwall.simulate.visium import simulate_visium


@pytest.fixture(scope="module")
def cells():
    return simulate_reference(profiles(1500), 40)


def rna_truth(section):
    rna = {name: section.layers[name].sum(axis=1).A1 for name in section.obsm["cell_counts"]}
    return as_fractions(pd.DataFrame(rna, section.obs_names))


def divergence(estimate, truth):
    return spot_metrics(estimate, truth)["jsd"].median()


@given(st.integers(0, 10_000), st.integers(1, 12))
def test_batched_nnls_reaches_scipys_optimum(seed, types):
    rng = np.random.default_rng(seed)
    signatures = rng.gamma(1, size=(types, 30)) + 5 * rng.gamma(1, size=30)
    signatures[-1] = signatures[0]
    spots, allowed = rng.gamma(1, size=(6, 30)), rng.random((6, types)) < 0.8
    allowed[:, 0] = True
    found = nnls(spots, signatures, allowed)
    assert (found >= 0).all() and not found[~allowed].any()
    for spot, own, x in zip(spots, allowed, found, strict=True):
        assert np.linalg.norm(x @ signatures - spot) == pytest.approx(
            optimize.nnls(signatures[own].T, spot)[1]
        )


def test_batched_dwls_matches_a_loop_over_spots():
    rng = np.random.default_rng(0)
    signatures = rng.lognormal(0, 1.5, (4, 60))
    spots = rng.dirichlet(np.ones(4) / 2, 8) @ signatures * rng.lognormal(0, 0.6, (8, 60))
    for spot, found in zip(spots, dampened_fit(spots, signatures, np.ones((8, 4), bool), 64), strict=True):
        x, change = optimize.nnls(signatures.T, spot)[0], np.inf
        while change > 0.01:
            weights = 1 / (x @ signatures) ** 2
            root = np.sqrt(np.minimum(weights / weights.min(), 64))
            new = 0.8 * x + 0.2 * optimize.nnls((signatures * root).T, spot * root)[0]
            x, change = new, np.abs(new - x).sum()
        np.testing.assert_allclose(found, x, atol=1e-6)


def test_page_matches_its_dense_definition():
    rng = np.random.default_rng(0)
    values, member = np.log1p(rng.poisson(0.7, (9, 40))), rng.random((40, 3)) < 0.3
    fold = values - values.mean(axis=0)
    expected = [
        [(row[m].mean() - row.mean()) * m.sum() ** 0.5 / row.std(ddof=1) for m in member.T] for row in fold
    ]
    np.testing.assert_allclose(page_scores(sparse.csr_matrix(values), member * 1.0), expected)


def test_candidates_are_signature_types_and_the_best_enriched():
    topics = np.repeat(["a", "b", "c", "d", "e"], 2)
    signature = pd.DataFrame(0.0, range(10), list("UVWXYZ"))
    signature.loc[:1, "U"] = 1
    enrichment = signature * 0 + 1
    enrichment.loc[0, ["W", "X", "Y", "Z"]] = [5, 4, 3, 2]
    candidates = candidate_types(signature, enrichment, topics)
    assert list(candidates.columns[candidates.loc["a"]]) == ["U", "W", "X", "Y"]
    assert (candidates.sum(axis=1) >= 3).all()


@pytest.mark.parametrize(("method", "limit"), [("counts", 0.004), ("dwls", 0.05)])
def test_planted_fractions_are_recovered(cells, method, limit):
    section, signatures = simulate_visium(16, 16, 1500), summarize(cells)
    section.obs["cluster"] = section.obs["region"]
    section.obs["location"] = np.where(section.obs["region"] == "tumor", "Mal", "nMal")
    rna = deconvolve(section, signatures, method, markers=reference_markers(cells, signatures))
    np.testing.assert_allclose(rna.sum(axis=1), 1)
    assert divergence(rna, rna_truth(section)) < limit
    true_cells = as_fractions(section.obsm["cell_counts"])
    assert divergence(cell_fractions(rna, signatures), true_cells) < divergence(rna, true_cells)


def test_an_absent_type_is_not_invented(cells):
    rna = deconvolve(simulate_visium(14, 14, 1500, tumor=False), summarize(cells))
    assert rna["Tumor"].mean() < 0.005


def test_gene_order_case_and_an_empty_spot_do_not_matter(cells):
    section = simulate_visium(8, 8, 1500)
    expected = deconvolve(section, summarize(cells))
    counts = sparse.vstack([section.X, sparse.csr_matrix((1, 1500))], format="csr")[:, ::-1]
    other = anndata.AnnData(counts, var=pd.DataFrame(index=section.var_names[::-1].str.lower()))
    found = deconvolve(other, summarize(cells))
    np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_allclose(found[:-1], expected, atol=0.011)


@given(st.integers(0, 10_000))
def test_divergence_is_the_square_of_scipys_distance(seed):
    a, b = np.random.default_rng(seed).multinomial(8, np.ones(5) / 5, (2, 6)) / 8
    np.testing.assert_allclose(jensen_shannon(a, b), jensenshannon(a, b, 2, axis=1) ** 2, atol=1e-12)


def test_presence_metrics_by_hand():
    truth = pd.DataFrame({"a": [0.5, 0.2, 0, 0, 0]})
    row = type_metrics(pd.DataFrame({"a": [0.4, 0.005, 0.1, 0, 0]}), truth).loc["a"]
    assert list(row[["accuracy", "f1", "specificity"]]) == pytest.approx([3 / 5, 1 / 2, 2 / 3])


def test_real_cells_from_other_patients(real_data):
    folder = real_data / "mixtures"
    signatures = summarize(read_reference(folder / "reference.h5ad"))
    rna = deconvolve(anndata.read_h5ad(folder / "spots.h5ad"), signatures)
    truth, true_cells = (
        pd.read_csv(folder / f"{name}.tsv", sep="\t", index_col=0) for name in ("truth_rna", "truth")
    )
    assert divergence(rna, truth) <= 0.017
    assert divergence(cell_fractions(rna, signatures), true_cells) <= 0.10
