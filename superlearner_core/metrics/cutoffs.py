"""Moving and choosing the cut-off, on any score in which higher means the event is likelier.

Positive means score >= cut-off. Negate a biomarker whose low values are the worrying ones.
"""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.errors import InputError, quoted
from superlearner_core.metrics.estimates import (
    UNDEFINED,
    Z_95,
    Estimate,
    HeldOut,
    Linearised,
    bounded_estimate,
    estimate,
    pooled_mean,
    proportion,
)
from superlearner_core.metrics.ranking import NEEDS_BOTH_OUTCOMES, Ranking, share

RuleName = Literal["cost", "equal_errors", "youden", "accuracy", "sensitivity", "specificity"]

# Sums of weights differ in their last digits, which must not decide a tie or miss a target such as 9 in 10.
TOLERANCE = 1e-10
# With fewer, the ROC curve's slope is too rough, and intervals at a matched sensitivity are too narrow.
EVENTS_EACH_SIDE = 5


@dataclass(frozen=True)
class CutoffRule:
    """`value` is the cost of a miss in false alarms, or the required rate; other rules ignore it."""

    name: RuleName
    value: float = math.nan

    def __post_init__(self) -> None:
        if self.name not in get_args(RuleName):
            raise InputError(
                f'There is no cut-off rule "{self.name}". The rules are {quoted(get_args(RuleName))}.'
            )
        if self.name == "cost" and not 0 < self.value < math.inf:
            raise InputError("Say how many false alarms are as bad as one miss, as a number above 0.")
        if self.name in ("sensitivity", "specificity") and not 0 < self.value <= 1:
            raise InputError(
                f"Give the required {self.name} as a proportion above 0 and up to 1, such as 0.9."
            )


@dataclass(frozen=True, eq=False)
class ErrorRates:
    """One value for each cut-off asked for; NaN where a rate has nobody to count."""

    false_negative_rate: Floats
    false_positive_rate: Floats
    error_rate: Floats
    expected_cost: Floats


@dataclass(frozen=True, eq=False)
class DecisionCurve:
    """Net benefit at each threshold, in true positives per patient. Treating nobody gives 0."""

    net_benefit: Floats
    treat_all: Floats


def choose_cutoff(rule: CutoffRule, y: Floats | Ints, score: Floats, weights: Floats) -> float:
    """The observed score that best meets the rule, the highest among equals.

    If it is best to call nobody positive, the cut-off lies just above every score.
    """
    ranking = Ranking.of(y, score, weights)
    if not ranking.has_both_outcomes:
        raise InputError("A cut-off cannot be chosen without patients both with and without the event.")
    missed, alarmed = 1 - ranking.sensitivity, ranking.false_positive_rate
    match rule.name:
        case "cost":
            badness = _cost(ranking, rule.value)
        case "accuracy":
            badness = _cost(ranking, 1.0)
        case "youden":
            badness = missed + alarmed
        case "equal_errors":
            badness = np.abs(missed - alarmed)
        case "sensitivity":
            badness = np.where(missed <= 1 - rule.value + TOLERANCE, alarmed, np.inf)
        case "specificity":
            badness = np.where(alarmed <= 1 - rule.value + TOLERANCE, missed, np.inf)
    return float(ranking.cutoffs[np.argmax(badness <= badness.min() + TOLERANCE)])


def error_rates(held_out: HeldOut, predicted: Floats, cutoffs: Floats, cost_ratio: float = 1.0) -> ErrorRates:
    """Error rates pooled over folds at any cut-offs, from one sort."""
    ranking = Ranking.of(held_out.y, predicted, held_out.weights)
    at = ranking.index_of(cutoffs)
    return ErrorRates(
        false_negative_rate=1 - ranking.sensitivity[at],
        false_positive_rate=ranking.false_positive_rate[at],
        error_rate=_cost(ranking, 1.0)[at],
        expected_cost=_cost(ranking, cost_ratio)[at],
    )


def decision_curve(held_out: HeldOut, predicted: Floats, thresholds: Floats) -> DecisionCurve:
    """Vickers and Elkin's net benefit of treating those whose risk reaches each threshold; NaN from 1 up."""
    ranking = Ranking.of(held_out.y, predicted, held_out.weights)
    total = held_out.weights.sum()
    found, alarmed = share(ranking.true_positives, float(total)), share(ranking.false_positives, float(total))
    at, odds = ranking.index_of(thresholds), share(thresholds, 1 - thresholds)
    return DecisionCurve(found[at] - alarmed[at] * odds, found[-1] - alarmed[-1] * odds)


