"""Rows that are copies of other rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from superlearner_core.data.checks.findings import Finding, Remedy
from superlearner_core.data.columns.spelling import counted
from superlearner_core.data.task import Task, count_copied_rows

_DROP = (Remedy("Keep one of each", {"drop_duplicates": True}),)


def duplicated_rows(task: Task) -> Iterator[Finding]:
    identical = _find_identical_rows(task)
    patients = pd.Series(task.data.patients, task.rows)[identical.index]
    exact_count = int(identical.duplicated().sum())
    if copy_count := count_copied_rows(task):
        message = (
            f"The table has {counted(copy_count, 'row')} with the same predictors as an earlier row, too "
            "exactly for chance. Copies stay in one fold and count as one patient in intervals, but they "
            "still add to the counts and to the share of each outcome. If they were entered twice or "
            "oversampled, remove them."
        )
        yield Finding("duplicates", "warn", None, message, _DROP * bool(exact_count))
    elif exact_count:
        # With an ID among the columns, identical rows are one patient's whatever the other values.
        has_id = any(column.type == "id" for column in task.table.columns.values())
        by_chance = not (has_id or patients.duplicated().any())
        reason = (
            "With so few distinct values, different patients may well match."
            if by_chance
            else "A patient entered twice counts twice."
        )
        message = f"The table has {counted(exact_count, 'row')} identical to an earlier row. {reason}"
        yield Finding("duplicates", "note" if by_chance else "warn", None, message, _DROP)


def _find_identical_rows(task: Task) -> pd.DataFrame:
    """The analysed rows that equal another in every column. A few columns rule out most rows first."""
    frame, rows = task.table.frame, task.rows
    for width in (4, 32, frame.shape[1]):
        rows = rows[np.asarray(frame.iloc[rows, :width].duplicated(keep=False))]
    return frame.iloc[rows]
