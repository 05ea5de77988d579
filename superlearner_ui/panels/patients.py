"""New patients: which model predicts, one patient's answer, and a file's."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from superlearner_core.data.columns.conform import match_names
from superlearner_core.data.columns.spelling import counted
from superlearner_core.data.table import Table
from superlearner_core.ensemble.model import PortableModel
from superlearner_core.ensemble.results import SUPER_LEARNER
from superlearner_core.errors import InputError
from superlearner_core.evaluation.patients import Batch, assess_patient, portable_model, predict_table
from superlearner_core.reporting import patients as words
from superlearner_core.reporting.figures.patients import batch_figure, influences_figure
from superlearner_core.reporting.sheets import csv_bytes
from superlearner_core.saving.models import load_model
from superlearner_ui.jobs import Job
from superlearner_ui.memo import Memo
from superlearner_ui.navigation import link
from superlearner_ui.panels.cutoff import cutoff_slider
from superlearner_ui.panels.opening import reading_corrections, uploader
from superlearner_ui.panels.patient_form import Entries, patient_form
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import HALF_PAGE, show_figure, show_sheet
from superlearner_ui.widgets.flow import in_background, show_fit_status
from superlearner_ui.widgets.inputs import guarded, has_invalid_entry, take_upload, viewing
from superlearner_ui.widgets.text import footnote, lead, notice, problem
from superlearner_ui.workspace import Workspace

_FINDINGS_SHOWN = 3


@dataclass(eq=False)
class Desk:
    """What a visitor has brought to this page."""

    # A model file and its name. While there is one, it predicts instead of the run.
    opened: tuple[str, PortableModel] | None = None
    entries: Entries = field(default_factory=Entries)
    # The file of new patients is read and corrected like any other, but apart from the table in use.
    inbox: Workspace = field(default_factory=Workspace)
    jobs: dict[Hashable, Job[Any]] = field(default_factory=dict)
    memo: Memo = field(default_factory=lambda: Memo(2))


def visitors_desk() -> Desk:
    desk: Desk = workspace().view.setdefault("patients", Desk())
    return desk


def choose_model(desk: Desk) -> PortableModel:
    """The opened model file, or else the run on show. With neither, the page ends here."""
    work = workspace()
    with st.container():
        if not desk.opened and (work.run or work.fitting):
            show_fit_status(work)
    if desk.opened:
        source, portable = f"The model file {desk.opened[0]}", desk.opened[1]
        desk.entries.follow(portable)
    elif run := work.run:
        source, portable = (
            f"{run.name} on {run.analysis.task.table.name}",
            run.once(portable_model, work.cutoff),
        )
        desk.entries.follow(run.analysis.task.table.raw)
    else:
        st.info("To predict for new patients, fit a Super Learner first, or open a model that was saved.")
        _model_uploader(desk)
        link("learners" if "outcome" in work.choices else "data", "Go to ")
        st.stop()
    with st.container(horizontal=True, vertical_alignment="center"):
        footnote(f"{source}. {words.model_sentence(portable)}")
        if desk.opened and work.run:
            st.button("Use the run instead", on_click=guarded(setattr), args=(desk, "opened", None))
        with st.popover("Open a model file", icon=":material/folder_open:"):
            _model_uploader(desk)
    return portable


def show_one_patient(portable: PortableModel, desk: Desk) -> None:
    entered = desk.entries.of(portable)
    # The form keeps its place whatever the answer holds, so that the cursor stays in its field.
    answer = st.container(gap="xsmall")
    with st.container(horizontal=True, gap="medium"):
        form, picture = st.container(width=520), st.container()
    tables = st.container(horizontal=True)
    with form:
        patient_form(portable, desk.entries)
    if has_invalid_entry():
        with answer:
            lead("Correct the marked field to see the prediction.")
            st.text("A decimal may have a point or a comma. Leave out units and thousands marks.")
        return
    if not entered:
        with answer:
            lead("Enter what you know of the patient.")
            st.text("Any field may stay blank. Grey figures show the range of the training rows.")
        return
    found = desk.memo.get((portable.model, *entered.items()), lambda: assess_patient(portable, entered))
    with answer:
        lead(words.patient_sentence(portable, found))
        st.text(words.patient_context(portable, found))
    with picture:
        for mismatch in found.mismatches:
            notice("Check", mismatch.message, "orange")
        if len(found.influences):
            show_figure(influences_figure(portable, found), "What moved the prediction")
        if found.code is not None:
            show_sheet(words.classes_sheet(portable, found))
        _cutoff(portable, desk)
    with tables:
        with st.container(width=HALF_PAGE):
            show_sheet(words.opinions_sheet(portable, found), "opinions")
        if len(found.influences):
            with st.container(width=HALF_PAGE):
                show_sheet(words.influences_sheet(portable, found), "influences")


def show_many_patients(portable: PortableModel, desk: Desk) -> None:
    answer = st.container()
    uploader(desk.inbox)
    reading_corrections(desk.inbox)
    st.download_button(
        "An empty table with the columns that the model needs",
        lambda: csv_bytes(pd.DataFrame(columns=[column.name for column in portable.predictors])),
        "new-patients.csv",
        "text/csv",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
    table, upload = desk.inbox.table, desk.inbox.upload
    with answer:
        if table is None or (upload and upload.problem):
            lead("Upload a table of new patients to get a prediction for each row.")
            st.text("Columns are matched by name, in any order. Other columns are carried along.")
        elif batch := _predicted(portable, table, desk):
            _show_batch(portable, batch, desk)


def _predicted(portable: PortableModel, table: Table, desk: Desk) -> Batch | None:
    try:
        match_names([column.name for column in portable.predictors], table.columns)
    except InputError as error:
        problem(str(error))
        return None
    key = portable.model, table
    for stale in desk.jobs.keys() - {key}:
        desk.jobs.pop(stale).progress.cancel()
    return in_background(
        desk.jobs, key, "Predicting", lambda progress: predict_table(portable, table, progress)
    )


def _show_batch(portable: PortableModel, batch: Batch, desk: Desk) -> None:
    lead(words.batch_sentence(portable, batch))
    if len(batch.mismatches) > _FINDINGS_SHOWN:
        columns = counted(len({mismatch.column for mismatch in batch.mismatches}), "column")
        with st.expander(
            f"Values unlike the training rows were found in {columns}", icon=":material/warning:"
        ):
            show_sheet(words.mismatches_sheet(batch), "mismatches")
    else:
        for mismatch in batch.mismatches:
            notice("Check", mismatch.message, "orange")
    with st.container(horizontal=True, vertical_alignment="center"):
        button = st.container(width="content")
        with_call = portable.cutoff is not None and viewing(
            st.checkbox, "Add the call at the cut-off", "patients.call", False
        )
        button.download_button(
            "Download the predictions",
            lambda: csv_bytes(words.batch_frame(portable, batch, with_call)),
            "new-predictions.csv",
            "text/csv",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
        )
    footnote(" ".join([f"From {batch.table.name}.", *words.batch_notes(portable, batch, with_call)]))
    picture, rows = st.columns(2, gap="medium")
    with picture:
        show_figure(batch_figure(portable, batch), "Predictions for new patients")
        _cutoff(portable, desk)
    with rows:
        shown = words.batch_preview(portable, batch, with_call)
        st.dataframe(shown, hide_index=True, row_height=30, height=340, alt="The first rows")


def _cutoff(portable: PortableModel, desk: Desk) -> None:
    if portable.cutoff is None:
        return
    if desk.opened:
        st.caption("The cut-off is the one that was saved with the model.")
    elif run := workspace().run:
        cutoff_slider(run, SUPER_LEARNER)


def _model_uploader(desk: Desk) -> None:
    def take(name: str, content: bytes) -> None:
        desk.opened = name, load_model(content)

    take_upload("A model file (.slm)", "model", take)
