"""The dashboard, with a download that fails and a route that counts the tables in memory."""

import gc
from pathlib import Path

import streamlit as st
from starlette.responses import JSONResponse
from starlette.routing import Route

from superlearner_core.data.table import Table
from superlearner_ui.server import server_options
from superlearner_ui.shell import show_dashboard
from superlearner_ui.visitors import workspace


def fail_download():
    raise ValueError(f"patient {4700 + 11}")


def count_tables(request):
    return JSONResponse(sum(type(item) is Table for item in gc.get_objects()))


def show_page():
    if workspace().table:
        st.sidebar.download_button("Failing download", fail_download, on_click="ignore")
    show_dashboard(Path(__file__).parents[2] / "pages")


app = st.App(show_page, routes=[Route("/table-count", count_tables)], **server_options())
