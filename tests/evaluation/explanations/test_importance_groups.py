"""One ranking for the headline, chart and table, with collinear predictors as a group. All simulated."""

import numpy as np
import pandas as pd
import pytest

from superlearner_core import analyze
from superlearner_core.data.roles import Roles
from superlearner_core.data.table import as_table
from superlearner_core.data.task import build_task
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.results import SUPER_LEARNER
from superlearner_core.evaluation.importance import Importance, importance_table, shuffle_importance
from superlearner_core.evaluation.related import partition_predictors
from superlearner_core.metrics.estimates import Estimate
from superlearner_core.reporting.figures.importance import importance_figure
from superlearner_core.reporting.importance import importance_sentence, importance_sheet


def simulate_columns(names, row_count=300, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(row_count, len(names))), columns=names)


def find_groups(frame):
    task = build_task(as_table(frame.assign(y=frame.index % 2)), Roles(outcome="y"))
    groups = partition_predictors(task.data, np.arange(len(task.names)))
    return {frozenset(task.names[index] for index in group) for group in groups if len(group) > 1}


@pytest.fixture(scope="module")
def results():
    """`total` is nearly the sum of four parts, and correlates with each at 0.5. Only `a` has an effect."""
    frame = simulate_columns([*"abcd", "strong", "noise", "error", "y"], 600)
    frame["total"] = frame[[*"abcd"]].sum(axis=1) + 0.01 * frame.pop("error")
    frame["y"] += 2 * frame["strong"] + frame["a"]
    return analyze(frame, "y", learners=["linear"], folds=3)


def test_a_sum_and_its_parts_are_one_row_with_their_true_importance(results):
    found = shuffle_importance(results, results.engine, Progress())
    table = importance_table(found, SUPER_LEARNER)
    assert list(map(set, table["predictors"])) == [{"strong"}, {*"abcd", "total"}, {"noise"}]
    # Shuffling adds twice the variance of the set's part of the outcome.
    for amount, expected in zip(table["amount"], (8, 2, 0), strict=True):
        assert amount.low <= expected <= amount.high
    assert 'most on "strong", then related predictors together (' in importance_sentence(results, found)
    figure, sheet = importance_figure(results, found), importance_sheet(results, found)
    assert list(figure.layout.yaxis.ticktext) == list(sheet.frame["Predictor"])
    assert list(figure.data[0].x) == [share.value for share in sheet.frame["Importance"]]


def test_the_headline_never_skips_a_longer_bar(results):
    def get_sentence(lows):
        amounts = [Estimate(value, 1, low, 9) for value, low in zip((3, 2, 1), lows, strict=True)]
        return importance_sentence(
            results, Importance("shuffle", [("a",), ("b",), ("c",)], {SUPER_LEARNER: amounts})
        )

    assert get_sentence([1, -1, 0.5]).endswith('most on "a".')
    assert get_sentence([-1, 1, 0.5]).endswith(
        'most on "a". But its interval includes 0, so this may be chance.'
    )


def test_products_skewed_sums_and_indicators_are_grouped_and_nothing_else():
    frame = simulate_columns(["weight", "height", "u", "v", "w", "age", "noise"])
    frame[["weight", "height"]] = np.exp(frame[["weight", "height"]] * [0.16, 0.08]) * [75, 1.7]
    frame[["u", "v", "w"]] = np.exp(frame[["u", "v", "w"]])
    frame["bmi"], frame["sum"] = frame["weight"] / frame["height"] ** 2, frame[["u", "v", "w"]].sum(axis=1)
    frame["pressure"] = frame["age"] + 1.5 * frame.pop("noise")
    indicators = pd.get_dummies(frame.index % 5, "site", dtype=int)
    expected = [["weight", "height", "bmi"], ["u", "v", "w", "sum"], indicators]
    assert find_groups(frame.join(indicators)) == set(map(frozenset, expected))


@pytest.mark.parametrize(("row_count", "column_count"), [(300, 20), (40, 50)])
def test_independent_predictors_form_no_group(row_count, column_count):
    for seed in range(3):
        assert find_groups(simulate_columns([f"x{n}" for n in range(column_count)], row_count, seed)) == set()
