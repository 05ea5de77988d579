"""Choosing which of the outcome's values are the event and, with a follow-up time, what the others mean."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from superlearner_core.data.columns.spelling import counted, spell
from superlearner_core.data.event_labels import find_unknown_values, infer_unmarked_event, list_values
from superlearner_core.data.follow_up import MAX_STATUS_VALUES, Status, classify_statuses
from superlearner_core.data.roles import Condition, select_values
from superlearner_core.data.task import list_event_values
from superlearner_core.errors import InputError
from superlearner_ui.panels.roles import ORDERINGS
from superlearner_ui.widgets.inputs import bound
from superlearner_ui.widgets.number_input import NumberInput
from superlearner_ui.widgets.text import footnote
from superlearner_ui.workspace import Workspace

_STATUSES: dict[Status, str] = {"event": "Event", "competing": "Competing event", "censored": "Censored"}
_STATUS_HELP = (
    "A competing event, such as death from another cause, rules the event out. "
    "Censored means that follow-up ended with no event of either kind."
)


def show_event_choice(work: Workspace, outcome: str) -> None:
    """The event of a yes/no outcome, in the form in which it is analysed: as a cut, or as values."""
    column = work.typed.columns[outcome]
    if work.chosen("cut") and not column.levels:
        _show_cut(work)
        return
    values, events = list_values(work.typed.frame[outcome]), _get_event_values(work, outcome, timed=False)
    options = [
        value for value in values if value in events or value not in find_unknown_values(values, False)
    ]

    def store(selected: Iterable[str]) -> None:
        work.choose(event=tuple(selected), cut=None)

    if len(options) == 2 and len(events) < 2:
        bound(
            st.selectbox,
            "The event is",
            "event",
            events[0] if events else None,
            lambda value: store(events if value is None else [value]),
            options=options,
            index=0 if events else None,
            placeholder="Choose the event",
            width=260,
        )
    else:
        bound(st.multiselect, "The event is any of", "events", events, store, options=values, width=420)


def show_status_choices(work: Workspace, outcome: str) -> None:
    """A control for each value of the status column, which marks it as event, competing or censored."""
    cells = work.typed.frame[outcome]
    values = list_values(cells)
    if len(values) > MAX_STATUS_VALUES:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            show_event_choice(work, outcome)
        return
    statuses, unknown = _get_statuses(work, outcome, values), find_unknown_values(values, timed=True)
    row_counts = {spell(value): count for value, count in cells.value_counts().items()}

    def store(value: str, status: Status) -> None:
        marks = _get_statuses(work, outcome, values)
        # Of two values, making one the event makes the other its counterpart.
        marks = {value: status} if len(marks) == 2 and status == "event" else marks | {value: status}
        work.choose(
            cut=None, **{name: tuple(v for v in marks if marks[v] == name) or None for name in _STATUSES}
        )

    with st.container(gap="xsmall"):
        st.caption("How did follow-up end?", help=_STATUS_HELP, width="content")
        for index, value in enumerate(values):
            with st.container(horizontal=True, vertical_alignment="center", key=f"status-{index}"):
                bound(
                    st.segmented_control,
                    f"Meaning of status value {index + 1}",
                    f"status.{index}",
                    statuses.get(value),
                    partial(store, value),
                    options=list(_STATUSES),
                    format_func=_STATUSES.get,
                    required=True,
                    label_visibility="collapsed",
                )
                st.text(f"{outcome} = {value} ({counted(row_counts[value], 'row')})")
                if value in unknown and value not in statuses:
                    footnote("Left out: the outcome is not known.")
                elif statuses.get(value) is None:
                    st.badge("Choose one", color="red")


def _get_statuses(work: Workspace, outcome: str, values: list[str]) -> dict[str, Status | None]:
    """The status of each value that is analysed; None where the user has yet to say."""
    events = _get_event_values(work, outcome, timed=True)
    competing, censored = (_select_values(work, outcome, name) for name in ("competing", "censored"))
    unknown = set(find_unknown_values(values, timed=True)) - {*competing, *censored}
    others = [value for value in values if value not in events and value not in unknown]
    statuses = classify_statuses(outcome, events, others, competing, censored)
    if not events:
        # Any value that is not marked may yet be the event.
        return {
            value: status if value in competing + censored else None for value, status in statuses.items()
        }
    return statuses | dict.fromkeys(events, "event")


def _get_event_values(work: Workspace, outcome: str, timed: bool) -> list[str]:
    """The values that count as the event: those of the task, or of the choices while these are incomplete."""
    cells = work.typed.frame[outcome]
    values = list_values(cells)
    if work.chosen("event"):
        return _select_values(work, outcome, "event")
    try:
        if cut := work.chosen("cut"):
            condition = Condition.model_validate(cut).model_copy(update={"column": outcome})
            return list_values(cells[condition.holds(work.typed)])
        return list_event_values(work.task)
    except InputError:
        known = cells[~cells.isin(find_unknown_values(values, timed))]
        event = infer_unmarked_event(
            outcome, known, timed, (*work.chosen("competing"), *work.chosen("censored"))
        )
        return [] if event is None else [event]


def _select_values(work: Workspace, outcome: str, field: str) -> list[str]:
    """The outcome's values that the setting `field` lists, as the column spells them."""
    return [spell(value) for value in select_values(work.typed, outcome, work.chosen(field))]


def _show_cut(work: Workspace) -> None:
    def get_cut() -> tuple[str, float]:
        cut = Condition.model_validate(work.chosen("cut"))
        return cut.comparison, float(cut.values[0])

    def store(comparison: str, limit: float) -> None:
        work.choose(cut=f"{comparison}{limit:.12g}", event=None)

    comparison, limit = get_cut()
    bound(
        st.selectbox,
        "The event is a value",
        "cut.side",
        comparison,
        lambda new: store(new, get_cut()[1]),
        options=list(ORDERINGS),
        format_func=ORDERINGS.get,
        width=180,
    )
    bound(NumberInput(), "Limit", "cut.limit", limit, lambda new: store(get_cut()[0], new), width=180)
