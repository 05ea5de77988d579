"""Each lesson's effect appears, and its words follow the numbers whichever way they come out."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from superlearner_core.ensemble.results import SUPER_LEARNER
from superlearner_core.evaluation.performance import losses
from superlearner_core.lessons import (
    building,
    correlated,
    cutoff,
    eyes,
    overfitting,
    selection,
    shrinkage,
    two_eyes,
)
from superlearner_core.lessons.catalogue import LESSONS
from superlearner_core.lessons.trials import cross_validate
from superlearner_core.metrics.roc import auc_estimate

SEED = 1


@pytest.mark.parametrize("title", LESSONS)
def test_a_lesson_says_that_it_is_simulated_and_answers_each_control(title):
    lesson = LESSONS[title]
    defaults = {control.name: control.default for control in lesson.controls}
    first = lesson.answer(SEED, **defaults)
    assert "simulated" in lesson.setting
    assert 1 <= len(lesson.controls) <= 2
    for control in lesson.controls:
        others = [option for option in control.options if option != control.default]
        assert len(others) == len(control.options) - 1
        # Words name different code, so each is tried; of numbers, the first.
        for option in others if isinstance(control.default, str) else others[:1]:
            changed = lesson.answer(SEED, **defaults | {control.name: option})
            assert changed.figure.to_json() != first.figure.to_json()
            assert "nan" not in f"{changed.finding} {changed.takeaway}".replace(".", " ").split()


def test_held_out_predictions_are_those_of_scikit_learn_on_the_same_folds():
    data = overfitting.simulate(SEED)
    trial = cross_validate(data, ["logistic"], SEED)
    folds = PredefinedSplit(trial.held_out.folds[np.argsort(trial.rows)])
    model = LogisticRegression(alpha=0, tol=1e-10)
    expected = cross_val_predict(model, data.x, data.y, cv=folds, method="predict_proba")[:, 1]
    assert trial.predicted() == pytest.approx(expected[trial.rows], abs=1e-4)


@pytest.mark.parametrize(("truth", "suited"), [("straight lines", 0), ("thresholds", 1)])
def test_the_weight_goes_to_the_learner_that_suits_the_truth(truth, suited):
    results = building.fit(SEED, truth)
    risks = [losses(results, name).mean() for name in results.learners]
    assert results.weights.argmax() == suited
    assert losses(results, SUPER_LEARNER).mean() < min(risks) + 0.01 < max(risks)
    assert building.held_out_predictions(results).finding.startswith(results.labels[results.learners[suited]])


def test_a_deep_tree_is_perfect_on_its_own_patients_and_worse_on_others():
    errors = overfitting.error_rates(overfitting.grow(overfitting.simulate(SEED), SEED))
    errors = errors.set_axis(overfitting.DEPTHS)
    best = errors["held_out"].idxmin()
    assert errors["apparent"].is_monotonic_decreasing
    assert errors["apparent"][20] < 0.01
    assert min(errors["held_out"][[1, 20]]) > errors["held_out"][best] + 0.02
    for depth, words in ((1, "too simple"), (best, "No other depth"), (20, "overfits")):
        assert words in overfitting.in_words(errors, depth)[1]


def test_boosting_in_small_steps_calls_everyone_no_although_it_ranks_well():
    trial = shrinkage.fit(SEED, 0.001, 100)
    boosted, bagged = trial.predicted(shrinkage.BOOSTING), trial.predicted(shrinkage.BAGGING)
    assert boosted.max() < 0.5
    assert np.mean(bagged[trial.held_out.events] >= 0.5) > 0.45
    assert auc_estimate(trial.held_out, boosted).value > 0.75
    for steps, words in (
        ((0.001, 100), "needs more trees"),
        ((0.01, 300), "far enough"),
        ((0.1, 1_000), "too far"),
    ):
        assert words in shrinkage.answer(SEED, *steps).takeaway


@pytest.mark.parametrize(
    ("prevalence", "words"), [(0.1, "cut-off is at fault"), (0.5, "Most cases are found and")]
)
def test_the_cases_missed_at_a_half_are_those_of_bayes_rule(prevalence, words):
    trial, gap = cutoff.fit(SEED, prevalence), cutoff.SEPARATION
    missed = np.mean(trial.predicted()[trial.held_out.events] < 0.5)
    assert missed == pytest.approx(norm.cdf(np.log(1 / prevalence - 1) / gap - gap / 2), abs=0.03)
    answer = cutoff.answer(SEED, prevalence, 0.5)
    assert f"misses {missed:.0%} of the cases" in answer.finding
    assert words in answer.takeaway


def test_a_very_low_cutoff_is_said_to_alarm_the_healthy():
    assert "alarming most of the healthy" in cutoff.answer(SEED, 0.1, 0.02).takeaway


def test_simulated_eyes_have_the_stated_risk_and_share_only_the_person_effect():
    apart, alike = (eyes.simulate_people(20_000, effect, SEED) for effect in (0.0, 4.0))
    model = LogisticRegression(alpha=0).fit(np.tile(apart.x[:, :7], (2, 1)), apart.eyes.T.ravel())
    assert model.coef_[0] == pytest.approx([-0.05, 0.1, -0.15, 0.2, -0.25, 0.3, 0], abs=0.09)
    risks = expit(4 * norm.ppf(np.linspace(0.001, 0.999, 999)))
    assert np.corrcoef(apart.eyes.T)[0, 1] == pytest.approx(0, abs=0.03)
    assert np.corrcoef(alike.eyes.T)[0, 1] == pytest.approx(risks.var() / 0.25, abs=0.03)


def test_row_folds_keep_noise_and_flatter_the_auc_only_if_the_eyes_are_alike():
    alike, apart = (two_eyes.mean_of_studies(SEED, effect) for effect in (4.0, 0.0))
    optimism = alike["claimed"] - alike["new"]
    assert alike["noise"][eyes.ROW_FOLDS] > alike["noise"].drop(eyes.ROW_FOLDS).max() + 15
    assert optimism[eyes.ROW_FOLDS] > optimism.drop(eyes.ROW_FOLDS).max() + 0.02
    assert apart["noise"][eyes.ROW_FOLDS] < apart["noise"][eyes.PATIENT_FOLDS] + 8
    assert "overstate" in two_eyes.in_words(alike, 4.0)[1]
    assert "overstate" not in two_eyes.in_words(alike.assign(claimed=alike["new"]), 4.0)[1]


@pytest.mark.parametrize("hiding", correlated.HIDING)
def test_a_correlated_neighbour_takes_importance_that_the_pair_keeps(hiding):
    alone, paired = (correlated.importance(SEED, correlation, hiding) for correlation in (0.0, 0.95))
    rises = pd.DataFrame([{name: rise.value for name, rise in one.items()} for one in (alone, paired)])
    shares = rises.div(rises[correlated.AGE], axis=0)
    assert shares[correlated.WEIGHT][0] > 0.7 > shares[correlated.WEIGHT][1]
    assert shares[correlated.BOTH].min() > 0.7
    assert "stands in for weight" in correlated.in_words(paired, 0.95)[1]
    assert "keeps most" in correlated.in_words(alone, 0.5)[1]


def test_selecting_first_finds_signal_in_noise_and_selecting_inside_does_not():
    trials = selection.fit(SEED, 2_000, 10)
    areas = {way: auc_estimate(trial.held_out, trial.predicted()) for way, trial in trials.items()}
    assert np.array_equal(trials[selection.BEFORE].rows, trials[selection.INSIDE].rows)
    assert areas[selection.BEFORE].low > 0.7
    assert areas[selection.INSIDE].low < 0.5 < areas[selection.INSIDE].high
    assert "passes for signal" in selection.in_words(areas, 2_000, 10)[1]
