"""Efron and Tibshirani's .632+ estimate of risk."""

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.metrics.losses import LOSSES, target

# The expected fraction of the patients in a bootstrap sample, 1 - 1/e.
IN_BAG_FRACTION = 0.632


def compute_632_plus(apparent_risk: float, out_of_bag_risk: float, no_information_risk: float) -> float:
    """Return the .632 estimate plus a correction that grows with the relative overfitting, from 0 to 1."""
    capped_risk = min(out_of_bag_risk, no_information_risk)
    relative_overfitting = 0.0
    if capped_risk > apparent_risk:
        relative_overfitting = (capped_risk - apparent_risk) / (no_information_risk - apparent_risk)
    weight = IN_BAG_FRACTION / (1 - (1 - IN_BAG_FRACTION) * relative_overfitting)
    risk_632 = apparent_risk + IN_BAG_FRACTION * (out_of_bag_risk - apparent_risk)
    return risk_632 + (weight - IN_BAG_FRACTION) * (capped_risk - apparent_risk)


def compute_no_information_risk(loss: str, y: Floats, predicted: Floats, weights: Floats) -> float:
    """Return the weighted mean loss over all pairs of one row's outcome and any row's prediction.

    No branch forms the n x n pairs.
    """
    weights = weights / weights.sum()
    if loss == "squared":
        outcomes = target(y, predicted)
        centre = weights @ outcomes
        return float(np.sum(weights @ (outcomes - centre) ** 2 + weights @ (predicted - centre) ** 2))
    if loss == "absolute":
        # E|Y - P| is the integral of F(1 - G) + G(1 - F), where F and G are their distribution functions.
        values = np.r_[y, predicted]
        order, zeros = np.argsort(values), np.zeros_like(weights)
        y_cdf, predicted_cdf = (
            np.cumsum(w[order])[:-1] for w in (np.r_[weights, zeros], np.r_[zeros, weights])
        )
        return float(np.diff(values[order]) @ (y_cdf + predicted_cdf - 2 * y_cdf * predicted_cdf))
    return float(
        sum(
            weights[y == code].sum() * (weights @ LOSSES[loss](np.full(len(y), code), predicted))
            for code in np.unique(y)
        )
    )
