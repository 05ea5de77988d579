"""The fit table against R's SuperLearner, and against nested cross-validation written the slow way."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

from superlearner_core import analyze, read_table
from superlearner_core.metrics.estimates import loss_over_folds
from tests import simulated
from tests.ensemble.running import run


@pytest.mark.parametrize(
    ("name", "regression"), [("saheart", "logistic"), ("diabetes_progression", "linear")]
)
def test_matches_r(shared, name, regression):
    about = json.loads((shared / "data/manifest.json").read_text())[name]
    ours = analyze(
        read_table(shared / f"data/{name}.csv"),
        about["outcome"],
        predictors=about["predictors"],
        fold_column="fold",
        metalearner="nnls",
        learners=["mean", regression, "knn:k=15"],
    )
    predictions, weights, performance = (
        pd.read_csv(shared / f"peer/exact/{name}/{part}.csv")
        for part in ("predictions", "weights", "performance")
    )
    in_file_order = np.column_stack(list(ours.predictions.values()))[np.argsort(ours.rows)]
    np.testing.assert_allclose(in_file_order, predictions.iloc[:, 2:], rtol=0, atol=1e-5)
    np.testing.assert_allclose(np.c_[ours.risks, ours.weights], weights.iloc[:, 1:], rtol=0, atol=1e-5)
    summaries = [
        loss_over_folds(ours.held_out, (p - ours.held_out.y) ** 2) for p in ours.predictions.values()
    ]
    table = [(s.mean.value, s.mean.se, s.min, s.max) for s in summaries]
    np.testing.assert_allclose(table, performance.iloc[:, 1:], rtol=0, atol=1e-5)


# Each slow learner is a function from a training frame and a test frame to predictions.
X = ["x1", "x2", "x3"]


def mean(train, test):
    return np.full(len(test), np.average(train.y, weights=train.w))


def linear(train, test):
    return LinearRegression().fit(train[X].to_numpy(), train.y, train.w).predict(test[X].to_numpy())


def logistic(train, test):
    model = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-10)
    return model.fit(train[X].to_numpy(), train.y, train.w).predict_proba(test[X].to_numpy())[:, 1]


def neighbours(k):
    def learner(train, test):
        x, new = train[X].to_numpy(), test[X].to_numpy()
        return KNeighborsRegressor(k).fit(x / x.std(axis=0), train.y.to_numpy()).predict(new / x.std(axis=0))

    return learner


def cross_validated(learner, frame):
    predicted = np.empty(len(frame))
    for fold in frame.fold.unique():
        predicted[frame.fold == fold] = learner(frame[frame.fold != fold], frame[frame.fold == fold])
    return predicted


def risk(predicted, frame):
    return np.average((predicted - frame.y.to_numpy()) ** 2, weights=frame.w.to_numpy())


def best_of(learners):
    def learner(train, test):
        return min(learners, key=lambda one: risk(cross_validated(one, train), train))(train, test)

    return learner


def weights_of(learners, train):
    inner = np.column_stack([cross_validated(learner, train) for learner in learners])
    return minimize(
        lambda shares: risk(inner @ shares, train),
        np.full(len(learners), 1 / len(learners)),
        bounds=[(0, 1)] * len(learners),
        constraints={"type": "eq", "fun": lambda shares: shares.sum() - 1},
        options={"ftol": 1e-15},
    ).x


def stacked(learners):
    def learner(train, test):
        return np.column_stack([one(train, test) for one in learners]) @ weights_of(learners, train)

    return learner


WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, 100)
TUNED = best_of([neighbours(k) for k in (9, 8)])


@pytest.mark.parametrize(
    ("frame", "roles", "library"),
    [
        (simulated.binary(100), {}, {"mean": mean, "logistic": logistic, "knn:k=9": neighbours(9)}),
        (simulated.continuous(100), {}, {"mean": mean, "knn:k=8/9": TUNED}),
        (simulated.grouped(60), {"group": "patient"}, {"mean": mean, "logistic": logistic}),
        (simulated.binary(100).assign(w=WEIGHTS), {"weights": "w"}, {"mean": mean, "logistic": logistic}),
        (simulated.continuous(100).assign(w=WEIGHTS), {"weights": "w"}, {"mean": mean, "linear": linear}),
    ],
    ids=["plain", "tuned", "grouped", "weighted", "weighted numbers"],
)
def test_matches_slow_nested_cross_validation(frame, roles, library):
    frame = simulated.with_folds(frame if "w" in frame else frame.assign(w=1.0))
    ours = run(frame, predictors=X, fold_column="fold", learners=list(library), **roles)
    slow = list(library.values())
    for name, learner in {
        "super_learner": stacked(slow),
        "discrete_super_learner": best_of(slow),
        **library,
    }.items():
        expected = cross_validated(learner, frame)[ours.rows]
        np.testing.assert_allclose(ours.predictions[name], expected, atol=1e-5, err_msg=name)
    np.testing.assert_allclose(ours.weights, weights_of(slow, frame), atol=1e-5)
    final = stacked(slow)(frame, frame)
    np.testing.assert_allclose(ours.model.predict_matrix(frame[X].to_numpy()), final, atol=1e-5)
    np.testing.assert_allclose(ours.apparent["super_learner"], final, atol=1e-5)
    for tuning in ours.tuning.values():
        assert set(tuning.chosen_in_folds) == {0, 1}, "the table must make the choice matter"
