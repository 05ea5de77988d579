"""The questions about a second file, each with its one-click answers."""

from collections.abc import Callable

import streamlit as st

from superlearner_core.data.table import Table
from superlearner_core.ensemble.results import Results
from superlearner_core.errors import InputError
from superlearner_core.evaluation.external import second_cohort
from superlearner_core.evaluation.validation_answers import (
    NO_ANSWERS,
    Question,
    UnansweredQuestions,
    ValidationAnswers,
)
from superlearner_ui.widgets.inputs import bound, guarded
from superlearner_ui.widgets.number_input import NumberInput
from superlearner_ui.widgets.text import problem

type OnChange = Callable[[ValidationAnswers], object]


def check_answers(
    results: Results, table: Table, get_answers: Callable[[], ValidationAnswers], on_change: OnChange
) -> bool:
    """Show what the answers leave open about `table`. True if the table can be scored.

    A click calls `get_answers` again, so that it cannot undo an answer given just before it.
    """
    answers, is_settled = get_answers(), False
    try:
        second_cohort(results, table, answers)
        is_settled = True
    except UnansweredQuestions as error:
        for question in error.questions:
            _show_question(question, lambda new: on_change(get_answers().merge_answers(new)))
    except InputError as error:
        problem(str(error))
    if answers != NO_ANSWERS:
        st.button("Reset answers", icon=":material/undo:", on_click=guarded(on_change), args=(NO_ANSWERS,))
    return is_settled


def _show_question(question: Question, on_answer: OnChange) -> None:
    with st.container(border=True):
        st.badge("Answer needed", color="red")
        st.text(question.message)
        with st.container(horizontal=True, vertical_alignment="center"):
            for option in question.options:
                # Keyed by the answer, so that a second click cannot land on the next question.
                key = f"answer.{option.answers.model_dump_json()}"
                st.button(option.label, key, on_click=guarded(on_answer), args=(option.answers,))
            if question.convertible_column:
                _show_factor_input(question.convertible_column, on_answer)


def _show_factor_input(column: str, on_answer: OnChange) -> None:
    def store_factor(factor: float | None) -> None:
        if factor is not None:
            on_answer(ValidationAnswers.of(convert={column: factor}))

    label = "Or multiply by…"
    options = {"placeholder": label, "label_visibility": "collapsed", "width": 160}
    bound(NumberInput(minimum=0, optional=True), label, f"factor.{column}", None, store_factor, **options)
