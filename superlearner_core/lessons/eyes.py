"""Five ways to fit a lasso to people with two eyes each, judged against people that none of them saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats, Ints
from superlearner_core.learners.forms import Linear
from superlearner_core.learners.penalised import falling
from superlearner_core.learners.pipeline import FittedLearner
from superlearner_core.lessons.trials import FOLDS, Trial, cross_validate, draw_outcomes, observed
from superlearner_core.metrics.roc import auc, auc_estimate

PREDICTORS = 100
COEFFICIENTS = np.array([-1, 2, -3, 4, -5, 6]) / 20
ONE_EYE, ROW_FOLDS, PATIENT_FOLDS = "One eye", "Both eyes, row folds", "Both eyes, patient folds"
EACH_EYE, JOINT = "One model per eye", "Joint four classes"
_NEW_PEOPLE = 10_000
# The penalty with the least held-out deviance, as is usual for a lasso.
_LASSO = f"lasso:by=log_loss,penalty={'/'.join(map(str, falling(1, 0.08, 14)))}"
# Which eyes are diseased in each joint class: neither, the first, the second, both.
_EYES_OF_CLASS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


@dataclass(frozen=True, eq=False)
class People:
    x: Floats
    # People by eyes; 1 for disease.
    eyes: Floats


def simulate_people(count: int, person_effect: float, seed: int | Sequence[int]) -> People:
    """`person_effect` is the standard deviation, in log odds, of what both eyes share and nobody measured."""
    random = np.random.RandomState(seed)
    x = random.random_sample((count, PREDICTORS))
    log_odds = x[:, : len(COEFFICIENTS)] @ COEFFICIENTS + person_effect * random.standard_normal(count)
    return People(x, draw_outcomes(random, np.column_stack([log_odds, log_odds])))


def compare_ways(count: int, person_effect: float, seed: int, folds: int = FOLDS) -> pd.DataFrame:
    """For each way: the `noise` and `real` predictors kept, the AUC `claimed`, and that in `new` people."""
    people = simulate_people(count, person_effect, seed)
    new = simulate_people(_NEW_PEOPLE, person_effect, [seed, 1])
    owners = np.repeat(np.arange(count), 2)
    tables = (
        observed(people.x, people.eyes[:, 0]),
        observed(people.x, people.eyes[:, 1]),
        observed(people.x[owners], people.eyes.ravel()),
        observed(people.x[owners], people.eyes.ravel(), owners),
        observed(people.x, people.eyes @ np.array([1, 2])),
    )
    first, second, by_row, by_patient, joint = (cross_validate(t, [_LASSO], seed, folds) for t in tables)
    ways = {
        ONE_EYE: [first],
        ROW_FOLDS: [by_row],
        PATIENT_FOLDS: [by_patient],
        EACH_EYE: [first, second],
        JOINT: [joint],
    }
    return pd.DataFrame.from_dict({way: _judged(trials, new) for way, trials in ways.items()}, orient="index")


def _judged(trials: Sequence[Trial], new: People) -> dict[str, float]:
    """A predictor counts as kept if any model or class uses it. Every AUC is for disease in one eye."""
    models = [trial.model() for trial in trials]
    kept = np.unique(np.concatenate([_kept(model) for model in models]))
    risks = np.column_stack([model.predict(new.x) for model in models])
    risks = risks @ _EYES_OF_CLASS if risks.shape[1] > 2 else np.broadcast_to(risks, new.eyes.shape)
    return {
        "noise": int((kept >= len(COEFFICIENTS)).sum()),
        "real": int((kept < len(COEFFICIENTS)).sum()),
        "claimed": float(np.mean([_claimed_auc(trial) for trial in trials])),
        "new": float(np.mean([auc(new.eyes[:, eye], risks[:, eye], np.ones(len(risks))) for eye in (0, 1)])),
    }


def _kept(model: FittedLearner) -> Ints:
    assert isinstance(model.form, Linear)
    return model.encoding.source[model.form.coefficients.any(axis=1)]


def _claimed_auc(trial: Trial) -> float:
    held_out, predicted = trial.held_out, trial.predicted()
    if predicted.ndim == 1:
        return auc_estimate(held_out, predicted).value
    eyes = [(replace(held_out, y=eye[held_out.y.astype(int)]), predicted @ eye) for eye in _EYES_OF_CLASS.T]
    return float(np.mean([auc_estimate(*eye).value for eye in eyes]))
