"""Support vector machines. For classes they give scores, which the ensemble calibrates."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.learners.bagging import bag
from superlearner_core.learners.declaration import (
    Fitted,
    Learner,
    Parameter,
    Shape,
    Training,
    Values,
    at_most,
)
from superlearner_core.learners.forms import Kernel, through_link
from superlearner_core.learners.regression import standard_outcome

_KERNELS = {"linear": "linear", "polynomial": "poly", "radial": "rbf"}


def fit_svm(training: Training, values: Values) -> Fitted:
    machines = _Machines(training, values)
    machines.add(training.weights)
    return Fitted.single(machines.predict, machines.form)


def fit_bagged_svm(training: Training, values: Values) -> Fitted:
    machines = _Machines(training, values)
    _, out_of_bag = bag(
        training,
        values["bags"],
        1.0,
        fit=machines.add,
        predict=lambda models, rows: machines.scores(models, training.x[rows]),
        otherwise=machines.centre * np.ones(training.shape.outputs),
    )
    return replace(Fitted.single(machines.predict, machines.form), out_of_bag=out_of_bag[None])


class _Machines:
    """The average of sets of machines. A set is one machine, or one for each class against the rest."""

    def __init__(self, training: Training, values: Values) -> None:
        self.training, self.values = training, values
        self.gamma, self.degree = (values["gamma"] or 1.0) / training.x.shape[1], values["degree"] or 1
        self.outcome, self.centre, self.scale = standard_outcome(training)
        # Each set with the rows that it saw. Where they all have one outcome, a number stands in.
        self.sets: list[tuple[Ints, list[Any]]] = []

    def add(self, weights: Floats) -> list[Any]:
        from sklearn.svm import SVC, SVR

        rows, classes = np.flatnonzero(weights), self.training.classes
        machine = partial(
            SVC if classes else SVR,
            kernel=_KERNELS[self.values["kernel"]],
            C=self.values["cost"],
            gamma=self.gamma,
            degree=self.degree,
            coef0=1,
            # A large cost can keep the solver going for hours without changing the scores' order.
            max_iter=max(200_000, 100 * len(rows)),
        )
        models = [
            2 * y[0] - 1
            if classes and y.min() == y.max()
            else machine().fit(self.training.x[rows], y, weights[rows])
            for y in self.outcome[rows].T
        ]
        self.sets.append((rows, models))
        return models

    def scores(self, models: list[Any], x: Floats) -> Floats:
        scores = np.empty((len(x), len(models)))
        for output, model in enumerate(models if len(x) else ()):
            if isinstance(model, float):
                scores[:, output] = model
            else:
                scores[:, output] = model.decision_function(x) if self.training.classes else model.predict(x)
        return scores * self.scale + self.centre

    def predict(self, x: Floats) -> Floats:
        return through_link(np.mean([self.scores(models, x) for _, models in self.sets], axis=0), "identity")

    def form(self) -> Kernel:
        coefficients, intercepts = np.zeros(self.outcome.shape), np.zeros(self.outcome.shape[1])
        for rows, models in self.sets:
            for output, model in enumerate(models):
                if isinstance(model, float):
                    intercepts[output] += model
                else:
                    coefficients[rows[model.support_], output] += model.dual_coef_[0]
                    intercepts[output] += model.intercept_[0]
        support, scale = coefficients.any(axis=1), self.scale / len(self.sets)
        return Kernel(
            self.training.x[support],
            coefficients[support] * scale,
            intercepts * scale + self.centre,
            self.values["kernel"],
            self.gamma,
            self.degree,
        )


def _seconds(shape: Shape, values: Values) -> float:
    return (0.003 + shape.rows**2 * (2e-8 + 4e-10 * shape.columns)) * shape.outputs


_PARAMETERS = (
    Parameter("kernel", "Kernel", "The shape of the boundary.", "radial", choices=tuple(_KERNELS)),
    Parameter(
        "cost",
        "Cost",
        "The price of a training error. Higher follows the data more closely.",
        1.0,
        0.001,
        1000.0,
        grid=(0.1, 0.3, 1.0, 3.0, 10.0),
    ),
    Parameter(
        "gamma",
        "Gamma",
        "How local the boundary is, as a multiple of one over the number of columns.",
        1.0,
        0.001,
        100.0,
        grid=(0.1, 0.3, 1.0, 3.0),
        only_with=("kernel", ("polynomial", "radial")),
    ),
    Parameter(
        "degree",
        "Degree",
        "The highest power of the polynomial.",
        3,
        2,
        5,
        grid=(2, 3, 4),
        only_with=("kernel", ("polynomial",)),
    ),
)

LEARNERS = (
    Learner(
        "svm",
        "Support vector machine",
        "Others",
        "Draws a smooth boundary between outcomes; useful with many related measurements, slow on many rows.",
        fit_svm,
        _seconds,
        _PARAMETERS,
        scaled=True,
        gives_scores=True,
        keeps_rows=True,
        objection=at_most(rows=20_000, instead="boosting, or a random forest"),
    ),
    Learner(
        "bagged_svm",
        "Bagged support vector machines",
        "Others",
        "Averages machines fitted to resamples of the patients; a little steadier than one, and slower.",
        fit_bagged_svm,
        lambda shape, values: 0.6 * values["bags"] * _seconds(shape, values),
        (Parameter("bags", "Machines", "More are steadier and slower.", 25, 10, 500), *_PARAMETERS),
        scaled=True,
        bagged=True,
        gives_scores=True,
        keeps_rows=True,
        objection=at_most(rows=10_000, instead="boosting, or a random forest"),
    ),
)
