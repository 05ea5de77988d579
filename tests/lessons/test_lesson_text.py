"""A lesson's text agrees with the numbers that it displays, including in unlucky draws."""

import numpy as np
import pandas as pd
import pytest

from superlearner_core.lessons import building, correlated, cutoff, eyes, overfitting, selection, two_eyes
from superlearner_core.metrics.estimates import Estimate


@pytest.mark.parametrize(
    ("ensemble_risk", "margin", "expected"),
    [
        (0.1702, 0.0001, "matches the best"),
        (0.178, 0.01, "trails the best learner by 0.008, which may be chance"),
        (0.178, 0.001, "trails the best learner by 0.008, more than chance"),
        (0.166, 0.01, "beats the best learner by 0.004, which may be chance"),
        (0.166, 0.001, "beats the best learner by 0.004, more than chance"),
    ],
)
def test_lesson_1_names_the_direction_and_size_of_the_gap(ensemble_risk, margin, expected):
    gap = ensemble_risk - 0.17
    assert expected in building.describe_gap(
        ensemble_risk, 0.17, Estimate(gap, low=gap - margin, high=gap + margin)
    )


def test_lesson_1_gives_percentages_that_sum_to_100():
    for shares in [np.array([0.985, 0.015, 0]), *np.random.default_rng(0).dirichlet([0.3] * 3, 200)]:
        percentages = building.round_to_percentages(shares)
        assert percentages.sum() == 100
        assert np.abs(percentages - 100 * shares).max() < 1


def test_lesson_2_names_a_depth_that_does_slightly_better():
    errors = pd.DataFrame({"apparent": [0.2, 0.15], "held_out": [0.222, 0.21]}, index=[3, 4])
    assert "Depth 4 gets 21% wrong" in overfitting.in_words(errors, 3)[1]


@pytest.mark.parametrize(
    ("miss_rate", "alarm_rate", "expected"),
    [(0.497, 0.1, "About half of the cases"), (0.1, 0.503, "alarming about half"), (0.6, 0.1, "at fault")],
)
def test_lesson_4_does_not_call_half_most(miss_rate, alarm_rate, expected):
    assert expected in cutoff.describe_errors(miss_rate, alarm_rate, 0.1, "")


@pytest.mark.parametrize(
    ("row_noise", "patient_noise", "person_effect", "expected"),
    [
        (7.67, 0.33, 2.0, "keep 7.4 more"),
        (2.0, 5.0, 1.0, "no extra noise"),
        (20.0, 3.0, 4.0, "looks useful"),
        (12.0, 3.0, 0.0, "gap of 9.0 between row and patient folds"),
        (3.0, 3.0, 0.0, "agree"),
    ],
)
def test_lesson_5_states_the_extra_noise(row_noise, patient_noise, person_effect, expected):
    ways = pd.DataFrame(
        {"noise": [1.0, row_noise, patient_noise], "claimed": [0.51, 0.56, 0.51], "new": 0.51},
        index=[eyes.ONE_EYE, eyes.ROW_FOLDS, eyes.PATIENT_FOLDS],
    )
    takeaway = two_eyes.in_words(ways, person_effect)[1]
    assert expected in takeaway
    assert ("overstate the AUC by 0.05" in takeaway) == bool(person_effect)


def test_lesson_6_blames_waist_only_if_the_pair_scores_more():
    rises = {correlated.AGE: 0.1, correlated.WEIGHT: 0.06, correlated.WAIST: 0.0, correlated.BOTH: 0.065}
    takeaway = correlated.in_words({name: Estimate(rise) for name, rise in rises.items()}, 0.5)[1]
    assert "little of that gap is due to waist" in takeaway


@pytest.mark.parametrize(
    ("before", "inside", "kept", "expected"),
    [
        (0.66, 0.66, 20, ["nothing is selected", "above 0.50"]),
        (0.62, 0.39, 10, ["added 0.23", "below 0.50"]),
        (0.64, 0.65, 10, ["did not raise", "above 0.50"]),
        (0.85, 0.52, 10, ["passes for signal", "stays near 0.50"]),
    ],
)
def test_lesson_7_follows_both_aucs(before, inside, kept, expected):
    values = {selection.BEFORE: before, selection.INSIDE: inside}
    areas = {way: Estimate(value, low=value - 0.13, high=value + 0.13) for way, value in values.items()}
    takeaway = selection.in_words(areas, 20, kept)[1]
    assert [phrase for phrase in expected if phrase in takeaway] == expected
