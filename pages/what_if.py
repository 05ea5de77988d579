from operator import setitem

import streamlit as st

from superlearner_ui.navigation import link
from superlearner_ui.panels.runs import show_runs, show_variants_tried
from superlearner_ui.panels.sweep import show_sweep
from superlearner_ui.panels.variants import change_controls, show_comparison, show_hand_mix
from superlearner_ui.sessions import get_session_state
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import open_tab
from superlearner_ui.widgets.flow import require_run, show_fit_status, wait_for_short_fit
from superlearner_ui.widgets.layout import controls_and_answer

st.header("What if?", anchor=False)
work = workspace()
if work.run is None:
    with st.container():
        show_fit_status(work)
    if work.run is None:
        if work.runs:
            show_runs(work)
        st.stop()

baseline = work.baseline or work.run
work.pin(baseline)
# First, so that the fits run while the controls are drawn.
started = work.follow_choices()
title, tab = open_tab("what_if", ["Compare", "Sweep a setting", "Mix by hand", "Runs"])
with tab:
    if title == "Compare":
        controls, answer = controls_and_answer()
        with controls:
            change_controls(work, work.run)
        with answer:
            with st.container():
                if started:
                    wait_for_short_fit(work)
            run = require_run()
            show_comparison(work, baseline, run)
    else:
        run = require_run()
        if title == "Sweep a setting":
            show_sweep(work, run, lambda: setitem(get_session_state(), "tabs.what_if", "Compare"))
        elif title == "Mix by hand":
            show_hand_mix(work, run)
        else:
            show_runs(work)

show_variants_tried(work, run)
link("patients")
