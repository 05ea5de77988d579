"""Numbers as people read them: two or three significant digits, and never 0 for "undefined"."""

import math
from collections.abc import Callable
from functools import partial

import pandas as pd

from superlearner_core.metrics.estimates import Estimate

Format = Callable[[float], str]


def significant(value: float, like: float | None = None) -> str:
    """Three significant digits, or a whole number from 100 up; or as many decimals as `like` would get."""
    size = abs(like or value)
    if size == 0 or not math.isfinite(size):
        return f"{value:g}"
    if size < 1e-5:
        return f"{value:.1e}"
    return f"{value:z,.{max(0, 2 - math.floor(math.log10(size)))}f}"


def decimals(value: float) -> str:
    return f"{value:z.2f}"


def ratio(value: float) -> str:
    """Two decimals, until they would be more than three digits."""
    return decimals(value) if value < 10 else significant(value)


def percent(value: float) -> str:
    """Whole percentages, with a decimal near 0 and 100, where one matters."""
    return f"{value:.1%}" if 0 < abs(value) < 0.0995 or 0.99 < value < 1 else f"{value:z.0%}"


def cutoff_percent(risk: float) -> str:
    """Three significant digits, since a reader may go on to apply it."""
    return f"{100 * risk:.3g}%"


def count(value: float) -> str:
    """Weights and repeats make counts fractional."""
    return f"{value:,.0f}" if abs(value - round(value)) < 1e-6 else f"{value:,.1f}"


def written(cell: object, form: Format = significant) -> str:
    """A table's cell. An estimate is followed by its 95% interval."""
    if isinstance(cell, Estimate):
        if math.isnan(cell.value):
            return "undefined"
        if math.isnan(cell.low):
            return form(cell.value)
        if form is significant and cell.low <= 0:
            # A limit that happens to fall near 0 deserves no more decimals than the other.
            form = partial(significant, like=max(-cell.low, abs(cell.high)))
        return f"{form(cell.value)} ({form(cell.low)} to {form(cell.high)})"
    if isinstance(cell, float):
        return "" if math.isnan(cell) else form(cell)
    return f"{cell:,}" if type(cell) is int else "" if cell is None or cell is pd.NA else str(cell)


def in_a_sentence(estimate: Estimate, form: Format = significant) -> str:
    return written(estimate, form).replace(" (", " (95% CI ")


def duration(seconds: float) -> str:
    """Rounded as coarsely as an estimate deserves."""
    if seconds < 57:
        return f"{max(1, round(seconds)) if seconds < 15 else 5 * round(seconds / 5)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.0f} h"
