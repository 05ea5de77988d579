"""The short way for a clean column of numbers or codes, which needs no value examined on its own.

It gives what the long way would, or nothing.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from superlearner_core.arrays import Floats
from superlearner_core.data.columns.infer import LONGEST_EXACT, type_of_numbers
from superlearner_core.data.columns.medical_codes import has_code_name
from superlearner_core.data.columns.records import Notation, Typed
from superlearner_core.data.columns.sentinel_values import USUAL_CODES, find_sentinels
from superlearner_core.data.columns.spelling import spell

_PROBE = 200


def type_in_bulk(name: str, raw: pd.Series, notation: Notation) -> Typed | None:
    is_text = isinstance(raw.dtype, pd.StringDtype)
    if (not is_text and raw.dtype.kind not in "fiu") or has_code_name(name):
        return None
    numbers = _plain_numbers(raw, notation) if is_text else raw.to_numpy(dtype=float, na_value=np.nan)
    if numbers is None:
        return Typed("id", raw.astype("str").array) if _distinct_codes(raw) else None
    extremes = [np.fmin.reduce(numbers), np.fmax.reduce(numbers)]
    is_checkbox = extremes[0] == extremes[1] == 1
    if not np.abs(extremes).max() < LONGEST_EXACT or is_checkbox:
        return None
    if is_text and extremes[0] >= 0 and _may_be_padded_codes(raw):
        return None
    seen = np.unique(np.append(numbers[:_PROBE][~np.isnan(numbers[:_PROBE])], extremes))
    whole = (seen == np.round(seen)).all()
    # With fractions in it and no usual code at either end, nothing depends on the rest of the column.
    if not whole and len(seen) > 2 and USUAL_CODES.isdisjoint(extremes):
        return (
            Typed("numeric", numbers) if type_of_numbers(name, seen, len(raw), False) == "numeric" else None
        )
    absent = np.isnan(numbers)
    distinct, counts = np.unique(numbers[~absent] if absent.any() else numbers, return_counts=True)
    padded = is_text and whole and 2 * len(distinct) > counts.sum() and raw.str.fullmatch("0[0-9]+").any()
    kind = type_of_numbers(name, distinct, int(counts.sum()), padded)
    sentinels = find_sentinels(distinct, counts)
    if kind != "id" and sentinels.certain:
        return None
    if kind == "numeric":
        return Typed(kind, numbers, record={"suspected_codes": sentinels.suspected})
    if kind == "binary" and whole:
        levels = tuple(map(spell, distinct))
        codes = (numbers == distinct[1]).astype(np.int8) - absent
        values = pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"), validate=False)
        return Typed(kind, values, record={"levels": levels, "suspected_codes": sentinels.suspected})
    if kind == "id" and is_text and raw.dropna().str.isdigit().all():
        return Typed(kind, raw.astype("str").array)
    return None


def _plain_numbers(raw: pd.Series, notation: Notation) -> Floats | None:
    """A column of plain numbers, blanks and R's NA as floats. None if it holds anything else."""
    if not notation.points_are_decimal and raw.str.contains(".", regex=False).any():
        return None
    if notation.decimal == ",":
        raw = raw.str.replace(",", ".")
    cells = pa.array(raw.array)
    if pc.index(cells[:_PROBE], "NA").as_py() >= 0:
        cells = pc.if_else(pc.equal(cells, "NA"), None, cells)
    try:
        if len(cells) > _PROBE:  # A cast that fails is slow, so try a few cells first.
            cells[:_PROBE].cast(pa.float64())
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _may_be_padded_codes(raw: pd.Series) -> bool:
    """Whether a cell has a leading zero, as 038.9 does, in a column that is not one integer for each row."""
    cells = pa.array(raw.array)
    # The prefix test is several times as fast as the pattern, and leaves it few cells.
    cells = cells.filter(pc.starts_with(cells, "0"))
    is_padded = pc.any(pc.match_substring_regex(cells, "^0[0-9]{2}")).as_py()
    return bool(is_padded) and not (raw.is_unique and raw.str.isdigit().all())


def _distinct_codes(raw: pd.Series) -> bool:
    """Whether every row has its own code, such as "P0001"."""
    if len(raw) <= _PROBE or len(pa.array(raw.array[:_PROBE]).unique()) < _PROBE:
        return False
    coded = raw.str.fullmatch("[A-Za-z]+[-_]?[0-9][-_A-Za-z0-9]*").all()
    return bool(coded and len(pa.array(raw.str.lower().array).unique()) == len(raw))
