"""One lesson on a page, from its declaration."""

import html
from functools import lru_cache
from typing import Any

import streamlit as st

from superlearner_core.lessons.declaration import Answer, Lesson
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import show_figure
from superlearner_ui.widgets.inputs import guarded, viewing
from superlearner_ui.widgets.text import footnote


def show_lesson(lesson: Lesson) -> None:
    view, seed_key = workspace().view, f"lesson.{lesson.title}.seed"
    seed = view.get(seed_key, 1)
    st.header(lesson.question, anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        values = {
            control.name: viewing(
                st.segmented_control,
                control.label,
                f"lesson.{lesson.title}.{control.name}",
                control.default,
                options=control.options,
                format_func=control.written,
                required=True,
            )
            for control in lesson.controls
        }
    # The last answer stays in its place until the next is ready, so the page does not jump.
    words, picture = st.container(key="takeaway"), st.container()
    answer = _answer(lesson, seed, **values)
    words.html(
        f'<p style="margin:0;font-size:1.3rem;line-height:1.35;min-height:4.05em">'
        f"<b>{html.escape(answer.finding)}</b> {html.escape(answer.takeaway)}</p>"
    )
    with picture:
        show_figure(answer.figure, lesson.title)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        footnote(lesson.setting)
        st.button(
            "Simulate again",
            icon=":material/casino:",
            on_click=guarded(view.update, independent=True),
            args=({seed_key: seed + 1},),
        )


# An answer holds only simulated patients, so one visitor's wait serves the whole class.
@lru_cache(maxsize=256)
def _answer(lesson: Lesson, seed: int, **values: Any) -> Answer:
    return lesson.answer(seed, **values)
