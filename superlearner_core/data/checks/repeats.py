"""One patient on both sides of a fold: a repeated ID that is not set as one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats, Ints
from superlearner_core.data.checks.findings import Finding, Remedy, stop
from superlearner_core.data.columns.identifier_names import denotes_full_name, denotes_site_or_record_number
from superlearner_core.data.columns.identifiers import MAX_ROWS_PER_PATIENT, type_of_whole_numbers
from superlearner_core.data.columns.spelling import name_words, spell
from superlearner_core.data.table import Column
from superlearner_core.data.task import Task

MANY_VALUES = 20
# The share of a column's values that must repeat equally often.
MOSTLY = 0.8
# A balanced design repeats these equally often too.
_MEASURE = re.compile(
    r"\b(age|(year|yr|month|week|day|hour|minute|time|dose|visit|fold)s?|date|period|quarter|wave|cycle"
    r"|occasion|trial|item|question|conc|concentration|temp|temperature|weight|height|score|rank|(per)?centile)\b"
)
_PLACE = re.compile(
    r"\b(site|cent(re|er)|clinic|practice|ward|region|county|state|country|doctor|surgeon|provider|physician"
    r"|hospital|town|city|village|district|school|zip|post(al|code)|consultant"
    r"|type|source|disposition|diagnosis|drug|procedure)\b"
)
_AMOUNT = re.compile(
    r"\b((cost|charge|fee|payment|wage|earning)s?|price|tariff|income|salary|population|area)\b"
)
_MAX_SAMPLE_SIZE = 300
_DATE_FORMATS = {6: ("%Y%m", "%y%m%d", "%d%m%y", "%m%d%y"), 8: ("%Y%m%d", "%d%m%Y", "%m%d%Y")}
_MAX_CHANCE_OF_TIE = 0.1
_FLATTERS = "Rows of one patient in both training and test data make every model look better than it is."


@dataclass(frozen=True)
class _Repeat:
    name: str
    named: bool
    certain: bool
    values: int
    rows: int


def repeated_ids(task: Task) -> Iterator[Finding]:
    reserved = task.roles.reserved()
    grouped = bool(task.roles.group) and task.patient_count < len(task.rows)
    found = [
        repeat
        for name, column in task.table.columns.items()
        if name not in reserved and (repeat := _repeat(task, column))
    ]
    # Beside a patient's ID, their baseline measurements repeat in the same way, and are no news.
    if grouped or any(repeat.named and repeat.certain for repeat in found):
        found = [repeat for repeat in found if repeat.named]
    for repeat in sorted(found, key=lambda repeat: -repeat.values):
        name = repeat.name
        changes: dict[str, object] = {"group": name}
        if name in (task.roles.predictors or ()):
            changes["exclude"] = (*task.roles.exclude, name)
        remedies = (Remedy("Use it as the patient ID", changes),) if task.names != [name] else ()
        seen = f"{repeat.values:,} values in {repeat.rows:,} rows"
        if repeat.certain and not grouped:
            message = (
                f'"{name}" looks like a patient ID that repeats ({seen}), but is not set as one. {_FLATTERS}'
            )
            yield stop(task, "repeated_id", name, message, remedies, "Its rows are different patients")
        else:
            message = (
                f'"{name}" may mark rows that belong together ({seen}). '
                "If they are one patient's, use it as the patient ID, so that they stay in one fold."
            )
            yield Finding("repeated_id", "warn", name, message, remedies)


def _repeat(task: Task, column: Column) -> _Repeat | None:
    if column.type in ("binary", "date") or column.ordered:
        return None
    cells = task.table.frame[column.name]
    if column.type == "numeric" and (cells.to_numpy()[:1000] % 1 > 0).any():
        return None
    codes = pd.factorize(cells.array[task.rows])[0]
    patients, codes = task.data.patients[codes >= 0], codes[codes >= 0]
    counts = np.bincount(codes)
    if len(counts) < (3 if column.type == "id" else MANY_VALUES) or _within_patients(codes, patients):
        return None

    words, repeating = " ".join(name_words(column.name)), counts[counts > 1]
    has_few_rows_each = len(codes) <= MAX_ROWS_PER_PATIENT * len(counts)
    # By its name alone, in case the user has made it a number or a category.
    named = column.type == "id" or (
        type_of_whole_numbers(column.name, np.arange(len(counts), dtype=float), len(codes), False) == "id"
    )
    most_rows = len(counts) >= MANY_VALUES / 2 and 2 * repeating.sum() >= len(task.rows)
    if column.subtype == "personal":
        # Different patients share initials, a first name or an address, and a few share a full name.
        named = denotes_full_name(column.name)
    if named:
        certain = most_rows or (len(repeating) >= MANY_VALUES and column.subtype != "personal")
    elif len(repeating) < MANY_VALUES or _MEASURE.search(words) or column.subtype == "code":
        return None
    else:
        is_balanced = np.bincount(repeating).max() >= MOSTLY * len(counts)
        certain = is_balanced and not _is_counter(task, column.name, codes)
        if has_few_rows_each and not certain:
            if column.type == "numeric":
                certain = _is_long_code(cells.to_numpy()[task.rows], words)
            else:
                certain = _has_tied_measurement(task, cells)
        in_runs = np.count_nonzero(np.diff(codes)) == len(counts) - 1
        if not (certain or in_runs or is_balanced):
            return None
    # A "clinic number" with a few rows for each value is a patient's. With many, it is the clinic's.
    is_long = len(spell(cells.dropna().iloc[0])) >= 5
    is_record_number = denotes_site_or_record_number(column.name) and (has_few_rows_each or is_long)
    is_place = _PLACE.search(words) and not is_record_number
    return _Repeat(column.name, named, bool(certain) and not is_place, len(counts), len(codes))


def _is_long_code(values: Floats, words: str) -> bool:
    """Whether integers of five digits or more repeat as record numbers do, and measurements do not."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    low, high, repeated = distinct[0], distinct[-1], distinct[counts > 1]
    if low < 10_000 or (distinct % 1).any() or _AMOUNT.search(words) or _are_calendar_dates(distinct):
        return False
    # Measurements repeat through rounding: to thousands, or to a step scaled by a change of unit.
    if np.mean(repeated % 5 == 0) > 0.5:
        return False
    gaps = np.diff(repeated)
    is_sparse = np.median(np.diff(distinct)) >= 20 and np.quantile(gaps, 0.1) < 0.5 * np.median(gaps)
    is_serial = low >= 100_000 and high - low < 0.02 * low
    return bool(is_sparse or is_serial)


