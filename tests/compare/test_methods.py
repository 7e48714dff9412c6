from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score

from stormwall.compare import neural_peers
from stormwall.compare.controls import pca_embedding
from stormwall.compare.fits import cluster_cells
from stormwall.compare.given import read_embedding
from stormwall.compare.peers import fit_peer, peer_input, require_peer
from stormwall.defaults import full_config
from stormwall.errors import InputError
from stormwall.graph.spatial import spatial_graph
from stormwall.io.expression import log_normalized
from stormwall.motifs.inputs import prepare_input
from stormwall.simulate.regions import simulate_regions

IDS = ["001", "NA", "c", "d"]


@pytest.fixture(scope="module")
def sections():
    simulated = simulate_regions("batch_effects", sections=2, cells=400)
    for section in simulated:
        section.uns["expression"] = "counts"
    return simulated


def test_the_controls_are_pca_and_its_neighbour_mean(sections):
    graphs = [spatial_graph(section.obsm["spatial"]) for section in sections]
    inputs = [
        prepare_input(s.X, "counts", s.obsm["spatial"], g) for s, g in zip(sections, graphs, strict=True)
    ]
    z = [np.nan_to_num(zscore(log_normalized(s.X, "counts").toarray(), ddof=1)) for s in sections]
    dense = np.vstack(z).clip(-10, 10)
    left, singular, _ = np.linalg.svd(dense - dense.mean(axis=0), full_matrices=False)
    plain = pca_embedding(inputs, 3, 0, 0)
    np.testing.assert_allclose(abs(plain), abs(left * singular)[:, :3], atol=0.1)
    neighbours = graphs[0].adjacency()[0].indices
    np.testing.assert_allclose(pca_embedding(inputs, 3, 1, 0)[0], plain[neighbours].mean(axis=0), atol=1e-4)


def test_cells_without_an_embedding_get_no_label():
    labels = cluster_cells(np.array([[0.0], [0.1], [np.nan], [9.0]]), 2, 0)
    assert labels[2] == -1 and labels[0] == labels[1] != labels[3] >= 0


def test_tiles_are_bounded_and_return_to_the_cells_order(sections, monkeypatch):
    seen = []

    def positions(cells, **_):
        seen.append(cells.n_obs)
        return cells.obsm["spatial"]

    monkeypatch.setitem(neural_peers.NEURAL_PEERS, "graphst", positions)
    settings = {"epochs": 1, "joint": True, "most_cells": 150}
    embedding = neural_peers.neural_embedding("graphst", peer_input(sections), 3, settings, 0, "cpu")
    xy = np.vstack([section.obsm["spatial"] for section in sections])
    assert seen == [100] * 8
    np.testing.assert_allclose(*(np.linalg.norm(v - v[0], axis=1) for v in (embedding, xy)), atol=0.01)


def test_sections_side_by_side_share_no_neighbours(sections):
    xy = neural_peers.side_by_side(sections).obsm["spatial"]
    assert (KDTree(xy).query(xy, 30)[1] // 400 == np.arange(800)[:, None] // 400).all()


@pytest.mark.parametrize("peer", ["banksy", "cellcharter", *neural_peers.NEURAL_PEERS])
def test_an_installed_peer_finds_planted_regions(peer, sections):
    try:
        require_peer(peer)
    except InputError as reason:
        pytest.skip(str(reason))
    settings = full_config({})["compare"]["settings"][peer] | {"epochs": 20}
    (fit,) = fit_peer(peer, peer_input(sections[:1]), {"domain": 6}, settings, 0)
    assert adjusted_rand_score(sections[0].obs["region"], fit.labels["domain"]) > 0.1


@pytest.mark.skipif(find_spec("STAGATE_pyG") is not None, reason="STAGATE is installed")
def test_a_missing_peer_names_its_environment():
    with pytest.raises(InputError, match=r"envs/stagate\.yaml"):
        require_peer("stagate")


@pytest.mark.parametrize("name", ["e.tsv", "e.csv.gz", "e.parquet"])
def test_given_tables_are_matched_by_cell_id(name, tmp_path):
    table = pd.DataFrame({"cell_id": ["d", "gone", "NA", "001"], "z": [4.5, 9, 2, 1]})
    if name.endswith("parquet"):
        table.to_parquet(tmp_path / name)
    else:
        table.to_csv(tmp_path / name, sep="\t" if name.endswith("tsv") else ",", index=False)
    np.testing.assert_array_equal(read_embedding(tmp_path / name, IDS).ravel(), [1, 2, np.nan, 4.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cell_id,z\n1,0\n2,0\n", "only 0 of"),
        ("cell_id,z\nc,0\nc,1\n", "'c' twice"),
        ("cell_id,z\nc,high\n", "not a number"),
        ("cell_id\nc\nd\n", "only 0 of"),
        ("id,z\nc,1\n", "no column `cell_id`"),
    ],
)
def test_bad_tables_are_refused(text, message, tmp_path):
    (tmp_path / "e.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_embedding(tmp_path / "e.csv", IDS)


def test_arrays_must_match_the_cells_and_hold_no_pickle(tmp_path):
    np.save(tmp_path / "short.npy", np.ones((3, 2)))
    np.save(tmp_path / "objects.npy", np.full((4, 2), None))
    assert read_embedding(tmp_path / "short.npy", IDS[:3]).shape == (3, 2)
    with pytest.raises(InputError, match="4 cells passed QC"):
        read_embedding(tmp_path / "short.npy", IDS)
    with pytest.raises(InputError, match="not an array of numbers"):
        read_embedding(tmp_path / "objects.npy", IDS)
