"""Discrimination: AUC, the ROC curve whose area it is, and precision against recall.

Patients are ranked within their fold; `fold_selection` says which folds count.
"""

import math
from dataclasses import dataclass

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.metrics.estimates import (
    UNDEFINED,
    Estimate,
    HeldOut,
    Linearised,
    bessel_factor,
    bounded_estimate,
    estimate,
    fold_shares,
    varies,
)
from superlearner_core.metrics.fold_selection import select_auc_folds
from superlearner_core.metrics.ranking import NEEDS_BOTH_OUTCOMES, Ranking, spread_along

MOST_POINTS = 400
POOLED_AUC = (
    "AUC is pooled over folds, which are too small to rank patients within. "
    "With random folds or leave-one-out, a pooled AUC tends to be too low."
)
NO_RANKED_FOLD = "No fold holds both outcomes, so an AUC would only compare one fold with another."


@dataclass(frozen=True, eq=False)
class RocCurve:
    """Points from (0, 0) to (1, 1); empty if the AUC is undefined.

    A point's cut-off is the one that, applied to all folds, lands nearest to it along the curve.
    """

    false_positive_rate: Floats
    sensitivity: Floats
    cutoffs: Floats


@dataclass(frozen=True, eq=False)
class PrecisionRecallCurve:
    """Points in order of rising recall, pooled over folds; empty if an outcome is absent."""

    recall: Floats
    precision: Floats
    cutoffs: Floats


def auc(y: Floats | Ints, predicted: Floats, weights: Floats) -> float:
    """The chance that an event outranks a non-event, ties counting half; NaN if either is absent."""
    ranking = Ranking.of(y, predicted, weights)
    return (
        float(np.trapezoid(ranking.sensitivity, ranking.false_positive_rate)) if weights.any() else math.nan
    )


def auc_estimate(held_out: HeldOut, predicted: Floats) -> Estimate:
    """AUC as the mean over folds, from 0 to 1, higher is better. Show `auc_note` with it."""
    area = auc_over_folds(held_out, predicted)
    if math.isnan(area.value):
        return Estimate.undefined(_explain_undefined_auc(held_out))
    # An AUC varies at most as much as a proportion among the rarer outcome (Birnbaum and Klose).
    ranked = held_out.subset(np.concatenate(_group_entries(held_out)))
    rarer = min(ranked.effective_patients(ranked.events), ranked.effective_patients(~ranked.events))
    return bounded_estimate(held_out, area, rarer)


def auc_difference(held_out: HeldOut, predicted: Floats, reference: Floats) -> Estimate:
    """AUC minus a reference model's AUC on the same entries; above 0 is better."""
    difference = auc_over_folds(held_out, predicted) - auc_over_folds(held_out, reference)
    return estimate(held_out, difference, paired=True, if_undefined=_explain_undefined_auc(held_out))


def auc_note(held_out: HeldOut) -> str:
    """A sentence if the AUC and ROC curve are not an average over all the folds; otherwise empty."""
    selection = select_auc_folds(held_out)
    if selection.is_pooled:
        return POOLED_AUC
    if len(selection.indices) in (0, selection.fold_count):
        return ""
    return (
        f"AUC is the mean over {len(selection.indices)} of the {selection.fold_count} folds; "
        "the rest hold only one outcome, so they have no AUC."
    )


def roc_curve(held_out: HeldOut, predicted: Floats) -> RocCurve:
    """The folds' mean sensitivity at each false-positive rate, so that its area is `auc_estimate`."""
    pooled = Ranking.of(held_out.y, predicted, held_out.weights)
    if not (folds := rank_within_folds(held_out, predicted)):
        return RocCurve(np.empty(0), np.empty(0), np.empty(0))
    rates = np.unique(np.concatenate([fold.ranking.false_positive_rate for fold in folds]).round(12))
    rates = rates[spread_along(rates, 25 * MOST_POINTS)]
    sensitivity = np.sum([fold.share * _foot_and_top(fold.ranking, rates) for fold in folds], axis=0)
    points = np.unique(np.c_[np.repeat(rates, 2), sensitivity.ravel().round(12)], axis=0)
    points = points[spread_along(points.sum(axis=1), MOST_POINTS)]
    along = pooled.false_positive_rate + pooled.sensitivity
    nearest = np.interp(points.sum(axis=1), along, np.arange(len(along))).round().astype(int)
    return RocCurve(points[:, 0], points[:, 1], pooled.cutoffs[nearest])


