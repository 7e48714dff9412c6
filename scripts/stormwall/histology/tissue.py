"""Tell stained tissue from glass and from marker pen, by colour."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from stormwall.io.images import Image

PIXELS_PER_WINDOW = 4
# In levels of 255.
MIN_STAIN, MIN_TEXTURE, PALE = 6, 12, 190
MAX_PEN_SHARE = 0.1


def stain_and_pen(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of H&E-stained and of inked pixels, in an image at about 10 µm per pixel.

    Both dyes absorb green most, so tissue is pink to purple. Glass is grey, whatever its brightness.
    """
    red, green, blue = _white_balanced(rgb)
    brightest, darkest = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    green_or_blue_ink = (green - red > 25) | (green - np.maximum(red, blue) > 8) | (blue - red > 110)
    red_ink = (red - blue > 120) & (red - green > 120)
    black_ink = (brightest < 110) & (brightest - darkest < 25)
    pen = green_or_blue_ink | red_ink | black_ink
    # Eosin can bleed into the mountant as a pale pink haze, which unlike pale tissue is smooth.
    textured = ndimage.maximum_filter(green, 3) - ndimage.minimum_filter(green, 3) >= MIN_TEXTURE
    stained = ((red + blue) // 2 - green >= MIN_STAIN) & (textured | (green < PALE))
    return stained & ~pen, pen


def _white_balanced(rgb: np.ndarray) -> list[np.ndarray]:
    """Channels scaled so that the glass is neutral. An image without glass is left alone."""
    sample = rgb[::4, ::4].reshape(-1, 3).astype(np.int16)
    # Pure white is padding or an unscanned area, not glass.
    glass = sample[(sample.min(axis=1) > 170) & (np.ptp(sample, axis=1) < 20) & (sample.min(axis=1) < 255)]
    gain = np.ones(3)
    if len(glass) > 0.01 * len(sample):
        white = np.median(glass[glass[:, 1] >= np.median(glass[:, 1])], axis=0)
        gain = white.mean() / white
    return [(rgb[..., channel] * np.float32(gain[channel])).astype(np.int16) for channel in range(3)]


@dataclass(frozen=True)
class Survey:
    """A slide at low power, on a grid of windows that starts at its top left corner."""

    picture: np.ndarray
    tissue: np.ndarray
    """Which windows hold enough tissue, and no pen."""


def survey(image: Image, step_px: float, min_tissue: float) -> Survey:
    """Find the tissue among whole windows of `step_px` full-resolution pixels."""
    columns, rows = (int(side / step_px + 1e-6) for side in image.size)
    size = (columns * PIXELS_PER_WINDOW, rows * PIXELS_PER_WINDOW)
    picture = image.read(0, 0, columns * step_px, rows * step_px, size)
    stain, pen = stain_and_pen(picture)
    shape = (rows, PIXELS_PER_WINDOW, columns, PIXELS_PER_WINDOW)
    inked = pen.reshape(shape).mean(axis=(1, 3)) > MAX_PEN_SHARE
    # A stroke is wider than a window, and fades at its edge; a lone dark or red spot is tissue.
    strokes = ndimage.binary_dilation(ndimage.binary_opening(inked, np.ones((2, 2))))
    return Survey(picture, (stain.reshape(shape).mean(axis=(1, 3)) >= min_tissue) & ~strokes)
