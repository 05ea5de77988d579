"""Validating the final model on a second file."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from superlearner_core.data.reading import read_table
from superlearner_core.errors import InputError
from superlearner_core.evaluation.errors import calls
from superlearner_core.evaluation.external import External, second_cohort, validate
from superlearner_core.evaluation.one_class import against_rest
from superlearner_core.evaluation.triage import fixed_triage
from superlearner_core.evaluation.validation_answers import UnansweredQuestions, ValidationAnswers
from superlearner_core.reporting.cutoffs import triage_sentence
from superlearner_core.reporting.external import external_flow_sheet, external_notes, external_sentence
from superlearner_core.reporting.figures.performance import observed_figure, roc_figure
from superlearner_core.reporting.findings import lower_first
from superlearner_core.reporting.quality import quality_sentence
from superlearner_core.reporting.tables import performance_sheet
from superlearner_core.saving.projects import ExternalData
from superlearner_ui.panels.cutoff import class_run, get_cost_ratio
from superlearner_ui.panels.quality import once, show_benefit, show_calibration, show_comparisons
from superlearner_ui.panels.triage import show_rates_and_ratios
from superlearner_ui.panels.validation_questions import check_answers
from superlearner_ui.run import Run
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import open_tab, show_figure, show_sheet
from superlearner_ui.widgets.flow import in_background
from superlearner_ui.widgets.inputs import take_upload
from superlearner_ui.widgets.reading import show_reading
from superlearner_ui.widgets.text import footnote, lead, notice
from superlearner_ui.workspace import Upload


def show_second_file(run: Run, name: str, code: int | None) -> None:
    take_upload(
        "Upload other patients whose outcome is known, such as another hospital's or a later year's",
        "second",
        lambda file, content: _read(run, Upload(file, content)),
    )
    data = run.external
    if upload := run.external_upload:
        show_reading(upload, data.table if data else None, "second", lambda again: _read(run, again))
    if data is None:
        footnote("The file needs the same columns. The model is applied as it is: nothing is fitted again.")
        return

    def get_answers() -> ValidationAnswers:
        return (run.external or data).answers

    def store_answers(answers: ValidationAnswers) -> None:
        _set_external_data(run, replace(data, answers=answers), run.external_upload)

    if check_answers(run.analysis, data.table, get_answers, store_answers) and (
        external := get_validation(run, data)
    ):
        _show_results(run, external, name, code)


def get_validation(run: Run, data: ExternalData) -> External | None:
    """The scores of `run` on `data`. None, with a progress bar or the error shown, until they are ready."""
    compute = partial(validate, run.analysis, data.table, answers=data.answers)
    return in_background(run.jobs, (validate, data), "Validating", compute)


def _show_results(run: Run, external: External, name: str, code: int | None) -> None:
    memo, outcome = run.memo, external.outcome
    event = once(memo, against_rest, external, code)
    lead(run.once(external_sentence, external, name))
    # The page opens with the same sentence about the first table.
    st.text(f"In this second file, {lower_first(once(memo, quality_sentence, event, name))}")
    for note in external_notes(external):
        notice("Note", note, "orange")
    titles = [
        "Performance",
        "Calibration",
        *["At the cut-off"] * bool(outcome.classes),
        "Comparisons",
        "Rows",
    ]
    title, tab = open_tab("second", titles)
    with tab:
        if title == "Performance":
            view, which = (roc_figure, code) if outcome.classes else (observed_figure, name)
            show_figure(once(memo, view, external, which), "Performance in the second file")
            sheet = once(memo, performance_sheet, external)
            show_sheet(replace(sheet, title="Performance in the second file"), "external")
        elif title == "Calibration":
            show_calibration(event, name, memo)
        elif title == "At the cut-off":
            triage = fixed_triage(
                event, name, class_run(run, code).once(calls, name, workspace().cutoff).cutoff
            )
            st.text(f"{triage_sentence(triage)} That cut-off comes from the first table.")
            show_rates_and_ratios(triage)
            show_benefit(event, name, memo, triage.cutoff, get_cost_ratio(run))
        elif title == "Comparisons":
            show_comparisons(external, name, memo)
        else:
            show_sheet(external_flow_sheet(external))


def _read(run: Run, upload: Upload) -> None:
    """A file that cannot be read or scored leaves the last one in place."""
    try:
        table = read_table(upload.content, name=upload.name, **upload.options)
        # The questions are asked on the page, once the table is stored.
        with suppress(UnansweredQuestions):
            second_cohort(run.analysis, table)
    except InputError as error:
        run.external_upload = replace(upload, problem=str(error))
        return
    _set_external_data(run, ExternalData(table), replace(upload, problem=None))


def _set_external_data(run: Run, data: ExternalData, upload: Upload | None) -> None:
    """For every run of the same study. Other studies keep their own."""
    for other in filter(run.is_related, {run, *workspace().runs}):
        if job := other.jobs.pop((validate, other.external), None):
            job.progress.cancel()
        other.external, other.external_upload = data, upload
