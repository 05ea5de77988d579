"""Getting from one step to the next: what a page needs first, starting a fit, and waiting for one."""

import time
from collections.abc import Callable, Hashable
from typing import Any, NoReturn

import streamlit as st

from superlearner_core.data.task import Task
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.waiting import expected_wait, require_bearable_wait
from superlearner_core.errors import InputError
from superlearner_core.reporting.numbers import duration
from superlearner_ui.jobs import Job
from superlearner_ui.navigation import link, page
from superlearner_ui.run import Run
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.inputs import guarded, has_invalid_entry
from superlearner_ui.widgets.subject import follow_subject
from superlearner_ui.widgets.text import footnote, problem
from superlearner_ui.workspace import Workspace

# Work that ends within this is shown at once, with no progress bar.
_A_MOMENT = 0.3
_SHORT_FIT = 4
_POLL_SECONDS = 0.1


def require_table() -> Workspace:
    work = workspace()
    if work.table is None:
        _stop("Start by uploading a table, or opening an example.", "data")
    return work


def require_task() -> Task:
    work = require_table()
    if "outcome" not in work.choices:
        _stop("Choose the outcome first.", "variables")
    try:
        return work.task
    except InputError as error:
        problem(str(error))
        link("variables", "Go to ")
        st.stop()


def require_run() -> Run:
    """The run on show, under a fit's progress or a mark that the settings have changed since."""
    work = workspace()
    with st.container():
        show_fit_status(work)
    if work.run is None:
        st.stop()
    return work.run


def show_fit_status(work: Workspace) -> None:
    if work.job:
        work.job.wait(_A_MOMENT)
    follow_subject(work)
    if work.job and work.fitting:
        preview = work.preview
        show_progress(work.job, "Fitting", lambda: work.preview is not preview)
        if work.run and not preview:
            st.warning(
                "Below are the earlier results. The new ones will take their place.",
                icon=":material/history:",
            )
        return
    if work.job and work.job.problem:
        problem(work.job.problem)
    elif work.job and work.job.progress.cancelled:
        st.info("The fit was cancelled. What it finished is kept, so fitting again goes on from there.")
    if work.run is None:
        require_task()
        st.info("There are no results yet.")
        fit_button()
    elif not work.is_current(work.run):
        st.warning("These results come from earlier data or settings.", icon=":material/history:")
        if not work.has_table_of(work.run):
            footnote(f"They are of {work.run.analysis.task.table.name}, and not of the table that is open.")
        with st.container(horizontal=True, vertical_alignment="center"):
            if "outcome" in work.choices:
                fit_button("Fit with the new settings", stay=True)
            st.button("Go back to their settings", on_click=guarded(work.restore), args=(work.run,))


def wait_for_short_fit(work: Workspace) -> None:
    """A short fit is shown the moment it ends; a progress bar only looks now and then."""
    if job := work.job:
        job.wait(_A_MOMENT)
        if job.running:
            # Not a spinner: without a graphics card, turning one takes time from the fits.
            note, deadline = st.empty(), time.monotonic() + _SHORT_FIT
            while job.running and time.monotonic() < deadline:
                # Each Streamlit call lets a newer edit interrupt this script run.
                note.caption(":material/hourglass_top: Fitting what changed…")
                job.wait(_POLL_SECONDS)
            note.empty()


def fit_button(label: str = "Fit the Super Learner", stay: bool = False) -> None:
    """With the likely wait beside it; or, in its place, what must be put right first."""
    work = workspace()
    try:
        study, findings = work.study, work.findings
    except InputError as error:
        problem(str(error))
        return
    if any(finding.blocks for finding in findings):
        st.error("A check needs your answer before anything is fitted.", icon=":material/pan_tool:")
        link("checks", "Go to ")
        return
    try:
        require_bearable_wait(study, work.engine)
    except InputError as error:
        problem(str(error).replace("with --long-run", "here"))
        st.button("Allow so long a run", on_click=guarded(work.choose), kwargs={"long_run": True})
        return
    seconds = expected_wait(study, work.engine)
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        if st.button(label, type="primary", icon=":material/play_arrow:") and not has_invalid_entry():
            work.start_fit()
            if stay:
                st.rerun()
            st.switch_page(page("results"))
        st.caption(f"About {duration(seconds)}" if seconds else "Nothing new to fit", width="content")


def in_background[T](
    jobs: dict[Hashable, Job[Any]], key: Hashable, label: str, work: Callable[[Progress], T]
) -> T | None:
    """A costly view: started when first asked for and worked out once. None until it is ready."""
    if key not in jobs:
        jobs[key] = Job(work)
        jobs[key].wait(_A_MOMENT)
    job: Job[T] = jobs[key]
    if job.running:
        show_progress(job, label)
        return None
    if job.result is None:
        if job.problem:
            problem(job.problem)
        st.button("Work it out again", key=f"again.{label}", on_click=guarded(jobs.pop), args=(key, None))
    return job.result


def show_progress(job: Job[Any], label: str, has_news: Callable[[], bool] = lambda: False) -> None:
    """A bar with the time left and Cancel. The page is drawn again when the job ends or has news."""

    def has_left(seconds: float) -> bool:
        """Never at first, when the estimate is rough and the first results are due."""
        return time.monotonic() - job.started > 2 and (job.progress.seconds_left or 0) > seconds

    # Every look costs time that the fits could use, so a long wait is looked at less often.
    slow = has_left(6)

    @st.fragment(run_every=1.5 if slow else _A_MOMENT)
    def bar() -> None:
        if 0 < (job.progress.seconds_left or 0) < 2 * _A_MOMENT:
            job.wait(2 * _A_MOMENT)
        if not job.running or has_news() or has_left(4 if slow else 8) != slow:
            st.rerun()
        progress = job.progress
        text = f"{label}: {progress.done:,} of {progress.total:,} fits" if progress.total else f"{label}…"
        if progress.seconds_left:
            text += f", about {duration(progress.seconds_left)} left"
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.progress(min(progress.fraction, 1.0), text)
            st.button("Cancel", key=f"cancel.{label}", on_click=guarded(progress.cancel, independent=True))

    bar()


def _stop(advice: str, name: str) -> NoReturn:
    st.info(advice)
    link(name, "Go to ")
    st.stop()
