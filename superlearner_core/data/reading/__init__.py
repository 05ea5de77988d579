"""From a file, as it was saved, to a Table."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from superlearner_core.data.columns.notation import find_notation
from superlearner_core.data.columns.records import Labels, Notation
from superlearner_core.data.reading.conversions import Conversions
from superlearner_core.data.reading.formats import SAVE_AS, find_format
from superlearner_core.data.reading.layout import NO_ROWS, find_table
from superlearner_core.data.reading.limits import MAX_BYTES, check_shape, check_size
from superlearner_core.data.reading.options import Reading, ReadOptions
from superlearner_core.data.reading.statistical import PROGRAMS, read_statistical
from superlearner_core.data.reading.text import read_text
from superlearner_core.data.reading.workbook import read_workbook
from superlearner_core.data.table import Table, type_table
from superlearner_core.errors import InputError, cannot_open

__all__ = ["ReadOptions", "Reading", "read_table"]


def read_table(source: str | Path | bytes, /, *, name: str | None = None, **options: Any) -> Table:
    """Read delimited text, a workbook, or an SPSS, Stata or SAS file, from a path or from memory.

    `options` are the fields of `ReadOptions`. `Table.reading` says how the file was read.

    >>> read_table(b"Clinic audit\\nage;dead\\n61,5;no\\n70;yes\\n48;no\\n").frame["age"].tolist()
    [61.5, 70.0, 48.0]
    """
    stated = _validate(options)
    if not isinstance(name, str | None):
        raise InputError(f"`name` has type {type(name).__name__}; expected a string.")
    data = source if isinstance(source, bytes) else _load(Path(source))
    check_size(len(data))
    file_format = find_format(data)
    labels: dict[str, Labels] = {}
    sheets: tuple[str, ...] = ()
    resolved: dict[str, Any] = {}
    if file_format in PROGRAMS:
        raw, labels, conversions = read_statistical(data, file_format, stated)
        notes = [f"Read the {PROGRAMS[file_format]} file with its labels."]
        if raw.empty:
            raise InputError(NO_ROWS)
    else:
        if file_format == "workbook":
            layout, conversions, sheets = read_workbook(data, stated)
        else:
            layout, conversions = find_table(read_text(data, stated), stated), Conversions()
        raw, notes, resolved = layout.raw, layout.notes, layout.resolved
    check_shape(*raw.shape)
    notes += conversions.notes
    trust_points = resolved.get("separator", ",") in (",", " ")
    # Converted cells always have a decimal point, so they are no evidence of how the author writes numbers.
    notation = find_notation(
        raw.drop(columns=list(conversions.columns)), Notation(stated.decimal, stated.date_order, trust_points)
    )
    table = type_table(conversions.apply_to(raw), labels, notation)
    if [column.type for column in table.columns.values()] == ["text"]:
        raise InputError(f"The file holds lines of text and no columns. Choose its separator. {SAVE_AS}")
    if table.notation.decimal == ",":
        notes.append("The decimal mark is a comma.")
    resolved |= {"decimal": table.notation.decimal, "date_order": table.notation.date_order}
    reading = Reading(
        format=file_format,
        stated=stated,
        options=stated.model_copy(update=resolved),
        sheets=sheets,
        notes=tuple(notes),
    )
    name = name or ("table" if isinstance(source, bytes) else Path(source).name)
    return replace(table, reading=reading, name=_replace_surrogates(name))


def _replace_surrogates(file_name: str) -> str:
    """Make `file_name` encodable. Python represents its non-UTF-8 bytes as lone surrogates."""
    return re.sub("[\ud800-\udfff]", "\ufffd", file_name)


def _validate(options: dict[str, Any]) -> ReadOptions:
    try:
        return ReadOptions(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "extra_forbidden":
            advice = f"the options are {', '.join(ReadOptions.model_fields)}"
        else:
            advice = problem["msg"].removeprefix("Value error, ")
        raise InputError(f'The reading option "{problem["loc"][0]}" cannot be used: {advice}.') from None


def _load(path: Path) -> bytes:
    try:
        check_size(path.expanduser().stat().st_size)
        with path.expanduser().open("rb") as file:
            return file.read(MAX_BYTES + 1)  # A pipe has no size to check beforehand.
    except OSError as error:
        raise cannot_open(_replace_surrogates(str(path)), error) from None
