"""UMAP from igraph, which is compiled ahead of time: umap-learn takes longer to start than this to finish."""

import random

import igraph
import numpy as np
from sklearn.neighbors import NearestNeighbors

MOST_DRAWN = 6_000


def umap(embedding: np.ndarray, seed: int = 0) -> np.ndarray:
    """Starts from the first two columns. Rows beyond a sample go where their nearest neighbours are."""
    n = len(embedding)
    start = np.pad(embedding[:, :2].astype(float), ((0, 0), (0, max(0, 2 - embedding.shape[1]))))
    if n < 20:
        return start
    drawn = np.sort(np.random.default_rng(seed).permutation(n)[:MOST_DRAWN])
    index = NearestNeighbors(n_neighbors=15).fit(embedding[drawn])
    links = index.kneighbors_graph(mode="distance").tocoo()
    graph = igraph.Graph(n=len(drawn), edges=np.column_stack([links.row, links.col]), directed=True)
    igraph.set_random_number_generator(random.Random(seed))
    start = (3 * start[drawn] / (start.std() + 1e-12)).tolist()
    layout = graph.layout_umap(dist=links.data.tolist(), seed=start, min_dist=0.3, epochs=100)
    points = np.empty((n, 2))
    points[drawn] = layout.coords
    if len(rest := np.setdiff1d(np.arange(n), drawn)):
        points[rest] = np.median(
            points[drawn][index.kneighbors(embedding[rest], 5, return_distance=False)], axis=1
        )
    return points
