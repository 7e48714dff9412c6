"""Images inside the page: panels made small, and quick drawings of a section."""

import base64
import io
from collections.abc import Sequence

import numpy as np
import PIL.Image

from stormwall.exports.layers import rgb
from stormwall.io.files import PathLike

PANEL_SCALE = 0.62  # of 300 dpi
MAX_PANEL_PX = 1400


def data_uri(image: PIL.Image.Image, quality: int = 75) -> str:
    stored = io.BytesIO()
    image.save(stored, "WEBP", quality=quality, method=2)
    return "data:image/webp;base64," + base64.b64encode(stored.getvalue()).decode()


def shrunk(path: PathLike, scale: float = PANEL_SCALE, longest_px: int = MAX_PANEL_PX) -> PIL.Image.Image:
    with PIL.Image.open(path) as stored:
        image = stored.convert("RGB")
    scale = min(scale, longest_px / image.width, 2 * longest_px / image.height)
    return image.resize((max(round(image.width * scale), 1), max(round(image.height * scale), 1)))


class Sketch:
    """A section at thumbnail size: each pixel is the mean colour of the cells whose discs cover it."""

    def __init__(self, xy: np.ndarray, radius: float, width: int, height: int) -> None:
        span = np.ptp(xy, axis=0) + 2 * radius
        scale = min(width / span[0], height / span[1])
        reach = int(radius * scale + 0.5)
        self.width, self.height = np.ceil(span * scale).astype(int) + 3
        column, row = ((xy - xy.min(axis=0)) * scale).astype(np.int32).T + reach
        steps = range(-reach, reach + 1)
        disc = [dy * self.width + dx for dy in steps for dx in steps if dx**2 + dy**2 <= reach**2 + reach / 2]
        self.pixels = (row * self.width + column)[:, None] + np.array(disc)

    def draw(self, codes: np.ndarray, colors: Sequence[str]) -> PIL.Image.Image:
        palette, size = np.array([rgb(color) for color in colors]), self.width * self.height
        pixels, owners = self.pixels.ravel(), np.repeat(codes, self.pixels.shape[1])
        cover = np.bincount(pixels, minlength=size)
        sums = np.column_stack([np.bincount(pixels, channel[owners], size) for channel in palette.T])
        means = np.where(cover[:, None], sums / np.maximum(cover, 1)[:, None], 255)
        return PIL.Image.fromarray(means.astype(np.uint8).reshape(self.height, self.width, 3))
