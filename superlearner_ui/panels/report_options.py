"""The controls for the optional sections of the report."""

import streamlit as st

from superlearner_core.errors import InputError
from superlearner_core.evaluation.external import External, second_cohort, validate
from superlearner_core.evaluation.validation_answers import UnansweredQuestions
from superlearner_core.reporting.report.subgroup_section import (
    DEFAULT_QUANTILE_COUNT,
    Subgroups,
    list_reportable_columns,
    select_default_columns,
)
from superlearner_ui.panels.external import get_validation
from superlearner_ui.run import Run
from superlearner_ui.widgets.inputs import viewing
from superlearner_ui.widgets.text import notice
from superlearner_ui.workspace import Workspace


def choose_subgroups(work: Workspace, run: Run) -> Subgroups:
    """By default, the column chosen on the Subgroups tab and then the report's usual ones."""
    options, viewed = list_reportable_columns(run.analysis), work.view.get("subgroups")
    default = list(dict.fromkeys([*[viewed] * (viewed in options), *select_default_columns(run.analysis)]))
    label, key = "Report performance in subgroups by", "report_subgroups"
    columns = viewing(st.multiselect, label, key, default, options=options, placeholder="None", width=480)
    viewed_count = work.view.get("parts", DEFAULT_QUANTILE_COUNT)
    return {name: viewed_count if name == viewed else DEFAULT_QUANTILE_COUNT for name in columns}


def choose_external(run: Run) -> tuple[External | None, bool]:
    """The external validation for the report, and whether the report must wait for it."""
    data = run.external
    if data is None or not viewing(st.checkbox, "Include the external validation", "report_external", True):
        return None, False
    if (validate, data) not in run.jobs:
        try:
            second_cohort(run.analysis, data.table, data.answers)
        except InputError as error:
            asks = 'Answer its questions under "A second file", on the page "Is it good enough?".'
            reason = asks if isinstance(error, UnansweredQuestions) else str(error)
            notice("Not in the report", f"{data.table.name} cannot be scored yet. {reason}", "orange")
            return None, False
    external = get_validation(run, data)
    return external, external is None
