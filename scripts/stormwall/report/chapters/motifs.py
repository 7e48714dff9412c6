"""The motifs, the roles that they were given, and the domains that they form."""

from pathlib import PurePath

from stormwall.io.labels import UNLABELLED
from stormwall.report.content import Chapter, Columns, Finding, Weight
from stormwall.report.run import Run
from stormwall.report.words import count, counted, listed, percent, plain

MAX_OTHER_TYPE = 0.1  # share of the tumour motifs' cells
ROLE_NAMES = {
    "tumor": "tumour",
    "barrier": "fibrotic barrier",
    "effector": "effector (cytotoxic)",
    "immune": "other immune",
    "vascular": "vascular",
}


def chapter(run: Run) -> Chapter:
    given = run.config["motifs"]["labels"]
    origin = (
        f"Here the motifs are the labels in the input's column `{given}`; no model was trained."
        if given
        else (
            "A motif is a recurring kind of cell in its neighbourhood, learned from gene expression and "
            "position with no labels given. A domain is a larger region with its own mixture of motifs."
        )
    )
    result = Chapter(
        "motifs",
        "Motifs",
        "Motifs",
        f"{origin} A motif's name is the marker set that fits it best; its score says how far those genes are"
        " raised in the motif, in standard deviations. “Mixed” means that no cell type makes up half of it."
        " The names are suggestions for a pathologist to confirm.",
    )
    if not run.sections:
        return result
    if run.samples("tumor"):
        result.findings += [_roles(run), *_impure_tumor(run)]
    flagged = run.rows("atlas/recurrence.tsv", "motif", "flag")
    if len(flagged):
        result.findings.append(
            Finding(
                Weight.CAUTION,
                f"{counted(len(flagged), 'motif')} may reflect one patient or batch, not a shared structure.",
                f"Most cells of {listed(flagged['motif'].unique())} come from a single one.",
            )
        )
    for gap in run.rows("atlas/roles_unfilled.tsv", "kind", "role", "reason").itertuples():
        if run.samples("tumor"):
            result.skipped.append((f"The {plain(gap.role)} role among {plain(gap.kind)}s", gap.reason))
    if not run.config["references"]["gene_sets"]:
        why = "no gene sets (`references.gene_sets`) were given"
        result.skipped.append(("Gene sets among each motif's markers", why))
    columns: Columns = {
        "Tissue": ("tissue", plain),
        "Domain": ("domain", str),
        "Cells": ("cells", count),
        "Mostly made of": ("description", str),
    }
    domains = run.rows("motifs/domains.tsv", "domain")
    result.add_table("The domains.", domains, "motifs/domains.tsv", columns)
    return result


def _impure_tumor(run: Run) -> list[Finding]:
    """A motif is a neighbourhood, so one of tumour can take in benign epithelium that resembles it."""
    types = run.rows("atlas/composition.tsv", "tissue", "motif", "cell_type", "cells")
    own = types[(types["tissue"] == "tumor") & types["motif"].isin(run.role("tumor"))]
    shares = own.groupby("cell_type")["cells"].sum() / own["cells"].sum()
    malignant = run.role("tumor", "cell_type")
    others = shares.drop([*malignant, UNLABELLED], errors="ignore").sort_values(ascending=False)
    others = others[others > MAX_OTHER_TYPE]
    if others.empty or not malignant or run.config["barrier"]["tumor_from"] != "motifs":
        return []
    named = listed(f"{percent(share)} as {name}" for name, share in others.items())
    return [
        Finding(
            Weight.CAUTION,
            "What is shown as tumour may include cells that are not malignant.",
            f"Of the cells in the tumour motifs, cell typing labels {named}. The barrier analysis counts "
            "them as tumour. Compare the map's Role and Cell type layers.",
            "`barrier.tumor_from: cell_types` repeats the analysis without them.",
        )
    ]


def _roles(run: Run) -> Finding:
    motifs = run.rows("motifs/motifs.tsv", "motif")
    cells = motifs[motifs["tissue"] == "tumor"].set_index("motif")["cells"]
    parts = [
        f"{name} {percent(cells.reindex(labels).sum() / cells.sum())} ({listed(labels)})"
        for role, name in ROLE_NAMES.items()
        if (labels := run.role(role))
    ]
    roles = run.rows("atlas/roles.tsv", "kind", "source")
    from_markers = (roles.loc[roles["kind"] == "motif", "source"] == "markers").any()
    marker_sets = PurePath(run.config["markers"].partition("?")[0]).stem
    where = "tumour section" if len(run.samples("tumor")) == 1 else "tumour sections"
    return Finding(
        Weight.DESCRIBED,
        f"The cells of the {where} were sorted into {counted(len(cells), 'motif')}.",
        f"As shares of all cells: {'; '.join(parts)}." if parts else "None of them could be given a role.",
        (
            f"Roles come from the marker sets “{marker_sets}”, not from morphology, and the barrier's results"
            " rest on them. Please compare them with the tissue."
            if from_markers
            else "The roles were set in the config." * bool(parts)
        ),
    )
