"""Held-out predictions, and the one route from a statistic to its standard error and interval.

Each statistic is worked out as a `Linearised`: its value, and how far each entry pulls that value. Summing
the pulls by patient before squaring them makes every interval respect weights, patient IDs and repeats.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Literal, Self

import numpy as np

from superlearner_core.arrays import Bools, Floats, Ints

Z_95 = NormalDist().inv_cdf(0.975)
NO_ROWS = "There are no rows to score."
TOO_FEW_PATIENTS = "There are too few patients for an interval."

# Folds count equally, as in R, until the largest outweighs the smallest by more than this.
EVEN_FOLDS = 2.0


@dataclass(frozen=True)
class Widening:
    """Multiples of the standard error in intervals. The default suits a fixed model on a separate test set.

    Cross-validated predictions share their training rows, which textbook standard errors ignore.
    """

    single: float = 1.0
    paired: float = 1.0

    @classmethod
    def for_cross_validation(cls, folds: int) -> Self:
        """For two or more folds; with repeats, `folds` is the number in one repeat."""
        # Nadeau and Bengio's factor alone covers too little when an ensemble is set against its own member.
        single = 1.25
        return cls(single, paired=single * math.sqrt(1 + folds / (folds - 1)))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What every model is scored against: one entry for each test row of each outer split.

    `y` is 0/1, a number or a class code, and is finite even where the weight is 0. The scale of `weights`
    never matters. `patients` and `folds` are codes from 0, gaps allowed; with no ID, a row is a patient.
    """

    y: Floats | Ints
    weights: Floats
    patients: Ints
    folds: Ints
    widening: Widening = Widening()

    @classmethod
    def independent(cls, y: Floats | Ints) -> Self:
        """One test set of equally weighted rows, each a patient."""
        return cls(y, np.ones(len(y)), np.arange(len(y)), np.zeros(len(y), dtype=int))

    def subset(self, mask: Bools | Ints) -> Self:
        """The entries of a subgroup. Pass `predicted[mask]` with it."""
        return replace(
            self,
            y=self.y[mask],
            weights=self.weights[mask],
            patients=self.patients[mask],
            folds=self.folds[mask],
        )

    @cached_property
    def events(self) -> Bools:
        return self.y == 1

    def count_patients(self, among: Bools | bool = True) -> int:
        """Distinct patients who carry any weight."""
        return int(np.count_nonzero(np.bincount(self.patients, self.weights * among)))

    def effective_patients(self, among: Bools | bool = True) -> float:
        """Kish's effective sample size, taking a patient's entries to be perfectly alike."""
        totals = np.bincount(self.patients, self.weights * among)
        return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. `se` is the plain standard error; only the interval is widened.

    Whatever is undefined, the figure or only its interval, is NaN, and `reason` is a sentence saying why.
    """

    value: float
    se: float = math.nan
    low: float = math.nan
    high: float = math.nan
    reason: str = ""

    @classmethod
    def undefined(cls, reason: str) -> Self:
        return cls(math.nan, reason=reason)

    def complement(self) -> Self:
        """One minus the figure."""
        return replace(self, value=1 - self.value, low=1 - self.high, high=1 - self.low)


@dataclass(frozen=True, eq=False)
class Linearised:
    """A statistic and each entry's influence on it. Arithmetic on these is the delta method."""

    value: float
    influence: Floats | float = 0.0

    def __add__(self, other: Linearised | float) -> Linearised:
        other = _linearised(other)
        return Linearised(self.value + other.value, self.influence + other.influence)

    def __sub__(self, other: Linearised | float) -> Linearised:
        return self + other * -1.0

    def __rsub__(self, other: float) -> Linearised:
        return self * -1.0 + other

    def __mul__(self, other: Linearised | float) -> Linearised:
        other = _linearised(other)
        return Linearised(
            self.value * other.value, self.influence * other.value + other.influence * self.value
        )

    def __truediv__(self, other: Linearised) -> Linearised:
        if other.value == 0:
            return UNDEFINED
        ratio = self.value / other.value
        return Linearised(ratio, (self.influence - other.influence * ratio) / other.value)


UNDEFINED = Linearised(math.nan, math.nan)


@dataclass(frozen=True)
class FoldSummary:
    """A row of R's `summary.CV.SuperLearner`: the mean over folds, and the best and worst fold."""

    mean: Estimate
    min: float
    max: float


def loss_over_folds(held_out: HeldOut, losses: Floats) -> FoldSummary:
    """Risk from each entry's loss. As in R, the standard error is that of the pooled losses."""
    by_fold = _fold_means(held_out, losses)
    if not by_fold.size:
        return FoldSummary(Estimate.undefined(NO_ROWS), math.nan, math.nan)
    mean = estimate(held_out, mean_over_folds(held_out, losses), scale="log")
    return FoldSummary(mean, float(by_fold.min()), float(by_fold.max()))


def loss_difference(held_out: HeldOut, losses: Floats, reference: Floats) -> Estimate:
    """Risk minus a reference model's risk on the same entries; below 0 is better."""
    return estimate(held_out, mean_over_folds(held_out, losses - reference), paired=True)


def mean_over_folds(held_out: HeldOut, values: Floats) -> Linearised:
    """The folds' weighted means, averaged by `fold_shares`."""
    totals = np.bincount(held_out.folds, held_out.weights).astype(float)
    if not totals.any():
        return UNDEFINED
    value = float(fold_shares(totals[totals > 0]) @ _fold_means(held_out, values))
    influence = pooled_mean(held_out, values).influence * bessel_factor(held_out.count_patients())
    return Linearised(value, influence)


