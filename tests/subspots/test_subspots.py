import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from stormwall.deconvolution.mixtures import simulate_mixtures
from stormwall.deconvolution.proportions import deconvolve
from stormwall.deconvolution.reference import read_reference, summarize
from stormwall.simulate.spot_profiles import profiles, simulate_reference
from stormwall.simulate.visium import simulate_visium
from stormwall.subspots.embedding import harmonize
from stormwall.subspots.fidelity import profile_scores, profile_table
from stormwall.subspots.regions import compare_regions, region_shares, subtype_signatures
from stormwall.subspots.split import make_subspots, section_weights, split_counts
from stormwall.subspots.subtypes import Settings, find_subtypes


def test_equation_8_by_hand():
    weights = np.array([[0.8, 0.2], [0.5, 0.5]])
    parts, spot, kind = split_counts(
        sparse.csr_matrix([[14, 8], [3, 0]]), np.array([[0.25, 0.75], [0, 1]]), weights
    )
    np.testing.assert_allclose(parts.toarray(), [[8, 2], [6, 6], [3, 0]], rtol=1e-6)
    assert (list(spot), list(kind)) == ([0, 0, 1], [0, 1, 1])


@given(st.integers(0, 10_000))
def test_subspots_sum_to_their_spot(seed):
    rng = np.random.default_rng(seed)
    counts, fractions = (
        sparse.csr_matrix(rng.poisson(0.8, (12, 20))),
        rng.multinomial(3, [0.5, 0.3, 0.2, 0], 12) / 3,
    )
    weights = section_weights(counts, fractions, rng.dirichlet(np.ones(4), 20))
    parts, spot, _ = split_counts(counts, fractions, weights)
    np.testing.assert_allclose(pd.DataFrame(parts.toarray()).groupby(spot).sum(), counts.toarray(), rtol=1e-5)


def test_weights_learn_a_gene_that_the_reference_lacks():
    rng = np.random.default_rng(0)
    fractions = rng.dirichlet([0.5, 0.5], 300)
    counts = sparse.csr_matrix(rng.poisson(fractions @ [[20, 0, 480], [0, 20, 480]]))
    weights = section_weights(counts, fractions, np.full((3, 2), 0.5))
    np.testing.assert_allclose(weights[:, 0], [1, 0, 0.5], atol=0.03)


@pytest.fixture(scope="module")
def subtypes(tmp_path_factory):
    signatures, paths = summarize(simulate_reference(profiles(1500), 40)), {}
    for seed in (1, 2):
        section = simulate_visium(20, 20, 1500, seed=seed)
        subspots = make_subspots(section, deconvolve(section, signatures), signatures)
        subspots.obs = subspots.obs.join(section.obs["region"].rename("location"), on="barcode").assign(
            ring=""
        )
        paths[f"S{seed}"] = tmp_path_factory.mktemp("subspots") / "section.h5ad"
        subspots.write_h5ad(paths[f"S{seed}"])
    return find_subtypes(paths, Settings())


@pytest.mark.parametrize(
    ("cell_type", "inner", "outer"), [("Myeloid", "SPP1", "FOLR2"), ("Fibroblast", "ASPN", "SFRP2")]
)
def test_planted_subtypes_are_found_in_their_regions(subtypes, cell_type, inner, outer):
    table, markers = subtypes
    own = table[table["passed_qc"] & (table["cell_type"] == cell_type)]
    for gene, region in ((inner, "rim"), (outer, "stroma")):
        marked = markers["subtype"][(markers["cell_type"] == cell_type) & (markers["gene"] == gene)]
        assert own["subtype"][own["location"] == region].isin(marked).mean() > 0.85
        assert (
            own["subtype"][own["location"] == {"rim": "stroma", "stroma": "rim"}[region]].isin(marked).mean()
            < 0.15
        )


def test_a_uniform_type_gets_no_subtypes_from_its_spot_mates(subtypes):
    table, _ = subtypes
    for name in ("Endothelial", "B_plasma"):
        found = table["subtype"][table["cell_type"] == name].dropna()
        assert len(found) > 60 and set(found) == {name}


def test_harmony_removes_a_shift_between_sections():
    rng = np.random.default_rng(0)
    batch, kind = np.repeat([0, 1], 200), np.resize([0, 1], 400)
    points = (
        rng.normal(size=(400, 6))
        + np.outer(2 * kind - 1, [6, 0, 0, 0, 0, 0])
        + np.outer(batch - 0.5, [0, 2, 0, 0, 0, 0])
    )
    corrected = pd.DataFrame(harmonize(points, batch))
    assert abs(corrected[1].groupby(batch).mean().diff()[1]) < 0.7
    assert corrected[0].groupby(kind).mean().diff()[1] > 10


def test_region_shares_by_hand():
    table = pd.DataFrame({"location": ["Bdy"] * 4 + ["Mal"] * 3, "subtype": [*"aaab", "b", "b", None]})
    shares = region_shares(table.assign(group="g", cell_type="M", role="other", sample="S"))
    rows = shares.set_index(["subtype", "location"]).loc["a"]
    assert rows["share"].to_dict() == {"Bdy": 0.75, "Mal": 0}
    assert rows.loc["Bdy", "log2_ratio"] == pytest.approx(np.log2(3.5 / 2.5))


def test_regions_are_compared_between_patients_not_sections():
    table = pd.DataFrame(
        {
            "sample": [*"ABCD"] * 2,
            "location": ["Mal"] * 4 + ["Bdy"] * 4,
            "v": [1, 3, 2, 5, 4, 4, 7, 6],
            "k": "x",
        }
    )
    test = compare_regions(table, ["k"], "v", dict(zip("ABCD", "PPQR", strict=True))).iloc[0]
    assert test["p"] == pytest.approx(stats.ttest_rel([2, 2, 5], [4, 7, 6]).pvalue)
    assert compare_regions(table, ["k"], "v", dict.fromkeys("ABCD", "P"))["p"].isna().all()


def test_a_subtype_of_two_groups_keeps_their_common_genes():
    markers = pd.DataFrame(
        {"group": [*"11222"], "subtype": [*"aaaab"], "gene": [*"XYYZW"], "log2_fold_change": 1}
    )
    assert subtype_signatures(markers).to_numpy().tolist() == [["a", "Y"], ["b", "W"]]


def test_real_cells_are_reconstructed_better_than_by_the_reference(real_data):
    cells = read_reference(real_data / "livermet/reference.h5ad")
    mixtures, reference = simulate_mixtures(cells, summarize(cells).cell_types["role"], 600)
    signatures = summarize(reference)
    predicted = make_subspots(mixtures.spots, deconvolve(mixtures.spots, signatures), signatures)
    rho = profile_scores(profile_table(predicted, mixtures.parts, reference)).set_index(
        ["profile", "cell_type"]
    )["spearman"]
    assert (rho["predicted"] > rho["reference"]).all() and rho["predicted"].mean() > 0.8
