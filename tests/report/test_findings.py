"""A finding must be no stronger than its test."""

import dataclasses

import pytest

from stormwall.report import words
from stormwall.report.chapters import barrier, cohort, histology, motifs, quality, spots, survival
from stormwall.report.content import Weight

SECTION = {
    **{"sample": "S1", "effectors": 1200, "detour_mean": 1.3, "detour_null": 1.1, "detour_excess": 0.2},
    **{"detour_null_low": 1.0, "detour_null_high": 1.2, "detour_excess_p": 0.005, "detour_excess_q": 0.005},
    "reason": None,
}
HAZARD = {"hr_per_sd": 0.5, "per_sd_ci_low": 0.3, "per_sd_ci_high": 0.9, "cox_n": 90, "cox_events": 30}
HAZARD |= {"cox_p": 0.01, "ph_p": 0.5, "cox_status": "estimated"}


def tumors(*groups):
    return {f"S{n}": {"patient": f"P{n}", "tissue": "tumor", "group": g} for n, g in enumerate(groups, 1)}


@pytest.mark.parametrize(
    ("patients", "p", "ci_low", "weight"),
    [
        (8, 0.001, 0.1, Weight.SUPPORTED),
        (8, 0.04, -0.01, Weight.EXPLORATORY),
        (3, 0.001, 0.1, Weight.EXPLORATORY),
        (8, 0.06, -0.1, Weight.UNCLEAR),
    ],
)
def test_the_barrier_is_judged_by_patients_not_by_sections(make_run, patients, p, ci_low, weight):
    test = {"metric": "detour_excess", "patients": patients, "positive": 3, "mean": 0.2, "ci_high": 0.3}
    run = make_run(
        {"barrier/samples.tsv": [SECTION], "barrier/excess.tsv": [test | {"p": p, "ci_low": ci_low}]}
    )
    (finding,) = barrier.chapter(run).findings
    assert finding.weight == weight
    assert f"3 of {patients} patients" in finding.detail and "to 0.30" in finding.detail


@pytest.mark.parametrize(("q", "weight"), [(0.005, Weight.SECTION), (0.2, Weight.UNCLEAR)])
def test_one_section_says_nothing_about_other_patients(make_run, q, weight):
    excess = [{"metric": "detour_excess", "p": None, "reason": "needs two patients"}]
    run = make_run({"barrier/samples.tsv": [SECTION | {"detour_excess_q": q}], "barrier/excess.tsv": excess})
    chapter = barrier.chapter(run)
    assert chapter.findings[0].weight == weight
    assert "nothing about other patients" in chapter.findings[0].caveat
    assert chapter.skipped == [("The barrier's test across patients", "needs two patients")]


def test_an_untested_barrier_gives_its_reason(make_run):
    chapter = barrier.chapter(
        make_run({"barrier/samples.tsv": [{"sample": "001", "reason": "no tumour core"}]})
    )
    assert [finding.weight for finding in chapter.findings] == [Weight.CAUTION]
    assert chapter.skipped == [("The barrier's test in 001", "no tumour core")]


@pytest.mark.parametrize(("q", "weight"), [(0.2, Weight.UNCLEAR), (0.01, Weight.EXPLORATORY)])
def test_groups_are_judged_after_correction(make_run, q, weight):
    test = {
        "measure": "size",
        "group_a": "01",
        "group_b": "NA",
        "n_a": 9,
        "n_b": 7,
        "difference": -1,
        "p": 0.01,
    }
    run = make_run({"cohort/tests.tsv": [test | {"q": q}]}, sections=tumors("01", "NA"))
    (finding,) = cohort.chapter(run).findings
    assert finding.weight == weight
    assert "“01” (9 patients) and “NA” (7)" in finding.headline
    assert ("In “01”, size is lower" in finding.detail) == (q < 0.05)


@pytest.mark.parametrize(
    ("overall", "subgroup", "said"),
    [(0.3, 0.3, "No gene signature"), (0.3, 0.01, "only in a subgroup"), (0.01, 0.3, "better outcome")],
)
def test_survival_tells_a_subgroup_from_all_patients(make_run, overall, subgroup, said):
    rows = [
        {"signature": "x_y", "group": g, "cox_q": q} | HAZARD
        for g, q in (("all", overall), ("old", subgroup))
    ]
    run = make_run({"survival/signatures.tsv": rows}, {"survival": {"clinical": ["a.tsv"]}})
    (finding,) = survival.chapter(run).findings
    assert said in finding.headline + finding.detail
    assert "x_y" in finding.detail and "95% interval 0.30 to 0.90" in finding.detail
    assert finding.weight != Weight.SUPPORTED


