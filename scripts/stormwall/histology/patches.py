"""Cell-centred training patches, and the checks that the cells really lie on the H&E."""

import numpy as np
import PIL.Image
from scipy import ndimage

from stormwall.histology.classes import class_palette
from stormwall.histology.tissue import stain_and_pen
from stormwall.io.images import Image

BLOCK_PX = 2048
OVERVIEW_PX = 1600
MASK_UM = 10.0
CLOSE_UP_UM = 200.0


def cut_patches(image: Image, centers: np.ndarray, side_px: float, out: np.ndarray) -> None:
    """Fill `out` (patches, rows, columns, RGB) with squares of `side_px` image pixels around `centers`."""
    size = out.shape[1]
    step = side_px / size
    corners = np.rint(centers / step - size / 2).astype(int)
    blocks = np.unique(corners // BLOCK_PX, axis=0, return_inverse=True)[1].ravel()
    for block in np.unique(blocks):
        members = np.flatnonzero(blocks == block)
        low = corners[members].min(axis=0)
        width, height = (corners[members].max(axis=0) - low + size).tolist()
        pixels = image.read(low[0] * step, low[1] * step, width * step, height * step, (width, height))
        for member, (x, y) in zip(members, corners[members] - low, strict=True):
            out[member] = pixels[y : y + size, x : x + size]


def low_power(image: Image, microns_per_pixel: float) -> np.ndarray:
    """The whole image, fine enough both to find tissue and to look at."""
    return image.thumbnail(int(np.clip(max(image.size) * microns_per_pixel / MASK_UM, OVERVIEW_PX, 6000)))


def on_tissue(picture: np.ndarray, size: tuple[int, int], centers: np.ndarray, side_px: float) -> np.ndarray:
    """Whether each cell has a whole patch inside the image, and stained tissue under it."""
    shrink = size[0] / picture.shape[1]
    reach = 1 + 2 * round(side_px / shrink / 8)
    stain = ndimage.uniform_filter(stain_and_pen(picture)[0].astype(np.float32), reach) > 0.25
    inside = ((centers >= side_px / 2) & (centers <= np.array(size) - side_px / 2)).all(axis=1)
    columns, rows = np.clip(centers / shrink, 0, np.array(stain.shape[::-1]) - 1).astype(int).T
    return inside & stain[rows, columns]


def nuclear_contrast(patches: np.ndarray, window_um: float) -> float:
    """How much darker the mean patch is at its centre: near 0 if cells miss their nuclei."""
    red = patches[:: max(1, len(patches) // 2000), :, :, 0].mean(axis=0)
    offsets = (np.indices(red.shape) + 0.5) / len(red) - 0.5
    centre = np.hypot(*offsets) * window_um <= max(2.0, window_um / len(red))
    return float(1 - red[centre].mean() / red[~centre].mean())


def alignment_overlay(
    image: Image, picture: np.ndarray, centers: np.ndarray, classes: np.ndarray, microns_per_pixel: float
) -> PIL.Image.Image:
    """Cells as dots of their class's colour (grey for none): on the whole image, and in a close-up."""
    overview = PIL.Image.fromarray(picture)
    overview.thumbnail((OVERVIEW_PX, OVERVIEW_PX))
    side, zoomed = CLOSE_UP_UM / microns_per_pixel, max(overview.height, 800)
    middle = centers[np.linalg.norm(centers - np.median(centers, axis=0), axis=1).argmin()] - side / 2
    close_up = image.read(middle[0], middle[1], side, side, (zoomed, zoomed))
    sheet = np.full((zoomed, overview.width + 20 + zoomed, 3), 255, np.uint8)
    left, right = sheet[: overview.height, : overview.width], sheet[:, -zoomed:]
    left[:], right[:] = np.asarray(overview), close_up
    colors = np.array([*class_palette(), [110, 110, 110]], np.uint8)[classes]
    shown = slice(None, None, max(1, len(centers) // 50_000))
    _dots(
        left,
        centers[shown] * overview.width / image.size[0],
        colors[shown],
        1 if len(centers) > 20_000 else 2,
    )
    for color, radius in ((np.full_like(colors, 255), 7), (colors, 5)):
        _dots(right, (centers - middle) * zoomed / side, color, radius)
    return PIL.Image.fromarray(sheet)


def _dots(canvas: np.ndarray, xy: np.ndarray, colors: np.ndarray, radius: int) -> None:
    visible = ((xy >= radius) & (xy < np.array(canvas.shape[1::-1]) - radius)).all(axis=1)
    columns, rows = xy[visible].astype(int).T
    for down, across in (
        np.argwhere(np.hypot(*(np.indices((2 * radius + 1,) * 2) - radius)) < radius) - radius
    ):
        canvas[rows + down, columns + across] = colors[visible]
