"""The state of the page New patients as a part of a project, and back."""

import datetime
from typing import Any

from superlearner_core.saving.new_patients_schema import FormEntry, NewPatients
from superlearner_ui.panels.patients import Desk
from superlearner_ui.workspace import Workspace


def serialize_new_patients(work: Workspace) -> NewPatients:
    desk: Desk = work.view.get("patients") or Desk()
    # Values entered for another table or model are obsolete: the page clears them when it is next shown.
    is_current = desk.entries.source is _get_form_source(work, desk)
    values: dict[Any, Any] = dict(desk.entries.values) if is_current else {}
    entries = tuple(
        FormEntry(name, column_type, levels, unit, str(value) if isinstance(value, datetime.date) else value)
        for (name, column_type, levels, unit), value in values.items()
        if value is not None
    )
    return NewPatients(desk.opened, entries, desk.inbox.table)


def restore_new_patients(work: Workspace, saved: NewPatients) -> None:
    """Whatever `saved` lacks stays as it is. Call it once the project's run is on show."""
    desk: Desk = work.view.setdefault("patients", Desk())
    if saved.model or saved.entries:
        desk.opened = saved.model
        desk.entries.follow(_get_form_source(work, desk))
        desk.entries.values = {
            (entry.name, entry.type, entry.levels, entry.unit): entry.parse_value() for entry in saved.entries
        }
    if saved.table is not None:
        desk.inbox.upload = None
        desk.inbox.open(saved.table, {})


def _get_form_source(work: Workspace, desk: Desk) -> object:
    if desk.opened:
        return desk.opened[1]
    return work.run.analysis.task.table.raw if work.run else None
