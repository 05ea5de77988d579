import streamlit as st

from superlearner_ui.navigation import link
from superlearner_ui.panels.columns import column_editor
from superlearner_ui.panels.opening import example_cards, reading_corrections, uploader
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import load_chart_library, open_tab
from superlearner_ui.widgets.flow import fit_button
from superlearner_ui.widgets.text import footnote, lead

PREVIEW_ROWS, PREVIEW_COLUMNS = 200, 200
work = workspace()

if work.table is None:
    st.header("Super Learner", anchor=False)
    lead("Can your outcome be predicted, by which method, and what does each cut-off cost?")
    uploader(work)
    st.caption("Your table stays on this computer, in memory. Nothing is written to disk unless you save it.")
    reading_corrections(work)
    st.subheader("Or open an example", anchor=False)
    example_cards(work)
    # While the user looks for a file, and not while the first fit needs the cores.
    load_chart_library()
    st.stop()

table = work.typed
st.header("Data", anchor=False)
lead(f"{table.name} has {len(table.frame):,} rows and {len(table.columns):,} columns.")
footnote(work.credit)
reading_corrections(work)
with st.container(horizontal=True, vertical_alignment="center"):
    if "outcome" in work.choices:
        fit_button()
    link("variables")

title, tab = open_tab(f"data.{id(table.raw)}", ["Columns", "Rows", "Open another table"])
with tab:
    if title == "Columns":
        column_editor(work)
    elif title == "Rows":
        preview = table.frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
        st.dataframe(preview.set_axis(preview.index + 1), placeholder="", alt="The first rows of the table")
        st.caption(
            f"The first {len(preview):,} rows and {preview.shape[1]:,} columns, as they will be analysed."
        )
    else:
        uploader(work)
        example_cards(work)
