"""Multiple imputation of a regression's columns by chained equations."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.scheduler import Cancelled
from superlearner_core.evaluation.wald import needs_sandwich
from superlearner_core.learners.declaration import Training
from superlearner_core.learners.encoding import standardised
from superlearner_core.learners.forms import through_link
from superlearner_core.learners.likelihood import Likelihood
from superlearner_core.learners.regression import MOST_FOR_NEWTON, two_valued

MIN_IMPUTATIONS, USUAL_IMPUTATIONS, MAX_IMPUTATIONS = 5, 20, 50
_MIN_CYCLES, _MAX_CYCLES = 2, 5
# An imputation model has at most one column for this many recorded rows.
_ROWS_PER_COLUMN = 3
_MIN_COLUMNS, _MAX_COLUMNS = 12, 100
# The budget for all imputations, in the units of `_estimate_cost`: about a processor second each.
_BUDGET = 20.0
# The prior standard deviation of a log odds ratio, which keeps draws finite under separation.
_PRIOR_SD = 2.5
_MAX_SCREENING_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Incomplete:
    """A predictor with missing values."""

    # Its columns in the design matrix: indicators if `is_categorical`, otherwise one number.
    columns: Ints
    is_missing: Bools
    is_categorical: bool

    @property
    def output_count(self) -> int:
        return len(self.columns) + (len(self.columns) > 1)


@dataclass(frozen=True)
class ImputationPlan:
    imputation_count: int
    # Passes over the incomplete predictors in each imputation.
    cycle_count: int
    # The most columns of other predictors in one imputation model.
    max_columns: int


def plan_imputation(predictors: list[Incomplete], column_count: int, output_count: int) -> ImputationPlan:
    """One imputation for each percent of incomplete rows, within bounds and within `_BUDGET`."""
    is_incomplete = np.any([predictor.is_missing for predictor in predictors], axis=0)
    count = int(np.clip(math.ceil(100 * is_incomplete.mean()), USUAL_IMPUTATIONS, MAX_IMPUTATIONS))
    cycles, columns = _MAX_CYCLES if len(predictors) > 1 else 1, min(column_count, _MAX_COLUMNS)
    analysis_cost = 2 * _estimate_cost(len(is_incomplete), column_count, output_count, is_iterative=True)

    def count_affordable() -> int:
        costs = [
            _estimate_cost(
                len(is_incomplete), _limit_columns(one, columns), one.output_count, one.is_categorical
            )
            for one in predictors
        ]
        return int(_BUDGET / (cycles * sum(costs) + analysis_cost))

    while cycles > _MIN_CYCLES and count_affordable() < USUAL_IMPUTATIONS // 2:
        cycles -= 1
    # Fewer imputations only widen the intervals. Fewer columns can bias the estimates, so they go last.
    while len(predictors) > 1 and columns > _MIN_COLUMNS and count_affordable() < MIN_IMPUTATIONS:
        columns = max(columns * 3 // 4, _MIN_COLUMNS)
    return ImputationPlan(max(min(count, count_affordable()), MIN_IMPUTATIONS), cycles, columns)


def draw_imputations(
    training: Training,
    auxiliary: Floats,
    predictors: list[Incomplete],
    plan: ImputationPlan,
    progress: Progress,
) -> Iterator[Floats]:
    """Completed copies of `training.x`. `auxiliary` holds the outcome, and enters every imputation model."""
    generator = np.random.default_rng(training.seed)
    auxiliary = standardised(auxiliary[:, np.ptp(auxiliary, axis=0) > 0], training.weights)[0]
    predictors = sorted(predictors, key=lambda predictor: predictor.is_missing.sum())
    selections = _select_columns(training.x, predictors, plan.max_columns)
    for index in range(plan.imputation_count):
        x = np.array(training.x, order="F")
        # The first cycle uses no column that is still to be imputed. From arbitrary starting values,
        # correlated predictors that are missing together would take many cycles to reflect the outcome.
        is_ready = np.ones(x.shape[1], bool)
        is_ready[np.concatenate([predictor.columns for predictor in predictors])] = False
        for _ in range(plan.cycle_count):
            for predictor, selected in zip(predictors, selections, strict=True):
                if progress.cancelled:
                    raise Cancelled
                inputs = np.c_[auxiliary, x[:, selected[is_ready[selected]]]]
                recorded = ~predictor.is_missing
                sample = replace(
                    training,
                    x=inputs[recorded],
                    weights=training.weights[recorded] / training.weights[recorded].mean(),
                    patients=training.patients[recorded],
                )
                draw = _draw_categories if predictor.is_categorical else _draw_numbers
                x[np.flatnonzero(~recorded)[:, None], predictor.columns] = draw(
                    sample, x[:, predictor.columns][recorded], inputs[~recorded], generator
                )
                is_ready[predictor.columns] = True
        progress.fraction = (index + 1) / plan.imputation_count
        yield x


def _estimate_cost(row_count: int, column_count: int, output_count: int, is_iterative: bool) -> float:
    width = (column_count + 2) * output_count
    return (4e-4 + row_count * (1e-7 + 1.2e-8 * width + 4e-11 * width**2)) * (4 if is_iterative else 1)


def _limit_columns(predictor: Incomplete, max_columns: int) -> int:
    supported = int(np.count_nonzero(~predictor.is_missing)) // _ROWS_PER_COLUMN
    return max(min(max_columns, supported, MOST_FOR_NEWTON // predictor.output_count - 3), 1)


def _select_columns(x: Floats, predictors: list[Incomplete], max_columns: int) -> list[Ints]:
    """For each predictor, all other columns; if they are too many, those most correlated with it."""
    selections = []
    for predictor in predictors:
        others = np.setdiff1d(np.arange(x.shape[1]), predictor.columns)
        if len(others) > (limit := _limit_columns(predictor, max_columns)):
            rows = np.flatnonzero(~predictor.is_missing)
            rows = rows[:: math.ceil(len(rows) / _MAX_SCREENING_ROWS)]
            scaled = standardised(x[rows], np.ones(len(rows)))[0]
            strength = np.abs(scaled.T @ scaled[:, predictor.columns]).max(axis=1)[others]
            others = np.sort(others[np.argsort(-strength, kind="stable")[:limit]])
        selections.append(others)
    return selections


def _draw_numbers(sample: Training, values: Floats, inputs: Floats, generator: np.random.Generator) -> Floats:
    """A prediction from drawn coefficients, plus the residual of a recorded row with a similar prediction.

    Unlike normal errors, such residuals keep skewness and unequal variances. Unlike predictive mean
    matching, the draws can go beyond the recorded range, where values are missing at random from one end.
    """
    model = Likelihood(replace(sample, y=values[:, 0], classes=0))
    prior = np.full(inputs.shape[1], 1e-7 * len(values))
    model.shrink(prior)
    df = max(len(values) - len(model.coefficients), 1)
    inflation = math.sqrt(len(values) / generator.chisquare(df))
    residuals = model.residuals[:, 0] * inflation
    sd = math.sqrt(np.average(residuals**2, weights=sample.weights))
    coefficients = _draw_coefficients(model, prior, sd, generator)

    # Rounded, so that rows with equal inputs tie exactly.
    fitted, predicted = (
        model.scores[:, 0].round(9),
        _predict_scores(inputs, model.coefficients)[:, 0].round(9),
    )
    order = np.lexsort((generator.random(len(fitted)), fitted))
    cumulative = np.r_[0, sample.weights[order].cumsum()]
    radius = max(math.sqrt(len(fitted)), 5)
    lower = cumulative[np.searchsorted(fitted[order], predicted, "left")] - radius
    upper = cumulative[np.searchsorted(fitted[order], predicted, "right")] + radius
    positions = generator.uniform(np.maximum(lower, 0), np.minimum(upper, cumulative[-1]))
    donors = order[np.searchsorted(cumulative[1:], positions)]
    return _predict_scores(inputs, coefficients) + residuals[donors, None]


def _draw_categories(
    sample: Training, values: Floats, inputs: Floats, generator: np.random.Generator
) -> Floats:
    """Rows of indicators, drawn from a logistic or multinomial regression with drawn coefficients."""
    is_set = values > values.min(axis=0)
    _, first_rows, codes = np.unique(is_set @ np.arange(1, is_set.shape[1] + 1), True, True)
    model = Likelihood(replace(sample, y=codes.astype(float), classes=len(first_rows)))
    prior = (np.where(two_valued(sample.x), np.ptp(sample.x, axis=0), 1).clip(1) / _PRIOR_SD) ** 2
    model.shrink(prior)
    risks = through_link(
        _predict_scores(inputs, _draw_coefficients(model, prior, 1.0, generator)), "logistic"
    )
    thresholds = 1 - risks[:, None] if risks.ndim == 1 else risks.cumsum(axis=1)[:, :-1]
    return values[first_rows[(generator.random((len(inputs), 1)) > thresholds).sum(axis=1)]]


def _draw_coefficients(model: Likelihood, prior: Floats, sd: float, generator: np.random.Generator) -> Floats:
    """A draw from the normal approximation to the posterior; by the sandwich, with weights or clusters."""
    from scipy.linalg import cho_solve, solve_triangular

    sample, shape = model.training, model.coefficients.shape
    precision = np.repeat(np.r_[0, prior], shape[1])
    root = np.linalg.cholesky(model.curvature() + np.diag(precision))
    normal = generator.standard_normal(len(precision))
    if not needs_sandwich(sample):
        return model.coefficients + sd * solve_triangular(root, normal, trans="T", lower=True).reshape(shape)
    multipliers = generator.standard_normal(int(sample.patients.max()) + 1)[sample.patients] * sample.weights
    correction = math.sqrt(len(multipliers) / max(len(multipliers) - shape[0], 1))
    score = (model.design.T @ (multipliers[:, None] * model.residuals)).ravel() * correction
    return model.coefficients + cho_solve((root, True), score + sd * np.sqrt(precision) * normal).reshape(
        shape
    )


def _predict_scores(inputs: Floats, coefficients: Floats) -> Floats:
    return coefficients[0] + inputs @ coefficients[1:]
