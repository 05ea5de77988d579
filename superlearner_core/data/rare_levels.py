"""Matches new patients' values to a model's placeholders, which stand for levels of very few patients."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from superlearner_core.arrays import Ints
from superlearner_core.data.columns.cells import Cells
from superlearner_core.data.columns.missing import means_no_answer
from superlearner_core.data.columns.numbers import is_number
from superlearner_core.data.columns.ordering import evident_order, natural_order
from superlearner_core.data.columns.records import Column, Labels, Mismatch
from superlearner_core.data.columns.spelling import listed

# Model files store these names, so they are part of the format.
_PLACEHOLDER = re.compile(r"\(rare level( \d+)?\)")


def create_placeholders(count: int) -> list[str]:
    return ["(rare level)"] if count == 1 else [f"(rare level {number + 1})" for number in range(count)]


def match_levels(
    column: Column, cells: Cells, labels: Labels, find_indices: Callable[[Column], Sequence[int]]
) -> tuple[Ints, list[Mismatch]]:
    """The index in `column.levels` of each distinct value, or -1, and a report of those read as rare.

    `find_indices` matches the values by name to the levels of the column that it is given.
    """
    named = [index for index, level in enumerate(column.levels) if not _PLACEHOLDER.fullmatch(level)]
    if len(named) == len(column.levels):
        return np.array(find_indices(column), np.int32), []
    named_column = column.model_copy(update={"levels": tuple(column.levels[index] for index in named)})
    indices = np.array([*named, -1], np.int32)[np.array(find_indices(named_column), int)]
    is_rare = np.zeros(len(indices), bool)
    for position in np.flatnonzero(indices < 0):
        text = cells.texts[position]
        if text in column.levels and _PLACEHOLDER.fullmatch(text):
            indices[position] = column.levels.index(text)
        else:
            indices[position] = _find_placeholder(column, named, text, labels.values.get(text, text))
            is_rare[position] = indices[position] >= 0
    if not is_rare.any():
        return indices, []
    message = (
        f'In "{column.name}", values that the model does not name were read as a rare level: '
        f"{listed(cells.tally(is_rare))}. Check their spelling. The prediction there is less reliable."
    )
    return indices, [Mismatch(column=column.name, count=int(cells.counts[is_rare].sum()), message=message)]


def _find_placeholder(column: Column, named: list[int], code: str, label: str) -> int:
    placeholders = [index for index in range(len(column.levels)) if index not in named]
    if (column.ordered or column.type == "binary") and means_no_answer(label):
        return -1
    if column.ordered and named:
        names, codes = [column.levels[index] for index in named], {v: k for k, v in column.codes.items()}
        rank = _find_rank([codes.get(name, name) for name in names], code) if code == label else None
        if (rank := _find_rank(names, label) if rank is None else rank) is not None:
            bounds = [-1, *named, len(column.levels)]
            between = range(bounds[rank] + 1, bounds[rank + 1])
            # Adjacent placeholders cannot be told apart, so the one beside a named level stands for them.
            return between[0 if rank else -1] if between else -1
    return placeholders[0] if len(placeholders) == 1 else -1


def _find_rank(scale: list[str], value: str) -> int | None:
    """How many of the ordered names in `scale` precede `value`; None if the names do not tell."""
    names = [*scale, value]
    order = natural_order(names) if all(map(is_number, names)) else evident_order(names)
    return order.index(value) if order and [name for name in order if name != value] == scale else None
