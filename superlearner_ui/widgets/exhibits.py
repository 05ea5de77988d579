"""Tables and figures on a page, each with its download."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from superlearner_core.ensemble.results import Scored
from superlearner_core.reporting.sheets import Sheet, csv_bytes, file_stem
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.inputs import viewing
from superlearner_ui.widgets.layout import uncut_widths
from superlearner_ui.widgets.text import footnote, lead

# Half a laptop's page. Unlike a column, what stands beside it moves below it on a tablet.
HALF_PAGE = 470
_ROWS_WITHOUT_SCROLLING = 16
# Listed in full, because `client.disableDataExport` removes the camera button from plotly's default set.
_MODE_BAR_BUTTONS = [["toImage"], ["zoom2d", "pan2d", "resetScale2d"]]


def show_sheet(sheet: Sheet, key: str = "") -> None:
    """`key` tells apart two sheets of one title on a page."""
    with st.container(gap="xsmall", key=f"sheet-{file_stem(key or sheet.title)}"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            lead(sheet.title)
            st.download_button(
                "CSV",
                lambda: csv_bytes(sheet.plain()),
                f"{file_stem(sheet.title)}.csv",
                "text/csv",
                key=f"download.{key or sheet.title}",
                help="Download this table, unrounded",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )
        height: Any = "content" if len(sheet.frame) <= _ROWS_WITHOUT_SCROLLING else 480
        shown = sheet.shown()
        widths = {name: st.column_config.Column(width=width) for name, width in uncut_widths(shown).items()}
        st.dataframe(
            shown, hide_index=True, column_config=widths, height=height, row_height=30, alt=sheet.title
        )
        footnote(sheet.footnote)


def show_figure(figure: go.Figure, title: str, **options: Any) -> Any:
    """`title` names the saved file, and describes the figure to a screen reader."""
    saved = {"format": workspace().view.get("figure_format", "png"), "filename": file_stem(title), "scale": 3}
    config = {
        "toImageButtonOptions": saved,
        "modeBarButtons": _MODE_BAR_BUTTONS,
        "displaylogo": False,
        "showSendToCloud": False,
    }
    options.setdefault("key", f"figure.{title}")
    return st.plotly_chart(figure, config=config, alt=title, **options)


def load_chart_library() -> None:
    """Browsers take a second to load plotly when they meet the first figure. This one is blank."""
    hidden = {"visible": False}
    blank = {"data": [{}], "layout": {"height": 10, "xaxis": hidden, "yaxis": hidden}}
    st.plotly_chart(blank, config={"staticPlot": True})


def open_tab(key: str, titles: Sequence[str]) -> tuple[str, Any]:
    """Tabs of which only the open one is worked out: its title, and the container to fill."""
    tabs = st.tabs(titles, key=f"tabs.{key}", on_change="rerun")
    return next(
        ((title, tab) for title, tab in zip(titles, tabs, strict=True) if tab.open), (titles[0], tabs[0])
    )


def pick_model(scored: Scored, key: str = "model", label: str = "Model", names: Sequence[str] = ()) -> str:
    """One of `names`, or of all the models. Pages that use one key show one model."""
    names = list(names or scored.predictions)
    return str(
        viewing(st.selectbox, label, key, names[0], options=names, format_func=scored.labels.get, width=300)
    )


def pick_class(scored: Scored) -> int | None:
    """With more than two classes, the one to set against the rest."""
    if scored.outcome.kind != "multiclass":
        return None
    classes = scored.outcome.classes
    # The commonest class is usually the healthy one, of which "missed" and "false alarm" read backwards.
    runner_up = classes[np.argsort(-np.bincount(scored.held_out.y.astype(int), minlength=len(classes)))[1]]
    chosen = viewing(st.selectbox, "Class, against the rest", "class", runner_up, options=classes, width=240)
    return classes.index(chosen)
