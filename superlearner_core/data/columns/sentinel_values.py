"""Numbers that stand for a missing value, such as -9 and 999: which are certain and which only suspected."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.data.columns.records import SentinelLimits
from superlearner_core.data.columns.spelling import spell

CASTOR_CODES = (-95, -96, -97, -98, -99)
_NEGATIVE_CODES = sorted(
    [
        *(-1, -7, -8, -9, -66, -77, -88, *CASTOR_CODES, -99.9, -999.9),
        *(-666, -777, -888, -997, -998, -999, -7777, -8888, -9998, -9999, -99999, -999999),
    ],
    reverse=True,
)
_ONE_DIGIT_CODES = (7, 8, 9)
# Surveys pair "refused" with "don't know" at the width of the field: 77 and 99, 777 and 999.
_CODE_PAIRS = [(int("7" * width), int("9" * width)) for width in range(2, 8)]
_REFUSALS_AND_UNKNOWNS = [code for pair in _CODE_PAIRS for code in pair]
# 88 and 888 mean "none" in some surveys, so these are never certain.
_OTHER_POSITIVE_CODES = (88, 97, 98, 99.9, 888, 996, 997, 998, 999.9, 8888, 9997, 9998, 88888, 99998)
_POSITIVE_CODES = sorted([*_REFUSALS_AND_UNKNOWNS, *_OTHER_POSITIVE_CODES])
_SIGNED_OR_LONG_CODES = (*_NEGATIVE_CODES, *_POSITIVE_CODES)
USUAL_CODES = frozenset([*_SIGNED_OR_LONG_CODES, *_ONE_DIGIT_CODES])

# With fewer cells, a gap between the values is weak evidence.
MIN_CELLS_FOR_CERTAINTY = 20
_MAX_SCALE_VALUE = 10
_MAX_SCORE = 100
_TAIL_CELL_COUNT = 10
_MIN_TAIL_PROBABILITY = 0.001

type _Status = Literal["certain", "suspected"]


@dataclass(frozen=True)
class Sentinels:
    """The missing-value codes of a column, each with its cell count."""

    certain: dict[str, int] = field(default_factory=dict)
    suspected: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class _Distribution:
    """Distinct values in ascending order, with their cell counts."""

    values: Floats
    counts: Ints

    def get_count(self, value: float) -> int:
        return int(self.counts[self.values == value].sum())

    def drop_values(self, values: Sequence[float]) -> _Distribution:
        if not values:
            return self
        kept = ~np.isin(self.values, values)
        return _Distribution(self.values[kept], self.counts[kept])

    def is_within_deviations(self, value: float, limit: float) -> bool:
        """Whether `value` lies within `limit` standard deviations of the mean."""
        mean = np.average(self.values, weights=self.counts / self.counts.sum())
        # hypot does not overflow where a square would.
        deviation = np.hypot.reduce((self.values - mean) * np.sqrt(self.counts / self.counts.sum()))
        return bool(abs(value - mean) / limit <= deviation)

    def list_extreme_cells(self, end: slice) -> Floats:
        """The `end` of the sorted cells, which spans at most `_TAIL_CELL_COUNT` of them."""
        return np.repeat(self.values[end], self.counts[end].clip(max=_TAIL_CELL_COUNT))[end]

    @property
    def is_integer(self) -> bool:
        return bool((self.values == np.round(self.values)).all())


def find_sentinels(numbers: Floats, counts: Ints) -> Sentinels:
    """Classify the usual codes among `numbers` by the column's other values. `numbers` may hold NaN."""
    if not numbers.size or USUAL_CODES.isdisjoint([np.fmin.reduce(numbers), np.fmax.reduce(numbers)]):
        return Sentinels()
    known = ~np.isnan(numbers)
    values, inverse = np.unique(numbers[known], return_inverse=True)
    column = _Distribution(values, np.bincount(inverse, counts[known]).astype(np.int64))
    found: dict[float, _Status] = {}
    for classify in (_classify_negative_codes, _classify_positive_codes, _classify_one_digit_codes):
        found |= classify(column.drop_values(list(found)))
    sentinels = Sentinels()
    for code, status in sorted(found.items()):
        is_certain = status == "certain" and column.counts.sum() >= MIN_CELLS_FOR_CERTAINTY
        (sentinels.certain if is_certain else sentinels.suspected)[spell(code)] = column.get_count(code)
    return sentinels


def find_sentinel_limits(numbers: Floats) -> SentinelLimits | None:
    """The nearest code on each side that would lie well outside `numbers`. None if all are NaN."""
    if not numbers.size or math.isnan(low := float(np.fmin.reduce(numbers))):
        return None
    high = float(np.fmax.reduce(numbers))
    margin = _compute_margin(low, high)
    below = (
        code for code in _NEGATIVE_CODES if code < low - margin or (low >= 0 and (code < -1 or high > 1))
    )
    above = (code for code in _POSITIVE_CODES if code > high + margin and not _may_be_outlier(code, high))
    return next(below, None), 9 if low >= 0 and 0 < high <= 2 and high % 1 == 0 else next(above, None)


def is_beyond_limits(number: float, limits: SentinelLimits) -> bool:
    """Whether `number` is a usual code at or beyond one of `limits`."""
    lower, upper = limits
    beyond = (lower is not None and number <= lower) or (upper is not None and number >= upper)
    return beyond and number in USUAL_CODES


def _compute_margin(low: float, high: float) -> float:
    return max(high / 2 - low / 2, 2)


