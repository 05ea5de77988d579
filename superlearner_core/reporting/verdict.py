"""Whether the outcome can be predicted, in plain text that may hold the user's words."""

import math
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from superlearner_core.ensemble.results import NO_PREDICTORS, PENALISED, PLAIN, SUPER_LEARNER, Scored
from superlearner_core.errors import joined
from superlearner_core.evaluation.performance import (
    held_out_risk,
    performance_table,
    pooling_note,
    risk_difference,
)
from superlearner_core.evaluation.signal import MIN_PATIENTS_PER_OUTCOME, Signal, assess_signal
from superlearner_core.metrics.estimates import Estimate
from superlearner_core.metrics.roc import POOLED_AUC
from superlearner_core.reporting.findings import lower_first
from superlearner_core.reporting.numbers import decimals, in_a_sentence, significant
from superlearner_core.reporting.signal import describe_rank_test, explain_risk_interval
from superlearner_core.reporting.tables import name_auc, risk_name

# The two regressions are further chances for noise to pass, so each is held to a stricter level.
_REGRESSION_SIGNIFICANCE_LEVEL = 0.005


@dataclass(frozen=True)
class Point:
    """A conclusion in plain words, and the figures behind it."""

    words: str
    figures: str


@dataclass(frozen=True)
class Verdict:
    answer: Literal["yes", "weakly", "no"]
    headline: str
    points: tuple[Point, ...]


def verdict(scored: Scored) -> Verdict:
    """The ensemble against no predictors, then against regression, then against its own members."""
    row, outcome = performance_table(scored).loc[SUPER_LEARNER], f'"{scored.outcome.label}"'
    signal = assess_signal(scored, SUPER_LEARNER)
    first = _describe_performance(scored, row, signal)
    if signal.has_too_few_patients:
        needed = f"{MIN_PATIENTS_PER_OUTCOME} tested patients with each of two outcomes"
        if not scored.outcome.classes:
            needed = f"{2 * MIN_PATIENTS_PER_OUTCOME} tested patients"
        why = f"A verdict needs {needed}, or more if their weights are uneven. Below that, intervals mislead."
        headline = f"Too few patients were tested to say whether {outcome} can be predicted."
        return Verdict("no", headline, (first, Point(why, "")))
    if signal.risk_difference.low > 0:
        predictions = "risks" if scored.outcome.classes else "values"
        why = f"It ranks patients better than chance, but its {predictions} are far out. "
        advice = Point(f"{why * signal.ranks_above_chance}Do not use its predictions.", "")
        headline = f"For {outcome}, the Super Learner is clearly worse than using no predictors."
        return Verdict("no", headline, (first, advice, *_regression_finds_signal(scored)))
    if signal.is_shown:
        details = (*_usual_miss(row.get("mae")), *_against_regression(scored), *_against_members(scored))
        if signal.beats_no_predictors:
            return Verdict(
                "yes", f"{outcome} can be predicted{_how_well(row.get('auc'))}.", (first, *details)
            )
        weakness = (
            "It ranks patients better than chance, but its error is no lower than with no predictors, so do "
            "not take its predictions at face value."
            if signal.ranks_above_chance
            else "Its error is clearly lower than with no predictors, but it may single out few patients."
        )
        return Verdict(
            "weakly", f"{outcome} can be predicted only weakly.", (first, Point(weakness, ""), *details)
        )
    if found := _regression_finds_signal(scored):
        return Verdict("no", f"This Super Learner is not shown to predict {outcome}.", (first, *found))
    caution = Point(_explain_missing_signal(signal, row), "")
    return Verdict("no", f"These data do not show that {outcome} can be predicted.", (first, caution))


