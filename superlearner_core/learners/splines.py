"""Regression on terms made from the columns: products, smoothing splines and hinges."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from superlearner_core.arrays import Floats, in_blocks
from superlearner_core.learners.declaration import Fitted, Learner, Parameter, Shape, Training, Values
from superlearner_core.learners.encoding import standardised
from superlearner_core.learners.forms import ABOVE, BELOW, WHOLE, Chain, Factor, Form, Linear, Terms
from superlearner_core.learners.penalised import (
    LASSO_PENALTY,
    MIXING,
    RIDGE_PENALTY,
    falling,
    fit_elastic_net,
    lasso_seconds,
    ridge_path,
    ridge_seconds,
)
from superlearner_core.learners.regression import fit_linear, fit_logistic, regression_seconds, two_valued

_MOST_TERMS, _MOST_CELLS = 5_000, 50_000_000
_SPLINE_KNOTS, _FEWEST_VALUES = 12, 5


def fit_interactions(training: Training, values: Values) -> Fitted:
    plain = _plain_terms(training)
    terms = Terms.of([*plain, *_products(plain, training)])
    return _on_terms(training, terms, fit_logistic if training.classes else fit_linear, values)


def fit_hinges(training: Training, values: Values) -> Fitted:
    terms, halves = _plain_terms(training), []
    shares = np.arange(1, values["knots"] + 1) / (values["knots"] + 1)
    knots, medians = np.quantile(training.x, shares, axis=0), np.median(training.x, axis=0)
    for column, binary in enumerate(two_valued(training.x)):
        if binary:
            halves.append(terms[column])
        else:
            terms += [[(column, k, side)] for k in np.unique(knots[:, column]) for side in (ABOVE, BELOW)]
            halves += [[(column, medians[column], side)] for side in (ABOVE, BELOW)]
    terms += _products(halves, training) if values["degree"] == 2 else []
    return _on_terms(training, Terms.of(terms, within=training.x), fit_elastic_net, values)


def fit_gam(training: Training, values: Values) -> Fitted:
    """A straight line for each column, and for each measurement the bends of a natural cubic spline."""
    from scipy.linalg import block_diag

    x, terms, bends, roughness, recipes = training.x, [], [], [], []
    # The spline's penalty is in units of least squares, and a class's rows weigh its variance.
    shares = np.bincount(training.y.astype(int), training.weights) / len(x) if training.classes else None
    variance = 1.0 if shares is None else float(np.mean(shares * (1 - shares)))
    for column in range(x.shape[1]):
        knots, recipe, prices, made = _smoother(x[:, column], training.weights, values["df"])
        terms += [[(column, 0.0, WHOLE)], *([(column, knot, ABOVE)] * 3 for knot in knots)]
        recipes.append(recipe)
        bends.append(made)
        roughness.append(prices * variance)
    design, centre, _ = standardised(np.hstack(bends), training.weights)
    path = ridge_path(replace(training, x=design), values["penalty"], np.concatenate(roughness))
    basis, recipe = Terms.of(terms, within=x), block_diag(*recipes)
    path = [Linear(recipe @ f.coefficients, f.intercepts - centre @ f.coefficients, f.link) for f in path]
    return _behind(basis, Fitted.of_forms(path))


def _smoother(x: Floats, weights: Floats, df: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Knots; how the column and its cubed hinges make uncorrelated shapes; their penalties; the shapes.

    This is the Demmler-Reinsch basis, in which a smoothing spline is a ridge regression.
    """
    from scipy.optimize import brentq

    distinct = np.unique(x)
    if len(distinct) < _FEWEST_VALUES or df == 1:
        return np.zeros(0), np.ones((1, 1)), np.zeros(1), x[:, None]
    positions = np.linspace(0, len(distinct) - 1, min(_SPLINE_KNOTS, len(distinct)))
    knots, shares = np.interp(positions, np.arange(len(distinct)), distinct), weights / len(x)
    # Hinges whose coefficients ignore constants and lines add up to a spline that ends straight.
    natural = np.linalg.svd(np.vander(knots, 2))[0][:, 2:]
    bending, axes = np.linalg.eigh(natural.T @ np.abs(knots[:, None] - knots) ** 3 @ natural)
    usable = bending > 1e-11 * bending[-1]
    natural = natural @ (axes[:, usable] / np.sqrt(bending[usable]))
    hinges = np.maximum(x[:, None] - knots, 0)
    curves = (hinges * hinges * hinges) @ natural
    tilt = (shares * x) @ curves
    curves -= x[:, None] * tilt
    centred = curves - shares @ curves
    spread, axes = np.linalg.eigh(centred.T @ (centred * shares[:, None]))
    usable = spread > 1e-10 * spread[-1]
    spread, axes = spread[usable], axes[:, usable]
    wanted = min(df - 1, len(spread) - 0.01)
    price = np.exp(brentq(lambda log: (spread / (spread + np.exp(log))).sum() - wanted, -80, 80, xtol=1e-3))
    # A shape that is shrunk a hundredfold only costs time.
    kept = spread > min(price / 100, spread[-1] / 2)
    shapes = axes[:, kept] / np.sqrt(spread[kept])
    recipe = np.block([[np.ones((1, 1)), -tilt @ shapes], [np.zeros((len(knots), 1)), natural @ shapes]])
    return knots, recipe, np.r_[0, price / spread[kept]], np.column_stack([x, curves @ shapes])


