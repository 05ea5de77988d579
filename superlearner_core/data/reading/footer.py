"""Find the rows that are not patients: totals, means and notes."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from superlearner_core.data.columns.missing import is_marker
from superlearner_core.data.columns.numbers import is_number
from superlearner_core.data.reading.grid import row_text

_STATISTIC = (
    r"(grand |sub-?)?totals?|sum|mean|average|avg|median|s\.?d\.?|std\.? ?(dev\.?)?|st\.? ?dev\.?"
    r"|standard (deviation|error)|sem|iqr|minimum|maximum|variance|overall"
    r"|summe|gesamt|mittelwert|moyenne|écart[- ]type|promedio|totale|totaal"
)
_SUMMARY = rf"\s*({_STATISTIC})\s*([:(±].*)?"
# These could also be a patient's name or a level.
_MAYBE_SUMMARY = rf"(n|se|%|min|max|range|count)\.?\s*([:(].*)?|({_STATISTIC}) .*"
_LAST_ROWS = 40


def count_footer(body: pd.DataFrame, note_rows: pd.Index) -> int:
    """How many of the last rows are summaries or notes. `note_rows` are already known to be notes."""
    count = 0
    while count < min(len(body) - 1, _LAST_ROWS):
        end = len(body) - count
        set_apart = count > 0 or body.index[end - 1] - body.index[end - 2] > 1
        precedes_note = count > 0 and body.index[end] in note_rows
        if body.index[end - 1] not in note_rows and not _is_footer(body, end - 1, set_apart, precedes_note):
            break
        count += 1
    return count


def find_subtotals(body: pd.DataFrame) -> pd.Index:
    """Summary rows among the data, known by a word such as "Mean" in a first column of IDs or numbers."""
    first = body.iloc[:, 0].dropna().astype("str")
    # Through Arrow, since pandas would run this pattern in Python, row by row.
    found = pc.match_substring_regex(pa.array(first.array), f"^{_SUMMARY}$", ignore_case=True)
    found = found.to_numpy(zero_copy_only=False)
    if not found.any():
        return body.index[:0]
    others = first[~found].iloc[:500]
    numbered = len(others) > found.sum() and others.str.contains(r"\d").mean() > 0.9
    return first.index[found] if numbered else body.index[:0]


def _is_footer(body: pd.DataFrame, place: int, set_apart: bool, precedes_note: bool) -> bool:
    """Whether the row at `place` is a summary or a note, judged against the rows above it."""
    row = row_text(body, body.index[place])
    filled = [(position, cell) for position, cell in enumerate(row) if cell]
    if not filled:
        return False
    position, label = filled[0]
    if is_number(label):
        return (
            position > 0 and bool(body.iloc[:place, 0].notna().all()) and _sums_up(filled, body.iloc[:place])
        )
    if is_marker(label) and any(map(str.isalnum, label)):
        return False
    summary = re.fullmatch(_SUMMARY, label, re.IGNORECASE)
    maybe = re.fullmatch(_MAYBE_SUMMARY, label, re.IGNORECASE)
    note = len(row) > 1 and len(filled) <= (2 if label.endswith(":") else 1)
    if not (summary or maybe or note):
        return False
    column = body.iloc[:place, position].dropna().astype("str").str.strip()
    numbered = bool(column.iloc[:500].str.contains(r"\d").mean() > 0.5)
    if not numbered and column.str.lower().eq(label.lower()).any():
        # A level, as "Total" is of a gastrectomy, unless the numbers say otherwise.
        return bool(summary) and _sums_up(filled[1:], body.iloc[:place])
    after_summary = column.iloc[-3:].str.fullmatch(_SUMMARY, case=False).any()
    if summary or (maybe and (numbered or set_apart or after_summary)):
        # In a column of words it may still be a rare level, unless the row lacks the words of a patient's.
        words = [cell for _, cell in filled[1:] if not is_number(cell) and not is_marker(cell)]
        return not words or (numbered and len(label) > 2)
    spaces = column.iloc[:500].str.count(" ").median() if len(column) else 0
    prose = label.count(" ") > spaces + 1 or label.endswith(":") or not label[0].isalnum()
    return (
        note
        and position == 0
        and (prose or ((numbered or precedes_note) and not any(map(str.isdigit, label))))
    )


def _sums_up(filled: list[tuple[int, str]], above: pd.DataFrame) -> bool:
    """Whether a row holds the sums, or the means, of the columns above it."""
    if len(above) < 3 or not filled or not all(is_number(cell) for _, cell in filled):
        return False
    sums, means, common = [], [], []
    for position, cell in filled:
        text = pd.concat([above.iloc[:, position].astype("str"), pd.Series([cell])]).str.replace(",", ".")
        numbers = pd.to_numeric(text, errors="coerce")
        column, value = numbers.iloc[:-1], numbers.iloc[-1]
        places = len(text.iloc[-1].partition(".")[2])
        sums.append(np.isclose(value, column.sum()) and value > column.max())
        means.append(abs(value - column.mean()) <= 0.51 * 10.0**-places and (places > 0 or len(filled) > 2))
        common.append((column == value).sum() > max(1, len(column) / 10))
    # In columns of flags or grades, the rounded means are also what a typical patient has.
    return all(sums) or (all(means) and not all(common))
