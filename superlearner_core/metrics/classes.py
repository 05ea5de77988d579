"""Agreement between the true class and the class called, for two classes or more.

`called` holds class codes: `predicted.argmax(axis=1)`, or `predicted >= cutoff` for a yes/no outcome.
"""

import math
from dataclasses import replace

import numpy as np

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.metrics.estimates import (
    Estimate,
    HeldOut,
    Linearised,
    average_defined,
    bounded_estimate,
    estimate,
    pooled_mean,
    proportion,
    varies,
)
from superlearner_core.metrics.fold_selection import select_auc_folds
from superlearner_core.metrics.roc import NO_RANKED_FOLD, auc_over_folds

ONE_CLASS = "An AUC needs more than one class."
SAME_CALL = "Every patient gets the same call, which fixes this figure, so it has no interval."


def confusion_matrix(held_out: HeldOut, called: Ints | Bools, classes: int, total: float) -> Floats:
    """Weighted counts, a row for each true class and a column for each class called.

    They add up to `total`, such as the number of rows, which under repeats is not the number of entries.
    """
    cells = held_out.y.astype(int) * classes + called
    counts = np.bincount(cells, held_out.weights, classes**2).reshape(classes, classes).astype(float)
    if not counts.any():
        return counts
    return counts * (total / counts.sum())


def class_error_rates(held_out: HeldOut, called: Ints, classes: int) -> list[Estimate]:
    """For each true class, the share called something else."""
    return [
        proportion(held_out, called != code, held_out.y == code, if_undefined="No patient is in this class.")
        for code in range(classes)
    ]


def accuracy(held_out: HeldOut, called: Ints | Bools) -> Estimate:
    """The share called rightly."""
    return proportion(held_out, called == held_out.y)


def kappa(held_out: HeldOut, called: Ints | Bools) -> Estimate:
    """Cohen's kappa: 0 is the agreement expected by chance, and 1 is perfect."""
    if not (varies(held_out, held_out.y) or held_out.weights[called != held_out.y].any()):
        return Estimate.undefined("Kappa needs more than one class.")
    by_chance = Linearised(0.0)
    for code in np.unique(held_out.y):
        by_chance += pooled_mean(held_out, held_out.y == code) * pooled_mean(held_out, called == code)
    beyond_chance = (pooled_mean(held_out, called == held_out.y) - by_chance) / (1 - by_chance)
    result = estimate(held_out, beyond_chance)
    if math.isnan(result.low):
        return result
    if not varies(held_out, 1 * called):
        return Estimate(0.0, reason=SAME_CALL)
    if not varies(held_out, held_out.y):
        return Estimate(0.0, reason="Every patient has the same outcome, so kappa is 0 and has no interval.")
    low = result.low
    if math.isclose(result.value, 1):
        # Perfect agreement has a standard error of 0, but accuracy's interval still shows the doubt.
        low = (accuracy(held_out, called).low - by_chance.value) / (1 - by_chance.value)
    return replace(result, low=max(low, -1.0), high=max(min(result.high, 1.0), result.value))


def one_against_rest(held_out: HeldOut, code: int) -> HeldOut:
    """One class as the event. With `predicted[:, code]`, every yes/no statistic then applies."""
    return replace(held_out, y=(held_out.y == code).astype(int))


def split_one_against_rest(held_out: HeldOut) -> dict[int, HeldOut]:
    """Return `one_against_rest` for each class that carries weight, by class code."""
    codes = np.unique(held_out.y[held_out.weights > 0]).astype(int).tolist()
    return {code: one_against_rest(held_out, code) for code in codes}


def is_auc_pooled(held_out: HeldOut) -> bool:
    """Return whether the AUC of any class ranks patients across folds."""
    return any(select_auc_folds(binary).is_pooled for binary in split_one_against_rest(held_out).values())


def mean_class_auc(held_out: HeldOut, predicted: Floats) -> Estimate:
    """The unweighted mean of each class's AUC against the rest, over the classes that have one."""
    area = mean_area(held_out, predicted)
    if math.isnan(area.value):
        return Estimate.undefined(_explain_undefined_auc(held_out))
    rarest = min(held_out.effective_patients(one.events) for one in split_one_against_rest(held_out).values())
    return bounded_estimate(held_out, area, rarest)


def mean_class_auc_difference(held_out: HeldOut, predicted: Floats, reference: Floats) -> Estimate:
    """The mean AUC minus a reference model's on the same entries; above 0 is better."""
    difference = mean_area(held_out, predicted) - mean_area(held_out, reference)
    return estimate(held_out, difference, paired=True, if_undefined=_explain_undefined_auc(held_out))


def mean_area(held_out: HeldOut, predicted: Floats) -> Linearised:
    """The mean of each class's AUC against the rest, from probabilities with a column for each class."""
    return average_defined(
        auc_over_folds(binary, predicted[:, code])
        for code, binary in split_one_against_rest(held_out).items()
    )


def _explain_undefined_auc(held_out: HeldOut) -> str:
    return NO_RANKED_FOLD if varies(held_out, held_out.y) else ONE_CLASS
