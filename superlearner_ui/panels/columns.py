"""The table of columns, where the user corrects how each was understood."""

from dataclasses import dataclass
from typing import get_args

import pandas as pd
import streamlit as st

from superlearner_core.data.columns.spelling import counted
from superlearner_core.data.table import ColumnType, Table
from superlearner_core.data.user_input import find_unmatched_codes, parse_missing_codes
from superlearner_core.errors import quoted
from superlearner_core.reporting.overview import column_overview
from superlearner_ui.sessions import get_session_state
from superlearner_ui.widgets.inputs import bound, count_rejected_edits, guarded, viewing
from superlearner_ui.widgets.layout import uncut_widths
from superlearner_ui.widgets.text import footnote, notice
from superlearner_ui.workspace import Workspace

_MOST_LEVELS_TO_ORDER = 60
_EDITOR_STATE = "columns.editor"


def column_editor(work: Workspace) -> None:
    table = work.typed
    # Always there, so that a message does not move the editor and reset it.
    with st.container():
        _suspected_codes(work, table)
        _show_unmatched_codes(work, table)
    overview = work.memo.get(("overview", table), lambda: column_overview(table))
    key = _get_editor_key(work)
    column, name_width = st.column_config, uncut_widths(overview[["name"]]).get("name")
    st.data_editor(
        overview,
        key=key,
        on_change=guarded(_apply_edits),
        args=(work, overview, key),
        hide_index=True,
        height="content" if len(overview) <= 14 else 500,
        disabled=["name", "picture", "missing", "values", "notes"],
        column_order=[
            "name",
            "type",
            "picture",
            "missing",
            "values",
            "codes",
            "blank_is_zero",
            "verbatim",
            "notes",
        ],
        column_config={
            "name": column.TextColumn("Column", pinned=True, width=name_width),
            "type": column.SelectboxColumn("Type", options=get_args(ColumnType), required=True, width=105),
            "picture": column.BarChartColumn("Distribution", y_min=0, width=110, color="blue"),
            "missing": column.NumberColumn("Missing", format="localized"),
            "values": column.TextColumn("Values", width=230),
            "codes": column.TextColumn(
                "Also missing", help="Further values that mean missing, such as -9, 999"
            ),
            "blank_is_zero": column.CheckboxColumn(
                "Blank is 0", help="An empty cell means zero, not missing"
            ),
            "verbatim": column.CheckboxColumn(
                "As written", help="Infer no code for missing, and do not read a blank as no"
            ),
            "notes": column.TextColumn("Notes"),
        },
    )
    footnote(
        "To change a type, double-click it or press Enter on it. "
        "IDs, dates and free text are not predictors by default."
    )
    noted = [f"{column.name}: {' '.join(column.notes)}" for column in table.columns.values() if column.notes]
    if noted:
        with st.expander(f"What was tidied or noticed, in {len(noted):,} of the columns"):
            st.text("\n".join(noted[:200]))
    _level_order(work, table)


@dataclass
class _EditorState:
    """The editor lays all its edits over the data, and cannot be set. A new key drops them."""

    version: int = 0
    # The column rules after the editor's latest edit.
    rules: object = None


def _get_editor_key(work: Workspace) -> str:
    """The key changes when an edit is rejected, or when anything but the editor changes a rule."""
    state = st.session_state.setdefault(_EDITOR_STATE, _EditorState())
    if state.rules != work.chosen("columns"):
        state.version, state.rules = state.version + 1, work.chosen("columns")
    return f"columns.{id(work.typed.raw)}.{state.version}.{count_rejected_edits()}"


def _apply_edits(work: Workspace, overview: pd.DataFrame, key: str) -> None:
    session_state = get_session_state()
    for row, edits in session_state[key]["edited_rows"].items():
        name = overview["name"].iloc[int(row)]
        changes = {setting: value for setting, value in edits.items() if setting != "codes"}
        if "codes" in edits:
            changes["missing"] = parse_missing_codes(edits["codes"] or "", work.typed, name)
        work.set_rule(name, **changes)
    session_state[_EDITOR_STATE].rules = work.chosen("columns")


def _show_unmatched_codes(work: Workspace, table: Table) -> None:
    for name, codes in work.memo.get(("unmatched", table), lambda: find_unmatched_codes(table)).items():
        sentence = f'No cell of "{name}" matches {quoted(codes)}, under Also missing.'
        notice(
            "Check",
            sentence + " Separate codes with semicolons." * any("," in code for code in codes),
            "orange",
        )


def _suspected_codes(work: Workspace, table: Table) -> None:
    suspects: dict[str, list[str]] = {}
    for column in table.columns.values():
        for code in column.suspected_codes:
            suspects.setdefault(code, []).append(column.name)

    def make_missing(code: str) -> None:
        for name in suspects[code]:
            work.set_rule(name, missing=tuple(dict.fromkeys((*work.typed.columns[name].rule.missing, code))))

    for code, names in suspects.items():
        cells = sum(table.columns[name].suspected_codes[code] for name in names)
        with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
            st.badge("Check", color="orange")
            st.text(
                f"{code} looks like a code for missing, in {counted(cells, 'cell')} of {quoted(names)}.",
                width="stretch",
            )
            st.button("Treat as missing", f"code.{code}", on_click=guarded(make_missing), args=(code,))


def _level_order(work: Workspace, table: Table) -> None:
    names = [
        name for name, column in table.columns.items() if 2 < len(column.levels) <= _MOST_LEVELS_TO_ORDER
    ]
    if not names:
        return
    with st.expander("Put a category in order"):
        name = viewing(st.selectbox, "Category", "ordering", names[0], options=names, width=360)
        column = table.columns[name]
        drafts = work.view.setdefault("level_drafts", {})
        shown = drafts.get((name, column.levels), list(column.levels) if column.ordered else [])

        def store(levels: list[str]) -> None:
            drafts.clear()
            if len(levels) in (0, len(column.levels)):
                work.set_rule(name, order=tuple(levels))
            else:
                drafts[name, column.levels] = levels

        label = "Its levels, from lowest to highest"
        bound(
            st.multiselect,
            label,
            f"order.{name}",
            shown,
            store,
            options=column.levels,
            placeholder="No order",
        )
        if 0 < len(shown) < len(column.levels):
            st.caption("Pick every level to set the order, or clear them all for no order.")
        else:
            st.caption(
                "An ordered category enters the models as one score; any other as a column for each level."
            )
