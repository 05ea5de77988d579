"""A cut-off of 0.5 misses most cases of a less common outcome, however good the model."""

import numpy as np

from superlearner_core.lessons.declaration import Answer, Control, Lesson
from superlearner_core.lessons.pictures import risk_histograms
from superlearner_core.lessons.trials import Trial, cross_validate, observed
from superlearner_core.metrics.cutoffs import error_rates
from superlearner_core.metrics.roc import auc_estimate
from superlearner_core.reporting.auc_labels import label_auc
from superlearner_core.reporting.numbers import percent

PATIENTS = 10_000
# How far apart cases and the healthy lie, in standard deviations. It gives an AUC of 0.80.
SEPARATION = 1.19
# A rate this close to 50% is called about half, not most.
_NEAR_HALF = 0.05


def answer(seed: int, prevalence: float, cutoff: float) -> Answer:
    trial = fit(seed, prevalence)
    held_out, predicted = trial.held_out, trial.predicted()
    rates = error_rates(held_out, predicted, np.array([cutoff, prevalence]))
    missed, alarms = rates.false_negative_rate, rates.false_positive_rate
    area = auc_estimate(held_out, predicted).value
    accuracy = percent(1 - rates.error_rate[0])
    title = f"{label_auc(held_out)} {area:.2f}; {accuracy} of all patients are called rightly"
    at_prevalence = (
        f"A cut-off at the prevalence, {prevalence:.0%}, misses {percent(missed[1])} with "
        f"{percent(alarms[1])} false alarms."
    )
    typical_risk = float(np.median(predicted[held_out.events]))
    takeaway = describe_errors(missed[0], alarms[0], typical_risk, at_prevalence)
    return Answer(
        risk_histograms(held_out, {title: predicted}, cutoff, bins=100),
        f"A cut-off of {cutoff:.0%} misses {percent(missed[0])} of the cases, and raises a false alarm for "
        f"{percent(alarms[0])} of the healthy.",
        takeaway,
    )


def describe_errors(miss_rate: float, alarm_rate: float, typical_risk: float, at_prevalence: str) -> str:
    """`typical_risk` is the cases' median risk, and `at_prevalence` a sentence on the alternative cut-off."""
    if abs(miss_rate - 0.5) <= _NEAR_HALF:
        return (
            f"About half of the cases are missed: the typical one has a risk of {percent(typical_risk)}. "
            f"{at_prevalence}"
        )
    if miss_rate > 0.5:
        return (
            f"The typical case has a risk of only {percent(typical_risk)}. The cut-off is at fault, not the "
            f"model. {at_prevalence}"
        )
    if alarm_rate >= 0.5 - _NEAR_HALF:
        share = "most" if alarm_rate > 0.5 + _NEAR_HALF else "about half"
        return f"Most cases are found, but only by alarming {share} of the healthy. {at_prevalence}"
    return (
        "Most cases are found and most of the healthy are cleared. The best cut-off depends on how "
        "much worse a missed case is than a false alarm."
    )


def fit(seed: int, prevalence: float) -> Trial:
    """The marker tells cases from the healthy equally well at every prevalence."""
    y = (np.arange(PATIENTS) < round(prevalence * PATIENTS)).astype(float)
    marker = np.random.RandomState(seed).standard_normal(PATIENTS) + SEPARATION * y
    return cross_validate(observed(marker[:, None], y), ["logistic"], seed)


_SHARES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5)

LESSON = Lesson(
    "Cut-offs",
    "Why does a cut-off of 0.5 miss most cases of a less common outcome?",
    f"{PATIENTS:,} simulated patients and one marker, equally good at every prevalence. "
    "Cases and the healthy each have their own scale.",
    (
        Control("prevalence", "Prevalence: patients with the outcome", _SHARES, 0.1, "{:.0%}".format),
        Control("cutoff", "Cut-off: call it a case from a risk of", _SHARES, 0.5, "{:.0%}".format),
    ),
    answer,
)
