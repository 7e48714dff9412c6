"""Signatures and H&E biomarkers against outcome."""

from collections.abc import Callable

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
    plain,
    tested,
    with_interval,
)

ENDPOINTS = {"os": "overall survival", "pfs": "progression-free survival"}


def chapter(run: Run) -> Chapter:
    settings = run.config["survival"]
    result = Chapter(
        "survival",
        "Survival",
        "Survival",
        "A hazard ratio above 1 means earlier events in patients with a higher score. The ratio per standard"
        " deviation (SD) comes from a Cox model; the log-rank test compares the halves above and below the"
        " median. q values allow for the tests within a group of patients, not for looking at several"
        " groups.",
        ("survival",),
    )
    if not settings["clinical"]:
        result.skipped.append(("Survival", "no clinical table (`survival.clinical`) was given"))
        return result
    kinds: list[tuple[str, str, Callable[[str], str], str]] = [
        ("signature", "gene signature", str, "no bulk expression (`survival.expression`) was given"),
        ("biomarker", "H&E biomarker", plain, "no slide was mapped"),
    ]
    for kind, noun, name, why_not in kinds:
        source = f"survival/{kind}s.tsv"
        if (tests := run.table(source)) is None:
            result.skipped.append((f"Survival by {noun}", why_not))
        elif len(tests):
            tests = tests.assign(score=tests[kind].map(name))
            _add_tests(result, tests, noun, source, ENDPOINTS[settings["endpoint"]], settings["covariates"])
    return result


def hazard(test: pd.Series) -> str:
    return (
        f"hazard ratio {number(test['hr_per_sd'])} per SD, 95% interval "
        f"{interval(test['per_sd_ci_low'], test['per_sd_ci_high'])}, {tested(test['cox_q'], 'q')}; "
        f"{counted(test['cox_n'], 'patient')}, {counted(test['cox_events'], 'event')}"
    )


def _add_tests(
    result: Chapter, tests: pd.DataFrame, noun: str, source: str, endpoint: str, covariates: list[str]
) -> None:
    fitted = tests.dropna(subset="hr_per_sd")
    if len(fitted):
        result.findings.append(_finding(fitted, noun, endpoint, covariates))
    for status, rows in tests.drop(fitted.index).groupby("cox_status"):
        what = f"Survival by {listed(rows['score'].unique(), 3)} (patients: {listed(rows['group'].unique())})"
        result.skipped.append((what, str(status)))
    result.add_table(
        f"Each {noun} against {endpoint}.",
        with_interval(tests, "per_sd_ci_low", "per_sd_ci_high"),
        source,
        {
            "Score": ("score", str),
            "Patients": ("group", str),
            "n": ("n", count),
            "Events": ("events", count),
            "Hazard ratio per SD": ("hr_per_sd", number),
            "95% interval": ("interval", str),
            "p": ("cox_p", p_value),
            "q": ("cox_q", p_value),
            "Log-rank p": ("logrank_p", p_value),
        },
    )


def _finding(fitted: pd.DataFrame, noun: str, endpoint: str, covariates: list[str]) -> Finding:
    hits = fitted[fitted["cox_q"] < ALPHA]
    overall = hits[hits["group"] == "all"]
    everyone = fitted[fitted["group"] == "all"]
    best = next(rows for rows in (overall, hits, everyone, fitted) if len(rows)).sort_values("cox_p").iloc[0]
    among = "all patients" if best["group"] == "all" else f"the subgroup “{best['group']}”"
    strongest = f"The strongest is {best['score']}, in {among} ({hazard(best)})."
    scores = counted(fitted["score"].nunique(), noun)
    adjusted = f"Adjusted for {listed(covariates)} only." if covariates else "Not adjusted for age or stage."
    if hits.empty:
        return Finding(
            Weight.UNCLEAR, f"No {noun} is clearly associated with {endpoint}.", strongest, adjusted
        )
    if overall.empty:
        headline = f"{hits['score'].nunique()} of {scores} went with {endpoint}, but only in a subgroup."
        return Finding(
            Weight.EXPLORATORY, headline, strongest, f"Subgroups often do so by chance. {adjusted}"
        )
    others = hits[~hits["score"].isin(overall["score"])]
    named = listed(f"{row.score} ({row.group})" for row in others.itertuples())
    if named:
        adjusted += f" Found only in a subgroup, as often happens by chance: {named}."
    uneven = " The ratio is not constant over the follow-up." * int(best["ph_p"] < ALPHA)
    return Finding(
        Weight.EXPLORATORY,
        f"{len(overall)} of {scores} went with {endpoint}.",
        f"{strongest} A higher score goes with {'worse' if best['hr_per_sd'] > 1 else 'better'} outcome.",
        f"An association in one cohort, not a validated marker. {adjusted}{uneven}",
    )
