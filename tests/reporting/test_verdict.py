"""The verdict on constructed held-out predictions, and the sentences that must agree with it."""

import numpy as np
import pytest
from scipy.special import expit, logit

from superlearner_core.data.outcome import Outcome
from superlearner_core.ensemble.results import NO_PREDICTORS, SUPER_LEARNER, Scored
from superlearner_core.evaluation.comparisons import simplest_learner
from superlearner_core.evaluation.performance import risk_difference
from superlearner_core.evaluation.quality import useful_range
from superlearner_core.metrics.estimates import HeldOut, Widening
from superlearner_core.metrics.roc import auc_estimate
from superlearner_core.reporting import quality
from superlearner_core.reporting.verdict import verdict

BINARY = Outcome("y", "binary", ("0", "1"), "y = 1")
RANDOM = np.random.default_rng(0)
# A true AUC of about 0.66.
RISK = expit(RANDOM.normal(-0.9, 0.6, 500))
Y = 1.0 * (RANDOM.random(500) < RISK)


def build_scored(y, predicted, folds=None, outcome=BINARY, loss="squared"):
    rows = np.arange(len(y))
    folds = rows % 10 if folds is None else folds
    held_out = HeldOut(y, np.ones(len(y)), rows, folds, Widening.for_cross_validation(10))
    mean = np.full(len(y), y.mean())
    predictions = {SUPER_LEARNER: predicted, "logistic": predicted, "mean": mean}
    labels = {name: name for name in predictions} | {NO_PREDICTORS: "mean"}
    return Scored(outcome, held_out, predictions, {NO_PREDICTORS: mean}, labels, loss)


def join_points(found):
    return " ".join(f"{point.words} {point.figures}" for point in found.points)


def test_a_modest_signal_is_found_and_no_other_sentence_denies_it():
    scored = build_scored(Y[:300], RISK[:300])
    assert risk_difference(scored, SUPER_LEARNER, NO_PREDICTORS).high > 0
    found = verdict(scored)
    assert found.answer == "yes"
    assert "ranks patients better than chance (one-sided p" in join_points(found)
    assert "super_learner is better:" in quality.comparison_sentence(scored, SUPER_LEARNER, NO_PREDICTORS)
    assert "leaves it open" not in quality.comparison_sheet(scored, NO_PREDICTORS).note
    assert simplest_learner(scored).simplest == "logistic"


def test_noise_is_neither_yes_nor_weakly():
    scored = build_scored(Y, np.random.default_rng(1).permutation(RISK))
    assert verdict(scored).answer == "no"
    assert "not shown to be better" in quality.comparison_sentence(scored, SUPER_LEARNER, NO_PREDICTORS)


def test_an_auc_interval_just_above_chance_is_called_borderline():
    for noise_scale in np.geomspace(1, 8, 25):
        predicted = RISK + noise_scale * (np.random.default_rng(1).permutation(RISK) - RISK.mean())
        scored = build_scored(Y, 0.3 + 0.05 * predicted)
        if (found := verdict(scored)).answer == "no":
            break
    assert auc_estimate(scored.held_out, predicted).low > 0.5
    assert "borderline" in join_points(found)


def test_good_ranks_with_no_lower_risk_are_weak_and_with_a_clearly_higher_risk_are_refused():
    weak, refused = (verdict(build_scored(Y, expit(logit(RISK) + shift))) for shift in (0.8, 2.5))
    assert weak.answer == "weakly"
    assert "no lower than with no predictors" in join_points(weak)
    assert refused.answer == "no"
    assert "clearly worse" in refused.headline
    assert "ranks patients better than chance, but its risks are far out. Do not use" in join_points(refused)


def test_knowing_only_each_sites_prevalence_is_not_predicting():
    random, sites = np.random.default_rng(2), np.arange(1000) % 5
    prevalence = np.linspace(0.1, 0.8, 5)[sites]
    y = 1.0 * (random.random(1000) < prevalence)
    scored = build_scored(y, prevalence + random.normal(0, 0.01, 1000), sites)
    assert risk_difference(scored, SUPER_LEARNER, NO_PREDICTORS).high < 0
    assert useful_range(scored, SUPER_LEARNER)
    found = verdict(scored)
    assert found.answer == "no"
    assert "better average for each site" in join_points(found)
    assert "not shown to be better" in quality.comparison_sentence(scored, SUPER_LEARNER, NO_PREDICTORS)
    assert "clearly beats" not in quality.quality_sentence(scored, SUPER_LEARNER)


def test_a_median_that_beats_the_mean_in_absolute_error_is_not_predicting():
    random = np.random.default_rng(3)
    y = random.lognormal(0, 1.5, 1000)
    scored = build_scored(
        y, random.normal(1, 0.05, 1000), None, Outcome("y", "continuous", (), "y"), "absolute"
    )
    assert risk_difference(scored, SUPER_LEARNER, NO_PREDICTORS).high < 0
    assert verdict(scored).answer == "no"


def test_a_rare_decisive_predictor_is_not_denied():
    random = np.random.default_rng(4)
    risk = np.where(np.arange(10_000) < 30, 0.99, 0.2)
    y = 1.0 * (random.random(10_000) < risk)
    found = verdict(build_scored(y, risk + random.normal(0, 0.001, 10_000)))
    assert found.answer == "weakly"
    assert "single out few patients" in join_points(found)


@pytest.mark.parametrize("has_signal", [False, True])
def test_continuous_and_multiclass_outcomes(has_signal):
    random = np.random.default_rng(5)
    x = random.normal(size=(500, 3))
    latent = 0.35 * has_signal * x + random.normal(size=x.shape)
    continuous = build_scored(latent[:, 0], 0.3 * x[:, 0], outcome=Outcome("y", "continuous", (), "y"))
    probabilities = np.exp(0.4 * x) / np.exp(0.4 * x).sum(axis=1, keepdims=True)
    multiclass = build_scored(
        latent.argmax(axis=1), probabilities, outcome=Outcome("y", "multiclass", tuple("abc"), "y")
    )
    multiclass.references[NO_PREDICTORS] = multiclass.predictions["mean"] = np.full(x.shape, 1 / 3)
    assert [verdict(scored).answer for scored in (continuous, multiclass)] == [
        "yes" if has_signal else "no"
    ] * 2
