import numpy as np
import pandas as pd
import pytest

from superlearner_core import InputError, read_table
from superlearner_core.learners.regression import fit_mean
from superlearner_core.metrics.estimates import loss_over_folds
from tests import simulated
from tests.ensemble.running import add_learner, run, study_of

SURVIVAL = {"event": 1, "time": "time", "horizon": 6, "exclude": ["true_time"]}


def brier(results, name="super_learner"):
    return loss_over_folds(results.held_out, (results.predictions[name] - results.held_out.y) ** 2).mean.value


@pytest.mark.parametrize("metalearner", ["convex", "nnls", "log_likelihood", "discrete"])
def test_whole_weights_equal_repeated_rows(metalearner):
    frame = simulated.with_folds(simulated.binary(100)).assign(w=np.arange(100) % 3 + 1, patient=range(100))
    frame.loc[frame.y == 1, "w"] += 2
    settings = {
        "predictors": ["x1", "x2", "x3"],
        "group": "patient",
        "fold_column": "fold",
        "learners": ["mean", "logistic"],
        "metalearner": metalearner,
    }
    weighted = run(frame, weights="w", **settings)
    repeated = run(frame.loc[frame.index.repeat(frame.w)], **settings)
    for name, predicted in weighted.predictions.items():
        each = np.repeat(predicted, frame.w[weighted.rows])
        np.testing.assert_allclose(each, repeated.predictions[name], atol=1e-5)
    np.testing.assert_allclose(weighted.risks, repeated.risks, atol=1e-6)
    np.testing.assert_allclose(weighted.fold_weights, repeated.fold_weights, atol=1e-4)
    assert brier(weighted) == pytest.approx(brier(repeated), abs=1e-6)
    assert weighted.predictions["mean"].mean() > frame.y.mean() + 0.1


def test_tuning_is_scored_with_the_weights():
    frame = simulated.with_folds(simulated.binary()).assign(w=np.arange(80) % 7 + 1)
    results = run(frame, weights="w", fold_column="fold", learners=["knn:k=3/9", "knn:k=9", "knn:k=3"])
    errors = [(results.predictions[name] - results.held_out.y) ** 2 for name in ("knn:k=9", "knn:k=3")]
    expected = np.average(errors, axis=1, weights=frame.w[results.rows])
    np.testing.assert_allclose(results.tuning["knn:k=3/9"].scores, expected)


def test_a_learner_that_cannot_use_weights_is_flagged(monkeypatch):
    add_learner(monkeypatch, "plain", fit_mean, takes_weights=False)
    frame, settings = simulated.binary().assign(w=np.arange(80) + 1.5), {"learners": ["plain"], "folds": 3}
    assert "Plain cannot use weights" in " ".join(run(frame, weights="w", **settings).notes)
    assert run(frame, **settings).notes == ()


def test_censored_data_recover_the_uncensored_risk_and_brier_score():
    frame = simulated.censored(6_000)
    happened = (frame.true_time <= 6).astype(int)
    results = run(frame, **SURVIVAL, learners=["mean", "logistic"], folds=4)
    complete = run(frame[["x1", "x2", "x3"]].assign(y=happened), learners=["mean", "logistic"], folds=4)
    data, predicted = results.task.data, results.predictions["super_learner"]
    assert predicted.mean() == pytest.approx(happened.mean(), abs=0.012)
    assert brier(results) == pytest.approx(brier(complete), abs=0.005)
    assert brier(results) == pytest.approx(((predicted - happened[results.rows]) ** 2).mean(), abs=0.005)
    assert results.risks[1] == pytest.approx(complete.risks[1], abs=0.005)
    for inner in results.inner:
        assert np.average(inner.y, weights=inner.weights) == pytest.approx(happened.mean(), abs=0.02)
    # Both shortcuts are far out: dropping the censored, and counting them as survivors.
    assert data.y.mean() + 0.05 < happened.mean() < data.y[data.known].mean() - 0.05


def test_heart_failure_mortality_at_180_days(shared):
    table = read_table(shared / "data/heart_failure.csv")
    results = run(
        table, outcome="DEATH_EVENT", time="time", horizon=180, predictors="age", learners=["mean"], folds=3
    )
    assert round(np.average(results.held_out.y, weights=results.held_out.weights), 3) == 0.346
    assert round(results.apparent["mean"][0], 3) == 0.346


def with_a_late_site():
    """Site 4 opened late: its follow-up ends at 3, before the horizon."""
    frame = simulated.with_folds(simulated.censored(200), 4)
    cut = (frame.fold == 4) & (frame.time > 3)
    return frame.assign(time=frame.time.mask(cut, 3), y=frame.y.mask(cut, 0))


def test_a_site_with_no_follow_up_to_the_horizon_is_not_scored_on_its_events_alone():
    results = run(with_a_late_site(), **SURVIVAL, scheme="site", fold_column="fold", learners=["mean"])
    totals = pd.Series(results.held_out.weights).groupby(results.held_out.folds).sum()
    np.testing.assert_allclose(totals, [50, 50, 50, 0])
    assert '"4" is not scored' in " ".join(results.notes)


def test_such_a_test_set_is_refused():
    with pytest.raises(InputError, match="Nobody in the test set was followed to 6"):
        study_of(with_a_late_site(), **SURVIVAL, scheme="split", fold_column="fold", test_values=4)
