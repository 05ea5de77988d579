"""What surrounds every page: the navigation and the sidebar."""

from contextlib import suppress
from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import StopException

from superlearner_ui.navigation import GROUPS, PAGES, page
from superlearner_ui.sessions import get_session_id, is_session_discarded
from superlearner_ui.visitors import clear_my_data, get_tab_tracker, workspace
from superlearner_ui.widgets.browser_scripts import ignore_double_clicks, reload_tab
from superlearner_ui.widgets.inputs import begin_run, viewing
from superlearner_ui.widgets.notices import show_workspace_notices
from superlearner_ui.widgets.subject import follow_subject

# A Material icon here would be fetched from Google.
_FAVICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="6" '
    'fill="#0b6aa8"/><path d="M7 25C7 12 12 7 25 7" fill="none" stroke="#fff" stroke-width="4"/></svg>'
)


def show_dashboard(folder: Path) -> None:
    st.set_page_config("Super Learner", _FAVICON, layout="wide", initial_sidebar_state=240)
    if is_session_discarded():
        st.info("Your data were cleared.")
        reload_tab()
        return
    # A page that ends with `st.stop` has been rendered in full.
    with get_tab_tracker().track_render(get_session_id()), suppress(StopException):
        _show_page(folder)


def _show_page(pages_directory: Path) -> None:
    pages = st.session_state["pages"] = {
        name: st.Page(pages_directory / f"{name}.py", title=title, icon=f":material/{icon}:")
        for name, (title, icon) in PAGES.items()
    }
    current = st.navigation(
        {group: [pages[name] for name in names] for group, names in GROUPS.items()}, expanded=True
    )
    follow_subject(workspace())
    # Always there, so that a message does not move the page's widgets and reset them.
    with st.container():
        ignore_double_clicks()
        begin_run()
        show_workspace_notices(workspace())
    with st.sidebar:
        _sidebar()
    current.run()


def _sidebar() -> None:
    if workspace().fitting:
        st.page_link(page("results"), label="A fit is running", icon=":material/hourglass_top:")
    with st.popover("Options", icon=":material/settings:", width="stretch"):
        viewing(
            st.radio,
            "A figure's camera button saves",
            "figure_format",
            "png",
            options=["png", "svg"],
            format_func=str.upper,
            horizontal=True,
        )
        st.divider()
        st.caption("Your table and results are held in this computer's memory only, until you clear them.")
        st.button("Clear my data", icon=":material/delete:", on_click=clear_my_data)