def precision_recall_curve(held_out: HeldOut, predicted: Floats) -> PrecisionRecallCurve:
    """Positive predictive value against sensitivity."""
    ranking = Ranking.of(held_out.y, predicted, held_out.weights)
    if not ranking.has_both_outcomes:
        return PrecisionRecallCurve(np.empty(0), np.empty(0), np.empty(0))
    # The first cut-off calls nobody positive, so it has no precision.
    kept = 1 + spread_along((ranking.sensitivity + ranking.false_positive_rate)[1:], MOST_POINTS)
    return PrecisionRecallCurve(ranking.sensitivity[kept], ranking.precision[kept], ranking.cutoffs[kept])


def average_precision(held_out: HeldOut, predicted: Floats) -> Estimate:
    """The mean precision at the events' own scores: the prevalence by chance, 1 at best.

    It is pooled, because a small fold's average precision is biased high.
    """
    ranking = Ranking.of(held_out.y, predicted, held_out.weights)
    if not ranking.has_both_outcomes:
        return Estimate.undefined(NEEDS_BOTH_OUTCOMES)
    precision = np.nan_to_num(ranking.precision)
    value = float(ranking.events @ precision / ranking.true_positives[-1])
    # An entry also moves the precision at every cut-off at or below its own score.
    reach = np.r_[0, ranking.events[1:] / (ranking.true_positives + ranking.false_positives)[1:]]
    as_event = precision - value + np.cumsum((reach * (1 - precision))[::-1])[::-1]
    as_non_event = -np.cumsum((reach * precision)[::-1])[::-1]
    pull = np.where(held_out.events, as_event[ranking.position], as_non_event[ranking.position])
    statistic = Linearised(value, pull * held_out.weights / ranking.true_positives[-1])
    return bounded_estimate(held_out, statistic, held_out.effective_patients(held_out.events))


@dataclass(frozen=True, eq=False)
class RankedFold:
    entries: Ints
    ranking: Ranking
    share: float


def auc_over_folds(held_out: HeldOut, predicted: Floats) -> Linearised:
    """DeLong's method: an entry's placement is the share of its pairs that are ranked rightly."""
    if not (folds := rank_within_folds(held_out, predicted)):
        return UNDEFINED
    events = held_out.events
    with_event, without = held_out.count_patients(events), held_out.count_patients(~events)
    placement, say = np.zeros(len(events)), np.zeros(len(events))
    for fold in folds:
        ranking, is_event = fold.ranking, events[fold.entries]
        all_events, all_non_events = ranking.true_positives[-1], ranking.false_positives[-1]
        below = 1 - (ranking.false_positives - ranking.non_events / 2) / all_non_events
        above = (ranking.true_positives - ranking.events / 2) / all_events
        placement[fold.entries] = np.where(is_event, below[ranking.position], above[ranking.position])
        say[fold.entries] = (
            fold.share * held_out.weights[fold.entries] / np.where(is_event, all_events, all_non_events)
        )
    # Rounding keeps a constant model at exactly 0.5, so that noise cannot make it "better than chance".
    value = round(float(say[events] @ placement[events]), 14)
    # Centring on the overall AUC, not each fold's own, keeps the spread of folds that hold a single event.
    correction = np.where(events, bessel_factor(with_event), bessel_factor(without))
    return Linearised(value, say * (placement - value) * correction)


def rank_within_folds(held_out: HeldOut, predicted: Floats) -> list[RankedFold]:
    """Return the folds that the AUC averages; one if it is pooled, and none if it is undefined."""
    if not (groups := _group_entries(held_out)):
        return []
    shares = fold_shares(np.array([held_out.weights[entries].sum() for entries in groups]))
    return [
        RankedFold(
            entries, Ranking.of(held_out.y[entries], predicted[entries], held_out.weights[entries]), share
        )
        for entries, share in zip(groups, shares, strict=True)
    ]


def _group_entries(held_out: HeldOut) -> list[Ints]:
    """Return the entry indices of each group that is ranked separately; none if the AUC is undefined."""
    selection = select_auc_folds(held_out)
    if selection.is_pooled and varies(held_out, 1 * held_out.events):
        return [np.arange(len(held_out.y))]
    return [np.flatnonzero(held_out.folds == fold) for fold in selection.indices]


def _explain_undefined_auc(held_out: HeldOut) -> str:
    return NO_RANKED_FOLD if varies(held_out, 1 * held_out.events) else NEEDS_BOTH_OUTCOMES


def _foot_and_top(ranking: Ranking, rates: Floats) -> Floats:
    """Sensitivity on reaching and on leaving each false-positive rate: they differ at a vertical step."""
    corners, sensitivity = ranking.false_positive_rate.round(12), ranking.sensitivity
    first, last = np.searchsorted(corners, rates), np.searchsorted(corners, rates, side="right") - 1
    at_corner = first <= last
    run = np.where(at_corner, 1.0, corners[first] - corners[last])
    between = sensitivity[last] + (sensitivity[first] - sensitivity[last]) * (rates - corners[last]) / run
    return np.c_[np.where(at_corner, sensitivity[first], between), between]
