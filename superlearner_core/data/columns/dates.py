"""Dates as people write them. Whether 01/02/2024 is in January or February is never guessed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from superlearner_core.arrays import Bools, Floats
from superlearner_core.data.columns.records import DateOrder
from superlearner_core.data.columns.spelling import name_words

Days = NDArray[np.datetime64]

_DATE_WORDS = frozenset({"date", "dob", "datum", "fecha"})
# These name a date only on their own: "admission cost" does not.
_EVENT_NAMES = frozenset({"admitted", "admission", "discharged", "onset", "born", "diagnosed", "enrolled"})
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:[ T:](?P<hour>\d\d?):(?P<minute>\d\d)(?P<second>:\d\d(?:\.\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:Z|UTC|[+-]\d\d:?\d\d)?)?"
)
_YEAR_FIRST, _EITHER, *_OTHER_FORMS = (
    re.compile(form + _TIME, re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        rf"(?P<first>\d\d?)[-/](?P<next>\d\d?)[-/]{_YEAR}",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th)?[-/ ]?{_MONTH}[-/ ]?{_YEAR}",
        rf"{_MONTH} (?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}",
    )
)


@dataclass(frozen=True)
class Dates:
    values: Days
    """NaT for anything that is not a date."""
    undecided: str = ""
    """A value whose day and month could be either way round."""
    notes: tuple[str, ...] = ()


def is_date(text: str) -> bool:
    return _match(text) is not None


def read_dates(texts: list[str], table_order: DateOrder | None) -> Dates:
    """Read day and month as the column proves them, or else the table. Time zones are dropped."""
    matches = [_match(text) for text in texts]
    open_to_doubt = [match[0] for match in matches if match and match.re is _EITHER]
    proven = _proven_orders(open_to_doubt)
    order = next(iter(proven)) if len(proven) == 1 else None if proven else table_order
    written = [match and _iso(match, order) for match in matches]
    values = pd.to_datetime(written, format="ISO8601", errors="coerce").as_unit("us").to_numpy()
    notes = [f"Dates were read {order}."] if open_to_doubt and order else []
    if any(match and len(match["year"]) == 2 for match in matches):
        notes.append("Two-digit years were read as 1969 to 2068.")
    return Dates(values, "" if order else min(open_to_doubt, default=""), tuple(notes))


def table_date_order(texts: Iterable[str]) -> DateOrder | None:
    proven = _proven_orders(texts)
    return proven.pop() if len(proven) == 1 else None


def numbers_are_dates(name: str, numbers: Floats) -> bool:
    """Whether a column named as a date holds 20240131, or a spreadsheet's count of days since 1900."""
    if not _has_date_name(name):
        return False
    low, high = numbers.min(), numbers.max()
    return bool((low >= 3_000 and 20_000 <= high < 60_000) or (low >= 1900_01_01 and high < 2100_01_01))


def mixes_dates_and_day_counts(name: str, texts: list[str], numbers: Floats) -> bool:
    """Whether a column holds typed dates beside a spreadsheet's day counts. `numbers` is NaN for a word."""
    is_number = ~np.isnan(numbers)
    if is_number.all() or not (is_day_count := _is_day_count(numbers)).any():
        return False
    typed = [texts[index] for index in np.flatnonzero(~is_number).tolist() if is_date(texts[index])]
    if not typed or len(typed) + is_day_count.sum() < 0.7 * len(texts):
        return False
    if _has_date_name(name):
        return True
    # Under another name, the counts must fall in the years of the typed dates: they could be platelets.
    years = pd.DatetimeIndex(read_dates(typed, "day-first").values).year
    counted_years = pd.DatetimeIndex(dates_from_numbers(numbers[is_day_count]).values).year
    return bool(((counted_years >= years.min() - 5) & (counted_years <= years.max() + 5)).mean() >= 0.9)


def add_day_counts(dates: Dates, numbers: Floats) -> Dates:
    """`dates`, with each of `numbers` that is a spreadsheet's day count converted too."""
    if not (is_day_count := _is_day_count(numbers)).any():
        return dates
    converted = dates_from_numbers(np.where(is_day_count, numbers, np.nan))
    values = np.where(is_day_count, converted.values, dates.values)
    return Dates(values, dates.undecided, dates.notes + converted.notes)


def dates_from_numbers(numbers: Floats) -> Dates:
    if (numbers >= 1900_01_01).any():
        days = pd.to_datetime([f"{number:.0f}" for number in numbers], format="%Y%m%d", errors="coerce")
        note = "The numbers were read as year, month and day."
    else:
        days = pd.to_datetime(np.where(abs(numbers) < 80_000, numbers, np.nan), unit="D", origin="1899-12-30")
        note = "The numbers were read as a spreadsheet's dates, which count days since 1900."
    return Dates(days.as_unit("us").to_numpy(), notes=(note,))


def _has_date_name(name: str) -> bool:
    words = name_words(name)
    return not _DATE_WORDS.isdisjoint(words) or " ".join(words).removesuffix(" on") in _EVENT_NAMES


def _is_day_count(numbers: Floats) -> Bools:
    """From 1908 to 2064. A smaller number may be a year."""
    return (numbers >= 3_000) & (numbers < 60_000)


def _match(text: str) -> re.Match[str] | None:
    for form in (_YEAR_FIRST, _EITHER, *_OTHER_FORMS):
        if match := form.fullmatch(text):
            return match
    return None


def _proven_orders(texts: Iterable[str]) -> set[DateOrder]:
    pairs = [
        (int(match["first"]), int(match["next"])) for text in texts if (match := _EITHER.fullmatch(text))
    ]
    return {"day-first" if a > b else "month-first" for a, b in pairs if min(a, b) <= 12 < max(a, b) <= 31}


def _iso(match: re.Match[str], order: DateOrder | None) -> str:
    parts = match.groupdict()
    if "first" in parts:
        day, month = match.group("next", "first") if order == "month-first" else match.group("first", "next")
    else:
        day, month = parts["day"], parts.get("month") or _MONTHS.index(parts["name"].lower()) + 1
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    second = (parts["second"] or ":00")[:10]
    return f"{year:04}-{month:0>2}-{day:0>2}T{hour:02}:{parts['minute'] or '00'}{second}"
