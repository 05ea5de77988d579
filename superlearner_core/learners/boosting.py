"""Gradient boosting, by LightGBM. One fit gives every tree count."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.learners.declaration import Fitted, Learner, Parameter, Shape, Training, Values
from superlearner_core.learners.forms import Form, Link, ModelTrees, Trees, through_link
from superlearner_core.learners.leaf_size import (
    MIN_LEAF_PATIENTS,
    enforce_lightgbm_leaf_size,
    remove_disabled_splits,
)


def fit_boosting(training: Training, values: Values) -> Fitted:
    return _boost(training, values, _options(training, values))


def fit_model_trees(training: Training, values: Values) -> Fitted:
    # The ridge penalty keeps a small leaf's slopes from running away.
    return _boost(training, values, _options(training, values) | {"linear_tree": True, "linear_lambda": 3.0})


def _boost(training: Training, values: Values, options: dict[str, Any]) -> Fitted:
    import lightgbm

    counts = values["trees"]
    link: Link = "logistic" if training.classes else "identity"
    rows = lightgbm.Dataset(training.x, training.y, weight=training.weights, params=options)
    booster = lightgbm.Booster(options, rows)
    for _ in range(counts[-1]):
        booster.update()
    booster = enforce_lightgbm_leaf_size(booster, training, _get_min_patients(values), options)

    def predict(x: Floats) -> Floats:
        scores, steps = np.zeros((len(x), training.shape.outputs)), []
        # A round that finds no split adds no tree, so there may be fewer than were asked for.
        ends = np.minimum([0, *counts], booster.current_iteration())
        for start, end in pairwise(ends):
            if end > start:
                added = booster.predict(x, int(start), int(end - start), raw_score=True, num_threads=1)
                scores = scores + np.reshape(added, scores.shape)
            steps.append(through_link(scores, link))
        return np.stack(steps)

    return Fitted(predict, lambda: _forms(booster, counts, link, "linear_tree" in options))


def _get_min_patients(values: Values) -> int:
    return int(min(values["min_leaf"] or MIN_LEAF_PATIENTS, MIN_LEAF_PATIENTS))


def _options(training: Training, values: Values) -> dict[str, Any]:
    objectives = {"continuous": "regression", "binary": "binary", "multiclass": "multiclass"}
    in_bag = len(training.y) * values["subsample"]
    # LightGBM silently stops growing trees when a bag is too small for two leaves.
    min_rows = values["min_leaf"] or int(np.clip(in_bag // 5, 1, 10))
    return {
        "objective": objectives[training.shape.target],
        "num_class": training.shape.outputs,
        "learning_rate": values["shrinkage"],
        "max_depth": values["depth"],
        "num_leaves": 2 ** values["depth"],
        "bagging_fraction": values["subsample"],
        "bagging_freq": 1,
        "feature_fraction": values["column_share"],
        "min_data_in_leaf": max(min_rows, round(_get_min_patients(values) * training.rows_per_patient)),
        # On a small table, finer bins only cost time.
        "max_bin": 63 if len(training.y) < 4_000 else 255,
        "min_data_in_bin": 1 if len(training.y) < 100 else 3,
        # Without it, a leaf of nearly certain rows takes an unbounded step.
        "lambda_l2": 1.0,
        "feature_pre_filter": False,
        "seed": training.seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "metric": "None",
        "verbosity": -1,
    }


def _forms(booster: Any, counts: Sequence[int], link: Link, linear: bool) -> Sequence[Form]:
    outputs = booster.num_model_per_iteration()
    nodes: list[dict[str, Any]] = []
    roots, output_of = [], []
    for position, tree in enumerate(booster.dump_model()["tree_info"]):
        roots.append(len(nodes))
        nodes.append(tree["tree_structure"])
        # Breadth first: the list grows behind the reader, and children come in pairs.
        reader = roots[-1]
        while reader < len(nodes):
            node = nodes[reader]
            if "left_child" in node:
                node["first_child"] = len(nodes)
                nodes += [node["left_child"], node["right_child"]]
            output_of.append(position % outputs)
            reader += 1

    def field(name: str, of_others: float) -> Any:
        return np.array([node.get(name, of_others) for node in nodes])

    value = np.zeros((len(nodes), outputs))
    value[np.arange(len(nodes)), output_of] = [
        node.get("leaf_const", node.get("leaf_value", 0)) for node in nodes
    ]
    left, column = field("first_child", 0).astype(np.int32), field("split_feature", -1).astype(np.int32)
    whole = Trees(np.array(roots), column, field("threshold", 0.0), left, left + 1, value, link, np.zeros(0))
    whole, kept = remove_disabled_splits(whole)
    path = [
        replace(whole, roots=whole.roots[: count * outputs], gains=booster.feature_importance("gain", count))
        for count in counts
    ]
    if not linear:
        return path
    terms = max(1, *(len(node.get("leaf_features", ())) for node in nodes))
    used, slope = np.zeros((len(nodes), terms), np.int32), np.zeros((len(nodes), terms, outputs))
    for at, node in enumerate(nodes):
        if count := len(node.get("leaf_features", ())):
            used[at, :count], slope[at, :count, output_of[at]] = node["leaf_features"], node["leaf_coeff"]
    used, slope = used[kept], slope[kept]
    return [ModelTrees(trees, used, slope) for trees in path]


def _seconds(shape: Shape, values: Values) -> float:
    per_tree = 1.2e-5 * 2 ** min(values["depth"], 6) + shape.rows * (
        4e-8 + 1.5e-9 * shape.columns * values["depth"]
    )
    return float(0.004 + values["trees"][-1] * shape.outputs * per_tree)


def _counts(shape: Shape) -> list[int]:
    return sorted({int(count) for count in np.geomspace(5, 300 if shape.rows < 5_000 else 600, 30).round()})


_TREES = Parameter(
    "trees",
    "Trees",
    "Too few underfit and too many overfit. The counts tried grow as the shrinkage falls.",
    low=1,
    high=20_000,
    grid=_counts,
    tuned=True,
    path=True,
    stretched_by="shrinkage",
)
_SHRINKAGE = Parameter(
    "shrinkage",
    "Shrinkage",
    "The size of each step. Smaller steps need more trees.",
    0.05,
    0.0001,
    1.0,
    grid=(0.01, 0.03, 0.1),
)
_DEPTH = Parameter("depth", "Depth", "How many predictors may interact.", 3, 1, 12, grid=(1, 2, 3, 5))
_SUBSAMPLE = Parameter(
    "subsample",
    "Subsample",
    "The share of the rows that each tree sees.",
    0.5,
    0.1,
    1.0,
    grid=(0.5, 0.75, 1.0),
)
_MIN_LEAF = Parameter(
    "min_leaf",
    "Smallest leaf",
    "The fewest rows in a leaf. Left alone, 10, or down to 5 on a very small table.",
    low=1,
    high=10_000,
    grid=(40, 20, 10, 5),
    larger_is_simpler=True,
)
_COLUMNS = Parameter(
    "column_share",
    "Share of columns",
    "The share of the columns that each tree sees.",
    1.0,
    0.01,
    1.0,
    grid=(0.3, 0.6, 1.0),
)

LEARNERS = (
    Learner(
        "boosting",
        "Boosting",
        "Trees",
        "Adds small trees that each mend the errors so far; often the best method on large tables.",
        fit_boosting,
        _seconds,
        (_TREES, _SHRINKAGE, _DEPTH, _SUBSAMPLE, _MIN_LEAF, _COLUMNS),
    ),
    Learner(
        "model_trees",
        "Boosted model trees",
        "Trees",
        "Boosts trees with a regression in each leaf; useful when smooth effects differ between groups.",
        fit_model_trees,
        lambda shape, values: 2 * _seconds(shape, values),
        (
            replace(_TREES, grid=lambda shape: sorted({max(2, count // 3) for count in _counts(shape)})),
            replace(_SHRINKAGE, default=0.1),
            replace(_DEPTH, default=2),
            replace(_SUBSAMPLE, default=1.0),
            _MIN_LEAF,
            _COLUMNS,
        ),
        scaled=True,
    ),
)
