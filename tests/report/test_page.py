import base64
import re
import zlib
from html.parser import HTMLParser

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from stormwall.exports.layers import Layer
from stormwall.report.cards import motif_cards
from stormwall.report.packing import pack, share_out
from stormwall.report.page import render_report


class Page(HTMLParser):
    """The tags of a page, and the text that a reader sees."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag not in ("script", "style"):
            self.text += data


def unpacked(section):
    """Read the map's format bit by bit."""
    planes = np.frombuffer(zlib.decompress(base64.b64decode(section["bytes"])), np.uint8)
    planes = planes.reshape(-1, section["points"]).astype(np.int64)
    keys = np.cumsum(256 ** np.arange(4) @ planes[:4])
    grid = [sum((keys >> (2 * bit + axis) & 1) << bit for bit in range(16)) for axis in (0, 1)]
    return section["origin"] + section["step"] * np.column_stack(grid), planes[4:]


@given(st.integers(1, 200), st.floats(1, 1e7), st.floats(-1e6, 1e6))
def test_packed_points_keep_their_place_and_label(cells, span, offset):
    xy = offset + span * np.random.default_rng(cells).random((cells, 2))
    section = pack(xy, {"row": Layer.of(pd.Series(range(cells)))}, 2.0, cells)
    points, (rows,) = unpacked(section)
    assert sorted(rows) == list(range(cells))
    assert np.abs(points - xy[rows]).max() <= 0.501 * max(2.0, span / 65535)


def test_thinning_is_even_and_rare_labels_are_joined():
    xy = np.random.default_rng(0).uniform(0, 1000, (20_000, 2))
    labels = pd.Series(np.where(np.arange(20_000) < 300, np.arange(20_000).astype(str), "common"))
    section = pack(xy, {"motif": Layer.of(labels)}, 2.0, 4000)
    points, _ = unpacked(section)
    kept, all_cells = (np.histogram2d(*p.T, 4, [[-1, 1001]] * 2)[0] for p in (points, xy))
    np.testing.assert_allclose(kept, all_cells / 5, rtol=0.06)
    legend = section["layers"][0]
    assert dict(zip(legend["names"], legend["counts"], strict=True))["common"] == 19_700
    assert (legend["names"][-1], legend["counts"][-1]) == ("46 rarer labels", 46)


@given(st.lists(st.integers(1, 300_000), min_size=1, max_size=40), st.integers(1000, 4_000_000))
def test_sections_share_the_budget_and_waste_none(sizes, total):
    kept = np.minimum(sizes, share_out(sizes, total)).sum()
    assert min(sum(sizes), total - len(sizes)) <= kept <= total


def test_a_card_lists_only_raised_markers(halves):
    first, second = motif_cards(halves())
    assert (first.markers, first.roles, first.size) == (["KRT8"], ["tumour"], "1,000 cells, 50%")
    assert (second.markers, second.roles) == ([], [])
    assert "set in the config" in first.evidence


def test_users_text_stays_text_and_nothing_is_linked(halves):
    text = "</script><marquee onclick='x'>{{ 7*7 }} & `ü`"
    config = {
        "report": {"title": text},
        "references": {"gene_sets": "https://me:secret@host/go.gmt?key=secret"},
    }
    html = render_report(halves(sample='<b a="1">P 1', labels=(text, "NA"), gene=text, config=config))
    page = Page(html)
    assert not {"marquee", "b"} & {tag for tag, _ in page.tags}
    assert text in page.text and '<b a="1">P 1' in page.text
    assert "…/go.gmt" in page.text and "secret" not in page.text
    links = [
        link for _, attributes in page.tags for key, link in attributes.items() if key in ("src", "href")
    ]
    anchors = {f"#{attributes['id']}" for _, attributes in page.tags if "id" in attributes}
    assert links and all(link.startswith("data:") or link in anchors for link in links)


def test_an_unavailable_panel_is_listed_not_drawn(halves):
    html = render_report(halves(config={"simulated": True, "graph": {"neighbors": 13}}))
    skipped = re.search(r'id="skipped".*?</section>', html, re.DOTALL)[0]
    assert "Caption of storm_3a" in skipped and "nothing is like KRT8" in skipped
    assert "figures/storm_2a.pdf" in html and "figures/storm_3a.pdf" not in html
    assert "Simulated data" in html and "its 13 nearest neighbours" in html


def test_a_run_without_sections_needs_no_script(make_run):
    page = Page(render_report(make_run({})))
    assert "script" not in {tag for tag, _ in page.tags}
    assert "no sheet of single-cell sections" in page.text and "no clinical table" in page.text
