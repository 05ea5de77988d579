"""scikit-learn's trees as plain arrays, and the learners that are a single tree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.learners.declaration import Fitted, Learner, Parameter, Shape, Training, Values
from superlearner_core.learners.forms import Trees, through_link
from superlearner_core.learners.penalised import falling
from superlearner_core.learners.regression import outcome_columns


class Magnifier:
    """scikit-learn takes values within 1e-7 of each other as equal, which a small unit must not make them.

    Small columns and outcomes are multiplied by a power of two, which is exact, and so is undoing it.
    """

    def __init__(self, training: Training) -> None:
        self.columns, self.outcome = self._power(training.x), float(self._power(training.y))

    def __call__(self, x: Floats) -> Floats:
        return np.ascontiguousarray(x * self.columns, np.float32)

    def form(self, trees: Sequence[Any], values: Sequence[Floats]) -> Trees:
        """The sum of scikit-learn's `tree_` structures, with these values at their nodes."""
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
        offsets = np.repeat(roots, sizes)

        def joined(name: str) -> Any:
            return np.concatenate([getattr(tree, name) for tree in trees])

        column = np.maximum(joined("feature"), -1).astype(np.int32)
        return Trees(
            roots,
            column,
            threshold=joined("threshold") / self.columns[column],
            left=joined("children_left").astype(np.int32) + offsets,
            right=joined("children_right").astype(np.int32) + offsets,
            value=np.concatenate(values) / self.outcome,
            link="identity",
            gains=self.gains(trees),
            single_precision=True,
        )

    def gains(self, trees: Sequence[Any]) -> Floats:
        gains = [tree.compute_feature_importances(normalize=False) for tree in trees]
        return np.mean(gains, axis=0) / self.outcome**2

    @staticmethod
    def _power(values: Floats) -> Floats:
        return 2.0 ** np.maximum(0, 1 - np.frexp(np.ptp(values, axis=0))[1])


def fit_tree(training: Training, values: Values) -> Fitted:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    magnify = Magnifier(training)
    options = {"max_depth": values["depth"], "min_samples_leaf": values["min_leaf"]}
    model = (
        DecisionTreeClassifier(criterion=values["split"], random_state=training.seed, **options)
        if training.classes
        else DecisionTreeRegressor(random_state=training.seed, **options)
    )
    tree = model.fit(magnify(training.x), training.y * magnify.outcome, training.weights).tree_
    value = tree.value[:, 0, 1:] if training.classes == 2 else tree.value[:, 0]
    cost = tree.impurity * tree.weighted_n_node_samples
    stops = _pruned(tree, cost, cost[0] * np.array(values["complexity"]))

    def predict(x: Floats) -> Floats:
        leaves = model.apply(magnify(x))
        return np.stack([through_link(value[stop[leaves]] / magnify.outcome, "identity") for stop in stops])

    def forms() -> list[Trees]:
        whole = magnify.form([tree], [value])
        return [_cut(whole, stop, cost / training.weights.sum() / magnify.outcome**2) for stop in stops]

    return Fitted(predict, forms)


def fit_one_rule(training: Training, values: Values) -> Fitted:
    """A small tree for each predictor alone; the one with the least squared error is kept."""
    import sklearn
    from sklearn.tree import DecisionTreeRegressor

    magnify = Magnifier(training)
    x, outcome = magnify(training.x), outcome_columns(training) * magnify.outcome

    def rule(source: int) -> tuple[Ints, Any]:
        columns = np.flatnonzero(training.sources == source)
        model = DecisionTreeRegressor(
            max_leaf_nodes=values["groups"], min_samples_leaf=values["min_leaf"], random_state=training.seed
        )
        return columns, model.fit(x[:, columns], outcome, training.weights, check_input=False)

    with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
        rules = map(rule, np.unique(training.sources).tolist())
        columns, model = max(rules, key=lambda found: magnify.gains([found[1].tree_]).sum())

    def form() -> Trees:
        own = Magnifier(replace(training, x=training.x[:, columns]))
        alone, gains = own.form([model.tree_], [model.tree_.value[:, :, 0]]), np.zeros(x.shape[1])
        gains[columns] = alone.gains
        return replace(alone, column=np.where(alone.column < 0, -1, columns[alone.column]), gains=gains)

    return Fitted.single(lambda new: model.predict(magnify(new)[:, columns]) / magnify.outcome, form)


