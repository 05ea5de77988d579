"""How an uploaded file was read, or why it was not, with the options that put it right."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from superlearner_core.data.reading import ReadOptions
from superlearner_core.data.reading.options import SEPARATORS
from superlearner_core.data.table import Table
from superlearner_ui.widgets.inputs import Widget, bound
from superlearner_ui.widgets.number_input import NumberInput
from superlearner_ui.widgets.text import problem
from superlearner_ui.workspace import Upload

_WESTERN = ["utf-8", "utf-16", "cp1252", "mac-roman"]
_OTHERS = ["cp1250", "cp1251", "cp1253", "cp1254", "cp1256", "gb18030", "big5", "shift_jis", "cp949"]
_MARKS = {character: word for word, character in SEPARATORS.items()} | {".": "point", "": "nothing"}


def show_reading(upload: Upload, table: Table | None, key: str, read: Callable[[Upload], object]) -> None:
    """`table` is the one in use, which is an earlier file's if this one failed. `read` tries again."""
    reading = table.reading if table and not upload.problem else None
    if upload.problem:
        problem(
            f"{upload.name} was not read. {upload.problem}"
            + (f" {table.name} is still in use." if table else "")
        )
    elif reading:
        st.text(" ".join(reading.notes))
    formats = [reading.format] if reading else ["text", "workbook"]
    if not {"text", "workbook"} & set(formats):
        return

    def option(widget: Widget, label: str, name: str, **options: Any) -> None:
        def store(value: object) -> None:
            read(replace(upload, options={**upload.options, name: value}))

        field = ReadOptions.model_fields[name]
        if field.default is None and widget is not st.segmented_control:
            found = getattr(reading.options, name) if reading else None
            options["placeholder"] = "Automatic" + ("" if found is None else f": {_spelt(found)}")
            if widget is st.selectbox:
                options["index"] = None
        if widget is st.selectbox:
            options["format_func"] = _spelt
        value = upload.options.get(name, field.default)
        bound(widget, label, f"{key}.{name}", value, store, help=field.description, width=200, **options)

    sheets = reading.sheets if reading else ()
    with (
        st.expander("Correct how the file is read", expanded=bool(upload.problem) or len(sheets) > 1),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        if "workbook" in formats:
            option(st.selectbox, "Sheet", "sheet", options=sheets, accept_new_options=not sheets)
            option(st.segmented_control, "Swapped dates", "swapped_dates", options=["repair", "keep"])
        if "text" in formats:
            option(st.selectbox, "Separator", "separator", options=list(SEPARATORS), accept_new_options=True)
            option(st.selectbox, "Encoding", "encoding", options=_WESTERN + _OTHERS, accept_new_options=True)
            option(st.selectbox, "Text is quoted with", "quote", options=['"', "'", ""])
        option(st.selectbox, "Decimal mark", "decimal", options=[".", ","])
        option(st.selectbox, "Dates", "date_order", options=["day-first", "month-first"])
        option(NumberInput(0, integer=True, optional=True), "Row with the names", "header_row")
        option(NumberInput(1, integer=True, optional=True), "First row of data", "first_row")
        option(NumberInput(0, integer=True, optional=True), "Rows to drop at the end", "footer_rows")
        option(st.checkbox, "Accept short rows", "pad_short_rows")
        if "text" in formats:
            option(st.checkbox, "Rows start with row names", "row_names")


def _spelt(value: Any) -> str:
    return _MARKS.get(value, str(value))
