"""A form for one patient, built from a model's predictors."""

import datetime
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from superlearner_core.data.table import Column
from superlearner_core.ensemble.model import PortableModel, value_words
from superlearner_ui.sessions import get_session_state
from superlearner_ui.widgets.inputs import bound, guarded, viewing
from superlearner_ui.widgets.number_input import NumberInput
from superlearner_ui.widgets.text import footnote

_FIELDS_AT_ONCE = 24
_DATES: dict[str, Any] = {
    "min_value": datetime.date.min,
    "max_value": datetime.date.max,
    "format": "YYYY-MM-DD",
}


@dataclass(eq=False)
class Entries:
    """What has been typed. It carries over between runs on one table, where a predictor is read alike."""

    values: dict[tuple[object, ...], Any] = field(default_factory=dict)
    # Raised to make new widgets. Setting the old ones would undo what is being typed in the next field.
    edition: int = 0
    # The table or model file that the values were typed for.
    source: object = None

    def follow(self, source: object) -> None:
        """Elsewhere a column of the same name may mean something else, or have other units."""
        if source is not self.source:
            self.clear()
            self.source = source

    def of(self, portable: PortableModel) -> dict[str, Any]:
        given = {column.name: self.values.get(_identity(column)) for column in portable.predictors}
        return {name: value for name, value in given.items() if value is not None}

    def clear(self) -> None:
        self.values, self.edition = {}, self.edition + 1

    def fill_blanks(self, portable: PortableModel) -> None:
        given = self.of(portable)
        for column, typical in zip(portable.predictors, portable.experience.typical, strict=True):
            if column.name not in given and not np.isnan(typical):
                value: object = float(typical) if column.type == "numeric" else value_words(column, typical)
                self.values[_identity(column)] = (
                    datetime.date.fromisoformat(str(value)) if column.type == "date" else value
                )
        self.edition += 1


def patient_form(portable: PortableModel, entries: Entries) -> None:
    with st.container(horizontal=True):
        st.button("Fill blanks with typical values", on_click=guarded(entries.fill_blanks), args=(portable,))
        st.button(
            "Clear",
            on_click=guarded(entries.clear, independent=True),
            type="tertiary",
            icon=":material/backspace:",
        )
    positions = _on_show(portable)
    for start in range(0, len(positions), 3):
        cells = st.columns(3, gap="xsmall", vertical_alignment="bottom")
        for cell, position in zip(cells, positions[start : start + 3], strict=False):
            with cell, st.container(gap=None):
                _field(portable, position, entries)


def _on_show(portable: PortableModel) -> list[int]:
    """All the predictors; or, of many, one page of those whose names match a search."""
    columns = portable.predictors
    if len(columns) <= _FIELDS_AT_ONCE:
        return list(range(len(columns)))
    search, pager = st.columns([3, 2], gap="xsmall")
    with search:
        wanted = viewing(st.text_input, "Find a predictor", "patient.search", "").strip().casefold()
    found = [
        n for n, column in enumerate(columns) if wanted in f"{column.name} {column.label or ''}".casefold()
    ]
    if not found:
        st.caption("No predictor has that in its name.")
        return []
    with pager:
        start = viewing(
            st.selectbox,
            "Predictors shown",
            "patient.page",
            0,
            options=list(range(0, len(found), _FIELDS_AT_ONCE)),
            format_func=lambda n: f"{n + 1:,} to {min(n + _FIELDS_AT_ONCE, len(found)):,} of {len(found):,}",
        )
    return found[start : start + _FIELDS_AT_ONCE]


def _field(portable: PortableModel, position: int, entries: Entries) -> None:
    column, known = portable.predictors[position], portable.experience
    identity = _identity(column)
    key = f"patient.{entries.edition}.{hash(identity)}"
    footnote(column.name + f": {column.label}" * bool(column.label) + f" ({column.unit})" * bool(column.unit))
    # A label is Markdown even when it is hidden, so a screen reader gets only the name's letters and digits.
    label = " ".join(re.findall(r"[^\W_]+", column.name)) or f"Predictor {position + 1}"
    value, options = entries.values.get(identity), dict[str, Any](label_visibility="collapsed")

    def store(new: object) -> None:
        entries.values[identity] = new

    if not column.levels and column.type != "date":
        low, high = known.lowest[position], known.highest[position]
        span = "" if np.isnan(low) else f"{low:.6g} to {high:.6g}"
        bound(
            NumberInput(optional=True),
            label,
            key,
            value,
            store,
            independent=True,
            placeholder=span,
            **options,
        )
        return
    # Not as the widget's default, because only a widget whose default is empty can be emptied again.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    options |= {"key": key, "on_change": guarded(lambda: store(get_session_state()[key]), independent=True)}
    if column.levels:
        st.selectbox(label, column.levels, None, placeholder="", **options)
    else:
        st.date_input(label, None, **_DATES | options)


def _identity(column: Column) -> tuple[object, ...]:
    return column.name, column.type, column.levels, column.unit
