"""Sentences and figures that could be published must say what was done, and no more than was found."""

import numpy as np
import pytest

from superlearner_core import analyze
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.results import NO_PREDICTORS, SUPER_LEARNER
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.comparisons import differences
from superlearner_core.evaluation.dependence import partial_dependence
from superlearner_core.evaluation.importance import gain_importance
from superlearner_core.evaluation.marker import as_marker, marker_triage
from superlearner_core.evaluation.odds_ratios import effects_table
from superlearner_core.evaluation.performance import performance_table
from superlearner_core.evaluation.triage import model_triage
from superlearner_core.reporting import coefficients, cutoffs, findings, importance, quality, tables
from superlearner_core.reporting.report.methods import library_sheet, methods_paragraphs
from superlearner_core.reporting.report.sections import report_sections, sheets_of
from superlearner_core.reporting.verdict import verdict
from tests import simulated

HALF, YOUDEN = Cutoff(value=0.5), Cutoff(rule="youden")


def run(frame, outcome="y", **settings):
    return analyze(frame, outcome, jobs=1, **{"learners": ["logistic"]} | settings)


def methods(results, cutoff=HALF):
    return " ".join(methods_paragraphs(results, cutoff))


def paragraphs(results, cutoff):
    parts = [part for section in report_sections(results, cutoff, None) for part in section.parts]
    return " ".join(part for part in parts if isinstance(part, str))


@pytest.fixture(scope="module")
def plain():
    return run(simulated.binary(), folds=3)


@pytest.fixture(scope="module")
def by_site():
    frame, roles = simulated.of_kind("survival")
    return run(
        frame.assign(site=["solo", *["east", "west"] * 59, "east"]),
        **roles,
        scheme="site",
        fold_column="site",
    )


@pytest.mark.parametrize("kind", ["binary", "multiclass"])
def test_under_leave_one_out_no_predictors_count_as_chance_and_the_pooling_is_told(kind):
    results = run(simulated.of_kind(kind, rows=24)[0], scheme="leave_one_out", learners=["tree:min_leaf=3"])
    area = performance_table(results)["auc"][SUPER_LEARNER].value
    assert differences(results, SUPER_LEARNER, NO_PREDICTORS)["auc"].value == pytest.approx(area - 0.5)
    assert "pooled" in verdict(results).points[0].words
    assert "pooled" in tables.performance_sheet(results).note
    assert "pooled" in methods(results)


@pytest.mark.parametrize("shuffled", [False, True])
def test_an_ensemble_that_is_clearly_worse_than_no_predictors_is_called_so(shuffled):
    frame = simulated.binary(300)
    if shuffled:
        frame["y"] = np.random.default_rng(0).permutation(frame["y"])
    found = verdict(run(frame, folds=5, learners=["knn:k=1"]))
    words = " ".join(point.words for point in found.points)
    assert found.answer == "no"
    assert "clearly worse than" in found.headline
    assert "Do not use" in words
    assert ("ranks patients better than chance" in words) != shuffled


def test_a_signal_that_only_the_regression_finds_is_not_denied():
    found = verdict(run(simulated.continuous(), folds=3, learners=["mean"]))
    assert found.answer == "no"
    assert "Super Learner" in found.headline
    assert "Use the regression" in " ".join(point.words for point in found.points)


def test_the_clearest_of_many_noise_predictors_may_be_chance(plain):
    frame = simulated.continuous(100, 30, seed=3).drop(columns=["x1", "x2"])
    noise = run(frame, folds=2, learners=["mean"])
    sentence = coefficients.effects_sentence(noise, effects_table(noise))
    assert "clearest" in sentence
    assert "Among 28, that may be chance" in sentence
    assert "chance" not in coefficients.effects_sentence(plain, effects_table(plain))


def test_a_rules_errors_are_not_put_down_to_the_final_cut_off(plain):
    triage = model_triage(plain, SUPER_LEARNER, YOUDEN)
    assert (triage.called != (triage.score >= triage.cutoff)).any()
    assert "in each training sample" in findings.errors_sentence(plain, SUPER_LEARNER, YOUDEN)
    assert "in each training sample" in cutoffs.measures_sheets(triage)[0].note
    assert "in each training sample" in tables.error_sheet(plain, YOUDEN).note
    assert "in each training sample" in cutoffs.cost_sheet(plain, YOUDEN, 4).note
    for ruled in (triage, marker_triage(as_marker(plain, "x1"), YOUDEN)):
        assert cutoffs.triage_sentence(ruled).startswith("With a cut-off found in each training sample (")
    assert cutoffs.triage_sentence(model_triage(plain, SUPER_LEARNER, HALF)).startswith("At a cut-off of 50%")
    assert "training sample" not in findings.errors_sentence(plain, SUPER_LEARNER, HALF)


def test_net_benefit_is_reported_at_a_threshold_that_the_outcomes_did_not_choose(plain):
    assert "Treating from a risk of 50% " in paragraphs(plain, HALF)
    assert "Treating from a risk of 20% " in paragraphs(plain, Cutoff(rule="cost", value=4))
    assert "Treating from" not in paragraphs(plain, YOUDEN)


