import streamlit as st

from superlearner_core.reporting.quality import quality_sentence
from superlearner_ui.navigation import link
from superlearner_ui.panels import quality as tabs
from superlearner_ui.panels.cutoff import class_run
from superlearner_ui.panels.external import show_second_file
from superlearner_ui.widgets.exhibits import open_tab, pick_class, pick_model
from superlearner_ui.widgets.flow import require_run
from superlearner_ui.widgets.text import lead

st.header("Is it good enough?", anchor=False)
whole = require_run()

answer = st.container()
with st.container(horizontal=True):
    name, code = pick_model(whole.analysis), pick_class(whole.analysis)
run = class_run(whole, code)
with answer:
    lead(run.once(quality_sentence, name))

benefit = ["Benefit"] * run.analysis.outcome.has_event
title, tab = open_tab(
    "quality", ["Calibration", *benefit, "Compared with others", "Subgroups", "A second file"]
)
with tab:
    if code is not None and title in ("Compared with others", "Subgroups"):
        st.caption(
            "These figures are over all the classes, whichever is chosen above. The AUC is their mean."
        )
    if title == "Calibration":
        tabs.show_calibration(run.analysis, name, run.memo)
    elif title == "Benefit":
        tabs.show_benefit_tab(run, name)
    elif title == "Compared with others":
        tabs.show_comparisons(whole.analysis, name, whole.memo)
    elif title == "Subgroups":
        tabs.show_subgroups(whole, name)
    else:
        show_second_file(whole, name, code)
link("why")
