"""Cut the table out of a grid of cells, and say which rows were left out and why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from superlearner_core.data.columns.numbers import is_number
from superlearner_core.data.columns.spelling import column_names, counted, shortened
from superlearner_core.data.reading.footer import count_footer, find_subtotals
from superlearner_core.data.reading.grid import Grid, format_row_list, row_text, row_texts
from superlearner_core.data.reading.header import find_first_row, find_header
from superlearner_core.data.reading.note_rows import find_note_rows
from superlearner_core.data.reading.options import ReadOptions
from superlearner_core.data.reading.row_names import has_row_numbers
from superlearner_core.data.reading.stacked_header import combine_header_rows, find_last_header_row
from superlearner_core.errors import InputError, quoted

_FIRST_ROWS = 60
_FIRST_CELLS = 1500
_FIRST_COLUMNS = 200
_MAX_STRAY_CELLS = 5
_REPEATED_HEADER = "repeating the column names"
NO_ROWS = "The file has no rows of data. Check that the export finished, and the choice of sheet and rows."


@dataclass(frozen=True)
class Layout:
    raw: pd.DataFrame
    row_numbers: pd.Index
    """The grid's number for each row of `raw`."""
    column_indices: list[int]
    """The grid's index for each column of `raw`."""
    notes: list[str]
    resolved: dict[str, object]


def find_table(grid: Grid, options: ReadOptions) -> Layout:
    empty = _rows_matching(grid.cells, [""] * grid.cells.shape[1])
    cells = grid.cells.drop(index=empty) if len(empty) else grid.cells
    if cells.empty:
        raise InputError(NO_ROWS)
    grid = replace(grid, cells=cells)
    header, first = _find_start(grid, options)
    headings, top = combine_header_rows(grid, header) if header else ([], 0)
    location = f"row {header}" if top == header else f"rows {top} to {header}"
    notes = [
        *grid.notes,
        f"The column names are in {location}." if header else "There is no row of column names.",
    ]
    above = cells.index[cells.index < first]
    left_out = {"above the data": above.drop(range(top, header + 1), errors="ignore")}
    body = cells.loc[first:]
    # Names that are all numbers, such as 0, 1, 2, may also be a patient's values.
    for number in range(top, header + 1) if header else ():
        names = row_text(cells, number)
        if not all(map(is_number, filter(None, names))) and len(again := _rows_matching(body, names)):
            left_out[_REPEATED_HEADER] = left_out.get(_REPEATED_HEADER, again).union(again)
            body = body.drop(index=again)
    if body.empty:
        raise InputError(NO_ROWS)
    note_rows = find_note_rows(body) if options.footer_rows is None else body.index[:0]
    footer = (
        count_footer(body, note_rows) if options.footer_rows is None else min(options.footer_rows, len(body))
    )
    if footer:
        left_out["below the data"], body = body.index[-footer:], body.iloc[:-footer]
    if body.empty:
        raise InputError(NO_ROWS)
    resolved = {**grid.resolved, "header_row": header, "first_row": first, "footer_rows": footer}
    if options.footer_rows is None:
        subtotals = find_subtotals(body)
        note_rows = note_rows.intersection(body.index).difference(subtotals)
        if len(subtotals) or len(note_rows):
            left_out |= {"of summaries among the data": subtotals, "of notes among the data": note_rows}
            body = body.drop(index=subtotals.union(note_rows))
            del resolved["footer_rows"]  # A stated count turns the search off.
    notes += [_left_out(reason, cells.loc[rows]) for reason, rows in left_out.items() if len(rows)]
    if len(gaps := pd.RangeIndex(first + 1, body.index[-1]).difference(cells.index)):
        notes.append(f"Left out {counted(len(gaps), 'empty row')} among the data: {format_row_list(gaps)}.")
    if grid.fields is not None:
        headings, findings = _check_widths(grid, grid.fields[body.index], body, header, headings, options)
        notes += findings
    column_indices, findings = _select_columns(body, headings)
    raw, naming_notes = _name_columns(body, headings, column_indices)
    return Layout(raw, body.index, column_indices, notes + naming_notes + findings, resolved)


