"""The spatial blocks that training never sees."""

from collections.abc import Sequence

import numpy as np

_BLOCK_CELLS = 2048
_FEWEST_BLOCKS = 16
_MOST_HELD_OUT_CELLS = 20_000


def held_out_blocks(section_sizes: Sequence[int], fraction: float, seed: int) -> list[list[range]]:
    """Per section, the row ranges to hold out.

    Rows are in k-d tree order, so each half, quarter, eighth ... of them is a rectangle of tissue.
    """
    blocks = []
    for section, size in enumerate(section_sizes):
        count = max(_FEWEST_BLOCKS, 2 ** round(np.log2(size / _BLOCK_CELLS)))
        ends = np.linspace(0, size, count + 1).astype(int)
        blocks += [(section, range(ends[block], ends[block + 1])) for block in range(count)]
    wanted = min(fraction * sum(section_sizes), _MOST_HELD_OUT_CELLS)
    chosen: list[list[range]] = [[] for _ in section_sizes]
    for index in np.random.default_rng(seed).permutation(len(blocks)):
        section, rows = blocks[index]
        if wanted > 0 and len(rows) > 1:
            chosen[section].append(rows)
            wanted -= len(rows)
    return chosen
