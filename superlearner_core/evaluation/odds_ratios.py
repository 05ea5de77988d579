"""Plain regression's effects: the final model's own, or pooled over imputations if values are missing."""

import math
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.results import Results
from superlearner_core.evaluation.equation import Equation, plain_equation, stack_coefficients
from superlearner_core.evaluation.imputation import (
    ImputationPlan,
    Incomplete,
    draw_imputations,
    plan_imputation,
)
from superlearner_core.evaluation.wald import (
    ALL_SEPARATED,
    COLLINEAR,
    FEW_PATIENTS,
    SEPARATED,
    estimate_variances,
    needs_sandwich,
)
from superlearner_core.learners.declaration import Training
from superlearner_core.learners.encoding import MISSING
from superlearner_core.learners.forms import Linear
from superlearner_core.learners.likelihood import Likelihood
from superlearner_core.learners.regression import fit_logistic, outcome_columns
from superlearner_core.metrics.estimates import Z_95, Estimate
from superlearner_core.metrics.pooling import pool_estimates

MOST_COEFFICIENTS, _MOST_CELLS = 1_000, 30_000_000
MIN_RECORDED_PATIENTS = 10
TOO_MANY = "There are about as many coefficients as rows, or more, so the data cannot settle any of them."
TOO_LARGE = "The model is too large for intervals. Choose fewer predictors."
TOO_LARGE_TO_IMPUTE = "The model is too large for multiple imputation. Choose fewer predictors."
FEW_RECORDED = (
    f"A predictor that is recorded in fewer than {MIN_RECORDED_PATIENTS} patients cannot be imputed, "
    "and the other effects are not adjusted for it."
)
# The page and every copy of the report share one set of imputations. An entry ends with its run.
_TABLES: WeakKeyDictionary[Results, pd.DataFrame] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class _Regression:
    """The regression behind the effects, on the rows that the final fits learned from."""

    # Indices into the equation's terms: those that get a row, and those that are columns of `training.x`.
    reported: Ints
    fitted: Ints
    training: Training
    incomplete: list[Incomplete]
    # Whether missing values make this regression differ from the equation's.
    is_refitted: bool

    @property
    def output_count(self) -> int:
        return max(self.training.classes - 1, 1)

    @property
    def size_problem(self) -> str:
        width, row_count = len(self.fitted) + 1, len(self.training.y)
        if width >= row_count:
            return TOO_MANY
        if width * self.output_count > min(MOST_COEFFICIENTS, _MOST_CELLS / row_count):
            return TOO_LARGE_TO_IMPUTE if self.is_refitted else TOO_LARGE
        return ""

    @property
    def plan(self) -> ImputationPlan | None:
        if self.size_problem or not self.incomplete:
            return None
        return plan_imputation(self.incomplete, len(self.fitted), self.output_count)


def effects_table(results: Results, progress: Progress | None = None) -> pd.DataFrame:
    """A row for each term and class: its `effect` for one step, and `per_unit`.

    These are odds ratios, relative risk ratios against the first class, or differences in the mean.
    `term` is the index into `plain_equation(results).terms`. An imputed predictor's indicator has no row.
    """
    if results not in _TABLES:
        _TABLES[results] = _tabulate_effects(results, progress or Progress())
    return _TABLES[results].copy()


def get_imputation_plan(results: Results) -> ImputationPlan | None:
    """How the effects' missing values are imputed; None if none is."""
    return _prepare_regression(results, plain_equation(results)).plan


def is_robust(results: Results) -> bool:
    """Whether intervals come from the sandwich estimator: with a patient ID, weights or censoring."""
    return needs_sandwich(_prepare_regression(results, plain_equation(results)).training)


def _tabulate_effects(results: Results, progress: Progress) -> pd.DataFrame:
    equation = plain_equation(results)
    regression = _prepare_regression(results, equation)
    shape = len(equation.terms), regression.output_count
    statistics, reasons = np.full((3, *shape), np.nan), np.full(shape, FEW_RECORDED, object)
    if regression.size_problem:
        reasons[:] = regression.size_problem
        statistics[0] = equation.standardised[1:]
    elif len(regression.fitted):
        statistics[:, regression.fitted], reasons[regression.fitted] = _estimate_slopes(
            results, equation, regression, progress
        )
    rows = []
    for output, label in enumerate(equation.classes[1:] or [""]):
        for index in regression.reported.tolist():
            term, reason = equation.terms[index], reasons[index, output]
            slope, se, margin = statistics[:, index, output] / equation.fit.encoding.scale[index]
            if reason:
                se = margin = math.nan
            effect, per_unit = (
                _effect(slope * step, se * step, margin * step, reason, ratio=bool(equation.classes))
                if reason in ("", TOO_LARGE, FEW_PATIENTS)
                else Estimate.undefined(reason)
                for step in (term.step, 1.0)
            )
            rows.append((label, term.predictor, term.comparison, term.step, effect, per_unit, index))
    return pd.DataFrame(
        rows, columns=["class", "predictor", "comparison", "step", "effect", "per_unit", "term"]
    )


