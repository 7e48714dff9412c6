"""Lettered panels joined into a paper's figure. The PDF keeps each panel's vectors and text."""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import matplotlib as mpl
import PIL.Image
from matplotlib.figure import Figure
from pypdf import PdfReader, PdfWriter, Transformation

from stormwall.figures.style import MM_PER_INCH, STYLE
from stormwall.io.files import PathLike, atomic

POINTS_PER_MM = 72 / MM_PER_INCH
# In mm: a full page of a two-column journal.
PAGE_WIDTH, PAGE_HEIGHT = 183.0, 247.0
GAP, LETTER_HEIGHT = 3.0, 4.0
# The panels' 7 pt text stays at 5 pt or more.
MIN_SCALE = 0.72
DPI = 300

Size = tuple[float, float]


@dataclass(frozen=True)
class Place:
    """A panel's box, in mm from the top left of its page. Its letter stands above it."""

    index: int
    left: float
    top: float
    width: float
    height: float


def _shrunk(size: Size, scale: float) -> Size:
    """A panel that would still overrun the page is shrunk further, by itself."""
    scale = min(scale, PAGE_WIDTH / size[0], (PAGE_HEIGHT - LETTER_HEIGHT) / size[1])
    return scale * size[0], scale * size[1]


def _row(sizes: Sequence[Size], first: int, stop: int, top: float = 0) -> list[Place]:
    places, left = [], 0.0
    for index in range(first, stop):
        width, height = sizes[index]
        places.append(Place(index, left, top + LETTER_HEIGHT, width, height))
        left += width + GAP
    return places


def _bottom(places: Sequence[Place]) -> float:
    return max(place.top + place.height for place in places)


def lay_out(sizes: Sequence[Size]) -> list[list[Place]]:
    """Pages of panels, all at one scale so that their text matches: the scale that needs the fewest pages."""
    scales = [percent / 100 for percent in range(100, round(100 * MIN_SCALE) - 1, -2)]
    layouts = {scale: _pages([_shrunk(size, scale) for size in sizes]) for scale in scales}

    def cost(scale: float) -> tuple[int, float]:
        # Height over scale² measures wasted paper; the third power leans towards larger text.
        return len(layouts[scale]), sum(map(_bottom, layouts[scale])) / scale**3

    return layouts[min(scales, key=cost)]


def _pages(sizes: Sequence[Size]) -> list[list[Place]]:
    """Break the panels, in order, into the rows of least total height; then the rows into pages."""

    @cache
    def best(first: int) -> tuple[float, tuple[int, ...]]:
        options = []
        for stop in range(first + 1, len(sizes) + 1):
            row = _row(sizes, first, stop)
            if len(row) > 1 and row[-1].left + row[-1].width > PAGE_WIDTH:
                break
            below, stops = best(stop)
            options.append((_bottom(row) + GAP + below, (stop, *stops)))
        return min(options, default=(0.0, ()))

    pages: list[list[Place]] = []
    first = 0
    for stop in best(0)[1]:
        row = _row(sizes, first, stop, _bottom(pages[-1]) + GAP if pages else math.inf)
        if _bottom(row) <= PAGE_HEIGHT:
            pages[-1] += row
        else:
            pages.append(_row(sizes, first, stop))
        first = stop
    return pages


def _lettered_page(places: Sequence[Place], letters: Sequence[str], file_format: str) -> io.BytesIO:
    height = _bottom(places)
    figure = Figure(figsize=(PAGE_WIDTH / MM_PER_INCH, height / MM_PER_INCH))
    for place in places:
        x, y = place.left / PAGE_WIDTH, 1 - (place.top - 1) / height
        figure.text(x, y, letters[place.index], fontsize=9, fontweight="bold", va="baseline")
    page = io.BytesIO()
    with mpl.rc_context(STYLE):
        figure.savefig(page, format=file_format, dpi=DPI)
    return page


def assemble(panels: Mapping[str, tuple[PathLike, PathLike]], pdf: PathLike, png: PathLike) -> None:
    """Join panels, given as letter -> (PDF, PNG). The PNG holds all pages, one under another."""
    letters = list(panels)
    vectors = [PdfReader(str(files[0])).pages[0] for files in panels.values()]
    sizes = [(page.mediabox.width / POINTS_PER_MM, page.mediabox.height / POINTS_PER_MM) for page in vectors]
    document, pictures = PdfWriter(), []
    for places in lay_out(sizes):
        page = document.add_page(PdfReader(_lettered_page(places, letters, "pdf")).pages[0])
        picture = PIL.Image.open(_lettered_page(places, letters, "png")).convert("RGB")
        for place in places:
            x, y = place.left, _bottom(places) - place.top - place.height
            move = Transformation().scale(place.width / sizes[place.index][0])
            page.merge_transformed_page(
                vectors[place.index], move.translate(x * POINTS_PER_MM, y * POINTS_PER_MM)
            )
            _paste(picture, panels[letters[place.index]][1], place)
        page.compress_content_streams()
        pictures.append(picture)
    with atomic(pdf) as partial:
        document.write(partial)
    with atomic(png) as partial:
        _stacked(pictures).save(partial, dpi=(DPI, DPI), compress_level=3)


def _paste(picture: PIL.Image.Image, panel: PathLike, place: Place) -> None:
    left, top, width, height = (
        round(mm / MM_PER_INCH * DPI) for mm in (place.left, place.top, place.width, place.height)
    )
    with PIL.Image.open(panel) as image:
        picture.paste(image.convert("RGB").resize((width, height), PIL.Image.Resampling.LANCZOS), (left, top))


def _stacked(pictures: Sequence[PIL.Image.Image]) -> PIL.Image.Image:
    gap = round(GAP / MM_PER_INCH * DPI)
    height = sum(picture.height + gap for picture in pictures) - gap
    whole, top = PIL.Image.new("RGB", (pictures[0].width, height), "white"), 0
    for picture in pictures:
        whole.paste(picture, (0, top))
        top += picture.height + gap
    return whole
