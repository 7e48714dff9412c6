"""Open any H&E image, and read a region at any scale without loading the rest.

OpenSlide reads scanner formats, tifffile reads OME and plain TIFF, and Pillow reads JPEG and PNG.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Self
from xml.etree import ElementTree

import numpy as np
import openslide
import PIL.Image
import tifffile

from stormwall.errors import InputError
from stormwall.io.resample import resample
from stormwall.io.tiff_tiles import read_box, refuse_truncated

MAX_SIDE_PX = 1_000_000
# An image without tiles has to be decoded whole.
MAX_UNTILED_PX = 1_000_000_000
# Outside this range, a resolution tag describes a printer or a screen, not a microscope.
PLAUSIBLE_MICRONS_PER_PIXEL = (0.05, 5.0)
MICRONS_PER = {"µm": 1.0, "um": 1.0, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "INCH": 25_400.0, "CENTIMETER": 1e4}
READ_SIDE_PX = 4096


class Image(ABC):
    """An RGB image with one or more levels. Coordinates are full-resolution pixels, x before y."""

    level_sizes: list[tuple[int, int]]
    microns_per_pixel: float | None = None
    scale_source: str = "none"
    viewer_origin: tuple[int, int] = (0, 0)
    """The pixel that viewers such as QuPath call (0, 0): they crop to the scanned area."""

    @abstractmethod
    def _read_level(self, level: int, x: int, y: int, width: int, height: int) -> np.ndarray:
        """Pixels of a box that lies inside the level, in that level's coordinates."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def size(self) -> tuple[int, int]:
        return self.level_sizes[0]

    def _downsample(self, level: int) -> float:
        ratio = max(self.size) / max(self.level_sizes[level])
        # Level sizes are rounded, so a factor of 4 shows as 4.0002.
        whole = abs(max(self.size) / round(ratio) - max(self.level_sizes[level])) <= 1
        return round(ratio) if whole else ratio

    def read(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        size: tuple[int, int] | None = None,
        window: int = 1,
    ) -> np.ndarray:
        """A box as uint8 RGB (maybe read-only), resampled to `size` (width, height), white outside."""
        columns, rows = size or (round(width), round(height))
        step_x, step_y = width / columns, height / rows
        enough = max(1.0, 1.05 * min(step_x, step_y))
        level = max(i for i in range(len(self.level_sizes)) if self._downsample(i) <= enough)
        shrink = self._downsample(level)
        side = max(1, int(READ_SIDE_PX * shrink / max(step_x, step_y)))
        with _as_input_error():
            if max(rows, columns) <= side:
                return self._read_scaled(
                    level, np.array([x, y, width, height]) / shrink, (columns, rows), window
                )
            pixels = np.empty((rows, columns, 3), np.uint8)
            for top, left in product(range(0, rows, side), range(0, columns, side)):
                down, across = min(side, rows - top), min(side, columns - left)
                box = np.array([x + left * step_x, y + top * step_y, across * step_x, down * step_y])
                pixels[top : top + side, left : left + side] = self._read_scaled(
                    level, box / shrink, (across, down)
                )
            return pixels

    def _read_scaled(self, level: int, box: np.ndarray, size: tuple[int, int], window: int = 1) -> np.ndarray:
        corner, extent = box.round(6).reshape(2, 2)
        low, high = np.floor(corner).astype(int), np.ceil((corner + extent).round(5)).astype(int)
        return resample(
            self._read_padded(level, *low.tolist(), *high.tolist()), corner - low, extent, size, window
        )

    def _read_padded(self, level: int, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        width, height = self.level_sizes[level]
        x0, y0, x1, y1 = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
        if (x0, y0, x1, y1) == (left, top, right, bottom):
            return self._read_level(level, x0, y0, x1 - x0, y1 - y0)
        pixels = np.full((bottom - top, right - left, 3), 255, np.uint8)
        if x1 > x0 and y1 > y0:
            inside = self._read_level(level, x0, y0, x1 - x0, y1 - y0)
            pixels[y0 - top : y1 - top, x0 - left : x1 - left] = inside
        return pixels

    def thumbnail(self, longest_px: int) -> np.ndarray:
        """The whole image, no larger than `longest_px` a side."""
        width, height = self.size
        shrink = max(1.0, max(self.size) / longest_px)
        size = (max(1, round(width / shrink)), max(1, round(height / shrink)))
        return self.read(0, 0, width, height, size)

    def _accept_scale(self, microns_per_pixel: float, source: str) -> None:
        low, high = PLAUSIBLE_MICRONS_PER_PIXEL
        if self.microns_per_pixel is None and low <= microns_per_pixel <= high:
            self.microns_per_pixel, self.scale_source = microns_per_pixel, source


class _ScannerImage(Image):
    def __init__(self, path: Path) -> None:
        self.slide = openslide.OpenSlide(path)
        self.level_sizes = list(self.slide.level_dimensions)
        self._accept_scale(float(self.slide.properties.get(openslide.PROPERTY_NAME_MPP_X, 0)), "metadata")
        if power := float(self.slide.properties.get(openslide.PROPERTY_NAME_OBJECTIVE_POWER, 0)):
            self._accept_scale(10 / power, "objective power")
        left, top = (int(self.slide.properties.get(f"openslide.bounds-{axis}", 0)) for axis in "xy")
        self.viewer_origin = (left, top)

    def _read_level(self, level: int, x: int, y: int, width: int, height: int) -> np.ndarray:
        shrink = self.slide.level_downsamples[level]
        region = self.slide.read_region((round(x * shrink), round(y * shrink)), level, (width, height))
        return _on_white(region)

    def close(self) -> None:
        self.slide.close()


class _AperioImage(_ScannerImage):
    """TCGA's format. Its JPEG tiles, decoded directly, are OpenSlide's pixels in a fifth of the time."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.file = tifffile.TiffFile(path)
        self.jpeg_levels = {
            (page.imagewidth, page.imagelength): page
            for page in (entry.aspage() for entry in self.file.pages)
            if page.is_tiled and page.compression == tifffile.COMPRESSION.JPEG
        }

    def _read_level(self, level: int, x: int, y: int, width: int, height: int) -> np.ndarray:
        if (page := self.jpeg_levels.get(self.level_sizes[level])) is None:
            return super()._read_level(level, x, y, width, height)
        return read_box([page], x, y, width, height)

    def close(self) -> None:
        super().close()
        self.file.close()


class _TiffImage(Image):
    def __init__(self, path: Path) -> None:
        self.file = tifffile.TiffFile(path)
        refuse_truncated(self.file)
        self.levels = [
            [page.aspage() for page in level.pages if page] for level in self.file.series[0].levels
        ]
        first = self.levels[0][0]
        channels = first.samplesperpixel if first.samplesperpixel > 1 else len(self.levels[0])
        if channels not in (3, 4) or str(first.dtype) not in ("uint8", "uint16"):
            raise InputError(f"it has {channels} channel(s) of {first.dtype}, but H&E is 8- or 16-bit RGB")
        _refuse_huge_untiled(math.prod(first.chunks) // first.samplesperpixel)
        self.level_sizes = [(p[0].imagewidth, p[0].imagelength) for p in self.levels]
        if self.file.ome_metadata:
            pixels = ElementTree.fromstring(self.file.ome_metadata).find(".//{*}Pixels")
            tags = {} if pixels is None else pixels.attrib
            unit = MICRONS_PER.get(tags.get("PhysicalSizeXUnit", "µm"), 0)
            self._accept_scale(float(tags.get("PhysicalSizeX", 0)) * unit, "metadata")
        if per_unit := first.resolution[0]:
            unit = MICRONS_PER.get(tifffile.RESUNIT(first.resolutionunit).name, 0)
            self._accept_scale(unit / per_unit, "metadata")

    def _read_level(self, level: int, x: int, y: int, width: int, height: int) -> np.ndarray:
        return read_box(self.levels[level], x, y, width, height)

    def close(self) -> None:
        self.file.close()


class _FlatImage(Image):
    def __init__(self, path: Path) -> None:
        PIL.Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is below a real H&E scan; ours follows.
        with PIL.Image.open(path) as image:
            _refuse_huge_untiled(image.width * image.height)
            self.level_sizes = [image.size]
            self.pixels = np.asarray(image) if image.mode == "RGB" else _on_white(image.convert("RGBA"))

    def _read_level(self, level: int, x: int, y: int, width: int, height: int) -> np.ndarray:
        return self.pixels[y : y + height, x : x + width]

    def close(self) -> None:
        self.pixels = self.pixels[:0, :0].copy()


def _on_white(image: PIL.Image.Image) -> np.ndarray:
    white = PIL.Image.new("RGB", image.size, "white")
    white.paste(image, mask=image)
    return np.asarray(white)


def _refuse_huge_untiled(pixels: int) -> None:
    if pixels > MAX_UNTILED_PX:
        raise InputError(f"it has {pixels:,} pixels and no tiles; save it as a tiled, pyramidal TIFF")


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (openslide.OpenSlideError, OSError, ValueError, RuntimeError, IndexError, SyntaxError) as error:
        raise InputError(f"the image cannot be read ({error})") from error


def open_image(path: str | Path, microns_per_pixel: float | None = None) -> Image:
    """Open an H&E image. A given `microns_per_pixel` overrides what the file says."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"there is no image file at {path}")
    with _as_input_error():
        image: Image
        vendor = openslide.OpenSlide.detect_format(path)
        if vendor == "aperio":
            image = _AperioImage(path)
        elif vendor not in (None, "generic-tiff"):
            image = _ScannerImage(path)
        elif path.suffix.lower() in (".tif", ".tiff", ".btf", ".svs"):
            image = _TiffImage(path)
        else:
            image = _FlatImage(path)
    if max(image.size) > MAX_SIDE_PX:
        raise InputError(f"the image is {max(image.size):,} pixels long, and the limit is {MAX_SIDE_PX:,}")
    if microns_per_pixel is not None:
        image.microns_per_pixel, image.scale_source = float(microns_per_pixel), "sheet"
    return image


def require_scale(image: Image) -> float:
    if image.microns_per_pixel is None:
        raise InputError(
            "the file gives neither µm per pixel nor objective power; add `microns_per_pixel` to the sheet"
        )
    return image.microns_per_pixel
