"""What the user can say about a file, and the account of how it was read."""

import codecs
from typing import Literal

from pydantic import Field, field_validator

from superlearner_core.data.columns.records import DateOrder, DecimalMark, Record

FileFormat = Literal["text", "workbook", "spss", "spss-portable", "stata", "sas", "sas-transport"]
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}


class ReadOptions(Record):
    """Corrections to how a file is read. Whatever is None is worked out from the file."""

    sheet: str | None = Field(None, description="The name of the workbook's sheet.")
    encoding: str | None = Field(None, description="The text encoding, such as utf-8, cp1251 or shift_jis.")
    separator: str | None = Field(None, description="One character, or comma, semicolon, tab, bar or space.")
    quote: Literal['"', "'", ""] = Field('"', description="The mark around text; empty if there is none.")
    decimal: DecimalMark | None = Field(None, description="The decimal mark, for numbers such as 1,234.")
    date_order: DateOrder | None = Field(None, description="The order in dates such as 01/02/2024.")
    header_row: int | None = Field(
        None, ge=0, description="The row with the column names, counted from 1; 0 if there is none."
    )
    first_row: int | None = Field(None, ge=1, description="The first row of data, counted from 1.")
    footer_rows: int | None = Field(
        None, ge=0, description="How many rows to leave out at the end, not counting empty ones."
    )
    pad_short_rows: bool = Field(False, description="Read a row that ends early as missing its last values.")
    row_names: bool = Field(False, description="Each row starts with a name that has no heading, as in R.")
    swapped_dates: Literal["repair", "keep"] | None = Field(
        None, description="What to do with date cells whose day and month Excel may have swapped."
    )

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        separator = {**SEPARATORS, "\\t": "\t"}.get(separator.lower(), separator)
        if len(separator) != 1 or not separator.isascii() or separator in "\r\n\0\"'":
            raise ValueError(f"give one character, or one of {', '.join(SEPARATORS)}")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        if encoding is None:
            return None
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError("give the name of a text encoding, such as utf-8, cp1252 or shift_jis") from None
        return codecs.lookup(encoding).name


class Reading(Record):
    """How a file was read."""

    format: FileFormat
    stated: ReadOptions
    """The options as the user gave them."""
    options: ReadOptions
    """The options with what was worked out filled in. Reading the file with them gives the same table."""
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """Plain sentences, which name every row that was left out. They may quote the file."""