def net_benefit(held_out: HeldOut, predicted: Floats, threshold: float) -> Estimate:
    """One point of the decision curve, with its interval."""
    treated = predicted >= threshold
    worth = np.where(held_out.events, 1.0, -threshold / (1 - threshold))
    benefit = estimate(held_out, pooled_mean(held_out, worth * treated))
    if benefit.reason or held_out.count_patients(treated):
        return benefit
    return Estimate(0.0, reason="Where no patient's risk reaches the threshold, net benefit has no interval.")


def is_clearly_useful(held_out: HeldOut, predicted: Floats, threshold: float) -> bool:
    """Whether net benefit exceeds, beyond chance, both that of treating all and that of treating none.

    That is so just when the treated run a risk above the threshold, and the untreated a risk below it.
    Wilson's intervals for those two risks stay honest when either group is small.
    """
    treated, events = predicted >= threshold, held_out.events
    return proportion(held_out, events, ~treated).high < threshold < proportion(held_out, events, treated).low


def specificity_at_sensitivity(held_out: HeldOut, predicted: Floats, sensitivity: float) -> Estimate:
    """For comparing models on equal terms. The interval allows for having to find the cut-off.

    Where tied scores jump past the sensitivity, the figure is read off the line between the two ROC points.
    """
    specificity = _matched_specificity(held_out, predicted, sensitivity)
    if math.isnan(specificity.value):
        return Estimate.undefined(NEEDS_BOTH_OUTCOMES)
    if why := _too_few_events(held_out, sensitivity):
        return Estimate(specificity.value, reason=why)
    return bounded_estimate(held_out, specificity, held_out.effective_patients(~held_out.events))


def specificity_difference(
    held_out: HeldOut, predicted: Floats, reference: Floats, sensitivity: float
) -> Estimate:
    """Specificity minus a reference model's, both at the same sensitivity; above 0 is better."""
    ours, theirs = (_matched_specificity(held_out, score, sensitivity) for score in (predicted, reference))
    result = estimate(held_out, ours - theirs, paired=True, if_undefined=NEEDS_BOTH_OUTCOMES)
    why = result.reason or _too_few_events(held_out, sensitivity)
    if not why and result.se < TOLERANCE:
        why = "The two models differ by the same amount in every patient, so there is no interval."
    return Estimate(result.value, reason=why) if why else result


def _cost(ranking: Ranking, cost_ratio: float) -> Floats:
    events, non_events = ranking.true_positives[-1], ranking.false_positives[-1]
    return share(
        cost_ratio * (events - ranking.true_positives) + ranking.false_positives, events + non_events
    )


def _matched_specificity(held_out: HeldOut, predicted: Floats, sensitivity: float) -> Linearised:
    target = CutoffRule("sensitivity", sensitivity).value
    ranking = Ranking.of(held_out.y, predicted, held_out.weights)
    if not ranking.has_both_outcomes:
        return UNDEFINED
    events = held_out.events

    def called_at(level: float) -> Floats:
        """1 for positive and 0 for negative; entries tied at the cut-off are called in part."""
        at = np.searchsorted(ranking.sensitivity, max(level - TOLERANCE, TOLERANCE))
        before, after = ranking.sensitivity[at - 1 : at + 1]
        return np.where(
            ranking.position == at, min((level - before) / (after - before), 1), ranking.position < at
        )

    called = called_at(target)
    specificity = 1 - pooled_mean(held_out, called, ~events)
    # Chance in the events' scores moves the cut-off, and specificity with it, by the ROC curve's local slope.
    reach = Z_95 * math.sqrt(target * (1 - target) / held_out.effective_patients(events))
    low, high = max(target - reach, 0.0), min(target + reach, 1.0)
    if low == high:
        return specificity
    slope = pooled_mean(held_out, called_at(high) - called_at(low), ~events).value / (high - low)
    return Linearised(
        specificity.value, specificity.influence + slope * pooled_mean(held_out, called, events).influence
    )


def _too_few_events(held_out: HeldOut, sensitivity: float) -> str:
    fewer = held_out.count_patients(held_out.events) * min(sensitivity, 1 - sensitivity)
    if fewer >= EVENTS_EACH_SIDE - TOLERANCE:
        return ""
    return f"An interval needs at least {EVENTS_EACH_SIDE} events on each side of the cut-off."