def test_the_methods_claim_only_what_was_done(plain):
    text = methods(plain, Cutoff(rule="sensitivity", value=0.975))
    assert "sensitivity of 97.5%" in text
    assert "mean over folds" in text
    assert "screen" not in text
    assert "screen" in methods(plain.what_if(learners=["logistic:screen=univariate"]))

    frame = simulated.binary()
    frame.loc[:1, "x1"] = np.nan
    gaps = run(frame, scheme="bootstrap632", repeats=2, folds=2)
    assert "indicator marked those missing in at least 5 training rows" in methods(gaps)
    assert "not .632" in methods(gaps)


def test_the_methods_state_the_limits_of_censoring_weights_and_of_sites(by_site):
    for words in ("given the predictors", "from each test set", "not for a new site"):
        assert words in methods(by_site)


def test_the_report_shows_no_site_of_one_patient_and_no_follow_up_time(by_site):
    sections = report_sections(by_site, HALF, None)
    (sheet,) = (sheet for sheet in sheets_of(sections) if sheet.title.endswith("each site"))
    assert list(sheet.frame["Left out"]) == ["east", "west"]
    assert "Events" not in sheet.frame
    (curve,) = (part for part in sections[0].parts if hasattr(part, "figure"))
    assert not set(by_site.task.data.follow_up.time) & {
        time for trace in curve.figure.data for time in trace.x
    }


def test_the_library_table_names_the_criterion_that_tuned():
    results = run(simulated.binary(), folds=3, learners=["knn:k=5/15,by=auc", "knn:k=7/21"])
    assert [tuned.split(" by ")[1] for tuned in library_sheet(results).frame["Tuned"]] == [
        "AUC",
        "Brier score",
    ]


def test_a_level_whose_patients_were_all_censored_is_not_called_the_reference():
    frame, roles = simulated.of_kind("survival", rows=200)
    frame["site"] = [*["new"] * 80, *["east"] * 75, *["west"] * 45]
    frame.loc[:79, ["y", "time"]] = 0, 1.0
    effects = effects_table(run(frame, **roles, folds=3))
    assert list(effects.query("predictor == 'site'")["comparison"]) == ["west against east"]


def test_the_small_values_of_a_skewed_predictor_are_not_rounded_to_0():
    frame = simulated.binary(200)
    results = run(frame.assign(x1=np.exp(3 * frame["x1"])), folds=3)
    (curve,) = partial_dependence(results, ["x1"], Progress())
    assert [float(label) for label in importance.value_labels(curve)] == pytest.approx(curve.values, rel=0.01)


def test_a_range_over_refits_is_not_downloaded_as_a_confidence_interval():
    results = run(simulated.binary(), folds=3, learners=["tree:complexity=0.03"])
    (tree,) = results.learners
    gains = gain_importance(results, tree, results.engine, Progress())
    columns = importance.importance_sheet(results, gains, tree).plain().columns
    assert "Share of the gain, lowest" in columns
    assert "95%" not in " ".join(columns)


def test_a_lone_learner_is_not_called_the_best(plain):
    assert "only learner" in quality.simplest_sentence(plain)


def test_counts_averaged_over_hold_outs_say_so():
    results = run(simulated.binary(), scheme="holdout", repeats=2, folds=2)
    assert "averaged" in tables.confusion_sheet(results, SUPER_LEARNER, HALF).note
    assert "averaged" in cutoffs.measures_sheets(model_triage(results, SUPER_LEARNER, HALF))[0].note


@pytest.mark.parametrize("scarce", ["test rows", "weight"])
def test_a_handful_of_patients_cannot_make_noise_predictable(scarce):
    frame = simulated.binary(seed=3).assign(y=1 * (np.random.default_rng(102).random(80) < 0.4))
    if scarce == "weight":
        results = run(
            frame.assign(w=np.exp(2 * np.random.default_rng(3).normal(size=80))), folds=3, weights="w"
        )
    else:
        results = run(frame, scheme="split", test_fraction=0.1, folds=2)
    assert differences(results, SUPER_LEARNER, NO_PREDICTORS)["risk"].high < 0
    found = verdict(results)
    assert found.answer == "no"
    assert "Too few" in found.headline


def test_a_cost_is_per_100_patients_in_the_table_as_in_the_sentence(plain):
    events, called = plain.held_out.events, plain.predictions[SUPER_LEARNER] >= 0.5
    by_hand = 100 * np.mean(4 * (events & ~called) + (~events & called))
    shown = cutoffs.cost_sheet(plain, HALF, 4)
    assert shown.frame["Cost per 100 patients"][0].value == pytest.approx(by_hand)
    sentence = cutoffs.cost_sentence(model_triage(plain, SUPER_LEARNER, HALF), 4)
    assert shown.shown()["Cost per 100 patients"][0] in sentence.replace("95% CI ", "")
