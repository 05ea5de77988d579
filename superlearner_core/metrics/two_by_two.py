"""The 2x2 table and what is read from it, pooled over folds.

`called` marks the entries called positive (`predicted >= cutoff`), so each fold may have its own cut-off.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from superlearner_core.arrays import Bools
from superlearner_core.errors import InputError
from superlearner_core.metrics.classes import SAME_CALL, accuracy, confusion_matrix, kappa
from superlearner_core.metrics.estimates import (
    Estimate,
    HeldOut,
    Linearised,
    bounded_estimate,
    estimate,
    pooled_mean,
    proportion,
    varies,
)
from superlearner_core.metrics.ranking import NEEDS_BOTH_OUTCOMES

NO_EVENTS = "No patient had the event."
ONLY_EVENTS = "Every patient had the event."
NO_POSITIVES = "No patient is called positive."
NO_NEGATIVES = "No patient is called negative."


@dataclass(frozen=True)
class TwoByTwo:
    true_positives: float
    false_positives: float
    false_negatives: float
    true_negatives: float


@dataclass(frozen=True)
class Measures:
    """The risk ratio and odds ratio compare those called positive with those called negative."""

    sensitivity: Estimate
    specificity: Estimate
    positive_predictive_value: Estimate
    negative_predictive_value: Estimate
    positive_likelihood_ratio: Estimate
    negative_likelihood_ratio: Estimate
    accuracy: Estimate
    kappa: Estimate
    risk_ratio: Estimate
    odds_ratio: Estimate


def two_by_two(held_out: HeldOut, called: Bools, total: float) -> TwoByTwo:
    """Weighted counts that add up to `total`, such as the number of rows, or 100 for "per 100"."""
    non_events, events = confusion_matrix(held_out, called, 2, total).tolist()
    return TwoByTwo(events[1], non_events[1], events[0], non_events[0])


def measures(held_out: HeldOut, called: Bools) -> Measures:
    """Every figure of the table, each with its interval."""
    events = held_out.events
    sensitivity = proportion(held_out, called, events, if_undefined=NO_EVENTS)
    specificity = proportion(held_out, ~called, ~events, if_undefined=ONLY_EVENTS)
    positive_value = proportion(held_out, events, called, if_undefined=NO_POSITIVES)
    negative_value = proportion(held_out, ~events, ~called, if_undefined=NO_NEGATIVES)
    share = partial(pooled_mean, held_out)

    def ratio(statistic: Linearised, highest: float, *needed: tuple[Bools, str]) -> Estimate:
        """Undefined if a `needed` group is empty. At 0 there is no log, and `highest` is the upper limit."""
        for group, why in ((events, NO_EVENTS), (~events, ONLY_EVENTS), *needed):
            if not held_out.weights[group].any():
                return Estimate.undefined(why)
        if not varies(held_out, 1 * called):
            return Estimate(statistic.value, reason=SAME_CALL)
        if statistic.value == 0:
            return Estimate(0.0, 0.0, 0.0, highest)
        return estimate(held_out, statistic, scale="log")

    positives, negatives = (called, NO_POSITIVES), (~called, NO_NEGATIVES)
    false_positives = (called & ~events, "There are no false positives to divide by.")
    false_negatives = (~called & events, "There are no false negatives to divide by.")
    true_negatives = (~called & ~events, "There are no true negatives to divide by.")
    missed, alarmed = sensitivity.complement(), specificity.complement()
    right = share(called & events) * share(~called & ~events)
    wrong = share(called & ~events) * share(~called & events)
    return Measures(
        sensitivity=sensitivity,
        specificity=specificity,
        positive_predictive_value=positive_value,
        negative_predictive_value=negative_value,
        positive_likelihood_ratio=ratio(
            share(called, events) / share(called, ~events),
            _highest_ratio(sensitivity, alarmed),
            positives,
            false_positives,
        ),
        negative_likelihood_ratio=ratio(
            share(~called, events) / share(~called, ~events),
            _highest_ratio(missed, specificity),
            negatives,
            true_negatives,
        ),
        accuracy=accuracy(held_out, called),
        kappa=kappa(held_out, called),
        risk_ratio=ratio(
            share(events, called) / share(events, ~called),
            _highest_ratio(positive_value, negative_value.complement()),
            positives,
            negatives,
            false_negatives,
        ),
        odds_ratio=ratio(
            right / wrong,
            _highest_ratio(sensitivity, missed) * _highest_ratio(specificity, alarmed),
            positives,
            negatives,
            false_positives,
            false_negatives,
        ),
    )


def predictive_values_at(held_out: HeldOut, called: Bools, prevalence: float) -> tuple[Estimate, Estimate]:
    """Positive and negative predictive value at another prevalence, if the two error rates carry over."""
    if not 0 < prevalence < 1:
        raise InputError(f"The prevalence is {prevalence:g}. Give a proportion above 0 and below 1.")
    events = held_out.events
    if not (held_out.count_patients(events) and held_out.count_patients(~events)):
        return Estimate.undefined(NEEDS_BOTH_OUTCOMES), Estimate.undefined(NEEDS_BOTH_OUTCOMES)
    return (
        _chance_call_is_right(held_out, called, events, prevalence, NO_POSITIVES),
        _chance_call_is_right(held_out, ~called, ~events, 1 - prevalence, NO_NEGATIVES),
    )


def expected_cost(held_out: HeldOut, called: Bools, cost_ratio: float) -> Estimate:
    """Cost per patient, where a false alarm costs 1 and a missed event costs `cost_ratio`."""
    costs = np.where(held_out.events, cost_ratio * ~called, 1.0 * called)
    return estimate(held_out, pooled_mean(held_out, costs), scale="log")


def _highest_ratio(top: Estimate, bottom: Estimate) -> float:
    """The most that the two rates' own intervals allow."""
    return top.high / bottom.low if bottom.low > 0 else math.inf


def _chance_call_is_right(
    held_out: HeldOut, call: Bools, truth: Bools, prior: float, if_undefined: str
) -> Estimate:
    """Bayes' rule."""
    rightly = pooled_mean(held_out, call, truth) * prior
    chance = rightly / (rightly + pooled_mean(held_out, call, ~truth) * (1 - prior))
    if math.isnan(chance.value):
        return Estimate.undefined(if_undefined)
    result = bounded_estimate(held_out, chance, held_out.effective_patients(call))
    if result.reason or 0 < chance.value < 1:
        return result
    # With an empty cell the doubt depends on the prior, so carry the two rates' own limits through the rule.
    right, wrong = proportion(held_out, call, truth), proportion(held_out, call, ~truth)
    low = prior * right.low / (prior * right.low + (1 - prior) * wrong.high)
    high = prior * right.high / (prior * right.high + (1 - prior) * wrong.low)
    return replace(result, low=low, high=high)
