"""The largest table that is read."""

from superlearner_core.errors import InputError

MAX_BYTES = 200 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = MAX_BYTES // 2
"""As many as a text file of the largest size can hold. A workbook can span far more in a few bytes."""
MARGIN = 100
"""Rows and columns allowed for titles and notes, until it is known which are data."""
_MIN_SPARSE_SPAN = 1_000_000
_MAX_SPARSE_SPAN = 10_000_000
"""calamine allocates 32 bytes for each cell that a sheet spans, empty or not."""


def check_size(size: int, unpacked: bool = False) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file {'unpacks to' if unpacked else 'is'} {-(-size // 2**20):,} MB, and the limit is "
            f"{MAX_BYTES // 2**20} MB. Save a copy with only the rows and columns that the analysis needs."
        )


def check_shape(rows: int, columns: int, margin: int = 0) -> None:
    for count, limit, what in (
        (rows - margin, MAX_ROWS, "rows"),
        (columns - margin, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"The table has more than {limit:,} {what}, which is the limit. Save a copy with only "
                "the rows and columns that the analysis needs, and no stray cells far from them."
            )


def is_sparse(span: int, filled_count: int) -> bool:
    """Whether a sheet that spans `span` cells is large, and mostly empty."""
    return span > max(_MIN_SPARSE_SPAN, 4 * filled_count)


def check_sheet_span(row_count: int, column_count: int, filled_count: int) -> None:
    """Refuse a sheet whose few values span a rectangle that would exhaust the memory."""
    check_shape(row_count, column_count, MARGIN)
    if row_count * column_count > max(_MAX_SPARSE_SPAN, 50 * filled_count):
        raise InputError(
            f"A sheet spans {row_count:,} rows by {column_count:,} columns, nearly all empty. Save a copy "
            "with only the table, and no stray cells far from it."
        )
