"""Blocks of tissue, and the ones that training never sees."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

_BLOCK_CELLS = 2048
_FEWEST_BLOCKS = 16
_MOST_HELD_OUT_CELLS = 20_000


def spatial_blocks(n_cells: int, block_cells: float) -> list[range]:
    """Rows are in k-d tree order, so each half, quarter, eighth ... of them is a rectangle of tissue."""
    count = 2 ** max(0, round(np.log2(n_cells / block_cells)))
    return [range(*ends) for ends in pairwise(np.linspace(0, n_cells, count + 1).astype(int))]


def held_out_blocks(section_sizes: Sequence[int], fraction: float, seed: int) -> list[list[range]]:
    """Per section, the row ranges to hold out."""
    blocks = [
        (section, rows)
        for section, size in enumerate(section_sizes)
        for rows in spatial_blocks(size, min(_BLOCK_CELLS, size / _FEWEST_BLOCKS))
    ]
    wanted = min(fraction * sum(section_sizes), _MOST_HELD_OUT_CELLS)
    chosen: list[list[range]] = [[] for _ in section_sizes]
    for index in np.random.default_rng(seed).permutation(len(blocks)):
        section, rows = blocks[index]
        if wanted > 0 and len(rows) > 1:
            chosen[section].append(rows)
            wanted -= len(rows)
    return chosen
