"""The barrier against its null."""

import pandas as pd

from stormwall.report.content import ALPHA, Chapter, Finding, Weight
from stormwall.report.run import Run
from stormwall.report.words import (
    count,
    counted,
    interval,
    listed,
    number,
    p_value,
    percent,
    plain,
    tested,
    with_interval,
)

FEW_PATIENTS = 5
NOT_CAUSAL = (
    "Any stroma that forms around a tumour can give such a result: it does not show that the barrier stops"
    " cells."
)
MEASURES = {
    "detour_excess": "detour ratio",
    "cross_excess": "share of effectors that must cross or go round",
    "coverage_excess": "share of the tumour's edge covered",
}


def chapter(run: Run) -> Chapter:
    geometry = run.config["barrier"]["geometry"]
    result = Chapter(
        "barrier",
        "Barrier",
        "The barrier against chance",
        "From each effector cell, the cheapest path to the tumour's core is traced from neighbour to"
        f" neighbour. A step costs 1, and {geometry['penalty']} more through a barrier cell. The detour ratio"
        " compares that cost with the same journey with no barrier, so 1 means that nothing is in the way."
        " Any abundant stroma raises the ratio. The barrier is therefore also moved to random places, with"
        " its amount and clumping kept, and only the excess over those relocations says something about"
        " where it lies.",
        ("barrier",),
    )
    samples = run.rows("barrier/samples.tsv", "sample")
    if samples.empty:
        if run.sections:
            result.skipped.append(("The barrier", "the sheet has no tumour section"))
        return result
    tested_sections = run.rows("barrier/samples.tsv", "detour_excess")
    untested = samples[~samples["sample"].isin(tested_sections.get("sample", []))]
    for reason, rows in untested.groupby("reason"):
        result.skipped.append((f"The barrier's test in {listed(rows['sample'])}", str(reason)))
    excess = run.rows("barrier/excess.tsv", "metric", "p")
    primary = excess[excess["metric"] == "detour_excess"]
    effectors = _effectors(run, tested_sections)
    if len(primary):
        result.findings.append(_across_patients(primary.iloc[0], tested_sections, effectors))
    elif len(tested_sections):
        result.findings.append(_within_sections(tested_sections, geometry, effectors))
        gaps = run.rows("barrier/excess.tsv", "reason")["reason"]
        result.skipped += [("The barrier's test across patients", reason) for reason in gaps.head(1)]
    else:
        headline = "The barrier could not be tested in any section."
        result.findings.append(Finding(Weight.CAUTION, headline, "The reasons are under “What was skipped”."))
    if len(
        shaped := run.rows("barrier/samples.tsv", "boundary_coverage", "coverage_null", "thickness_median")
    ):
        result.findings.append(_shape(shaped))
    _add_tables(result, samples, excess)
    return result


def _effectors(run: Run, sections: pd.DataFrame) -> str:
    """What the paths start from, in the run's own labels."""
    sources = set(sections.get("effectors_from", []))
    labels = [
        label
        for kind in ("cell_type", "motif")
        if f"{kind}s" in sources
        for label in run.role("effector", kind)
    ]
    return f"effector cells ({listed(labels, 3)})" if labels else "effector cells"


def _across_patients(test: pd.Series, sections: pd.DataFrame, effectors: str) -> Finding:
    detail = (
        f"In {count(test['positive'])} of {counted(test['patients'], 'patient')}, the way to the core costs"
        " more than with the barrier moved to random places. The detour ratio is higher by a mean of"
        f" {number(test['mean'])} (95% interval {interval(test['ci_low'], test['ci_high'])}; one-sided"
        f" {tested(test['p'])})."
    )
    few = f" With {counted(test['patients'], 'patient')}, the estimate is fragile." * int(
        test["patients"] < FEW_PATIENTS
    )
    if test["p"] >= ALPHA:
        above = (sections["detour_excess_q"] < ALPHA).sum()
        return Finding(
            Weight.UNCLEAR,
            "Across patients, the barrier is not clearly more in the way than chance would put it.",
            f"{detail} Taken one by one, {above} of {counted(len(sections), 'section')} show an excess.",
            f"That does not prove that there is no effect.{few}",
        )
    return Finding(
        Weight.EXPLORATORY if few or test["ci_low"] <= 0 else Weight.SUPPORTED,
        f"The barrier lies between {effectors} and the tumour's core more than chance would put it there.",
        detail,
        NOT_CAUSAL + few,
    )


