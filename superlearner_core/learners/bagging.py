"""The bootstrap of patients behind every bagged learner, with its out-of-bag predictions."""

from collections.abc import Callable

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.learners.declaration import Training
from superlearner_core.learners.forms import through_link

# Small bags are drawn, fitted and scored many at a time: between fits, each step would start on a cold cache.
_ROWS_AT_ONCE = 50_000


def bag[Model](
    training: Training,
    bags: int,
    share: float,
    fit: Callable[[Floats], Model],
    predict: Callable[[Model, Ints], Floats],
    otherwise: Floats,
) -> tuple[list[Model], Floats]:
    """A model from `fit(weights)` for each bag, and each row's mean prediction by the bags that it is out of.

    A bag draws `share` of the patients, with replacement. With very few bags a patient can be in
    them all, and then gets `otherwise`, which has one value for each output.
    """
    random, patients = np.random.default_rng(training.seed), int(training.patients.max()) + 1
    total, times = np.zeros((len(training.y), len(otherwise))), np.zeros((len(training.y), 1))
    draws, at_once = max(1, round(share * patients)), max(1, _ROWS_AT_ONCE // len(training.y))
    models: list[Model] = []
    while count := min(at_once, bags - len(models)):
        picks = random.integers(patients, size=(count, draws))
        drawn = np.array([np.bincount(one, minlength=patients) for one in picks]).take(training.patients, 1)
        models += map(fit, drawn * training.weights)
        for model, out in zip(models[-count:], map(np.flatnonzero, drawn == 0), strict=True):
            total[out] += predict(model, out).reshape(len(out), len(otherwise))
        times[:, 0] += (drawn == 0).sum(axis=0)
    return models, through_link(np.where(times > 0, total / np.maximum(times, 1), otherwise), "identity")
