"""A cut-off or a baseline suits one outcome of one table, and must not pass unasked to the next."""

from typing import Any

from superlearner_ui.run import Run
from superlearner_ui.workspace import Workspace

# The table's name and the outcome's label.
type Subject = tuple[str, str]

SUBJECT_KEYS = (
    *("cutoff", "baseline", "cost_ratio", "prevalence"),
    *("marker_cutoff", "model", "explained", "class", "report_subgroups"),
)


def get_subject(run: Run) -> Subject:
    return run.analysis.task.table.name, run.analysis.outcome.label


def follow_subject(work: Workspace) -> None:
    """If the run on show is about something else now, put the choices aside until their subject returns."""
    if work.run:
        switch_subject(work.view, get_subject(work.run))
    if work.baseline and work.baseline not in work.runs:
        del work.view["baseline"]


def switch_subject(view: dict[str, Any], subject: Subject | None) -> None:
    """Move the `SUBJECT_KEYS` of `view` into `view["aside"]`, and load those of `subject`."""
    previous = view.get("subject")
    if previous == subject:
        return
    aside = dict(view.get("aside", {}))
    if previous is not None:
        aside[previous] = {name: view.pop(name) for name in SUBJECT_KEYS if name in view}
    view.update(aside.pop(subject, {}), subject=subject, aside=aside)


def get_subject_view(view: dict[str, Any], subject: Subject) -> dict[str, Any]:
    """The dictionary that holds the `SUBJECT_KEYS` of `subject`: `view` itself, or an entry of its aside."""
    if view.get("subject") == subject:
        return view
    values: dict[str, Any] = view.setdefault("aside", {}).setdefault(subject, {})
    return values
