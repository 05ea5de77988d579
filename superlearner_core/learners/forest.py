"""Random forests and their kin: a bagging loop over scikit-learn's trees, with the input checked once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.learners.bagging import bag
from superlearner_core.learners.declaration import Fitted, Learner, Parameter, Shape, Training, Values
from superlearner_core.learners.forms import Trees, through_link
from superlearner_core.learners.leaf_size import (
    MIN_LEAF_PATIENTS,
    enforce_sklearn_leaf_size,
    remove_disabled_splits,
)
from superlearner_core.learners.regression import outcome_columns
from superlearner_core.learners.trees import MIN_LEAF, Magnifier, tree_seconds

# scikit-learn's trees and their fitted form together take about 110 bytes a node.
_MOST_NODES = 30_000_000


@dataclass(frozen=True, eq=False)
class Forest:
    # scikit-learn's `tree_` structures.
    trees: Sequence[Any]
    out_of_bag: Floats
    magnify: Magnifier

    def predict(self, x: Floats) -> Floats:
        x = self.magnify(x)
        total: Any = sum(tree.predict(x).reshape(len(x), tree.n_outputs) for tree in self.trees)
        return through_link(total / (len(self.trees) * self.magnify.outcome), "identity")

    def gains(self) -> Floats:
        return self.magnify.gains(self.trees)

    def form(self) -> Trees:
        values = [tree.value[:, :, 0] / len(self.trees) for tree in self.trees]
        return remove_disabled_splits(self.magnify.form(self.trees, values))[0]


def fit_forest(training: Training, values: Values) -> Fitted:
    return _fit(training, values, _mtry(training.shape, values), "best")


def fit_extra_trees(training: Training, values: Values) -> Fitted:
    return _fit(training, values, _mtry(training.shape, values), "random")


def fit_bagged_trees(training: Training, values: Values) -> Fitted:
    return _fit(training, values, training.shape.columns, "best")


def grow_forest(
    training: Training, trees: int, mtry: int, min_leaf: int, subsample: float = 1.0, splitter: str = "best"
) -> Forest:
    """Regression trees on 0/1 columns split as Gini trees do, and their leaves are class shares."""
    import sklearn
    from sklearn.tree import DecisionTreeRegressor

    magnify = Magnifier(training)
    by_row, outcome = magnify(training.x), outcome_columns(training) * magnify.outcome
    by_column = np.asfortranarray(by_row)
    # scikit-learn takes the legacy generator, and would build one for every tree from a plain seed.
    random = np.random.RandomState(training.seed)
    model = DecisionTreeRegressor(
        splitter=splitter, max_features=mtry, min_samples_leaf=min_leaf, random_state=random
    )

    # With one row for each patient, scikit-learn's own limit suffices: it counts the distinct rows of a bag.
    min_patients = min(min_leaf, MIN_LEAF_PATIENTS) if training.rows_per_patient > 1 else 1

    def fit_tree(weights: Floats) -> Any:
        tree = model.fit(by_column, outcome, weights, check_input=False).tree_
        if min_patients > 1:
            enforce_sklearn_leaf_size(tree, by_row, outcome, weights, training.patients, min_patients)
        return tree

    with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
        grown, out_of_bag = bag(
            training,
            trees,
            subsample,
            fit=fit_tree,
            predict=lambda tree, rows: tree.predict(by_row.take(rows, axis=0)),
            otherwise=training.weights @ outcome / len(outcome),
        )
    return Forest(grown, out_of_bag / magnify.outcome, magnify)


def default_mtry(shape: Shape) -> int:
    return max(1, int(np.sqrt(shape.columns)) if shape.classes else shape.columns // 3)


def _fit(training: Training, values: Values, mtry: int, splitter: str) -> Fitted:
    forest = grow_forest(training, values["trees"], mtry, values["min_leaf"], values["subsample"], splitter)
    return Fitted(lambda x: forest.predict(x)[None], lambda: [forest.form()], forest.out_of_bag[None])


def _mtry(shape: Shape, values: Values) -> int:
    return int(min(values.get("mtry", shape.columns) or default_mtry(shape), shape.columns))


def _mtry_grid(shape: Shape) -> list[int]:
    return sorted({int(np.clip(default_mtry(shape) * factor, 1, shape.columns)) for factor in (0.5, 1, 2, 4)})


def _rows_in_bag(shape: Shape, values: Values) -> float:
    return float(shape.rows * (1 - np.exp(-values["subsample"])))


def _seconds(shape: Shape, values: Values, sorting: float = 1.0) -> float:
    rows = _rows_in_bag(shape, values)
    depth = np.log2(2 + rows / values["min_leaf"])
    growing = tree_seconds(rows * sorting, _mtry(shape, values), depth)
    return float(values["trees"] * (growing + 1e-7 * shape.rows))


def _objection(shape: Shape, values: Values) -> str | None:
    # Pure nodes are not split, so trees of classes stay smaller.
    leaves = _rows_in_bag(shape, values) / max(values["min_leaf"] * 1.3, 3 if shape.classes else 1)
    if 2 * leaves * values["trees"] * (1 + shape.outputs / 5) > _MOST_NODES:
        return "its trees would not fit in memory. Use fewer trees, larger leaves or a smaller subsample"
    return None


_TREES = Parameter("trees", "Trees", "More are steadier and slower.", 500, 10, 10_000, grid=(100, 500))
_MTRY = Parameter(
    "mtry",
    "Predictors tried at each split (mtry)",
    "Left alone, the square root of their number, or a third of it for a continuous outcome.",
    low=1,
    high=20_000,
    grid=_mtry_grid,
)
_SUBSAMPLE = Parameter(
    "subsample",
    "Subsample",
    "How many patients each tree draws, with replacement, as a share of them all.",
    1.0,
    0.01,
    1.0,
    grid=(0.25, 0.5, 1.0),
)

LEARNERS = (
    Learner(
        "bagged_trees",
        "Bagged trees",
        "Trees",
        "Averages trees grown on resamples of the patients; useful when a few predictors among many matter.",
        fit_bagged_trees,
        _seconds,
        (replace(_TREES, default=100), MIN_LEAF, _SUBSAMPLE),
        bagged=True,
        objection=_objection,
    ),
    Learner(
        "forest",
        "Random forest",
        "Trees",
        "Averages many trees; finds thresholds and interactions unaided, and needs little tuning.",
        fit_forest,
        _seconds,
        (_TREES, _MTRY, MIN_LEAF, _SUBSAMPLE),
        bagged=True,
        objection=_objection,
    ),
    Learner(
        "extra_trees",
        "Extra trees",
        "Trees",
        "A forest that cuts at random places; smoother than a random forest, so it suits gradual effects.",
        fit_extra_trees,
        lambda shape, values: _seconds(shape, values, sorting=0.3),
        # A random cut that would leave too small a leaf ends the branch, so larger leaves underfit.
        (_TREES, _MTRY, replace(MIN_LEAF, default=2), _SUBSAMPLE),
        bagged=True,
        objection=_objection,
    ),
)
