"""Each section's map, and the thumbnails drawn from it. Sections are read one at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from stormwall.exports.layers import EFFECTOR_COLOR, Layer, cell_layers, cohort_colors, spacing, spot_layers
from stormwall.report.cards import Card
from stormwall.report.chapters.motifs import ROLE_NAMES
from stormwall.report.packing import pack, share_out
from stormwall.report.pictures import Sketch, data_uri, shrunk
from stormwall.report.run import Run

ROLE_COLORS = {
    "tumor": "#4B3FA0",
    "barrier": "#E8A33D",
    "effector": EFFECTOR_COLOR,
    "immune": "#7CC6E8",
    "vascular": "#C8282D",
    None: "#DCDCDC",
}
BARRIER_NAMES = {
    "core": "tumour core",
    "tumor": "tumour",
    "boundary": "tumour edge",
    "interface": "barrier at the tumour",
    "barrier": "other barrier",
    "effector": "effector cell",
}
# In units of the distance to the nearest neighbour.
RADIUS = {"cells": 0.6, "spots": 0.46}
PRECISION = {"cells": 0.3, "spots": 0.02}
MAX_STAIN_PIXELS = 14_000_000  # of all sections together


@dataclass
class Maps:
    sections: list[dict[str, Any]] = field(default_factory=list)
    thumbnails: dict[tuple[str, str], str] = field(default_factory=dict)  # by tissue and motif
    overview: dict[str, Any] | None = None  # one section, for the top of the page


def build_maps(run: Run, cards: Sequence[Card]) -> Maps:
    maps = Maps()
    sizes = run.rows("qc.tsv", "cells")["cells"].tolist()
    limit = share_out(sizes, run.config["report"]["map_cells"])
    motif_names = {card.motif: f"{card.motif} {card.name}" for card in cards if card.name}
    stains = {name: path for name in run.sections if (path := run.path(f"atlas/stain/{name}.png"))}
    example = run.config["atlas"]["example"] or next(iter(run.samples("tumor") or run.sections), None)
    for name, unit, xy, layers in _sections(run):
        apart = spacing(xy)
        radius = RADIUS[unit] * apart
        section = pack(xy, layers, PRECISION[unit] * apart, limit if unit == "cells" else len(xy))
        section |= {"name": name, "unit": unit, "radius": radius * (len(xy) / section["points"]) ** 0.5}
        if unit == "cells":
            is_tumor = run.sections[name]["tissue"] == "tumor"
            _describe_layers(
                section["layers"], motif_names if is_tumor else {}, _roles(run) if is_tumor else {}
            )
            sketch = Sketch(xy, radius, 520, 260)
            for card in (card for card in cards if card.sample == name):
                own = (layers["motif"].labels == card.motif).astype(int)
                maps.thumbnails[card.tissue, card.motif] = data_uri(
                    sketch.draw(own, ["#E3E3E3", "#1B1B3A"]), 55
                )
            if name in stains:
                side = int((MAX_STAIN_PIXELS / len(stains)) ** 0.5)
                section["stain"] = data_uri(shrunk(stains[name], 1, side), 55)
        if maps.overview is None and example in (name, None):
            maps.overview = _overview(section, xy, radius, layers)
        maps.sections.append(section)
    return maps


def _sections(run: Run) -> Iterator[tuple[str, str, np.ndarray, dict[str, Layer]]]:
    if run.sections:
        results = run.folder / "results"
        colors = cohort_colors(
            results / "motifs/motifs.tsv", results / "motifs/domains.tsv", results / "atlas/composition.tsv"
        )
    for name in [*run.samples("tumor"), *run.samples("normal")]:
        cells, types = run.rows(f"cells/{name}.parquet"), run.rows(f"cell_types/{name}.parquet")
        layers = cell_layers(cells, types, run.table(f"barrier/cells/{name}.parquet"), colors)
        yield name, "cells", cells[["x", "y"]].to_numpy(float), layers
    for name in run.spot_sections:
        spots = run.rows(f"spots/{name}/locations.tsv")
        layers = spot_layers(spots, run.table(f"spots/{name}/proportions.tsv"))
        yield name, "spots", spots[["x", "y"]].to_numpy(float), layers


def _roles(run: Run) -> dict[str, str]:
    """Each motif's role; of several, the first."""
    return {motif: role for role in reversed(ROLE_NAMES) for motif in run.role(role)}


def _describe_layers(legends: list[dict], motif_names: Mapping[str, str], roles: Mapping[str, str]) -> None:
    """Put the legends in words, and add the roles, which regroup the motifs and so need no bytes."""
    motifs = legends[0]
    motifs["ids"] = motifs["names"]
    motifs["names"] = [motif_names.get(name, name) for name in motifs["ids"]]
    for legend in legends:
        if legend["key"] == "barrier":
            legend["names"] = [BARRIER_NAMES.get(name, name) for name in legend["names"]]
    if roles.keys() & set(motifs["ids"]):
        own = [roles.get(name) for name in motifs["ids"]]
        present = [role for role in ROLE_COLORS if role in own]
        regroup = [present.index(role) for role in own]
        legends.append(
            {
                "key": "role",
                "names": [ROLE_NAMES[role] if role else "no role" for role in present],
                "colors": [ROLE_COLORS[role] for role in present],
                "counts": np.bincount(regroup, motifs["counts"]).astype(int).tolist(),
                "regroup": regroup,
            }
        )


def _overview(section: dict, xy: np.ndarray, radius: float, layers: Mapping[str, Layer]) -> dict[str, Any]:
    first, legend = section["layers"][0], section["layers"][-1]
    labels = next(iter(layers.values())).labels
    # Labels past the 255 commonest share the last entry.
    codes = pd.Index(first.get("ids", first["names"])).get_indexer(labels.categories)[labels.codes]
    legend = legend if "regroup" in legend else first
    codes = np.array(legend.get("regroup", range(len(first["names"]))))[codes]
    picture = Sketch(xy, radius, 1500, 720).draw(codes, legend["colors"])
    return {
        "name": section["name"],
        "unit": section["unit"],
        "layer": legend["key"],
        "image": data_uri(picture, 70),
        "legend": list(zip(legend["names"], legend["colors"], strict=True))[:30],
        "size_mm": np.ptp(xy, axis=0) / 1000,
    }
