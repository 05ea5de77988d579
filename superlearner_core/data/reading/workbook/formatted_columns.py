"""Give each column of a sheet one scale, whatever number formats its cells have."""

import datetime
import re
from collections import Counter

import numpy as np
import pandas as pd

from superlearner_core.data.columns.spelling import counted, listed, name_words, spell
from superlearner_core.data.reading.conversions import (
    HOURS_NOTE,
    Conversions,
    format_hours,
    format_percentage,
)
from superlearner_core.data.reading.workbook.markup import FIRST_EXACT_SERIAL, Percentage
from superlearner_core.data.reading.workbook.sheet import Worksheet

_DAY, _HOUR = datetime.timedelta(days=1), datetime.timedelta(hours=1)
_TYPED_PERCENTAGE = re.compile(r"\s*(-?\d+(?:[.,]\d+)?)\s?%\s*")
_TYPED_DURATION = re.compile(r"\s*(\d+):([0-5]\d)(?::([0-5]\d))?\s*")
_DATE_WORDS = {"date", "dates", "dob", "birthdate", "birthday", "born", "datum", "fecha", "naissance"}
_MIN_DATE_SERIAL = 1000
"""September 1902. A column with no later date holds numbers, whatever its name."""
_MIN_UNNAMED_DATE_SERIAL = 7306
"""January 1920. A column with no later date holds numbers, unless its name says that they are dates."""


def convert_formatted_columns(raw: pd.DataFrame, worksheet: Worksheet) -> Conversions:
    """Convert the columns of `raw` that have percent cells, durations or numbers formatted as dates."""
    conversions = Conversions()
    for name, cells in raw.items():
        types = set(map(type, cells.to_numpy()))
        converted, notes = cells, list[str]()
        if not types.isdisjoint({datetime.date, datetime.datetime}):
            converted = _convert_dates(name, converted, worksheet, notes)
        if not types.isdisjoint({datetime.time, datetime.timedelta}):
            converted = _convert_durations(name, converted, notes)
        # Without number formats, a typed "45%" is the only sign that 0.45 beside it is a percent cell.
        may_mix_scales = not worksheet.has_number_formats and {str, float} <= types
        if Percentage in types or (may_mix_scales and len(_select_typed_percentages(cells))):
            converted = _convert_percentages(name, converted, notes)
        if converted is not cells:
            conversions.columns[name] = converted.infer_objects()
            conversions.notes += notes
    return conversions


def _convert_dates(name: str, cells: pd.Series, worksheet: Worksheet, notes: list[str]) -> pd.Series:
    """Restore the numbers that a date format displays as dates."""
    dates, numbers = select_cells(cells, datetime.date, datetime.datetime), _select_numbers(cells)
    serials = (pd.to_datetime(dates) - worksheet.epoch) / _DAY
    if not worksheet.has_number_formats:
        # Excel counts a 29 February 1900, so the dates before it are one day ahead of the epoch.
        serials -= serials < FIRST_EXACT_SERIAL
    min_serial = _MIN_UNNAMED_DATE_SERIAL if _DATE_WORDS.isdisjoint(name_words(name)) else _MIN_DATE_SERIAL
    if serials.max() >= min_serial:
        # In a column of numbers, a date far outside their range was typed as one, and is not a value.
        serials = serials[_is_in_range(serials, numbers) & (len(numbers) > len(dates))]
    if serials.empty:
        return cells
    notes.append(f'Numbers formatted as dates in "{name}" were read as numbers.')
    # calamine rounds to the millisecond, which is the eighth decimal of a day.
    return _replace_cells(cells, serials.round(7))


def _convert_durations(name: str, cells: pd.Series, notes: list[str]) -> pd.Series:
    hours = select_cells(cells, datetime.time, datetime.timedelta).map(_convert_to_hours)
    numbers = _select_numbers(cells)
    if len(select_cells(cells, datetime.date, datetime.datetime)) > len(hours):
        return cells
    typed = select_cells(cells, str).map(_parse_typed_hours).dropna()
    hours = pd.concat([hours, typed]).astype(float)
    converted = _replace_cells(cells, hours.map(format_hours))
    if len(numbers) > len(hours):
        # A number with a stray time format is in the range of the others. A typed 1:30 is not.
        days = hours.drop(index=typed.index) / 24
        return _replace_cells(converted, days[_is_in_range(days, numbers)].round(7))
    notes.append(HOURS_NOTE.format(name))
    if len(unitless := numbers[numbers != 0]):
        notes.append(
            "Plain numbers among them, which may be minutes, hours or days, were read as missing: "
            f"{listed(Counter(map(spell, unitless)))}."
        )
    return _replace_cells(converted, numbers.map(lambda number: np.nan if number else format_hours(0)))


def _convert_percentages(name: str, cells: pd.Series, notes: list[str]) -> pd.Series:
    """Read percent cells as displayed, or on the scale of the plain numbers if those are the majority."""
    fractions, numbers = select_cells(cells, Percentage).astype(float), _select_numbers(cells)
    fractions = pd.concat([fractions, _select_typed_percentages(cells) / 100])
    # The plain numbers match either the stored values (0.45) or the displayed ones (45). 10 is midway.
    ratio = numbers[numbers != 0].abs().median() / fractions[fractions != 0].abs().median()
    scale = 1 if ratio < 10 or (np.isnan(ratio) and numbers.abs().max() <= 1) else 100
    if len(numbers) > len(fractions):
        notes.append(
            f'In "{name}", {counted(len(fractions), "percent cell")} took the scale of the other numbers, '
            f"so that 45% is {spell(0.45 * scale)}."
        )
        return _replace_cells(cells, (fractions * scale).map(lambda number: float(spell(number))))
    notes.append(f'Percent cells in "{name}" were read as displayed, so that 45% is 45.')
    if len(numbers) and scale == 1:
        notes.append(f"Its {counted(len(numbers), 'plain fraction')} took that scale too.")
    return _replace_cells(cells, pd.concat([fractions * 100, numbers * 100 / scale]).map(format_percentage))


def select_cells(cells: pd.Series, *types: type) -> pd.Series:
    """The cells whose type is exactly one of `types`."""
    return cells[[type(cell) in types for cell in cells.to_numpy()]]


def _select_numbers(cells: pd.Series) -> pd.Series:
    return select_cells(cells, float, int).astype(float).dropna()


def _select_typed_percentages(cells: pd.Series) -> pd.Series:
    return select_cells(cells, str).map(_parse_typed_percentage).dropna().astype(float)


def _replace_cells(cells: pd.Series, replacements: pd.Series) -> pd.Series:
    replaced = cells.copy()
    replaced[replacements.index] = replacements.astype(object)
    return replaced


def _is_in_range(values: pd.Series, numbers: pd.Series) -> pd.Series:
    """Which `values` are within a factor of about 3 of the range of `numbers`."""
    low, high = numbers.min(), numbers.max()
    return values.between(min(low / 3, low * 3), max(high / 3, high * 3))


def _convert_to_hours(cell: datetime.time | datetime.timedelta) -> float:
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    return cell / _HOUR


def _parse_typed_hours(text: str) -> float | None:
    match = _TYPED_DURATION.fullmatch(text)
    return int(match[1]) + int(match[2]) / 60 + int(match[3] or 0) / 3600 if match else None


def _parse_typed_percentage(text: str) -> float | None:
    match = _TYPED_PERCENTAGE.fullmatch(text)
    return float(match[1].replace(",", ".")) if match else None
