"""Streamlit's sessions, one for each browser tab: their state, and their disposal."""

import asyncio
import gc
from collections.abc import Collection
from typing import Any

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

_DISCARDED = "session.discarded"
# Time for a discarded session's last run to reach its tab.
_CLOSE_DELAY_SECONDS = 3

_event_loop: asyncio.AbstractEventLoop | None = None


def register_event_loop() -> None:
    """Call this on the server's event loop, the only thread that may rerun or close a session."""
    global _event_loop
    _event_loop = asyncio.get_running_loop()


def get_session_id() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else ""


def get_session_state() -> Any:
    """The session state, for use in callbacks. It supports `in`, indexing and `del`.

    Any access to `st.session_state` ends the caller if a newer interaction is pending. Streamlit does not
    call that callback again, so a value typed just before a click would be lost.
    """
    session = runtime.get_instance().get_app_session(get_session_id()) if runtime.exists() else None
    return session.session_state if session else st.session_state


def is_session_discarded() -> bool:
    return _DISCARDED in st.session_state


def discard_sessions(session_ids: Collection[str]) -> None:
    """Revoke the sessions' downloads, rerun those that are connected, and then close them all.

    A session keeps the callbacks of every widget that it has shown, and with them the tables that they
    refer to. Clearing its state does not release those; only closing it does.
    """
    server = runtime.get_instance()
    assert _event_loop, "call register_event_loop at start-up"

    def revoke() -> None:
        for session_id in session_ids:
            server.mark_session_nonresumable(session_id)
            server.media_file_mgr.clear_session_refs(session_id)
            if session := server.get_app_session(session_id):
                session.session_state[_DISCARDED] = True
                session.request_rerun(None)
            else:
                server.close_session(session_id)
        _delete_unreferenced_files()
        asyncio.get_running_loop().call_later(_CLOSE_DELAY_SECONDS, close)

    def close() -> None:
        for session_id in session_ids:
            server.close_session(session_id)
        _delete_unreferenced_files()
        # The freeze at start-up may have included the first session's reference cycles.
        gc.unfreeze()
        gc.collect()

    _event_loop.call_soon_threadsafe(revoke)


def _delete_unreferenced_files() -> None:
    # The first pass only marks a downloadable file, and the second deletes it.
    for _ in range(2):
        runtime.get_instance().media_file_mgr.remove_orphaned_files()