def _plain_terms(training: Training) -> list[list[Factor]]:
    return [[(column, 0.0, WHOLE)] for column in range(training.x.shape[1])]


def _products(terms: Sequence[list[Factor]], training: Training) -> list[list[Factor]]:
    source = training.sources
    return [one + other for one, other in combinations(terms, 2) if source[one[0][0]] != source[other[0][0]]]


def _on_terms(
    training: Training, terms: Terms, fit: Callable[[Training, Values], Fitted], values: Values
) -> Fitted:
    x = terms.predict(training.x)
    varies = np.ptp(x, axis=0) > 1e-9
    x, centre, scale = standardised(x[:, varies], training.weights)
    terms = replace(terms.keeping(varies), centre=centre, scale=scale)
    return _behind(terms, fit(replace(training, x=x, sources=np.arange(x.shape[1])), values))


def _behind(terms: Terms, fitted: Fitted) -> Fitted:
    def forms() -> list[Form]:
        return [Chain((terms, form)) for form in fitted.forms()]

    def predict(x: Floats) -> Floats:
        blocks = in_blocks(x, len(terms.column))
        return np.concatenate([fitted.predict(terms.predict(block)) for block in blocks], axis=1)

    return Fitted(predict, forms, notes=fitted.notes)


def _with_products(shape: Shape, values: Values) -> Shape:
    return replace(shape, columns=shape.columns * (shape.columns + 1) // 2)


def _with_hinges(shape: Shape, values: Values) -> Shape:
    products = 2 * shape.columns * (shape.columns - 1) if values["degree"] == 2 else 0
    return replace(shape, columns=shape.columns * (1 + 2 * values["knots"]) + products)


def _with_bends(shape: Shape, values: Values) -> Shape:
    return replace(shape, columns=int(shape.columns * min(_SPLINE_KNOTS, 2 * values["df"])))


def _hinge_seconds(shape: Shape, values: Values) -> float:
    # Most hinges never come near the model, and cost little.
    return lasso_seconds(replace(shape, columns=1 + _with_hinges(shape, values).columns // 2), values)


def _too_many_terms(
    expanded: Callable[[Shape, Values], Shape], most: int = _MOST_TERMS
) -> Callable[[Shape, Values], str | None]:
    def objection(shape: Shape, values: Values) -> str | None:
        terms = expanded(shape, values).columns
        if terms * shape.outputs <= most and terms * shape.rows <= _MOST_CELLS:
            return None
        return (
            f"{shape.columns:,} columns make up to {terms:,} terms for each of {shape.rows:,} rows, which is "
            "too many. Use boosting, or a screener"
        )

    return objection


LEARNERS = (
    Learner(
        "interactions",
        "Regression with interactions",
        "Regression",
        "Lets each predictor's effect depend on each other one; needs few predictors and many rows.",
        fit_interactions,
        lambda shape, values: regression_seconds(_with_products(shape, values), values),
        scaled=True,
        objection=_too_many_terms(_with_products, most=2_000),
    ),
    Learner(
        "gam",
        "Additive splines (GAM)",
        "Regression",
        "Regression with a smooth curve for each measurement; useful when risk levels off or is U-shaped.",
        fit_gam,
        lambda shape, values: (
            shape.columns * (4e-4 + 3e-7 * shape.rows) + ridge_seconds(_with_bends(shape, values), values)
        ),
        (
            Parameter(
                "df",
                "Degrees of freedom",
                "How much each curve may bend before the penalty shrinks it. 1 is a straight line.",
                3.0,
                1.0,
                10.0,
                grid=(1.5, 2.0, 3.0, 5.0),
            ),
            replace(RIDGE_PENALTY, grid=lambda shape: falling(1, 0.5 / shape.rows, 10)),
        ),
        scaled=True,
        objection=_too_many_terms(_with_bends),
    ),
    Learner(
        "hinges",
        "Adaptive hinge splines",
        "Regression",
        "A lasso that chooses where each effect bends, much as MARS does; useful when there are thresholds.",
        fit_hinges,
        _hinge_seconds,
        (
            replace(LASSO_PENALTY, grid=lambda shape: falling(1, 0.03 if shape.rows < 1_000 else 0.005, 16)),
            Parameter("knots", "Knots", "The places where an effect may bend.", 3, 1, 20, grid=(1, 3, 5, 9)),
            Parameter("degree", "Degree", "With 2, pairs of predictors may interact.", 1, 1, 2, grid=(1, 2)),
            replace(MIXING, default=1.0),
        ),
        scaled=True,
        objection=_too_many_terms(_with_hinges),
    ),
)
