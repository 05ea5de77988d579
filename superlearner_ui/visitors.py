"""Finds the visitor's workspace by an unguessable cookie, so that a refresh loses nothing."""

import os
import secrets
import threading
import time

import streamlit as st

from superlearner_core.ensemble.cluster import engine_on
from superlearner_ui import DASK_VARIABLE
from superlearner_ui.server import COOKIE
from superlearner_ui.sessions import discard_sessions, get_session_state
from superlearner_ui.tab_tracker import TabTracker
from superlearner_ui.workspace import Workspace

IDLE_SECONDS = 24 * 3600


class Workspaces:
    """Everyone's workspaces. One that nobody has opened for a day is dropped."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[TabTracker, float]] = {}
        self._lock = threading.Lock()

    def of(self, visitor: str) -> Workspace:
        return self.get_tab_tracker(visitor).workspace

    def get_tab_tracker(self, visitor: str) -> TabTracker:
        with self._lock:
            tracker = self._held[visitor][0] if visitor in self._held else TabTracker(_new_workspace())
            self._held[visitor] = tracker, time.monotonic()
        return tracker

    def drop(self, visitor: str) -> None:
        """Stop the visitor's work, and discard their workspace and the sessions of all their tabs."""
        with self._lock:
            held = self._held.pop(visitor, None)
        if held:
            tracker = held[0]
            tracker.workspace.close()
            # A job or a page run that has not ended yet still refers to the workspace.
            vars(tracker.workspace).update(vars(Workspace()))
            if tracker.session_ids:
                discard_sessions(tuple(tracker.session_ids))

    def drop_idle(self, now: float) -> None:
        for visitor, (_, seen) in list(self._held.items()):
            if now - seen > IDLE_SECONDS:
                self.drop(visitor)


_WORKSPACES = Workspaces()


def workspace() -> Workspace:
    return _WORKSPACES.of(_visitor())


def get_tab_tracker() -> TabTracker:
    return _WORKSPACES.get_tab_tracker(_visitor())


def clear_my_data() -> None:
    _WORKSPACES.drop(_visitor())


def _new_workspace() -> Workspace:
    return Workspace(engine_on(os.environ.get(DASK_VARIABLE)))


def _visitor() -> str:
    cookie = st.context.cookies.get(COOKIE)
    if isinstance(cookie, str) and cookie:
        return cookie
    # A browser that refuses cookies keeps its work until the page is refreshed.
    state = get_session_state()
    if COOKIE not in state:
        state[COOKIE] = secrets.token_urlsafe(32)
    return str(state[COOKIE])


def _sweep() -> None:
    while True:
        time.sleep(600)
        _WORKSPACES.drop_idle(time.monotonic())


threading.Thread(target=_sweep, daemon=True).start()
