from itertools import combinations

import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from stormwall.figures.assembly import MIN_SCALE, PAGE_HEIGHT, PAGE_WIDTH, assemble, lay_out
from stormwall.figures.panel import save_figure
from stormwall.figures.papers import paper_figures, paper_reference
from stormwall.figures.style import new_figure


def test_panels_are_grouped_and_lettered_as_in_the_papers():
    names = (
        "storm_3f storm_3a barrier_null storm_5a cottrazm_2b cottrazm_2a storm_s2_penalty storm_s2_patients"
    )
    assert paper_figures(names.split()) == {
        "cottrazm_figure_2": {"a": "cottrazm_2a", "b": "cottrazm_2b"},
        "storm_figure_3": {"A": "storm_3a", "F": "storm_3f"},
        "storm_figure_s2": {"A": "storm_s2_patients", "B": "storm_s2_penalty"},
    }
    assert paper_reference("cottrazm_s7f") == "Cottrazm Fig. S7f"
    assert paper_reference("barrier_null") is None


@given(st.lists(st.tuples(st.floats(20, 300), st.floats(20, 400)), min_size=1, max_size=19))
def test_panels_stay_in_order_on_the_page_apart_and_legible(sizes):
    pages = lay_out(sizes)
    assert sorted(place.index for page in pages for place in page) == list(range(len(sizes)))
    for page in pages:
        for place in page:
            width, height = sizes[place.index]
            assert (
                place.left + place.width <= PAGE_WIDTH + 1e-6
                and place.top + place.height <= PAGE_HEIGHT + 1e-6
            )
            assert place.width / width == pytest.approx(place.height / height)
            assert min(MIN_SCALE, PAGE_WIDTH / width, 243 / height) - 1e-6 <= place.width / width <= 1
        for a, b in combinations(page, 2):
            assert a.index < b.index
            assert a.left + a.width < b.left or a.top + a.height < b.top


def test_panels_shrink_together_only_to_save_a_page():
    (page,) = lay_out([(90, 60)] * 6)
    assert {place.width for place in page} == {90}
    (page,) = lay_out([(90, 60)] * 8)
    (width,) = {place.width for place in page}
    assert 80 < width < 90


def test_the_pdf_keeps_text_and_vectors_and_the_png_matches(tmp_path):
    panels = {}
    for letter, color in {"A": "red", "C": "blue"}.items():
        figure, axes = new_figure(80, 50)
        axes.set(title=f"the {color} panel", facecolor=color)
        panels[letter] = (tmp_path / f"{letter}.pdf", tmp_path / f"{letter}.png")
        save_figure(figure, *panels[letter])
    assemble(panels, tmp_path / "figure.pdf", tmp_path / "figure.png")

    (page,) = PdfReader(tmp_path / "figure.pdf").pages
    assert page.mediabox.width / 72 * 25.4 == pytest.approx(183)
    assert not page.images
    text = page.extract_text()
    assert "the red panel" in text and "the blue panel" in text and "A" in text and "C" in text
    with PIL.Image.open(tmp_path / "figure.png") as picture:
        assert picture.width == 2161
        assert (picture.getpixel((500, 300)), picture.getpixel((1500, 300))) == ((255, 0, 0), (0, 0, 255))
