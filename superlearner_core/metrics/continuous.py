"""Errors in predicting a number. Each is averaged over folds as risk is, so RMSE squared is the risk."""

import math

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.metrics.estimates import (
    Estimate,
    HeldOut,
    estimate,
    loss_over_folds,
    mean_over_folds,
    pooled_mean,
    varies,
)


def rmse(held_out: HeldOut, predicted: Floats) -> Estimate:
    """Root mean squared error, in the outcome's units; lower is better."""
    risk = loss_over_folds(held_out, (held_out.y - predicted) ** 2).mean
    root = math.sqrt(risk.value)
    se = risk.se / (2 * root) if root > 0 else risk.se
    return Estimate(root, se, math.sqrt(risk.low), math.sqrt(risk.high), risk.reason)


def mae(held_out: HeldOut, predicted: Floats) -> Estimate:
    """Mean absolute error, in the outcome's units; lower is better."""
    return loss_over_folds(held_out, np.abs(held_out.y - predicted)).mean


def r_squared(held_out: HeldOut, predicted: Floats) -> Estimate:
    """The share of variance explained: 1 at best, and below 0 if the outcome's own mean predicts better."""
    if not varies(held_out, held_out.y):
        return Estimate.undefined("The outcome does not vary, so there is nothing to explain.")
    variance = mean_over_folds(held_out, (held_out.y - pooled_mean(held_out, held_out.y).value) ** 2)
    risk = mean_over_folds(held_out, (held_out.y - predicted) ** 2)
    return estimate(held_out, risk / variance, scale="log").complement()
