"""The list of runs: naming, pinning, restoring and deleting them."""

from functools import partial

import streamlit as st

from superlearner_core.reporting.changes import changes
from superlearner_core.reporting.variants import score_phrase, variants_sentence
from superlearner_ui.run import Run
from superlearner_ui.widgets.inputs import bound, guarded
from superlearner_ui.widgets.text import footnote, lead
from superlearner_ui.workspace import LONGEST_NAME, MOST_UNNAMED_RUNS, Workspace


def show_runs(work: Workspace) -> None:
    lead(
        f"Name a run to keep it. Only the latest {MOST_UNNAMED_RUNS} unnamed runs are kept, and the baseline."
    )
    st.caption("Restoring a run shows it on every page and puts its settings back. Nothing is fitted.")
    with st.container(gap="xsmall"):
        for run in reversed(work.runs):
            _row(work, run)


def show_variants_tried(work: Workspace, run: Run) -> None:
    """For any page whose figures might be those of the best of many."""
    footnote(variants_sentence(work.variants_tried(run)))


def _row(work: Workspace, run: Run) -> None:
    key, baseline, results = id(run), work.baseline, run.analysis
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"run-{key}"):
        options = {"label_visibility": "collapsed", "max_chars": LONGEST_NAME, "width": 190}
        bound(st.text_input, "Name", f"name.{key}", run.name, partial(work.rename, run), **options)
        with st.container(gap=None):
            st.text(f"{results.outcome.label}: {run.once(score_phrase)}")
            if baseline and run is not baseline:
                footnote(
                    " ".join(changes(baseline.analysis, results)) or "The same settings as the baseline."
                )
        shown, pinned = run is work.run and work.is_current(run), run is baseline
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            for done, labels, action, width in (
                (shown, ("Restore", "On show"), work.restore, 110),
                (pinned, ("Pin as baseline", "Baseline"), work.pin, 130),
            ):
                st.button(
                    labels[done],
                    f"{labels[0]}.{key}",
                    on_click=guarded(action),
                    args=(run,),
                    disabled=done,
                    icon=":material/check:" if done else None,
                    width=width,
                )
            with st.popover("Delete", type="tertiary", key=f"deleting.{key}"):
                st.button(
                    "Delete this run",
                    f"delete.{key}",
                    on_click=guarded(work.delete),
                    args=(run,),
                    type="primary",
                )
