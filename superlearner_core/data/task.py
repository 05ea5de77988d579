"""A table and the user's roles become a task: the rows analysed, as numbers, with their names kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.data.columns.patient_levels import find_patient_identifiers
from superlearner_core.data.copies import merge_copies
from superlearner_core.data.event_labels import find_unknown_values, list_values
from superlearner_core.data.follow_up import find_competing_rows
from superlearner_core.data.observations import FollowUp, Observations
from superlearner_core.data.outcome import Outcome, define_outcome
from superlearner_core.data.roles import Roles
from superlearner_core.data.table import Column, Table, level_key, require_columns
from superlearner_core.errors import InputError, quoted


@dataclass(frozen=True, eq=False)
class Task:
    # The table under the roles' column rules, and as it was given. Other roles start from the second.
    table: Table
    source: Table
    roles: Roles
    outcome: Outcome
    predictors: tuple[Column, ...]
    # The position in the table of each analysed row.
    rows: Ints
    # Why the other rows were left out, with how many. Each row is counted under its first reason.
    left_out: tuple[tuple[str, int], ...]
    data: Observations

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.predictors]

    @property
    def frame(self) -> pd.DataFrame:
        """The analysed rows, with all of the table's columns."""
        return self.table.frame.iloc[self.rows].reset_index(drop=True)

    @property
    def patient_count(self) -> int:
        return int(self.data.patients.max()) + 1


def build_task(table: Table, roles: Roles) -> Task:
    require_columns(table, [*roles.reserved(), *(roles.predictors or ()), *roles.exclude])
    source, table = table, roles.typed(table)
    predictors = _predictors(table, roles)
    kept, left_out = np.ones(len(table.frame), bool), []
    for reason, fails in _exclusions(table, roles, predictors):
        if count := int((kept & fails).sum()):
            left_out.append((reason, count))
            kept &= ~fails
    if not kept.any():
        reasons = "; ".join(f"{reason}: {count}" for reason, count in left_out)
        raise InputError(f"No row is left to analyse ({reasons}).")

    outcome, y = define_outcome(table, roles, kept)
    follow_up = _follow_up(table, roles, kept, y == 1)
    if follow_up:
        y = (follow_up.event & (follow_up.time <= follow_up.horizon)).astype(float)
    weights = _not_negative(table, roles.weights, kept) if roles.weights else np.ones(len(y))
    data = Observations(
        x=predictor_matrix(table.frame[kept], predictors),
        levels=np.array([len(column.levels) for column in predictors]),
        ordered=np.array([column.ordered for column in predictors]),
        y=y,
        classes=len(outcome.classes),
        weights=weights / weights.mean(),
        patients=_assign_patients(table, roles, predictors, kept),
        follow_up=follow_up,
    )
    return Task(table, source, roles, outcome, predictors, np.flatnonzero(kept), tuple(left_out), data)


def predictor_matrix(frame: pd.DataFrame, predictors: Sequence[Column]) -> Floats:
    """Typed columns as numbers: a level becomes its code and a date its day, counted from 1970."""
    x = np.empty((len(frame), len(predictors)))
    for position, column in enumerate(predictors):
        cells = frame[column.name]
        if column.type == "date":
            cells = (cells - pd.Timestamp(0)) / pd.Timedelta(days=1)
        elif column.type != "numeric":
            cells = cells.cat.codes.where(cells.notna())
        x[:, position] = cells.to_numpy(float)
    return x


def usable_predictors(table: Table, group: str | None = None) -> list[str]:
    """The columns that are predictors unless the user says otherwise: no ID, date, free text or constant."""
    identifiers = find_patient_identifiers(table.frame, table.columns, group)
    return [
        name
        for name, column in table.columns.items()
        if (column.type == "numeric" and table.frame[name].min() < table.frame[name].max())
        or (column.type in ("binary", "categorical") and table.frame[name].nunique() > 1)
        if name not in identifiers
    ]


def list_event_values(task: Task) -> list[str]:
    """The values of the outcome column that count as the event in the analysed rows."""
    data = task.data
    event = data.follow_up.event if data.follow_up else data.y == 1
    return list_values(task.table.frame[task.roles.outcome].iloc[task.rows[event]])


