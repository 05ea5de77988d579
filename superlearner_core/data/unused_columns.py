"""The columns that play no part in a fit, each with its reason."""

import numpy as np

from superlearner_core.arrays import Bools
from superlearner_core.data.columns.patient_levels import find_patient_identifiers
from superlearner_core.data.task import Task

EMPTY = "empty in the analysed rows"
CONSTANT = "the same value in every analysed row"
_TYPE_REASONS = {"id": "read as an ID", "text": "read as free text", "date": "a date, used only if chosen"}
_SUBTYPE_REASONS = {"number_pair": "two numbers in each cell, such as 120/80", "personal": "personal details"}


def find_unused_columns(task: Task) -> dict[str, list[str]]:
    """For each reason, the columns that have no role or that are predictors with nothing to learn from."""
    reserved, informative = (
        task.roles.reserved(),
        dict(zip(task.names, find_informative_predictors(task), strict=True)),
    )
    identifiers = find_patient_identifiers(task.table.frame, task.table.columns, task.roles.group)
    excluded, unused = set(task.roles.exclude), dict[str, list[str]]()
    for name, column in task.table.columns.items():
        if name in reserved or informative.get(name):
            continue
        cells = task.table.frame[name].iloc[task.rows]
        if name in excluded:
            reason = "excluded by choice"
        elif not cells.count():
            reason = EMPTY
        elif column.type in _TYPE_REASONS and name not in informative:
            reason = _SUBTYPE_REASONS.get(column.subtype or "", _TYPE_REASONS[column.type])
        elif name in identifiers and name not in informative:
            reason = "each value belongs to one patient, so it is an ID"
        elif cells.nunique() == 1:
            reason = CONSTANT if cells.count() == len(cells) else "only one value besides blanks"
        else:
            reason = "not among the chosen predictors"
        unused.setdefault(reason, []).append(name)
    return unused


def find_informative_predictors(task: Task) -> Bools:
    """Which predictors vary among the analysed rows, if only in whether they are missing."""
    x = task.data.x
    return np.asarray(((x != x[0]) & ~(np.isnan(x) & np.isnan(x[0]))).any(axis=0))
