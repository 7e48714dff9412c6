"""Samples of a cohort's embeddings, of bounded size however many sections there are."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from stormwall.motifs.holdout import spatial_blocks
from stormwall.motifs.inputs import ModelInput

_BLOCK_CELLS = 1024
_MOST_CELLS_IN_BLOCKS = 60_000


@dataclass(frozen=True)
class Pool:
    """Scattered cells for motifs, and whole blocks of tissue with their graph for domains."""

    cells: np.ndarray
    cell_sections: np.ndarray
    blocks: np.ndarray
    block_sections: np.ndarray
    neighbours: sparse.csr_matrix


def pool_sections(
    embeddings: Iterable[np.ndarray], sections: Sequence[ModelInput], most_cells: int | None, seed: int
) -> Pool:
    """Each section gives the same share of its cells."""
    rng = np.random.default_rng(seed)
    total = sum(section.n_cells for section in sections)
    cells, blocks, graphs = [], [], []
    for embedding, section in zip(embeddings, sections, strict=True):
        size = section.n_cells
        scattered = rng.permutation(size)[: int(np.ceil(size * (most_cells or total) / total))]
        cells.append(embedding[np.sort(scattered)])
        own = spatial_blocks(size, _BLOCK_CELLS)
        chosen = np.sort(rng.permutation(len(own))[: int(np.ceil(len(own) * _MOST_CELLS_IN_BLOCKS / total))])
        rows = np.concatenate([own[block] for block in chosen])
        blocks.append(embedding[rows])
        graphs.append(section.neighbours()[rows][:, rows])
    cell_sections, block_sections = (
        np.repeat(np.arange(len(parts)), [len(part) for part in parts]) for parts in (cells, blocks)
    )
    return Pool(
        np.vstack(cells), cell_sections, np.vstack(blocks), block_sections, sparse.block_diag(graphs, "csr")
    )
