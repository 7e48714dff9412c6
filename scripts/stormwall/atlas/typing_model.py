"""Learn cell types from a sample of the cohort's cells: cluster, name the clusters, train a classifier.

Only the sample is clustered, so the cost does not grow with the cohort. Positions and motifs play no part.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from anndata import AnnData, concat
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from stormwall.atlas.cell_types import CellTyper, standardize
from stormwall.atlas.marker_sets import MarkerFile, elevations, name_groups, score_sets
from stormwall.atlas.profiles import group_sums
from stormwall.errors import NotAvailable
from stormwall.io.expression import log_normalized
from stormwall.stats.clusters import cluster_embedding

MOST_GENES = 1000
COMPONENTS = 30
FEWEST_TO_SPLIT = 50


def sample_cells(sections: Iterable[AnnData], per_section: int, seed: int) -> AnnData:
    """Log values of random cells from each section with expression, on their shared genes."""
    rng, parts = np.random.default_rng(seed), []
    for section in sections:
        if section.n_vars:
            by_position = np.lexsort(section.obsm["spatial"].T)
            rows = by_position[rng.permutation(section.n_obs)[:per_section]]
            values = log_normalized(section.X, section.uns["expression"])[rows]
            parts.append(AnnData(values, var=section.var[[]]))
    if not parts:
        raise NotAvailable("the sections have no expression")
    return concat(parts, index_unique="-")


def _principal_axes(scaled: np.ndarray) -> np.ndarray:
    pca = PCA(min(COMPONENTS, *scaled.shape), svd_solver="covariance_eigh")
    return pca.fit(scaled).components_.T


def _cluster(embedding: np.ndarray, resolution: float, seed: int) -> np.ndarray:
    # Euclidean neighbours of unit vectors are the cosine neighbours, and much quicker to find.
    return cluster_embedding(normalize(embedding), resolution=resolution, seed=seed)


def _means(scaled: np.ndarray, clusters: np.ndarray, genes: pd.Index) -> pd.DataFrame:
    codes, names = pd.factorize(clusters, sort=True)
    return pd.DataFrame(group_sums(scaled, codes, len(names)) / np.bincount(codes)[:, None], names, genes)


def _is_marker(genes: pd.Index, sets: Iterable[list[str]]) -> np.ndarray:
    return genes.str.upper().isin([gene.upper() for markers in sets for gene in markers])


def fit_cell_types(
    cells: AnnData, markers: MarkerFile, min_score: float, resolution: float = 1.5, seed: int = 0
) -> tuple[CellTyper, pd.DataFrame]:
    """The classifier, and each cluster's size, type and marker scores. `cells` holds log values."""
    mean = np.asarray(cells.X.mean(axis=0)).ravel()
    sd = np.sqrt(np.maximum(np.asarray(cells.X.power(2).mean(axis=0)).ravel() - mean**2, 0))
    marker = _is_marker(cells.var_names, (entry.markers for entry in markers.cell_types.values()))
    kept = (sd > 1e-6) & (marker | (pd.Series(-sd).rank(method="first") <= MOST_GENES).to_numpy())
    if marker[kept].sum() < 2:
        raise NotAvailable("the panel lacks the genes of the marker file")
    genes, mean, sd, marker = cells.var_names[kept], mean[kept], sd[kept], marker[kept]
    scaled, unit = standardize(cells.X[:, kept], mean, sd), pd.Series(1.0, genes)

    axes = _principal_axes(scaled)
    clusters = _cluster(scaled @ axes, resolution, seed).astype(str).astype(object)
    means = _means(scaled, clusters, genes)
    names, evidence = name_groups(elevations(means, unit), markers, min_score)
    types = names[clusters].to_numpy(copy=True)

    # Subtypes differ in a few genes, which the leading components miss: split each lineage on those genes.
    for lineage in markers.under(None):
        subtypes = markers.under(lineage)
        rows, columns = (
            np.flatnonzero(np.isin(types, [lineage, *subtypes])),
            _is_marker(genes, subtypes.values()),
        )
        if len(rows) < FEWEST_TO_SPLIT or columns.sum() < 2:
            continue
        own = scaled[np.ix_(rows, columns)]
        # Jitter, because many cells have identical values in so few genes.
        own = own + np.random.default_rng(seed).normal(0, 0.01, own.shape)
        clusters[rows] = [f"{lineage}.{number}" for number in _cluster(own, resolution, seed)]
        scores = score_sets(_means(scaled[rows], clusters[rows], genes) - means.quantile(0.25), subtypes)
        best = scores[scores["score"] >= min_score].sort_values("score").groupby("label")["marker_set"].last()
        types[rows] = best.reindex(clusters[rows], fill_value=lineage)
        evidence = pd.concat(
            [evidence, scores.assign(chosen=scores["marker_set"] == scores["label"].map(best))]
        )

    found = pd.DataFrame({"cluster": clusters, "cell_type": types}).value_counts().reset_index(name="cells")
    evidence = found.merge(evidence.rename(columns={"label": "cluster"}), on="cluster")
    basis = np.column_stack([axes, np.eye(len(genes), dtype=np.float32)[:, marker]])
    weights, bias, classes = _classifier(scaled @ basis, types.astype(str))
    return CellTyper(
        genes.to_numpy(str), mean, sd, (basis @ weights).astype(np.float32), bias, classes
    ), evidence


def _classifier(features: np.ndarray, types: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    classes = np.unique(types)
    weights, bias = np.zeros((features.shape[1], len(classes))), np.zeros(len(classes))
    if len(classes) > 1:
        model = LogisticRegression(C=0.05, max_iter=300, tol=1e-3).fit(features, types)
        # With two classes there is one row of coefficients, for the second.
        weights[:, -len(model.coef_) :], bias[-len(model.coef_) :] = model.coef_.T, model.intercept_
    return weights, bias, classes
