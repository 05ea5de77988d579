"""The main tables, against scikit-learn and hand calculation."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from superlearner_core import analyze
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.ensemble import on_the_edge, predictions_table, weights_table
from superlearner_core.evaluation.errors import confusion_table, error_table
from superlearner_core.evaluation.performance import fold_table, optimism_table, performance_table
from superlearner_core.reporting.findings import tuning_sentence
from superlearner_core.reporting.verdict import verdict
from tests import simulated


def held_out(analysis, name="super_learner"):
    return analysis.held_out.y, analysis.predictions[name], analysis.held_out.weights


def test_weighted_tables_of_a_test_set_agree_with_scikit_learn():
    frame = simulated.binary(160).assign(w=np.random.default_rng(0).uniform(0.2, 3, 160))
    analysis = analyze(frame, "y", weights="w", scheme="split", folds=5, learners=["logistic", "knn:k=9"])
    y, predicted, weights = held_out(analysis)
    np.testing.assert_allclose(
        weights / weights.sum(), frame["w"][analysis.rows] / frame["w"][analysis.rows].sum()
    )
    row = performance_table(analysis).loc["super_learner"]
    assert row["risk"].value == pytest.approx(metrics.brier_score_loss(y, predicted, sample_weight=weights))
    assert row["auc"].value == pytest.approx(metrics.roc_auc_score(y, predicted, sample_weight=weights))
    expected = metrics.confusion_matrix(y, predicted >= 0.3, sample_weight=weights)
    counts = confusion_table(analysis, "super_learner", Cutoff(value=0.3))
    np.testing.assert_allclose(counts, expected.T[::-1, ::-1] * len(y) / weights.sum())
    missed = error_table(analysis, Cutoff(value=0.3)).loc["super_learner", "class_1"]
    assert missed.value == pytest.approx(expected[1, 0] / expected[1].sum())


def test_class_and_number_tables_agree_with_scikit_learn():
    classes = analyze(simulated.multiclass(150), "y", scheme="split", folds=5, learners=["logistic"])
    y, predicted, _ = held_out(classes)
    row = performance_table(classes).loc["super_learner"]
    assert row["auc"].value == pytest.approx(metrics.roc_auc_score(y, predicted, multi_class="ovr"))
    assert row["kappa"].value == pytest.approx(metrics.cohen_kappa_score(y, predicted.argmax(axis=1)))
    assert "super_learner[birch]" in predictions_table(classes)

    numbers = analyze(simulated.continuous(), "y", scheme="split", folds=5, learners=["linear"])
    y, predicted, _ = held_out(numbers)
    row = performance_table(numbers).loc["super_learner"]
    assert row["rmse"].value == pytest.approx(metrics.root_mean_squared_error(y, predicted))
    assert row["r_squared"].value == pytest.approx(metrics.r2_score(y, predicted))


def test_the_632_plus_estimate_and_the_optimism_of_one_neighbour():
    analysis = analyze(simulated.binary(), "y", scheme="bootstrap632", repeats=3, learners=["knn:k=1"])
    row = optimism_table(analysis).loc["knn:k=1"]
    assert row["apparent_risk"] == 0
    assert row["optimism"] == row["held_out_risk"] > 0.1
    # The apparent predictions are the outcomes, so the no-information risk is twice their variance.
    prevalence = analysis.task.data.y.mean()
    relative_overfitting = row["held_out_risk"] / (2 * prevalence * (1 - prevalence))
    assert row["risk_632"] == pytest.approx(0.632 / (1 - 0.368 * relative_overfitting) * row["held_out_risk"])
    assert confusion_table(analysis, "knn:k=1", Cutoff(value=0.5)).sum().sum() == pytest.approx(
        len(set(analysis.rows))
    )


def test_rows_are_numbered_as_in_the_file_and_censored_outcomes_are_blank():
    frame, roles = simulated.of_kind("survival")
    frame.loc[[0, 5], "y"] = np.nan
    analysis = analyze(frame, **roles, folds=3, learners=["logistic"])
    table = predictions_table(analysis).set_index("row")
    assert list(table.index) == [row for row in range(1, len(frame) + 1) if row not in (1, 6)]
    rows = frame.set_axis(frame.index + 1).loc[table.index]
    assert list(table["outcome"].isna()) == list((rows["y"] == 0) & (rows["time"] < 6))


def test_each_site_has_its_row_and_weights_have_their_spread():
    frame = simulated.binary(150).assign(site=np.repeat(["a", "b", "c", "d"], [70, 50, 28, 2]))
    analysis = analyze(frame, "y", scheme="site", fold_column="site", folds=5, learners=["mean", "logistic"])
    sites = fold_table(analysis)
    assert list(sites["rows"]) == [70, 50, 28, 2]
    assert list(sites["events"]) == list(frame.groupby("site")["y"].sum())
    weights = weights_table(analysis)
    assert (weights["min"] <= weights["mean"]).all()
    assert weights["mean"].sum() == pytest.approx(1)


def test_a_best_value_on_the_edge_of_its_grid_is_flagged():
    analysis = analyze(simulated.binary(150), "y", folds=3, learners=["knn:k=1/2/3", "knn:k=1/15/95"])
    assert on_the_edge(analysis, "knn:k=1/2/3") == {"k": "largest"}
    assert "a larger one may do better" in tuning_sentence(analysis, "knn:k=1/2/3")
    assert on_the_edge(analysis, "knn:k=1/15/95") == {}


def test_the_verdict_tells_signal_from_noise_and_curves_from_lines():
    random = np.random.default_rng(0)
    noise = simulated.binary(200, 12).assign(y=random.integers(0, 2, 200))
    assert verdict(analyze(noise, "y", folds=5, learners=["mean", "logistic"])).answer == "no"

    line = verdict(analyze(simulated.binary(300), "y", folds=5, learners=["logistic", "knn:k=15"]))
    assert line.answer == "yes"
    assert "not clearly better than plain or penalised logistic regression" in line.points[1].words

    x = random.normal(size=(300, 2))
    bowl = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": (x**2).sum(axis=1) + random.normal(size=300)})
    assert (
        "beats linear regression"
        in verdict(analyze(bowl, "y", folds=5, learners=["knn:k=7"])).points[2].words
    )

    poor = verdict(analyze(simulated.continuous(300), "y", folds=5, learners=["knn:k=100"]))
    assert "does worse than" in poor.points[2].words
