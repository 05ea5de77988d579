"""The dashboard's numeric field. `st.number_input` drops a typed comma, which turns 0,5 into 5."""

import math
from dataclasses import dataclass
from typing import Any

import streamlit as st

from superlearner_core.data.user_input import parse_number
from superlearner_core.errors import InputError
from superlearner_ui.widgets.text import show_field_error

_MIN_ERROR_WIDTH = 220


@dataclass(frozen=True)
class NumberInput:
    """A widget for `bound`, `setting` and `viewing`. The bounds are inclusive."""

    minimum: float = -math.inf
    maximum: float = math.inf
    integer: bool = False
    # Whether the field may be empty, which gives None.
    optional: bool = False

    def __call__(
        self, label: str, error: str | None = None, width: Any = "stretch", **options: Any
    ) -> str | None:
        """Render the field, with `error` above it, so that a bottom-aligned row stays aligned."""
        if error and width != "stretch":
            width = max(width, _MIN_ERROR_WIDTH)
        with st.container(width=width, gap="xxsmall"):
            # Always there, so that a message does not move the field and take its focus.
            with st.empty():
                if error:
                    show_field_error(error)
            # Autocomplete would store patients' values in the browser's profile.
            text: str | None = st.text_input(label, autocomplete="off", **options)
        return text

    def parse_text(self, text: str) -> float | None:
        """Raises `InputError` if `text` is not a number within the bounds."""
        if not text.strip():
            if self.optional:
                return None
            raise InputError("Type a number.")
        value = parse_number(text, self.integer)
        if value < self.minimum:
            raise InputError(f"Type at least {self.format_value(self.minimum)}.")
        if value > self.maximum:
            raise InputError(f"Type at most {self.format_value(self.maximum)}.")
        return value

    @staticmethod
    def format_value(value: float | None) -> str:
        return "" if value is None else f"{value:.12g}"
