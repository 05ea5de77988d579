"""A Cox model of censoring on the predictors. docs/methods.md gives the rules.

Each period of follow-up has its own coefficients, because staggered entry makes hazards non-proportional.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from superlearner_core.arrays import Bools, Floats, Ints, in_blocks

MAX_TERMS, MAX_PERIODS = 30, 8
CENSORED_ROWS_PER_COEFFICIENT = 10
# A term enters below this p-value, or below MAX_FALSE_TERMS / the number of candidate terms if that is less.
MAX_P_VALUE, MAX_FALSE_TERMS = 0.01, 0.2
_SCREENING_PERIODS, _MIN_LEVEL_ROWS = 4, 5
# For a term with unit variance. It keeps a coefficient finite where a term separates the censored rows.
_PRIOR_SD = 10.0
_MAX_LOG_HAZARD = 300.0


@dataclass(frozen=True, eq=False)
class CensoringTimes:
    """Each row's follow-up, counted in the distinct times before the horizon at which a row was censored."""

    # How many of those times the row outlasted. If it is `censored`, that is the index of its own time.
    outlasted: Ints
    censored: Bools
    sample_weight: Floats
    # At each time, -log of the Kaplan-Meier probability of remaining uncensored.
    marginal_hazard: Floats

    @property
    def censored_count(self) -> int:
        return int(self.censored.sum())

    @property
    def exposure(self) -> Floats:
        """Each row's marginal cumulative hazard over the times that it outlasted."""
        return np.asarray(np.r_[0, np.cumsum(self.marginal_hazard)][self.outlasted])

    def split_periods(self, period_count: int) -> Iterator[CensoringTimes]:
        """At most `period_count` consecutive periods, with about equally many censored rows in each."""
        levels = np.arange(max(period_count, 1)) / max(period_count, 1)
        starts = np.unique(np.quantile(self.outlasted[self.censored], levels, method="lower")).tolist()
        for start, end in zip(starts, [*starts[1:], len(self.marginal_hazard)], strict=True):
            yield CensoringTimes(
                np.clip(self.outlasted, start, end) - start,
                self.censored & (self.outlasted >= start) & (self.outlasted < end),
                self.sample_weight,
                self.marginal_hazard[start:end],
            )


@dataclass(frozen=True, eq=False)
class CensoringHazards:
    """Each row's cumulative hazard of censoring, given its predictors."""

    at_end_of_follow_up: Floats
    at_horizon: Floats
    # The indices of the predictors that the model uses.
    predictors: Ints


