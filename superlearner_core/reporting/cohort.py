"""Who is analysed, as sentences and sheets."""

import numpy as np

from superlearner_core.data.cohort import baseline_table, cohort_flow, missingness
from superlearner_core.data.columns.spelling import counted
from superlearner_core.data.observations import FollowUp
from superlearner_core.data.task import Task, count_copied_rows, list_status_values
from superlearner_core.data.unused_columns import find_informative_predictors, find_unused_columns
from superlearner_core.errors import joined, quoted
from superlearner_core.evaluation.small_groups import (
    FEWEST_SHOWN,
    shareable_baseline,
    shareable_missingness,
    without_ids,
)
from superlearner_core.metrics.incidence import estimate_incidence
from superlearner_core.reporting.numbers import decimals, percent, significant
from superlearner_core.reporting.sheets import Sheet


def task_sentence(task: Task) -> str:
    data, outcome = task.data, task.outcome
    mean = float(np.average(data.y, weights=data.weights))
    if data.follow_up:
        detail = _describe_follow_up(task, data.follow_up)
    elif outcome.kind == "binary":
        detail = f"{data.y.sum():,.0f} events ({'weighted, ' * bool(task.roles.weights)}{percent(mean)})"
    else:
        detail = f"{data.classes} classes" if data.classes else f"a mean of {significant(mean)}"
    return (
        f'Predicting "{outcome.label}" from {predictors_phrase(task)} in {rows_phrase(task)}, with {detail}.'
    )


def get_incidence_estimator(task: Task) -> str:
    follow_up = task.data.follow_up
    return "Aalen-Johansen" if follow_up and (follow_up.observed != follow_up.event).any() else "Kaplan-Meier"


def describe_competing_values(task: Task) -> str:
    """The status values that are competing events, quoted; empty if there are none."""
    return quoted(list_status_values(task)["competing"])


def describe_unused_columns(task: Task) -> list[str]:
    """A sentence for each reason why columns play no part in the fit. It names every such column."""
    return [
        f"Not used ({reason}): {quoted(names, len(names))}."
        for reason, names in find_unused_columns(task).items()
    ]


def _describe_follow_up(task: Task, follow_up: FollowUp) -> str:
    data, competing = task.data, follow_up.observed & ~follow_up.event
    horizon, estimator = np.array([follow_up.horizon]), get_incidence_estimator(task)
    curve = estimate_incidence(
        follow_up.time, follow_up.event, competing, data.weights, data.patients, horizon
    )
    counts = [f"{data.y.sum():,.0f} events", f"{(~data.known).sum():,} censored earlier"]
    if competing.any():
        competing_count = int(follow_up.competing_by_horizon.sum())
        counts.insert(1, f"{counted(competing_count, 'competing event')} ({describe_competing_values(task)})")
    return f"{joined(counts)}, {'an' if competing.any() else 'a'} {estimator} risk of {curve.risk[0]:.1%}"


def rows_phrase(task: Task) -> str:
    rows = f"{len(task.rows):,} rows"
    if task.roles.group:
        rows += f" of {task.patient_count + count_copied_rows(task):,} patients"
    if left_out := sum(count for _, count in task.left_out):
        rows += f" ({left_out:,} more left out)"
    return rows


def predictors_phrase(task: Task) -> str:
    return counted(int(find_informative_predictors(task).sum()), "predictor")


def flow_sheet(task: Task, shareable: bool = False) -> Sheet:
    frame = cohort_flow(task)
    if shareable:
        frame["Step"] = [without_ids(task, step) for step in frame["Step"]]
    return Sheet("Cohort flow", frame)


def baseline_sheet(task: Task, shareable: bool = False) -> Sheet:
    note = "A standardised difference compares the outcome groups: 0.2 is small and 0.8 large."
    if shareable:
        note += (
            f" Any level with fewer than {FEWEST_SHOWN} patients is pooled, and any summary of so few is "
            "withheld along with its total."
        )
    frame = shareable_baseline(task) if shareable else baseline_table(task)
    return Sheet("Baseline table", frame, {"Standardised difference": decimals}, note)


def missingness_sheet(task: Task, shareable: bool = False) -> Sheet:
    frame = shareable_missingness(task) if shareable else missingness(task)
    note = "Missing values are filled in inside each fold, and being missing is itself a predictor."
    return Sheet("Missing values", frame, dict.fromkeys(frame.columns[2:], "{:.1f}".format), note)
