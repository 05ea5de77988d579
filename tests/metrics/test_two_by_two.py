import math
from dataclasses import astuple, replace

import numpy as np
import pytest
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from superlearner_core.errors import InputError
from superlearner_core.metrics.estimates import HeldOut
from superlearner_core.metrics.two_by_two import expected_cost, measures, predictive_values_at, two_by_two


def table(*counts):
    """True positives, false positives, false negatives, true negatives."""
    return HeldOut.independent(np.repeat([1, 0, 1, 0], counts)), np.repeat([True, True, False, False], counts)


def test_a_worked_table():
    held_out, called = table(50, 150, 100, 700)
    assert astuple(two_by_two(held_out, called, total=1000)) == (50, 150, 100, 700)
    assert astuple(two_by_two(held_out, called, total=100)) == pytest.approx((5, 15, 10, 70))
    assert {name: result.value for name, result in vars(measures(held_out, called)).items()} == pytest.approx(
        {
            "sensitivity": 1 / 3,
            "specificity": 14 / 17,
            "positive_predictive_value": 0.25,
            "negative_predictive_value": 0.875,
            "positive_likelihood_ratio": 17 / 9,
            "negative_likelihood_ratio": 17 / 21,
            "accuracy": 0.75,
            "kappa": 0.04 / 0.29,
            "risk_ratio": 2,
            "odds_ratio": 7 / 3,
        }
    )
    assert expected_cost(held_out, called, 4).value == pytest.approx(0.55)


def test_ratio_intervals_match_statsmodels():
    found = measures(*table(50, 150, 100, 700))
    for result, expected in (
        (found.odds_ratio, Table2x2([[50, 150], [100, 700]]).oddsratio_confint()),
        (found.risk_ratio, Table2x2([[50, 150], [100, 700]]).riskratio_confint()),
        (found.positive_likelihood_ratio, Table2x2([[50, 100], [150, 700]]).riskratio_confint()),
        (found.negative_likelihood_ratio, Table2x2([[100, 50], [700, 150]]).riskratio_confint()),
    ):
        assert (result.low, result.high) == pytest.approx(expected)


def test_clustered_odds_ratio_matches_gee(plain, simulated):
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_estimating_equations import GEE

    called = simulated["risk"] >= 0.4
    gee = GEE(plain.y, np.c_[np.ones(300), called], simulated["patient"], family=Binomial()).fit()
    result = measures(replace(plain, patients=simulated["patient"]), called).odds_ratio
    assert [result.low, result.high] == pytest.approx(np.exp(gee.conf_int()[1]))


def test_swapping_the_event_swaps_the_measures(clustered, simulated):
    called = simulated["risk"] >= 0.4
    found, swapped = measures(clustered, called), measures(replace(clustered, y=1 - clustered.y), ~called)
    assert swapped.sensitivity == found.specificity
    assert swapped.positive_predictive_value == found.negative_predictive_value
    assert astuple(swapped.odds_ratio) == pytest.approx(astuple(found.odds_ratio))


@pytest.mark.parametrize(
    ("counts", "name", "reason"),
    [
        ((0, 0, 5, 9), "positive_predictive_value", "called positive"),
        ((0, 4, 0, 9), "sensitivity", "No patient had the event"),
        ((5, 0, 2, 9), "positive_likelihood_ratio", "no false positives"),
        ((5, 3, 0, 9), "odds_ratio", "no false negatives"),
        ((5, 3, 0, 0), "risk_ratio", "called negative"),
    ],
)
def test_empty_cells_are_named(counts, name, reason):
    result = getattr(measures(*table(*counts)), name)
    assert math.isnan(result.value)
    assert reason in result.reason


@pytest.mark.parametrize(
    ("counts", "name", "compare", "rates"),
    [
        ((50, 30, 0, 70), "negative_likelihood_ratio", "ratio", (0, 50, 70, 100)),
        ((0, 30, 50, 70), "positive_likelihood_ratio", "ratio", (0, 50, 30, 100)),
        ((0, 30, 50, 70), "risk_ratio", "ratio", (0, 30, 50, 120)),
        ((0, 30, 50, 70), "odds_ratio", "odds-ratio", (0, 50, 30, 100)),
        ((30, 50, 70, 0), "odds_ratio", "odds-ratio", (0, 50, 70, 100)),
    ],
)
def test_a_ratio_of_zero_has_an_upper_limit(counts, name, compare, rates):
    result = getattr(measures(*table(*counts)), name)
    top, bottom = (
        proportion_confint(*rates[:2], method="wilson")[1],
        proportion_confint(*rates[2:], method="wilson")[0],
    )
    if compare == "odds-ratio":
        top, bottom = top / (1 - top), bottom / (1 - bottom)
    else:
        assert result.high > confint_proportions_2indep(*rates, "score", compare, correction=False)[1]
    assert (result.value, result.low, result.high) == pytest.approx((0, 0, top / bottom))


def test_kappa_among_patients_with_one_outcome_claims_no_certainty():
    result = measures(*table(0, 4, 0, 9)).kappa
    assert result.value == 0
    assert math.isnan(result.high)
    assert "same outcome" in result.reason


def test_calling_nobody_positive_claims_no_certainty():
    found = measures(*table(0, 0, 5, 9))
    assert (found.kappa.value, found.negative_likelihood_ratio.value) == (0, 1)
    assert math.isnan(found.kappa.high)
    assert math.isnan(found.negative_likelihood_ratio.low)


def test_predictive_values_at_another_prevalence():
    positive, negative = predictive_values_at(*table(90, 10, 10, 90), 0.01)
    assert (positive.value, negative.value) == pytest.approx((0.009 / 0.108, 0.891 / 0.892))
    with pytest.raises(InputError, match="prevalence is 5"):
        predictive_values_at(*table(90, 10, 10, 90), 5)


def test_no_false_positives_in_a_small_study_promise_little_for_screening():
    positive, _ = predictive_values_at(*table(45, 0, 5, 50), 0.01)
    assert positive.value == positive.high == 1
    assert positive.low < 0.15
