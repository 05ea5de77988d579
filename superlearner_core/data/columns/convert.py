"""Turn one column of cells into typed values, with the record of what was done."""

import re
from typing import Any

import numpy as np
import pandas as pd

from superlearner_core.data.columns.booleans import parse_boolean
from superlearner_core.data.columns.bulk import type_in_bulk
from superlearner_core.data.columns.cells import Cells
from superlearner_core.data.columns.dates import (
    Dates,
    add_day_counts,
    dates_from_numbers,
    is_date,
    read_dates,
)
from superlearner_core.data.columns.infer import made_of_numbers
from superlearner_core.data.columns.levels import (
    arrange_levels,
    get_key_function,
    level_texts,
    merge_spellings,
)
from superlearner_core.data.columns.numbers import Numbers
from superlearner_core.data.columns.preparation import Prepared, prepare_cells
from superlearner_core.data.columns.records import (
    NO_RULE,
    Column,
    ColumnRule,
    ColumnType,
    Labels,
    Notation,
    Typed,
)
from superlearner_core.data.columns.sentinel_values import find_sentinel_limits
from superlearner_core.data.columns.spelling import listed, spell
from superlearner_core.errors import InputError

_WHOLE_WITH_POINT = re.compile(r"\d+[.,]0")


def type_column(
    name: str, raw: pd.Series, rule: ColumnRule, labels: Labels, notation: Notation
) -> tuple[Any, Column]:
    """A column's typed values, and its record."""
    unaltered = rule == NO_RULE and not labels.values and not labels.missing
    typed = (unaltered and type_in_bulk(name, raw, notation)) or _value_by_value(
        name, raw, rule, labels, notation
    )
    if codes := typed.record.get("suspected_codes"):
        typed.notes.append(f"These may be codes for missing, but still count as values: {listed(codes)}.")
    if typed.type == "numeric":
        typed.record["sentinel_limits"] = find_sentinel_limits(typed.values)
    return typed.values, Column(
        name=name,
        type=typed.type,
        label=labels.label,
        rule=rule,
        missing=int(pd.isna(typed.values).sum()),
        notes=tuple(typed.notes),
        **typed.record,
    )


def as_numbers(name: str, cells: Cells, numbers: Numbers) -> Typed:
    values = numbers.settled(name)
    findings = (
        (numbers.words, "Words among the numbers were read as missing: {}."),
        (numbers.infinite, "Infinite values were read as missing: {}."),
        (numbers.limits, "Values beyond a limit were read as that limit: {}."),
        (numbers.grouped, "Thousands marks were read in {}."),
    )
    notes = [sentence.format(listed(cells.tally(found))) for found, sentence in findings if found.any()]
    if numbers.unit:
        notes.append(f'The unit "{numbers.unit}" was taken off the numbers.')
    return Typed("numeric", cells.spread(values, np.nan), notes, {"unit": numbers.unit})


def as_text(kind: ColumnType, cells: Cells) -> Typed:
    texts, notes = cells.texts, list[str]()
    if kind == "id":  # One patient spelt in two ways would fall into two folds.
        if texts and all(_WHOLE_WITH_POINT.fullmatch(text) or text.isdigit() for text in texts):
            texts = [text if text.isdigit() else text[:-2] for text in texts]
        texts, notes = merge_spellings(texts, cells.counts, str.casefold)
    return Typed(kind, pd.array(texts, dtype="str").take(cells.positions, allow_fill=True), notes)


def dates_of(cells: Cells, numbers: Numbers, notation: Notation) -> Dates:
    if made_of_numbers(cells, numbers) and not any(map(is_date, cells.tally(numbers.words))):
        return dates_from_numbers(numbers.values)
    return add_day_counts(read_dates(cells.texts, notation.date_order), numbers.values)


def date_doubt(dates: Dates) -> str:
    return (
        f'In dates such as "{dates.undecided}" the day and month could be either way round. '
        "Say which comes first, or write every date as year-month-day."
    )


