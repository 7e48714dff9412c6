"""What a method gives for a cohort: an embedding of each section, and labels at both scales."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from stormwall.io.files import PathLike, atomic
from stormwall.motifs.centroids import nearest
from stormwall.motifs.clustering import k_means
from stormwall.motifs.saved import MotifModel

SCALES = ("motif", "domain")
_CELLS_TO_CLUSTER = 100_000


@dataclass(frozen=True)
class SectionFit:
    """`labels` holds whole numbers for each scale. A cell without an embedding is NaN, and labelled -1."""

    embedding: np.ndarray
    labels: Mapping[str, np.ndarray]


def by_section(
    embedding: np.ndarray, labels: Mapping[str, np.ndarray], sizes: Sequence[int]
) -> list[SectionFit]:
    ends = np.cumsum(sizes)
    return [
        SectionFit(embedding[start:end], {scale: own[start:end] for scale, own in labels.items()})
        for start, end in zip(ends - sizes, ends, strict=True)
    ]


def cluster_counts(configured: Mapping[str, int], model: Sequence[PathLike]) -> dict[str, int]:
    """The number of clusters at each scale: the model's, where it chose them or was saved with them."""
    if not model:
        return dict(configured)
    clusters = MotifModel.load(model[0]).clusters
    return {"motif": len(clusters["motif_centroids"]), "domain": clusters["domain_enrichment"].shape[1]}


def cluster_cells(embedding: np.ndarray, k: int, seed: int, algorithm: str = "kmeans") -> np.ndarray:
    """The clustering that motifs get, so that methods differ only in their embedding."""
    known = np.isfinite(embedding).all(axis=1)
    points = embedding if known.all() else embedding[known]
    if algorithm == "minibatch":
        centres = MiniBatchKMeans(k, batch_size=4096, random_state=seed).fit(points).cluster_centers_
    else:
        rows = np.random.default_rng(seed).permutation(len(points))[:_CELLS_TO_CLUSTER]
        centres = k_means(points[rows], k, seed)
    labels = np.full(len(embedding), -1, np.int16)
    labels[known] = nearest(points, centres)[0]
    return labels


def save_fits(fits: Sequence[SectionFit], path: PathLike) -> None:
    arrays = {
        f"{name}_{number}": values
        for number, fit in enumerate(fits)
        for name, values in {"embedding": fit.embedding, **fit.labels}.items()
    }
    with atomic(path) as partial:
        np.savez(partial, **arrays)  # type: ignore[arg-type]


def load_fit(path: PathLike, number: int) -> SectionFit:
    """One section, without reading the others."""
    with np.load(path) as stored:
        labels = {scale: stored[key] for scale in SCALES if (key := f"{scale}_{number}") in stored}
        return SectionFit(stored[f"embedding_{number}"], labels)
