"""New patients: the model that a run gives them, its predictions, and what moved one of them."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.data.table import Column, Mismatch, Table, as_table
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.level_pooling import add_placeholders
from superlearner_core.ensemble.model import Experience, PortableModel, value_words
from superlearner_core.ensemble.results import SUPER_LEARNER, Results
from superlearner_core.ensemble.scheduler import Cancelled
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.errors import calls
from superlearner_core.learners.encoding import RARE, count_patients_by_level

# About how many made-up patients are predicted to explain a real one.
_MOST_STEPS = 1_500
_ROWS_AT_ONCE = 2_000


def portable_model(results: Results, cutoff: Cutoff) -> PortableModel:
    """The final model, with the cut-off that `cutoff` comes to on its training rows."""
    portable = PortableModel(
        results.model,
        {name: results.labels[name] for name in results.model.learners},
        float(calls(results, SUPER_LEARNER, cutoff).cutoff) if results.outcome.has_event else None,
        _experience(results.task.data.x[results.final_rows], results.task.predictors),
    )
    return add_placeholders(portable, find_rare_levels(results))


def find_rare_levels(results: Results) -> dict[int, Bools]:
    """Which levels fewer than `RARE` training patients hold, by the index of each predictor that has any."""
    data, rows = results.task.data, results.final_rows
    counts = {
        source: count_patients_by_level(data.x[rows, source], int(data.levels[source]), data.patients[rows])
        for source in np.flatnonzero(data.levels).tolist()
    }
    return {source: by_level < RARE for source, by_level in counts.items() if by_level.min() < RARE}


@dataclass(frozen=True, eq=False)
class Batch:
    """Predictions for a table of new patients."""

    table: Table
    predicted: Floats
    # For each row, how many predictors it has no usable value for.
    blanks: Ints
    mismatches: list[Mismatch]


def predict_table(portable: PortableModel, table: Table, progress: Progress) -> Batch:
    x, mismatches = portable.read(table)
    for column, cells in zip(portable.predictors, x.T, strict=True):
        if np.isnan(cells).all():
            message = f'"{column.name}" has no usable value in any row.'
            mismatches.append(Mismatch(column=column.name, count=len(x), message=message))
    blocks = []
    for start in range(0, len(x), _ROWS_AT_ONCE):
        if progress.cancelled:
            raise Cancelled
        progress.fraction = start / len(x)
        blocks.append(portable.model.predict_matrix(x[start : start + _ROWS_AT_ONCE]))
    return Batch(table, np.concatenate(blocks), np.isnan(x).sum(axis=1), mismatches)


@dataclass(frozen=True, eq=False)
class Assessment:
    """One patient. With more than two classes, single figures are risks of the likeliest class."""

    predicted: float
    # The risk of each class, and the likeliest; None unless there are more than two.
    by_class: Floats | None
    code: int | None
    # The prediction for a patient with every predictor at its typical value.
    typical: float
    # By learner: `label`, `weight` and `predicted`.
    opinions: pd.DataFrame
    # `predictor`, `value`, `typical` and `change`, largest first. The changes sum to predicted - typical.
    influences: pd.DataFrame
    blanks: int
    mismatches: list[Mismatch]


def assess_patient(portable: PortableModel, entered: Mapping[str, object]) -> Assessment:
    """`entered` has a value for some of the predictors, as it would stand in a file."""
    row = {column.name: [entered.get(column.name)] for column in portable.predictors}
    x, mismatches = portable.read(as_table(pd.DataFrame(row, dtype=object)))
    model = portable.model
    by_class = model.predict_matrix(x)[0] if portable.outcome.kind == "multiclass" else None
    code = None if by_class is None else int(by_class.argmax())
    predicted, typical = _of_class(model.predict_matrix(np.vstack([x, portable.experience.typical])), code)
    opinions = {
        "label": [portable.labels[name] for name in model.learners],
        "weight": model.weights,
        "predicted": [_of_class(learner.predict(x), code)[0] for learner in model.learners.values()],
    }
    return Assessment(
        float(predicted),
        by_class,
        code,
        float(typical),
        pd.DataFrame(opinions, list(model.learners)),
        _influences(portable, x[0], code),
        int(np.isnan(x).sum()),
        mismatches,
    )


def _influences(portable: PortableModel, patient: Floats, code: int | None) -> pd.DataFrame:
    """Shapley values against the typical patient. The blanks count as one predictor, named None."""
    typical, blank = portable.experience.typical, np.isnan(patient)
    differing = np.flatnonzero(~blank & (patient != typical))
    player_of = np.full(len(patient), len(differing))
    player_of[differing] = np.arange(len(differing))
    players = len(differing) + 1

    # Along each order, the typical patient becomes this one, a predictor at a time.
    turns = _orders(players).argsort(axis=1)
    switched = turns[:, None, :] < np.arange(players + 1)[:, None]
    distinct, position = np.unique(switched.reshape(-1, players), axis=0, return_inverse=True)
    made_up = np.where(distinct[:, player_of], patient, typical)
    along = _of_class(portable.model.predict_matrix(made_up), code)[position.ravel()].reshape(len(turns), -1)
    changes = np.take_along_axis(np.diff(along, axis=1), turns, axis=1).mean(axis=0)

    rows: list[tuple[str | None, str, str]] = []
    for index in differing:
        column = portable.predictors[index]
        rows.append((column.name, value_words(column, patient[index]), value_words(column, typical[index])))
    frame = pd.DataFrame([*rows, (None, "", "")], columns=["predictor", "value", "typical"], dtype=object)
    # What is left is rounding, from predictors that the model does not use.
    frame = frame.assign(change=changes)[np.abs(changes) > 1e-12 * np.abs(along).max()]
    return frame.sort_values("change", key=abs, ascending=False, kind="stable", ignore_index=True)


def _orders(players: int) -> Ints:
    """Every order where they are few; else a fixed random set, each with its reverse."""
    if math.factorial(min(players, 10)) <= _MOST_STEPS:
        return np.array(list(itertools.permutations(range(players))))
    random = np.random.default_rng(0)
    some = np.array([random.permutation(players) for _ in range(max(1, _MOST_STEPS // (2 * players)))])
    return np.vstack([some, some[:, ::-1]])


def _of_class(predicted: Floats, code: int | None) -> Floats:
    return predicted if code is None else predicted[:, code]


def _experience(x: Floats, predictors: Sequence[Column]) -> Experience:
    lowest, highest, typical = np.full((3, x.shape[1]), np.nan)
    absent: list[tuple[int, int]] = []
    for position, (column, cells) in enumerate(zip(predictors, x.T, strict=True)):
        present = cells[~np.isnan(cells)]
        if len(present):
            lowest[position], highest[position] = present.min(), present.max()
            # A form takes whole days.
            typical[position] = np.floor(np.median(present)) if column.type == "date" else np.median(present)
        if column.levels:
            counts = np.bincount(present.astype(int), minlength=len(column.levels))
            absent += [(position, code) for code in np.flatnonzero(counts == 0).tolist()]
            typical[position] = counts.argmax() if len(present) else np.nan
    return Experience(len(x), lowest, highest, typical, np.array(absent, int).reshape(-1, 2))
