"""What calamine does not report about a sheet: number formats, hidden rows and uncalculated formulas.

The modules for each file type extract these. In XML they rewrite the affected cells as tagged strings,
which pass through calamine unchanged and are decoded by `decode_tagged_cell`.
"""

import datetime
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

FormatKind = Literal["percentage", "elapsed", "clock", "date"]

TAG = "\ufdd0"
"""A Unicode noncharacter, which is reserved for internal use and so starts no user's text."""
UNCALCULATED = f"{TAG}formula"
EPOCH_1900, EPOCH_1904 = datetime.datetime(1899, 12, 30), datetime.datetime(1904, 1, 1)
FIRST_EXACT_SERIAL = 61
"""calamine maps serial numbers 59 and 60 to one date, and all negative ones to midnight."""

_MIN_DATETIME_SERIAL = 3650
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general')
_BUILT_IN_KINDS: dict[int, FormatKind] = {
    **dict.fromkeys((9, 10), "percentage"),
    **dict.fromkeys((14, 15, 16, 17, 22), "date"),
    **dict.fromkeys((18, 19, 20, 21, 45, 47), "clock"),
    46: "elapsed",
}


class Percentage(float):
    """The stored fraction of a cell that is displayed as a percentage."""

    __slots__ = ()


@dataclass
class SheetMarkup:
    """Rows and columns are numbered from 1."""

    hidden_rows: set[int] = field(default_factory=set)
    row_numbers: Sequence[int] | None = None
    """The original number of each row, if empty rows were removed to save memory."""
    column_numbers: Sequence[int] | None = None
    """Likewise for columns."""
    has_tagged_cells: bool = False
    replacements: Mapping[tuple[int, int], object] = field(default_factory=dict)
    """Values that override calamine's, by row and column."""
    epoch: datetime.datetime = EPOCH_1900


def classify_number_format(format_id: int, format_code: str | None) -> FormatKind | None:
    """Classify an Excel number format. `format_code` is None for a built-in one.

    >>> [classify_number_format(164, code) for code in ("0.0%", '0"%"', "[h]:mm", "mm:ss", "mmm yy")]
    ['percentage', None, 'elapsed', 'clock', 'date']
    """
    if format_code is None:
        return _BUILT_IN_KINDS.get(format_id)
    symbols = _LITERAL.sub("", format_code.lower()).partition(";")[0]
    patterns: dict[FormatKind, str] = {
        "percentage": "%",
        "elapsed": r"\[",
        "date": "[dy]|^[^hs]*m[^hs]*$",
        "clock": "[hs]",
    }
    return next((kind for kind, pattern in patterns.items() if re.search(pattern, symbols)), None)


def convert_stored_number(number: float, kind: FormatKind, epoch: datetime.datetime) -> object:
    """The cell value for `number` under a format of this `kind`."""
    if kind == "percentage":
        return Percentage(number)
    if kind == "date":
        return number
    try:
        duration = datetime.timedelta(milliseconds=round(number * 86_400_000))
        # A clock format can also display the time of a full datetime.
        return epoch + duration if kind == "clock" and number >= _MIN_DATETIME_SERIAL else duration
    except OverflowError, ValueError:
        return number


def tag_number(stored: bytes, kind: FormatKind) -> bytes:
    return f"{TAG}{kind} ".encode() + stored


def decode_tagged_cell(text: str, epoch: datetime.datetime) -> object:
    """Invert `tag_number`. `UNCALCULATED` is returned unchanged."""
    match text.removeprefix(TAG).split():
        case ["percentage" | "elapsed" | "clock" | "date" as kind, stored]:
            try:
                return convert_stored_number(float(stored), kind, epoch)
            except ValueError:
                return stored
    return text
