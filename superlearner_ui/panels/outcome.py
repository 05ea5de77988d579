"""Choosing the outcome: its column, its kind, its event and its horizon."""

import numpy as np
import streamlit as st

from superlearner_core.data.event_labels import find_unknown_values, list_values
from superlearner_core.data.outcome import MOST_CLASSES
from superlearner_core.data.roles import Kind
from superlearner_core.ensemble.metalearners import METALEARNERS
from superlearner_core.learners.specs import parse_spec
from superlearner_core.metrics.losses import CRITERIA
from superlearner_ui.panels.event import show_event_choice, show_status_choices
from superlearner_ui.panels.roles import ROLES, column_choice, give_role
from superlearner_ui.widgets.inputs import bound, setting
from superlearner_ui.widgets.number_input import NumberInput
from superlearner_ui.workspace import Workspace

_KINDS: dict[Kind, str] = {
    "binary": "Yes or no",
    "survival": "Event by a set time",
    "multiclass": "One of several classes",
    "continuous": "A number",
}
# An accepted leak, too, was accepted for one outcome.
_OUTCOME_FIELDS = ("kind", "event", "cut", "competing", "censored", "time", "horizon", "accept")


def outcome_choice(work: Workspace) -> None:
    table, outcome = work.typed, work.chosen("outcome")
    names = [
        name for name, column in table.columns.items() if column.type in ("numeric", "binary", "categorical")
    ]
    left, right = st.columns([2, 3])
    with left:
        column_choice(
            work,
            "Outcome: what should be predicted?",
            "outcome",
            names,
            lambda name: _set_outcome(work, name),
        )
    if outcome not in names:
        return
    with right:
        kinds, kind = _kinds_for(work, outcome), _kind(work)
        # After the column is retyped, the kind that is analysed may no longer be a likely one.
        options = {
            "options": list(dict.fromkeys([*kinds, kind])),
            "format_func": _KINDS.get,
            "required": True,
        }
        bound(
            st.segmented_control, "Predict it as", "kind", kind, lambda new: _set_kind(work, new), **options
        )
    if kind == "binary":
        with st.container(horizontal=True, vertical_alignment="bottom"):
            show_event_choice(work, outcome)
    elif kind == "survival":
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _follow_up(work, outcome)
        show_status_choices(work, outcome)


def _kind(work: Workspace) -> Kind:
    if work.chosen("kind") or work.chosen("time"):
        return "survival" if work.chosen("time") else work.chosen("kind")
    return (
        "binary"
        if work.chosen("event") or work.chosen("cut")
        else _kinds_for(work, work.chosen("outcome"))[0]
    )


def _kinds_for(work: Workspace, outcome: str) -> list[Kind]:
    """The kinds that suit a column, the likeliest first."""
    column, cells = work.typed.columns[outcome], work.typed.frame[outcome]
    distinct = cells.nunique() - (len(find_unknown_values(list_values(cells), False)) if column.levels else 0)
    if column.type == "numeric":
        return ["continuous", "binary", *(["multiclass", "survival"] if distinct <= MOST_CLASSES else [])]  # type: ignore[list-item]
    return ["binary", "survival"] if distinct <= 2 else ["multiclass", "binary", "survival"]


def _set_outcome(work: Workspace, name: str) -> None:
    """Each outcome's choices are kept under its name, and return with it."""
    previous = work.chosen("outcome")
    if name == previous:
        return
    remembered = work.view.setdefault("outcome_choices", {})
    if previous:
        remembered[previous] = {field: work.choices.get(field) for field in _OUTCOME_FIELDS}
    _release_time(work)
    work.choose(**dict.fromkeys(_OUTCOME_FIELDS))
    work.choose(**{role: None for role in ROLES if work.chosen(role) == name})
    give_role(work, "outcome", name)
    choices = remembered.get(name, {})
    if choices and choices["time"] in (None, *work.typed.columns):
        work.choose(**choices)
        give_role(work, "time", choices["time"])
        _drop_unsuited(work, _kind(work))
    else:
        _set_kind(work, _kinds_for(work, name)[0])


def _set_kind(work: Workspace, kind: Kind) -> None:
    cells = work.typed.frame[work.chosen("outcome")]
    _drop_unsuited(work, kind)
    _release_time(work)
    work.choose(kind=kind, time=None, horizon=None, competing=None, censored=None)
    if kind not in ("binary", "survival"):
        work.choose(event=None, cut=None)
    elif kind == "survival":
        work.choose(cut=None)
    elif cells.dtype == float and not (work.chosen("event") or work.chosen("cut")):
        work.choose(cut=f">={max(cells.median(), cells[cells > cells.min()].min()):g}")


def _release_time(work: Workspace) -> None:
    """A follow-up time gives the outcome away, so losing its role must not make it a predictor."""
    if (time := work.chosen("time")) and time not in work.chosen("exclude"):
        work.choose(exclude=(*work.chosen("exclude"), time))


def _drop_unsuited(work: Workspace, kind: Kind) -> None:
    """Keep what still applies of the learners, the metalearner and the loss."""
    target = "binary" if kind == "survival" else kind
    if learners := work.chosen("learners"):
        twin = {"logistic": "linear"} if kind == "continuous" else {"linear": "logistic"}
        learners = [twin.get(spec, spec) for spec in learners]
        work.choose(learners=tuple(s for s in learners if target in parse_spec(s).learner.targets) or None)
    if kind not in METALEARNERS[work.chosen("metalearner")].kinds:
        work.choose(metalearner=None, cost_ratio=None)
    if not CRITERIA[work.chosen("loss")].suits(kind != "continuous"):
        work.choose(loss=None)


def _follow_up(work: Workspace, outcome: str) -> None:
    table = work.typed
    names = [name for name, column in table.columns.items() if column.type == "numeric" and name != outcome]

    def store(name: str) -> None:
        if name == work.chosen("time"):
            return
        _release_time(work)
        give_role(work, "time", name)
        horizon = float(f"{np.nanmedian(table.numbers(name)):.2g}")
        work.choose(kind="survival", horizon=horizon)

    column_choice(
        work,
        "Follow-up time",
        "time",
        names,
        store,
        help="Time to the event, or to the last contact",
        width=260,
    )
    if work.chosen("time"):
        hint = "In the units of the follow-up time. Choose a time at which many are still followed."
        setting(NumberInput(minimum=0), "By this time (horizon)", "horizon", help=hint, width=200)
