"""The mean, and regression without a penalty."""

from typing import Any

import numpy as np

from superlearner_core.arrays import Bools, Floats
from superlearner_core.learners.declaration import CLASSES, Fitted, Learner, Shape, Training, Values
from superlearner_core.learners.encoding import standardised
from superlearner_core.learners.forms import Linear

SEPARATED = (
    "The predictors separate the outcomes perfectly in the training rows, so plain logistic regression has "
    "no finite answer, and a light ridge penalty was added. Look for a leak, or for too many predictors."
)
# Past this many coefficients a Newton step costs more than the many cheap steps of L-BFGS.
MOST_FOR_NEWTON = 300


def outcome_columns(training: Training) -> Floats:
    """The outcome as rows by outputs: one column, or with more than two classes one for each."""
    return np.eye(training.classes)[training.y.astype(int)] if training.classes > 2 else training.y[:, None]


def standard_outcome(training: Training) -> tuple[Floats, Floats, Floats]:
    """The outcome's columns, centres and scales: a number is standardised, and classes are left alone."""
    outcome = outcome_columns(training)
    return (outcome, np.zeros(1), np.ones(1)) if training.classes else standardised(outcome, training.weights)


def two_valued(x: Floats) -> Bools:
    return np.asarray(((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=0))


def probabilities(model: Any, x: Floats) -> Floats:
    """A scikit-learn classifier's probabilities, as the event's alone if there are two classes."""
    predicted = model.predict_proba(x)
    return np.asarray(predicted[:, 1] if predicted.shape[1] == 2 else predicted)


def fit_mean(training: Training, values: Values) -> Fitted:
    mean = np.average(outcome_columns(training), axis=0, weights=training.weights)
    form = Linear(np.zeros((training.x.shape[1], len(mean))), mean, "identity")
    return Fitted.single(form.predict, lambda: form)


def fit_linear(training: Training, values: Values) -> Fitted:
    from sklearn.linear_model import LinearRegression

    model = LinearRegression().fit(training.x, training.y, training.weights)
    return Fitted.single(
        model.predict, lambda: Linear(model.coef_[:, None], np.array([model.intercept_]), "identity")
    )


def fit_logistic(training: Training, values: Values) -> Fitted:
    rows, columns = training.x.shape
    # A prior this wide moves no prediction in the sixth digit, but keeps collinear columns solvable.
    model = logistic_model(training, prior_variance=1e6) if columns < rows - 1 else None
    separated = model is None or (model.predict(training.x) == training.y).all()
    fitted = logistic_model(training, prior_variance=1.0) if separated else model
    return Fitted.single(
        lambda x: probabilities(fitted, x), lambda: logistic_form(fitted), (SEPARATED,) if separated else ()
    )


def logistic_model(training: Training, prior_variance: float) -> Any:
    """scikit-learn's logistic regression, with a normal prior on each coefficient."""
    if training.x.shape[1] * training.shape.outputs <= MOST_FOR_NEWTON:
        model = unfitted_logistic(prior_variance, solver="newton-cholesky", tol=1e-8, max_iter=50)
    else:
        model = unfitted_logistic(prior_variance, tol=1e-5, max_iter=300)
    return model.fit(training.x, training.y, training.weights)


def unfitted_logistic(prior_variance: float, **options: Any) -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(alpha=1 / prior_variance, **options)


def logistic_form(model: Any) -> Linear:
    return Linear(model.coef_.T, model.intercept_, "logistic")


def regression_seconds(shape: Shape, values: Values) -> float:
    width = shape.columns * shape.outputs
    return 0.003 + shape.rows * width * (6e-8 + 4e-10 * min(width, MOST_FOR_NEWTON))


LEARNERS = (
    Learner(
        "mean",
        "No predictors",
        "Regression",
        "Gives everyone the average outcome: the baseline that any useful model must beat.",
        fit_mean,
        lambda shape, values: 0.0004 + 2e-8 * shape.rows * shape.columns,
    ),
    Learner(
        "logistic",
        "Logistic regression",
        "Regression",
        "The standard clinical model, and hard to beat when there are many events for each predictor.",
        fit_logistic,
        regression_seconds,
        targets=CLASSES,
        scaled=True,
    ),
    Learner(
        "linear",
        "Linear regression",
        "Regression",
        "The standard model for a measurement, and hard to beat when effects are straight lines that add up.",
        fit_linear,
        regression_seconds,
        targets=("continuous",),
        scaled=True,
    ),
)
