"""Tell a change of unit from a change of population, for one numeric column of two tables.

A unit multiplies every value by one factor: the logarithms shift by many standard deviations and keep their
spread. An older or sicker population shifts them less, or changes their spread.
"""

import math
import re
from dataclasses import dataclass

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.data.columns.spelling import name_words
from superlearner_core.evaluation.validation_answers import Conversion

MIN_VALUES = 5
# By the words of a column's name, the ratios between the units in which that quantity is reported.
_FACTORS_BY_NAME = {
    r"age": (12, 52.18, 365.25),
    r"(serum |s)?(creat\w*|crea|cr)(?!.*(kinase|clear))": (88.4,),
    r"gluc\w*|glu|fpg|fbg|blood sugar": (18.016,),
    r"\w*chol\w*|ldl\w?|hdl\w?": (38.67,),
    r"trig\w*|tg": (88.57,),
    r"t?bil|t?bili\w*": (17.1,),
    r"ha?emoglobin|hemo|hgb|hb": (10, 1.611),
    r"alb|albumin|fibrinogen": (10, 100),
    r"urea|bun": (2.801, 6.006),
    r"uric|urate": (59.48,),
    r"calcium": (4.008,),
    r"lactate": (9.008,),
    r"weight|wt": (2.2046, 1000),
    r"height|ht|waist": (2.54, 39.37, 100),
    r"pa?c?o 2": (7.5006,),
}
_TIME_FACTORS = (7, 12, 24, 30.4375, 52.18, 365.25)
# Scales with different zeros, as `factor` and `offset` from the first to the second.
_AFFINE_BY_NAME = {r"temp|temperature": (1.8, 32.0), r"(hb ?)?a 1 c": (10.929, -23.5)}
_POWERS_OF_TEN = (10, 100, 1_000, 1_000_000)
# A ratio of medians beyond this is a question, whatever the column's name and spread.
_EXTREME_RATIO = 30
# A gap of this ratio between consecutive values splits a column that mixes two units.
_MIN_GAP_RATIO = 3


@dataclass(frozen=True)
class UnitMismatch:
    """The medians that disagree, and the conversions that would reconcile them, likeliest first."""

    training_median: float
    median: float
    # The number of values that `median` describes: fewer than all if the column mixes two units.
    value_count: int
    conversions: tuple[Conversion, ...]


def find_unit_mismatch(name: str, training: Floats, values: Floats, is_time: bool) -> UnitMismatch | None:
    """Whether `values`, or those on one side of a wide gap, are in another unit than `training`."""
    training, values = (column[np.isfinite(column) & (column != 0)] for column in (training, values))
    if min(len(training), len(values)) < MIN_VALUES:
        return None
    parts = _split_at_gap(training, values)
    found = [(_compare_scales(name, training, part, is_time), bounds) for part, bounds in parts]
    suspect = [(mismatch, bounds) for mismatch, bounds in found if mismatch]
    if len(suspect) != 1:
        return _compare_scales(name, training, values, is_time)
    [(mismatch, bounds)] = suspect
    conversions = tuple(conversion.model_copy(update=bounds) for conversion in mismatch.conversions)
    return UnitMismatch(mismatch.training_median, mismatch.median, mismatch.value_count, conversions)


def _split_at_gap(training: Floats, values: Floats) -> list[tuple[Floats, dict[str, float]]]:
    """The values on each side of their widest gap, with `Conversion` bounds; empty without such a gap."""
    ordered = np.sort(values)
    if ordered[0] < 0 or len(ordered) < 2 * MIN_VALUES:
        return []
    inner = ordered[MIN_VALUES - 1 : len(ordered) - MIN_VALUES + 1]
    index = int(np.argmax(inner[1:] / inner[:-1]))
    lower, upper = inner[index : index + 2]
    # A gap that the training values share, as between doses, belongs to the quantity.
    if upper < _MIN_GAP_RATIO * lower or (training.min() <= lower and upper <= training.max()):
        return []
    bound = float(f"{math.sqrt(lower * upper):.2g}")
    return [(values[values < bound], {"below": bound}), (values[values > bound], {"above": bound})]


def _compare_scales(name: str, training: Floats, values: Floats, is_time: bool) -> UnitMismatch | None:
    (training_center, training_spread), (center, spread) = map(_summarize_logs, (training, values))
    shift = training_center - center
    # The shift in standard deviations. The floor is for columns that hold nearly one value.
    distance = abs(shift) / max((training_spread + spread) / 2, 0.02)
    spread_ratio = max(spread, training_spread, 0.02) / max(min(spread, training_spread), 0.02)
    words, ratio = " ".join(name_words(name)), math.exp(abs(shift))
    known = _TIME_FACTORS if is_time else _match_name(_FACTORS_BY_NAME, words)

    conversions = _list_affine_conversions(_match_name(_AFFINE_BY_NAME, words), training, values)
    if spread_ratio < 2.5:
        # The nearer a factor is to 1, the more easily a population mimics it.
        conversions += [
            conversion
            for conversion in _list_near_factors(known or (), shift)
            if distance >= (1.5 if ratio >= 8 else 3)
        ]
    is_extreme = ratio >= _EXTREME_RATIO and distance >= 3
    is_rescaled = (ratio >= 7 and distance >= 4 and spread_ratio < 2) or (
        ratio >= 2 and distance >= 6 and spread_ratio < 1.5
    )
    if not (conversions or is_extreme or (is_rescaled and not known)):
        return None
    conversions = conversions or _list_near_factors(_POWERS_OF_TEN, shift)
    return UnitMismatch(float(np.median(training)), float(np.median(values)), len(values), tuple(conversions))


def _summarize_logs(values: Floats) -> tuple[float, float]:
    """The median of the log magnitudes, and their standard deviation as the outer deciles imply it."""
    lower, median, upper = np.quantile(np.log(np.abs(values)), [0.1, 0.5, 0.9])
    return float(median), float(upper - lower) / 2.563


def _match_name[T](by_pattern: dict[str, T], words: str) -> T | None:
    return next((entry for key, entry in by_pattern.items() if re.search(rf"\b({key})\b", words)), None)


def _list_near_factors(factors: tuple[float, ...], shift: float) -> list[Conversion]:
    """The `factors` or their inverses whose logarithm is within a quarter of `shift`, nearest first."""
    errors = {factor: abs(abs(shift) / math.log(factor) - 1) for factor in factors}
    near = sorted((factor for factor in factors if errors[factor] <= 0.25), key=errors.__getitem__)
    return [Conversion(factor=factor if shift > 0 else 1 / factor) for factor in near]


def _list_affine_conversions(
    scale: tuple[float, float] | None, training: Floats, values: Floats
) -> list[Conversion]:
    """The direction of `scale`, if any, that moves a median from outside the training range into it."""
    median, (lower, upper) = np.median(values, keepdims=True), np.quantile(training, [0.01, 0.99])
    if scale is None or lower <= median[0] <= upper:
        return []
    factor, offset = scale
    directions = (
        Conversion(factor=factor, offset=offset),
        Conversion(factor=1 / factor, offset=-offset / factor),
    )
    return [conversion for conversion in directions if lower <= conversion.convert_values(median)[0] <= upper]
