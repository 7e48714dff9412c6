"""The page: chapters, panels and maps in one file that loads nothing else."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import jinja2
import pandas as pd
import yaml
from markupsafe import Markup, escape

from stormwall.figures.papers import paper_reference
from stormwall.report import methods, words
from stormwall.report.cards import motif_cards
from stormwall.report.chapters import (
    atlas,
    barrier,
    cohort,
    compare,
    histology,
    motifs,
    quality,
    spots,
    survival,
)
from stormwall.report.content import Chapter, Weight
from stormwall.report.maps import build_maps
from stormwall.report.pictures import data_uri, shrunk
from stormwall.report.plot import bokeh_script, map_frame
from stormwall.report.run import Run

ASSETS = Path(__file__).with_name("assets")
CHAPTERS = (quality, motifs, barrier, atlas, cohort, histology, survival, spots, compare)
PANEL_ZOOM = 0.72  # CSS pixels per pixel of the stored image


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    reference: str | None
    image: str
    width: int


def render_report(run: Run) -> str:
    chapters = [module.chapter(run) for module in CHAPTERS]
    pictures = _place_panels(run, chapters)
    cards = motif_cards(run)
    maps = build_maps(run, cards)
    scripts = [bokeh_script(), (ASSETS / "map.js").read_text(encoding="utf-8")] if maps.sections else []
    findings = [(chapter, finding) for chapter in chapters for finding in chapter.findings]
    return _template().render(
        title=run.config["report"]["title"] or run.folder.resolve().name,
        today=date.today().isoformat(),
        scope=_scope(run),
        simulated=run.config["simulated"],
        findings=sorted(findings, key=lambda pair: pair[1].weight == Weight.CAUTION),
        skipped=_by_reason(chapters),
        chapters=[
            chapter
            for chapter in chapters
            if chapter.tables or pictures[chapter.key] or _has_cards(chapter, cards)
        ],
        pictures=pictures,
        cards=cards,
        motifs_without_card=len(run.rows("motifs/motifs.tsv", "motif")) - len(cards),
        maps=maps,
        frame=map_frame() if maps.sections else None,
        methods=methods.paragraphs(run),
        citations=methods.CITATIONS,
        versions=methods.versions(run),
        settings=yaml.safe_dump(methods.without_folders(run.config), allow_unicode=True, sort_keys=False),
        scripts=[Markup(script) for script in scripts],
        script_hashes=[base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts],
    )


def _has_cards(chapter: Chapter, cards: Sequence[object]) -> bool:
    return chapter.key == "motifs" and bool(cards)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": _prose, "percent": words.percent, "capital": words.capital}
    # Unsorted, since Bokeh defines each model where it first occurs.
    environment.policies["json.dumps_kwargs"] = {}
    return environment.get_template("page.html")


def _prose(text: str) -> Markup:
    """Escaped text, with the settings that messages put in backticks shown as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


def _scope(run: Run) -> str:
    parts = []
    if run.sections:
        patients = words.counted(len({row["patient"] for row in run.sections.values()}), "patient")
        cells = words.counted(run.rows("qc.tsv", "cells")["cells"].sum(), "cell")
        parts.append(f"{words.counted(len(run.sections), 'section')} from {patients}, {cells}")
    if run.spot_sections:
        parts.append(words.counted(len(run.spot_sections), "Visium section"))
    if slides := len(run.rows("histology/slides.tsv", "slide")):
        parts.append(words.counted(slides, "whole slide"))
    return " · ".join(parts)


def _place_panels(run: Run, chapters: list[Chapter]) -> dict[str, list[Picture]]:
    """Each chapter's panels. One that the data did not allow joins the chapter's list of what was skipped."""
    pictures: dict[str, list[Picture]] = defaultdict(list)
    homes = {target: chapter for chapter in chapters for target in chapter.targets}
    # The barrier's null is the primary test, so it leads its chapter.
    for name in sorted(
        run.panels, key=lambda name: (name != "barrier_null", not paper_reference(name), name)
    ):
        target, caption = run.panels[name]["target"], run.panels[name]["caption"]
        image, source = run.path(f"figures/{name}.png"), run.path(f"figures/{name}.tsv")
        if not image or not source:
            continue
        if _is_placeholder(source):
            reason = run.rows(f"figures/{name}.tsv")["not_available"].iloc[0]
            homes[target].skipped.append((f"The panel “{caption.rstrip('.')}”", reason))
        else:
            small = shrunk(image)
            picture = Picture(
                name, caption, paper_reference(name), data_uri(small), round(small.width * PANEL_ZOOM)
            )
            pictures[homes[target].key].append(picture)
    return pictures


def _is_placeholder(source: Path) -> bool:
    with source.open(encoding="utf-8") as table:
        return table.readline().strip() == "not_available"


def _by_reason(chapters: Sequence[Chapter]) -> dict[str, list[str]]:
    gaps = pd.DataFrame([gap for chapter in chapters for gap in chapter.skipped], columns=["what", "why"])
    return gaps.drop_duplicates().groupby("why", sort=False)["what"].agg(list).to_dict()
