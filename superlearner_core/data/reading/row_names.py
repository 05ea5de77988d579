"""Recognise R's row names, which make each row one value longer than the header."""

import pandas as pd

from superlearner_core.data.columns.identifier_names import denotes_record_number, may_denote_id

_SAMPLE_SIZE = 1000
_MIN_ROWS = 5


def has_row_numbers(body: pd.DataFrame, first_heading: str) -> bool:
    """Whether the first column of an unquoted, comma-separated `body` can only be R's row numbers.

    The surplus value could also come from a decimal comma, or from a comma in a name.
    """
    if len(body) < _MIN_ROWS or body.shape[1] < 3:
        return False
    sample = body.iloc[:_SAMPLE_SIZE].fillna("")
    is_integer = sample.apply(lambda cells: cells.str.fullmatch(r"-?\d{1,15}|NA")).all().to_numpy()
    if not sample[0].str.fullmatch(r"\d{1,15}").all() or not sample[0].astype(int).is_monotonic_increasing:
        return False
    has_points = sample.apply(lambda cells: cells.str.fullmatch(r"-?\d+\.\d+")).any(axis=None)
    may_be_decimal_comma = not has_points and (is_integer[1:-1] & is_integer[2:]).any()
    counts_rows = sample[0].astype(int).tolist() == list(range(1, len(sample) + 1))
    # Under a first heading such as "id", the numbers are its own unless the next column holds IDs.
    next_holds_ids = sample[1].is_unique and sample[1].str.contains(r"\d").all()
    heading_fits_next = next_holds_ids or not (
        denotes_record_number(first_heading) or may_denote_id(first_heading)
    )
    return bool((counts_rows or has_points) and heading_fits_next and not may_be_decimal_comma)
