"""A table's columns at a glance."""

import numpy as np
import pandas as pd

from superlearner_core.data.table import Column, Table

_BARS, _LEVELS_NAMED = 12, 6


def column_overview(table: Table) -> pd.DataFrame:
    """A row for each column: its type, the heights of a small bar chart, its values, and its rule."""
    return pd.DataFrame([_row(column, table.frame[name].dropna()) for name, column in table.columns.items()])


def _row(column: Column, cells: pd.Series) -> dict[str, object]:
    picture: list[int] = []
    if cells.empty:
        values = "none"
    elif column.levels:
        picture = cells.value_counts(sort=False).tolist()[: 2 * _BARS]
        more = len(column.levels) - _LEVELS_NAMED
        values = (" < " if column.ordered else ", ").join(column.levels[:_LEVELS_NAMED])
        values += f" and {more:,} more" * (more > 0)
    elif column.type == "numeric":
        picture = _histogram(cells)
        values = f"{cells.min():.6g} to {cells.max():.6g} {column.unit}".strip()
    elif column.type == "date":
        picture = _histogram(cells.astype("int64"))
        values = f"{cells.min():%Y-%m-%d} to {cells.max():%Y-%m-%d}"
    else:
        values = f"{cells.nunique():,} different values"
    return {
        "name": column.name,
        "type": column.type,
        "picture": picture,
        "missing": column.missing,
        "values": values,
        "codes": "; ".join(column.rule.missing),
        "blank_is_zero": column.rule.blank_is_zero,
        "verbatim": column.rule.verbatim,
        "notes": " ".join([*([f"{column.label}."] if column.label else []), *column.notes]),
    }


def _histogram(cells: pd.Series) -> list[int]:
    numbers = cells.to_numpy(float)
    shares = (numbers - numbers.min()) / (np.ptp(numbers) or 1)
    return list(np.histogram(shares, _BARS, (0, 1))[0].tolist())
