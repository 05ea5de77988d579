"""The final plain regression in the predictors' own units, with each term in the user's words."""

import math
from dataclasses import dataclass

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.data.table import Column
from superlearner_core.ensemble.results import PLAIN, Results
from superlearner_core.errors import InputError, quoted
from superlearner_core.learners.encoding import LEVEL, MISSING, POOLED, Encoding
from superlearner_core.learners.forms import Linear
from superlearner_core.learners.pipeline import FittedLearner


@dataclass(frozen=True)
class Term:
    predictor: str
    # What one `step` of the term compares, such as "per 10 kg" or "current against never".
    comparison: str
    # The number that the coefficient multiplies, and that number when the predictor is missing.
    entered: str
    if_missing: float
    # For a number, the power of ten nearest below twice its standard deviation.
    step: float = 1.0


@dataclass(frozen=True, eq=False)
class Equation:
    fit: FittedLearner
    terms: list[Term]
    # The intercept and then the terms, by outputs. An output is one class against the first.
    coefficients: Floats
    # The same for the standardised columns that the fit saw.
    standardised: Floats
    classes: list[str]


def plain_equation(results: Results) -> Equation:
    """That of the logistic or linear regression which every run fits. `InputError` says why there is none."""
    fit = results.reference_models.get(PLAIN)
    if fit is None or not isinstance(fit.form, Linear) or not len(fit.encoding.source):
        raise InputError("Plain regression could not be fitted to this table, so it has no coefficients.")
    standardised = stack_coefficients(fit.form)
    encoding, task = fit.encoding, results.task
    slopes = standardised[1:] / encoding.scale[:, None]
    # The fit chose its reference levels in these rows alone.
    rows = results.fitted_rows
    terms = [
        _term(encoding, position, task.predictors[source], task.data.x[rows, source])
        for position, source in enumerate(encoding.source)
    ]
    classes = [results.outcome.classes[code] for code in fit.class_map.seen]
    return Equation(
        fit, terms, np.vstack([standardised[0] - encoding.centre @ slopes, slopes]), standardised, classes
    )


def stack_coefficients(form: Linear) -> Floats:
    """The intercept and then the slopes, by outputs. With several classes, each is against the first."""
    stacked = np.vstack([form.intercepts, form.coefficients])
    return stacked[:, 1:] - stacked[:, :1] if stacked.shape[1] > 1 else stacked


def plain_number(value: float) -> str:
    """Every digit that a file would hold, with no exponent."""
    return np.format_float_positional(value + 0.0, precision=12, fractional=False, trim="-")


def _term(encoding: Encoding, position: int, column: Column, cells: Floats) -> Term:
    name, levels = column.name, column.levels
    role, value = encoding.role[position], float(encoding.value[position])
    if role == MISSING:
        return Term(name, "missing against recorded", "1 if missing, otherwise 0", 1.0)
    if role in (LEVEL, POOLED):
        source = encoding.source[position]
        own = [int(value)] if role == LEVEL else encoding.pooled_levels(source)
        # A level with no column of its own counts as the commonest.
        counts = np.bincount(cells[~np.isnan(cells)].astype(int))
        taken = encoding.value[(encoding.source == source) & (encoding.role == LEVEL)]
        counts[taken.astype(int)] = 0
        compared = f"{levels[own[0]] if role == LEVEL else 'rare levels'} against {levels[counts.argmax()]}"
        among = " or ".join(quoted([levels[code]]) for code in own)
        return Term(name, compared, f"1 if {among}, otherwise 0", 0.0)
    if len(levels) == 2:
        return Term(name, f"{levels[1]} against {levels[0]}", f'1 if "{levels[1]}", otherwise 0', value)
    if levels:
        scored = ", ".join(f'{code} if "{level}"' for code, level in enumerate(levels))
        return Term(name, f"per level, from {levels[0]} to {levels[-1]}", scored, value)
    step = 10.0 ** math.floor(math.log10(2 * encoding.scale[position]))
    if np.array_equal(cells, np.round(cells), equal_nan=True):
        step = max(step, 1.0)
    if column.type == "date":
        return Term(name, f"per {plain_number(step)} days", "days since 1970-01-01", value, step)
    return Term(name, f"per {plain_number(step)} {column.unit}".strip(), "its value", value, step)
