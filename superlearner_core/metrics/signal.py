"""A stratified rank test of whether held-out predictions order patients better than chance."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.metrics.classes import split_one_against_rest
from superlearner_core.metrics.estimates import (
    HeldOut,
    Linearised,
    average_defined,
    bessel_factor,
    standard_error,
    varies,
)
from superlearner_core.metrics.roc import RankedFold, rank_within_folds

# On noise, two patients in different folds contribute the same term twice: each one's outcome trains the
# model that scores the other. The textbook variance takes the two as independent, so it is too low by half.
CROSS_VALIDATION_VARIANCE_FACTOR = 2.0


@dataclass(frozen=True, eq=False)
class _RankScore:
    """AUC minus 0.5, with influences under the null hypothesis."""

    statistic: Linearised
    # The standard error if every entry were independent, and its rank were drawn at random within its fold.
    permutation_se: float


def compute_signal_p_value(held_out: HeldOut, predicted: Floats, class_count: int) -> float:
    """Return the one-sided p-value of the AUC against 0.5; 1 if no two patients are ranked.

    With more than two classes, the AUC is the mean over classes. For a continuous outcome (`class_count` 0),
    it is the mean AUC for exceeding each quartile.
    """
    scores = [_compute_rank_score(*pair) for pair in _dichotomise(held_out, predicted, class_count)]
    if not (scores := [score for score in scores if score.permutation_se > 0]):
        return 1.0
    statistic = average_defined(score.statistic for score in scores)
    # The robust standard error is too low where a few events all fall among tied predictions.
    se_floor = math.hypot(*(score.permutation_se for score in scores)) / len(scores)
    se = max(se_floor, standard_error(held_out, statistic))
    if varies(held_out, held_out.folds):
        se *= math.sqrt(CROSS_VALIDATION_VARIANCE_FACTOR)
    return NormalDist().cdf(-statistic.value / se)


def _dichotomise(held_out: HeldOut, predicted: Floats, class_count: int) -> list[tuple[HeldOut, Floats]]:
    if not varies(held_out, held_out.y):
        return []
    if predicted.ndim == 2:
        return [(binary, predicted[:, code]) for code, binary in split_one_against_rest(held_out).items()]
    if class_count:
        return [(held_out, predicted)]
    y = held_out.y[held_out.weights > 0]
    # A quartile that equals the maximum would split nothing, so it moves down to the next value.
    cuts = np.minimum(np.quantile(y, [0.25, 0.5, 0.75], method="lower"), y[y < y.max()].max())
    return [(replace(held_out, y=1 * (held_out.y > cut)), predicted) for cut in np.unique(cuts)]


def _compute_rank_score(held_out: HeldOut, predicted: Floats) -> _RankScore:
    value, influence, permutation_variance = 0.0, np.zeros(len(predicted)), 0.0
    for fold in rank_within_folds(held_out, predicted):
        inside, ranks = held_out.subset(fold.entries), _compute_centred_ranks(fold)
        weights, prevalence = (
            inside.weights / inside.weights.sum(),
            np.average(inside.events, weights=inside.weights),
        )
        residuals = fold.share * weights * (inside.events - prevalence) / (prevalence * (1 - prevalence))
        value += residuals @ ranks
        correction = bessel_factor(max(inside.count_patients(), 2))
        influence[fold.entries] = correction * residuals * ranks
        permutation_variance += correction**2 * (residuals @ residuals) * (weights @ ranks**2)
    return _RankScore(Linearised(value, influence), math.sqrt(permutation_variance))


def _compute_centred_ranks(fold: RankedFold) -> Floats:
    """Return each entry's weighted midrank within `fold`, from -0.5 to 0.5."""
    totals = fold.ranking.events + fold.ranking.non_events
    cumulative = np.cumsum(totals)
    return np.asarray(0.5 - (cumulative - totals / 2) / cumulative[-1])[fold.ranking.position]
