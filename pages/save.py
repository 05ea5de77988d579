import streamlit as st

from superlearner_ui.navigation import link
from superlearner_ui.panels.saving import project_file, publication_files, reopener
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.flow import show_fit_status
from superlearner_ui.widgets.text import footnote, lead

st.header("Report and save", anchor=False)
work = workspace()
lead("Nothing is on disk until you save it here.")
if work.run:
    with st.container():
        show_fit_status(work)
# Read again, since a fit may have ended while its status was drawn.
if run := work.run:
    footnote(f"These files are of {run.name}, on {run.analysis.task.table.name}.")
    publication_files(work, run)
else:
    st.info("The report and the model file come with the first results.")
    link("data" if work.table is None else "results", "Go to ")
if work.table is not None:
    project_file(work)
st.subheader("Go on with saved work", anchor=False)
reopener(work)
st.caption(
    "A project takes the place of the open table and its settings. Your runs stay, with their cut-offs."
)
