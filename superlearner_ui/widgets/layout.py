"""Sizes that Streamlit's own choices get wrong."""

from typing import Any

import pandas as pd
import streamlit as st

# In pixels.
_ANSWER, _BOTH = 660, 1100
_LETTER, _CELL_MARGINS, _WIDEST_CELL = 6.3, 20, 480


def controls_and_answer() -> tuple[Any, Any]:
    """Side by side on a laptop, and one above the other on a tablet, where columns would both be narrow."""
    with st.container(horizontal=True, width=_BOTH):
        return st.container(), st.container(width=_ANSWER)


def uncut_widths(frame: pd.DataFrame) -> dict[str, int]:
    """For text columns with an unusually long cell, which the grid would cut off without a mark."""
    lengths = {str(name): cells.astype(str).str.len() for name, cells in frame.items()}
    return {
        name: min(round(_LETTER * sizes.max()) + _CELL_MARGINS, _WIDEST_CELL)
        for name, sizes in lengths.items()
        if sizes.max() > max(len(name), 1.3 * sizes.median())
    }