def _are_calendar_dates(distinct: Floats) -> bool:
    """Whether every value could be a date written as digits alone, such as 20240131 or 310124."""
    if distinct[-1] >= 1e8:
        return False
    width = 8 if distinct[-1] >= 1e6 else 6
    texts = [f"{value:0{width}.0f}" for value in distinct[:_MAX_SAMPLE_SIZE]]
    return any(
        pd.to_datetime(texts, format=date_format, errors="coerce").notna().all()
        for date_format in _DATE_FORMATS[width]
    )


def _has_tied_measurement(task: Task, cells: pd.Series) -> bool:
    """Whether the rows that share a value also share a measurement with many values, such as age."""
    codes = pd.factorize(cells.array[task.rows])[0]
    order = np.argsort(codes, kind="stable")
    same = (np.diff(codes[order]) == 0) & (codes[order][1:] >= 0)
    first, second = order[:-1][same][:_MAX_SAMPLE_SIZE], order[1:][same][:_MAX_SAMPLE_SIZE]
    x = task.data.x
    is_numeric = np.array([column.type == "numeric" for column in task.predictors])
    tied_share = (x[first] == x[second]).mean(axis=0)
    for index in np.flatnonzero(is_numeric & (tied_share >= MOSTLY)):
        shares = np.unique(x[first, index], return_counts=True)[1] / len(first)
        if shares @ shares < _MAX_CHANCE_OF_TIE:
            return True
    return False


def _is_counter(task: Task, name: str, codes: Ints) -> bool:
    """Whether a column runs 1, 2, 3, 1, 2, 3 with no predictor tied to it.

    So does a patient ID in a file sorted by visit, but there a patient's age or sex comes round with it.
    """
    period = codes.max() + 1
    if len(codes) < len(task.rows) or (codes != np.arange(len(codes)) % period).any():
        return False
    x = task.data.x
    tied = ((x[period:] == x[:-period]) | np.isnan(x[period:]) | np.isnan(x[:-period])).all(axis=0)
    return all(task.names[position] == name for position in np.flatnonzero(tied))


def _within_patients(codes: Ints, patients: Ints) -> bool:
    """Whether the rows that share a value are already kept together."""
    owner = np.empty(codes.max() + 1, int)
    owner[codes] = patients
    return bool((owner[codes] == patients).all())
