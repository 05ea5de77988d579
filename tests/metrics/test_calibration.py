import math
from dataclasses import replace

import numpy as np
import pytest

from superlearner_core.metrics import calibration
from superlearner_core.metrics.calibration_curve import calibration_curve, calibration_groups
from superlearner_core.metrics.estimates import HeldOut


def test_slope_and_intercept_match_glm(plain, simulated, from_r):
    risk = simulated["risk"]
    assert calibration.calibration_slope(plain, risk).value == pytest.approx(from_r["slope"])
    assert calibration.calibration_intercept(plain, risk).value == pytest.approx(from_r["intercept"])
    assert calibration.observed_to_expected(plain, risk).value == pytest.approx(plain.y.sum() / risk.sum())


def test_weighted_clustered_errors_match_gee(clustered, simulated):
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_estimating_equations import GEE

    def gee(y, *columns, **options):
        design = np.column_stack([np.ones(300), *columns])
        fit = GEE(y, design, clustered.patients, weights=clustered.weights, **options).fit(ctol=1e-10)
        return pytest.approx((fit.params[-1], fit.bse[-1]))

    risk, fitted, amounts = simulated["risk"], simulated["fitted"], replace(clustered, y=simulated["amount"])
    log_odds = np.log(risk / (1 - risk))
    for result, expected in (
        (calibration.calibration_slope(clustered, risk), gee(clustered.y, log_odds, family=Binomial())),
        (
            calibration.calibration_intercept(clustered, risk),
            gee(clustered.y, family=Binomial(), offset=log_odds),
        ),
        (calibration.linear_calibration_slope(amounts, fitted), gee(amounts.y, fitted)),
        (calibration.linear_calibration_intercept(amounts, fitted), gee(amounts.y - fitted)),
    ):
        assert (result.value, result.se) == expected


def test_swapping_the_event_flips_only_the_intercept(plain, simulated, from_r):
    swapped, risk = replace(plain, y=1 - plain.y), 1 - simulated["risk"]
    assert calibration.calibration_slope(swapped, risk).value == pytest.approx(from_r["slope"])
    assert calibration.calibration_intercept(swapped, risk).value == pytest.approx(-from_r["intercept"])


def test_certain_predictions_count_as_one_in_a_thousand(plain, simulated):
    risk = simulated["risk"].round(1)
    assert {0, 1} <= set(risk)
    for statistic in (calibration.calibration_slope, calibration.calibration_intercept):
        assert statistic(plain, risk) == statistic(plain, np.clip(risk, 0.001, 0.999))


@pytest.mark.parametrize("risk", [1e-12, 0.2, 1 - 1e-9])
def test_the_intercept_is_found_however_far_off_the_risks_are(plain, risk):
    expected = math.log(plain.y.mean() / (1 - plain.y.mean())) - math.log(risk / (1 - risk))
    assert calibration.calibration_intercept(plain, np.full(300, risk)).value == pytest.approx(expected)


def test_meaningless_slopes_are_undefined(plain, simulated):
    folded = replace(plain, folds=simulated["fold"])
    no_predictors = np.array([plain.y[folded.folds != fold].mean() for fold in folded.folds])
    for result, reason in (
        (calibration.calibration_slope(plain, np.full(300, 0.3)), "same prediction"),
        (calibration.calibration_slope(folded, no_predictors), "chance"),
        (calibration.calibration_slope(plain, 0.2 + 0.6 * plain.y), "separate"),
        (calibration.linear_calibration_slope(folded, no_predictors), "same prediction"),
    ):
        assert math.isnan(result.value)
        assert reason in result.reason


def test_the_curve_matches_loess(plain, simulated, from_r):
    loess = dict(zip(simulated["risk"], from_r["loess"], strict=True))
    curve = calibration_curve(plain, simulated["risk"])
    assert len(curve) == 40
    expected = [loess[point.predicted] for point in curve]
    assert [point.observed.value for point in curve] == pytest.approx(expected, abs=0.001)


def test_a_continuous_curve_follows_a_straight_line(simulated):
    fitted = simulated["fitted"]
    for point in calibration_curve(HeldOut.independent(2 * fitted - 7), fitted, binary=False):
        assert point.observed.value == pytest.approx(2 * point.predicted - 7)


def test_a_constant_model_is_one_point_with_wilsons_interval(plain):
    risk = np.full(300, 0.3)
    (point,), (group,) = calibration_curve(plain, risk), calibration_groups(plain, risk)
    assert group.patients == 300
    assert point.observed.value == pytest.approx(plain.y.mean())
    assert (point.observed.low, point.observed.high) == pytest.approx(
        (group.observed.low, group.observed.high)
    )


def test_the_band_stays_open_where_there_are_no_events():
    risk = np.linspace(0.01, 0.3, 100)
    first = calibration_curve(HeldOut.independent(1 * (risk > 0.28)), risk)[0].observed
    assert first.value == 0
    assert 0.05 < first.high < 0.3


def test_groups_are_tenths(plain, simulated):
    order = np.argsort(simulated["risk"])
    groups = calibration_groups(plain, simulated["risk"])
    predicted, observed = (simulated[name][order].reshape(10, 30).mean(axis=1) for name in ("risk", "y"))
    assert [group.predicted for group in groups] == pytest.approx(predicted)
    assert [group.observed.value for group in groups] == pytest.approx(observed)


def test_no_events_among_ten_patients_do_not_rule_out_that_the_risks_are_right():
    result = calibration.observed_to_expected(HeldOut.independent(np.zeros(10)), np.full(10, 0.1))
    assert (result.value, result.low, result.high) == pytest.approx((0, 0, 2.775), abs=1e-3)
