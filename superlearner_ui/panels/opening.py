"""Bringing a table: an upload, how it was read, or an example."""

from dataclasses import replace

import streamlit as st

from superlearner_core.data.examples import EXAMPLES, Example
from superlearner_core.data.table import as_table
from superlearner_core.ensemble.settings import Settings
from superlearner_ui.table_upload import open_upload
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.inputs import guarded, take_upload
from superlearner_ui.widgets.reading import show_reading
from superlearner_ui.widgets.text import problem
from superlearner_ui.workspace import Upload, Workspace


def uploader(work: Workspace) -> None:
    take_upload(
        "Upload a table with one row per patient or visit: CSV or other text, Excel, SPSS, Stata or SAS",
        "table",
        lambda name, content: _open_new_file(work, Upload(name, content)),
    )


def example_cards(work: Workspace) -> None:
    with st.container(horizontal=True):
        for key, example in EXAMPLES.items():
            with st.container(border=True, width=225, height="stretch", gap="xsmall"):
                st.button(
                    example.title,
                    f"example.{key}",
                    on_click=guarded(_open),
                    args=(work, example),
                    width="stretch",
                    wrap=True,
                )
                st.caption(example.summary)


def reading_corrections(work: Workspace) -> None:
    if rejected := work.rejected_upload:
        if rejected.readable and work.table:
            problem(f"{rejected.name} was not opened. {rejected.problem} {work.table.name} is still in use.")
        else:
            show_reading(rejected, work.table, "rejected", lambda upload: _open_new_file(work, upload))
        with st.container(horizontal=True):
            st.button("Keep the open table", on_click=guarded(setattr), args=(work, "rejected_upload", None))
            if rejected.readable:
                st.button("Open the file anyway", on_click=guarded(open_upload), args=(work, rejected))
    elif work.upload:
        show_reading(work.upload, work.table, "read", lambda upload: open_upload(work, upload))


def _open_new_file(work: Workspace, upload: Upload) -> None:
    # A file of new patients has a workspace of its own, and may be a single row or column.
    open_upload(work, upload, require_study=work is workspace())


def _open(work: Workspace, example: Example) -> None:
    settings = Settings.of(**example.settings)
    work.upload = None
    table = replace(as_table(example.load()), name=example.title)
    work.open(table, {name: getattr(settings, name) for name in example.settings}, example.credit)
