import numpy as np
import pytest
from statsmodels.duration.survfunc import CumIncidenceRight, SurvfuncRight

from superlearner_core.metrics.incidence import estimate_incidence

random = np.random.default_rng(0)
# Whole days, so that events and censoring often tie. Status 1 is the event, and 2 competes.
TIME, STATUS = random.integers(1, 25, 120) * 1.0, random.integers(0, 3, 120)
WEIGHTS, GROUPS = random.uniform(0.2, 4, 120), random.integers(0, 40, 120)
GRID = np.array([0.5, 3, 7.5, 20])


def estimate(time, status, grid, weights=None, groups=None):
    weights = np.ones(len(time)) if weights is None else weights
    groups = np.arange(len(time)) if groups is None else groups
    return estimate_incidence(time, status == 1, status == 2, weights, groups, grid)


def test_with_no_competing_event_it_is_kaplan_meier_with_greenwoods_band():
    expected = SurvfuncRight(TIME, STATUS == 1)
    curve = estimate(TIME, STATUS % 2, expected.surv_times)
    np.testing.assert_allclose([1 - curve.risk, curve.se], [expected.surv_prob, expected.surv_prob_se])
    factor = np.exp(1.959964 * expected.surv_prob_se / expected.surv_prob / -np.log(expected.surv_prob))
    np.testing.assert_allclose(
        [1 - curve.high, 1 - curve.low], expected.surv_prob ** np.array([factor, 1 / factor])
    )


def test_the_risk_with_competing_events_matches_statsmodels():
    expected = CumIncidenceRight(TIME, STATUS, freq_weights=WEIGHTS)
    np.testing.assert_allclose(estimate(TIME, STATUS, expected.times, WEIGHTS).risk, expected.cinc[0])
    assert estimate(TIME, STATUS, GRID).risk[0] == 0


def test_the_standard_error_matches_numerical_derivatives_by_group():
    curve = estimate(TIME, STATUS, GRID, WEIGHTS, GROUPS)
    slopes = [
        (estimate(TIME, STATUS, GRID, WEIGHTS * (1 + 1e-6 * (group == GROUPS))).risk - curve.risk) / 1e-6
        for group in np.unique(GROUPS)
    ]
    np.testing.assert_allclose(curve.se, np.linalg.norm(slopes, axis=0), atol=1e-6)


@pytest.mark.parametrize("design", ["weights", "repeated rows"])
def test_the_band_covers_the_true_risk(design):
    true_risk, covered = 0.1 / 0.15 * (1 - np.exp(-0.15 * 5)), []
    for seed in range(400):
        random = np.random.default_rng(seed)
        times = random.exponential([12, 10, 20], (300, 3))
        rows = np.repeat(np.arange(300), 1 if design == "weights" else 4)
        weights = random.lognormal(0, 0.8, 300) if design == "weights" else None
        curve = estimate(times.min(axis=1)[rows], times.argmin(axis=1)[rows], np.array([5.0]), weights, rows)
        covered.append(curve.low[0] <= true_risk <= curve.high[0])
    assert 0.92 <= np.mean(covered) <= 0.98
