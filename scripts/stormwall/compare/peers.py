"""BANKSY and CellCharter, run from their own packages with the sections fitted jointly."""

import warnings
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import anndata
import numpy as np
from anndata import AnnData
from sklearn.decomposition import PCA

from stormwall.compare.fits import SectionFit, by_section, cluster_cells
from stormwall.compare.neural_peers import NEURAL_PEERS, neural_embedding
from stormwall.errors import InputError
from stormwall.io.expression import log_normalized

_MOST_GENES = 3000
_MODULES = {"graphst": "GraphST", "spagcn": "SpaGCN", "spaceflow": "SpaceFlow", "stagate": "STAGATE_pyG"}


def require_peer(peer: str) -> None:
    if find_spec(_MODULES.get(peer, peer)) is None:
        raise InputError(
            f"{peer} is not installed. Run with `--sdm conda`, or install what envs/{peer}.yaml lists."
        )


def peer_input(sections: Sequence[AnnData]) -> list[AnnData]:
    """Log expression of the shared genes, as the motif model gets it; of a large panel, the most variable."""
    genes = sorted(set.intersection(*(set(section.var_names) for section in sections)))
    prepared = []
    for section in sections:
        logged = log_normalized(section.X[:, section.var_names.get_indexer(genes)], section.uns["expression"])
        xy = np.asarray(section.obsm["spatial"], float)
        prepared.append(AnnData(logged, obsm={"spatial": xy}, uns={"expression": section.uns["expression"]}))
    if len(genes) <= _MOST_GENES:
        return prepared
    import scanpy

    found = scanpy.pp.highly_variable_genes(_joined(prepared), n_top_genes=_MOST_GENES, inplace=False)
    return [section[:, found["highly_variable"].to_numpy()].copy() for section in prepared]


def fit_peer(
    peer: str,
    sections: Sequence[AnnData],
    clusters: Mapping[str, int],
    settings: Mapping[str, Any],
    seed: int,
    algorithm: str = "kmeans",
    device: str = "cpu",
) -> list[SectionFit]:
    """`sections` come from `peer_input`, and `clusters` gives the number of clusters for each scale."""
    if peer == "cellcharter":
        embedding = cellcharter_embedding(sections, settings["components"], settings["layers"], seed)
        labels = {scale: cellcharter_labels(embedding, k, seed) for scale, k in clusters.items()}
    else:
        if peer in NEURAL_PEERS:
            embedding = neural_embedding(peer, sections, max(clusters.values()), settings, seed, device)
        else:
            embedding = banksy_embedding(sections, settings["lambda"], settings["neighbors"], seed)
        labels = {scale: cluster_cells(embedding, k, seed, algorithm) for scale, k in clusters.items()}
    return by_section(embedding, labels, [section.n_obs for section in sections])


def banksy_embedding(sections: Sequence[AnnData], weight: float, neighbors: int, seed: int) -> np.ndarray:
    """Twenty principal components of each cell's expression, its neighbours' mean and their gradient."""
    from banksy.embed_banksy import generate_banksy_matrix
    from banksy.initialize_banksy import initialize_banksy

    def augmented(section: AnnData) -> np.ndarray:
        # BANKSY takes normalised counts without the logarithm, and finds layers far less well with it.
        values = section.X.expm1() if section.uns["expression"] == "counts" else section.X
        dense = AnnData(values.toarray(), obsm=dict(section.obsm))
        no_plots = {"plt_edge_hist": False, "plt_nbr_weights": False, "plt_theta": False}
        weights = initialize_banksy(dense, ("x", "y", "spatial"), neighbors, max_m=1, **no_plots)
        matrix = generate_banksy_matrix(dense, weights, [weight], max_m=1, verbose=False)[1].X
        return np.nan_to_num(matrix.astype(np.float32), copy=False)

    return _components(np.vstack([augmented(section) for section in sections]), 20, seed)


def cellcharter_embedding(sections: Sequence[AnnData], components: int, layers: int, seed: int) -> np.ndarray:
    """Each cell's principal components, beside their means over each ring of its Delaunay neighbours."""
    import cellcharter
    import scanpy
    import squidpy

    scaled = np.vstack([scanpy.pp.scale(section.X.toarray(), max_value=10) for section in sections])
    cohort = _joined([AnnData(obs=section.obs, obsm=dict(section.obsm)) for section in sections])
    cohort.obsm["reduced"] = _components(scaled, components, seed)
    del scaled
    squidpy.gr.spatial_neighbors(cohort, library_key="sample", coord_type="generic", delaunay=True)
    cellcharter.gr.remove_long_links(cohort)
    return cellcharter.gr.aggregate_neighbors(
        cohort, layers, use_rep="reduced", sample_key="sample", copy=True
    )


def cellcharter_labels(embedding: np.ndarray, k: int, seed: int) -> np.ndarray:
    import cellcharter

    cohort = AnnData(obsm={"X_cellcharter": embedding}, shape=(len(embedding), 0))
    quiet = {"accelerator": "cpu", "enable_progress_bar": False}
    mixture = cellcharter.tl.Cluster(n_clusters=k, random_state=seed, trainer_params=quiet)
    with warnings.catch_warnings(action="ignore"):
        mixture.fit(cohort)
        return np.asarray(mixture.predict(cohort), np.int16)


def _components(matrix: np.ndarray, count: int, seed: int) -> np.ndarray:
    return PCA(min(count, *matrix.shape), copy=False, random_state=seed).fit_transform(matrix)


def _joined(sections: Sequence[AnnData]) -> AnnData:
    return anndata.concat(sections, label="sample", index_unique="-")
