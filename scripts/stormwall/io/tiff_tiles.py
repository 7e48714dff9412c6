"""Decode only the tiles or strips of a TIFF that a box touches, whether channels come first or last."""

import math
import os
from collections.abc import Sequence

import numpy as np
import tifffile

from stormwall.errors import InputError


def refuse_truncated(file: tifffile.TiffFile) -> None:
    page = file.pages.first
    if np.add(page.dataoffsets, page.databytecounts).max() > file.filehandle.size:
        raise InputError("the image file is cut short; copy or download it again")


def read_box(pages: Sequence[tifffile.TiffPage], x: int, y: int, width: int, height: int) -> np.ndarray:
    """uint8 RGB from one level, which is one page or a page per channel. Unscanned tiles are white."""
    pixels = np.full((height, width, 3), 255, np.uint8)
    key = pages[0]
    rows, columns = (key.tilelength, key.tilewidth) if key.is_tiled else (key.rowsperstrip, key.imagewidth)
    across, down = math.ceil(key.imagewidth / columns), math.ceil(key.imagelength / rows)
    if key.samplesperpixel == 1:
        planes = [(pages[channel], 0, slice(channel, channel + 1)) for channel in range(3)]
    elif key.planarconfig == tifffile.PLANARCONFIG.SEPARATE:
        planes = [(pages[0], channel * across * down, slice(channel, channel + 1)) for channel in range(3)]
    else:
        planes = [(pages[0], 0, slice(0, 3))]
    for page, first_index, channels in planes:
        for row in range(y // rows, (y + height - 1) // rows + 1):
            for column in range(x // columns, (x + width - 1) // columns + 1):
                tile = _decode(page, first_index + row * across + column)
                if tile is not None:
                    top, left = row * rows - y, column * columns - x
                    part = tile[max(-top, 0) : height - top, max(-left, 0) : width - left, :3]
                    target = pixels[max(top, 0) :, max(left, 0) :, channels]
                    target[: part.shape[0], : part.shape[1]] = part if part.dtype == np.uint8 else part >> 8
    return pixels


def _decode(page: tifffile.TiffPage, index: int) -> np.ndarray | None:
    if not (length := page.databytecounts[index]):
        return None
    if page.compression == tifffile.COMPRESSION.NONE and not page.is_tiled:
        # One such strip often holds the whole image.
        dtype = np.dtype(f"{page.parent.byteorder}u{page.bitspersample // 8}")
        row = (page.imagewidth, page.shaped[-1])
        shape = (length // (math.prod(row) * dtype.itemsize), *row)
        return np.memmap(page.parent.filehandle.path, dtype, "r", page.dataoffsets[index], shape)
    # `pread` has no file position, so several threads can read at once.
    data = os.pread(page.parent.filehandle.fileno(), length, page.dataoffsets[index])
    if len(data) < length:
        raise InputError("the image file is cut short")
    tile = page.decode(data, index, jpegtables=page.jpegtables)[0]
    assert tile is not None
    return tile[0]
