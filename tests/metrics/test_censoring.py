import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import CumIncidenceRight

from superlearner_core.metrics import censoring_model
from superlearner_core.metrics.censoring import (
    MAX_WEIGHT_RATIO,
    _index_censoring_times,
    estimate_censoring_weights,
)

random = np.random.default_rng(0)
# Whole days, so that events and censoring often tie. Status 1 is the event, and 2 competes.
TIME, STATUS, WEIGHTS = (
    random.integers(1, 25, 200) * 1.0,
    random.integers(0, 3, 200),
    random.integers(1, 4, 200),
)


def estimate(time, observed, horizon, sample_weight=None, x=None, level_counts=None):
    x = np.empty((len(time), 0)) if x is None else x
    sample_weight = np.ones(len(time)) if sample_weight is None else sample_weight
    level_counts = np.zeros(x.shape[1], int) if level_counts is None else np.array(level_counts)
    return estimate_censoring_weights(time, observed, horizon, sample_weight, x, level_counts)


def simulate_staggered_entry(seed, row_count=4_000):
    """The study closes at year 10, so nobody who enters after year 5 reaches the horizon of 5."""
    random = np.random.default_rng(seed)
    entry, event_time = random.uniform(0, 8, row_count), random.exponential(10, row_count)
    end = np.minimum(10 - entry, random.exponential(20, row_count))
    return entry, np.minimum(event_time, end), event_time <= end


@pytest.mark.parametrize("horizon", [1, 7, 7.5, 24])
def test_the_weighted_share_of_events_is_the_aalen_johansen_risk(horizon):
    weights = WEIGHTS * estimate(TIME, STATUS > 0, horizon, WEIGHTS * 1.0).weights
    assert weights.sum() == pytest.approx(WEIGHTS.sum())
    expected = CumIncidenceRight(np.repeat(TIME, WEIGHTS), np.repeat(STATUS, WEIGHTS))
    share = np.average((STATUS == 1) & (horizon >= TIME), weights=weights)
    assert share == pytest.approx(expected.cinc[0][expected.times <= horizon][-1])


def test_weights_by_hand():
    """The weight of the row censored at 2 goes to the three that continue; the last is outside the sample."""
    time, event = np.array([1.0, 2, 2, 3, 5, 6, 1.5]), np.array([1, 1, 0, 1, 0, 1, 0], bool)
    weights = estimate(time, event, 5, np.array([1.0, 1, 1, 1, 1, 1, 0])).weights
    np.testing.assert_allclose(weights, [1, 1, 0, 4 / 3, 4 / 3, 4 / 3, 0])


def test_very_unequal_weights_lose_no_precision():
    weights = estimate(np.array([1.0, 5]), np.array([False, False]), 3, np.array([1e9, 1e-9])).weights
    np.testing.assert_allclose(weights, [0, 1e18])


def test_cox_coefficients_match_statsmodels_with_tied_times(monkeypatch):
    monkeypatch.setattr(censoring_model, "_PRIOR_SD", np.inf)
    random = np.random.default_rng(1)
    x = random.normal(size=(300, 2))
    time = np.ceil(random.exponential(5 * np.exp(-x @ [0.8, -0.4])))
    period = _index_censoring_times(time, np.zeros(300, bool), 8, np.ones(300))
    expected = PHReg(np.minimum(time, 8), x, time < 8, ties="efron").fit().params
    np.testing.assert_allclose(censoring_model._fit_cox(period, x)[0], expected, atol=1e-3)


def test_independent_censoring_seldom_leaves_the_kaplan_meier_estimate():
    selected = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        x = random.normal(size=(300, 5))
        event_time, end = random.exponential(8 * np.exp(x[:, 0])), random.exponential(8, 300)
        selected.append(estimate(np.minimum(event_time, end), event_time <= end, 5, x=x).predictors.size)
    assert np.count_nonzero(selected) <= 9


@pytest.mark.parametrize("form", ["number", "level", "missing"])
def test_late_entrants_get_the_true_risk(form):
    entry, time, event = simulate_staggered_entry(2)
    late = np.random.default_rng(3).random(len(entry)) < entry / 8
    noise = np.random.default_rng(4).normal(size=len(entry))
    predictor = {"number": entry, "level": late * 2.0, "missing": np.where(late, np.nan, noise[::-1])}[form]
    found = estimate(time, event, 5, x=np.c_[noise, predictor], level_counts=[0, 3 * (form == "level")])
    assert found.predictors.tolist() == [1]
    rows = entry > 3 if form == "number" else late
    y, true_risk = (event & (time <= 5))[rows], 1 - np.exp(-0.5)
    assert np.average(y, weights=found.weights[rows]) == pytest.approx(true_risk, abs=0.04)
    assert np.average(y, weights=estimate(time, event, 5).weights[rows]) > true_risk + 0.08


def test_weights_are_bounded_and_exclude_rows_that_could_not_reach_the_horizon():
    entry, time, event = simulate_staggered_entry(5)
    found, marginal = estimate(time, event, 5, x=entry[:, None]), estimate(time, event, 5)
    assert found.support == pytest.approx(5 / 8, abs=0.03)
    assert not found.weights[entry > 5.05].any()
    assert found.weights.mean() == pytest.approx(1)
    assert found.weights.max() * found.support <= 1.05 * MAX_WEIGHT_RATIO * marginal.weights.max()