def _within_sections(sections: pd.DataFrame, geometry: dict, effectors: str) -> Finding:
    relocations = geometry["relocations"]
    above = sections[sections["detour_excess_q"] < ALPHA]
    if len(sections) == 1:
        only = sections.iloc[0]
        where = "In this section"
        least = ", the lowest possible here" * int(only["detour_excess_p"] * (relocations + 1) < 1.5)
        detail = (
            f"Counting each barrier cell on the way as {geometry['penalty']:g} extra steps, the paths of "
            f"{counted(only['effectors'], 'effector cell')} to the core are {number(only['detour_mean'])} "
            f"times as long as with no barrier. With the barrier moved to {relocations} random places they "
            f"are {number(only['detour_null'])} times as long (95% of placements: "
            f"{interval(only['detour_null_low'], only['detour_null_high'])}; one-sided "
            f"{tested(only['detour_excess_p'])}{least})."
        )
    else:
        where = f"In {len(above)} of {len(sections)} sections" if len(above) else "In these sections"
        excess = sections["detour_excess"]
        detail = (
            "The detour ratio's excess over relocated barriers runs from"
            f" {interval(excess.min(), excess.max())}."
        )
    scope = "It holds for the tissue analysed, and says nothing about other patients."
    if above.empty:
        headline = f"{where}, the barrier is not clearly more in the way than chance would put it."
        return Finding(Weight.UNCLEAR, headline, detail, scope)
    headline = f"{where}, the barrier lies between {effectors} and the tumour's core more than by chance."
    return Finding(Weight.SECTION, headline, detail, f"{NOT_CAUSAL} {scope}")


def _shape(sections: pd.DataFrame) -> Finding:
    typical = sections[["boundary_coverage", "coverage_null", "thickness_median"]].median()
    coverage = sections["boundary_coverage"]
    spread = (
        f" These are medians of {len(sections)} sections, whose coverage runs from {percent(coverage.min())} "
        f"to {percent(coverage.max())}."
    )
    return Finding(
        Weight.DESCRIBED,
        f"{percent(typical['boundary_coverage'])} of the cells on the tumour's edge touch the barrier.",
        f"With the barrier moved to random places, {percent(typical['coverage_null'])} would. The real"
        f" barrier's median thickness is {count(typical['thickness_median'])}"
        f" µm.{spread * (len(sections) > 1)}",
    )


def _add_tables(result: Chapter, samples: pd.DataFrame, excess: pd.DataFrame) -> None:
    result.add_table(
        "Each section against its own relocations. q allows for the number of sections.",
        with_interval(samples, "detour_null_low", "detour_null_high"),
        "barrier/samples.tsv",
        {
            "Section": ("sample", str),
            "Effector cells": ("effectors", count),
            "Taken from": ("effectors_from", plain),
            "Edge covered": ("boundary_coverage", percent),
            "Detour ratio": ("detour_mean", number),
            "Relocated": ("detour_null", number),
            "95% of relocations": ("interval", str),
            "Excess": ("detour_excess", number),
            "p": ("detour_excess_p", p_value),
            "q": ("detour_excess_q", p_value),
            "Note": ("reason", str),
        },
    )
    result.add_table(
        "The excess over relocations, with one value per patient. The detour ratio is the primary test.",
        with_interval(excess, "ci_low", "ci_high"),
        "barrier/excess.tsv",
        {
            "Measure": ("metric", lambda name: str(MEASURES.get(name, name))),
            "Patients": ("patients", count),
            "With an excess": ("positive", count),
            "Mean excess": ("mean", number),
            "95% interval": ("interval", str),
            "Adjusted one-sided p": ("p_adjusted", p_value),
        },
    )
