import streamlit as st

from superlearner_core.lessons.catalogue import LESSONS
from superlearner_ui.navigation import link
from superlearner_ui.panels.lesson import show_lesson
from superlearner_ui.widgets.inputs import viewing

titles = list(LESSONS)
with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    st.subheader("Learn", anchor=False, width="content")
    title = viewing(
        st.pills,
        "Lesson",
        "lesson",
        titles[0],
        options=titles,
        required=True,
        wrap=True,
        label_visibility="collapsed",
    )
show_lesson(LESSONS[title])
link("data", "Next, on a table of your own: ")
