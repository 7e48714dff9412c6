"""Cells painted as H&E, and saved as scanners save them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import tifffile
from PIL import ImageDraw, ImageFilter

HAEMATOXYLIN, EOSIN = np.array([0.65, 0.70, 0.29]), np.array([0.07, 0.99, 0.11])
GLASS = 244


@dataclass(frozen=True)
class Look:
    nucleus_um: tuple[float, float]
    """Half of the long and of the short axis."""
    chromatin: float
    cytoplasm: tuple[float, float]
    """Haematoxylin and eosin."""


_LYMPHOCYTE = Look((2.6, 2.4), 2.2, (0.16, 0.16))
_OTHER = Look((3.2, 2.4), 1.2, (0.1, 0.3))
LOOKS = {
    "Tumor": Look((4.4, 3.4), 1.5, (0.42, 0.32)),
    "Epithelial": Look((3.6, 2.0), 1.4, (0.25, 0.2)),
    "CAF": Look((5.0, 1.6), 1.3, (0.1, 0.58)),
    "Fibroblast": Look((4.0, 1.4), 1.2, (0.06, 0.26)),
    "Endothelial": Look((3.8, 1.5), 1.5, (0.12, 0.95)),
    "Pericyte": Look((3.0, 1.8), 1.5, (0.14, 0.7)),
    **dict.fromkeys(("CD8 T", "CD4 T", "B", "Plasma"), _LYMPHOCYTE),
}


def paint(
    xy: np.ndarray, cell_types: np.ndarray, size: tuple[int, int], microns_per_pixel: float, seed: int
) -> np.ndarray:
    """An RGB image of cells at pixel positions `xy`. The seed also sets how strongly the slide is stained."""
    rng = np.random.default_rng(seed)
    looks = [LOOKS.get(name, _OTHER) for name in cell_types]
    angle = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    turn = np.exp(1j * rng.uniform(0, np.pi, (len(xy), 1)))
    strength = rng.lognormal(0, 0.12, 2)

    def outlines(axes_um: np.ndarray) -> list[list[float]]:
        shapes = (axes_um[:, :1] * np.cos(angle) + 1j * axes_um[:, 1:] * np.sin(angle)) * turn
        return (shapes / microns_per_pixel + (xy @ [1, 1j])[:, None]).view(float).tolist()

    def colors(dyes: np.ndarray) -> list[tuple[int, ...]]:
        density = (dyes * strength * rng.lognormal(0, 0.15, dyes.shape)) @ np.stack([HAEMATOXYLIN, EOSIN])
        return list(map(tuple, (GLASS * np.exp(-density)).astype(int).tolist()))

    nuclei = np.array([look.nucleus_um for look in looks]) * rng.lognormal(0, 0.08, (len(xy), 1))
    layers = [
        (np.tile([9.5, 7.0], (len(xy), 1)), np.array([look.cytoplasm for look in looks])),
        (nuclei, np.array([(look.chromatin, 0.3) for look in looks])),
    ]
    image = PIL.Image.new("RGB", size, (GLASS,) * 3)
    pen = ImageDraw.Draw(image)
    for axes_um, dyes in layers:
        for outline, color in zip(outlines(axes_um), colors(dyes), strict=True):
            pen.polygon(outline, fill=color)
    blurred = np.asarray(image.filter(ImageFilter.BoxBlur(0.4 / microns_per_pixel)))
    return blurred + rng.integers(8, size=(*blurred.shape[:2], 1), dtype=np.uint8)


def write_slide(path: Path, pixels: np.ndarray, microns_per_pixel: float | None) -> None:
    """A two-level JPEG pyramid in Aperio's layout, which OpenSlide reads."""
    height, width = pixels.shape[:2]
    scale = f"|MPP = {microns_per_pixel}" if microns_per_pixel else ""
    description = f"Aperio Image Library (simulated)\n{width}x{height} JPEG/RGB Q=85{scale}"
    path.parent.mkdir(parents=True, exist_ok=True)
    with tifffile.TiffWriter(path) as file:
        for level in (pixels, np.asarray(PIL.Image.fromarray(pixels).reduce(4))):
            jpeg: dict[str, Any] = {"compression": "jpeg", "compressionargs": {"level": 85}}
            file.write(level, tile=(256, 256), description=description, metadata=None, **jpeg)


def write_ome_tiff(path: Path, pixels: np.ndarray, microns_per_pixel: float) -> None:
    scale = {"PhysicalSizeX": microns_per_pixel, "PhysicalSizeY": microns_per_pixel}
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, pixels, tile=(256, 256), compression="jpeg", ome=True, metadata=scale)
