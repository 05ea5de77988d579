"""How a project file stores a run's results. The rules for stored names are those of `model_schema`."""

from superlearner_core.data.observations import FollowUp, Observations
from superlearner_core.data.task import Task
from superlearner_core.ensemble.results import Inner, Results, Tuning
from superlearner_core.ensemble.settings import Settings
from superlearner_core.metrics.estimates import HeldOut, Widening
from superlearner_core.metrics.losses import CRITERIA, LOSSES
from superlearner_core.saving.kinds import (
    FLAG,
    NUMBER,
    TEXT,
    TEXTS,
    WHOLE,
    Array,
    Maybe,
    Named,
    Pair,
    Record,
    Scalar,
    Several,
    Validated,
    word,
)
from superlearner_core.saving.model_schema import COLUMN, LEARNER, MODEL, OUTCOME
from superlearner_core.saving.soundness import check_results, check_task
from superlearner_core.saving.table_schema import TABLE

_FOLLOW_UP = Record(
    FollowUp,
    {
        "time": Array("float", "rows"),
        "event": Array("boolean", "rows"),
        "horizon": NUMBER,
        "competing": Maybe(Array("boolean", "rows")),
        "adjusts_censoring": FLAG,
    },
)
_OBSERVATIONS = Record(
    Observations,
    {
        "x": Array("float", "rows", "predictors"),
        "levels": Array("integer", "predictors"),
        "ordered": Array("boolean", "predictors"),
        "y": Array("float", "rows"),
        "classes": WHOLE,
        "weights": Array("float", "rows"),
        "patients": Array("integer", "rows"),
        "follow_up": Maybe(_FOLLOW_UP),
    },
)
_TASK = Record(
    Task,
    {
        "table": TABLE,
        "source": TABLE,
        "roles": Validated(Settings),
        "outcome": OUTCOME,
        "predictors": Several(COLUMN),
        "rows": Array("integer", "rows"),
        "left_out": Several(Pair(TEXT, WHOLE)),
        "data": _OBSERVATIONS,
    },
    check_task,
)

_PREDICTIONS = Named(Array("float", "rows", "..."))
_HELD_OUT = Record(
    HeldOut,
    {
        "y": Array("number", "entries"),
        "weights": Array("float", "entries"),
        "patients": Array("integer", "entries"),
        "folds": Array("integer", "entries"),
        "widening": Record(Widening, {"single": NUMBER, "paired": NUMBER}),
    },
)
_INNER = Record(
    Inner, {"y": Array("float", "rows"), "weights": Array("float", "rows"), "predictions": _PREDICTIONS}
)
_TUNING = Record(
    Tuning,
    {
        "criterion": word(*CRITERIA),
        "candidates": Several(Named(Scalar())),
        "scores": Array("float", "candidates"),
        "se": Array("float", "candidates"),
        "chosen": WHOLE,
        "chosen_in_folds": Array("integer", "splits"),
    },
)
RESULTS = Record(
    Results,
    {
        "outcome": OUTCOME,
        "held_out": _HELD_OUT,
        "predictions": _PREDICTIONS,
        "references": _PREDICTIONS,
        "labels": Named(TEXT),
        "loss": word(*LOSSES),
        "weights": Array("float", "learners"),
        "risks": Array("float", "learners"),
        "task": _TASK,
        "settings": Validated(Settings),
        "rows": Array("integer", "entries"),
        "validation": TEXT,
        "fold_labels": TEXTS,
        "fold_weights": Array("float", "splits", "learners"),
        "inner": Several(_INNER),
        "final_inner": _INNER,
        "final_rows": Array("integer", "final rows"),
        "apparent": _PREDICTIONS,
        "out_of_bag_risks": Named(NUMBER),
        "tuning": Named(_TUNING),
        "model": MODEL,
        "reference_models": Named(LEARNER),
        "notes": TEXTS,
        "fits_made": Named(WHOLE),
        "seconds": NUMBER,
    },
    check_results,
)
