import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from statsmodels.stats.inter_rater import cohens_kappa

from superlearner_core.metrics.classes import (
    accuracy,
    class_error_rates,
    confusion_matrix,
    kappa,
    mean_class_auc,
)
from superlearner_core.metrics.estimates import HeldOut


def test_weighted_figures_match_scikit_learn(clustered, simulated):
    y, called, weighted = simulated["grade"], simulated["called_grade"], {"sample_weight": clustered.weights}
    held_out = replace(clustered, y=y)
    expected = 300 * metrics.confusion_matrix(y, called, normalize="all", **weighted)
    assert confusion_matrix(held_out, called, 3, 300) == pytest.approx(expected)
    assert accuracy(held_out, called).value == pytest.approx(metrics.accuracy_score(y, called, **weighted))
    assert kappa(held_out, called).value == pytest.approx(metrics.cohen_kappa_score(y, called, **weighted))
    recall = metrics.recall_score(y, called, average=None, **weighted)
    assert [rate.value for rate in class_error_rates(held_out, called, 3)] == pytest.approx(1 - recall)


def test_the_mean_class_auc_matches_scikit_learn(simulated):
    risk = simulated["risk"]
    predicted = np.c_[(1 - risk) ** 2, 2 * risk * (1 - risk), risk**2]
    expected = metrics.roc_auc_score(simulated["grade"], predicted, multi_class="ovr")
    found = mean_class_auc(HeldOut.independent(simulated["grade"]), predicted)
    assert found.value == pytest.approx(expected)


def test_kappas_interval_matches_statsmodels(simulated):
    held_out, called = HeldOut.independent(simulated["grade"]), simulated["called_grade"]
    expected, result = cohens_kappa(confusion_matrix(held_out, called, 3, 300)), kappa(held_out, called)
    assert (result.low, result.high) == pytest.approx((expected.kappa_low, expected.kappa_upp))


@pytest.mark.parametrize("rows", [7, 10, 23])
def test_perfect_agreement_keeps_its_doubt(rows):
    y = np.arange(rows) % 3
    result = kappa(HeldOut.independent(y), y)
    assert result.value == pytest.approx(1)
    assert result.low < 0.8


def test_an_absent_class_keeps_its_row_and_has_no_error_rate():
    held_out, called = HeldOut.independent(np.array([0, 0, 2])), np.array([0, 1, 2])
    assert confusion_matrix(held_out, called, 3, 3).tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 1]]
    assert math.isnan(class_error_rates(held_out, called, 3)[1].value)
