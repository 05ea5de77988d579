"""The checks before fitting, each with its remedies."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from superlearner_core.data.checks import Finding
from superlearner_core.data.task import Task
from superlearner_ui.panels.roles import give_role
from superlearner_ui.widgets.inputs import guarded, setting
from superlearner_ui.widgets.text import Tone
from superlearner_ui.workspace import Workspace

_BADGES: dict[str, tuple[str, Tone]] = {
    "stop": ("Answer needed", "red"),
    "answered": ("Accepted", "gray"),
    "warn": ("Warning", "orange"),
    "note": ("Note", "blue"),
}
_MOST_NAMED = 60
_TOO_SMALL, _PENALISED = ("events_per_parameter", "sample_size"), ("mean", "ridge", "lasso")


def checks_sentence(findings: list[Finding]) -> str:
    if stops := sum(finding.blocks for finding in findings):
        subject = "One check needs" if stops == 1 else f"{stops} checks need"
        return f"{subject} your answer before anything is fitted."
    if warnings := sum(finding.level == "warn" for finding in findings):
        subject = "one thing is" if warnings == 1 else f"{warnings} things are"
        return f"Nothing stops the fit, but {subject} worth a look."
    return "The checks found nothing that stops the fit."


def show_findings(work: Workspace, findings: list[Finding]) -> None:
    def apply(changes: Mapping[str, Any]) -> None:
        work.choose(**changes)
        if "group" in changes:
            give_role(work, "group", changes["group"])

    for number, finding in enumerate(findings):
        word, tone = _BADGES["answered" if finding.answered else finding.level]
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap="xxsmall"):
                st.markdown(f":{tone}-badge[{word}] **{finding.topic}**")
                st.text(finding.message)
            for remedy in finding.remedies:
                key = f"remedy.{number}.{finding.column}.{remedy.label}"
                st.button(remedy.label, key, on_click=guarded(apply), args=(remedy.changes,))
            # No setting adds patients, but penalised methods overfit a small table least.
            if finding.check in _TOO_SMALL and work.chosen("learners") != _PENALISED:
                changes = {"learners": _PENALISED, "preset": None}
                st.button(
                    "Use penalised learners only",
                    f"shrink.{number}",
                    on_click=guarded(apply),
                    args=(changes,),
                )


def timing_question(work: Workspace, task: Task) -> None:
    """No rule finds every leak."""
    with st.container(border=True):
        st.markdown(
            ":blue-badge[Only you can tell] **Is each predictor known at the time of the prediction?**"
        )
        more = len(task.names) - _MOST_NAMED
        st.text(", ".join(task.names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0))
        setting(
            st.multiselect,
            "Leave out any that is measured later, or because of the outcome",
            "exclude",
            options=list(dict.fromkeys([*task.names, *task.roles.exclude])),
            placeholder="All are known in time",
        )
