"""Whether a model is shown to predict. The verdict, and every sentence that depends on it, asks here."""

from dataclasses import dataclass, replace

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.ensemble.results import NO_PREDICTORS, Scored
from superlearner_core.evaluation.performance import losses, risk_difference
from superlearner_core.metrics.classes import mean_class_auc
from superlearner_core.metrics.estimates import Estimate, HeldOut, loss_difference
from superlearner_core.metrics.roc import auc_estimate
from superlearner_core.metrics.signal import compute_signal_p_value

# One-sided, so it matches a two-sided test at 5%.
SIGNIFICANCE_LEVEL = 0.025
# With fewer tested patients of each outcome, large-sample tests and intervals mislead.
MIN_PATIENTS_PER_OUTCOME = 10


@dataclass(frozen=True)
class Signal:
    """The evidence that one model's held-out predictions carry information on the outcome."""

    has_too_few_patients: bool
    # Of the rank test.
    p_value: float
    ranks_above_chance: bool
    # The model's risk minus that with no predictors.
    risk_difference: Estimate
    # The risk is clearly lower, and not merely because the average prediction suits each fold better.
    lowers_risk_within_folds: bool

    @property
    def is_shown(self) -> bool:
        return self.ranks_above_chance or self.lowers_risk_within_folds

    @property
    def beats_no_predictors(self) -> bool:
        return self.ranks_above_chance and self.risk_difference.value < 0


def assess_signal(scored: Scored, name: str, significance_level: float = SIGNIFICANCE_LEVEL) -> Signal:
    """Test model `name` against no predictors."""
    p_value = compute_signal_p_value(scored.held_out, scored.predicted(name), len(scored.outcome.classes))
    difference = Estimate.undefined("This run has no model without predictors.")
    if NO_PREDICTORS in scored.references:
        difference = risk_difference(scored, name, NO_PREDICTORS)
    if _has_too_few_patients(scored):
        return Signal(True, p_value, False, difference, False)
    ranks_above_chance = p_value < significance_level and not _auc_interval_includes_chance(scored, name)
    lowers_risk = difference.high < 0 and _beats_own_fold_means(scored, name)
    return Signal(False, p_value, ranks_above_chance, difference, lowers_risk)


def _has_too_few_patients(scored: Scored) -> bool:
    held_out, codes = scored.held_out, range(len(scored.outcome.classes))
    sizes = sorted(held_out.effective_patients(held_out.y == code) for code in codes)
    second_largest = sizes[-2] if sizes else held_out.effective_patients() / 2
    return round(second_largest, 6) < MIN_PATIENTS_PER_OUTCOME


def _auc_interval_includes_chance(scored: Scored, name: str) -> bool:
    """In small samples the test and the interval can disagree; a claim then needs both."""
    if not scored.outcome.classes:
        return False
    estimate_auc = auc_estimate if scored.outcome.has_event else mean_class_auc
    return not estimate_auc(scored.held_out, scored.predicted(name)).low > 0.5


def _beats_own_fold_means(scored: Scored, name: str) -> bool:
    """Every loss is convex, so predictions that are independent of the outcome cannot beat their own mean."""
    constant = replace(
        scored, predictions={name: _compute_fold_means(scored.held_out, scored.predicted(name))}
    )
    return loss_difference(scored.held_out, losses(scored, name), losses(constant, name)).high < 0


def _compute_fold_means(held_out: HeldOut, predicted: Floats) -> Floats:
    """Return, for each entry, the weighted mean prediction in its fold."""
    totals = np.bincount(held_out.folds, held_out.weights)
    columns = predicted.reshape(len(predicted), -1).T
    sums = np.array([np.bincount(held_out.folds, held_out.weights * column) for column in columns])
    return np.asarray(sums / np.where(totals > 0, totals, 1)).T[held_out.folds].reshape(predicted.shape)
