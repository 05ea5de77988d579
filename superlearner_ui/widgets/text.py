"""Sentences that may hold the user's words.

Streamlit reads Markdown in labels, captions, alerts, metrics, and the options of radios and pills. So a
name or level goes through these functions, `st.text`, a data frame, or a select box, and nowhere else.
"""

import html
import re
from typing import Literal

import streamlit as st

Tone = Literal["green", "orange", "red", "blue", "gray"]


def lead(sentence: str) -> None:
    """The answer with which a page or a section opens."""
    _paragraph(sentence, "font-size:1.15rem;font-weight:600")


def footnote(sentence: str) -> None:
    if sentence:
        _paragraph(sentence, "font-size:0.875rem;opacity:0.75")


def notice(word: str, sentence: str, tone: Tone = "blue") -> None:
    """A sentence in a box, after a coloured word of ours."""
    with st.container(border=True, horizontal=True, wrap=False):
        st.badge(word, color=tone)
        st.text(sentence, width="stretch")


def problem(sentence: str) -> None:
    """A message of the core may name a command-line flag in brackets, which means nothing on a page."""
    notice("Problem", re.sub(r" \(--[a-z-]+\)", "", sentence), "red")


def show_field_error(sentence: str) -> None:
    """Why the entry in the field below was not accepted."""
    _paragraph(sentence, "font-size:0.875rem;font-weight:600;color:light-dark(#b3261e,#ff8a80)")


def _paragraph(sentence: str, style: str) -> None:
    st.html(f'<p style="margin:0;overflow-wrap:anywhere;{style}">{html.escape(sentence)}</p>')
