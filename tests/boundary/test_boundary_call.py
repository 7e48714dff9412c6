import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import f1_score

from stormwall.boundary.expression import mixing_matrix
from stormwall.boundary.extrapolation import BDY, MAL, UNLABELED, _vote, extrapolate
from stormwall.boundary.lattice import boundary_distances, without_specks
from stormwall.boundary.section import find_boundary
from stormwall.errors import InputError
from stormwall.io.genes import read_gene_positions
from stormwall.io.spots import read_spots
from stormwall.simulate.spot_profiles import profiles
from stormwall.simulate.visium import simulate_visium


def graph(n, pairs):
    one_way = sparse.csr_matrix((np.ones(len(pairs)), np.transpose(pairs)), shape=(n, n))
    return sparse.csr_matrix(one_way + one_way.T)


def chain(n):
    return graph(n, [(spot, spot + 1) for spot in range(n - 1)])


def thinned(section, keep):
    """Keep each molecule with the probability given for its spot and gene."""
    section = section.copy()
    counts = section.X.toarray().astype(int)
    section.X = sparse.csr_matrix(np.random.default_rng(0).binomial(counts, keep).astype(np.float32))
    return section


def is_mal(result):
    return (result.locations["location"] == "Mal").to_numpy()


@pytest.fixture(scope="module")
def planted(tumor_section, defaults):
    return find_boundary(tumor_section, defaults)


def test_the_boundary_follows_the_planted_outline(tumor_section, planted):
    truth, table = tumor_section.obs, planted.locations
    assert (truth["outline_distance"][(table["location"] == "Bdy").to_numpy()].abs() <= 100).mean() >= 0.95
    assert f1_score(truth["region"] == "tumor", is_mal(planted)) > 0.93
    assert not is_mal(planted)[truth["region"] == "epithelium"].any()
    assert (planted.summary["status"], planted.summary["confidence"]) == ("boundary", "high")
    assert np.corrcoef(table["boundary_distance"], truth["outline_distance"])[0, 1] > 0.98


def test_the_cnv_score_of_normal_spots_does_not_follow_depth(tumor_section, planted):
    stroma = planted.locations[(tumor_section.obs["region"] == "stroma").to_numpy()]
    assert stroma["total_counts"].max() > 5 * stroma["total_counts"].min()
    assert abs(np.corrcoef(stroma["cnv_score"], np.log(stroma["total_counts"]))[0, 1]) < 0.2


def test_labels_survive_turning_the_slide(as_spots, defaults, planted):
    section = simulate_visium(26, 24, seed=11)
    section.obs = section.obs.drop(columns=["array_row", "array_col"])
    section.obsm["spatial"] = section.obsm["spatial"] @ np.array([[0.8, 0.6], [-0.6, 0.8]])
    assert (
        find_boundary(as_spots(section), defaults).locations["location"].equals(planted.locations["location"])
    )


def test_a_tumour_shallower_than_its_surroundings_is_not_swapped(as_spots, defaults):
    section = simulate_visium(24, 22, seed=13)
    tumor = (section.obs["region"] == "tumor").to_numpy()
    spots = as_spots(thinned(section, np.where(tumor, 0.15, 1)[:, None]))
    assert f1_score(spots.obs["region"] == "tumor", is_mal(find_boundary(spots, defaults))) > 0.85


def test_a_clone_that_differs_only_in_copy_number_is_found(normal_section, as_spots, defaults):
    clone = np.linalg.norm(normal_section.obsm["spatial"] - (1400, 1300), axis=1) < 550
    ratio = profiles().copy_ratio["Clone-A"][normal_section.var_names].to_numpy()
    spots = as_spots(thinned(normal_section, np.where(clone[:, None], ratio, 1) / 2), min_genes=1)
    assert f1_score(clone, is_mal(find_boundary(spots, defaults))) > 0.85


def test_a_tumour_richer_in_host_cells_than_its_organ_is_not_swapped(normal_section, as_spots, defaults):
    # As in the liver: the parenchyma is nearly pure, and the only host-rich tissue is one small patch.
    section = normal_section.copy()
    xy, states = section.obsm["spatial"], profiles().expression.loc[section.var_names]
    tumor, patch = (np.linalg.norm(xy - at, axis=1) < r for at, r in [((1400, 1300), 800), ((300, 300), 350)])
    host = states[["Fib-SFRP2", "Macro-FOLR2", "Endothelial", "CD8-T", "B_plasma"]].mean(axis=1)
    tissues = np.array(
        [0.65 * states["Clone-A"] + 0.35 * host, host, 0.95 * states["Epithelial"] + 0.05 * host]
    )
    rates = 4000 * tissues[np.select([tumor, patch], [0, 1], 2)]
    section.X = sparse.csr_matrix(np.random.default_rng(0).poisson(rates).astype(np.float32))
    malignant = is_mal(find_boundary(as_spots(section), defaults))
    assert f1_score(tumor, malignant) > 0.9
    assert not malignant[patch].any()


def test_without_marker_genes_copy_number_decides(tumor_section, defaults):
    spots = tumor_section[:, tumor_section.var_names.str.startswith("SIM")].copy()
    result = find_boundary(spots, defaults)
    assert result.summary["basis"] == "copy number alone"
    assert f1_score(spots.obs["region"] == "tumor", is_mal(result)) > 0.9


