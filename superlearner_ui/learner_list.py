"""The list of learners as one tab edits it, with the removed ones kept for Undo."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from superlearner_core.learners.declaration import Value
from superlearner_core.learners.specs import Spec
from superlearner_ui.workspace import Workspace

_ROW_IDS = count()


@dataclass(eq=False)
class LearnerRow:
    spec: Spec
    is_removed: bool = False
    # For widget keys. An index would pass to the next learner when the list shifts.
    id: int = field(default_factory=lambda: next(_ROW_IDS))


class LearnerList:
    """Each edit applies to the list as it is then, so it cannot undo one made just before it."""

    def __init__(self, workspace: Workspace, specs: Sequence[Spec]) -> None:
        self.rows = [LearnerRow(spec) for spec in specs]
        self._workspace, self._initial_specs = workspace, list(specs)
        self._initial_choices = self._saved_choices = self._get_choices()

    @property
    def active_rows(self) -> list[LearnerRow]:
        return [row for row in self.rows if not row.is_removed]

    def is_current(self, workspace: Workspace, specs: Sequence[Spec]) -> bool:
        """Whether this list still stands for `specs`, the learners that `workspace` has now."""
        return (
            workspace is self._workspace
            and self._saved_choices == self._get_choices()
            and list(specs) == [row.spec for row in self.active_rows]
        )

    def add_learner(self, spec: Spec) -> None:
        self.rows.append(LearnerRow(spec))
        self._save_choices()

    def duplicate_learner(self, row: LearnerRow) -> None:
        self.rows.insert(self.rows.index(row) + 1, LearnerRow(row.spec))
        self._save_choices()

    def update_learner(self, row: LearnerRow, changes: Mapping[str, Sequence[Value]]) -> None:
        row.spec = row.spec.with_values(changes)
        self._save_choices()

    def set_removed(self, row: LearnerRow, is_removed: bool) -> None:
        row.is_removed = is_removed
        self._save_choices()

    def _get_choices(self) -> dict[str, object]:
        return {name: self._workspace.choices.get(name) for name in ("learners", "preset")}

    def _save_choices(self) -> None:
        if self._saved_choices != self._get_choices():
            return  # A preset has replaced this list since it was rendered.
        specs = [row.spec for row in self.active_rows]
        edited = {"learners": tuple(map(str, specs)), "preset": None}
        self._workspace.choose(**(self._initial_choices if specs == self._initial_specs else edited))
        self._saved_choices = self._get_choices()
