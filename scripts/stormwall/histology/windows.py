"""A slide's tissue windows, read a large block at a time and resampled to the model's resolution."""

from collections.abc import Iterable, Iterator

import numpy as np

from stormwall.histology.prefetch import prefetch
from stormwall.io.images import Image

BLOCK_WINDOWS = 24


def window_blocks(tissue: np.ndarray) -> list[np.ndarray]:
    """The (row, column) of each tissue window, grouped by the block that it is read with."""
    positions = np.argwhere(tissue)
    blocks = (positions // BLOCK_WINDOWS) @ [tissue.shape[1], 1]
    order = np.argsort(blocks, kind="stable")
    return np.split(positions[order], np.flatnonzero(np.diff(blocks[order])) + 1)


def read_windows(
    image: Image, blocks: Iterable[np.ndarray], step_px: float, window_px: int, threads: int = 1
) -> Iterator[np.ndarray]:
    """Each block's windows (windows, rows, columns, RGB). `step_px` is their side in the slide's pixels."""

    def read(positions: np.ndarray) -> np.ndarray:
        top, left = corner = positions.min(axis=0)
        rows, columns = (positions.max(axis=0) - corner + 1).tolist()
        x, y, width, height = np.array([left, top, columns, rows]) * step_px
        pixels = image.read(x, y, width, height, (columns * window_px, rows * window_px), window_px)
        row, column = (positions - corner).T
        return pixels.reshape(rows, window_px, columns, window_px, 3)[row, :, column]

    return prefetch(read, blocks, threads)


def in_batches(arrays: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """Regroup rows into batches of one size, and a shorter last one."""
    rest: np.ndarray | None = None
    for array in arrays:
        rest = array if rest is None or not len(rest) else np.concatenate([rest, array])
        while len(rest) >= size:
            yield rest[:size]
            rest = rest[size:]
    if rest is not None and len(rest):
        yield rest
