"""Codes for missing, other units and other codings in the columns of a second table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats
from superlearner_core.data.columns.spelling import level_key, listed, spell
from superlearner_core.data.table import Column, Mismatch, Table
from superlearner_core.data.task import Task
from superlearner_core.errors import InputError, quoted
from superlearner_core.evaluation.unit_mismatch import find_unit_mismatch
from superlearner_core.evaluation.validation_answers import (
    Option,
    Question,
    UnansweredQuestions,
    ValidationAnswers,
)

# A two-level predictor is coded another way if one level is absent and this share of its cells fit neither.
_MIN_RECODED_SHARE = 0.1


def apply_value_answers(
    first: Task,
    table: Table,
    mismatches: Sequence[Mismatch],
    other_units: Mapping[str, str],
    answers: ValidationAnswers,
) -> Table:
    """`table`, already conformed to `first` with `mismatches`, with codes set to missing and units converted.

    `other_units` has, by column, a unit written in the cells that is not the training table's.
    Raises `UnansweredQuestions` for each suspected code or unit that `answers` does not settle.
    """
    roles = first.roles
    used = [*first.names, roles.outcome, roles.time, roles.weights, *(rule.column for rule in roles.where)]
    names = [name for name in dict.fromkeys(used) if name and first.table.columns[name].type == "numeric"]
    if unknown := [name for name in (*answers.missing, *answers.convert) if name not in names]:
        raise InputError(
            f"missing and convert take numeric columns that the model uses, not {quoted(unknown)}. "
            f"Those are {quoted(names, 30) or 'none'}."
        )
    if unknown := [name for name in answers.accept if name not in used]:
        raise InputError(f"accept takes columns that the model uses, not {quoted(unknown)}.")
    codes = {mismatch.column: mismatch.suspected_codes for mismatch in mismatches if mismatch.suspected_codes}
    frame = table.frame.copy(deep=False)
    questions = {
        column.name: _ask_about_coding(column, frame[column.name], mismatches) for column in first.predictors
    }
    for name in names:
        values = _mask_codes(name, frame[name].to_numpy(float), answers.missing.get(name, ()))
        questions[name] = _ask_about_codes(name, codes.get(name, ()), values)
        conversion = answers.convert.get(name)
        frame[name] = values = conversion.convert_values(values) if conversion else values
        # The scale of weights never matters.
        if questions[name] is None and name != roles.weights:
            questions[name] = _ask_about_unit(
                first, name, values, other_units.get(name), conversion is not None
            )
    if unanswered := [
        question for name, question in questions.items() if question and name not in answers.accept
    ]:
        raise UnansweredQuestions(unanswered)
    return replace(table, frame=frame)


def _mask_codes(name: str, values: Floats, codes: tuple[str, ...]) -> Floats:
    try:
        return np.where(np.isin(values, [float(level_key(code)) for code in codes]), np.nan, values)
    except ValueError:
        raise InputError(f'missing takes numbers for "{name}", not {quoted(codes)}.') from None


def _ask_about_coding(column: Column, cells: pd.Series, mismatches: Sequence[Mismatch]) -> Question | None:
    """With 1 and 2 for the training table's 0 and 1, the cells that do fit are the wrong level."""
    if len(column.levels) != 2 or cells.nunique() == 2:
        return None
    mismatch = next((mismatch for mismatch in mismatches if mismatch.column == column.name), None)
    if mismatch is None or mismatch.count < _MIN_RECODED_SHARE * len(cells):
        return None
    return Question(
        f'"{column.name}" seems to be coded in another way. {mismatch.message} Recode it in the file.',
        (Option("Keep them as missing", ValidationAnswers(accept=(column.name,))),),
    )


def _ask_about_codes(name: str, suspected: Sequence[str], values: Floats) -> Question | None:
    counts = {code: count for code in suspected if (count := int((values == float(code)).sum()))}
    if not counts:
        return None
    return Question(
        f'"{name}" may have a code for missing in {listed(counts)}, far outside its other values.',
        (
            Option("Read as missing", ValidationAnswers(missing={name: tuple(counts)})),
            Option("They are real values", ValidationAnswers(accept=(name,))),
        ),
    )


def _ask_about_unit(
    first: Task, name: str, values: Floats, written_unit: str | None, is_converted: bool
) -> Question | None:
    mismatch = find_unit_mismatch(name, first.table.numbers(name), values, name == first.roles.time)
    if written_unit and not is_converted:
        trained_unit = first.table.columns[name].unit
        message = f'"{name}" is in "{written_unit}" here, but the model was trained on "{trained_unit}".'
    elif mismatch:
        is_partial = mismatch.value_count < np.count_nonzero(np.nan_to_num(values))
        subject = f'{mismatch.value_count:,} values of "{name}"' if is_partial else f'"{name}"'
        here, there = (spell(float(f"{value:.3g}")) for value in (mismatch.median, mismatch.training_median))
        message = (
            f"{subject} may be in another unit{', even after conversion' * is_converted}: "
            f"the median is {here} here and {there} in the training table."
        )
    else:
        return None
    # A second conversion would replace the first, not follow it.
    conversions = mismatch.conversions if mismatch and not is_converted else ()
    return Question(
        message,
        (
            *(Option(f"Convert: {one}", ValidationAnswers(convert={name: one})) for one in conversions),
            Option("The unit is the same", ValidationAnswers(accept=(name,))),
        ),
        convertible_column=name,
    )
