"""Turn a sheet that calamine has loaded into a grid of cells."""

import datetime
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from superlearner_core.data.reading.grid import Grid
from superlearner_core.data.reading.limits import MARGIN, check_shape
from superlearner_core.data.reading.workbook.markup import TAG, UNCALCULATED, SheetMarkup, decode_tagged_cell

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

type _Rows = dict[int, list[Any]]


@dataclass(frozen=True)
class Worksheet:
    grid: Grid
    """Without the empty rows."""
    column_numbers: Sequence[int]
    """The sheet's number, from 1, for each column of the grid."""
    hidden_rows: set[int]
    uncalculated_rows: dict[int, list[int]]
    """By column of the grid, the rows whose formula has no saved value."""
    epoch: datetime.datetime
    has_number_formats: bool


def build_worksheet(sheet: CalamineSheet, markup: SheetMarkup | None, notes: list[str]) -> Worksheet:
    """`sheet` must not be empty. `markup` is None where the file type gives no access to it."""
    from python_calamine import CalamineError

    assert sheet.start is not None
    assert sheet.end is not None
    has_number_formats, markup = markup is not None, markup or SheetMarkup()
    check_shape(sheet.end[0] + 1, sheet.end[1] + 1, MARGIN)
    row_numbers = markup.row_numbers or range(1, sheet.end[0] + 2)
    column_numbers = markup.column_numbers or range(1, sheet.end[1] + 2)
    # iter_rows starts at the sheet's first row, but at its first column that has a value.
    padding: list[Any] = [""] * sheet.start[1]
    rows = {
        number: padding + row
        for number, row in zip(row_numbers, sheet.iter_rows(), strict=False)
        if row.count("") < len(row)
    }
    for (number, column), value in markup.replacements.items():
        if number in rows and column <= len(rows[number]):
            rows[number][column - 1] = value
    if len(kept := _list_kept_columns(rows)) + MARGIN < sheet.end[1]:
        rows = {number: [row[column] for column in kept] for number, row in rows.items()}
        column_numbers = [column_numbers[column] for column in kept]
    uncalculated_rows = _decode_tagged_cells(rows, markup.epoch) if markup.has_tagged_cells else {}
    try:
        ranges = sheet.merged_cell_ranges or []
    except CalamineError:  # OpenDocument's are not available.
        ranges = []
    spans, vertical_ranges = defaultdict(list), []
    for (top, left), (bottom, right) in ranges:
        columns = range(bisect_left(column_numbers, left + 1), bisect_right(column_numbers, right + 1))
        if left < right:
            spans[top + 1].append(columns)
        elif columns and top + 1 in rows and columns[0] < len(rows[top + 1]):
            vertical_ranges.append((top + 1, bottom + 1, columns[0]))
    if vertical_ranges:
        _fill_down(rows, vertical_ranges)
        notes = [*notes, "Cells merged down a column were read as the same value in each of their rows."]
    cells = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), dtype=int), dtype=object)
    grid = Grid(
        cells.mask(cells == ""), merged_spans=dict(spans), notes=notes, resolved={"sheet": sheet.name}
    )
    return Worksheet(
        grid, column_numbers, markup.hidden_rows, uncalculated_rows, markup.epoch, has_number_formats
    )


def _list_kept_columns(rows: _Rows) -> list[int]:
    """The indices of the columns, with each run of empty ones shortened to one."""
    is_used = [
        any(row[column] != "" for row in rows.values())
        for column in range(len(next(iter(rows.values()), ())))
    ]
    return [column for column, used in enumerate(is_used) if used or column == 0 or is_used[column - 1]]


def _decode_tagged_cells(rows: _Rows, epoch: datetime.datetime) -> dict[int, list[int]]:
    """Decode the tagged cells in place. Return the rows of the uncalculated formulas, by column."""
    uncalculated_rows = defaultdict(list)
    for number, row in rows.items():
        for column, cell in enumerate(row):
            if type(cell) is str and cell.startswith(TAG):
                if cell == UNCALCULATED:
                    uncalculated_rows[column].append(number)
                row[column] = "" if cell == UNCALCULATED else decode_tagged_cell(cell, epoch)
    return dict(uncalculated_rows)


def _fill_down(rows: _Rows, ranges: list[tuple[int, int, int]]) -> None:
    """A cell merged down several rows, such as a patient's ID, is stored in the top one only."""
    numbers = list(rows)
    for top, bottom, column in ranges:
        for number in numbers[bisect_right(numbers, top) : bisect_right(numbers, bottom)]:
            rows[number][column] = rows[top][column]