def _find_start(grid: Grid, options: ReadOptions) -> tuple[int, int]:
    """The numbers of the header row (0 if none) and of the first row of data."""
    cells, header, first = grid.cells, options.header_row, options.first_row
    if header and header not in cells.index:
        raise InputError(f"Row {header:,} is empty or past the end, so it cannot hold the column names.")
    if cells.shape[1] > _FIRST_COLUMNS:
        cells = cells.iloc[:, np.linspace(0, cells.shape[1] - 1, _FIRST_COLUMNS).astype(int)]
    top = cells.loc[header or 0 :].iloc[:_FIRST_ROWS]
    # Enough rows to know the data by, below however many titles.
    sparse = int((2 * top.notna().to_numpy().sum(axis=1) <= top.shape[1]).sum())
    rows = row_texts(top.iloc[: 2 * sparse + max(20, _FIRST_CELLS // top.shape[1])])
    rows = {number: row for number, row in rows.items() if any(row)}  # Some hold only invisible characters.
    if not rows:
        raise InputError(NO_ROWS)
    if header is None:
        header = find_header(rows)
        header = 0 if first and header >= first else header
    if first and first <= header:
        raise InputError(
            f"The first row of data ({first:,}) must come after the column names (row {header:,})."
        )
    if header in rows and first is None:
        header = find_last_header_row(grid, rows, header)
    return header, first or find_first_row(rows, header)


def _rows_matching(cells: pd.DataFrame, texts: list[str]) -> pd.Index:
    """The rows that hold just these texts, stray spaces apart. Each column narrows the search in the next."""
    rows = np.arange(len(cells))
    for position, text in enumerate(texts):
        column = cells.iloc[:, position]
        column = column if len(rows) == len(cells) else column.iloc[rows]
        rows = rows[(column.astype("str").fillna("").str.strip() == text).to_numpy()]
        if not len(rows):
            break
    return cells.index[rows]


def _check_widths(
    grid: Grid, fields: pd.Series, body: pd.DataFrame, header: int, headings: list[str], options: ReadOptions
) -> tuple[list[str], list[str]]:
    """Stop at a row with too many or too few values, since they may be under the wrong names."""
    assert grid.fields is not None
    expected = int(grid.fields[header]) if header else int(fields.mode().max())
    notes = []
    one_more = header and (fields == expected + 1).all() and body[expected].notna().any()
    if options.row_names or (
        one_more and body[0].is_unique and (grid.may_have_row_names or has_row_numbers(body, headings[0]))
    ):
        if not header or body.shape[1] <= expected:
            raise InputError("`row_names` is set, but no row has one value more than the column names.")
        headings, expected = ["", *headings[:-1]], expected + 1
        notes.append("The first column has no heading, and was read as R's row names.")
    elif one_more and body[0].is_unique:
        raise InputError(
            f"Row {body.index[0]:,} has {expected + 1:,} values, but the column names in row {header} have "
            f"{expected:,}, and so on in every row. If each row starts with a row name, as R writes it, "
            "choose to read row names (--row-names). Otherwise a value holds the separator, such as a "
            "decimal comma: correct the file, or choose the separator."
        )
    against = f"the column names in row {header} have" if header else "most rows have"
    surplus = body.iloc[:, expected:].apply(lambda column: column.str.strip().fillna("") != "")
    if surplus.shape[1] and len(long := body.index[surplus.any(axis="columns")]):
        raise InputError(
            f"Row {long[0]:,} has {fields[long[0]]:,} values, but {against} {expected:,}{_others(long)}. "
            "A value may hold the separator without quotes around it. Correct the file, or choose the "
            "separator and header row."
        )
    named = max((position + 1 for position, heading in enumerate(headings) if heading), default=expected)
    if len(short := fields.index[fields < named]):
        if not options.pad_short_rows:
            raise InputError(
                f"Row {short[0]:,} has {counted(fields[short[0]], 'value')}, but {against} {named:,}"
                f"{_others(short)}. The file may be cut short or have lost a value. Correct it or, if "
                "only the last values of such rows are missing, choose to pad short rows."
            )
        notes.append(
            f"The last values are missing in {counted(len(short), 'short row')}: {format_row_list(short)}."
        )
    if len(trailing := fields.index[fields > expected]) not in (0, len(fields)):
        notes.append(
            f"Ignored a last separator in {counted(len(trailing), 'row')}: {format_row_list(trailing)}."
        )
    return headings, notes


def _select_columns(body: pd.DataFrame, headings: list[str]) -> tuple[list[int], list[str]]:
    """The indices of the columns that have a name or values, without stray cells beside the table."""
    used, stray_rows, empty_count = list[int](), body.index[:0], 0
    for position in range(body.shape[1]):
        if headings and headings[position]:
            used.append(position)
            continue
        texts = body[position].dropna().astype("str").str.strip()
        rows = texts.index[texts != ""]
        is_apart = bool(used) and used[-1] < position - 1 and bool(headings) and not any(headings[position:])
        if rows.empty:
            empty_count += 1
        elif is_apart and len(rows) <= min(_MAX_STRAY_CELLS, len(body) // 5):
            stray_rows = stray_rows.union(rows)
        else:
            used.append(position)
    notes = [f"Left out {counted(empty_count, 'column')} with no name and no values."] if empty_count else []
    if len(stray_rows):
        notes.append(f"Left out unnamed cells to the right of the table, in {format_row_list(stray_rows)}.")
    return used, notes


def _name_columns(body: pd.DataFrame, headings: list[str], used: list[int]) -> tuple[pd.DataFrame, list[str]]:
    """The `used` columns of `body`, with distinct names and a plain index."""
    wanted = [headings[position] for position in used] if headings else list(map(str, range(len(used))))
    names = column_names(wanted)
    notes = []
    if not headings:
        notes.append("The columns are named by their position, from 0.")
    if renamed := [name for name, heading in zip(names, wanted, strict=True) if name != heading]:
        notes.append(f"Columns with an empty or repeated name were named {quoted(renamed)}.")
    return body[used].set_axis(names, axis="columns").reset_index(drop=True), notes


def _left_out(reason: str, rows: pd.DataFrame) -> str:
    starts = [shortened(next(filter(None, row), "")) for row in row_texts(rows.iloc[:4]).values()]
    shown = quoted(dict.fromkeys(starts))
    return f"Left out {counted(len(rows), 'row')} {reason}: {format_row_list(rows.index)}, beginning {shown}."


def _others(rows: Sequence[int]) -> str:
    return f" ({counted(len(rows) - 1, 'other row')} too)" if len(rows) > 1 else ""
