"""Numbers and lists that a user types into a field."""

import re
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from superlearner_core.data.columns.cells import Cells, present_cells
from superlearner_core.data.columns.numbers import is_number, read_numbers
from superlearner_core.data.columns.records import NO_RULE, Labels, Notation
from superlearner_core.data.columns.spelling import shortened, spell
from superlearner_core.data.table import Table
from superlearner_core.errors import InputError

_THREE_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")


def parse_number(text: str, integer: bool = False) -> float:
    """Parse `text` as a table cell would be parsed, but without a unit or a detection limit.

    Raises `InputError` if `text` is not a number, or if its only mark could be a thousands separator.

    >>> parse_number("0,5"), parse_number("1.234,5"), parse_number("1 200", integer=True)
    (0.5, 1234.5, 1200)
    """
    text = spell(text)
    cells, _ = present_cells(pd.Series([text], dtype="str"), NO_RULE)
    numbers = read_numbers(cells, Notation())
    if not cells.texts or numbers.words[0] or numbers.infinite[0] or numbers.limits[0] or numbers.unit:
        raise InputError(f'"{shortened(text)}" is not a plain number.')
    # A point is the dashboard's own decimal mark, but 1.000 in an integer field may mean 1000.
    if numbers.undecided or (integer and _THREE_DECIMALS.fullmatch(text)):
        readings = [re.sub("[.,]", "", text), *([] if integer else [text.replace(",", ".")])]
        raise InputError(f'"{text}" is ambiguous. Type {" or ".join(readings)}, without a thousands mark.')
    value = float(numbers.values[0])
    if integer and not value.is_integer():
        raise InputError(f'"{text}" is not a whole number.')
    return int(value) if integer else value


def split_numbers(text: str, integer: bool = False) -> list[str]:
    """Split a list of numbers. One comma between digits is a decimal mark, unless `integer` rules it out.

    >>> split_numbers("0,1 / 0,5"), split_numbers("2, 4"), split_numbers("2,4", integer=True)
    (['0,1', '0,5'], ['2', '4'], ['2', '4'])
    """
    items: list[str] = []
    for item in filter(None, re.split(r",?\s+|[/;]|,$", text.strip())):
        is_list = not is_number(item) or (integer and not re.search(r",\d{3}\b", item))
        items += filter(None, item.split(",")) if is_list else [item]
    return items


def parse_missing_codes(text: str, table: Table, column: str) -> tuple[str, ...]:
    """Split a list of missing-value codes for `column` at semicolons and commas, and numbers at spaces too.

    The column's cells settle whether a comma belongs to a code, as in `99,9` or `No, never`. Raises
    `InputError` if they allow more than one reading.
    """
    values = _list_values(table, column)

    def is_match(code: str) -> bool:
        return bool(values.among([code]).any())

    def split_item(item: str) -> list[str]:
        if "," in item and is_number(item) and " " not in item:
            return _resolve_comma(item, is_match)
        if is_match(item):
            return [item]
        parts = re.split(r",\s+", item)
        if len(parts) == 1:
            parts = re.split(r"\s+(?:and|or)\s+|[\s/|]+", item)
            if len(parts) == 1 or not all(is_number(part.rstrip(",")) for part in parts):
                parts = item.split(",")
        if len(parts) == 1:
            return parts
        return [code for part in filter(None, map(str.strip, parts)) for code in split_item(part)]

    items = filter(None, map(spell, text.split(";")))
    return tuple(dict.fromkeys(code for item in items for code in split_item(item)))


def find_unmatched_codes(table: Table) -> dict[str, list[str]]:
    """For each column, the missing-value codes of its rule that match none of its cells."""
    unmatched = {}
    for name, column in table.columns.items():
        if column.rule.missing:
            values = _list_values(table, name)
            unmatched[name] = [code for code in column.rule.missing if not values.among([code]).any()]
    return {name: codes for name, codes in unmatched.items() if codes}


def _resolve_comma(item: str, is_match: Callable[[str], bool]) -> list[str]:
    """Read `item`, such as `99,999`, as a decimal, a whole number or a list: whichever matches cells."""
    readings = [[item]]
    if re.search(r",\d{3}$", item):
        readings.append([item.replace(",", "")])
    if not re.search(r",0\d", item):
        readings.append(item.split(","))
    matching = [codes for codes in readings if all(map(is_match, codes))]
    if len(matching) > 1:
        alternatives = ["; ".join(codes).replace(",", ".") for codes in matching]
        raise InputError(f'"{item}" is ambiguous in this column. Type {" or ".join(alternatives)}.')
    return matching[0] if matching else [item]


def _list_values(table: Table, column: str) -> Cells:
    """Every text that a code could match, in `texts`: the raw cells, and the labels of their codes."""
    cells, markers = present_cells(table.raw[column], NO_RULE)
    labels = table.labels.get(column, Labels()).values
    texts = [*cells.texts, *markers]
    return replace(cells, texts=[*texts, *(labels[text] for text in texts if text in labels)])