def _prepare_regression(results: Results, equation: Equation) -> _Regression:
    data, encoding, rows = results.task.data, equation.fit.encoding, results.fitted_rows
    weights = results.final_inner.weights[results.final_inner.weights > 0]
    patients, is_missing = pd.factorize(data.patients[rows])[0], np.isnan(data.x[rows])
    # A predictor with one recorded value has nothing to impute, and keeps its indicator.
    is_value = encoding.role != MISSING
    is_reported = is_value | ~np.isin(encoding.source, encoding.source[is_value])
    sources = [source for source in np.unique(encoding.source[is_value]) if is_missing[:, source].any()]
    sparse = [s for s in sources if len(np.unique(patients[~is_missing[:, s]])) < MIN_RECORDED_PATIENTS]
    is_fitted = is_reported & ~np.isin(encoding.source, sparse)
    encoding = encoding.keeping(is_fitted)
    incomplete = [
        Incomplete(
            np.flatnonzero(encoding.source == source),
            is_missing[:, source],
            bool(data.levels[source] == 2 or (data.levels[source] and not data.ordered[source])),
        )
        for source in sources
        if source not in sparse
    ]
    y = np.searchsorted(equation.fit.class_map.seen, data.y[rows]) if equation.classes else data.y[rows]
    training = Training(
        encoding.transform(data.x[rows]),
        y.astype(float),
        len(equation.classes),
        weights / weights.mean(),
        patients,
        encoding.source,
        results.settings.seed,
    )
    return _Regression(
        np.flatnonzero(is_reported), np.flatnonzero(is_fitted), training, incomplete, bool(sources)
    )


def _estimate_slopes(
    results: Results, equation: Equation, regression: _Regression, progress: Progress
) -> tuple[Floats, np.ndarray]:
    """The standardised slopes, their standard errors and 95% margins, stacked; and why any is invalid."""
    from scipy.stats import t

    training = regression.training
    if (plan := regression.plan) is None:
        coefficients = _fit_coefficients(training) if regression.is_refitted else equation.standardised
        found = estimate_variances(training, coefficients)
        quantile = Z_95 if training.classes and not needs_sandwich(training) else t.ppf(0.975, found.df)
        errors = np.sqrt(found.variances)
        return np.array([coefficients[1:], errors, quantile * errors]), found.reasons

    slopes, fits = [], []
    auxiliary = _stack_auxiliary_columns(results, training)
    for x in draw_imputations(training, auxiliary, regression.incomplete, plan, progress):
        coefficients = _fit_coefficients(completed := replace(training, x=x))
        slopes.append(coefficients[1:])
        fits.append(estimate_variances(completed, coefficients))
    pooled, errors, df = pool_estimates(np.array(slopes), np.array([f.variances for f in fits]), fits[0].df)
    reasons = np.where(_find_recorded_separation(regression), SEPARATED, "").astype(object)
    # One imputation without a finite slope leaves the mean without one.
    for reason in (FEW_PATIENTS, SEPARATED, COLLINEAR, ALL_SEPARATED):
        is_invalid = np.any([fit.reasons == reason for fit in fits], axis=0)
        reasons[is_invalid & ((reasons == "") | (reason != FEW_PATIENTS))] = reason
    return np.array([pooled, errors, t.ppf(0.975, df) * errors]), reasons


def _fit_coefficients(training: Training) -> Floats:
    """The plain learner's solution, by a solver with a tenth of its overhead on a small table."""
    model = Likelihood(training)
    model.shrink(np.full(training.x.shape[1], 1e-6), settled=1e-9)
    is_separated = training.classes and np.abs(model.residuals).max() < 0.5
    [form] = fit_logistic(training, {}).forms() if is_separated else [model.form()]
    assert isinstance(form, Linear)
    return stack_coefficients(form)


def _stack_auxiliary_columns(results: Results, training: Training) -> Floats:
    """The outcome, the sampling weight and the follow-up time, on any of which missingness may depend.

    The censoring weight is not among them: it is itself a function of the filled predictors.
    """
    data, rows = results.task.data, results.fitted_rows
    outcome = outcome_columns(training)
    columns = [outcome[:, 1:] if training.classes > 2 else outcome, np.log(data.weights[rows])]
    if data.follow_up:
        columns.append(np.minimum(data.follow_up.time[rows], data.follow_up.horizon))
    return np.column_stack(columns)


def _find_recorded_separation(regression: _Regression) -> Bools:
    """By term and output, whether a level's recorded rows lack a class. Imputed rows would hide that."""
    training = regression.training
    is_separated = np.zeros((len(regression.fitted), regression.output_count), bool)
    for predictor in regression.incomplete:
        if not (predictor.is_categorical and training.classes):
            continue
        values = training.x[:, predictor.columns][~predictor.is_missing]
        is_level = values > values.min(axis=0)
        is_class = training.y[~predictor.is_missing, None] == np.arange(training.classes)
        is_absent = ~(is_level.T @ is_class) | ~(~is_level.any(axis=1) @ is_class)
        is_separated[predictor.columns] = is_absent[:, 1:] | is_absent[:, :1]
    return is_separated


def _effect(value: float, se: float, margin: float, reason: str, ratio: bool) -> Estimate:
    effect = Estimate(value, se, value - margin, value + margin, reason)
    if not ratio:
        return effect
    with np.errstate(over="ignore"):
        value, low, high = np.exp([effect.value, effect.low, effect.high]).tolist()
    return replace(
        effect, value=value, se=se * value if math.isfinite(value) else math.nan, low=low, high=high
    )
