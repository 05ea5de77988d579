import streamlit as st

from superlearner_core.reporting.cohort import baseline_sheet, flow_sheet, missingness_sheet, task_sentence
from superlearner_ui.navigation import link
from superlearner_ui.panels.checks import checks_sentence, show_findings, timing_question
from superlearner_ui.panels.roles import show_unused_columns
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import open_tab, show_sheet
from superlearner_ui.widgets.flow import fit_button, require_task
from superlearner_ui.widgets.text import footnote, lead

st.header("Cohort and checks", anchor=False)
task, work = require_task(), workspace()
findings = work.findings
lead(checks_sentence(findings))
footnote(task_sentence(task))

sheets = {"Cohort flow": flow_sheet, "Baseline table": baseline_sheet, "Missing values": missingness_sheet}
title, tab = open_tab("checks", ["Checks", *sheets])
with tab:
    if title == "Checks":
        show_findings(work, findings)
        timing_question(work, task)
        show_unused_columns(work, task)
    elif len((sheet := work.memo.get((title, task), lambda: sheets[title](task))).frame):
        show_sheet(sheet)
    else:
        st.success("No predictor has a missing value in the analysed rows.")

if not any(finding.blocks for finding in findings):
    with st.container(horizontal=True, vertical_alignment="center"):
        fit_button()
        link("learners")
