"""The final models, unchanged, scored on a second table under the first one's definitions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from superlearner_core.arrays import Bools, Floats
from superlearner_core.data.columns.conform import match_names
from superlearner_core.data.columns.spelling import spell
from superlearner_core.data.roles import Condition, Roles, select_values
from superlearner_core.data.table import Mismatch, Table, as_table, conform
from superlearner_core.data.task import Task, build_task, list_event_values, list_status_values
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.metalearners import mix
from superlearner_core.ensemble.results import DISCRETE, SUPER_LEARNER, Results, Scored
from superlearner_core.ensemble.scheduler import Cancelled
from superlearner_core.errors import InputError
from superlearner_core.evaluation.training_overlap import find_training_rows
from superlearner_core.evaluation.validation_answers import NO_ANSWERS, ValidationAnswers
from superlearner_core.evaluation.validation_values import apply_value_answers
from superlearner_core.metrics.classes import mean_class_auc
from superlearner_core.metrics.estimates import Estimate, HeldOut


@dataclass(frozen=True, eq=False)
class Cohort:
    """The second table, read as the first was."""

    task: Task
    y: Floats
    # Which of the task's rows are scored.
    kept: Bools
    left_out: tuple[tuple[str, int], ...]
    mismatches: tuple[Mismatch, ...]
    answers: ValidationAnswers


@dataclass(frozen=True, eq=False)
class External(Scored):
    """Predictions for each scored row of `cohort`, in file order."""

    cohort: Cohort


def validate(
    results: Results,
    table: Table | pd.DataFrame,
    progress: Progress | None = None,
    answers: ValidationAnswers = NO_ANSWERS,
) -> External:
    """Score the final models on other patients. Nothing is fitted, so the intervals are not widened."""
    cohort = second_cohort(results, as_table(table), answers)
    data, kept = cohort.task.data, cohort.kept
    predicted = {}
    for name, learner in {**results.model.learners, **results.reference_models}.items():
        if progress and progress.cancelled:
            raise Cancelled
        predicted[name] = learner.predict(data.x[kept])
    members = {name: predicted[name] for name in results.learners}
    mixed = mix(results.model.weights, np.array(list(members.values())))
    ensembles = {
        SUPER_LEARNER: np.minimum(mixed, 1) if results.outcome.classes else mixed,
        DISCRETE: members[results.learners[int(results.risks.argmin())]],
    }
    return External(
        outcome=results.outcome,
        held_out=HeldOut(
            cohort.y[kept], data.weights_in(kept)[kept], data.patients[kept], np.zeros(kept.sum(), int)
        ),
        predictions=ensembles | members,
        references={name: predicted[name] for name in results.reference_models},
        labels=results.labels,
        loss=results.loss,
        cohort=cohort,
    )


def compare_mean_aucs(
    results: Results, external: External, name: str
) -> tuple[Estimate, Estimate, list[str]]:
    """Model `name`'s mean AUC in the first and the second table, and the classes that both means cover.

    Patients of any other class are left out, since they would change what "the rest" is in one table only.
    """
    tables = results, external
    first_codes, second_codes = (scored.held_out.y[scored.held_out.weights > 0] for scored in tables)
    codes = np.intersect1d(first_codes, second_codes)
    estimates = []
    for scored in tables:
        is_shared = np.isin(scored.held_out.y, codes)
        estimates.append(mean_class_auc(scored.held_out.subset(is_shared), scored.predicted(name)[is_shared]))
    return estimates[0], estimates[1], [results.outcome.classes[int(code)] for code in codes]


def second_cohort(results: Results, table: Table, answers: ValidationAnswers = NO_ANSWERS) -> Cohort:
    """Raises `InputError` if the table cannot be scored: `UnansweredQuestions` if an answer would do."""
    first = results.task
    table, mismatches, other_units = _conformed(first, table)
    table = apply_value_answers(first, table, mismatches, other_units, answers)
    mismatches = [mismatch for mismatch in mismatches if not mismatch.suspected_codes]
    try:
        task = build_task(table, _roles_for(first, table))
    except InputError as error:
        causes = [m.message for m in mismatches if m.column not in first.names]
        raise InputError(" ".join([str(error), *causes])) from None
    y = task.data.y
    if first.outcome.kind == "multiclass":
        # The task numbers only the classes that this table has.
        y = task.frame[first.roles.outcome].cat.codes.to_numpy(float)
    training_rows = find_training_rows(results, task, y, answers.same_patients)
    kept = ~np.any(list(training_rows.values()), axis=0)
    if not task.data.reach_horizon(np.flatnonzero(kept)):
        raise InputError("Apart from training rows, nobody in this table was followed to the horizon.")
    excluded = [(reason, int(rows.sum())) for reason, rows in training_rows.items() if rows.any()]
    return Cohort(task, y, kept, (*task.left_out, *excluded), tuple(mismatches), answers)


def _conformed(first: Task, table: Table) -> tuple[Table, list[Mismatch], dict[str, str]]:
    """The table under the training columns' names, and in their types and levels where those matter.

    Also what did not fit, and by column any unit in the cells that is not the training table's.
    """
    roles, trained = first.roles, dict(first.table.columns)
    if first.outcome.kind == "multiclass":
        trained[roles.outcome] = trained[roles.outcome].model_copy(update={"levels": first.outcome.classes})
    others = [name for name in (roles.time, roles.weights, *(c.column for c in roles.where)) if name]
    needed = list(dict.fromkeys([*first.names, roles.outcome, *others, *filter(None, [roles.group])]))
    ours = dict(zip(match_names(needed, table.columns), needed, strict=True))
    # IDs, and the levels of a column such as the site, are expected to be new.
    typed = [name for name in others if not trained[name].levels or trained[name].ordered]
    columns = {name: trained[name] for name in (*first.names, roles.outcome, *typed)}
    units = {ours[name]: table.columns[name].unit for name in ours if ours[name] in columns}
    other_units = {
        name: unit
        for name, unit in units.items()
        if unit and columns[name].unit and unit.casefold() != columns[name].unit.casefold()
    }
    # `conform` refuses another unit outright. Here it is a question, which a conversion answers.
    columns |= {name: columns[name].model_copy(update={"unit": unit}) for name, unit in other_units.items()}
    values, mismatches = conform(table, list(columns.values()))
    frame = table.frame.rename(columns=ours)
    frame[list(values)] = values
    for name in first.names:
        if values[name].isna().all() and name not in [mismatch.column for mismatch in mismatches]:
            message = f'"{name}" is empty, so every row was given the value that stands in for missing.'
            mismatches.append(Mismatch(column=name, count=len(frame), message=message))
    conformed = replace(
        table,
        frame=frame,
        columns={ours.get(name, name): column for name, column in table.columns.items()} | columns,
        raw=table.raw.rename(columns=ours),
        labels={ours.get(name, name): labels for name, labels in table.labels.items()},
    )
    return conformed, mismatches, other_units


def _roles_for(first: Task, table: Table) -> Roles:
    """The training roles, with what the first table settled written out, so that this one settles nothing."""
    roles, event = first.roles, []
    if first.outcome.has_event and not roles.cut:
        trained = roles.event or list_event_values(first)
        # Left in, absent values make `build_task` say which the table has in their place.
        event = _present(table, roles.outcome, trained) or list(trained)
    elif (
        first.outcome.kind == "multiclass"
        and len(classes := _present(table, roles.outcome, first.outcome.classes)) == 2
    ):
        # `build_task` takes two classes as yes/no and needs an event. `second_cohort` ignores it.
        event = classes[:1]
    statuses = {
        field: tuple(_present(table, roles.outcome, (*getattr(roles, field), *values)))
        for field, values in list_status_values(first).items()
    }
    settled = statuses | {
        "kind": first.outcome.kind,
        "event": tuple(event),
        "predictors": tuple(first.names),
        "where": tuple(_applicable(condition, table) for condition in roles.where),
    }
    return roles.model_copy(
        update=settled | {"exclude": (), "categorical": (), "columns": {}, "fold_column": None}
    )


def _applicable(condition: Condition, table: Table) -> Condition:
    """A restriction may name values that this table lacks. In the first table that was a slip."""
    if condition.comparison not in ("=", "!="):
        return condition
    if present := _present(table, condition.column, condition.values):
        return condition.model_copy(update={"values": tuple(present)})
    if condition.comparison == "=":
        raise InputError(f"The model was built for rows with {condition}, and this table has none.")
    every = tuple(map(spell, table.frame[condition.column].dropna().unique()))
    return condition.model_copy(update={"comparison": "=", "values": every})


def _present(table: Table, column: str, values: Sequence[str]) -> list[str]:
    """Those of `values` that `column` holds, in its own spelling."""
    return list(dict.fromkeys(map(spell, select_values(table, column, values))))