def _pruned(tree: Any, cost: Floats, prices: Floats) -> Ints:
    """For each price of a leaf, the node at which the way to each node now ends (Breiman's pruning)."""
    left, right = tree.children_left, tree.children_right
    generations, nodes = [], np.zeros(1, int)
    while len(nodes := nodes[left[nodes] >= 0]):
        generations.append(nodes)
        nodes = np.concatenate([left[nodes], right[nodes]])
    least = cost + prices[:, None]
    ends: Bools = np.ones(least.shape, bool)
    for parents in reversed(generations):
        below = least[:, left[parents]] + least[:, right[parents]]
        ends[:, parents] = least[:, parents] <= below
        least[:, parents] = np.minimum(least[:, parents], below)
    stops = np.tile(np.arange(len(cost)), (len(prices), 1))
    for parents in generations:
        for children in (left[parents], right[parents]):
            stops[:, children] = np.where(ends[:, parents], stops[:, parents], children)
            ends[:, children] |= ends[:, parents]
    return stops


def _cut(whole: Trees, stop: Ints, cost: Floats) -> Trees:
    """The tree with only the nodes that pruning left."""
    kept = stop == np.arange(len(stop))
    splits = kept & (whole.column >= 0) & kept[whole.left]
    number = np.cumsum(kept, dtype=np.int32) - 1
    gains = (cost - cost[whole.left] - cost[whole.right])[splits]
    return replace(
        whole,
        column=np.where(splits, whole.column, -1)[kept],
        threshold=np.where(splits, whole.threshold, 0.0)[kept],
        left=np.where(splits, number[whole.left], -1)[kept],
        right=np.where(splits, number[whole.right], -1)[kept],
        value=whole.value[kept],
        gains=np.bincount(whole.column[splits], gains, len(whole.gains)).astype(float),
    )


def tree_seconds(rows: float, columns: int, depth: float) -> float:
    return float(1.5e-4 + 6e-9 * rows * np.log2(2 + rows) * depth * (1 + columns))


def _seconds(shape: Shape, values: Values) -> float:
    depth = min(values["depth"], np.log2(2 + shape.rows / values["min_leaf"]))
    return 0.003 + tree_seconds(shape.rows, shape.columns, depth)


MIN_LEAF = Parameter(
    "min_leaf",
    "Smallest leaf",
    "The fewest rows that a prediction may rest on. Larger leaves give smoother risks.",
    5,
    1,
    10_000,
    grid=(40, 20, 10, 5, 1),
    larger_is_simpler=True,
)

LEARNERS = (
    Learner(
        "tree",
        "Decision tree",
        "Trees",
        "One pruned tree of yes-or-no questions (CART); easy to read, but seldom the most accurate.",
        fit_tree,
        _seconds,
        (
            Parameter(
                "complexity",
                "Pruning",
                "The share of the outcome's impurity that a split must remove to be kept.",
                low=0.0,
                high=1.0,
                grid=lambda shape: falling(0.3, min(0.003, 2 / shape.rows), 20),
                tuned=True,
                path=True,
                larger_is_simpler=True,
            ),
            Parameter(
                "split",
                "Split by",
                "The measure of impurity for classes. A continuous outcome is split by its variance.",
                "gini",
                choices=("gini", "entropy"),
            ),
            Parameter("depth", "Depth", "The most questions in a row.", 10, 1, 30, grid=(2, 3, 5, 10)),
            replace(MIN_LEAF, default=7),
        ),
    ),
    Learner(
        "one_rule",
        "One-predictor rule",
        "Trees",
        "Cuts the single best predictor into a few groups, after OneR; shows how far one test alone gets.",
        fit_one_rule,
        lambda shape, values: 0.002 + shape.columns * tree_seconds(shape.rows, 1, 2),
        (
            Parameter("groups", "Groups", "The most groups that are made.", 4, 2, 20, grid=(2, 3, 4, 6)),
            replace(MIN_LEAF, default=10),
        ),
    ),
)