def test_sections_of_one_kind_get_no_boundary(normal_section, as_spots, defaults):
    normal = find_boundary(normal_section, defaults)
    assert normal.summary["status"] == "no_tumor"
    assert set(normal.locations["location"]) == {"nMal"}
    assert normal.locations["boundary_distance"].isna().all()
    assert normal.locations["cnv_score"].notna().all()
    tumor = find_boundary(as_spots(simulate_visium(20, 20, tumor_radius=2, seed=14)), defaults)
    assert tumor.summary["status"] == "all_tumor"
    assert set(tumor.locations["location"]) == {"Mal"}


def test_the_call_vanishes_when_genes_are_shuffled(tumor_section, defaults):
    assert not is_mal(find_boundary(tumor_section, defaults | {"shuffle_genes": True})).any()


def test_the_user_has_the_last_word(normal_section, defaults):
    override = {"column": "region", "malignant": ["epithelium"], "reference": ["stroma"]}
    result = find_boundary(normal_section, defaults, override)
    assert (is_mal(result) == (normal_section.obs["region"] == "epithelium")).mean() > 0.98
    assert result.summary["basis"] == "the malignant groups named"
    with pytest.raises(InputError, match=r"`C99` as reference.*clusters: C0"):
        find_boundary(normal_section, defaults, {"reference": ["C99"]})


def test_extrapolation_by_hand():
    # Three separate stars with a Mal centre and two Mal arms at ±1 in the UMAP, so r = 1 (Eq. 4).
    arms = [(0, 0), (1, 0), (-1, 0), (0, 0.7), (0, 0.9), (0, 0.1), (50, 0)]
    pairs = [(7 * star, 7 * star + arm) for star in range(3) for arm in range(1, 6)]
    pairs += [(7 * star + 4, 7 * star + 6) for star in range(3)]
    place = np.tile(np.arange(7), 3)
    umap = np.array(arms * 3, float)
    umap[place == 6], reference = (100, 0), np.isin(place, (5, 6))
    location = extrapolate(umap, graph(21, pairs), 1 * (place > 2), place <= 2, reference)
    assert location.tolist() == ["Mal", "Mal", "Mal", "Mal", "Bdy", "Bdy", "nMal"] * 3


def test_a_lonely_core_spot_asks_the_centroids():
    # The normal centroid is at 12 and the malignant one at 0, so Eq. 3 accepts everything below 3.
    umap = np.array([[3.1, 0], [0, 0], [2.9, 0], [2.9, 0], [12, 0]])
    spot = np.arange(5)
    location = extrapolate(umap, chain(5), 1 * (spot != 1), spot == 1, spot == 4)
    assert location.tolist() == ["Bdy", "Mal", "Mal", "Bdy", "nMal"]


def test_two_boundary_neighbours_add_a_condition():

    umap = np.array([[-1, 0], [1, 0], [0, 0.5], [0, 1.5], [0, 0.6], [0, 0.4]])
    label = np.array([MAL, MAL, BDY, BDY, UNLABELED, UNLABELED])
    assert _vote(umap, label, 0, np.arange(1, 6))[1].tolist() == [False, True]
    assert _vote(umap, label, 0, np.array([1, 2, 4, 5]))[1].tolist() == [True, True]


def test_adjustment_takes_the_three_most_alike_neighbours():
    star = graph(6, [(0, other) for other in range(1, 6)])
    expression = np.tile([1.0, 2, 4], (6, 1))
    looks = np.array([[1, 0], [1, 0], [0.6, 0.8], [0.8, 0.6], [0.28, 0.96], [-1, 0]])
    mixing = mixing_matrix(star, expression, looks).toarray()
    assert mixing[0] == pytest.approx([0.5, 0.5 / 2.4, 0.3 / 2.4, 0.4 / 2.4, 0, 0])
    assert mixing[5] == pytest.approx([0, 0, 0, 0, 0, 1])


def test_specks_and_signed_distances():
    member = np.array([1, 0, 0, 0, 1, 1, 1, 0, 1, 1, 1], bool)
    assert without_specks(member, chain(11), 3).tolist() == [False] * 4 + [True] * 7
    xy = np.column_stack([100.0 * np.arange(5), np.zeros(5)])
    distance, layer = boundary_distances(np.array(["Mal", "Mal", "Bdy", "nMal", "nMal"]), xy, chain(5))
    assert distance.tolist() == [-200, -100, 0, 100, 200]
    assert layer.tolist() == [-2, -1, 0, 1, 2]


def test_her2st_against_the_pathologist(real_data, defaults):
    table = read_gene_positions(real_data / "reference/gencode_v38_gene_pos.txt")
    scores = []
    for name in ("A1", "B1", "E1", "G2"):
        spots = read_spots(real_data / f"her2st/{name}.h5ad", table)
        label = spots.obs["pathologist"].astype(str)
        known = (label != "undetermined").to_numpy()
        scores.append(
            f1_score(label.str.contains("cancer")[known], is_mal(find_boundary(spots, defaults))[known])
        )
    assert np.mean(scores) >= 0.8
    assert min(scores) > 0.6
