import streamlit as st

from superlearner_core.data.checks import run_checks
from superlearner_core.ensemble.results import Preview
from superlearner_core.reporting.findings import run_sentence
from superlearner_core.reporting.tables import fold_sheet
from superlearner_ui.memo import Memo
from superlearner_ui.navigation import link
from superlearner_ui.panels import results as tabs
from superlearner_ui.panels.method import choose_scheme
from superlearner_ui.panels.runs import show_variants_tried
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import open_tab, show_sheet
from superlearner_ui.widgets.flow import fit_button, show_fit_status
from superlearner_ui.widgets.text import footnote

SMALL_TABLE = 1_000
st.header("Can it be predicted?", anchor=False)
work = workspace()
with st.container():
    show_fit_status(work)

if work.fitting and (preview := work.preview):
    st.info("First results, of single learners. The rest join them as their validation ends.")
    tabs.show_performance(preview, Memo(3))
    if isinstance(preview, Preview):
        tabs.show_weights(preview)
    st.stop()
if (run := work.run) is None:
    st.stop()

results = run.analysis
tabs.show_verdict(run)
tabs.show_notes(run)
if work.is_current(run) and any(finding.check == "outdated_run" for finding in run_checks(results.task)):
    fit_button("Refit this run", stay=True)

titles = [
    "Performance",
    *["Errors"] * bool(results.outcome.classes),
    "Weights",
    *["Tuning"] * bool(results.tuning),
    "Optimism",
]
title, tab = open_tab("results", titles)
with tab:
    if title == "Performance":
        tabs.show_performance(results, run.memo)
        if results.settings.scheme == "site":
            show_sheet(run.once(fold_sheet))
    elif title == "Weights":
        tabs.show_weights(results)
    else:
        {"Errors": tabs.show_errors, "Tuning": tabs.show_tuning, "Optimism": tabs.show_optimism}[title](run)

footnote(f"{run.name} on {results.task.table.name}: {run_sentence(results)}")
show_variants_tried(work, run)
with st.container(horizontal=True, vertical_alignment="center"):
    drawn_once = results.settings.scheme == "nested" and not results.settings.fold_column
    if drawn_once and results.task.patient_count < SMALL_TABLE and work.is_current(run) and not work.fitting:
        hint = "On a small table, the shuffle into folds alone moves the figures. Five shuffles steady them."
        if st.button("Steady these figures: repeat the validation", help=hint, icon=":material/repeat:"):
            choose_scheme(work, "repeated")
            work.choose(folds=results.settings.folds)
            work.start_fit()
            st.rerun()
    link("cutoffs" if results.outcome.classes else "quality")
