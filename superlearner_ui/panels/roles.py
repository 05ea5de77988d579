"""Choosing the predictors and the rows."""

from typing import Any, get_args

import streamlit as st

from superlearner_core.data.columns.patient_levels import find_patient_identifiers
from superlearner_core.data.columns.spelling import spell
from superlearner_core.data.roles import Comparison, Condition
from superlearner_core.data.task import Task, usable_predictors
from superlearner_core.data.user_input import parse_number
from superlearner_core.errors import InputError
from superlearner_core.reporting.cohort import describe_unused_columns
from superlearner_ui.widgets.inputs import bound, guarded, setting
from superlearner_ui.widgets.text import footnote
from superlearner_ui.workspace import Workspace

ORDERINGS = {">=": "at least", ">": "above", "<=": "at most", "<": "below"}
_MOST_CHIPS = 80
_MAX_UNFOLDED_CHARACTERS = 600
# No column has an empty name.
_UNSET = ""
ROLES = ("outcome", "time", "group", "weights", "fold_column")


def predictor_choice(work: Workspace) -> None:
    table, taken = work.typed, {work.chosen(role) for role in ROLES}
    taken |= find_patient_identifiers(table.frame, table.columns, work.chosen("group")) - {
        *(work.chosen("predictors") or ())
    }
    options = [
        name for name, c in table.columns.items() if c.type not in ("id", "text") and name not in taken
    ]
    listed = work.chosen("predictors")
    wanted = usable_predictors(table, work.chosen("group")) if listed is None else listed
    allowed = set(options) - set(work.chosen("exclude"))
    chosen = [name for name in wanted if name in allowed]

    def store(names: list[str]) -> None:
        work.choose(
            predictors=tuple(names), exclude=tuple(n for n in work.chosen("exclude") if n not in names)
        )

    if len(options) > _MOST_CHIPS and bound(
        st.toggle,
        "Use every usable column",
        "all",
        listed is None,
        lambda on: work.choose(predictors=None if on else ()),
    ):
        setting(st.multiselect, f"Predictors: {len(chosen):,}. Leave out", "exclude", options=options)
    else:
        label = f"Predictors ({len(chosen)}): only what is known when the prediction is made"
        bound(st.multiselect, label, "predictors", chosen, store, options=options, wrap=True)


def show_unused_columns(work: Workspace, task: Task) -> None:
    sentences = work.memo.get(("unused", task), lambda: describe_unused_columns(task))
    is_long = sum(map(len, sentences)) > _MAX_UNFOLDED_CHARACTERS
    with st.expander("Columns that are not used") if is_long else st.container(gap="xxsmall"):
        for sentence in sentences:
            footnote(sentence)


def patient_choices(work: Workspace) -> None:
    names = [name for name in work.typed.columns if name != work.chosen("outcome")]
    left, right = st.columns([2, 3])
    with left:
        hint = "Needed when a patient has several rows, such as eyes or visits. They stay in one fold."
        column_choice(
            work, "Patient ID (optional)", "group", names, unset_label="Each row is a patient", help=hint
        )
    with right:
        ways = {False: "Fill them in, inside each fold", True: "Use complete rows only"}
        setting(
            st.radio,
            "Missing predictor values",
            "complete_cases",
            options=list(ways),
            format_func=ways.get,
            horizontal=True,
        )
    with st.expander(
        "Restrict or weight the rows",
        expanded=any(work.chosen(n) for n in ("where", "weights", "drop_duplicates")),
    ):
        _restrictions(work)
        setting(st.checkbox, "Leave out exact copies of a row", "drop_duplicates")
        numeric = [name for name in names if work.typed.columns[name].type in ("numeric", "binary")]
        hint = "Sampling weights, for example. They are used in fitting and in every table."
        column_choice(
            work, "Observation weights", "weights", numeric, unset_label="None", help=hint, width=360
        )


def give_role(work: Workspace, role: str, name: str | None) -> None:
    """A column that takes a role stops being a predictor."""
    listed = work.chosen("predictors")
    work.choose(
        **{role: name},
        predictors=listed and tuple(other for other in listed if other != name),
        exclude=tuple(other for other in work.chosen("exclude") if other != name) or None,
    )


def column_choice(
    work: Workspace,
    label: str,
    role: str,
    names: list[str],
    store: Any = None,
    unset_label: str = "",
    **options: Any,
) -> None:
    """A role with an `unset_label` is optional. It is unset by that entry, and never by pressing Escape."""

    def labelled(name: str) -> str:
        if name == _UNSET:
            return unset_label
        described = work.typed.columns[name].label
        return f"{name} ({described})" if described and described != name else name

    value = work.chosen(role) if work.chosen(role) in names else _UNSET if unset_label else None
    store = store or (lambda name: give_role(work, role, name or None))
    bound(
        st.selectbox,
        label,
        f"role.{role}",
        value,
        lambda name: name is None or store(name),
        options=[_UNSET, *names] if unset_label else names,
        format_func=labelled,
        # Only a list with no default can be emptied.
        index=None if value is None else 0,
        **options,
    )


def _restrictions(work: Workspace) -> None:
    table, where = work.typed, work.chosen("where")

    def remove(condition: Condition) -> None:
        work.choose(where=tuple(other for other in work.chosen("where") if other != condition))

    for condition in dict.fromkeys(where):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"Only rows where {condition}")
            st.button(
                "Remove", f"where.{condition}", on_click=guarded(remove), args=(condition,), type="tertiary"
            )

    def add(name: str, comparison: Comparison, values: list[str]) -> None:
        if not all(values) or not values:
            raise InputError("Give the value that the rows are compared with.")
        if table.columns[name].type == "numeric":
            values = [spell(parse_number(value)) for value in values]
        condition = Condition(column=name, comparison=comparison, values=tuple(values))
        condition.holds(table)
        work.choose(where=(*where, condition))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Keep only rows where", list(table.columns), None, width=260)
        if name is None:
            return
        levels = table.columns[name].levels
        words = {"=": "is", "!=": "is not"} | (
            {} if levels else {key: f"is {w}" for key, w in ORDERINGS.items()}
        )
        options = [comparison for comparison in get_args(Comparison) if comparison in words]
        comparison = st.selectbox("Comparison", options, format_func=words.__getitem__, width=160)
        values = (
            st.multiselect("Values", levels, width=300)
            if levels
            else [st.text_input("Value", width=160).strip()]
        )
        # Not a callback, whose arguments would lack a value that was typed just before the click.
        if st.button("Add restriction"):
            guarded(add)(name, comparison, values)
            st.rerun()
