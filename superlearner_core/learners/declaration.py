"""What a learner declares. Widgets, parsing, validation, reference docs and tests all come from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.learners.forms import Form

Value = int | float | str
Values = Mapping[str, Any]
Family = Literal["Regression", "Trees", "Others"]
# An event by a set time is a binary outcome with weights, so learners know these three.
Target = Literal["binary", "continuous", "multiclass"]
CLASSES: tuple[Target, ...] = ("binary", "multiclass")
ANY_OUTCOME: tuple[Target, ...] = (*CLASSES, "continuous")


@dataclass(frozen=True)
class Shape:
    """The size of a problem. `columns` counts a category's indicators; `classes` is 0 for a number."""

    rows: int
    columns: int
    classes: int
    # The predictors behind the columns, where that is known.
    predictors: int | None = None

    @property
    def sources(self) -> int:
        return min(self.predictors or self.columns, self.columns)

    @property
    def target(self) -> Target:
        return "continuous" if self.classes == 0 else "binary" if self.classes == 2 else "multiclass"

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1


@dataclass(frozen=True, eq=False)
class Training:
    """What one fit sees: finite columns, none constant, and positive weights with mean 1."""

    x: Floats
    # A number, or a class code from 0 up. Each of the `classes` occurs; `classes` is 0 for a number.
    y: Floats
    classes: int
    weights: Floats
    # Codes from 0 up. A learner that resamples draws these, not rows.
    patients: Ints
    # For each column, the predictor that it came from: a category's indicators share one.
    sources: Ints
    seed: int

    @property
    def shape(self) -> Shape:
        return Shape(len(self.x), self.x.shape[1], self.classes)

    @property
    def rows_per_patient(self) -> float:
        return len(self.patients) / (int(self.patients.max()) + 1)


@dataclass(frozen=True)
class Fitted:
    """A fit, with one step for each value of the learner's path parameter, or else a single step.

    Predictions are (steps, rows), or (steps, rows, classes) with more than two classes.
    """

    # Through the library that made the fit.
    predict: Callable[[Floats], Floats]
    # The same steps as plain arrays. Called for the final fit only.
    forms: Callable[[], Sequence[Form]]
    out_of_bag: Floats | None = None
    # What the user should know about this fit, in whole sentences that do not vary between folds.
    notes: tuple[str, ...] = ()

    @classmethod
    def single(
        cls, predict: Callable[[Floats], Floats], form: Callable[[], Form], notes: tuple[str, ...] = ()
    ) -> Fitted:
        return cls(lambda x: predict(x)[None], lambda: [form()], notes=notes)

    @classmethod
    def of_forms(cls, forms: Sequence[Form], notes: tuple[str, ...] = ()) -> Fitted:
        """For a fit that is plain arrays from the start."""
        return cls(lambda x: np.stack([form.predict(x) for form in forms]), lambda: forms, notes=notes)


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    help: str
    # Used when the user gives no value. None leaves it to the fit, as `help` explains.
    default: Value | None = None
    # A number lies from `low` to `high`, and is whole if they are ints. A word is one of `choices`.
    low: float = 0
    high: float = 0
    choices: tuple[str, ...] = ()
    # The values tried by tuning, from the simplest model to the most complex.
    grid: Sequence[Value] | Callable[[Shape], Sequence[Value]] = ()
    # Tuned over the grid unless the user gives a value.
    tuned: bool = False
    # One fit gives every value. The fit then gets a tuple of them, simplest first.
    path: bool = False
    larger_is_simpler: bool = False
    # Matters only while another parameter has one of these values.
    only_with: tuple[str, tuple[Value, ...]] | None = None
    # A path's grid suits this other parameter's default, and stretches as that one falls.
    stretched_by: str | None = None

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def grid_for(self, shape: Shape) -> tuple[Value, ...]:
        return tuple(self.grid(shape) if callable(self.grid) else self.grid or self.choices)


@dataclass(frozen=True)
class Learner:
    name: str
    label: str
    family: Family
    # One sentence for a clinician: what it does, and when it is useful.
    summary: str
    fit: Callable[[Training, Values], Fitted]
    # Roughly the seconds that one fit takes on one core. It orders the work and estimates the wait.
    seconds: Callable[[Shape, Values], float]
    parameters: tuple[Parameter, ...] = ()
    targets: tuple[Target, ...] = ANY_OUTCOME
    takes_weights: bool = True
    # Sees columns with mean 0 and standard deviation 1.
    scaled: bool = False
    # Gives out-of-bag predictions, which stand in for the inner folds.
    bagged: bool = False
    # For classes it gives scores, which inner predictions turn into probabilities.
    gives_scores: bool = False
    # Its fitted form holds patients' rows.
    keeps_rows: bool = False
    # Why it cannot be run on a problem, naming the alternative; None if it can.
    objection: Callable[[Shape, Values], str | None] = lambda shape, values: None


def at_most(
    *, instead: str, rows: float = np.inf, columns: float = np.inf
) -> Callable[[Shape, Values], str | None]:
    """An objection to tables past a size."""

    def objection(shape: Shape, values: Values) -> str | None:
        for size, most, unit in ((shape.rows, rows, "rows"), (shape.columns, columns, "columns")):
            if size > most:
                return f"it would take too long on more than {most:,} {unit}. Use {instead}"
        return None

    return objection
