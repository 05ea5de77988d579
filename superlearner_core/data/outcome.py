"""What is predicted: its kind, its event, and its values as numbers."""

from dataclasses import dataclass

import pandas as pd

from superlearner_core.arrays import Bools, Floats
from superlearner_core.data.columns.spelling import spell
from superlearner_core.data.event_labels import infer_unmarked_event, list_values
from superlearner_core.data.roles import Condition, Kind, Roles, matching_levels
from superlearner_core.data.table import Table
from superlearner_core.errors import InputError, quoted

MOST_CLASSES = 20


@dataclass(frozen=True)
class Outcome:
    """The outcome in the user's words. For two classes, `classes` is (no event, event)."""

    name: str
    kind: Kind
    classes: tuple[str, ...] = ()
    # What counts as the event, such as `chd = 1` or `status = dead by 180 (days)`; else the name.
    label: str = ""

    @property
    def has_event(self) -> bool:
        return self.kind in ("binary", "survival")


def define_outcome(table: Table, roles: Roles, rows: Bools) -> tuple[Outcome, Floats]:
    """The outcome, and its value in each of `rows`: a number, a class code, or 1 for the event."""
    name, kind = roles.outcome, outcome_kind(table, roles)
    cells = table.frame[name][rows]
    # Where nobody was censored every status is the event, and the times alone tell patients apart.
    timed_event = kind == "survival" and bool(roles.event or roles.cut)
    if cells.nunique() < 2 and not timed_event:
        raise InputError(
            f'"{name}" has the same value in every row with a known outcome, so there is nothing to predict.'
        )
    if kind == "continuous":
        return Outcome(name, kind, label=name), table.numbers(name)[rows]
    if kind == "multiclass":
        present = cells.cat.remove_unused_categories().cat
        if len(present.categories) > MOST_CLASSES:
            raise InputError(
                f'"{name}" has {len(present.categories)} classes, and the limit is {MOST_CLASSES}. '
                "Say which values are the event, or predict it as a number."
            )
        if len(present.categories) > 2:
            return Outcome(name, kind, tuple(present.categories), name), present.codes.to_numpy(float)
        kind = "binary"

    if roles.cut:
        event = Condition.model_validate(roles.cut).model_copy(update={"column": name})
        happened = event.holds(table)[rows]
        yes = f"{event.comparison} {event.values[0]}"
        no, label = f"not {yes}", str(event)
    else:
        levels = matching_levels(table, name, roles.event or [_infer_event(roles, cells)])
        happened = cells.isin(levels).to_numpy()
        others = cells[~happened].drop_duplicates().sort_values()
        yes = " or ".join(map(spell, levels))
        no = " or ".join(map(spell, others)) if len(others) <= 3 else f"not {yes}"
        label = f"{name} = {yes}"
    if (happened.all() and not timed_event) or not happened.any():
        raise InputError(f"{'Every' if happened.any() else 'No'} row has {label}. Choose another event.")
    if kind == "survival":
        by = f"by {roles.horizon:g}"
        no, yes, label = f"no event {by}", f"event {by}", f"{label} {by} ({roles.time})"
    return Outcome(name, kind, (no, yes), label), happened.astype(float)


def outcome_kind(table: Table, roles: Roles) -> Kind:
    if roles.time:
        return "survival"
    if roles.event or roles.cut:
        return "binary"
    kinds: dict[str, Kind] = {"binary": "binary", "categorical": "multiclass", "numeric": "continuous"}
    column_type = table.columns[roles.outcome].type
    if column_type not in kinds:
        raise InputError(
            f'"{roles.outcome}" was read as {column_type}, which cannot be predicted. '
            "Choose another outcome, or change the column's type."
        )
    return roles.kind or kinds[column_type]


def _infer_event(roles: Roles, cells: pd.Series) -> str:
    name = roles.outcome
    if (
        event := infer_unmarked_event(name, cells, bool(roles.time), roles.competing + roles.censored)
    ) is None:
        raise InputError(
            f'"{name}" has the values {quoted(list_values(cells))}. '
            "Say which of them are the event (--event)."
        )
    return event