def _classify_negative_codes(column: _Distribution) -> dict[float, _Status]:
    if column.values[0] >= 0 or not (others := column.drop_values(_SIGNED_OR_LONG_CODES)).values.size:
        return {}
    low, high = others.values[0], others.values[-1]
    found: dict[float, _Status] = {}
    for code in _NEGATIVE_CODES:
        if code >= low or not (count := column.get_count(code)):
            continue
        margin = _compute_margin(low, high)
        if code >= -9 and count <= 2 and _continues_lower_tail(code, others):
            low = code
        elif code == -1 and low >= 0 and not _is_scale_value(count, others):
            found[code] = "suspected"
        elif code < -1 and low >= 0:
            # One -9 among changes from 0 to 40 may be true. Among pressures from 90 to 200 it is not.
            is_certain = (
                count > 1
                or code <= CASTOR_CODES[0]
                or low > -2 * code
                or not others.is_within_deviations(code, 6)
            )
            found[code] = "certain" if is_certain else "suspected"
        elif code < low - margin:
            found[code] = "certain" if code <= CASTOR_CODES[0] and code < low - 4 * margin else "suspected"
        else:
            low = code
    return found


def _continues_lower_tail(code: float, others: _Distribution) -> bool:
    """Whether integers thin out towards `code`, as a change score does. A count or an age has a floor."""
    if not others.is_integer or others.values[-1] > _MAX_SCORE:
        return False
    tail = others.list_extreme_cells(slice(_TAIL_CELL_COUNT))
    return bool(tail[0] - code <= 4 * (tail[-1] - tail).mean() and others.is_within_deviations(code, 4))


def _is_scale_value(count: int, others: _Distribution) -> bool:
    """Whether `count` cells of -1 continue a short scale, or the lower tail, of non-negative `others`."""
    if others.values[-1] <= 1:
        return others.is_integer
    if not others.is_integer or others.values[0] > 0:
        return False
    is_tapering = count <= others.get_count(0) <= max(others.get_count(1), others.get_count(2))
    return bool(others.values[-1] <= 5 or is_tapering)


def _classify_positive_codes(column: _Distribution) -> dict[float, _Status]:
    if (
        column.values[-1] < _POSITIVE_CODES[0]
        or not (others := column.drop_values(_SIGNED_OR_LONG_CODES)).values.size
    ):
        return {}
    low, high = others.values[0], others.values[-1]
    distant = []
    found: dict[float, _Status] = {}
    for code in _POSITIVE_CODES:
        if code <= high or not (count := column.get_count(code)):
            continue
        if code > high + _compute_margin(low, high):
            distant.append(code)
        elif code >= high + max(5, (high - low) / 10) and count > 2 * others.counts[-5:].mean() + 1:
            found[code] = "suspected"  # Isolated, and too frequent for the tail.
        else:
            high = code
    paired = {code for pair in _CODE_PAIRS if set(pair) <= set(distant) for code in pair}
    is_short_scale = others.is_integer and len(others.values) > 1 and low >= 0 and high <= _MAX_SCALE_VALUE
    for code in distant:
        if code in paired or (is_short_scale and code in _REFUSALS_AND_UNKNOWNS):
            found[code] = "certain"
        elif column.get_count(code) > 1 or (
            not _may_be_outlier(code, high)
            and _estimate_tail_probability(code, others) < _MIN_TAIL_PROBABILITY
        ):
            found[code] = "suspected"
    return found


def _may_be_outlier(code: float, high: float) -> bool:
    """Whether one cell of `code` is no surprise above `high`. Many two-digit numbers are codes by chance."""
    return code < 100 and code <= 2 * high


def _estimate_tail_probability(value: float, others: _Distribution) -> float:
    """The probability that a new maximum of `others` is exactly `value`, under a Pareto tail.

    The tail's shape is Hill's estimate from the largest cells.
    """
    tail = others.list_extreme_cells(slice(-_TAIL_CELL_COUNT, None))
    if not others.is_integer or value % 1 or tail[0] <= 0 or tail[0] == tail[-1]:
        return 0.0
    shape = np.log(tail[1:] / tail[0]).mean()
    return float((tail[-1] / value) ** (1 / shape) / (shape * value))


def _classify_one_digit_codes(column: _Distribution) -> dict[float, _Status]:
    """7, 8 and 9 beside the consecutive answers of a question, which start at 0 or 1."""
    is_code = np.isin(column.values, _ONE_DIGIT_CODES)
    codes, answers = column.values[is_code], column.values[~is_code]
    if not codes.size or len(answers) < 2 or answers[0] not in (0, 1) or (np.diff(answers) != 1).any():
        return {}
    code_count, top_count = int(column.counts[is_code].sum()), int(column.counts[~is_code][-1])
    share = code_count / column.counts.sum()
    if len(answers) == 2:
        if share >= 0.5 and codes.tolist() != [9]:
            return {}
        is_certain = 9 in codes and share < 0.25 and top_count >= 5
        return dict.fromkeys(codes.tolist(), "certain" if is_certain else "suspected")
    # 7 alone may be days in a week.
    if 9 not in codes or codes[0] - answers[-1] < 2 or share >= 0.5:
        return {}
    # A count thins out towards its maximum. A scale ends abruptly, and a code accumulates cells.
    may_be_outlier = column.get_count(9) == 1 and answers[0] == 0 and (answers[-1] >= 5 or len(codes) > 1)
    ends_abruptly = top_count >= max(5, 0.25 * column.counts[~is_code].mean()) and not may_be_outlier
    accumulates = column.get_count(9) > max(2, top_count)
    return dict.fromkeys(codes.tolist(), "suspected") if ends_abruptly or accumulates else {}
