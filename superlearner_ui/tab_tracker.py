"""Detects a browser tab that still shows the workspace as it was before another tab changed it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from superlearner_ui.workspace import Workspace


@dataclass(eq=False)
class TabTracker:
    """The tabs that share one workspace, by session ID."""

    workspace: Workspace
    session_ids: set[str] = field(default_factory=set)
    _edit_count: int = 0
    # The tab that was last known to be up to date. Its own edits never make it stale.
    _current_id: str | None = None
    _rendered_versions: dict[str, object] = field(default_factory=dict)

    def is_stale(self, session_id: str) -> bool:
        version = self._get_version()
        return session_id != self._current_id and self._rendered_versions.get(session_id, version) != version

    def record_edit(self, session_id: str) -> None:
        """Make every other tab stale."""
        self._current_id = None if self.is_stale(session_id) else session_id
        self._edit_count += 1

    @contextmanager
    def track_render(self, session_id: str) -> Iterator[None]:
        """Wrap a page run. The tab is up to date after it, unless the run raised or another tab edited."""
        self.session_ids.add(session_id)
        version = self._get_version()
        # Until the new page has reached it, a stale tab goes on sending its old values.
        if not self.is_stale(session_id):
            self._current_id = session_id
        yield
        if self._current_id == session_id or version == self._get_version():
            self._current_id, version = session_id, self._get_version()
        self._rendered_versions[session_id] = version

    def _get_version(self) -> object:
        # A page can also change the table or the choices outside a callback.
        return self._edit_count, id(self.workspace.table), self.workspace.choices