def list_status_values(task: Task) -> dict[str, list[str]]:
    """The outcome's values that were `competing` and `censored` in the analysed rows."""
    follow_up, cells = task.data.follow_up, task.table.frame[task.roles.outcome].iloc[task.rows]
    if follow_up is None:
        return {"competing": [], "censored": []}
    competing = follow_up.observed & ~follow_up.event
    return {"competing": list_values(cells[competing]), "censored": list_values(cells[~follow_up.observed])}


def count_copied_rows(task: Task) -> int:
    """How many rows, or with a patient ID how many IDs, were found to copy an earlier one."""
    group = task.roles.group
    distinct = task.table.frame[group].iloc[task.rows].nunique() if group else len(task.rows)
    return int(distinct) - task.patient_count


def _list_unknown_outcomes(table: Table, roles: Roles) -> list[str]:
    """The outcome's levels, such as "Unknown", that mean missing and that the user has not marked."""
    if not table.columns[roles.outcome].levels:
        return []
    marked = set(map(level_key, (*roles.event, *roles.competing, *roles.censored)))
    unknown = find_unknown_values(list_values(table.frame[roles.outcome]), timed=bool(roles.time))
    return [level for level in unknown if level_key(level) not in marked]


def _assign_patients(table: Table, roles: Roles, predictors: Sequence[Column], kept: Bools) -> Ints:
    """A code for each kept row. Rows share one if they have one patient ID, or are copies."""
    frame = table.frame[kept]
    groups = pd.factorize(frame[roles.group])[0] if roles.group else np.arange(len(frame))
    measured = [
        name for name, column in table.columns.items() if column.type != "id" and name != roles.fold_column
    ]
    return merge_copies(groups, frame[[column.name for column in predictors]], frame[measured])


def _predictors(table: Table, roles: Roles) -> tuple[Column, ...]:
    reserved = roles.reserved()
    if roles.outcome in (roles.group, roles.weights, roles.time, roles.fold_column):
        raise InputError(f'"{roles.outcome}" is the outcome, so it can have no other role.')
    if roles.predictors is None:
        names = [name for name in usable_predictors(table, roles.group) if name not in reserved]
    else:
        # A site can be a predictor in one run and give the folds in the next.
        names = [name for name in dict.fromkeys(roles.predictors) if name != roles.fold_column]
    columns = tuple(table.columns[name] for name in names if name not in roles.exclude)
    for column in columns:
        if column.name in reserved:
            raise InputError(f'"{column.name}" is {reserved[column.name]}, so it cannot be a predictor.')
        if column.type in ("id", "text"):
            raise InputError(
                f'"{column.name}" was read as {"an ID" if column.type == "id" else "free text"}. '
                "Leave it out of the predictors, or change its type to numeric or categorical."
            )
    if not columns:
        raise InputError("There is no predictor. Choose at least one column that varies between rows.")
    return columns


def _exclusions(table: Table, roles: Roles, predictors: Sequence[Column]) -> Iterator[tuple[str, Bools]]:
    frame = table.frame
    for condition in roles.where:
        yield f"does not meet {condition}", ~condition.holds(table)
    if roles.drop_duplicates:
        yield "copy of an earlier row", frame.duplicated().to_numpy()
    for name, role in reversed(roles.reserved().items()):
        yield f"no value for {role} ({name})", frame[name].isna().to_numpy()
    if unknown := _list_unknown_outcomes(table, roles):
        yield (
            f"the outcome is {quoted(unknown)} ({roles.outcome})",
            frame[roles.outcome].isin(unknown).to_numpy(),
        )
    if roles.weights:
        yield "weight of 0", table.numbers(roles.weights) == 0
    if roles.complete_cases:
        yield "a predictor is missing", frame[[c.name for c in predictors]].isna().any(axis=1).to_numpy()


def _follow_up(table: Table, roles: Roles, kept: Bools, event: Bools) -> FollowUp | None:
    if roles.time is None or roles.horizon is None:
        return None
    time = _not_negative(table, roles.time, kept)
    if roles.horizon > time.max():
        raise InputError(
            f'Nobody was followed to {roles.horizon:g}: the longest "{roles.time}" is {time.max():g}. '
            "Choose an earlier horizon."
        )
    competing = find_competing_rows(table, roles, kept, event)
    return FollowUp(time, event, roles.horizon, competing, adjusts_censoring=True)


def _not_negative(table: Table, name: str, kept: Bools) -> Floats:
    values = table.numbers(name)
    if (negative := kept & (values < 0)).any():
        raise InputError(f'"{name}" is negative in row {negative.argmax() + 1}. It must be 0 or more.')
    return values[kept]