def _describe_performance(scored: Scored, row: pd.Series, signal: Signal) -> Point:
    if "auc" in row:
        article = "an" if scored.outcome.has_event else "a"
        figure = f"{article} {lower_first(name_auc(scored))} of {in_a_sentence(row['auc'], decimals)}"
        scale = "0.5 is chance and 1 is perfect"
    else:
        figure = f"an R² of {in_a_sentence(row['r_squared'], decimals)}"
        scale = "0 is useless and 1 is perfect"
    words = f"On patients it never saw, the Super Learner has {figure}, where {scale}."
    if "auc" in row and math.isnan(row["auc"].value):
        words = f"The Super Learner has no AUC. {row['auc'].reason}"
    elif pooling_note(scored) == POOLED_AUC:
        words += f" {POOLED_AUC}"
    figures = (
        f"Its {lower_first(risk_name(scored))} is {significant(row['risk'].value)}, against "
        f"{significant(held_out_risk(scored, NO_PREDICTORS))} with no predictors: "
        f"a difference of {in_a_sentence(signal.risk_difference)}."
    )
    if not signal.has_too_few_patients:
        figures += f" {describe_rank_test(signal)}"
    if signal.beats_no_predictors:
        figures += f" {explain_risk_interval(signal)}"
    return Point(words, figures.strip())


def _explain_missing_signal(signal: Signal, row: pd.Series) -> str:
    if explanation := explain_risk_interval(signal):
        return explanation
    if row["auc"].low > 0.5 if "auc" in row else row["r_squared"].low > 0:
        return "That is borderline: pure noise scores as well too often. More patients would settle it."
    return "A signal may still be there: the interval shows how much these data leave open."


def _how_well(auc: Estimate | None) -> str:
    grades = [(0.9, " very well"), (0.8, " well"), (0.7, " moderately well"), (0, ", but not well")]
    return next((words for least, words in grades if auc and auc.value >= least), "")


def _usual_miss(error: Estimate | None) -> list[Point]:
    if error is None:
        return []
    return [Point(f"It is out by {significant(error.value)} on average, in the outcome's units.", "")]


def _regression_finds_signal(scored: Scored) -> list[Point]:
    """So that a poor library is not taken for an outcome that cannot be predicted."""
    for name, kind in ((PENALISED, "Penalised"), (PLAIN, "Plain")):
        if name not in scored.references:
            continue
        if (signal := assess_signal(scored, name, _REGRESSION_SIGNIFICANCE_LEVEL)).beats_no_predictors:
            words = f"{kind} regression does better than no predictors. Use the regression."
            difference = in_a_sentence(signal.risk_difference)
            return [
                Point(
                    words, f"Its difference from no predictors is {difference}. {describe_rank_test(signal)}"
                )
            ]
    return []


def _against_regression(scored: Scored) -> list[Point]:
    regression = "logistic regression" if scored.outcome.classes else "linear regression"
    rivals = {
        kind: risk_difference(scored, SUPER_LEARNER, name)
        for name, kind in ((PLAIN, "plain"), (PENALISED, "penalised"))
        if name in scored.references
    }
    if not rivals:
        return []
    figures = " ".join(
        f"Against {kind} {regression} the difference is {in_a_sentence(difference)}."
        for kind, difference in rivals.items()
    )
    if better := [kind for kind, difference in rivals.items() if difference.low > 0]:
        return [Point(f"It does worse than {joined(better)} {regression}. Use the regression.", figures)]
    if level := [kind for kind, difference in rivals.items() if not difference.high < 0]:
        words = f"It is not clearly better than {' or '.join(level)} {regression}, which may serve as well."
        return [Point(words, figures)]
    return [Point(f"It beats {regression}, {joined(list(rivals))}.", figures)]


def _against_members(scored: Scored) -> list[Point]:
    best = min(scored.learners, key=lambda name: held_out_risk(scored, name))
    difference, label = risk_difference(scored, SUPER_LEARNER, best), scored.labels[best]
    if not difference.value > 1e-12:
        return []
    words = f"{label} alone scored {'clearly better' if difference.low > 0 else 'better, within chance'}."
    figures = (
        f"Against {label} the difference is {in_a_sentence(difference)}. That is common: the ensemble "
        "pays for learning its weights, while the best learner is known only in hindsight."
    )
    return [Point(words, figures)]
