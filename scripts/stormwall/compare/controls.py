"""Two embeddings that need no training: PCA of the model's own input, and its average over the graph."""

from collections.abc import Sequence

import numpy as np
from sklearn.decomposition import PCA

from stormwall.motifs.domains import neighbour_mean, smooth
from stormwall.motifs.inputs import ModelInput

_VALUES_TO_FIT = 20_000_000
_FEWEST_CELLS_TO_FIT = 5000


def pca_embedding(sections: Sequence[ModelInput], dimensions: int, hops: int, seed: int) -> np.ndarray:
    """All sections' cells, stacked. The axes come from a sample of cells, so the cohort is never dense."""
    rng = np.random.default_rng(seed)
    wanted = max(_VALUES_TO_FIT / len(sections[0].baseline), _FEWEST_CELLS_TO_FIT)
    share = wanted / sum(section.n_cells for section in sections)
    sample = np.vstack(
        [
            section.features()[rng.random(section.n_cells) < share].toarray() + section.baseline
            for section in sections
        ]
    )
    pca = PCA(min(dimensions, *sample.shape), random_state=seed).fit(sample)
    axes = pca.components_.T
    return np.vstack(
        [
            smooth(
                neighbour_mean(section.neighbours()),
                section.features() @ axes + (section.baseline - pca.mean_) @ axes,
                hops,
            )
            for section in sections
        ]
    )
