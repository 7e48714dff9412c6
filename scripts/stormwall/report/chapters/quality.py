"""The sections, and how many of their cells were used."""

import pandas as pd

from stormwall.report.content import Chapter, Columns, Finding, Weight
from stormwall.report.run import Run
from stormwall.report.words import count, listed, percent, plain

MAX_DROPPED = 0.1
MAX_UNFAMILIAR = 0.1
SPARSE_COUNTS = 50
# Beyond this, positions are unlikely to be in µm.
PLAUSIBLE_EDGE_UM = (3, 80)


def chapter(run: Run) -> Chapter:
    result = Chapter(
        "quality",
        "Quality",
        "Sections and their quality",
        "Cells with no position, or with too few transcripts, are left out of every analysis and map.",
    )
    qc = run.rows("qc.tsv", "sample")
    if qc.empty:
        why = "no sheet of single-cell sections (`samples`) was given"
        result.skipped.append(("Motifs, the barrier and their comparison across patients", why))
        return result
    qc = qc.join(pd.DataFrame.from_dict(dict(run.sections), orient="index"), on="sample")
    qc["dropped"] = 1 - qc["cells"] / qc["cells_read"]
    unfamiliar = run.rows("motifs/sections.tsv", "sample", "unfamiliar").set_index("sample")["unfamiliar"]
    if not run.config["motifs"]["labels"]:
        qc["unfamiliar"] = qc["sample"].map(unfamiliar) / qc["cells"]
    result.findings += _doubts(qc, run.config["qc"]["min_counts"])
    columns: Columns = {
        "Section": ("sample", str),
        "Patient": ("patient", str),
        "Tissue": ("tissue", plain),
        "Group": ("group", str),
        "Values": ("expression", str),
        "Genes": ("genes", count),
        "Cells used": ("cells", count),
        "Left out": ("dropped", percent),
        "Median counts": ("median_counts", count),
        "Neighbour distance, µm": ("median_edge_um", count),
        "Unlike the training cells": ("unfamiliar", percent),
    }
    result.add_table("Each section after quality control.", qc, "qc.tsv", columns)
    return result


def _doubts(qc: pd.DataFrame, min_counts: int) -> list[Finding]:
    def naming(rows: pd.DataFrame, values: pd.Series) -> str:
        return listed(f"{value} in {name}" for name, value in zip(rows["sample"], values, strict=True))

    notes = []
    if len(rows := qc[qc["dropped"] > MAX_DROPPED]):
        notes.append(
            f"Cells with under {min_counts} transcripts or no position were left out, and they are many: "
            f"{naming(rows, rows['dropped'].map(percent))}."
        )
    if len(rows := qc[qc["median_counts"] < SPARSE_COUNTS]):
        notes.append(
            f"The median cell has few transcripts ({naming(rows, rows['median_counts'].map(count))}), "
            "so the label of any one cell is uncertain."
        )
    if "unfamiliar" in qc and len(rows := qc[qc["unfamiliar"] > MAX_UNFAMILIAR]):
        notes.append(
            f"Many cells ({naming(rows, rows['unfamiliar'].map(percent))}) are unlike any that the model "
            "was trained on, and were given the nearest motif."
        )
    if len(rows := qc[~qc["median_edge_um"].between(*PLAUSIBLE_EDGE_UM)]):
        notes.append(
            "Neighbouring cells lie an unlikely number of µm apart "
            f"({naming(rows, rows['median_edge_um'].map(count))}): check `microns_per_unit` in the sheet."
        )
    headline = "The quality of the data limits what can be read from it."
    return [Finding(Weight.CAUTION, headline, " ".join(notes))] if notes else []
