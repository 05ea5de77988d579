"""The cells of a text file or a sheet, before it is known which rows are data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from superlearner_core.data.columns.spelling import spell


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame
    """Indexed by row number as a spreadsheet shows it, from 1. An empty cell is missing."""
    fields: pd.Series | None = None
    """For text, the number of values that each row was written with."""
    may_have_row_names: bool = False
    """Whether a header that is one value short could be R's, which has no heading for the row names."""
    merged_spans: Mapping[int, list[range]] = field(default_factory=dict)
    """By row number, the runs of columns that are merged into one cell."""
    notes: list[str] = field(default_factory=list)
    resolved: Mapping[str, object] = field(default_factory=dict)
    """The options that were worked out on the way."""


def row_text(cells: pd.DataFrame, number: int) -> list[str]:
    """One row as text, with "" for an empty cell."""
    return list(map(spell, cells.loc[number].to_numpy(dtype=object, na_value="")))


def row_texts(cells: pd.DataFrame) -> dict[int, list[str]]:
    """A few rows as text, by row number, with "" for an empty cell."""
    rows = cells.to_numpy(dtype=object, na_value="").tolist()
    return {number: [spell(cell) for cell in row] for number, row in zip(cells.index, rows, strict=True)}


def format_row_list(numbers: Sequence[int]) -> str:
    shown = ", ".join(str(number) for number in numbers[:10])
    more = f" and {len(numbers) - 10:,} more" if len(numbers) > 10 else ""
    return f"{'row' if len(numbers) == 1 else 'rows'} {shown}{more}"
