"""Whether there are enough patients and events for the predictors."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from superlearner_core.data.checks.findings import Finding
from superlearner_core.data.columns.spelling import counted
from superlearner_core.data.task import Task
from superlearner_core.metrics.sample_size import binary_sample_size, continuous_sample_size

PER_PARAMETER = 10


def too_few(task: Task) -> Iterator[Finding]:
    """Patients are counted, not rows. No setting adds patients, so these findings have no remedy."""
    data, parameters = task.data, _parameters(task)
    y, patients = data.y[data.known], data.patients[data.known]
    total = len(np.unique(patients))
    if data.classes:
        counts = [len(np.unique(patients[y == code])) for code in range(data.classes)]
        fewest = min(counts)
        who = f'The rarest outcome, "{task.outcome.classes[counts.index(fewest)]}", has'
    else:
        fewest, who = total, "The table has"
    if fewest < PER_PARAMETER * parameters:
        message = (
            f"{who} {counted(fewest, 'patient')} for {counted(parameters, 'parameter')}: "
            f"{math.floor(10 * fewest / parameters) / 10:g} for each, "
            f"where {PER_PARAMETER} is a common minimum. "
            "Choose fewer predictors on clinical grounds, or favour penalised learners such as the lasso."
        )
        yield Finding("events_per_parameter", "warn", None, message)
    if not fewest:
        return

    if data.classes:
        # Each pair of classes is a yes/no problem among its own share of the patients.
        shares = (np.bincount(y.astype(int)) / len(y)).tolist()
        sizes = [(binary_sample_size(parameters, a / (a + b)), a + b) for a, b in combinations(shares, 2)]
        size, share = max(sizes, key=lambda pair: pair[0].patients / pair[1])
    else:
        size, share = continuous_sample_size(parameters), 1.0
    if total < (needed := round(size.patients / share)):
        message = (
            f"By Riley's criteria a regression with {counted(parameters, 'parameter')} needs about "
            f"{needed:,} patients {size.aim}, and there are {total:,} with a known outcome. "
            f"This assumes an R² of {size.assumed_r_squared:g}; a stronger signal needs fewer, "
            "and flexible learners need more."
        )
        yield Finding("sample_size", "note", None, message)


def _parameters(task: Task) -> int:
    """One for a number, and for a category one fewer than its levels among the analysed rows."""
    many = task.data.x[:, task.data.levels > 2].T
    extra = sum(max(len(np.unique(codes[~np.isnan(codes)])) - 2, 0) for codes in many)
    return len(task.predictors) + extra
