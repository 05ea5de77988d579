"""Read new patients' cells as the column that a model was trained on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from superlearner_core.data.columns.booleans import merge_booleans
from superlearner_core.data.columns.cells import Cells, present_cells
from superlearner_core.data.columns.convert import as_text, date_doubt, dates_of
from superlearner_core.data.columns.labelled import apply_labels, drop_placeholder_labels, is_refusal
from superlearner_core.data.columns.levels import get_key_function, map_level_keys
from superlearner_core.data.columns.missing import is_marker
from superlearner_core.data.columns.numbers import Numbers, read_numbers
from superlearner_core.data.columns.records import NO_RULE, Column, ColumnRule, Labels, Mismatch, Notation
from superlearner_core.data.columns.sentinel_cells import classify_new_cells
from superlearner_core.data.columns.spelling import level_key, listed, spell
from superlearner_core.data.rare_levels import match_levels
from superlearner_core.errors import InputError, quoted


def match_names(wanted: Sequence[str], present: Iterable[str]) -> list[str]:
    """The table's name for each wanted column: the same name or, failing that, the one in another case."""
    spellings: dict[str, list[str]] = {}
    for name in present:
        spellings.setdefault(name.casefold(), []).append(name)
    found, own = {}, set(wanted)
    for name in wanted:
        alike = spellings.get(name.casefold(), [])
        if name in alike:
            found[name] = name
        elif len(alike) == 1 and alike[0] not in own:
            found[name] = alike[0]
    if absent := [name for name in wanted if name not in found]:
        raise InputError(
            f"The model needs {'a column' if len(absent) == 1 else 'columns'} that this table lacks: "
            f"{quoted(absent, most=20)}. Add or rename them. One that is not known may be left empty."
        )
    return [found[name] for name in wanted]


def conform_column(
    raw: pd.Series, labels: Labels, notation: Notation, column: Column, new_rule: ColumnRule = NO_RULE
) -> tuple[Any, list[Mismatch]]:
    """The cells in the training column's type and levels. Those that do not fit are missing, and reported.

    `new_rule` is the new table's own rule, whose `missing` and `verbatim` settle its suspected codes.
    """
    name = column.name
    cells = _select_present_cells(raw, labels, column, new_rule)
    if column.type in ("id", "text"):
        return as_text(column.type, cells).values, []
    numbers = read_numbers(cells, notation)
    mismatches = []
    if not new_rule.verbatim and column.type != "date" and column.subtype != "code":
        sentinels = classify_new_cells(cells, numbers, column)
        if sentinels.certain:
            cells = cells.without(cells.among(sentinels.certain))
            numbers = read_numbers(cells, notation)
        if sentinels.suspected and column.type == "numeric":
            mismatches.append(_report_suspected_codes(name, sentinels.suspected))
    if column.type == "numeric":
        values, unfit, problem = (
            cells.spread(numbers.settled(name), np.nan),
            np.isnan(numbers.values),
            "not numbers",
        )
        if numbers.unit and numbers.unit.casefold() != column.unit.casefold():
            mismatches.append(_other_unit(column, numbers.unit, int(cells.counts[~unfit].sum())))
    elif column.type == "date":
        dates = dates_of(cells, numbers, notation)
        if dates.undecided:
            raise InputError(f'"{name}" cannot be read as dates. {date_doubt(dates)}')
        values, unfit, problem = cells.spread(dates.values, "NaT"), np.isnat(dates.values), "not dates"
    else:
        labels = drop_placeholder_labels(labels)[0]
        places, rare = match_levels(
            column, cells, labels, lambda named: _places(cells, numbers, labels, named)
        )
        mismatches += rare
        levels = pd.Index(column.levels, dtype="str")
        values = pd.Categorical.from_codes(cells.spread(places, -1), levels, ordered=column.ordered)
        unfit, problem = places < 0, f"not among the model's levels ({quoted(column.levels)})"
    if unfit.any():
        message = (
            f'In "{name}", values that are {problem} were read as missing: {listed(cells.tally(unfit))}.'
        )
        mismatches.append(Mismatch(column=name, count=int(cells.counts[unfit].sum()), message=message))
    return values, mismatches


def _select_present_cells(raw: pd.Series, labels: Labels, column: Column, new_rule: ColumnRule) -> Cells:
    # A file with labels of its own may have numbered its answers differently.
    codes = [*labels.missing, *new_rule.missing, *(() if labels.values else column.missing_codes)]
    if column.type == "numeric":
        rule = column.rule.model_copy(update={"type": "numeric"})
        return merge_booleans(apply_labels(raw, rule, replace(labels, missing=tuple(codes))).cells, rule)[0]
    given_up = set(map(level_key, (*column.rule.missing, *new_rule.missing)))
    for code, label in drop_placeholder_labels(labels)[0].values.items():
        means_missing = is_marker(label) or is_refusal(code, label)
        if level_key(label) in given_up or (means_missing and label not in column.levels):
            codes.append(code)
    blank = "no" if column.subtype == "checkbox" else ""
    return present_cells(raw, column.rule, codes, column.levels, blank)[0]


def _report_suspected_codes(name: str, counts: dict[str, int]) -> Mismatch:
    message = (
        f'"{name}" may have a code for missing in {listed(counts)}, far outside the training values. '
        "It now counts as a real value."
    )
    return Mismatch(column=name, count=sum(counts.values()), message=message, suspected_codes=tuple(counts))


def _other_unit(column: Column, unit: str, count: int) -> Mismatch:
    if column.unit:
        raise InputError(
            f'"{column.name}" is in "{unit}" here, but the model was trained on "{column.unit}". '
            "Convert the values to the model's unit."
        )
    message = (
        f'"{column.name}" is in "{unit}" here. The training table gave no unit: check that it was the same.'
    )
    return Mismatch(column=column.name, count=count, message=message)


def _places(cells: Cells, numbers: Numbers, labels: Labels, column: Column) -> list[int]:
    """The index of each value among the training levels, or -1."""
    if column.subtype == "code":
        return _match_codes(cells, column)
    indices = {level: index for index, level in enumerate(column.levels)}
    places = {key: indices[level] for key, level in map_level_keys(column).items()}
    # True, yes and 1 are one answer, unless a 2 shows that the numbers mean something else.
    if (numbers.values == 2).any() and not column.rule.yes_code:
        own_keys = set(map(level_key, column.levels))
        places = {key: index for key, index in places.items() if key in own_keys or not key.isdigit()}
    found = []
    for text, number in zip(cells.texts, np.where(numbers.limits, np.nan, numbers.values), strict=True):
        code = text if np.isnan(number) else spell(number)
        if text in labels.values:
            readings = [labels.values[text]] if column.codes else [labels.values[text], text]
        else:
            readings = [text, code, column.codes.get(code, code)]
        found.append(next((places[key] for key in map(level_key, readings) if key in places), -1))
    return found


def _match_codes(cells: Cells, column: Column) -> list[int]:
    """The index of each code among the training levels, or -1.

    A code stored as a number has lost its outer zeros, so it matches the only level of that value.
    """
    key = get_key_function(column.subtype)
    exact = {key(level): index for index, level in enumerate(column.levels)}
    by_value: dict[str, int] = {}
    for index, level in enumerate(column.levels):
        by_value[level_key(level)] = -1 if level_key(level) in by_value else index
    return [
        exact.get(key(text), -1 if np.isnan(stored) else by_value.get(level_key(text), -1))
        for text, stored in zip(cells.texts, cells.stored, strict=True)
    ]
