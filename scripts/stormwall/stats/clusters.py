"""Leiden or Louvain communities in the nearest-neighbour graph of an embedding."""

import random

import igraph
import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors


def shared_neighbor_graph(embedding: np.ndarray, neighbors: int, metric: str) -> sparse.coo_matrix:
    """Each kNN edge once, weighted by the Jaccard overlap of the two neighbourhoods (self included)."""
    n = len(embedding)
    size = min(neighbors + 1, n)
    others = NearestNeighbors(n_neighbors=size - 1, metric=metric).fit(embedding).kneighbors_graph()
    members = sparse.csr_matrix(others + sparse.identity(n))
    edges = sparse.triu(others + others.T, k=1, format="coo")
    shared = np.asarray(members[edges.row].multiply(members[edges.col]).sum(axis=1)).ravel()
    return sparse.coo_matrix((shared / (2 * size - shared), (edges.row, edges.col)), shape=(n, n))


def cluster_embedding(
    embedding: np.ndarray,
    method: str = "leiden",
    resolution: float = 1.0,
    neighbors: int = 15,
    metric: str = "euclidean",
    seed: int = 0,
) -> np.ndarray:
    """A cluster number for each row, 0 being the largest. Exact kNN: meant for up to about 100,000 rows."""
    if method not in ("leiden", "louvain"):
        raise ValueError(f"Unknown clustering method {method!r}: use leiden or louvain.")
    if len(embedding) < 2:
        return np.zeros(len(embedding), dtype=int)
    edges = shared_neighbor_graph(embedding, neighbors, metric)
    graph = igraph.Graph(n=len(embedding), edges=np.column_stack([edges.row, edges.col]))
    igraph.set_random_number_generator(random.Random(seed))
    if method == "leiden":
        found = graph.community_leiden(
            "modularity", weights=edges.data, resolution=resolution, n_iterations=2
        )
    else:
        found = graph.community_multilevel(weights=edges.data, resolution=resolution)
    labels = np.array(found.membership)
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
