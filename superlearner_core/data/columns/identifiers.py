"""Tell identifiers from measurements, and free text from categories."""

import re
from collections.abc import Sequence

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.data.columns.identifier_names import (
    denotes_personal_detail,
    denotes_phone_number,
    denotes_record_number,
    denotes_site_or_record_number,
    may_denote_id,
    may_denote_personal_detail,
)
from superlearner_core.data.columns.records import ColumnType
from superlearner_core.data.columns.spelling import name_words

_MEASURES = {"age", "time", "day", "days", "week", "month", "year", "dose", "score"}
_MANY = 20
# With more rows for each value, a column is more likely a site than a patient.
MAX_ROWS_PER_PATIENT = 10
_EMAIL_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_FORMATTED_PHONE_NUMBER = re.compile(r"\+\d[\d ().-]{8,}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}")
_LONG_CODE = re.compile(r"(?=(?:\D*\d){5})[\w/-]+")
_SAMPLE_SIZE = 500


def has_measure_name(name: str) -> bool:
    return not _MEASURES.isdisjoint(name_words(name))


def is_personal_column(name: str, distinct: Sequence[str], row_count: int) -> bool:
    """Whether a column holds people's names, initials, addresses, e-mail addresses or phone numbers."""
    count = len(distinct)
    if count <= 2 and count < row_count:
        return False
    sample = distinct[:: 1 + count // _SAMPLE_SIZE]
    if 2 * sum(
        bool(_EMAIL_ADDRESS.fullmatch(text) or _FORMATTED_PHONE_NUMBER.fullmatch(text)) for text in sample
    ) > len(sample):
        return True
    if denotes_phone_number(name):
        return 2 * sum(sum(map(str.isdigit, text)) >= 7 for text in sample) > len(sample)
    is_named = denotes_personal_detail(name) or (
        may_denote_personal_detail(name) and count >= min(10, row_count / 4)
    )
    return is_named and 2 * sum(any(map(str.isalpha, text)) for text in sample) > len(sample)


def type_of_whole_numbers(name: str, distinct: Floats, rows: int, padded: bool) -> ColumnType:
    """The type of a column of whole numbers. `padded` says that some are written with leading zeros."""
    count, low, high = len(distinct), distinct.min(), distinct.max()
    if named := _type_by_name(name, count, rows, is_long=bool(low >= 10_000)):
        return named
    if low >= 1e6 and count > 2 and denotes_phone_number(name):
        return "id"
    all_differ = count == rows
    row_number = all_differ and high - low + 1 == count and count >= (10 if low in (0, 1) else 100)
    row_number = row_number and not has_measure_name(name)
    too_long_to_measure = all_differ and count >= _MANY and low >= 1e8 and high < 10 * low
    if row_number or too_long_to_measure or (padded and count > 2 and count >= 0.9 * rows):
        return "id"
    return "binary" if count == 2 else "numeric"


def type_of_words(name: str, distinct: Sequence[str], rows: int) -> ColumnType:
    """The type of a column of words. Many levels alone do not make free text: they must seldom repeat."""
    count, share = len(distinct), len(distinct) / rows
    if count <= 2 and share < 1:
        return "binary" if count == 2 else "categorical"
    sample = sorted(distinct)[:: max(1, count // 500)]
    words = np.mean([text.count(" ") + 1 for text in sample])
    coded = np.mean([any(map(str.isdigit, text)) for text in sample]) >= 0.9
    is_long = all(_LONG_CODE.fullmatch(text) for text in sample)
    if (coded or share > 0.5 or count >= _MANY) and _type_by_name(name, count, rows, is_long) == "id":
        return "id"
    if is_long and count >= _MANY and rows <= MAX_ROWS_PER_PATIENT * count:
        return "id"
    if share >= 0.9 and (count >= _MANY or (coded and count >= 10)):
        return "id" if words < 1.5 or (coded and words < 2.5) else "text"
    comments = {"note", "notes", "comment", "comments", "remarks"} & set(name_words(name))
    if (share > 0.5 and count > 2 and words >= (3 if count >= _MANY else 6)) or (comments and count > 2):
        return "text"
    return "binary" if count == 2 else "categorical"


def _type_by_name(name: str, count: int, rows: int, is_long: bool) -> ColumnType | None:
    if count <= 2 and count < rows:
        return None
    if denotes_record_number(name):
        return "id"
    has_few_rows_each = rows <= (MAX_ROWS_PER_PATIENT if count >= _MANY else 3) * count and count >= _MANY / 2
    if (has_few_rows_each or (is_long and count >= _MANY)) and denotes_site_or_record_number(name):
        return "id"
    if "id" in name_words(name):  # A site_id with five values is a category, though it is written in numbers.
        return "id" if count >= _MANY or count == rows else "categorical"
    return "id" if count >= max(0.95 * rows, 3) and may_denote_id(name) else None
