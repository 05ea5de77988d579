"""How each row's follow-up ended: in the event, in a competing event, or in censoring."""

from typing import Literal

import pandas as pd

from superlearner_core.arrays import Bools
from superlearner_core.data.columns.spelling import level_key, spell
from superlearner_core.data.event_labels import (
    is_censored_label,
    is_censoring_flag,
    is_event_label,
    list_values,
)
from superlearner_core.data.roles import Roles, matching_levels
from superlearner_core.data.table import Table
from superlearner_core.errors import InputError, quoted

type Status = Literal["event", "competing", "censored"]

# A column with more values is a measurement that was cut, and not a status.
MAX_STATUS_VALUES = 20


def find_competing_rows(table: Table, roles: Roles, rows: Bools, event: Bools) -> Bools:
    """Which of `rows` ended in a competing event; `event` marks those that ended in the event itself.

    Raises `InputError` if a status value is marked twice, or if its meaning is not plain.
    """
    name, cells = roles.outcome, table.frame[roles.outcome][rows]
    competing, censored = (
        [spell(level) for level in matching_levels(table, name, values)]
        for values in (roles.competing, roles.censored)
    )
    events = list_values(cells[event])
    if repeated := sorted({*competing} & {*censored} | {*competing, *censored} & {*events}):
        raise InputError(
            f'In "{name}", {quoted(repeated)} is marked twice. '
            "Give each value to only one of --event, --competing and --censored."
        )
    statuses = classify_statuses(name, events, list_values(cells[~event]), competing, censored)
    if unclear := [value for value, status in statuses.items() if status is None]:
        raise InputError(
            f'In "{name}", the meaning of {quoted(unclear)} is not clear. Say which values are a '
            "competing event, after which the event can no longer happen (--competing), and which mean "
            "that follow-up ended with no event (--censored)."
        )
    return _match_values(cells, [value for value, status in statuses.items() if status == "competing"])


def classify_statuses(
    name: str, events: list[str], others: list[str], competing: list[str], censored: list[str]
) -> dict[str, Status | None]:
    """The status of each of the values `others`, which are not the event; None where the user must say.

    `competing` and `censored` are the values that the user has marked.
    """
    marked: dict[str, Status] = {value: "censored" for value in others if is_censored_label(value)}
    marked |= dict.fromkeys(censored, "censored") | dict.fromkeys(competing, "competing")  # type: ignore[arg-type]
    default: Status | None = None
    if competing and censored:
        default = None
    elif (
        competing
        or len(others) > MAX_STATUS_VALUES
        or (is_censoring_flag(name, events + others) and not any(map(_is_true, events)))
    ):
        default = "censored"
    elif marked:
        default = "competing"
    elif len(others) == 1 and not is_event_label(others[0]):
        default = "censored"
    return {value: marked.get(value, default) for value in others}


def _is_true(value: str) -> bool:
    return level_key(value) not in ("0", "no", "n", "false")


def _match_values(cells: pd.Series, values: list[str]) -> Bools:
    return cells.isin([level for level in cells.unique() if spell(level) in values]).to_numpy()
