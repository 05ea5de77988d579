import streamlit as st

from superlearner_core.errors import InputError
from superlearner_core.reporting.cohort import task_sentence
from superlearner_core.reporting.figures.incidence import INCIDENCE_TITLE, build_incidence_figure
from superlearner_ui.navigation import link
from superlearner_ui.panels.outcome import outcome_choice
from superlearner_ui.panels.roles import patient_choices, predictor_choice, show_unused_columns
from superlearner_ui.widgets.exhibits import show_figure
from superlearner_ui.widgets.flow import fit_button, require_table
from superlearner_ui.widgets.text import lead, problem

st.header("Variables", anchor=False)
work = require_table()
answer = st.container()
outcome_choice(work)
if "outcome" not in work.choices:
    with answer:
        lead("Choose the outcome, and then what it is predicted from.")
    st.stop()
if work.chosen("kind") == "survival" and not work.chosen("time"):
    with answer:
        lead("Choose the column with each patient's time to the event, or to the last contact.")
    st.stop()
follow_up = st.container()
predictor_choice(work)
unused_columns = st.container(gap="xxsmall")
patient_choices(work)

try:
    task = work.task
except InputError as error:
    with answer:
        problem(str(error))
    st.stop()
with answer:
    lead(task_sentence(task))
with unused_columns:
    show_unused_columns(work, task)
if task.data.follow_up:
    with follow_up:
        show_figure(build_incidence_figure(task, shareable=False), INCIDENCE_TITLE)
with st.container(horizontal=True, vertical_alignment="center"):
    fit_button()
    link("checks")
