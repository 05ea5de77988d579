"""Columns whose stored values need their number format to be understood: dates, durations, percentages."""

from dataclasses import dataclass, field

import pandas as pd

HOURS_NOTE = 'Times and durations in "{}" were read as hours.'


@dataclass
class Conversions:
    columns: dict[str, pd.Series] = field(default_factory=dict)
    """The replacement for each converted column, by name."""
    notes: list[str] = field(default_factory=list)

    def apply_to(self, raw: pd.DataFrame) -> pd.DataFrame:
        converted = raw.copy(deep=False)
        for name, cells in self.columns.items():
            converted[name] = cells
        return converted


def format_percentage(percent: float) -> str:
    return f"{_format_decimal(percent)}%"


def format_hours(hours: float) -> str:
    return f"{_format_decimal(hours)} h"


def _format_decimal(value: float) -> str:
    """Format `value` without binary rounding error, and so that its point cannot be a thousands mark.

    >>> _format_decimal(0.07 * 100), _format_decimal(1.125)
    ('7', '1.1250')
    """
    text = f"{value:.13g}"
    return f"{text}0" if text[-4:-3] == "." and text[-3:].isdigit() else text
