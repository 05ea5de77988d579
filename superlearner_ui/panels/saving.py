"""Taking the work away, and bringing it back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from superlearner_core.data.reading import read_table
from superlearner_core.ensemble.settings import Settings
from superlearner_core.ensemble.study import plan_study
from superlearner_core.errors import InputError, joined
from superlearner_core.evaluation.ensemble import predictions_table
from superlearner_core.evaluation.identifying_values import explain_settings_disclosure
from superlearner_core.reporting.exports import parse_settings, script_text, settings_text
from superlearner_core.reporting.report import report_html
from superlearner_core.reporting.report.sections import report_sections, sheets_of
from superlearner_core.reporting.sheets import csv_bytes
from superlearner_core.reporting.workbook import workbook_bytes
from superlearner_core.saving.models import explain_model_disclosure, learners_needing_rows, model_bytes
from superlearner_ui.panels.report_options import choose_external, choose_subgroups
from superlearner_ui.panels.why import shuffled_importance
from superlearner_ui.project import open_project, project_bytes
from superlearner_ui.project_patients import serialize_new_patients
from superlearner_ui.run import Run
from superlearner_ui.widgets.inputs import guarded, take_upload, viewing
from superlearner_ui.widgets.subject import follow_subject, get_subject_view
from superlearner_ui.widgets.text import footnote, problem
from superlearner_ui.workspace import Workspace

_NO_ROWS, _ROWS = ":green-badge[No patient rows]", ":orange-badge[Patient data]"
_PROJECT_SIZE = "project_size"


def publication_files(work: Workspace, run: Run) -> None:
    # The chosen cut-off goes into the settings and the script as well.
    results, cutoff = (
        replace(run.analysis, settings=run.analysis.settings.changed(cutoff=work.cutoff)),
        work.cutoff,
    )
    with st.container():
        subgroups = choose_subgroups(work, run)
        wanted = viewing(st.checkbox, "Include the predictors' importance", "report_importance", True)
        importance = shuffled_importance(run) if wanted else None
        external, is_validating = choose_external(run)
    waiting = (wanted and importance is None) or is_validating
    optional: dict[str, Any] = {
        "external": external,
        "subgroups": subgroups,
        "cost_ratio": work.view.get("cost_ratio"),
    }
    sections = partial(report_sections, results, cutoff, importance, work.variants_tried(run), **optional)
    _offer(
        "Report",
        f"{_NO_ROWS} Verdict, figures, tables, methods and a TRIPOD+AI checklist. Opens offline.",
        "report.html",
        lambda: report_html(results, sections()),
        waiting,
        primary=True,
    )
    about = f"{_NO_ROWS} Every table of the report, unrounded."
    _offer("Excel workbook", about, "tables.xlsx", lambda: workbook_bytes(sheets_of(sections())), waiting)
    reason = explain_settings_disclosure(results)
    badge = _ROWS if reason else _NO_ROWS
    about = f"{badge} Repeats this run here, or with `superlearner fit --settings`."
    _offer("Settings", about, "settings.json", lambda: settings_text(results))
    _offer(
        "Python script", f"{badge} Repeats this run in Python.", "analysis.py", lambda: script_text(results)
    )
    footnote(reason)

    needing = learners_needing_rows(results)
    allowed = needing and st.checkbox(
        f"Save patients' rows in the model file: {joined(needing)} cannot predict without them",
        key=f"rows.{id(run)}",
    )
    at_cutoff = ", at the cut-off that you chose" * results.outcome.has_event
    reason = run.once(explain_model_disclosure)
    about = f"{_ROWS if reason else _NO_ROWS} Predicts for new patients{at_cutoff}."
    blocked = bool(needing) and not allowed
    _offer("Model", about, "model.slm", lambda: model_bytes(results, cutoff, bool(allowed)), blocked)
    footnote("" if needing else reason)
    about = f"{_ROWS} Each row's outcome and held-out predictions."
    _offer("Predictions", about, "predictions.csv", lambda: csv_bytes(predictions_table(results)))


def project_file(work: Workspace) -> None:
    """The project is built once to check its size, since a download cannot report an error."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        slot = st.container(width=190)
        st.markdown(
            f"{_ROWS} Your table, settings and runs, with any second file and new patients, to open another "
            "day without refitting."
        )
    if _PROJECT_SIZE not in work.view:
        slot.button(
            "Prepare the project",
            on_click=guarded(_measure_project, independent=True),
            args=(work,),
            icon=":material/inventory_2:",
            width="stretch",
        )
        return
    try:
        size = _measure_project(work)
    except InputError as error:
        problem(str(error))
        return
    with slot:
        # Built again on each click, so that it holds the work as it is then.
        st.download_button(
            "Save project.slp",
            partial(project_bytes, work),
            "project.slp",
            "application/octet-stream",
            key="download.project",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
            width="stretch",
        )
    st.caption(f"The project is about {max(size / 1e6, 0.1):,.1f} MB.")


def reopener(work: Workspace) -> None:
    def take(name: str, content: bytes) -> None:
        (_apply_settings if name.lower().endswith(".json") else open_project)(work, content)
        st.toast("Opened.", icon=":material/check:")

    take_upload("Open a project (.slp), or put a settings.json to work on the open table", "project", take)


def _measure_project(work: Workspace) -> int:
    """The project's size in bytes. It is measured again only when a table, model or sweep has changed."""
    patients = serialize_new_patients(work)
    parts: list[object] = [work.table, patients.table, patients.model]
    parts += [part for run in work.runs for part in (run, run.external, run.sweep_result)]
    signature = tuple(map(id, parts))
    if work.view.get(_PROJECT_SIZE, (None,))[0] != signature:
        work.view.pop(_PROJECT_SIZE, None)
        work.view[_PROJECT_SIZE] = signature, len(project_bytes(work))
    return int(work.view[_PROJECT_SIZE][1])


def _apply_settings(work: Workspace, content: bytes) -> None:
    """Changes nothing unless the settings suit the table."""
    if (table := work.table) is None:
        raise InputError("Open the table first, on the Data page, and then its settings.")
    reading, choices = parse_settings(content)
    if reading and work.upload and not work.upload.problem:
        table = read_table(work.upload.content, name=work.upload.name, **reading)
    settings = Settings.of(**choices)
    study = plan_study(table.with_rules({}), settings)
    # The pages know one kind of column rule, and a preset or a list of learners but not both.
    rules = {
        name: column.rule
        for name, column in study.task.table.columns.items()
        if name in {*settings.columns, *settings.categorical}
    }
    settings = study.settings.changed(columns=rules, categorical=())
    if table is not work.table and work.upload:
        work.upload = replace(work.upload, options=reading)
    defaults = Settings.model_fields
    work.open(
        table, {name: value for name, value in settings if value != defaults[name].default}, work.credit
    )
    if settings.cutoff or settings.cost_ratio != 1:
        follow_subject(work)
        get_subject_view(work.view, (table.name, study.task.outcome.label))["cutoff"] = settings.chosen_cutoff


def _offer(
    label: str,
    about: str,
    name: str,
    make: Callable[[], str | bytes],
    disabled: bool = False,
    primary: bool = False,
) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.download_button(
            label,
            make,
            name,
            "application/octet-stream",
            on_click="ignore",
            type="primary" if primary else "secondary",
            icon=":material/download:",
            disabled=disabled,
            width=190,
        )
        st.markdown(about)
