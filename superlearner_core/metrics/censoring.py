"""Inverse-probability-of-censoring weights, which make up for the rows censored before the horizon."""

from dataclasses import dataclass

import numpy as np

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.metrics.censoring_model import CensoringTimes, fit_censoring_model

# Before rescaling to mean 1, no weight exceeds this multiple of the Kaplan-Meier weight at the horizon.
MAX_WEIGHT_RATIO = 5.0


@dataclass(frozen=True, eq=False)
class CensoringWeights:
    # One for each row; 0 if it was censored before the horizon or lies outside the sample.
    weights: Floats
    # The indices of the predictors on which censoring was modelled; none for the Kaplan-Meier estimate.
    predictors: Ints
    # The share of the sample that the weights represent. It is below 1 where the bound applies.
    support: float = 1.0


def estimate_censoring_weights(
    time: Floats, observed: Bools, horizon: float, sample_weight: Floats, x: Floats, level_counts: Ints
) -> CensoringWeights:
    """Compute 1 / P(uncensored when the outcome became known), from the rows with `sample_weight` above 0.

    `observed` marks the rows whose follow-up ended in an event of any cause. At a tied time events precede
    censoring, so with no predictor in the model the weighted share of events is the Aalen-Johansen risk.
    """
    rows, weights = np.flatnonzero(sample_weight > 0), np.zeros(len(time))
    times = _index_censoring_times(time[rows], observed[rows], horizon, sample_weight[rows])
    total_hazard = float(times.marginal_hazard.sum())
    # The total is infinite if censoring left nobody to follow to the horizon.
    hazards = fit_censoring_model(times, x[rows], level_counts) if np.isfinite(total_hazard) else None
    known = observed[rows] | (time[rows] >= horizon)
    if hazards is None:
        weights[rows[known]] = np.exp(times.exposure[known])
        return CensoringWeights(weights, np.empty(0, int))
    # Truncating the weights would shrink only those of the event-free rows, and so inflate the risk where
    # follow-up is short. A factor that depends on the predictors alone leaves the conditional risk unbiased.
    log_support = np.minimum(total_hazard + np.log(MAX_WEIGHT_RATIO) - hazards.at_horizon, 0)
    # Beyond the rows that reached the horizon, only early events could ever be observed.
    log_support[hazards.at_horizon > hazards.at_horizon[time[rows] >= horizon].max()] = -np.inf
    weights[rows[known]] = np.exp((log_support + hazards.at_end_of_follow_up)[known])
    support = float(np.average(np.exp(log_support), weights=times.sample_weight))
    return CensoringWeights(weights / np.average(weights, weights=sample_weight), hazards.predictors, support)


def _index_censoring_times(
    time: Floats, observed: Bools, horizon: float, sample_weight: Floats
) -> CensoringTimes:
    censored = ~observed & (time < horizon)
    distinct = np.unique(time[censored])
    outlasted = np.searchsorted(distinct, time)
    lost = np.bincount(outlasted[censored], sample_weight[censored], len(distinct))
    # A ratio with no subtraction, since survey weights can differ a millionfold.
    remaining = np.cumsum(np.bincount(outlasted, sample_weight, len(distinct) + 1)[::-1])[::-1][1:]
    odds = np.divide(lost, remaining, out=np.full(len(distinct), np.inf), where=remaining > 0)
    return CensoringTimes(outlasted, censored, sample_weight / sample_weight.mean(), np.log1p(odds))
