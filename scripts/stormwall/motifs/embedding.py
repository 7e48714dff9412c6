"""Every cell's place in the latent space. It needs only the kernels: torch takes longer to import than this
takes to embed a section.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from stormwall.motifs import kernels
from stormwall.motifs.attention import attention_kernels
from stormwall.motifs.inputs import ModelInput
from stormwall.motifs.patches import Patch, with_halo


class _Layer:
    """One GATv2 layer of a trained model."""

    def __init__(self, weights: Mapping[str, np.ndarray], name: str) -> None:
        sides = f"{name}.lin_l", f"{name}.lin_r"
        self.weight = np.ascontiguousarray(np.vstack([weights[f"{side}.weight"] for side in sides]).T)
        self.offset = np.concatenate([weights[f"{side}.bias"] for side in sides])
        self.att, self.edge = weights[f"{name}.att"][0], weights[f"{name}.lin_edge.weight"]
        self.bias = weights[f"{name}.bias"]

    def attend(self, projected: np.ndarray, patch: Patch) -> np.ndarray:
        forward, _ = attention_kernels(*self.att.shape)
        keep_all = np.ones((len(patch.sources), len(self.att)), np.float32)
        graph = patch.edge_ends, patch.sources, patch.weights
        return forward(*graph, keep_all, projected, self.att.ravel(), self.edge.ravel())[0]


def embed(
    section: ModelInput, weights: Mapping[str, np.ndarray], threads: int = 1, chunk_cells: int = 4096
) -> np.ndarray:
    """The posterior means. Chunks carry a halo, so the result is that of the whole graph at once."""
    first, second = _Layer(weights, "hidden"), _Layer(weights, "mean")
    offset = first.offset + section.baseline @ first.weight

    def embed_chunk(start: int) -> np.ndarray:
        patch, inner = with_halo(section, start, min(start + chunk_cells, section.n_cells))
        projected = kernels.sparse_product(patch.value_ends, patch.genes, patch.values, first.weight, offset)
        hidden = first.attend(projected, patch)
        hidden = kernels.activate(hidden, first.bias, np.ones_like(hidden))
        return second.attend(hidden @ second.weight + second.offset, patch)[inner] + second.bias

    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(embed_chunk, range(0, section.n_cells, chunk_cells))))
