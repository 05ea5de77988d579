"""A single tree as nodes, each with the rule that leads to it in the user's words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.data.table import Column
from superlearner_core.ensemble.fitting import Engine, Progress
from superlearner_core.ensemble.results import Results
from superlearner_core.evaluation.equation import plain_number
from superlearner_core.evaluation.refits import readable_tree
from superlearner_core.learners.encoding import MISSING
from superlearner_core.learners.forms import Trees
from superlearner_core.learners.pipeline import FittedLearner


@dataclass(frozen=True, eq=False)
class Node:
    depth: int
    # The position of its parent among the nodes; -1 for the root.
    parent: int
    # The answer that led here from the parent, and all the answers so far, one for each predictor.
    answer: str
    rule: tuple[str, ...]
    rows: int
    # The weighted mean of its rows' outcomes, or each class's share.
    mean: Floats
    # The predictor that it asks about; None for a leaf.
    asks: str | None


@dataclass(frozen=True, eq=False)
class Rules:
    """Parents come before their children."""

    nodes: list[Node]
    # What `mean` is the mean of: one name, or one for each class.
    outcomes: Sequence[str]
    as_shares: bool
    # False if cross-validation would have pruned every question away.
    held_up: bool = True

    @property
    def leaves(self) -> list[Node]:
        return [node for node in self.nodes if node.asks is None]


def outcome_rules(results: Results, name: str | None, engine: Engine, progress: Progress) -> Rules:
    """The rules of the library's tree `name`; with None, of a tree that is fitted only to be read."""
    tree, held_up = (results.model.learners[name], True) if name else readable_tree(results, engine, progress)
    task, outcome, inner = results.task, results.outcome, results.final_inner
    several = outcome.kind == "multiclass"
    y = np.eye(len(outcome.classes))[inner.y.astype(int)] if several else inner.y[:, None]
    nodes = tree_nodes(tree, task.predictors, task.data.x[results.final_rows], y, inner.weights)
    return Rules(nodes, outcome.classes if several else [outcome.label], bool(outcome.classes), held_up)


def tree_nodes(
    tree: FittedLearner, predictors: Sequence[Column], x: Floats, y: Floats, weights: Floats
) -> list[Node]:
    """`y` is rows by outputs."""
    form, encoding, nodes = tree.form, tree.encoding, list[Node]()
    encoded = encoding.transform(x).astype(np.float32)

    def visit(at: int, rows: Ints, parent: int, answer: str, known: Mapping[int, _Answers]) -> None:
        position = form.column[at] if isinstance(form, Trees) else -1
        source = int(encoding.source[position]) if position >= 0 else -1
        depth = nodes[parent].depth + 1 if nodes else 0
        rule = tuple(answers.words(predictors[asked]) for asked, answers in known.items())
        mean = np.average(y[rows], axis=0, weights=weights[rows])
        nodes.append(
            Node(
                depth, parent, answer, rule, len(rows), mean, predictors[source].name if source >= 0 else None
            )
        )
        if isinstance(form, Trees) and position >= 0:
            own, cells, column = len(nodes) - 1, x[:, source], predictors[source]
            left = encoded[:, position] <= np.float64(form.threshold[at])
            on_value = encoding.role[position] != MISSING
            for child, side, below in ((form.left[at], left, True), (form.right[at], ~left, False)):
                answers = known.get(source, _Answers.any_of(column, cells)).narrowed(cells, side)
                if on_value and not column.levels:
                    cut = _round_cut(form.threshold[at], cells[left])
                    answers = replace(answers, up_to=cut) if below else replace(answers, above=cut)
                visit(child, rows[side[rows]], own, answers.words(column), {**known, source: answers})

    visit(0, np.arange(len(x)), -1, "", {})
    return nodes


@dataclass(frozen=True)
class _Answers:
    """The values of one predictor that are still possible. A number's only `level` is 0: being recorded."""

    levels: frozenset[int]
    all_levels: frozenset[int]
    missing: bool
    numeric: bool
    above: float = -math.inf
    up_to: float = math.inf

    @classmethod
    def any_of(cls, column: Column, cells: Floats) -> _Answers:
        levels = _levels(cells, not column.levels)
        return cls(levels, levels, bool(np.isnan(cells).any()), not column.levels)

    def narrowed(self, cells: Floats, side: Bools) -> _Answers:
        missing = self.missing and bool(np.isnan(cells[side]).any())
        return replace(self, levels=self.levels & _levels(cells[side], self.numeric), missing=missing)

    def words(self, column: Column) -> str:
        name, or_missing, others = column.name, " or missing" * self.missing, self.all_levels - self.levels
        bounds = [
            f"{sign} {np.datetime64(math.floor(cut), 'D') if column.type == 'date' else plain_number(cut)}"
            for sign, cut in ((">", self.above), ("≤", self.up_to))
            if math.isfinite(cut)
        ]
        if not self.levels:
            return f"{name} is missing"
        if bounds:
            return f"{name} {' but '.join(bounds)}{or_missing}"
        if not others:
            return f"{name} is recorded"
        if len(self.levels) > max(3, len(others)):
            listed = " or ".join(column.levels[code] for code in sorted(others))
            gaps = ", or is missing" if self.missing else ""
            return f"{name} is any level but {listed}{gaps}"
        return f"{name} is {' or '.join(column.levels[code] for code in sorted(self.levels))}{or_missing}"


def _levels(cells: Floats, numeric: bool) -> frozenset[int]:
    recorded = cells[~np.isnan(cells)]
    return frozenset([0] * bool(len(recorded)) if numeric else np.unique(recorded).astype(int).tolist())


def _round_cut(threshold: float, below: Floats) -> float:
    """The number with the fewest digits that parts the recorded values as `threshold` does."""
    highest = float(np.nanmax(below, initial=-math.inf))
    # The tree compares in single precision, so the highest value on the left may lie just past it.
    if not math.isfinite(highest) or highest >= threshold:
        return max(highest, float(threshold))
    finest = -math.floor(math.log10(threshold - highest))
    cuts = (
        round(math.floor(threshold * 10.0**digits) / 10.0**digits, digits)
        for digits in range(finest - 6, finest + 1)
    )
    return next((cut for cut in cuts if highest <= cut <= threshold), highest)
