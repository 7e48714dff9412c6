import gzip

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, stats
from statsmodels.stats.multitest import multipletests

from stormwall.errors import InputError
from stormwall.stats.clusters import cluster_embedding
from stormwall.stats.gene_sets import over_representation, read_gmt
from stormwall.stats.markers import marker_genes, marker_table, rank_sums
from stormwall.stats.multiple import benjamini_hochberg, holm
from stormwall.stats.scores import module_scores

quick = settings(max_examples=25, derandomize=True, deadline=None)


@pytest.fixture(scope="module")
def cells():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 3, 400)
    counts = rng.poisson(rng.gamma(1, 0.5, (3, 120))[labels])
    X = sparse.csr_matrix(np.log1p(counts / counts.sum(axis=1, keepdims=True) * 1e4), dtype=np.float32)
    adata = ad.AnnData(X)
    adata.var_names = [f"G{i}" for i in range(120)]
    adata.obs["label"] = pd.Categorical(np.array(["a", "b", "c"])[labels])
    return adata


@quick
@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_corrections_match_statsmodels_and_skip_missing_values(p):
    for ours, method in [(benjamini_hochberg, "fdr_bh"), (holm, "holm")]:
        adjusted = ours([np.nan, *p])
        assert np.isnan(adjusted[0])
        np.testing.assert_allclose(adjusted[1:], multipletests(p, method=method)[1], atol=1e-300)


@pytest.mark.parametrize("tie_correct", [True, False])
def test_markers_match_scanpy(cells, tie_correct):
    import scanpy as sc

    sc.tl.rank_genes_groups(cells, "label", method="wilcoxon", tie_correct=tie_correct, pts=True)
    theirs = sc.get.rank_genes_groups_df(cells, None).astype({"group": str}).set_index(["group", "names"])
    ours = marker_genes(cells.X, cells.obs["label"], cells.var_names, tie_correct)
    ours = ours.set_index(["group", "gene"]).loc[theirs.index]
    columns = {"z": "scores", "p": "pvals", "q": "pvals_adj", "log2_fold_change": "logfoldchanges"}
    for column, other in (columns | {"fraction_in": "pct_nz_group"}).items():
        np.testing.assert_allclose(ours[column], theirs[other], rtol=1e-3, atol=1e-5)


@quick
@given(arrays(np.float32, 12, elements=st.sampled_from([-2.5, -1, 0, 0, 0.5, 3]), fill=st.nothing()))
def test_markers_rank_negative_values_and_ties_as_scipy_does(values):
    ours = marker_genes(values[:, None], [0] * 5 + [1] * 7, ["g"]).iloc[0]
    theirs = stats.mannwhitneyu(values[:5], values[5:], use_continuity=False, method="asymptotic")
    assert ours["auc"] == pytest.approx(theirs.statistic / 35)
    assert ours["p"] == pytest.approx(theirs.pvalue if np.ptp(values) else 1)


def test_a_difference_between_sections_is_not_a_marker():
    rng = np.random.default_rng(1)
    sections = [
        (rng.normal(level, 1, (500, 1)), rng.random(500) < share) for level, share in [(0, 0.1), (3, 0.9)]
    ]
    stratified = marker_table(pd.concat([rank_sums(X, labels, ["g"]) for X, labels in sections]))
    pooled = marker_genes(*map(np.concatenate, zip(*sections, strict=True)), ["g"])
    assert stratified["z"].abs().max() < 3 < 10 < pooled["z"].max()


def test_module_scores_match_scanpy(cells):
    import scanpy as sc

    genes = ["G3", "G40", "G77"]
    sc.tl.score_genes(cells, genes)
    scores = module_scores(
        cells.X, cells.var_names, {"some": ["g3", "G40", "G77", "absent"], "none": ["absent"]}
    )
    np.testing.assert_allclose(scores["some"], cells.obs["score"], atol=1e-4)
    assert scores["none"].isna().all()


def test_over_representation_counts_within_the_background():
    panel = [f"g{i}" for i in range(20)]
    sets = {"hit": ["G0", "G1", "G2", "G9", "OFF_PANEL"], "miss": panel[10:15], "tiny": ["G0"]}
    table = over_representation(panel[:5], panel, sets).set_index("term")
    assert list(table.index) == ["hit", "miss"]
    assert table.loc["hit", "p"] == pytest.approx(stats.fisher_exact([[3, 2], [1, 14]], "greater").pvalue)
    assert table.loc["hit", ["fold_enrichment", "genes"]].tolist() == [3, "g0, g1, g2"]
    assert over_representation([], panel, sets).empty


def test_gmt_files(tmp_path):
    with gzip.open(tmp_path / "sets.gmt.gz", "wt") as file:
        file.write("a set\t\tA\tB,1.0\t\r\n\nNA\turl\tC\n")
    assert read_gmt(tmp_path / "sets.gmt.gz") == {"a set": ["A", "B"], "NA": ["C"]}
    (tmp_path / "page.gmt").write_text("<html>Not found</html>")
    with pytest.raises(InputError, match="no gene sets"):
        read_gmt(tmp_path / "page.gmt")


@pytest.mark.parametrize("method", ["leiden", "louvain"])
def test_clusters_recover_blobs_largest_first(method):
    truth = np.repeat([2, 0, 1], [30, 50, 40])
    embedding = np.random.default_rng(0).normal(size=(120, 10)) + 20 * np.eye(10)[truth]
    np.testing.assert_array_equal(cluster_embedding(embedding, method, resolution=0.5), truth)
