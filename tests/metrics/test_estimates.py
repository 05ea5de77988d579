import math
from dataclasses import replace

import numpy as np
import pytest

from superlearner_core.metrics.estimates import (
    HeldOut,
    Widening,
    loss_difference,
    loss_over_folds,
    proportion,
)


def test_risk_table_matches_r(plain, simulated, from_r):
    summary = loss_over_folds(replace(plain, folds=simulated["fold"]), (plain.y - simulated["risk"]) ** 2)
    found = {"mean": summary.mean.value, "se": summary.mean.se, "min": summary.min, "max": summary.max}
    assert found == pytest.approx(from_r["risk"], abs=1e-12)


def test_paired_difference_matches_r_and_is_widened(plain, simulated, from_r):
    held_out = replace(plain, widening=Widening.for_cross_validation(10))
    result = loss_difference(held_out, (plain.y - simulated["risk"]) ** 2, (plain.y - simulated["tied"]) ** 2)
    assert result.value < 0
    assert result.se == pytest.approx(from_r["risk_difference_se"])
    assert result.high - result.value == pytest.approx(1.959964 * 1.25 * math.sqrt(1 + 10 / 9) * result.se)


def test_a_tiny_site_does_not_sway_the_mean():
    sites = np.repeat(np.arange(4), [413, 164, 22, 3])
    losses = np.where(sites == 3, 0.9, 0.1)
    summary = loss_over_folds(replace(HeldOut.independent(0 * sites), folds=sites), losses)
    assert (summary.mean.value, summary.min, summary.max) == pytest.approx((losses.mean(), 0.1, 0.9))


def test_proportion_has_the_interval_of_prop_test(plain, simulated, from_r):
    result = proportion(plain, simulated["risk"] >= 0.4, plain.events)
    assert [result.low, result.high] == pytest.approx(from_r["sensitivity_interval"])


def test_none_of_ten_patients_keeps_its_doubt_however_many_rows_they_have():
    held_out = replace(HeldOut.independent(np.ones(50)), patients=np.arange(50) // 5)
    result = proportion(held_out, np.zeros(50, dtype=bool))
    assert (result.value, result.low, result.high) == pytest.approx((0, 0, 0.2775), abs=1e-4)


def test_one_patient_has_a_risk_but_no_interval():
    result = loss_over_folds(HeldOut.independent(np.ones(1)), np.array([0.3])).mean
    assert result.value == 0.3
    assert "too few patients" in result.reason


def test_the_same_share_in_every_patient_keeps_its_doubt():
    held_out = replace(HeldOut.independent(np.ones(20)), patients=np.arange(20) // 2)
    result = proportion(held_out, np.arange(20) % 2 == 0)
    assert (result.value, result.low, result.high) == pytest.approx((0.5, 0.2366, 0.7634), abs=1e-4)
