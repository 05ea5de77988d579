"""Repair the dates that Excel parsed with day and month in the wrong order.

Excel set to month-first turns a typed 05/01/2023 into the date 1 May, and leaves 13/01/2023 as text.
So in such a column every date cell has a day up to 12, and every text date has one above 12.
"""

import datetime
import re
from dataclasses import dataclass

import pandas as pd

from superlearner_core.data.columns.spelling import counted
from superlearner_core.data.reading.options import ReadOptions
from superlearner_core.data.reading.workbook.formatted_columns import select_cells
from superlearner_core.errors import InputError, quoted

_TEXT_DATE = re.compile(r"\s*(\d\d?)[-/.](\d\d?)[-/.](?:\d{4}|\d\d)\b")
_EARLY_DAY_SHARE = 144 / 365
"""The share of a year's dates whose day is at most 12."""
_MAX_CHANCE_PROBABILITY = 0.01


@dataclass(frozen=True)
class _Candidate:
    """A column that has the pattern of swapped dates, or at least does not contradict it."""

    dates: pd.Series
    texts: set[str]

    @property
    def is_conclusive(self) -> bool:
        date_count, text_count = self.dates.nunique(), len(self.texts)
        probability = _EARLY_DAY_SHARE**date_count * (1 - _EARLY_DAY_SHARE) ** text_count
        # Correct dates may cluster early in the month by design, but then few typed ones stand beside them.
        has_spread = len({date.day for date in self.dates}) > 1 or date_count <= 12
        return probability < _MAX_CHANCE_PROBABILITY and has_spread and 2 * text_count >= date_count


def repair_swapped_dates(raw: pd.DataFrame, options: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    """Return `raw` with its swapped dates repaired, and notes. Raise InputError if the evidence is weak."""
    if options.swapped_dates == "keep":
        return raw, []
    candidates = {name: found for name, cells in raw.items() if (found := _find_candidate(cells))}
    if options.swapped_dates is None:
        if not any(candidate.texts for candidate in candidates.values()):
            return raw, []
        if doubtful := [name for name, candidate in candidates.items() if not candidate.is_conclusive]:
            raise InputError(
                f"Excel may have swapped day and month in {quoted(doubtful)}: no date cell has a day above "
                "12, and dates with such a day were left as text. Check a date against its source, then "
                "choose to repair or keep the swapped dates (--swapped-dates repair or keep)."
            )
    repaired, notes = raw.copy(deep=False), []
    for name, candidate in candidates.items():
        swapped = [date.replace(day=date.month, month=date.day) for date in candidate.dates]
        repaired.loc[candidate.dates.index, name] = pd.Series(swapped, candidate.dates.index, dtype=object)
        count = counted(sum(date.day != date.month for date in swapped), "date cell")
        notes.append(f'Excel had swapped day and month in {count} of "{name}". They were swapped back.')
    return repaired, notes


def _find_candidate(cells: pd.Series) -> _Candidate | None:
    if {datetime.date, datetime.datetime}.isdisjoint(map(type, cells.to_numpy())):
        return None
    dates = select_cells(cells, datetime.date, datetime.datetime)
    if any(date.day > 12 for date in dates) or all(date.day == date.month for date in dates):
        return None
    matches = [match for text in set(select_cells(cells, str)) if (match := _TEXT_DATE.match(text))]
    orders = {(int(match[1]) > 12, int(match[2]) > 12) for match in matches} - {(True, True)}
    # Excel would have converted a text date with both parts up to 12.
    if len(orders) > 1 or (False, False) in orders:
        return None
    is_monthly = not orders and all(date.day == 1 for date in dates)
    return None if is_monthly else _Candidate(dates, {match[0] for match in matches} if orders else set())
