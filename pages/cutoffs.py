import streamlit as st

from superlearner_core.evaluation.triage import model_triage
from superlearner_core.reporting.cutoffs import rule_sentence, triage_sentence
from superlearner_ui.navigation import link
from superlearner_ui.panels import triage as tabs
from superlearner_ui.panels.cutoff import class_run, cutoff_slider, rule_picker
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import open_tab, pick_class, pick_model
from superlearner_ui.widgets.flow import require_run
from superlearner_ui.widgets.text import footnote, lead

TABS = {
    "Trade-off": tabs.show_trade_off,
    "Per 100 patients": tabs.show_patients,
    "All figures": tabs.show_measures,
    "Cost": tabs.show_cost,
    "Precision": tabs.show_precision,
    "Models compared": tabs.show_models,
}

st.header("Which cut-off?", anchor=False)
whole = require_run()
if not whole.analysis.outcome.classes:
    st.info("A cut-off needs a yes/no outcome. On the Variables page, you can predict this one as yes or no.")
    with st.container(horizontal=True):
        link("variables", "Go to ")
        link("quality")
    st.stop()

answer = st.container(gap="xsmall")
with st.container(horizontal=True, vertical_alignment="bottom"):
    name, code = pick_model(whole.analysis), pick_class(whole.analysis)
    run = class_run(whole, code)
    rule_picker(run, name)
cutoff_slider(run, name)
triage = model_triage(run.analysis, name, workspace().cutoff)
with answer:
    lead(triage_sentence(triage))

title, tab = open_tab("cutoffs", [*TABS, "One predictor"])
with tab:
    if title in TABS:
        TABS[title](run, name, triage)
        footnote(rule_sentence(triage))
    else:
        tabs.show_marker(whole, name, code)
link("quality")
