"""Notices above every page: choices that do not apply to the open table, and fits in the background."""

from dataclasses import replace

import streamlit as st

from superlearner_ui.fit_job import FitJob
from superlearner_ui.run import Run
from superlearner_ui.table_upload import apply_previous_choices, can_apply_previous_choices
from superlearner_ui.widgets.flow import show_progress
from superlearner_ui.widgets.inputs import guarded
from superlearner_ui.workspace import Workspace


def show_workspace_notices(work: Workspace) -> None:
    _show_suspended_choices(work)
    for index, fit in enumerate(work.background_fits, 1):
        _show_background_fit(work, fit, "An earlier fit continues" + f" ({index})" * (index > 1))


def _show_suspended_choices(work: Workspace) -> None:
    if not (messages := work.transfer.list_messages(work.choices)):
        return

    def dismiss_messages() -> None:
        work.transfer = replace(work.transfer, messages=())

    with st.container(border=True, gap="xsmall", key="suspended-choices"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                ":orange-badge[Changed with this table] "
                "A choice that does not apply is suspended, and returns with its column.",
                width="stretch",
            )
            if can_apply_previous_choices(work):
                st.button("Apply them to this table", on_click=guarded(apply_previous_choices), args=(work,))
            st.button(
                "Dismiss",
                "dismiss.choices",
                on_click=guarded(dismiss_messages, independent=True),
                type="tertiary",
            )
        st.text("\n".join(messages))


def _show_background_fit(work: Workspace, fit: FitJob, label: str) -> None:
    def show_run(run: Run) -> None:
        work.dismiss_fit(fit)
        work.restore(run)

    if (job := fit.job) is None:
        return
    if fit.active:
        show_progress(job, label)
        return
    run = job.result
    if not job.problem and (run is work.run or run not in work.runs):
        work.dismiss_fit(fit)
        return
    task = fit.study.task
    subject = f'The earlier fit of "{task.outcome.label}" on {task.table.name}'
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        if run:
            st.badge("Finished", color="green")
            st.text(f'{subject} is now "{run.name}".', width="stretch")
            st.button("Show it", f"show.{id(fit)}", on_click=guarded(show_run), args=(run,))
        else:
            st.badge("Problem", color="red")
            st.text(f"{subject} failed. {job.problem}", width="stretch")
        st.button(
            "Dismiss",
            f"dismiss.{id(fit)}",
            on_click=guarded(work.dismiss_fit, independent=True),
            args=(fit,),
            type="tertiary",
        )
