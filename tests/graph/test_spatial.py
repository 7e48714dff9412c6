import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import kneighbors_graph

from stormwall.graph.spatial import Graph, spatial_graph


@given(st.integers(0, 10**6), st.integers(12, 80), st.integers(1, 10))
def test_the_graph_is_scikit_learns_made_symmetric(seed, n_cells, k):
    xy = np.random.default_rng(seed).random((n_cells, 2))
    graph, picks = spatial_graph(xy, k, None), kneighbors_graph(xy, k, mode="distance").toarray()
    np.testing.assert_allclose(
        graph.adjacency(graph.lengths).toarray(), np.maximum(picks, picks.T), rtol=1e-5
    )
    np.testing.assert_array_equal(graph.adjacency(graph.picked).toarray(), picks.T > 0)
    assert 2 * len(graph.edges()) == len(graph.indices)


@given(st.integers(0, 10**6), st.integers(2, 60))
def test_shared_positions_give_no_self_loop(seed, n_cells):
    graph = spatial_graph(np.random.default_rng(seed).integers(3, size=(n_cells, 2)).astype(float), 4, None)
    assert (graph.rows != graph.indices).all()
    assert np.diff(graph.indptr).min() >= min(4, n_cells - 1)


def test_an_edge_across_a_tear_is_dropped_and_counted(tmp_path):
    xy = np.array([[0, 0], [1, 0], [2.1, 0], [3.3, 0], [50, 0]])
    spatial_graph(xy, 1).save(tmp_path / "graph.npz")
    graph = Graph.load(tmp_path / "graph.npz")
    assert graph.edges().tolist() == [[0, 1], [1, 2], [2, 3]]
    assert graph.long_edges_dropped == 1
    np.testing.assert_allclose(graph.subgraph(np.array([2, 3])).lengths, [1.2, 1.2])
