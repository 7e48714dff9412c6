import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stormwall.barrier.models import OUTCOMES, fit_tiles, tile_models
from stormwall.barrier.summary import by_patient, excess_test


def tiles(spread=1):
    i = np.arange(48)
    patient, sample, x = i // 8, i // 4, (i * 17 % 23) / 23
    y = (
        0.2
        + 0.8 * x
        + spread * (0.15 * np.sin(2.0 * patient) + 0.08 * np.cos(3.0 * sample))
        + 0.1 * np.sin(i * i)
    )
    columns = {
        "patient": patient,
        "sample": sample,
        "boundary_coverage": x,
        "effectors": 9,
        "boundary_cells": 9,
    }
    return pd.DataFrame(columns | dict.fromkeys(OUTCOMES, y)).drop([3, 4, 5, 20, 47])


# From lme4 1.1.31: lmer(y ~ x + (1 | sample)) and lmer(y ~ x + (1 | patient/sample)).
# Spread 0 is a singular fit.
@pytest.mark.parametrize(
    ("spread", "group_by", "beta", "se"),
    [
        (1, "sample", 0.8367688116, 0.0432405611),
        (1, "patient", 0.8365150168, 0.0433618298),
        (0, "sample", 0.8136745566, 0.0395428759),
        (0, "patient", 0.8136745566, 0.0395428759),
    ],
)
def test_mixed_model_matches_lme4(spread, group_by, beta, se):
    fit = fit_tiles(tiles(spread), "detour_mean", group_by)
    assert (fit["beta"], fit["se"]) == pytest.approx((beta, se), rel=1e-5)


def test_one_section_gets_least_squares_and_says_so():
    table = tiles().assign(patient=0, sample=0)
    fit, line = (
        fit_tiles(table, "detour_mean"),
        stats.linregress(table["boundary_coverage"], table["detour_mean"]),
    )
    assert (fit["beta"], fit["p"]) == pytest.approx((line.slope, line.pvalue))
    assert fit["model"] == "least squares (one section)"


def test_a_model_that_fails_leaves_the_others():
    table = tiles().assign(detour_median=1.0, cross_fraction=lambda t: t["boundary_coverage"] + t["sample"])
    models = tile_models(table, "sample", 5).set_index("outcome")
    assert models["beta"].notna().to_dict() == {
        "cross_fraction": False,
        "detour_mean": True,
        "detour_median": False,
    }
    assert models["reason"].notna().sum() == 2
    assert tile_models(table, "sample", 10)["reason"].str.startswith("0 tiles").all()


def test_the_cohort_test_takes_one_value_per_patient():
    samples = pd.DataFrame(
        {"patient": list("aaabcd"), "group": None, "detour_excess": [0.1, 0.3, np.nan, 0.1, 0.4, np.nan]}
    )
    patients = by_patient(samples.assign(reason=[None, None, "no core", None, None, "no core"]))
    assert patients["reason"].tolist() == ["", "", "", "no core"]
    result, expected = (
        excess_test(patients["detour_excess"].to_numpy()),
        stats.ttest_1samp([0.2, 0.1, 0.4], 0),
    )
    assert (result["patients"], result["p"], result["ci_low"]) == pytest.approx(
        (3, expected.pvalue / 2, expected.confidence_interval().low)
    )
    assert np.isnan(excess_test(np.array([0.2]))["p"])
