"""The order of a column's levels, from the levels alone."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from superlearner_core.data.columns.spelling import level_key

_SCALES = [
    scale.split(", ")
    for scale in (
        "none, no, absent, normal, minimal, slight, mild, moderate, marked, severe, very severe, critical",
        "none, very low, low, normal, medium, moderate, intermediate, middle, high, very high",
        "never, rarely, seldom, occasionally, sometimes, often, frequently, usually, always",
        "very poor, poor, fair, good, very good, excellent",
        "strongly disagree, disagree, neutral, neither agree nor disagree, agree, strongly agree",
        "underweight, normal, normal weight, overweight, obese",
        "small, medium, large",
        "negative, neg, nil, -, 0, trace, +, 1+, ++, 2+, +++, 3+, ++++, 4+",
    )
]
_STAGE = re.compile(r"(?:(?:stage|grade|class|nyha|asa) )?(0|i|ii|iii|iv|v|vi)([a-c]?)")
_NUMERALS = ("0", "i", "ii", "iii", "iv", "v", "vi")

_AMOUNT = re.compile(r"(?<![\d.,])(?:(?<![^\s(\[<>=≤≥,])-)?\d+(?:,\d{3}(?!\d))*(?:\.\d+|,\d+)?(?:k\b)?")
_UNIT = re.compile(r"[%$€£]|(?<=[#+]) ?(?!(?:to|or|and|plus)\b)[a-z][a-z/]*2?(?: old)?")
_BELOW = re.compile(r"(<=?|≤|under|below|lessthan|fewerthan|upto)#|#(or|and)(less|under|below|fewer|younger)")
_ABOVE = re.compile(
    r"(>=?|≥|over|above|morethan|greaterthan|atleast)#|#(\+|plus|(or|and)(more|over|above|older))"
)
_BETWEEN = re.compile(r"(>=?|≥)?#(-|–|—|to)(<=?|≤)?#")
_INTERVAL = re.compile(r"[(\[](\S+?), ?(\S+?)[)\]]")


class _Band(NamedTuple):
    low: float
    high: float
    unit: frozenset[str] = frozenset()


def natural_order(levels: Sequence[str]) -> list[str]:
    """Numbers by size, then words alphabetically, with "T2" before "T10"."""

    def position(level: str) -> tuple[float, list[str], str]:
        key = level_key(level)
        size = float(key) if re.fullmatch(r"-?\d+(\.\d+)?(e-\d+)?", key) else math.inf
        return size, [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", key)], key

    return sorted(sorted(levels), key=position)


def evident_order(levels: Sequence[str]) -> list[str] | None:
    """The levels from lowest to highest if they are bands of a number, stages, or a usual scale."""
    keys = {level: level_key(level) for level in levels}
    for scale in _SCALES:
        if all(key in scale for key in keys.values()):
            return sorted(levels, key=lambda level: scale.index(keys[level]))
    stages = {level: stage for level, key in keys.items() if (stage := _STAGE.fullmatch(key))}
    if len(stages) == len(levels):
        return sorted(levels, key=lambda level: (_NUMERALS.index(stages[level][1]), stages[level][2]))
    return _band_order(keys)


def _band_order(keys: dict[str, str]) -> list[str] | None:
    bands = {}
    for level, key in keys.items():
        if (band := _band(key)) is None:
            return None
        bands[level] = band
    order = sorted(bands, key=lambda level: (bands[level][:2], level))
    units = {band.unit for band in bands.values() if band.unit}
    # Bare numbers may be codes for anything, and "6 months" does not come after "2 years".
    quantities = bool(units) or any(band.low < band.high for band in bands.values())
    apart = all(bands[lower].high <= bands[upper].low for lower, upper in pairwise(order))
    return order if quantities and apart and len(units) <= 1 else None


def _band(key: str) -> _Band | None:
    if interval := _INTERVAL.fullmatch(key):  # As R's cut and pandas write them.
        try:
            return _Band(float(interval[1]), float(interval[2]))
        except ValueError:
            return None
    amounts = [_amount(text) for text in _AMOUNT.findall(key)]
    shape = _AMOUNT.sub("#", key)
    if not amounts or shape.count("#") != len(amounts):
        return None
    unit = frozenset(word.strip().removesuffix(" old").rstrip("s") for word in _UNIT.findall(shape))
    shape = _UNIT.sub("", shape).replace(" ", "")
    if shape == "#":
        return _Band(amounts[0], amounts[0], unit)
    if _BELOW.fullmatch(shape):
        return _Band(-math.inf, amounts[0], unit)
    if _ABOVE.fullmatch(shape):
        return _Band(amounts[0], math.inf, unit)
    if _BETWEEN.fullmatch(shape) and amounts[0] < amounts[1]:
        return _Band(amounts[0], amounts[1], unit)
    return None


def _amount(text: str) -> float:
    digits = re.sub(r"(?<!\b0),(?=\d{3}(?!\d))", "", text.removesuffix("k")).replace(",", ".")
    whole, _, part = digits.partition(".")
    return float(f"{whole}.{part.replace('.', '')}") * (1000 if text.endswith("k") else 1)
