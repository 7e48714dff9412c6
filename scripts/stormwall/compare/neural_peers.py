"""The graph networks that the STORM paper compares itself with, each run from its own package."""

import logging
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from anndata import AnnData
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

log = logging.getLogger(__name__)


def neural_embedding(
    peer: str, sections: Sequence[AnnData], k: int, settings: Mapping[str, Any], seed: int, device: str
) -> np.ndarray:
    """One fit for the cohort if `joint` is set and it fits in `most_cells`; otherwise one fit per tile."""

    from stormwall.devices import choose_device

    chosen = choose_device(device)

    def embed(cells: AnnData) -> np.ndarray:
        return NEURAL_PEERS[peer](cells, k=k, epochs=settings["epochs"], seed=seed, device=chosen)

    most_cells = settings["most_cells"]
    if settings["joint"] and sum(section.n_obs for section in sections) <= most_cells:
        embedding = embed(side_by_side(sections))
    else:
        log.info("%s is fitted separately in each section, in tiles of at most %d cells", peer, most_cells)
        parts = []
        for section in sections:
            pieces = list(tiles(section.obsm["spatial"], most_cells))
            fitted = [embed(section[rows].copy()) for rows in pieces]
            # GraphST's output is expression, whose axes agree between fits. The others' axes are arbitrary.
            fitted = fitted if peer == "graphst" else [scale(values) for values in fitted]
            parts.append(np.vstack(fitted)[np.argsort(np.concatenate(pieces))])
        embedding = np.vstack(parts)
    if peer == "graphst":
        embedding = PCA(min(20, embedding.shape[1]), random_state=seed).fit_transform(embedding)
    return embedding.astype(np.float32)


def side_by_side(sections: Sequence[AnnData]) -> AnnData:
    """One section made of all, too far apart for any neighbourhood to span two."""
    positions = [section.obsm["spatial"] - section.obsm["spatial"].min(axis=0) for section in sections]
    pitch = 3 * max(xy.max() for xy in positions)
    shifted = np.vstack([xy + np.array([number * pitch, 0]) for number, xy in enumerate(positions)])
    return AnnData(sparse.vstack([section.X for section in sections], "csr"), obsm={"spatial": shifted})


def tiles(xy: np.ndarray, most_cells: int, rows: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """Halve the tissue across its longer side until each piece is small enough."""
    rows = np.arange(len(xy)) if rows is None else rows
    if len(rows) <= most_cells:
        yield rows
        return
    along = xy[rows, np.ptp(xy[rows], axis=0).argmax()]
    for half in np.array_split(rows[np.argsort(along, kind="stable")], 2):
        yield from tiles(xy, most_cells, half)


def _graphst(cells: AnnData, epochs: int, seed: int, device: Any, **_: Any) -> np.ndarray:
    import scanpy
    from GraphST.GraphST import GraphST

    # The flag makes GraphST skip its preprocessing, of which only the scaling is still to do.
    cells.var["highly_variable"] = True
    cells.X = scanpy.pp.scale(cells.X.toarray(), zero_center=False, max_value=10)
    return GraphST(cells, device=device, epochs=epochs, random_seed=seed).train().obsm["emb"]


def _spagcn(cells: AnnData, k: int, epochs: int, seed: int, **_: Any) -> np.ndarray:
    import SpaGCN
    import torch
    from scipy.spatial.distance import cdist

    np.random.seed(seed)  # noqa: NPY002 - SpaGCN draws from the global generator
    torch.manual_seed(seed)
    distances = cdist(cells.obsm["spatial"], cells.obsm["spatial"]).astype(np.float32)
    model = SpaGCN.SpaGCN()
    spacing = np.median(np.partition(distances, 1, axis=1)[:, 1])
    model.set_l(SpaGCN.search_l(0.5, distances, start=spacing / 100, end=spacing * 10))
    # Sparse input and the Louvain start both call functions that their libraries have removed.
    dense = AnnData(cells.X.toarray())
    options = {"init": "kmeans", "n_clusters": k, "lr": 0.05, "tol": 5e-3, "max_epochs": epochs}
    model.train(dense, distances, num_pcs=min(50, *dense.shape), **options)
    return model.model.predict(model.embed, model.adj_exp)[0].detach().numpy()


def _spaceflow(cells: AnnData, epochs: int, seed: int, **_: Any) -> np.ndarray:
    import networkx
    from SpaceFlow.SpaceFlow import SpaceFlow

    # SpaceFlow calls this function by the name that it had before networkx 3.
    networkx.to_scipy_sparse_matrix = networkx.to_scipy_sparse_array
    model = SpaceFlow(adata=cells)
    cells.X = cells.X.toarray()
    model.adata_preprocessed, model.spatial_graph = cells, model.graph_alpha(cells.obsm["spatial"])
    with tempfile.TemporaryDirectory() as folder:
        # Its default of a million pairs an epoch is ten to a cell only in a section of 100,000 cells.
        pairs = min(1_000_000, 10 * cells.n_obs)
        model.train(str(Path(folder, "embedding.tsv")), epochs=epochs, random_seed=seed, edge_subset_sz=pairs)
    return model.embedding


def _stagate(cells: AnnData, epochs: int, seed: int, device: Any, **_: Any) -> np.ndarray:
    import STAGATE_pyG as stagate

    stagate.Cal_Spatial_Net(cells, k_cutoff=6, model="KNN", verbose=False)
    trained = stagate.train_STAGATE(cells, n_epochs=epochs, random_seed=seed, verbose=False, device=device)
    return trained.obsm["STAGATE"]


NEURAL_PEERS: dict[str, Any] = {
    "graphst": _graphst,
    "spagcn": _spagcn,
    "spaceflow": _spaceflow,
    "stagate": _stagate,
}
