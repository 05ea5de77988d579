"""An AUC never ranks patients across sites, and says how it combines folds."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from superlearner_core import analyze
from superlearner_core.ensemble.results import NO_PREDICTORS, SUPER_LEARNER
from superlearner_core.evaluation.comparisons import differences
from superlearner_core.evaluation.performance import performance_table, pooling_note
from superlearner_core.evaluation.subgroups import subgroup_table
from superlearner_core.metrics.classes import mean_class_auc
from superlearner_core.metrics.estimates import HeldOut
from superlearner_core.metrics.roc import auc_estimate, roc_curve
from superlearner_core.reporting import quality, tables, variants
from superlearner_core.reporting.auc_labels import label_auc
from superlearner_core.reporting.verdict import verdict

PREVALENCES = np.array([0.0, 0.15, 0.4, 0.6, 0.85])
SITES = np.repeat(np.arange(5), 80)


@pytest.fixture(scope="module")
def by_site():
    """`marker` follows each site's prevalence, and is noise within a site. Site 0 has no event."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"site": SITES, "marker": SITES + random.normal(size=400)})
    frame["y"] = 1 * (random.random(400) < PREVALENCES[SITES])
    frame["ward"] = np.where(np.arange(400) % 80 < 3, "sparse", "main")
    settings = {"scheme": "site", "fold_column": "site", "learners": ["logistic"], "jobs": 1}
    return analyze(frame, "y", predictors=["marker"], **settings)


def compute_mean_site_auc(y, predicted, sites):
    mixed_sites = [site for site in np.unique(sites) if np.ptp(1 * y[sites == site])]
    return np.mean([roc_auc_score(y[sites == site], predicted[sites == site]) for site in mixed_sites])


def test_a_site_without_events_is_left_out_of_the_mean(by_site):
    held_out, predicted = by_site.held_out, by_site.predicted(SUPER_LEARNER)
    expected = compute_mean_site_auc(held_out.y, predicted, held_out.folds)
    assert expected < 0.58 < 0.7 < roc_auc_score(held_out.y, predicted)
    assert performance_table(by_site)["auc"][SUPER_LEARNER].value == pytest.approx(expected)
    assert differences(by_site, SUPER_LEARNER, NO_PREDICTORS)["auc"].value == pytest.approx(expected - 0.5)
    curve = roc_curve(held_out, predicted)
    assert np.trapezoid(curve.sensitivity, curve.false_positive_rate) == pytest.approx(expected)
    assert "4 of the 5 folds" in pooling_note(by_site)


def test_subgroups_are_ranked_within_sites_or_have_no_auc(by_site):
    areas = subgroup_table(by_site, SUPER_LEARNER, "ward").set_index("group")["auc"]
    is_main = by_site.rows % 80 >= 3
    held_out, predicted = by_site.held_out.subset(is_main), by_site.predicted(SUPER_LEARNER)[is_main]
    assert areas["main"].value == pytest.approx(compute_mean_site_auc(held_out.y, predicted, held_out.folds))
    assert math.isnan(areas["sparse"].value)
    assert "within each site" in areas["sparse"].reason


def test_each_class_is_ranked_within_the_sites_that_have_it():
    random = np.random.default_rng(1)
    y = np.where(SITES < 2, random.integers(0, 2, 400), random.integers(0, 3, 400))
    predicted = random.dirichlet([1, 1, 1], 400) + np.outer(SITES, [0, 0, 1])
    expected = np.mean([compute_mean_site_auc(y == code, predicted[:, code], SITES) for code in range(3)])
    held_out = replace(HeldOut.independent(y), folds=SITES)
    assert mean_class_auc(held_out, predicted).value == pytest.approx(expected)


def test_sites_that_each_hold_one_outcome_give_no_auc():
    held_out = replace(HeldOut.independent(1 * (SITES > 2)), folds=SITES)
    area = auc_estimate(held_out, SITES / 4)
    assert math.isnan(area.value)
    assert "No fold holds both outcomes" in area.reason
    assert roc_curve(held_out, SITES / 4).cutoffs.size == 0


def test_many_small_sites_are_ranked_within():
    random = np.random.default_rng(2)
    sites = np.arange(900) // 3
    prevalence = random.beta(0.5, 0.5, 300)[sites]
    held_out = replace(HeldOut.independent(1 * (random.random(900) < prevalence)), folds=sites)
    assert auc_estimate(held_out, prevalence).value == 0.5


def test_leaving_out_patients_with_several_rows_is_pooled():
    random = np.random.default_rng(3)
    patients = np.arange(400) // 2
    risk = random.random(200)[patients]
    held_out = HeldOut(1 * (random.random(400) < risk), np.ones(400), patients, patients)
    assert auc_estimate(held_out, risk).value == pytest.approx(roc_auc_score(held_out.y, risk))
    assert label_auc(held_out) == "AUC (pooled over folds)"


def test_an_auc_says_that_it_is_a_mean_over_folds(by_site):
    label = "AUC (mean over folds)"
    assert label in tables.performance_sheet(by_site).frame
    assert label in verdict(by_site).points[0].words
    assert label in variants.score_phrase(by_site)
    assert label in quality.comparison_sentence(by_site, SUPER_LEARNER, NO_PREDICTORS)
    assert label in quality.subgroup_sentence(by_site, SUPER_LEARNER, "marker")
    assert "AUC" in tables.fold_sheet(by_site).frame
    assert label_auc(HeldOut.independent(SITES % 2)) == "AUC"
