"""The steps before a column is converted: labels, yes/no spellings, missing-value codes, and its type."""

from dataclasses import dataclass, field, replace

import pandas as pd

from superlearner_core.data.columns.booleans import find_unchecked_text, merge_booleans
from superlearner_core.data.columns.cells import present_cells
from superlearner_core.data.columns.infer import TYPE_BY_SUBTYPE, infer_subtype, infer_type
from superlearner_core.data.columns.labelled import Labelled, apply_labels
from superlearner_core.data.columns.numbers import Numbers, read_numbers
from superlearner_core.data.columns.records import ColumnRule, ColumnType, Labels, Notation, Subtype
from superlearner_core.data.columns.sentinel_cells import classify_cells
from superlearner_core.data.columns.spelling import counted, level_key, listed

_SUBTYPE_NOTES: dict[Subtype | None, str] = {
    "code": "The values were read as codes, not numbers: leading and trailing zeros are kept.",
    "ambiguous_coding": "The codes 1 and 2 stand beside yes or no, and either could be the yes.",
    "number_pair": "Each cell holds two numbers, as in 120/80. Split them into two columns to use them.",
    "personal": "It holds personal details, so it was read as an ID.",
}
_LEVEL_TYPES = ("binary", "categorical")


@dataclass(frozen=True)
class Prepared:
    labelled: Labelled
    numbers: Numbers
    """The numbers of `labelled.cells`."""
    type: ColumnType | None
    """None for a category that is binary or not by its count of levels."""
    subtype: Subtype | None
    notes: list[str]
    suspected_codes: dict[str, int] = field(default_factory=dict)


def prepare_cells(
    name: str, raw: pd.Series, rule: ColumnRule, labels: Labels, notation: Notation
) -> Prepared:
    """The cells of `raw` that hold a value, with the type that `rule` gives or that they suggest."""
    labelled, notes, subtype = _normalize_booleans(raw, rule, labels)
    is_category = isinstance(raw.dtype, pd.CategoricalDtype)

    def infer(labelled: Labelled) -> Prepared:
        numbers = read_numbers(labelled.cells, notation)
        column_type, found = _choose_type(name, labelled, numbers, rule, is_category)
        if column_type not in ("id", "text") and subtype:
            found = subtype
        subtype_notes = [_SUBTYPE_NOTES[found]] if found in _SUBTYPE_NOTES else []
        return Prepared(labelled, numbers, column_type, found, notes + subtype_notes)

    prepared = infer(labelled)
    if prepared.type in ("id", "text") or prepared.subtype == "code" or rule.verbatim:
        return prepared
    sentinels = classify_cells(labelled.cells, prepared.numbers)
    # A code that has a label, or a position in the user's order, is an answer.
    answers = set(map(level_key, [*labels.values, *labelled.codes.values(), *(rule.order or ())]))
    certain = {code: count for code, count in sentinels.certain.items() if code not in answers}
    if certain:
        notes = [*notes, f"Codes for missing were read as missing: {listed(certain)}."]
        cells = labelled.cells.without(labelled.cells.among(certain))
        prepared = infer(replace(labelled, cells=cells, missing_codes=(*labelled.missing_codes, *certain)))
    suspected = {code: count for code, count in sentinels.suspected.items() if code not in answers}
    return replace(prepared, suspected_codes={} if prepared.type == "date" else suspected)


def _normalize_booleans(
    raw: pd.Series, rule: ColumnRule, labels: Labels
) -> tuple[Labelled, list[str], Subtype | None]:
    """The labelled cells with one spelling of yes and of no, and with a checkbox column's blanks as no."""
    labelled = apply_labels(raw, rule, labels)
    if labelled.codes or rule.type in ("id", "text", "date"):
        return labelled, [], None
    cells, notes, unchecked = labelled.cells, [], ""
    if not (rule.verbatim or rule.type == "numeric"):
        blank_count = len(raw) - int(cells.counts.sum()) - labelled.absent.total()
        if unchecked := find_unchecked_text(cells, blank_count):
            cells, _ = present_cells(raw, rule, labels.missing, blank=unchecked)
            notes.append(f'It was read as a checkbox, with {counted(blank_count, "blank")} as "{unchecked}".')
    cells, merged = merge_booleans(cells, rule, is_checkbox=bool(unchecked))
    return replace(labelled, cells=cells), notes + merged, "checkbox" if unchecked else None


def _choose_type(
    name: str, labelled: Labelled, numbers: Numbers, rule: ColumnRule, is_category: bool
) -> tuple[ColumnType | None, Subtype | None]:
    if labelled.codes:
        return rule.type, None
    subtype = infer_subtype(name, labelled.cells)
    has_levels = subtype is not None and TYPE_BY_SUBTYPE[subtype] in _LEVEL_TYPES
    if rule.type or rule.order:
        return rule.type, subtype if has_levels and rule.type in (None, *_LEVEL_TYPES) else None
    if subtype:
        return None if has_levels else TYPE_BY_SUBTYPE[subtype], subtype
    column_type = infer_type(name, labelled.cells, numbers)
    return None if is_category and column_type != "id" else column_type, None
