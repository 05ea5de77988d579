"""The final model: what predicts for new patients. It is plain arrays throughout."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats, Ints
from superlearner_core.data.columns.spelling import counted
from superlearner_core.data.outcome import Outcome
from superlearner_core.data.percent_scale import conform_to_training_scale
from superlearner_core.data.table import Column, Mismatch, Table, as_table
from superlearner_core.data.task import predictor_matrix
from superlearner_core.ensemble.metalearners import mix
from superlearner_core.errors import quoted
from superlearner_core.learners.pipeline import FittedLearner


@dataclass(frozen=True, eq=False)
class Model:
    outcome: Outcome
    predictors: tuple[Column, ...]
    learners: Mapping[str, FittedLearner]
    # One for each learner, in their order.
    weights: Floats

    def predict_matrix(self, x: Floats) -> Floats:
        """The Super Learner's prediction for rows of `predictor_matrix`."""
        used = [
            learner for learner, weight in zip(self.learners.values(), self.weights, strict=True) if weight
        ]
        mixed = mix(self.weights[self.weights > 0], np.array([learner.predict(x) for learner in used]))
        # Weights that sum to 1 can still round a probability past it.
        return np.minimum(mixed, 1) if self.outcome.classes else mixed


@dataclass(frozen=True, eq=False)
class Experience:
    """What the final model's training rows held, in the units of `predictor_matrix`."""

    rows: int
    # One for each predictor; NaN where it was never recorded.
    lowest: Floats
    highest: Floats
    # The median, or a category's commonest level.
    typical: Floats
    # Levels that the table had and the training rows did not, as rows of (predictor, code).
    absent: Ints


@dataclass(frozen=True, eq=False, repr=False)
class PortableModel:
    """A final model with all that it takes to use it away from its table. A model file holds one."""

    model: Model
    labels: Mapping[str, str]
    # The risk from which a patient is called positive; None unless the outcome is yes or no.
    cutoff: float | None
    experience: Experience
    # Whether its file discloses training patients. None in memory and for a format-1 file.
    is_patient_data: bool | None = None

    def __repr__(self) -> str:
        sizes = counted(len(self.predictors), "predictor"), counted(self.experience.rows, "training row")
        label = "; patient data" * bool(self.is_patient_data)
        return f"<Super Learner for {self.outcome.label!r}: {', '.join(sizes)}{label}>"

    @property
    def outcome(self) -> Outcome:
        return self.model.outcome

    @property
    def predictors(self) -> tuple[Column, ...]:
        return self.model.predictors

    def predict(self, patients: Table | pd.DataFrame) -> pd.Series | pd.DataFrame:
        """Each row's risk or predicted number; with more than two classes, a column of risks for each.

        Columns are matched by name. Each one with values that the model has not met raises a warning.
        """
        x, mismatches = self.read(as_table(patients))
        for mismatch in mismatches:
            warnings.warn(mismatch.message, stacklevel=2)
        predicted = self.model.predict_matrix(x)
        index = patients.index if isinstance(patients, pd.DataFrame) else None
        if predicted.ndim > 1:
            return pd.DataFrame(predicted, index, list(self.outcome.classes))
        return pd.Series(predicted, index, name="prediction")

    def read(self, table: Table) -> tuple[Floats, list[Mismatch]]:
        """New patients as the model's numbers, read by the training rules, and what is unlike training."""
        frame, mismatches = conform_to_training_scale(table, self.predictors, self.experience.highest)
        x = predictor_matrix(frame, self.predictors)
        return x, [*mismatches, *self._unfamiliar(x)]

    def _unfamiliar(self, x: Floats) -> Iterator[Mismatch]:
        known = self.experience
        for position, column in enumerate(self.predictors):
            values, low, high = x[:, position], known.lowest[position], known.highest[position]
            if column.levels:
                strange = np.isin(values, known.absent[known.absent[:, 0] == position, 1])
                levels = quoted(value_words(column, code) for code in np.unique(values[strange]).tolist())
                problem = f"at a level that no training row had ({levels})"
            else:
                strange = (values < low) | (values > high)
                problem = (
                    f"outside the training range, {value_words(column, low)} to {value_words(column, high)}"
                )
            if count := int(strange.sum()):
                are = "1 value is" if count == 1 else f"{count:,} values are"
                message = f'In "{column.name}", {are} {problem}. The prediction there is less reliable.'
                yield Mismatch(column=column.name, count=count, message=message)


def value_words(column: Column, value: float) -> str:
    """A number of `predictor_matrix` as the user would write it."""
    if np.isnan(value):
        return "blank"
    if column.levels:
        return column.levels[int(value)]
    if column.type == "date":
        return str(np.datetime64(int(np.floor(value)), "D"))
    return f"{np.format_float_positional(value, 6, fractional=False, trim='-')} {column.unit}".strip()
