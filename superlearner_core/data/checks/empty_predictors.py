"""Predictors that have no values in the analysed rows, as when an export has a row for each visit."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from superlearner_core.data.checks.findings import Finding, leave_out
from superlearner_core.data.task import Task
from superlearner_core.data.unused_columns import find_informative_predictors
from superlearner_core.errors import quoted

_OTHER_ROWS = (
    "Their values lie in rows that have no outcome, as in an export with a row for each visit or form. "
    "Join each patient's rows into one, and open the table again."
)


def check_empty_predictors(task: Task) -> Iterator[Finding]:
    """Stop if no predictor varies, or if half of them have values only in the rows that lack an outcome."""
    frame, outcome = task.table.frame, task.roles.outcome
    empty = [task.names[index] for index in np.flatnonzero(np.isnan(task.data.x).all(axis=0))]
    recorded = frame.loc[frame[outcome].isna(), empty].notna().any()
    elsewhere = [name for name in empty if recorded[name]]
    if not find_informative_predictors(task).any():
        message = f"Every predictor is empty or constant in the {len(task.rows):,} analysed rows"
        if elsewhere:
            message += (
                f', which are those with a value for "{outcome}": {quoted(elsewhere)} hold nothing there. '
            )
            message += _OTHER_ROWS
        else:
            message += f": {quoted(task.names)}. Choose other predictors or other rows."
        yield Finding("empty_predictors", "stop", None, message)
    elif 2 * len(elsewhere) >= len(task.names):
        message = (
            f'These predictors are empty in every row with a value for "{outcome}": {quoted(elsewhere)}. '
        )
        flags = " ".join(f"--exclude {shlex.quote(name)}" for name in elsewhere)
        remedies = tuple(replace(remedy, flags=flags) for remedy in leave_out(task, *elsewhere))
        yield Finding("empty_predictors", "stop", None, message + _OTHER_ROWS, remedies)
