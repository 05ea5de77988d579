"""The two things that only a script in the browser can do."""

import streamlit as st

# `detail` counts consecutive clicks, by the operating system's double-click interval.
_IGNORE_DOUBLE_CLICKS = """
window.ignoreDoubleClick ??= (event) => {
    if (event.detail > 1 && event.target.closest(".stButton button, .stMultiSelect button")) {
        event.stopPropagation();
    }
};
document.addEventListener("click", window.ignoreDoubleClick, true);
"""


def ignore_double_clicks() -> None:
    """Make a double click on a button count once.

    The page may be redrawn between the two clicks, which puts the next item's Remove under the pointer.
    """
    _run_script(_IGNORE_DOUBLE_CLICKS)


def reload_tab() -> None:
    """Start a new session, and drop all that the tab holds in memory."""
    _run_script("location.reload();")


def _run_script(source: str) -> None:
    # The style removes the gap that the empty element would leave.
    style = ".stElementContainer:has(.browser-script) { display: none; }"
    st.html(
        f'<div class="browser-script"><style>{style}</style><script>{source}</script></div>',
        unsafe_allow_javascript=True,
    )