def _value_by_value(name: str, raw: pd.Series, rule: ColumnRule, labels: Labels, notation: Notation) -> Typed:
    prepared = prepare_cells(name, raw, rule, labels, notation)
    labelled, cells, numbers, kind = (
        prepared.labelled,
        prepared.labelled.cells,
        prepared.numbers,
        prepared.type,
    )
    is_category = isinstance(raw.dtype, pd.CategoricalDtype)
    if kind == "numeric":
        if cells.texts and numbers.words.all():
            raise InputError(
                f'"{name}" cannot be numeric: it holds {listed(cells.tally(numbers.words))} and no numbers. '
                "If its levels have an order, make it an ordered category."
            )
        typed = as_numbers(name, cells, numbers)
    elif kind == "date":
        typed = _as_dates(name, cells, dates_of(cells, numbers, notation), required=rule.type == "date")
    elif kind in ("id", "text"):
        typed = as_text(kind, cells)
    else:
        ordinal = bool(raw.dtype.ordered) if is_category else labels.ordinal and bool(labelled.codes)
        given = list(map(spell, raw.dtype.categories)) if is_category and ordinal else [*labelled.order]
        if prepared.subtype == "checkbox":
            given = sorted(cells.texts, key=lambda text: bool(parse_boolean(text)))
        typed = _as_levels(name, prepared, rule, given, ordinal)
        typed.record["codes"] = labelled.codes
    typed.record |= {
        "missing_codes": labelled.missing_codes,
        "subtype": prepared.subtype,
        "suspected_codes": prepared.suspected_codes,
    }
    typed.notes[:0] = prepared.notes
    if labelled.absent:
        typed.notes.insert(0, f"Read as missing: {listed(labelled.absent)}.")
    return typed


def _as_dates(name: str, cells: Cells, dates: Dates, required: bool) -> Typed:
    unread = np.isnat(dates.values)
    if dates.undecided or (unread.size and unread.all()):
        problem = date_doubt(dates) if dates.undecided else "None of its values is a date."
        if required:
            raise InputError(f'"{name}" cannot be read as dates. {problem}')
        text = as_text("text", cells)
        text.notes.append(f"Kept as text. {problem}")
        return text
    notes = list(dates.notes)
    if unread.any():
        notes.append(f"Values that are not dates were read as missing: {listed(cells.tally(unread))}.")
    return Typed("date", cells.spread(dates.values, "NaT"), notes)


def _as_levels(name: str, prepared: Prepared, rule: ColumnRule, given: list[str], ordinal: bool) -> Typed:
    cells, numbers, kind = prepared.labelled.cells, prepared.numbers, prepared.type
    notes, key = [], get_key_function(prepared.subtype)
    stray = np.isnan(numbers.values)
    if prepared.subtype in ("code", "ambiguous_coding"):
        texts = cells.texts
    elif kind == "binary" and stray.any() and made_of_numbers(cells, numbers):
        notes.append(f"Words among the numbers were read as missing: {listed(cells.tally(stray))}.")
        written = zip(cells.texts, numbers.values, numbers.limits | bool(numbers.unit), strict=True)
        texts = [text if keep else spell(number) for text, number, keep in written if not np.isnan(number)]
        cells = cells.without(stray)
    else:
        texts = level_texts(cells, numbers)
    texts, merged = merge_spellings(texts, cells.counts, key)
    levels, ordered = arrange_levels(name, list(set(texts)), rule.order, given, ordinal)
    if kind == "binary" and len(levels) > 2:
        raise InputError(
            f'"{name}" cannot be binary: it has {len(levels):,} levels. '
            "Make it categorical, or mark the other values as missing."
        )
    places = {key(level): place for place, level in enumerate(levels)}
    codes = cells.spread(np.array([places[key(text)] for text in texts], dtype=np.int32), -1)
    values = pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"), ordered=ordered)
    record = {"levels": tuple(levels), "ordered": ordered}
    return Typed(kind or ("binary" if len(levels) == 2 else "categorical"), values, notes + merged, record)
