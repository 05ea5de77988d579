"""Split CSV and other delimited text into cells. Nothing is converted here, so an ID keeps its zeros."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from superlearner_core.data.columns.numbers import is_number
from superlearner_core.data.reading.formats import EMPTY, SAVE_AS
from superlearner_core.data.reading.grid import Grid
from superlearner_core.data.reading.limits import MARGIN, check_shape
from superlearner_core.data.reading.options import SEPARATORS, ReadOptions
from superlearner_core.errors import InputError

_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 4000
# With more code pages to choose from, chardet misreads Western European files that have few accents.
_DETECTED_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str
    escape: str | None

    def rows(self, text: str, strict: bool = False) -> Iterator[list[str]]:
        lines: Iterator[str] = io.StringIO(text, newline="")
        if self.separator == " ":
            lines = (line.strip() + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )


def read_text(data: bytes, options: ReadOptions) -> Grid:
    text, encoding = _decode(data, options.encoding)
    lines = [line[0] for _, line in zip(range(_SAMPLE_LINES), re.finditer(r"[^\r\n]+", text), strict=False)]
    if not lines:
        raise InputError(EMPTY)
    dialect = _find_dialect(lines, options)
    try:
        cells, fields = _split(text, lines, dialect)
    except csv.Error:
        if dialect.quote and dialect.quote in text:
            _check_quotes(text, dialect)
        raise InputError(f"The file has lines too long to be the rows of a table. {SAVE_AS}") from None
    word = {mark: word for word, mark in SEPARATORS.items()}.get(dialect.separator, f'"{dialect.separator}"')
    return Grid(
        cells,
        fields,
        # Between commas, a value too many is more likely a decimal comma, unless R's quotes are there.
        may_have_row_names=dialect.separator != "," or all(line.startswith('"') for line in lines[:3]),
        notes=[f"Read as {word}-separated text in the {encoding} encoding."],
        resolved={"encoding": encoding, "separator": dialect.separator},
    )


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    import chardet

    advice = 'Choose its encoding, or save it from the spreadsheet as "CSV UTF-8".'
    if encoding is None:
        # The first non-ASCII byte may be anywhere, so `max_bytes` covers the whole file.
        encoding = chardet.detect(
            data, include_encodings=_DETECTED_ENCODINGS, max_bytes=len(data), compat_names=False
        )["encoding"]
    if encoding is None:
        raise InputError(f"The file is not text in a usual encoding, or is not a table. {advice}")
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise InputError(f"The file is not text in the {encoding} encoding. {advice}") from None
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    return text if text.endswith(("\r", "\n")) else text + "\n", encoding


def _find_dialect(lines: list[str], options: ReadOptions) -> _Dialect:
    from clevercsv import Detector

    fitting = int((np.cumsum([len(line) for line in lines]) < _SAMPLE_CHARACTERS).sum())
    sample = "\n".join(line[:_SAMPLE_CHARACTERS] for line in lines[: max(fitting, 10)]).replace("\0", "")
    candidates = [options.separator] if options.separator else [",", ";", "\t", "|"]
    found = Detector().detect(sample, delimiters=candidates)
    escape = "\\" if found and found.escapechar == "\\" else None
    if separator := options.separator or (found and found.delimiter):
        return _Dialect(separator, options.quote, escape)
    # Spaces separate columns only where they line up numbers; in "Jo Bloggs" they do not.
    spaced = _Dialect(" ", options.quote, escape)
    rows = [row for row in spaced.rows("\n".join(line[:_SAMPLE_CHARACTERS] for line in lines)) if row]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    lined_up = width > 1 and 2 * count >= len(rows) and len(rows[0]) > 1
    if lined_up and any(is_number(cell) for row in rows for cell in row):
        return spaced
    # The detector gives no answer when dialects tie, as with a backslash in a quoted name.
    return _Dialect(max(candidates, key=sample.count), options.quote, escape)


def _split(text: str, lines: list[str], dialect: _Dialect) -> tuple[pd.DataFrame, pd.Series]:
    """Arrow splits the rows of the usual width, fast. The standard library splits any that Arrow cannot."""
    sample = "\n".join(lines)
    widths = Counter(len(row) for row in dialect.rows(sample))
    width = max(widths, key=lambda width: (widths[width], width))
    check_shape(0, width, MARGIN)
    odd: dict[int, list[str]] = {}
    spaced = dialect.separator == " " or (dialect.quote and f"{dialect.separator} {dialect.quote}" in sample)
    if spaced:
        usual = pd.DataFrame()
        for number, row in enumerate(dialect.rows(text), start=1):
            check_shape(number, len(row), MARGIN)
            odd[number] = row
    else:
        usual, set_aside = _split_usual_rows(text, dialect, width, max(map(len, lines)))
        odd = {number: next(dialect.rows(line), []) for number, line in set_aside.items()}
    total = len(usual) + len(odd)
    widest = max([width, *map(len, odd.values())])
    check_shape(total, widest, MARGIN)
    if dialect.quote and dialect.quote in text and _count_lines(text) > total:
        _check_quotes(text, dialect)
    fields = pd.Series(width, index=pd.RangeIndex(1, total + 1))
    if not odd:
        return usual.set_axis(fields.index), fields
    fields[list(odd)] = [len(row) for row in odd.values()]
    padded = [row + [""] * (widest - len(row)) for row in odd.values()]
    others = pd.DataFrame(padded, index=list(odd), dtype="str").replace("", np.nan)
    cells = pd.concat([usual.set_axis(fields.index.difference(others.index)), others]).sort_index()
    return cells.astype("str"), fields


def _split_usual_rows(
    text: str, dialect: _Dialect, width: int, longest: int
) -> tuple[pd.DataFrame, dict[int, str]]:
    set_aside = {}

    def set_row_aside(row: pyarrow.csv.InvalidRow) -> str:
        set_aside[row.number] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    batches, rows = [], 0
    block = min(max(2**20, 500 * longest), 2**26)
    try:
        reader = pyarrow.csv.open_csv(
            pa.BufferReader(text.encode()),
            # Rows are numbered only without threads, and none may be longer than a block.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote or False,
                escape_char=dialect.escape or False,
                newlines_in_values=bool(dialect.quote) and dialect.quote in text,
                ignore_empty_lines=False,
                invalid_row_handler=set_row_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        for batch in reader:
            batches.append(batch)
            rows += len(batch)
            check_shape(rows + len(set_aside), width, MARGIN)
    except pa.ArrowInvalid as error:
        raise csv.Error from error
    cells = pa.Table.from_batches(batches, reader.schema).to_pandas(use_threads=False)
    return cells.set_axis(range(width), axis="columns"), set_aside


def _count_lines(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _check_quotes(text: str, dialect: _Dialect) -> None:
    """Stop at a stray quotation mark, which would swallow the rows after it into one cell."""
    number = 0
    try:
        for row in dialect.rows(text, strict=True):
            for cell in row:
                # Two stray marks, such as ditto marks, enclose exactly a row's worth of separators a line.
                if "\n" in cell and cell.count(dialect.separator) == cell.count("\n") * (len(row) - 1) > 2:
                    raise csv.Error
            number += 1
    except csv.Error:
        raise InputError(
            f"Row {number + 1:,} has a quotation mark that is not closed properly, so the rows after it "
            "would be lost. Remove the mark, or set the quote option to none."
        ) from None
