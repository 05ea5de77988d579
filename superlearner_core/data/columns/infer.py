"""Decide what type a column is."""

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.data.columns.booleans import has_ambiguous_coding
from superlearner_core.data.columns.cells import Cells
from superlearner_core.data.columns.dates import is_date, mixes_dates_and_day_counts, numbers_are_dates
from superlearner_core.data.columns.identifier_names import denotes_record_number
from superlearner_core.data.columns.identifiers import (
    is_personal_column,
    type_of_whole_numbers,
    type_of_words,
)
from superlearner_core.data.columns.medical_codes import is_code_column, is_number_pair_column
from superlearner_core.data.columns.numbers import Numbers
from superlearner_core.data.columns.ordering import evident_order
from superlearner_core.data.columns.records import ColumnType, Subtype
from superlearner_core.data.columns.spelling import level_key

_FEW = 10
LONGEST_EXACT = 1e15
"""Past this, floats may round different whole numbers together."""
TYPE_BY_SUBTYPE: dict[Subtype, ColumnType] = {
    "code": "categorical",
    "checkbox": "binary",
    "ambiguous_coding": "categorical",
    "number_pair": "text",
    "personal": "id",
}


def infer_subtype(name: str, cells: Cells) -> Subtype | None:
    """The kind of content that decides a column's type whatever else its cells look like, if any."""
    if not cells.texts or denotes_record_number(name):
        return None
    if is_personal_column(name, cells.texts, int(cells.counts.sum())):
        return "personal"
    if is_number_pair_column(cells):
        return "number_pair"
    if has_ambiguous_coding(cells):
        return "ambiguous_coding"
    return "code" if is_code_column(name, cells) else None


def infer_type(name: str, cells: Cells, numbers: Numbers) -> ColumnType:
    if not cells.texts:
        return "numeric"
    if mixes_dates_and_day_counts(name, cells.texts, numbers.values):
        return "date"
    if made_of_numbers(cells, numbers):
        known = ~np.isnan(numbers.values)
        padded = any(text[0] == "0" and len(text) > 1 and text.isdigit() for text in cells.texts)
        if numbers.values[known].max() >= LONGEST_EXACT and all(text.isdigit() for text in cells.texts):
            return "id"
        kind = type_of_numbers(name, np.unique(numbers.values[known]), int(cells.counts[known].sum()), padded)
        # Only measurements have limits or units, though "5 mg" and "10 mg" alone are two arms.
        measured = numbers.limits.any() or (numbers.unit and len(cells.texts) > 2)
        return "numeric" if measured else kind
    if _made_of_dates(cells):
        return "date"
    key = level_key if len(cells.texts) < 1000 else str.casefold
    levels = list(set(map(key, cells.texts)))
    if 2 < len(levels) < 100 and evident_order(levels):
        return "categorical"
    return type_of_words(name, levels, int(cells.counts.sum()))


def type_of_numbers(name: str, distinct: Floats, rows: int, padded: bool) -> ColumnType:
    if numbers_are_dates(name, distinct):
        return "date"
    if (distinct == np.round(distinct)).all():
        return type_of_whole_numbers(name, distinct, rows, padded)
    return "binary" if len(distinct) == 2 else "numeric"


def made_of_numbers(cells: Cells, numbers: Numbers) -> bool:
    """Whether a column is numbers, perhaps with a few words, and not levels that look like numbers."""
    exact = np.unique(numbers.values[~np.isnan(numbers.values) & ~numbers.limits])
    if not exact.size:
        return False
    few_codes = len(exact) < _FEW and (exact == np.round(exact)).all()
    if few_codes and numbers.limits.any() and exact.max() - exact.min() < _FEW:
        return False  # In 0, 1, 2, >2 the last is a band, and would be lost in 2.
    if not numbers.words.any():
        return True
    words = cells.tally(numbers.words)
    rows, kinds = int(cells.counts.sum()), len({word.casefold() for word in words})
    share = words.total() / rows
    if share > 0.1 and kinds > max(len(exact) / 2, 1):
        return False
    # Words with digits in them (4a, 20-50, V45) are more often levels than slips.
    coded = sum(count for word, count in words.items() if any(map(str.isdigit, word))) / rows
    if few_codes:
        return share <= 0.1 and coded <= 0.01 and len(exact) > 1
    if len(exact) < _FEW:
        return share < 0.5 and kinds < len(exact)
    return coded <= 0.2 and (share <= 0.5 or kinds <= 3)


def _made_of_dates(cells: Cells) -> bool:
    step = max(1, len(cells.texts) // 200)
    dated = np.array([is_date(text) for text in cells.texts[::step]])
    # Distinct values count too: "Alive" may fill most of a column of dates of death.
    return bool(dated.mean() > 0.7 or cells.counts[::step][dated].sum() > 0.5 * cells.counts[::step].sum())
