"""Patients who, by their predictors, could hardly have been followed to the horizon."""

from collections.abc import Iterator

import numpy as np

from superlearner_core.data.checks.findings import Finding
from superlearner_core.data.task import Task
from superlearner_core.errors import quoted

MIN_SUPPORT = 0.95


def check_follow_up_support(task: Task) -> Iterator[Finding]:
    data = task.data
    if data.follow_up is None:
        return
    censoring = data.estimate_censoring(np.ones(len(data), bool))
    if censoring.support < MIN_SUPPORT:
        names = quoted(task.names[index] for index in censoring.predictors)
        message = (
            f"The length of follow-up depends on {names}, and about {1 - censoring.support:.0%} of the rows "
            f"had little or no chance of being followed to {data.follow_up.horizon:g}. The fit and its "
            "scores describe the others, and predictions for such patients are extrapolated. An earlier "
            "horizon would include more of them."
        )
        yield Finding("short_follow_up", "warn", None, message)
