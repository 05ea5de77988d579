"""What a run found. These are plain data: every table and figure is a function of them."""

from collections.abc import Mapping
from dataclasses import dataclass

from superlearner_core.arrays import Floats, Ints
from superlearner_core.data.outcome import Outcome
from superlearner_core.data.task import Task
from superlearner_core.ensemble.model import Model
from superlearner_core.ensemble.settings import Settings
from superlearner_core.learners.declaration import Value
from superlearner_core.learners.pipeline import FittedLearner
from superlearner_core.metrics.estimates import HeldOut

SUPER_LEARNER, DISCRETE = "super_learner", "discrete_super_learner"
# Fitted whatever the library holds, so that the verdict can always be given.
NO_PREDICTORS, PLAIN, PENALISED = "reference:no_predictors", "reference:plain", "reference:penalised"


@dataclass(frozen=True, eq=False)
class Scored:
    """Predictions for rows that the models never saw, one for each entry of `held_out`."""

    outcome: Outcome
    held_out: HeldOut
    # The Super Learner, the discrete Super Learner, then the learners in the order given.
    predictions: Mapping[str, Floats]
    references: Mapping[str, Floats]
    # For every name in `predictions` and `references`.
    labels: Mapping[str, str]
    loss: str

    @property
    def learners(self) -> list[str]:
        return [name for name in self.predictions if name not in (SUPER_LEARNER, DISCRETE)]

    def predicted(self, name: str) -> Floats:
        return self.predictions[name] if name in self.predictions else self.references[name]


@dataclass(frozen=True, eq=False)
class Preview(Scored):
    """What is known before the nested fits end: all but the two Super Learners' own predictions."""

    # The final model's weights, and the cross-validated risks behind them; one for each learner.
    weights: Floats
    risks: Floats


@dataclass(frozen=True, eq=False)
class Inner:
    """Held-out predictions within one training sample. A rule that picks a cut-off sees only these."""

    y: Floats
    weights: Floats
    predictions: Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Tuning:
    """A tuned learner's candidates, simplest first, as scored for the final model."""

    criterion: str
    candidates: tuple[Mapping[str, Value], ...]
    scores: Floats
    se: Floats
    chosen: int
    # What each outer split chose.
    chosen_in_folds: Ints


@dataclass(frozen=True, eq=False)
class Results(Preview):
    task: Task
    # As given, but with a preset written out as its learners.
    settings: Settings
    # For each entry of `held_out`, its row among the analysed rows.
    rows: Ints
    validation: str
    fold_labels: tuple[str, ...]
    # Outer splits by learners.
    fold_weights: Floats
    # One for each outer split, and the final model's.
    inner: tuple[Inner, ...]
    final_inner: Inner
    # The final model's rows among the analysed rows, and its optimistic predictions for them.
    final_rows: Ints
    apparent: Mapping[str, Floats]
    out_of_bag_risks: Mapping[str, float]
    tuning: Mapping[str, Tuning]
    model: Model
    reference_models: Mapping[str, FittedLearner]
    # Plain sentences for the user, such as why a learner was dropped.
    notes: tuple[str, ...]
    # The fits that this run made, by kind of learner. The rest were look-ups.
    fits_made: Mapping[str, int]
    seconds: float

    @property
    def fitted_rows(self) -> Ints:
        """Those of `final_rows` that the final fits learned from. A censored row has no weight."""
        return self.final_rows[self.final_inner.weights > 0]
