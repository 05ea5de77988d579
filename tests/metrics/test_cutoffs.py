import numpy as np
import pytest

from superlearner_core.errors import InputError
from superlearner_core.metrics.cutoffs import (
    CutoffRule,
    choose_cutoff,
    decision_curve,
    error_rates,
    net_benefit,
    specificity_at_sensitivity,
    specificity_difference,
)
from superlearner_core.metrics.estimates import HeldOut


def slow_rates(held_out, score, cutoff):
    called, events, weights = score >= cutoff, held_out.events, held_out.weights
    return np.average(~called, weights=weights * events), np.average(called, weights=weights * ~events)


@pytest.mark.parametrize(
    ("rule", "badness"),
    [
        (CutoffRule("cost", 4), lambda missed, alarmed, share: 4 * share * missed + (1 - share) * alarmed),
        (CutoffRule("accuracy"), lambda missed, alarmed, share: share * missed + (1 - share) * alarmed),
        (CutoffRule("youden"), lambda missed, alarmed, share: missed + alarmed),
        (CutoffRule("equal_errors"), lambda missed, alarmed, share: abs(missed - alarmed)),
        (CutoffRule("sensitivity", 0.9), lambda missed, alarmed, share: alarmed if missed <= 0.1 else 2),
        (CutoffRule("specificity", 0.9), lambda missed, alarmed, share: missed if alarmed <= 0.1 else 2),
    ],
)
def test_rules_find_what_trying_every_biomarker_value_finds(clustered, simulated, rule, badness):
    marker, share = simulated["amount"], np.average(clustered.y, weights=clustered.weights)
    best = min(
        np.unique(marker)[::-1], key=lambda value: badness(*slow_rates(clustered, marker, value), share)
    )
    assert choose_cutoff(rule, clustered.y, marker, clustered.weights) == best


def test_youden_matches_proc(plain, simulated, from_r):
    cutoff = choose_cutoff(CutoffRule("youden"), plain.y, simulated["risk"], plain.weights)
    assert 1 - np.array(slow_rates(plain, simulated["risk"], cutoff)) == pytest.approx(from_r["youden"])


@pytest.mark.parametrize("weight", [1.0, 0.1, 1 / 3])
def test_nine_in_ten_meets_ninety_per_cent(weight):
    y, score = np.tile([1, 0], 10), np.arange(20.0)
    assert choose_cutoff(CutoffRule("sensitivity", 0.9), y, score, np.full(20, weight)) == 2


def test_the_best_cutoff_may_call_nobody_positive():
    assert choose_cutoff(CutoffRule("accuracy"), np.array([1, 0, 0]), np.arange(3.0), np.ones(3)) > 2


@pytest.mark.parametrize("rule", [("cost", 0), ("cost",), ("sensitivity", 90), ("specificity", 0), ("best",)])
def test_bad_rules_are_refused(rule):
    with pytest.raises(InputError, match=r"above 0|no cut-off rule"):
        CutoffRule(*rule)


def test_no_cutoff_is_chosen_from_one_outcome():
    with pytest.raises(InputError, match="with and without"):
        choose_cutoff(CutoffRule("youden"), np.ones(3), np.arange(3.0), np.ones(3))


def test_error_rates_count_a_score_on_the_cutoff_as_positive(clustered, simulated):
    score, grid = simulated["tied"], np.array([0.5, 0, 0.05, 0.33, 0.95, 1])
    rates = error_rates(clustered, score, grid, cost_ratio=4)
    missed, alarmed = np.transpose([slow_rates(clustered, score, cutoff) for cutoff in grid])
    share = np.average(clustered.y, weights=clustered.weights)
    assert rates.false_negative_rate == pytest.approx(missed)
    assert rates.false_positive_rate == pytest.approx(alarmed)
    assert rates.error_rate == pytest.approx(share * missed + (1 - share) * alarmed)
    assert rates.expected_cost == pytest.approx(4 * share * missed + (1 - share) * alarmed)


def test_net_benefit_matches_dcurves(plain, simulated, from_python):
    curve = decision_curve(plain, simulated["tied"], np.array([*from_python["thresholds"], 1]))
    assert curve.net_benefit == pytest.approx([*from_python["net_benefit"]["tied"], np.nan], nan_ok=True)
    assert curve.treat_all == pytest.approx([*from_python["net_benefit"]["all"], np.nan], nan_ok=True)


def test_specificity_at_a_sensitivity_matches_proc(plain, simulated, from_r):
    expected = from_r["specificity_at_90"]
    for score, specificity in expected.items():
        assert specificity_at_sensitivity(plain, simulated[score], 0.9).value == pytest.approx(specificity)
    difference = specificity_difference(plain, simulated["risk"], simulated["tied"], 0.9)
    assert difference.value == pytest.approx(expected["risk"] - expected["tied"])
    assert "at least 5 events" in specificity_at_sensitivity(plain, simulated["risk"], 1).reason


def test_matched_specificity_allows_for_finding_the_cutoff():
    rng, y = np.random.default_rng(0), np.repeat([1, 0], [150, 300])
    held_out = HeldOut.independent(y)
    results = [specificity_at_sensitivity(held_out, rng.normal(1.2 * y), 0.9) for _ in range(300)]
    spread = np.std([result.value for result in results])
    assert np.mean([result.se for result in results]) == pytest.approx(spread, rel=0.15)


def test_treating_nobody_claims_no_certainty(plain):
    result = net_benefit(plain, np.full(300, 0.1), 0.5)
    assert result.value == 0
    assert np.isnan(result.high)
    assert "threshold" in result.reason


def test_two_models_without_a_false_alarm_are_not_proved_equal(plain, simulated):
    result = specificity_difference(plain, plain.y + simulated["risk"], plain.y - simulated["risk"], 0.8)
    assert result.value == 0
    assert np.isnan(result.high)
    assert "no interval" in result.reason
