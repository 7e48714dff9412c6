"""Expected values come from R's survival 3.5.3 (coxph, survdiff, survfit), with scores computed in R too."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from stormwall.simulate.outcomes import MATRIX_GENES, simulate_patients, write_outcomes
from stormwall.survival.bootstrap import bootstrap_hazard_ratios, draw_resamples
from stormwall.survival.bulk import read_bulk
from stormwall.survival.clinical import read_clinical
from stormwall.survival.models import cox, kaplan_meier
from stormwall.survival.screen import ADVANCED, age_groups, screen
from stormwall.survival.signatures import score_signatures

NINE = ["MMP11", "COL4A2", "COL3A1", "COL4A1", "SPARC", "COL1A2", "CTSB", "IGFBP7", "THBS1"]
COMPARED = ["n", "events", "hr", "ci_low", "ci_high", "logrank_p", "tertile_logrank_p"]
COMPARED += ["hr_per_sd", "per_sd_ci_low", "per_sd_ci_high", "cox_p"]
R = {
    "small": "16 10 1.707587 0.4785105 6.093605 0.4149922 0.03293958 2.331004 1.086678 5.000173 0.02974681",
    "zscore": "92 17 3.391552 1.140743 10.08346 0.02101243 0.0423663 1.700006 1.018401 2.837802 0.04238617",
    "mean": "92 17 3.347333 1.124476 9.964318 0.02277097 0.00637289 1.666591 0.9941956 2.793741 0.05263806",
    "pc1": "92 17 3.391552 1.140743 10.08346 0.02101243 0.0423663 1.731532 1.037572 2.889635 0.03563034",
    "older": "76 16 3.08632 1.033128 9.219936 0.03494179 0.2204446 1.629808 0.969513 2.739801 0.06530918",
    "age": "606 124 1.84848 1.287691 2.653493 0.00071582 0.00041637 1.379726 1.136624 1.674823 0.00113413",
    "adjusted": "262 79 1.840003 1.17335 2.885421 0.00702678 0.02570772 1.425799 1.11758 1.819023 0.00431037",
}
SMALL = pd.DataFrame(
    {
        "os_time": [3, 3, 5, 5, 5, 8, 9, 12, 12, 14, 15, 18, 20, 20, 24, 30],
        "os_event": [1, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 0, 0],
        "arm": list("abbaababaabbaaba"),
        "score": [2.1, 0.3, 1.7, 1.1, 2.8, -0.4, 0.9, 1.4, 0.1, -1.2, 1.9, -0.6, 0.5, -0.9, -1.5, -0.2],
    }
)


def assert_matches_r(tests, case):
    np.testing.assert_allclose(tests[COMPARED].astype(float), np.array(R[case].split(), float), rtol=3e-4)


def test_tied_times_and_a_covariate_match_r():
    assert_matches_r(screen(SMALL[["score"]], SMALL, covariates=["arm"]).tests.iloc[0], "small")


def test_kaplan_meier_matches_r():
    curve = kaplan_meier(SMALL["os_time"], SMALL["os_event"]).set_index("time")
    expected = [[14, 0.75, 0.46343, 0.89798], [9, 0.530303, 0.255046, 0.744922]]
    np.testing.assert_allclose(
        curve.loc[[5, 12], ["at_risk", "survival", "ci_low", "ci_high"]], expected, 1e-5
    )


def test_tcga_matches_r(real_data):
    clinical = read_clinical([real_data / "tcga/TCGA-CDR_COAD_READ.tsv.gz"], ["gender"])
    expression = read_bulk([real_data / "tcga/rsem_counts_92.tsv.gz"])
    for method in ("mean", "pc1", "zscore"):
        scores = score_signatures(expression, {"nine": NINE}, method, 1)[0]
        assert_matches_r(screen(scores, clinical).tests.iloc[0], method)
    younger, older = (row for _, row in screen(scores, clinical, groups=age_groups()).tests.iterrows())
    assert_matches_r(older, "older")
    assert younger["status"].startswith("not estimable")
    assert_matches_r(screen(clinical[["age"]], clinical).tests.iloc[0], "age")
    assert_matches_r(
        screen(clinical[["age"]], clinical, "os", [ADVANCED], ["gender"]).tests.iloc[0], "adjusted"
    )


@pytest.mark.parametrize(
    ("values", "events", "reason"),
    [
        (np.arange(16) % 5, np.arange(16) < 4, "too few events"),
        (np.ones(16), np.ones(16), "same value"),
        (-np.arange(16), np.arange(16) < 8, "infinite"),
        (np.full(16, np.nan), np.ones(16), "no patient has a value"),
    ],
)
def test_what_cannot_be_estimated_gets_no_hazard_ratio(values, events, reason):
    clinical = pd.DataFrame({"os_time": np.arange(1.0, 17), "os_event": events.astype(float)})
    row = screen(pd.DataFrame({"value": values}), clinical).tests.iloc[0]
    assert reason in row["status"] and reason in row["cox_status"]
    assert row[["hr", "hr_per_sd", "cox_q"]].isna().all()


def test_every_patient_is_analysed_or_counted_under_one_reason():
    rows = [
        (5, 1, 3),
        (0, 1, 3),
        (-2, 0, 4),
        (None, 1, 3),
        (5, None, 3),
        (5, 1, None),
        (5, 1, 2),
        (5, 1, 3),
        (5, 0, 4),
    ]
    clinical = pd.DataFrame(rows, list("abcdefghi"), ["os_time", "os_event", "stage"], float)
    values = pd.DataFrame({"value": [1] * 7 + [np.nan, 1]}, list("abcdefghz"))
    counts = screen(values, clinical, groups=[ADVANCED]).exclusions.set_index("reason")["patients"]
    once = ["no expression or slide", "no clinical record", "value not defined", "outcome unknown"]
    once += ["time unknown", "stage unknown", "earlier stage", "analysed"]
    assert counts.to_dict() == dict.fromkeys(once, 1) | {"time zero or negative": 2}


def test_the_planted_effect_is_found_only_under_50(tmp_path):
    files = write_outcomes(tmp_path, simulate_patients(1000, 1), 1)
    signatures = {"matrix": [gene.lower() for gene in MATRIX_GENES], "absent": ["MMP11", "X", "Y"]}
    scores, genes = score_signatures(read_bulk([files["expression"]]), signatures, "pc1", 0.5)
    assert scores["absent"].isna().all() and (~genes["measured"]).sum() == 2
    younger, older = screen(
        scores[["matrix"]], read_clinical(files["clinical"]), groups=age_groups()
    ).tests.itertuples()
    assert younger.ci_low > 1.5 and older.ci_low < 1 < older.ci_high


def test_the_proportional_hazards_check_sees_an_effect_that_reverses():
    rng = np.random.default_rng(0)
    arm, events = np.arange(300) % 2.0, np.ones(300)
    assert cox(rng.weibull(0.6 + 2 * arm), events, arm[:, None]).ph_p < 1e-6
    assert cox(rng.exponential(1 + arm), events, arm[:, None]).ph_p > 0.05


@pytest.mark.parametrize("terms", [["wall"], ["wall", "age"]])
def test_the_bootstrap_equals_lifelines_on_the_same_resamples(terms):
    cohort = simulate_patients(80, 0)[["os_time", "os_event", *terms]]
    cohort["os_time"] = np.ceil(cohort["os_time"] / 200)
    resamples = draw_resamples(80, 8, 0)
    ours = bootstrap_hazard_ratios(*cohort.to_numpy().T[:2], cohort[terms].to_numpy(), resamples)
    fits = (CoxPHFitter().fit(cohort.iloc[rows], "os_time", "os_event") for rows in resamples)
    np.testing.assert_allclose(ours, [fit.hazard_ratios_["wall"] for fit in fits], rtol=2e-4)


def test_a_resample_without_a_finite_estimate_is_missing():
    time, event, value = np.arange(1.0, 5), np.array([1, 1, 0, 0]), np.array([[3.0], [0], [2], [1]])
    ratios = bootstrap_hazard_ratios(time, event, value, np.array([[0, 1, 2, 3], [2, 2, 3, 3], [0, 2, 3, 3]]))
    assert np.isnan(ratios).tolist() == [False, True, True]
