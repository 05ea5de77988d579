"""How a project file stores a sweep. The rules for stored names are those of `model_schema`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from superlearner_core.arrays import Floats
from superlearner_core.ensemble.results import Results
from superlearner_core.ensemble.settings import Settings
from superlearner_core.evaluation.sweeps import PICKED, Sweep, sweepable
from superlearner_core.learners.declaration import Value
from superlearner_core.learners.specs import spec_of, value_text
from superlearner_core.saving.archive import require
from superlearner_core.saving.kinds import (
    TEXT,
    TEXTS,
    Array,
    Maybe,
    Named,
    Pair,
    Record,
    Scalar,
    Several,
    Validated,
)

# Predictions by model: the held-out ones, those within each outer split, and those within the final sample.
type PredictionSets = tuple[Mapping[str, Floats], ...]


@dataclass(frozen=True, eq=False)
class SweepResult:
    """The parts of a `Sweep` that its run does not hold."""

    settings: tuple[tuple[Value, Settings], ...]
    alone: PredictionSets
    ensemble: PredictionSets
    notes: tuple[str, ...]

    @classmethod
    def from_sweep(cls, sweep: Sweep) -> SweepResult:
        alone, ensemble = _list_predictions(sweep.alone), _list_predictions(sweep.ensemble)
        return cls(tuple(sweep.settings.items()), alone, ensemble, sweep.notes)


@dataclass(frozen=True, eq=False)
class SavedSweep:
    learner: str
    parameter: str
    values: tuple[Value, ...]
    # None if the sweep had not finished when the project was saved.
    result: SweepResult | None

    def to_sweep(self, results: Results) -> Sweep | None:
        """`results` is the run that was swept."""
        if self.result is None:
            return None
        return Sweep(
            results.labels[self.learner],
            sweepable(spec_of(self.learner))[self.parameter],
            dict(self.result.settings),
            _replace_predictions(results, self.result.alone),
            _replace_predictions(results, self.result.ensemble),
            self.result.notes,
        )


def check_sweep(sweep: SavedSweep, results: Results) -> None:
    require(sweep.learner in results.learners, "a sweep's learner is not in its run")
    require(sweep.parameter in sweepable(spec_of(sweep.learner)), "a sweep's parameter is unknown")
    if sweep.result is None:
        return
    models = [*(value_text(value) for value, _ in sweep.result.settings), PICKED]
    shapes = [predictions[sweep.learner].shape for predictions in _list_predictions(results)]
    expected = [dict.fromkeys(models, shape) for shape in shapes]
    for sets in (sweep.result.alone, sweep.result.ensemble):
        actual = [{name: array.shape for name, array in predictions.items()} for predictions in sets]
        require(actual == expected, "a sweep's predictions do not have the shapes of its run's")


def _list_predictions(results: Results) -> PredictionSets:
    return results.predictions, *(inner.predictions for inner in (*results.inner, results.final_inner))


def _replace_predictions(results: Results, sets: PredictionSets) -> Results:
    *inner, final_inner = (
        replace(sample, predictions=predictions)
        for sample, predictions in zip((*results.inner, results.final_inner), sets[1:], strict=True)
    )
    return replace(results, predictions=sets[0], inner=tuple(inner), final_inner=final_inner)


_PREDICTION_SETS = Several(Named(Array("float", "rows", "...")))
_RESULT = Record(
    SweepResult,
    {
        "settings": Several(Pair(Scalar(), Validated(Settings))),
        "alone": _PREDICTION_SETS,
        "ensemble": _PREDICTION_SETS,
        "notes": TEXTS,
    },
)
SWEEP = Record(
    SavedSweep, {"learner": TEXT, "parameter": TEXT, "values": Several(Scalar()), "result": Maybe(_RESULT)}
)