def pooled_mean(held_out: HeldOut, values: Floats | Ints | Bools, among: Bools | bool = True) -> Linearised:
    """The weighted mean over all entries, or over those marked in `among`."""
    weights = held_out.weights * among
    total = weights.sum()
    if total == 0:
        return UNDEFINED
    mean = float((weights * values).sum() / total)
    return Linearised(mean, weights / total * (values - mean))


def average_defined(statistics: Iterable[Linearised]) -> Linearised:
    """Return the unweighted mean of the `statistics` that are defined, or `UNDEFINED` if none is."""
    defined = [statistic for statistic in statistics if not math.isnan(statistic.value)]
    return sum(defined[1:], defined[0]) * (1 / len(defined)) if defined else UNDEFINED


def varies(held_out: HeldOut, values: Floats | Ints) -> bool:
    """Whether the entries that carry weight differ by more than rounding."""
    counted = values[held_out.weights > 0]
    return bool(counted.size and np.ptp(counted) > 1e-12 * np.abs(counted).max())


def fold_shares(totals: Floats) -> Floats:
    """Each fold's say in an average: equal for folds of like weight, otherwise in proportion to weight."""
    if totals.max() <= EVEN_FOLDS * totals.min() * (1 + 1e-9):
        return np.full(len(totals), 1 / len(totals))
    return totals / totals.sum()


def bessel_factor(patients: int) -> float:
    """Scales influences so that their variance divides by n - 1, as R's `sd` and DeLong's method do."""
    return math.sqrt(patients / (patients - 1)) if patients > 1 else math.nan


def estimate(
    held_out: HeldOut,
    statistic: Linearised,
    *,
    scale: Literal["linear", "log"] = "linear",
    paired: bool = False,
    if_undefined: str = NO_ROWS,
) -> Estimate:
    """A Wald interval. The log scale suits ratios and losses, which are skewed and never negative."""
    value = statistic.value
    if not math.isfinite(value):
        return Estimate.undefined(if_undefined)
    se = standard_error(held_out, statistic)
    if math.isnan(se):
        return Estimate(value, reason=TOO_FEW_PATIENTS)
    margin = Z_95 * se * (held_out.widening.paired if paired else held_out.widening.single)
    if scale == "log":
        if value <= 0:
            return Estimate(value, se, reason="A loss of exactly 0 has no interval.")
        with np.errstate(over="ignore"):
            factor = float(np.exp(margin / value))
        return Estimate(value, se, value / factor, value * factor)
    return Estimate(value, se, value - margin, value + margin)


def proportion(
    held_out: HeldOut, hits: Bools, among: Bools | bool = True, *, if_undefined: str = NO_ROWS
) -> Estimate:
    """The weighted share of hits, with Wilson's interval."""
    share = pooled_mean(held_out, hits, among)
    if math.isnan(share.value):
        return Estimate.undefined(if_undefined)
    patients = held_out.effective_patients(among)
    if standard_error(held_out, share) > 1e-12:
        return bounded_estimate(held_out, share, patients)
    # No hits, all hits, or the same share in every patient: no spread shows, so each counts as one trial.
    se = math.sqrt(share.value * (1 - share.value) / patients)
    return wilson_estimate(held_out, share.value, se, 1 / patients)


def bounded_estimate(held_out: HeldOut, statistic: Linearised, patients_at_bound: float) -> Estimate:
    """For a figure from 0 to 1: Wilson's interval, at the sample size that its standard error implies.

    At 0 or 1 the standard error is 0 and implies nothing, so `patients_at_bound` stands in.
    """
    value = min(max(statistic.value, 0.0), 1.0)
    se = standard_error(held_out, statistic)
    if math.isnan(se):
        return Estimate(value, reason=TOO_FEW_PATIENTS)
    if value * (1 - value) < 1e-12:
        return wilson_estimate(held_out, float(round(value)), 0.0, 1 / patients_at_bound)
    return wilson_estimate(held_out, value, se, se**2 / (value * (1 - value)))


def standard_error(held_out: HeldOut, statistic: Linearised) -> float:
    """The cluster-robust standard error. A patient's repeats add up to one patient's influence."""
    if held_out.count_patients() < 2:
        return math.nan
    by_patient = np.bincount(held_out.patients, np.broadcast_to(statistic.influence, held_out.y.shape))
    return math.sqrt(by_patient @ by_patient)


def wilson_estimate(held_out: HeldOut, value: float, se: float, inverse_size: float) -> Estimate:
    """Wilson's interval for a proportion of 1 / `inverse_size` trials; an inverse of 0 means certainty."""
    pull = (Z_95 * held_out.widening.single) ** 2 * inverse_size
    centre = (value + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    # Rounding must not push a limit past the figure itself, or past 0 or 1.
    return Estimate(value, se, min(max(centre - margin, 0.0), value), max(min(centre + margin, 1.0), value))


def _fold_means(held_out: HeldOut, values: Floats) -> Floats:
    totals = np.bincount(held_out.folds, held_out.weights)
    return np.bincount(held_out.folds, held_out.weights * values)[totals > 0] / totals[totals > 0]


def _linearised(number: Linearised | float) -> Linearised:
    return number if isinstance(number, Linearised) else Linearised(number)
