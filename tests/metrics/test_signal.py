"""The rank test, against SciPy and in seeded simulations with least-squares fits."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import mannwhitneyu, norm

from superlearner_core.metrics.estimates import HeldOut
from superlearner_core.metrics.signal import compute_signal_p_value


def simulate_p_value(random, patient_count, fold_count, separation):
    """Cross-validate least squares on 10 predictors with 20% events; the folds are stratified."""
    y = np.sort(1.0 * (random.random(patient_count) < 0.2))
    x = np.c_[np.ones(patient_count), random.normal(size=(patient_count, 10))]
    x[:, 1] += separation * y
    folds = np.arange(patient_count) % fold_count
    in_training = folds != np.arange(fold_count)[:, None]
    grams = (in_training @ (x[:, :, None] * x[:, None]).reshape(patient_count, -1)).reshape(-1, 11, 11)
    coefficients = np.linalg.solve(grams, (in_training @ (x * y[:, None]))[..., None])[..., 0]
    predicted = (x * coefficients[folds]).sum(axis=1)
    return compute_signal_p_value(replace(HeldOut.independent(y), folds=folds), predicted, 2)


def test_one_test_set_agrees_with_the_mann_whitney_test():
    random = np.random.default_rng(0)
    y = np.arange(200) % 2
    predicted = (random.normal(size=200) + 0.3 * y).round(1)
    expected = mannwhitneyu(predicted[y == 1], predicted[y == 0], alternative="greater", use_continuity=False)
    p_value = compute_signal_p_value(HeldOut.independent(y), predicted, 2)
    assert norm.isf(p_value) == pytest.approx(norm.isf(expected.pvalue), rel=0.005)


@pytest.mark.parametrize("fold_count", [5, 150], ids=["five folds", "leave one out"])
def test_noise_passes_in_at_most_5_percent_of_runs(fold_count):
    random = np.random.default_rng(1)
    p_values = np.array([simulate_p_value(random, 150, fold_count, 0.0) for _ in range(300)])
    assert np.mean(p_values < 0.025) <= 0.05
    # Without the variance factor, the spread is about 1.4.
    assert norm.ppf(p_values).std() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("fold_count", [10, 500], ids=["ten folds", "leave one out"])
def test_a_true_auc_of_0_68_passes_in_at_least_80_percent_of_runs(fold_count):
    random, separation = np.random.default_rng(2), np.sqrt(2) * norm.ppf(0.68)
    assert np.mean([simulate_p_value(random, 500, fold_count, separation) < 0.025 for _ in range(60)]) >= 0.8


def test_repeats_of_a_patient_and_the_scale_of_weights_add_no_evidence():
    random = np.random.default_rng(3)
    y = np.arange(100) % 2
    predicted, rows = random.normal(size=100) + 0.5 * y, np.tile(np.arange(100), 4)
    repeated = HeldOut(y[rows], np.full(400, 7.0), rows, np.zeros(400, int))
    expected = compute_signal_p_value(HeldOut.independent(y), predicted, 2)
    assert compute_signal_p_value(repeated, predicted[rows], 2) == pytest.approx(expected, rel=0.1)


def test_a_few_events_among_tied_predictions_are_no_evidence():
    # All 10 events fall among the 80% with the higher prediction in 9.5% of permutations.
    y, predicted = 1 * (np.arange(100) < 10), 1.0 * (np.arange(100) < 80)
    assert compute_signal_p_value(HeldOut.independent(y), predicted, 2) > 0.04


def test_constant_predictions_or_outcomes_give_a_p_value_of_1():
    varied, constant = np.arange(40) % 2.0, np.ones(40)
    assert compute_signal_p_value(HeldOut.independent(varied), constant, 2) == 1
    assert compute_signal_p_value(HeldOut.independent(constant), varied, 0) == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_continuous_outcome_with_a_floor_or_ceiling_is_ranked(sign):
    latent = np.random.default_rng(4).normal(size=200)
    assert compute_signal_p_value(HeldOut.independent(sign * np.maximum(latent, 1)), sign * latent, 0) < 1e-4
