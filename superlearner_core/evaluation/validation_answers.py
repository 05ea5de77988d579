"""The questions that stop an external validation, and the user's answers to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from superlearner_core.arrays import Floats
from superlearner_core.data.roles import Choices, Texts
from superlearner_core.ensemble.settings import explain
from superlearner_core.errors import InputError


class Conversion(Choices):
    """`value * factor + offset`, for the values between `above` and `below`. A bare number is a `factor`."""

    factor: float = Field(gt=0)
    offset: float = 0.0
    above: float | None = None
    below: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _parse_factor(cls, given: Any) -> Any:
        return given if isinstance(given, dict | cls) else {"factor": given}

    def convert_values(self, values: Floats) -> Floats:
        lower = -np.inf if self.above is None else self.above
        upper = np.inf if self.below is None else self.below
        return np.where((values > lower) & (values < upper), values * self.factor + self.offset, values)

    def __str__(self) -> str:
        text = f"× {self.factor:.5g}" if self.factor >= 1 else f"÷ {1 / self.factor:.5g}"
        if self.offset:
            text += f" {'+' if self.offset > 0 else '−'} {abs(self.offset):.4g}"
        for word, bound in (("above", self.above), ("below", self.below)):
            text += "" if bound is None else f", values {word} {bound:g} only"
        return text


class ValidationAnswers(Choices):
    """How to read a second table. Columns have their names in the training table."""

    missing: dict[str, Texts] = Field(default_factory=dict)
    """By column, the numbers that are codes for a missing value."""
    convert: dict[str, Conversion] = Field(default_factory=dict)
    """By column, the conversion to the training table's unit."""
    accept: Texts = ()
    """Columns whose values are to be scored as they are read."""
    same_patients: bool | None = None
    """Whether IDs or rows that both tables hold are the same patients, where the data leave it open."""

    @classmethod
    def of(cls, **answers: Any) -> Self:
        try:
            return cls(**answers)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    def merge_answers(self, other: ValidationAnswers) -> ValidationAnswers:
        """These answers and those of `other`, which take precedence."""
        codes = {name: (*self.missing.get(name, ()), *values) for name, values in other.missing.items()}
        return ValidationAnswers(
            missing=self.missing | codes,
            convert=self.convert | other.convert,
            accept=tuple(dict.fromkeys([*self.accept, *other.accept])),
            same_patients=self.same_patients if other.same_patients is None else other.same_patients,
        )

    def format_keywords(self) -> str:
        """The keyword arguments of `Analysis.validate` that give these answers."""
        keywords = self.model_dump(mode="json", exclude_defaults=True)
        for name, conversion in keywords.get("convert", {}).items():
            rounded = {key: float(f"{value:.6g}") for key, value in conversion.items()}
            keywords["convert"][name] = rounded if len(rounded) > 1 else rounded["factor"]
        return ", ".join(f"{key}={value!r}" for key, value in keywords.items())


NO_ANSWERS = ValidationAnswers()


@dataclass(frozen=True)
class Option:
    """One possible answer. `label` never holds a column name or a cell's text, so it may label a button."""

    label: str
    answers: ValidationAnswers


@dataclass(frozen=True)
class Question:
    message: str
    options: tuple[Option, ...]
    # The column that a factor of the user's own would convert, if the question is about a unit.
    convertible_column: str | None = None


class UnansweredQuestions(InputError):
    """An `InputError` whose message gives the keywords that answer each of `questions`."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = tuple(questions)
        lines = []
        for question in questions:
            lines.append(question.message)
            lines += [f"  {option.label}: {option.answers.format_keywords()}" for option in question.options]
            if name := question.convertible_column:
                lines.append(f"  Multiply by a factor of your own: convert={{{name!r}: factor}}")
        super().__init__("\n".join(lines))

    def __reduce__(self) -> tuple[type[Self], tuple[Sequence[Question]]]:
        return type(self), (self.questions,)
