import anndata
import numpy as np
import pandas as pd
import pytest

from stormwall.deconvolution.comparators import read_other_fractions
from stormwall.deconvolution.mixtures import hold_out, mix_cells, read_truths, simulate_mixtures, write_spots
from stormwall.deconvolution.reference import Signatures, assign_roles, read_reference, summarize
from stormwall.errors import InputError
from stormwall.io.expression import log_normalized
from stormwall.simulate.spot_profiles import profiles, simulate_reference


@pytest.fixture
def cells():
    return simulate_reference(profiles(1500), 12)


def saved(cells, folder):
    cells.write_h5ad(folder / "my reference.h5ad")
    return folder / "my reference.h5ad"


@pytest.mark.parametrize("place", ["X", "layer", "raw", "log", "dense log"])
def test_counts_are_found_wherever_they_are_kept(cells, tmp_path, place):
    stored = cells.copy()
    if place == "layer":
        stored.layers["counts"] = stored.X.copy()
    if place == "raw":
        stored.raw = cells
    if place in ("layer", "raw"):
        stored.X = np.random.default_rng(0).normal(size=cells.shape)
    if "log" in place:
        values = log_normalized(cells.X, "counts")
        stored.X = values.toarray() if "dense" in place else values
    assert (read_reference(saved(stored, tmp_path)).X != cells.X).nnz == 0


def test_bad_references_say_what_is_wrong(cells, tmp_path):
    with pytest.raises(InputError, match="no obs column 'kind', only: cell_type"):
        read_reference(saved(cells, tmp_path), "kind")
    with pytest.raises(InputError, match="at least two cell types"):
        read_reference(saved(cells[:13].copy(), tmp_path))
    with pytest.raises(InputError, match="share only 0 genes"):
        summarize(cells).matched(pd.DataFrame(index=["x", "y"]))
    cells.X = np.random.default_rng(0).normal(size=cells.shape)
    with pytest.raises(InputError, match="no raw counts"):
        read_reference(saved(cells, tmp_path))


def test_labels_stay_text_and_unlabelled_cells_go(cells, tmp_path):
    cells.obs["cell_type"] = pd.Categorical(np.repeat(["NA", "001", "T/NK", None], 21))
    summarize(read_reference(saved(cells, tmp_path))).save(tmp_path / "signatures.h5ad")
    sizes = Signatures.load(tmp_path / "signatures.h5ad").cell_types["cells"]
    assert sizes.to_dict() == {"001": 21, "NA": 21, "T/NK": 21}


def test_ensembl_ids_match_a_sections_gene_ids(cells):
    by_symbol, symbols = summarize(cells), cells.var_names
    ids = [f"ENSG{number:011d}" for number in range(cells.n_vars)]
    cells.var_names = [f"{one}.7" for one in ids]
    matched = summarize(cells).matched(pd.DataFrame({"gene_ids": ids}, symbols))
    pd.testing.assert_frame_equal(matched.profiles, by_symbol.profiles)


def test_roles_come_from_names_and_markers_unless_given(cells):
    means = summarize(cells).means.rename({"Epithelial": "Non-malignant", "Fibroblast": "Cancer-associated"})
    roles = assign_roles(means, {})
    assert list(roles[["Tumor", "Non-malignant", "Cancer-associated", "Myeloid", "T"]]) == [
        *("tumor", "other", "fibroblast", "myeloid", "t_cell")
    ]
    named = assign_roles(means, {"tumor": ["Non-malignant"]})
    assert list(named.index[named == "tumor"]) == ["Non-malignant"]


def test_reference_and_mixtures_share_no_patient(cells):
    cells.obs["patient"] = np.resize(list("ABCD"), cells.n_obs)
    chosen = hold_out(cells, np.random.default_rng(0))
    assert len(set(cells.obs["patient"][chosen])) == 2
    assert not set(cells.obs["patient"][chosen]) & set(cells.obs["patient"][~chosen])


def test_without_thinning_a_mixture_is_the_sum_of_its_cells():
    cells = anndata.AnnData(
        np.array([[3, 0, 1], [0, 10, 2]]), pd.DataFrame({"cell_type": ["a", "b"]}, ["1", "2"])
    )
    shares = pd.DataFrame(0.5, [f"s{i}" for i in range(30)], ["a", "b"])
    spots = mix_cells(cells, shares, np.random.default_rng(0), 50_000, 0, (8, 8)).spots
    drawn = 8 * spots.obsm["cells"].to_numpy()
    np.testing.assert_array_equal(spots.X.toarray(), drawn @ cells.X)
    np.testing.assert_allclose(spots.obsm["rna"]["a"], 4 * drawn[:, 0] / (drawn @ [4, 12]))


def test_the_papers_regions(cells):
    mixtures, _ = simulate_mixtures(cells, summarize(cells).cell_types["role"], 275, max_umis=1000)
    spots = mixtures.spots
    assert spots.obs["region"].value_counts().to_dict() == {"Mal": 100, "Bdy": 50, "nMal": 100, "TLS": 25}
    tumor = spots.obsm["cells"]["Tumor"].groupby(spots.obs["region"]).mean()
    assert tumor["Mal"] > 0.7 > tumor["Bdy"] > 0.1 > tumor["nMal"]
    assert spots.X.sum(axis=1).mean() == pytest.approx(1000, rel=0.02)


def test_another_tools_table_is_aligned_and_scaled(tmp_path):
    truth = pd.DataFrame(0.5, ["spot0", "spot1"], ["B cell", "T"])
    (path := tmp_path / "tool.csv").write_text('"","T","B cell"\nspot1,3,1\nspot0,0,2\n')
    assert read_other_fractions(path, truth).to_numpy().tolist() == [[1, 0], [0.25, 0.75]]
    path.write_text("spot,T,B cell\nother,3,1\n")
    with pytest.raises(InputError, match="like spot0"):
        read_other_fractions(path, truth)


def test_a_cell_type_may_have_a_slash_in_its_name(tmp_path):
    types = ["T/NK", "b"]
    cells = anndata.AnnData(np.array([[3, 0, 1], [0, 10, 2]]), pd.DataFrame({"cell_type": types}, ["1", "2"]))
    shares = pd.DataFrame(0.5, ["s1", "s2"], types)
    spots = mix_cells(cells, shares, np.random.default_rng(0), 50_000, 0, (8, 8)).spots
    write_spots(spots, tmp_path / "spots.h5ad")
    assert read_truths(tmp_path / "spots.h5ad")["rna"].to_dict() == spots.obsm["rna"].to_dict()
