"""The tumour boundary in spot sections, and what lies along it."""

import pandas as pd

from stormwall.report.chapters.survival import ENDPOINTS, hazard
from stormwall.report.content import ALPHA, Chapter, Finding, Weight
from stormwall.report.run import Run
from stormwall.report.words import count, counted, listed, number, p_value, percent, tested

STATUS = {"boundary": "a tumour boundary", "no_tumor": "no tumour", "all_tumor": "tumour throughout"}
REGIONS = {"Mal": "malignant", "Bdy": "boundary", "nMal": "non-malignant"}


def chapter(run: Run) -> Chapter:
    result = Chapter(
        "spots",
        "Visium",
        "Visium: the tumour's boundary",
        "Each spot holds several cells. It is called malignant (Mal), boundary (Bdy) or non-malignant (nMal)"
        " from its expression and the copy-number changes inferred from it. With a single-cell reference, its"
        " RNA is then shared out among cell types; these “sub-spots” are estimates, not measured cells.",
        ("boundary", "deconvolution", "subspots"),
    )
    calls = run.rows("boundary/calls.tsv", "sample")
    if calls.empty:
        result.skipped.append(("The Visium analyses", "no sheet of spot sections (`spot_samples`) was given"))
        return result
    _add_calls(result, calls)
    _add_genes(run, result)
    if unsplit := [name for name in run.spot_sections if not run.path(f"spots/{name}/proportions.tsv")]:
        why = "the sheet gives no single-cell `reference`"
        result.skipped.append((f"Cell types, sub-spots and their signalling in {listed(unsplit)}", why))
    _add_subtypes(run, result)
    _add_exclusion(run, result)
    if not run.config["drugs"]["signatures"]:
        why = "no perturbation signatures (`drugs.signatures`) were given"
        result.skipped.append(("Drugs that reverse the boundary's genes", why))
    return result


def _add_calls(result: Chapter, calls: pd.DataFrame) -> None:
    found = [f"{STATUS[str(status)]} in {listed(rows['sample'])}" for status, rows in calls.groupby("status")]
    sure = [f"{level} in {n}" for level, n in calls["confidence"].value_counts().items()]
    doubts = [f"{row.sample}: {row.doubts}." for row in calls.dropna(subset="doubts").head(3).itertuples()]
    result.findings.append(
        Finding(
            Weight.CAUTION if (calls["confidence"] == "low").any() else Weight.DESCRIBED,
            f"The Visium analysis finds {'; '.join(found)}.",
            " ".join([f"Confidence is {listed(sure)} of {counted(len(calls), 'section')}.", *doubts]),
            "Confidence is a checklist, not a probability. A tumour with few copy-number changes can be"
            " missed.",
        )
    )
    result.add_table(
        "Each section's call, and what it rests on.",
        calls,
        "boundary/calls.tsv",
        {
            "Section": ("sample", str),
            "Found": ("status", STATUS.__getitem__),
            "Confidence": ("confidence", str),
            "Rests on": ("basis", str),
            "Doubts": ("doubts", str),
            **{name: (f"{name}_spots", count) for name in REGIONS},
            "Bdy near the given outline": ("outline_agreement", percent),
        },
    )


def _add_genes(run: Run, result: Chapter) -> None:
    signature = run.rows("subspots/boundary_signature.tsv", "direction", "gene")
    if raised := signature.loc[signature["direction"] == "up", "gene"].tolist():
        result.findings.append(
            Finding(
                Weight.DESCRIBED,
                f"The boundary's signature has {counted(len(raised), 'raised gene')}.",
                f"It includes {listed(raised, 9)}.",
                "Genes are tested over spots, which are not independent, so read this as a ranking.",
            )
        )


def _add_subtypes(run: Run, result: Chapter) -> None:
    source = "subspots/enrichment_tests.tsv"
    if not run.path(source):
        return
    tests = run.rows(source, "q").sort_values("q")
    if tests.empty:
        why = "too few patients have the same subtypes in two regions"
        result.skipped.append(("Testing the subtypes' shares between regions", why))
        return
    hits = tests[tests["q"] < ALPHA]
    pairs = listed(
        (
            f"{row.subtype} between {REGIONS[row.region_a]} and {REGIONS[row.region_b]} spots "
            f"({tested(row.q, 'q')})"
            for row in hits.itertuples()
        ),
        4,
    )
    basis = f"{counted(len(tests), 'test')}, on up to {counted(tests['patients'].max(), 'patient')}."
    if hits.empty:
        finding = Finding(Weight.UNCLEAR, "No subtype's share clearly differs between the regions.", basis)
    else:
        finding = Finding(Weight.EXPLORATORY, "Some subtypes' shares differ by region.", f"{pairs}. {basis}")
    result.findings.append(finding)
    result.add_table(
        "Each subtype's share of its cell type in two regions: the ten smallest q values.",
        tests.head(10),
        source,
        {
            "Subtype": ("subtype", str),
            "Region A": ("region_a", str),
            "Region B": ("region_b", str),
            "Patients": ("patients", count),
            "Difference": ("difference", number),
            "p": ("p", p_value),
            "q": ("q", p_value),
        },
    )


def _add_exclusion(run: Run, result: Chapter) -> None:
    if not run.path("subspots/exclusion_survival.tsv"):
        why = "no bulk expression (`survival.expression`) was given"
        result.skipped.append(("The boundary's signature in bulk tumours", why))
        return
    if len(links := run.rows("subspots/exclusion_infiltration_tests.tsv", "rho", "rho_p")):
        result.findings.append(_infiltration(links.sort_values("rho_p")))
    if len(tests := run.rows("subspots/exclusion_survival.tsv", "hr_per_sd", "cox_q")):
        hit = (tests["cox_q"] < ALPHA / len(tests)).any()
        verb = "goes" if hit else "does not clearly go"
        result.findings.append(
            Finding(
                Weight.EXPLORATORY if hit else Weight.UNCLEAR,
                f"In bulk tumours, the boundary's signature {verb} with outcome.",
                " ".join(f"For {ENDPOINTS[row['endpoint']]}: {hazard(row)}." for _, row in tests.iterrows()),
                "Not adjusted for age or stage."
                + f" With {len(tests)} endpoints, q must be under {number(ALPHA / len(tests))} to count."
                * (len(tests) > 1),
            )
        )


def _infiltration(links: pd.DataFrame) -> Finding:
    clear = links.loc[links["rho_p"] < ALPHA / len(links), "rho"]
    directions = [word for word, found in (("less", clear < 0), ("more", clear > 0)) if found.any()]
    effect = {
        0: "does not clearly go with immune infiltration",
        1: f"goes with {''.join(directions)} immune infiltration",
        2: "goes with more of some immune cells and less of others",
    }[len(directions)]
    values = (f"{number(link.rho)} with {link.measure} ({tested(link.rho_p)})" for link in links.itertuples())
    return Finding(
        Weight.EXPLORATORY if directions else Weight.UNCLEAR,
        f"In bulk tumours, the boundary's signature {effect}.",
        f"Spearman's ρ is {listed(values, 4)}.",
        "The panels keep the paper's name, “immune-exclusion score”, but these data show no exclusion."
        * ("less" not in directions),
    )
