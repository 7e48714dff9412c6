"""One card for each motif: what it expresses, what it is made of, its role, and where it lies."""

from dataclasses import dataclass

import pandas as pd

from stormwall.exports.layers import label_colors
from stormwall.report.chapters.motifs import ROLE_NAMES
from stormwall.report.content import ALPHA
from stormwall.report.run import Run
from stormwall.report.words import capital, counted, listed, number, percent

MAX_CARDS = 40  # per tissue; a user's own labels may be many
MARKERS = 8
TYPES = 4
MIN_LOG2_FOLD_CHANGE = 0.5
MIXED_BELOW = 0.5  # share of the commonest cell type
# A motif counts as present in a section from this share of its cells.
PRESENT = 0.005


@dataclass(frozen=True)
class Card:
    tissue: str
    motif: str
    color: str
    name: str
    roles: list[str]
    size: str
    evidence: str
    markers: list[str]
    composition: list[tuple[str, float, str]]  # cell type, share, colour
    place: str
    suggestion: str
    warning: str
    sample: str  # the section in which it is commonest


class _Tables:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.fractions = run.rows("atlas/fractions.tsv", "tissue", "motif")
        self.markers = run.rows("atlas/markers.tsv", "tissue", "motif", "gene", "q", "log2_fold_change")
        self.composition = run.rows("atlas/composition.tsv", "tissue", "motif", "cell_type", "fraction")
        self.recurrence = run.rows("atlas/recurrence.tsv", "tissue", "motif", "flag")
        self.enrichment = run.rows("atlas/enrichment.tsv", "motif_a", "motif_b", "log2_ratio")
        self.domains = run.rows("motifs/domains.tsv", "tissue", "domain")
        self.names = run.rows("interpretation/names.tsv", "tissue", "motif", "name")
        roles = run.rows("atlas/roles.tsv", "kind", "label", "role", "source")
        self.roles = roles[roles["kind"] == "motif"]
        evidence = run.rows("atlas/role_evidence.tsv", "kind", "label", "score")
        self.evidence = evidence[evidence["kind"] == "motif"]
        self.type_colors = label_colors(self.composition["cell_type"].tolist())


def motif_cards(run: Run) -> list[Card]:
    """Tumour motifs, then those of normal tissue; of each, at most the `MAX_CARDS` largest."""
    tables, motifs = _Tables(run), run.rows("motifs/motifs.tsv", "tissue", "motif", "cells")
    cells = motifs.groupby("tissue")["cells"]
    motifs = motifs.assign(share=motifs["cells"] / cells.transform("sum"))
    shown = motifs[cells.rank(method="first", ascending=False) <= MAX_CARDS]
    return [_card(tables, motif) for _, motif in shown.iterrows()]


def _card(tables: _Tables, motif: pd.Series) -> Card:
    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["tissue"] == motif["tissue"]) & (table["motif"] == motif["motif"])]

    def if_tumor(table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["label"] == motif["motif"]) & (motif["tissue"] == "tumor")]

    fractions, roles = own(tables.fractions), if_tumor(tables.roles)
    markers = own(tables.markers)
    raised = markers[(markers["q"] < ALPHA) & (markers["log2_fold_change"] >= MIN_LOG2_FOLD_CHANGE)]
    types = own(tables.composition).sort_values("fraction", ascending=False).head(TYPES)
    name, evidence = _evidence(if_tumor(tables.evidence), (roles["source"] == "override").any())
    if name and types["fraction"].max() < MIXED_BELOW:
        name += ", mixed"
    return Card(
        tissue=motif["tissue"],
        motif=motif["motif"],
        color=motif["color"],
        name=name,
        roles=[ROLE_NAMES[role] for role in roles["role"]],
        size=f"{counted(motif['cells'], 'cell')}, {percent(motif['share'])}",
        evidence=evidence,
        markers=raised["gene"].head(MARKERS).tolist(),
        composition=[
            (row.cell_type, row.fraction, tables.type_colors[row.cell_type])
            for row in types.itertuples()
            if row.fraction >= 0.03
        ],
        place=_place(tables, motif, fractions),
        suggestion="".join(
            f"“{row.name}”: {row.description} (Written by {row.written_by}; it may be wrong.)"
            for row in own(tables.names).itertuples()
        ),
        warning=capital("; ".join(own(tables.recurrence)["flag"])),
        sample=fractions.loc[fractions["fraction"].idxmax(), "sample"],
    )


def _evidence(scores: pd.DataFrame, overridden: bool) -> tuple[str, str]:
    """The marker set that names the motif, and how it compares with the next best."""
    prefix = "The role was set in the config. " * int(overridden)
    if scores.empty:
        return "", prefix
    scores = scores.sort_values(["chosen", "score"], ascending=False)
    best = scores.iloc[0]
    if not best["chosen"]:
        nearest = f"the nearest is {best['marker_set']} (score {number(best['score'])})"
        return "", f"{prefix}No marker set fits well enough; {nearest}."
    genes = f" from {best['genes']}" if pd.notna(best["genes"]) else ""
    text = (
        f"{prefix}{best['marker_set']} markers score {number(best['score'])}{genes} "
        f"({best['measured']:.0f} of {best['listed']:.0f} measured)."
    )
    for rival in scores.iloc[1:2].itertuples():
        text += f" Best of the other sets: {rival.marker_set}, {number(rival.score)}."
    return best["marker_set"], text


def _place(tables: _Tables, motif: pd.Series, fractions: pd.DataFrame) -> str:
    label, tissue = motif["motif"], motif["tissue"]
    notes = []
    if (sections := len(tables.run.samples(tissue))) > 1:
        notes.append(f"Present in {(fractions['fraction'] >= PRESENT).sum()} of {sections} sections.")
    domains = tables.domains[tables.domains["tissue"] == tissue]
    if len(domains) and label in domains:
        cells = (domains[label] * domains["cells"]).set_axis(domains["domain"])
        notes.append(f"{percent(cells.max() / cells.sum())} of it lies in domain {cells.idxmax()}.")
    # The cohort's enrichment describes the tumours, if there are any.
    if tissue == "tumor" or not tables.run.samples("tumor"):
        pairs = tables.enrichment
        pairs = pairs[
            (pairs["motif_a"] == label) & (pairs["motif_b"] != label) & (pairs["log2_ratio"] > 0.25)
        ]
        if beside := pairs.sort_values("log2_ratio", ascending=False)["motif_b"].head(3).tolist():
            notes.append(f"It borders {listed(beside)} more than by chance.")
    return " ".join(notes)
