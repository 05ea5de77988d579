"""Numbers as people write them: decimal commas, thousands marks, detection limits and units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from superlearner_core.arrays import Bools, Floats
from superlearner_core.data.columns.cells import Cells
from superlearner_core.data.columns.records import DecimalMark, Notation
from superlearner_core.errors import InputError

_CELL = re.compile(
    r"(?P<limit>[<>]=?|=[<>]|[≤≥])? ?(?P<sign>[+-]?)(?:(?P<currency>[$€£¥]) ?(?P<late_sign>-)?)? ?"
    r"(?P<digits>\d(?:[\d.,' ]*\d)?\.?|[.,]\d+)(?P<power>[eE][+-]?\d{1,3})?(?P<plus>\+)?"
    r"(?P<gap> ?)(?P<unit>[%$€£]|(?:°|[^\W\d_])(?:[^\W\d_]|[/.]){0,11}(?:(?<=m)[23])?)?"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<group>[.,' ])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?")
_UNGROUPED = re.compile(r"\d*[.,]?\d*")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# As accounts are written. Whole numbers are left alone: (1) and 2- are as often labels.
_NEGATIVE = re.compile(r"\(([$€£]?[\d.,]*\d[.,]\d+)\)|([\d.,]*\d[.,]\d+)-")
_LIST = re.compile(r"\d{1,2}(,\d{1,2}){2,}")
_INFINITE = {"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞"}
_OTHER_MARK: dict[str, DecimalMark] = {".": ",", ",": "."}


@dataclass(frozen=True)
class Numbers:
    """A column's distinct values as numbers."""

    values: Floats
    """NaN for a word or an infinity."""
    limits: Bools
    """Written as <0.6, >5000 or 90+."""
    grouped: Bools
    """Written with thousands marks."""
    infinite: Bools
    unit: str = ""
    undecided: str = ""
    """A value such as 1,234 that nothing in the table settles."""

    @property
    def words(self) -> Bools:
        return np.isnan(self.values) & ~self.infinite

    def settled(self, name: str) -> Floats:
        """The values, unless one of them could be out by a factor of a thousand."""
        if self.undecided:
            whole, part = re.split("[.,]", self.undecided)
            raise InputError(
                f'In column "{name}", "{self.undecided}" could be {whole}{part} or a decimal, and '
                "nothing else in the table shows which. Say whether the decimal mark is a point or a comma."
            )
        return self.values


class _Written(NamedTuple):
    sign: str
    digits: str
    power: str
    decimal: DecimalMark | None
    """The decimal mark that the digits prove."""
    grouped: bool
    either: bool
    limit: bool
    unit: str


def read_numbers(cells: Cells, notation: Notation) -> Numbers:
    """Read each distinct value. One such as 1,234 follows the rest of its column, or else of the table."""
    values = cells.stored.copy()
    limits, grouped = np.zeros((2, len(values)), dtype=bool)
    written = {}
    for index in np.flatnonzero(np.isnan(values)).tolist():
        text = cells.texts[index]
        if not text[0].isalpha() and (number := _take_apart(text)):
            written[index] = number
        elif text.lower() in _INFINITE:
            values[index] = np.inf
    if any(_LIST.fullmatch(text) for text in cells.texts if "," in text):
        # Beside 1,2,4 the cell 1,2 is two ticked boxes.
        written = {index: number for index, number in written.items() if "," not in number.digits}
    unit = _column_unit(written, cells)
    marks = {str(mark): _decimal_mark(mark, written.values(), notation) for mark in _OTHER_MARK.values()}
    undecided = []
    for index, number in written.items():
        if number.unit and number.unit.casefold() != unit.casefold():
            continue
        decimal, grouped[index] = number.decimal, number.grouped
        if number.either:
            decimal = marks[number.digits[-4]]
            grouped[index] = decimal != number.digits[-4]
            if decimal is None:
                undecided.append(number.digits)
        whole, _, part = number.digits.partition(decimal or "\n")
        values[index] = float(f"{number.sign}{re.sub(r'[^0-9]', '', whole)}.{part}{number.power}")
        limits[index] = number.limit
    infinite = np.isinf(values)
    return Numbers(
        np.where(infinite, np.nan, values), limits, grouped, infinite, unit, min(undecided, default="")
    )


def table_decimal(texts: Counter[str], trust_points: bool) -> DecimalMark | None:
    """The decimal mark of nine in ten of the cells that show one."""
    shown: Counter[DecimalMark | None] = Counter()
    for text, count in texts.items():
        if number := _take_apart(text):
            shown[number.decimal] += count
    if shown["."] and shown["."] >= 9 * shown[","]:
        return "."
    # Where points are the custom, one comma typed by mistake must not turn 1.234 into 1234.
    return "," if shown[","] and shown[","] >= 9 * (shown["."] + trust_points) else None


def is_number(text: str) -> bool:
    return _take_apart(text) is not None


def _take_apart(text: str) -> _Written | None:
    if not text.isascii():
        if re.search("[²³¹⁰-⁹¼-¾](?<!m[²³])", text):  # Normalising would turn 10³ into 103.
            return None
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").replace("’", "'")
    if text.endswith((")", "-")) and (negative := _NEGATIVE.fullmatch(text)):
        text = f"-{negative[1] or negative[2]}"
    cell = _CELL.fullmatch(text)
    if not cell or not cell["digits"].isascii():
        return None
    digits, unit = cell["digits"], cell["unit"] or ""
    if unit.isalpha() and not cell["gap"] and (len(unit) == 1 or unit in ("st", "nd", "rd", "th")):
        return None  # 4a is a stage and 2nd a rank.
    either = bool(_EITHER.fullmatch(digits)) and not cell["power"]
    groups = None if _UNGROUPED.fullmatch(digits) else _GROUPED.fullmatch(digits)
    if not groups and not _UNGROUPED.fullmatch(digits):
        return None
    decimal: DecimalMark | None = None
    if groups and groups["group"] in _OTHER_MARK:
        decimal = _OTHER_MARK[groups["group"]]
    elif not either:
        decimal = "." if "." in digits else "," if "," in digits else None
    limit = bool(cell["limit"] or cell["plus"])
    unit = unit or cell["currency"] or ""
    return _Written(
        cell["late_sign"] or cell["sign"],
        digits,
        cell["power"] or "",
        decimal,
        bool(groups),
        either,
        limit,
        unit,
    )


def _column_unit(written: dict[int, _Written], cells: Cells) -> str:
    """The unit of nine in ten of the numbers, if any. "6 months" among ages in years must not become 6."""
    units: Counter[str] = Counter()
    for index, number in written.items():
        if number.unit:
            units[number.unit] += int(cells.counts[index])
    if not units:
        return ""
    unit = min(units, key=lambda unit: (-units[unit], unit))
    carrying = sum(count for other, count in units.items() if other.casefold() == unit.casefold())
    total = cells.counts[list(written)].sum() + cells.counts[~np.isnan(cells.stored)].sum()
    return unit if carrying >= 0.9 * total else ""


def _decimal_mark(mark: DecimalMark, column: Iterable[_Written], notation: Notation) -> DecimalMark | None:
    """The decimal mark by which to read a value that has `mark` before its last three digits."""
    proofs = {(number.decimal, number.grouped) for number in column}
    other = _OTHER_MARK[mark]
    if (other, True) in proofs:
        return other
    if any(decimal == mark for decimal, _ in proofs):
        return mark
    return "." if mark == "." and notation.points_are_decimal else notation.decimal
