"""Removes identifying values from the report's text, whichever note, check or table quoted them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from superlearner_core.ensemble.results import Results
from superlearner_core.evaluation.identifying_values import (
    is_identifier_column,
    is_plain_number,
    list_identifying_corrections,
)
from superlearner_core.evaluation.small_groups import WITHHELD, are_few, without_ids
from superlearner_core.metrics.estimates import Estimate
from superlearner_core.reporting.report.parts import Part, Section
from superlearner_core.reporting.sheets import Sheet

# With a lookahead, so that a quotation mark within a value cannot shift the pairs that follow it.
_QUOTED = re.compile(r'(?<!\w)"(?=([^"]+)")')


def redact_sections(results: Results, sections: Sequence[Section]) -> list[Section]:
    task, known = results.task, [value for _, value in list_identifying_corrections(results.task)]
    small_folds = _find_small_folds(results)
    is_identifying = cache(partial(_is_identifying_cell, results))

    @cache
    def redact_text(text: str) -> str:
        text = without_ids(task, text)
        for label in small_folds:
            text = text.replace(f"in fold {label}:", f"in fold ({WITHHELD}):")
        for value in (*known, *small_folds, *filter(is_identifying, _QUOTED.findall(text))):
            text = text.replace(f'"{value}"', f"({WITHHELD})")
        return text

    return [
        replace(section, parts=[_redact_part(p, redact_text) for p in section.parts]) for section in sections
    ]


def _redact_part(part: Part, redact_text: Callable[[str], str]) -> Part:
    def redact_cell(cell: object) -> object:
        if isinstance(cell, Estimate) and cell.reason:
            return replace(cell, reason=redact_text(cell.reason))
        return redact_text(cell) if isinstance(cell, str) else cell

    if not isinstance(part, Sheet):
        return redact_text(part) if isinstance(part, str) else part
    frame = part.frame.copy()
    for index, (_, cells) in enumerate(part.frame.items()):
        if cells.dtype.kind == "O":
            frame.isetitem(index, pd.Series([*map(redact_cell, cells)], cells.index, cells.dtype))
    return replace(part, frame=frame, note=redact_text(part.note))


def _find_small_folds(results: Results) -> list[str]:
    """The values of the fold column that few patients hold, such as a tiny site."""
    if not results.settings.fold_column:
        return []
    held_out, labels = results.held_out, results.fold_labels
    is_small = are_few(held_out.patients, held_out.folds[:, None] == np.arange(len(labels)))
    return [label for label, small in zip(labels, is_small, strict=True) if small]


def _is_identifying_cell(results: Results, text: str) -> bool:
    """Whether quoted `text` is a cell of the table, and is a common value in none of its columns."""
    task = results.task
    if is_plain_number(text) or text in (*task.table.columns, task.outcome.label, *task.outcome.classes):
        return False
    frame, group, is_found = task.table.frame, task.roles.group, False
    patients = pd.factorize(frame[group], use_na_sentinel=False)[0] if group else np.arange(len(frame))
    for name, column in task.table.columns.items():
        if column.type not in ("numeric", "date"):
            # Messages shorten a long value.
            cells = frame[name]
            matches = cells.str.startswith(text[:-1], na=False) if text.endswith("…") else cells == text
            if matches.any():
                if not (is_identifier_column(task, name) or are_few(patients, matches.to_numpy(bool))):
                    return False
                is_found = True
    return is_found