def fit_censoring_model(times: CensoringTimes, x: Floats, level_counts: Ints) -> CensoringHazards | None:
    """Fit the model, or return None if no predictor improves on the Kaplan-Meier estimate.

    `x` has a column for each predictor, and `level_counts` its number of levels (0 for a number).
    """
    max_terms = min(MAX_TERMS, times.censored_count // CENSORED_ROWS_PER_COEFFICIENT)
    if not max_terms or not x.size:
        return None
    terms, sources = _select_terms(times, x, level_counts, max_terms)
    if not sources.size:
        return None
    period_count = times.censored_count // (CENSORED_ROWS_PER_COEFFICIENT * (len(sources) + 1))
    at_end, at_horizon = np.zeros(len(x)), np.zeros(len(x))
    for period in times.split_periods(min(MAX_PERIODS, period_count)):
        coefficients, baseline = _fit_cox(period, terms)
        hazard_ratio = np.exp(_predict_log_hazard(terms, coefficients))
        at_end += hazard_ratio * baseline[period.outlasted]
        at_horizon += hazard_ratio * baseline[-1]
    return CensoringHazards(at_end, at_horizon, np.unique(sources))


def _predict_log_hazard(terms: Floats, coefficients: Floats) -> Floats:
    return np.clip(terms @ coefficients, -_MAX_LOG_HAZARD, _MAX_LOG_HAZARD)


def _fit_cox(period: CensoringTimes, terms: Floats) -> tuple[Floats, Floats]:
    """The ridge Cox coefficients with Efron's handling of ties, and the cumulative baseline hazard from 0."""
    from scipy.optimize import minimize
    from threadpoolctl import threadpool_limits

    at_risk = (period.outlasted > 0) | period.censored
    terms, weight = terms[at_risk], period.sample_weight[at_risk]
    outlasted, censored = period.outlasted[at_risk], period.censored[at_risk]
    # One entry for each censored row: the index of its time, and the share of its tie group still at risk.
    tie_counts = np.bincount(outlasted[censored])
    time_index = np.repeat(np.arange(len(tie_counts)), tie_counts)
    tied_share = (np.cumsum(tie_counts)[time_index] - np.arange(len(time_index))) / tie_counts[time_index]
    mean_weight = (np.bincount(outlasted[censored], weight[censored]) / tie_counts)[time_index]

    def evaluate_likelihood(coefficients: Floats) -> tuple[float, Floats, Floats]:
        log_hazard = _predict_log_hazard(terms, coefficients)
        risk = weight * np.exp(log_hazard)
        later = np.cumsum(np.bincount(outlasted, risk, len(tie_counts) + 1)[::-1])[::-1][1:]
        tied = np.bincount(outlasted[censored], risk[censored])
        risk_sets = later[time_index] + tied_share * tied[time_index]
        baseline = np.r_[0, np.cumsum(np.bincount(time_index, mean_weight / risk_sets))]
        own_step = np.r_[np.bincount(time_index, tied_share * mean_weight / risk_sets), 0]
        expected = risk * (baseline[outlasted] + censored * own_step[outlasted])
        loss = mean_weight @ np.log(risk_sets) - (weight * censored) @ log_hazard
        penalty = coefficients / _PRIOR_SD**2
        return (
            float(loss + penalty @ coefficients / 2),
            (expected - weight * censored) @ terms + penalty,
            baseline,
        )

    start = np.zeros(terms.shape[1])
    # On products this small, BLAS threads cost many times the work that they share.
    with threadpool_limits(1, "blas"):
        coefficients = minimize(
            lambda point: evaluate_likelihood(point)[:2], start, jac=True, method="L-BFGS-B"
        ).x
    return coefficients, evaluate_likelihood(coefficients)[2]


def _select_terms(
    times: CensoringTimes, x: Floats, level_counts: Ints, max_terms: int
) -> tuple[Floats, Ints]:
    """The standardised terms that a score test links to censoring, and the predictor behind each."""
    # For each period, the score of each row's log hazard ratio at 0, and its variance.
    scores, information = [], []
    period_count = min(_SCREENING_PERIODS, times.censored_count // CENSORED_ROWS_PER_COEFFICIENT)
    for period in times.split_periods(period_count):
        probability = -np.expm1(-period.marginal_hazard)
        times_at_risk = period.outlasted + period.censored
        scores.append(period.censored - np.r_[0, np.cumsum(probability)][times_at_risk])
        information.append(np.r_[0, np.cumsum(probability * (1 - probability))][times_at_risk])
    test = partial(_compute_p_values, np.array(scores), np.array(information), times.sample_weight)

    terms: Floats = np.empty((len(x), 0))
    p_values: Floats = np.empty(0)
    sources: Ints = np.empty(0, int)
    candidate_count = 0
    for block, block_sources in _generate_terms(x, level_counts):
        candidate_count += len(block_sources)
        p_values = np.r_[p_values, test(block)]
        best = np.argsort(p_values, kind="stable")[:max_terms]
        best = best[p_values[best] < MAX_P_VALUE]
        terms, sources, p_values = (
            np.c_[terms, block][:, best],
            np.r_[sources, block_sources][best],
            p_values[best],
        )
    selected = p_values * candidate_count < MAX_FALSE_TERMS
    return terms[:, selected], sources[selected]


def _compute_p_values(scores: Floats, information: Floats, sample_weight: Floats, terms: Floats) -> Floats:
    """The lesser of two score tests, doubled: for one hazard ratio throughout, and for one in each period."""
    from scipy.special import chdtrc

    weighted, squared = information * sample_weight, information * sample_weight**2
    mean = weighted @ terms / weighted.sum(axis=1, keepdims=True)
    score = (scores * sample_weight) @ terms - mean * (scores @ sample_weight)[:, None]
    variance = (
        squared @ terms**2 - 2 * mean * (squared @ terms) + mean**2 * squared.sum(axis=1, keepdims=True)
    )
    variance = np.maximum(variance, 1e-9)
    constant = chdtrc(1, score.sum(axis=0) ** 2 / variance.sum(axis=0))
    by_period = chdtrc(len(scores), (score**2 / variance).sum(axis=0))
    return np.asarray(2 * np.minimum(constant, by_period))


def _generate_terms(x: Floats, level_counts: Ints) -> Iterator[tuple[Floats, Ints]]:
    """Blocks of candidate terms, each with its predictor's index.

    A number gives its value, its square and whether it is missing. A category gives an indicator per level.
    """
    for indices in in_blocks(np.flatnonzero(level_counts == 0), len(x)):
        values = x[:, indices]
        missing = np.isnan(values)
        ranks = np.outer([0.01, 0.5, 0.99], np.maximum((~missing).sum(axis=0) - 1, 0)).round().astype(int)
        low, median, high = np.nan_to_num(np.take_along_axis(np.sort(values, axis=0), ranks, axis=0))
        scaled = (np.where(missing, median, np.clip(values, low, high)) - low) / np.where(
            high > low, high - low, 1
        )
        yield _standardize(scaled, indices)
        graded = ((scaled > 0) & (scaled < 1)).any(axis=0)
        yield _standardize((scaled - scaled.mean(axis=0))[:, graded] ** 2, indices[graded])
        frequent = missing.sum(axis=0) >= _MIN_LEVEL_ROWS
        yield _standardize(missing[:, frequent].astype(float), indices[frequent])
    for index in np.flatnonzero(level_counts):
        codes = np.nan_to_num(x[:, index], nan=-1)
        levels, counts = np.unique(codes, return_counts=True)
        # With two levels, either indicator is the complement of the other.
        frequent_levels = levels[counts >= _MIN_LEVEL_ROWS][int(len(levels) == 2) :]
        for block in in_blocks(frequent_levels, len(x)):
            yield _standardize((codes[:, None] == block).astype(float), np.full(len(block), index))


def _standardize(terms: Floats, sources: Ints) -> tuple[Floats, Ints]:
    """Scale each term to mean 0 and variance 1, and drop those that are constant."""
    deviation = terms.std(axis=0)
    varies = deviation > 1e-9
    return (terms - terms.mean(axis=0))[:, varies] / deviation[varies], sources[varies]
