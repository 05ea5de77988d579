"""Find the cells that hold a missing-value code, in a training column or in new patients."""

import re

import numpy as np

from superlearner_core.arrays import Bools, Floats
from superlearner_core.data.columns.booleans import parse_boolean
from superlearner_core.data.columns.cells import Cells
from superlearner_core.data.columns.numbers import Numbers
from superlearner_core.data.columns.records import Column
from superlearner_core.data.columns.sentinel_values import (
    CASTOR_CODES,
    USUAL_CODES,
    Sentinels,
    find_sentinel_limits,
    find_sentinels,
    is_beyond_limits,
)
from superlearner_core.data.columns.spelling import level_key, spell


def classify_cells(cells: Cells, numbers: Numbers) -> Sentinels:
    """The codes in a column of numbers, or of words with nothing but codes beside them."""
    values = _mask_qualified_codes(cells, numbers)
    is_code = np.isin(values, list(USUAL_CODES))
    if not is_code.any():
        return Sentinels()
    words = cells.tally(numbers.words)
    if any(re.search(r"\d", word) for word in words) and words.total() > 0.1 * cells.counts.sum():
        return Sentinels()  # Beside the levels 3T and 10T, 9 is a level.
    if not words or not (is_code | numbers.words).all():
        return find_sentinels(values, cells.counts)
    is_yes_no = all(parse_boolean(word) is not None for word in words)
    sentinels = Sentinels()
    if len(words) > 1 or is_yes_no:
        for code in np.unique(values[is_code]).tolist():
            count = int(cells.counts[values == code].sum())
            is_certain = code < -1 or code in (99, 999, 9999) or (is_yes_no and code > 0)
            (sentinels.certain if is_certain else sentinels.suspected)[spell(code)] = count
    return sentinels


def classify_new_cells(cells: Cells, numbers: Numbers, column: Column) -> Sentinels:
    """The codes in new cells for the training `column`. A value that is ordinary there is not a code."""
    own, values = classify_cells(cells, numbers), _mask_qualified_codes(cells, numbers)
    is_code = np.isin(values, list(USUAL_CODES))
    # In another population, or another unit, the ordinary values may themselves reach 99.
    new_limits = find_sentinel_limits(values[~is_code])
    limits = column.sentinel_limits
    sentinels = Sentinels()
    for number in np.unique(values[is_code]).tolist():
        code, count = spell(number), int(cells.counts[values == number].sum())
        if code in column.suspected_codes or code in map(level_key, column.levels):
            continue
        if column.levels:
            is_outside = is_certain = code in own.certain or number in CASTOR_CODES
        elif limits is None:  # The column comes from a format-1 file.
            is_outside, is_certain = code in own.certain or code in own.suspected, False
        else:
            is_outside = is_beyond_limits(number, limits) and (
                new_limits is None or is_beyond_limits(number, new_limits)
            )
            is_positive_measure = limits[0] is not None and limits[0] > CASTOR_CODES[0] / 10
            is_certain = code in own.certain or (is_positive_measure and number <= CASTOR_CODES[0])
        if is_outside and is_certain and not column.rule.verbatim:
            sentinels.certain[code] = count
        elif is_outside or (
            abs(number) > 9 and count > 1 and code in own.suspected and not column.rule.verbatim
        ):
            sentinels.suspected[code] = count
    return sentinels


def _mask_qualified_codes(cells: Cells, numbers: Numbers) -> Floats:
    """The numbers, with NaN for a cell such as ">99" or "9 mg", which is a measurement and not a code."""
    qualified: Bools = np.isin(numbers.values, list(USUAL_CODES))
    for index in np.flatnonzero(qualified).tolist():
        has_unit = bool(numbers.unit) and numbers.unit.casefold() in cells.texts[index].casefold()
        qualified[index] = has_unit or numbers.limits[index]
    return np.where(qualified, np.nan, numbers.values)
