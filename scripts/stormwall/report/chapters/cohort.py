"""Groups of patients, and tumour against normal tissue."""

import pandas as pd

from stormwall.report.content import ALPHA, Chapter, Finding, Weight
from stormwall.report.run import Run
from stormwall.report.words import count, counted, listed, number, p_value, percent, plain, tested

FEW_PER_GROUP = 5


def chapter(run: Run) -> Chapter:
    result = Chapter(
        "cohort",
        "Cohort",
        "Across patients",
        "Each patient counts once, however many sections and cells they gave. q values allow for the number "
        "of tests in a family of measures, but not for the number of families.",
        ("cohort",),
    )
    if run.samples("tumor"):
        _add_groups(run, result)
        _add_normals(run, result)
    return result


def _add_groups(run: Run, result: Chapter) -> None:
    if len({run.sections[name]["group"] for name in run.samples("tumor")} - {None}) < 2:
        why = "the sheet's `group` column does not put the tumours in two groups"
        result.skipped.append(("Comparing groups of patients", why))
        return
    tests = run.rows("cohort/tests.tsv", "group_a", "group_b", "q")
    gaps = run.rows("cohort/tests.tsv", "reason")
    for reason, rows in gaps[gaps.reindex(columns=["q"])["q"].isna()].groupby("reason"):
        measures = listed(map(plain, rows["measure"].dropna().unique()), 3) if "measure" in rows else ""
        result.skipped.append((f"Comparing groups in {measures or 'any measure'}", str(reason)))
    genes = run.rows("cohort/genes.tsv", "group_a", "group_b", "q")
    for (first, second), own in tests.groupby(["group_a", "group_b"], sort=False):
        own_genes = genes[(genes["group_a"] == first) & (genes["group_b"] == second)]
        result.findings.append(_pair(str(first), str(second), own, own_genes, run.config["cohort"]["max_q"]))
    result.add_table(
        "Each measure in two groups of patients.",
        tests,
        "cohort/tests.tsv",
        {
            "Family": ("family", str),
            "Measure": ("measure", plain),
            "Group A": ("group_a", str),
            "Patients": ("n_a", count),
            "Mean of A": ("mean_a", number),
            "Group B": ("group_b", str),
            "Patients in B": ("n_b", count),
            "Mean of B": ("mean_b", number),
            "p": ("p", p_value),
            "q": ("q", p_value),
        },
    )


def _pair(first: str, second: str, tests: pd.DataFrame, genes: pd.DataFrame, max_q: float) -> Finding:
    sizes = tests["n_a"].max(), tests["n_b"].max()
    groups = f"“{first}” ({counted(sizes[0], 'patient')}) and “{second}” ({count(sizes[1])})"
    hits = tests[tests["q"] < ALPHA].sort_values("q")
    changed = (genes["q"] <= max_q).sum()
    in_barrier = f" Inside the barrier, {changed} of {counted(len(genes), 'gene')} differ (q ≤ {max_q})."
    in_barrier *= len(genes) > 0
    small = "Groups this small can miss even a large difference." * int(min(sizes) < FEW_PER_GROUP)
    if hits.empty:
        return Finding(
            Weight.UNCLEAR,
            f"No spatial or immune measure clearly differs between {groups}.",
            f"The smallest q of {counted(len(tests), 'measure')} is {p_value(tests['q'].min())}.{in_barrier}",
            small or "That does not prove that the groups are alike.",
        )
    differences = listed(
        f"{plain(hit.measure)} is {'higher' if hit.difference > 0 else 'lower'} ({tested(hit.q, 'q')})"
        for hit in hits.itertuples()
    )
    return Finding(
        Weight.EXPLORATORY,
        f"{len(hits)} of {counted(len(tests), 'measure')} differ between {groups}.",
        f"In “{first}”, {differences}.{in_barrier}",
        "The groups may differ in other ways too, such as stage or batch, which these tests do not allow"
        " for.",
    )


def _add_normals(run: Run, result: Chapter) -> None:
    analysis = "Comparing tumour with normal tissue"
    paired = run.rows("cohort/patients.tsv", "tumor_fraction", "normal_fraction")
    if not run.samples("normal"):
        result.skipped.append((analysis, "the sheet has no normal section"))
    elif paired.empty:
        reasons = run.rows("cohort/patients.tsv", "reason")["reason"].unique()
        result.skipped.append((analysis, "; ".join(reasons[:3]) or "no patient has both tissues"))
    else:
        larger = (paired["tumor_fraction"] > paired["normal_fraction"]).sum()
        links = run.rows("cohort/correlations.tsv", "x", "y", "rho", "q")
        link = "".join(
            f" Between that change and the barrier's excess detour, Spearman's ρ is {number(row.rho)} "
            f"({counted(row.n, 'patient')}, {tested(row.q, 'q')})."
            for row in links[(links["x"] == "delta") & (links["y"] == "detour_excess")].itertuples()
            if pd.isna(row.covariate)
        )
        result.findings.append(
            Finding(
                Weight.DESCRIBED,
                f"The barrier takes a larger share of the tumour than of the normal section in {larger} of "
                f"{counted(len(paired), 'patient')}.",
                f"The medians are {percent(paired['tumor_fraction'].median())} and "
                f"{percent(paired['normal_fraction'].median())} of the cells.{link}",
                "The normal share is an estimate, from the motifs of normal tissue that resemble the"
                " barrier.",
            )
        )
