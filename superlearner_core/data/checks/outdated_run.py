"""Runs from format-1 projects, which took every other status as censoring, with one curve for all rows."""

from collections.abc import Iterator

import numpy as np

from superlearner_core.data.checks.findings import Finding
from superlearner_core.data.task import Task, build_task
from superlearner_core.errors import InputError

_REFIT = "This run needs a refit: it is shown as it was saved, and its risks and scores are biased."


def check_outdated_run(task: Task) -> Iterator[Finding]:
    if task.data.follow_up is None or task.data.follow_up.adjusts_censoring:
        return
    if reason := _find_refit_reason(task):
        yield Finding("outdated_run", "warn", None, f"{_REFIT} {reason}")


def _find_refit_reason(task: Task) -> str:
    """What the same table and roles give today, where that differs from the saved `task`."""
    try:
        current = build_task(task.source, task.roles)
    except InputError as error:
        return f"It counted every other status as censoring. {error}"
    data = current.data
    assert data.follow_up is not None
    if current.outcome.label != task.outcome.label:
        return f'It took "{task.outcome.label}" as the event, which plainly is "{current.outcome.label}".'
    if data.follow_up.competing_by_horizon.any():
        return "It counted a competing event as censoring, which overstates the risk."
    if data.estimate_censoring(np.ones(len(data), bool)).predictors.size:
        return (
            "It used one censoring curve for all rows, but the length of follow-up depends on the predictors."
        )
    return ""
