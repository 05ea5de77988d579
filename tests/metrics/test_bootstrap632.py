"""The .632+ estimate, against sums over all pairs and hand calculation."""

import numpy as np
import pytest

from superlearner_core import analyze
from superlearner_core.evaluation.performance import optimism_table
from superlearner_core.metrics.bootstrap632 import compute_632_plus, compute_no_information_risk
from superlearner_core.metrics.losses import LOSSES
from tests import simulated


@pytest.mark.parametrize(
    ("loss", "class_count"),
    [("squared", 0), ("absolute", 0), ("squared", 2), ("log_loss", 2), ("squared", 3), ("log_loss", 3)],
)
def test_no_information_risk_is_the_weighted_mean_loss_over_all_pairs(loss, class_count):
    random = np.random.default_rng(0)
    weights = random.exponential(size=30) * (random.random(30) < 0.8)
    if class_count:
        y, predicted = 1.0 * random.integers(0, class_count, 30), random.dirichlet([1] * class_count, 30)
        predicted = predicted[:, 1] if class_count == 2 else predicted
    else:
        y, predicted = random.normal(50, 3, 30).round(), random.normal(51, 2, 30).round()
    first, second = np.divmod(np.arange(900), 30)
    expected = np.average(LOSSES[loss](y[first], predicted[second]), weights=weights[first] * weights[second])
    assert compute_no_information_risk(loss, y, predicted, weights) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("apparent", "out_of_bag", "no_information", "expected"),
    [
        (0.0, 0.5, 0.5, 0.5),
        (0.1, 0.2, 0.3, 0.1 + 0.1 * 0.632 / 0.816),
        (0.1, 0.4, 0.3, 0.632 * 0.4 + 0.368 * 0.3),
        (0.2, 0.1, 0.3, 0.632 * 0.1 + 0.368 * 0.2),
        (0.25, 0.26, 0.25, 0.632 * 0.26 + 0.368 * 0.25),
    ],
)
def test_632_plus_by_hand(apparent, out_of_bag, no_information, expected):
    assert compute_632_plus(apparent, out_of_bag, no_information) == pytest.approx(expected)


def test_a_forest_on_noise_is_near_the_risk_of_no_predictors():
    frame = simulated.binary(150, 5).assign(y=np.random.default_rng(1).permutation(150) % 2)
    learners = ["forest:trees=30,min_leaf=1"]
    results = analyze(frame, "y", scheme="bootstrap632", repeats=5, folds=2, learners=learners, jobs=1)
    row = optimism_table(results).iloc[-1]
    assert 0.632 * row["held_out_risk"] + 0.368 * row["apparent_risk"] < 0.21
    assert row["risk_632"] == pytest.approx(0.25, abs=0.025)
