"""Calibration in figures: are predictions too high or low on the whole, and too extreme or too timid?"""

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.metrics.estimates import (
    Estimate,
    HeldOut,
    Linearised,
    estimate,
    pooled_mean,
    proportion,
    varies,
)
from superlearner_core.metrics.ranking import NEEDS_BOTH_OUTCOMES
from superlearner_core.metrics.roc import auc_estimate

CONSTANT = "The model gives every patient the same prediction, so there is no slope."

# Neighbours and trees predict exactly 0 or 1, which have no log odds.
NEARLY_CERTAIN = 1e-3
SMALLEST_RISK = 1e-12


def observed_to_expected(held_out: HeldOut, predicted: Floats) -> Estimate:
    """Events seen over events predicted; above 1, the risks are too low."""
    expected = pooled_mean(held_out, predicted)
    ratio = pooled_mean(held_out, held_out.y) / expected
    if ratio.value == 0:
        # With no events there is no log, but the share of events still has an upper limit.
        return Estimate(0.0, 0.0, 0.0, proportion(held_out, held_out.events).high / expected.value)
    return estimate(held_out, ratio, scale="log", if_undefined="The model expects no events at all.")


def calibration_intercept(held_out: HeldOut, predicted: Floats) -> Estimate:
    """The shift in log odds that the risks need, with the slope held at 1; above 0, they are too low."""
    if not varies(held_out, held_out.y):
        return Estimate.undefined(NEEDS_BOTH_OUTCOMES)
    ones = np.ones((len(predicted), 1))
    return estimate(held_out, _last_logistic_coefficient(held_out, ones, _log_odds(held_out, predicted)))


def calibration_slope(held_out: HeldOut, predicted: Floats) -> Estimate:
    """The logistic slope of the outcome on the predicted log odds; below 1, the risks are too extreme."""
    if not varies(held_out, held_out.y):
        return Estimate.undefined(NEEDS_BOTH_OUTCOMES)
    log_odds = _log_odds(held_out, predicted)
    if not varies(held_out, log_odds):
        return Estimate.undefined(CONSTANT)
    if varies(held_out, held_out.folds) and not auc_estimate(held_out, predicted).low > 0.5:
        return Estimate.undefined(
            "The model ranks patients no better than chance could, so a cross-validated slope means nothing."
        )
    counted = held_out.weights > 0
    with_event, without = log_odds[counted & held_out.events], log_odds[counted & ~held_out.events]
    if with_event.min() >= without.max() or with_event.max() <= without.min():
        return Estimate.undefined(
            "The predictions separate the outcomes completely, so the slope is infinite."
        )
    centred = log_odds - pooled_mean(held_out, log_odds).value
    spread = np.sqrt(pooled_mean(held_out, centred**2).value)
    design = np.c_[np.ones(len(centred)), centred / spread]
    return estimate(held_out, _last_logistic_coefficient(held_out, design, 0.0) * float(1 / spread))


def linear_calibration_intercept(held_out: HeldOut, predicted: Floats) -> Estimate:
    """For a continuous outcome, the mean of observed minus predicted: the intercept at a slope of 1."""
    return estimate(held_out, pooled_mean(held_out, held_out.y - predicted))


def linear_calibration_slope(held_out: HeldOut, predicted: Floats) -> Estimate:
    """For a continuous outcome, the least-squares slope of observed on predicted; 1 is ideal."""
    if not varies(held_out, predicted) or _constant_in_each_fold(held_out, predicted):
        return Estimate.undefined(CONSTANT)
    centred = predicted - pooled_mean(held_out, predicted).value
    outcome = held_out.y - pooled_mean(held_out, held_out.y).value
    return estimate(held_out, pooled_mean(held_out, centred * outcome) / pooled_mean(held_out, centred**2))


def _constant_in_each_fold(held_out: HeldOut, predicted: Floats) -> bool:
    """A model with no predictors differs between folds only, and against the grain. Lone rows cannot tell."""
    _, first, fold = np.unique(held_out.folds, return_index=True, return_inverse=True)
    return len(first) < len(fold) and bool(np.all(predicted == predicted[first][fold]))


def _log_odds(held_out: HeldOut, predicted: Floats) -> Floats:
    """0 and 1 become 0.001 and 0.999, or the most extreme other prediction if that lies further out."""
    others = predicted[(predicted > 0) & (predicted < 1) & (held_out.weights > 0)]
    risk = np.clip(predicted, others.min(initial=NEARLY_CERTAIN), others.max(initial=1 - NEARLY_CERTAIN))
    risk = np.clip(risk, SMALLEST_RISK, 1 - SMALLEST_RISK)
    return np.log(risk / (1 - risk))


def _last_logistic_coefficient(held_out: HeldOut, design: Floats, offset: Floats | float) -> Linearised:
    """Weighted maximum likelihood, with the influences of the sandwich estimator."""
    # scikit-learn takes no offset, and statsmodels' GLM takes no step back when extreme risks overshoot.
    from scipy.optimize import minimize
    from scipy.special import expit

    y, weights = held_out.y, held_out.weights / held_out.weights.sum()

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        log_odds = design @ coefficients + offset
        loss = float(weights @ (np.logaddexp(0, log_odds) - y * log_odds))
        return loss, design.T @ (weights * (expit(log_odds) - y))

    def information(coefficients: Floats) -> Floats:
        risk = expit(design @ coefficients + offset)
        return design.T @ (design * (weights * risk * (1 - risk))[:, None])

    start = np.zeros(design.shape[1])
    best = minimize(loss_and_gradient, start, jac=True, hess=information, method="trust-exact", tol=1e-10).x
    residuals = weights * (y - expit(design @ best + offset))
    return Linearised(float(best[-1]), residuals * (design @ np.linalg.pinv(information(best))[-1]))