def test_a_doubtful_boundary_call_is_flagged(make_run):
    calls = {"sample": ["V1", "V2"], "status": ["boundary", "no_tumor"], "confidence": ["low", "high"]}
    run = make_run({"boundary/calls.tsv": calls | {"doubts": ["shallow", None]}}, spot_sections=["V1", "V2"])
    chapter = spots.chapter(run)
    assert chapter.findings[0].weight == Weight.CAUTION
    assert "a tumour boundary in V1; no tumour in V2" in chapter.findings[0].headline
    assert "V1: shallow" in chapter.findings[0].detail
    assert any("V1 and V2" in what and "reference" in why for what, why in chapter.skipped)


@pytest.mark.parametrize(("rho", "said"), [(0.5, "goes with more"), (-0.5, "goes with less")])
def test_a_score_is_called_exclusion_only_if_infiltration_falls(make_run, rho, said):
    tables = {
        "boundary/calls.tsv": [{"sample": "V1", "status": "boundary", "confidence": "high", "doubts": None}],
        "subspots/exclusion_survival.tsv": {"endpoint": []},
        "subspots/exclusion_infiltration_tests.tsv": [{"measure": "T cells", "rho": rho, "rho_p": 1e-5}],
    }
    finding = spots.chapter(make_run(tables)).findings[-1]
    assert said in finding.headline
    assert ("no exclusion" in finding.caveat) == (rho > 0)


@pytest.mark.parametrize(("ductal", "flags"), [(5, 0), (25, 1)])
def test_benign_cells_in_the_tumor_motifs_are_flagged(make_run, ductal, flags):
    motif = {"tissue": "tumor", "motif": "M0"}
    tables = {
        "motifs/motifs.tsv": [motif | {"cells": 100}],
        "atlas/composition.tsv": motif | {"cell_type": ["Tumor", "Ductal"], "cells": [100 - ductal, ductal]},
        "atlas/roles.tsv": {"kind": ["motif", "cell_type"], "label": ["M0", "Tumor"]}
        | {"role": "tumor", "source": "markers"},
    }
    findings = motifs.chapter(make_run(tables, sections=tumors(None))).findings
    assert ["25% as Ductal" in f.detail for f in findings if f.weight == Weight.CAUTION] == [True] * flags


def test_unread_slides_are_listed(make_run):
    slides = {"slide": ["a", "b"], "status": ["mapped", "failed"], "reason": [None, "no scale"]}
    run = make_run({"histology/slides.tsv": slides | {"barrier_fraction": [0.25, None]}})
    chapter = histology.chapter(run)
    assert chapter.skipped == [("1 slide of 2", "b: no scale")]
    assert "25%" in chapter.findings[0].detail


def test_poor_data_are_flagged_and_sound_data_are_not(make_run):
    qc = {"sample": "S1", "cells_read": 1000, "cells": 990, "median_counts": 120, "median_edge_um": 14}
    assert not quality.chapter(make_run({"qc.tsv": [qc]}, sections=tumors(None))).findings
    poor = qc | {"cells": 700, "median_edge_um": 165}
    (finding,) = quality.chapter(make_run({"qc.tsv": [poor]}, sections=tumors(None))).findings
    assert "30% in S1" in finding.detail and "microns_per_unit" in finding.detail


def test_a_file_left_by_another_config_is_not_read(make_run):
    run = make_run({"barrier/samples.tsv": [SECTION]})
    assert barrier.chapter(run).findings
    assert not barrier.chapter(dataclasses.replace(run, files=frozenset())).findings


def test_rounding_never_turns_some_into_none_or_all():
    assert [words.percent(x) for x in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [words.tested(p) for p in (0, 0.0449, 0.5)] == ["p < 0.001", "p = 0.045", "p = 0.50"]
    assert [words.listed("abcd"[:n], 3) for n in (1, 3, 4)] == ["a", "a, b and c", "a, b and 2 more"]
