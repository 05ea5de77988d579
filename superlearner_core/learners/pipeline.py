"""One fit from start to end: encode, screen, learn, and predict against the full list of classes."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.data.observations import Observations
from superlearner_core.learners.declaration import Fitted, Learner, Training
from superlearner_core.learners.encoding import Encoding, learn_encoding
from superlearner_core.learners.forms import Form
from superlearner_core.learners.regression import fit_mean
from superlearner_core.learners.screeners import screen


@dataclass(frozen=True)
class Recipe:
    """A learner with one value for each parameter, or several for its path. Equal recipes fit alike."""

    learner: Learner = field(compare=False)
    name: str
    values: tuple[tuple[str, Any], ...]
    # The screener's name, and how many predictors it keeps.
    screener: tuple[str, int] | None = None

    @property
    def steps(self) -> int:
        return next((len(value) for _, value in self.values if isinstance(value, tuple)), 1)

    @property
    def out_of_bag(self) -> bool:
        # A screener has seen every row's outcome, so no row is truly out of the bag.
        return self.learner.bagged and self.screener is None


@dataclass(frozen=True, eq=False)
class ClassMap:
    """Which of the outcome's classes a fit saw."""

    seen: Ints
    classes: int
    scores: bool

    def widen(self, predicted: Floats) -> Floats:
        """Predictions for the classes seen, as predictions for them all."""
        if self.classes and not self.scores:
            predicted = np.clip(predicted, 0, 1)
        if len(self.seen) == self.classes:
            return predicted
        if len(self.seen) == 1:
            predicted = np.ones((*predicted.shape, 1))
        elif len(self.seen) == 2:
            predicted = np.stack([-predicted if self.scores else 1 - predicted, predicted], axis=-1)
        full = np.full((*predicted.shape[:-1], self.classes), -1.0 if self.scores else 0.0)
        full[..., self.seen] = predicted
        return full[..., 1] if self.classes == 2 else full


@dataclass(frozen=True, eq=False)
class FittedLearner:
    """One learner of a final model, as plain arrays."""

    encoding: Encoding
    form: Form
    class_map: ClassMap
    calibration: Form | None = None

    def predict(self, x: Floats) -> Floats:
        return calibrated(
            self.class_map.widen(self.form.predict(self.encoding.transform(x))), self.calibration
        )


@dataclass(frozen=True, eq=False)
class Pipeline:
    """A recipe fitted to a sample. Predictions have one step for each value on its path."""

    encoding: Encoding
    fitted: Fitted
    class_map: ClassMap
    steps: int
    # The row of the table behind each training row.
    rows: Ints

    def predict(self, x: Floats) -> Floats:
        return self.predict_encoded(self.encoding.transform(x))

    def predict_encoded(self, columns: Floats) -> Floats:
        return self._checked(self.fitted.predict(columns))

    def out_of_bag(self, x: Floats, rows: Ints) -> Floats:
        """Predictions for `rows` of the table `x`, each from the bags that did not hold its patient."""
        if self.fitted.out_of_bag is None:
            return self.predict(x[rows])
        trained = np.isin(rows, self.rows)
        bagged = self._checked(self.fitted.out_of_bag)
        predicted = np.empty((self.steps, len(rows), *bagged.shape[2:]))
        predicted[:, trained] = bagged[:, np.searchsorted(self.rows, rows[trained])]
        if not trained.all():
            predicted[:, ~trained] = self.predict(x[rows[~trained]])
        return predicted

    def final(self) -> tuple[FittedLearner, ...]:
        forms = list(self.fitted.forms())
        forms *= self.steps // len(forms)
        return tuple(FittedLearner(self.encoding, form, self.class_map) for form in forms)

    def _checked(self, predicted: Floats) -> Floats:
        if not np.isfinite(predicted).all():
            raise ArithmeticError("it predicted values that are not finite")
        # The mean, standing in for a learner with nothing to learn from, has one step.
        return np.repeat(self.class_map.widen(predicted), self.steps // len(predicted), axis=0)


def fit_recipe(recipe: Recipe, data: Observations, counts: Ints, seed: int) -> Pipeline:
    """Fit to the rows of `data`, each as often as `counts` says. Nothing is learned from the others."""
    learner, weights = recipe.learner, data.weights_in(counts)
    rows = np.repeat(np.arange(len(data)), counts * (weights > 0))
    weights, y, seen = weights[rows] / weights[rows].mean(), data.y[rows], np.arange(0)
    if data.classes:
        seen, codes = np.unique(y.astype(int), return_inverse=True)
        y = codes.astype(float)
    patients = np.unique(data.patients[rows], return_inverse=True)[1]
    encoding, x = learn_encoding(data.x[rows], data.levels, data.ordered, weights, patients, learner.scaled)
    training = Training(x, y, len(seen), weights, patients, encoding.source, seed)

    if x.shape[1] == 0 or y.min() == y.max():
        fitted = fit_mean(training, {})
    else:
        if recipe.screener:
            kept = screen(training, *recipe.screener)
            encoding = encoding.keeping(kept)
            training = replace(training, x=x[:, kept], sources=encoding.source)
        fitted = learner.fit(training, dict(recipe.values))
    return Pipeline(encoding, fitted, ClassMap(seen, data.classes, learner.gives_scores), recipe.steps, rows)


def calibrated(predicted: Floats, calibration: Form | None) -> Floats:
    return predicted if calibration is None else calibration.predict(predicted.reshape(len(predicted), -1))
