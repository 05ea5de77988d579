"""Fitted forms: a final model as plain arrays, so that saving it needs no pickle.

Every form is a frozen dataclass whose fields are arrays, numbers, words, other forms or
tuples of forms.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import expit, softmax

from superlearner_core.arrays import Bools, Floats, Ints, in_blocks

# "logistic" gives probabilities that sum to 1 over the outputs; "sigmoid" squashes each on its own.
Link = Literal["identity", "logistic", "sigmoid"]
# A column, a knot, and what is taken: the distance ABOVE or BELOW the knot (else 0), the WHOLE
# difference, or a STEP from 0 to 1.
Factor = tuple[int, float, int]
WHOLE, ABOVE, BELOW, STEP, _ONE = range(5)
# Few enough that the trees being walked stay in the processor's cache.
_WALKS_AT_ONCE = 40_000


class Form(ABC):
    @abstractmethod
    def predict(self, x: Floats) -> Floats:
        """One value per row, or with more than two classes one per row and class."""


def through_link(scores: Floats, link: Link) -> Floats:
    """Scores, rows by outputs, as predictions."""
    if scores.shape[1] == 1:
        return scores[:, 0] if link == "identity" else expit(scores[:, 0])
    return scores if link == "identity" else expit(scores) if link == "sigmoid" else softmax(scores, axis=1)


@dataclass(frozen=True, eq=False)
class Linear(Form):
    # Columns by outputs, and one intercept per output.
    coefficients: Floats
    intercepts: Floats
    link: Link

    def predict(self, x: Floats) -> Floats:
        return through_link(x @ self.coefficients + self.intercepts, self.link)


@dataclass(frozen=True, eq=False)
class Terms(Form):
    """New columns, each a product of factors, for the next form in a chain."""

    # Terms by factors.
    column: Ints
    knot: Floats
    kind: Ints
    # Values are first held within these, so that a curve is flat beyond the data that shaped it.
    lowest: Floats
    highest: Floats
    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, terms: Sequence[Sequence[Factor]], within: Floats | None = None) -> Terms:
        most = max(map(len, terms))
        column, knot, kind = np.array([[*t, *[(0, 0.0, _ONE)] * (most - len(t))] for t in terms]).transpose(
            2, 0, 1
        )
        widest = np.full(1, np.finfo(float).max)
        lowest, highest = (-widest, widest) if within is None else (within.min(axis=0), within.max(axis=0))
        return cls(column.astype(int), knot, kind.astype(int), lowest, highest, np.zeros(1), np.ones(1))

    def keeping(self, kept: Bools) -> Terms:
        return replace(self, column=self.column[kept], knot=self.knot[kept], kind=self.kind[kept])

    def predict(self, x: Floats) -> Floats:
        by_column = np.ascontiguousarray(np.clip(x, self.lowest, self.highest).T)
        made = np.ones((len(self.column), len(x)))
        for column, knot, kind in zip(self.column.T, self.knot.T, self.kind.T, strict=True):
            for each in np.unique(kind[kind != _ONE]):
                at = np.flatnonzero(kind == each)
                past = by_column[column[at]] - knot[at, None]
                if each != WHOLE:
                    past = past > 0 if each == STEP else np.maximum(past if each == ABOVE else -past, 0)
                made[at] *= past
        return (made.T - self.centre) / self.scale


@dataclass(frozen=True, eq=False)
class Chain(Form):
    """Each form's output is the next one's columns: terms and their regression, or a network's layers."""

    forms: tuple[Form, ...]

    def predict(self, x: Floats) -> Floats:
        predicted = []
        # The columns in between may be thousands.
        for block in in_blocks(x, 1_000):
            for form in self.forms:
                block = form.predict(block if block.ndim == 2 else block[:, None])
            predicted.append(block)
        return np.concatenate(predicted)


@dataclass(frozen=True, eq=False)
class Trees(Form):
    """The sum of the leaves that a row reaches. All the trees' nodes lie in one set of arrays."""

    roots: Ints
    # A row goes left if its value in `column` is at most `threshold`. A leaf has column -1.
    column: Ints
    threshold: Floats
    left: Ints
    right: Ints
    # Nodes by outputs.
    value: Floats
    link: Link
    # Per column, the fall in training loss from all the splits on it.
    gains: Floats
    # scikit-learn rounds its input to single precision before it compares.
    single_precision: bool = False

    def predict(self, x: Floats) -> Floats:
        blocks = in_blocks(x, len(self.roots) * self.value.shape[1])
        sums = [self.value.take(self.leaves(block), axis=0).sum(axis=1) for block in blocks]
        return through_link(np.concatenate(sums), self.link)

    def leaves(self, x: Floats) -> Ints:
        """The leaf that each row reaches in each tree."""
        x = np.ascontiguousarray(x, np.float32 if self.single_precision else float)
        groups = np.array_split(self.roots, 1 + len(x) * len(self.roots) // _WALKS_AT_ONCE)
        return np.concatenate([self._walk(x, roots) for roots in groups]).T

    def _walk(self, x: Floats, roots: Ints) -> Ints:
        """Every row down each of these trees, a level at a time: trees by rows."""
        reached = np.repeat(roots, len(x)).astype(np.intp)
        at, walks = reached, np.arange(len(reached))
        starts = walks % len(x) * x.shape[1]
        while len(at):
            column = self.column.take(at)
            if column.min() < 0:
                reached[walks], moving = at, np.flatnonzero(column >= 0)
                at, walks, starts, column = at[moving], walks[moving], starts[moving], column[moving]
            goes_left, right = x.take(starts + column) <= self.threshold.take(at), self.right.take(at)
            # Arithmetic, because `where` would branch on a coin toss.
            at = (right + goes_left * (self.left.take(at) - right)).astype(np.intp)
        return reached.reshape(len(roots), len(x))


@dataclass(frozen=True, eq=False)
class ModelTrees(Form):
    """Trees whose leaves each add a small regression to their value."""

    trees: Trees
    # Nodes by terms, and nodes by terms by outputs. A term that is not used has slope 0.
    column: Ints
    slope: Floats

    def predict(self, x: Floats) -> Floats:
        scores = []
        for block in in_blocks(x, len(self.trees.roots) * self.slope[0].size):
            leaves = self.trees.leaves(block)
            taken = block[np.arange(len(block))[:, None, None], self.column[leaves]]
            lines = np.einsum("rtc,rtco->ro", taken, self.slope[leaves])
            scores.append(self.trees.value[leaves].sum(axis=1) + lines)
        return through_link(np.concatenate(scores), self.trees.link)


@dataclass(frozen=True, eq=False)
class Neighbours(Form):
    """The weighted mean outcome of the `k` nearest training rows."""

    rows: Floats
    outcomes: Floats
    weights: Floats
    k: int

    def predict(self, x: Floats) -> Floats:
        return self.average(nearest_rows(self.rows, x, self.k))

    def average(self, nearest: Ints) -> Floats:
        weights = self.weights[nearest[:, : self.k]]
        shares = weights / weights.sum(axis=1, keepdims=True)
        return np.einsum("rk,rk...->r...", shares, self.outcomes[nearest[:, : self.k]])


def nearest_rows(rows: Floats, x: Floats, k: int) -> Ints:
    """For each row of `x`, its `k` nearest `rows`, nearest first; of equally near rows, the earlier."""
    from scipy.spatial.distance import cdist

    found = []
    for block in in_blocks(x, len(rows)):
        # Rounded, so that a tie does not hang on the last digit of a sum.
        distance = cdist(block, rows, "sqeuclidean").astype(np.float32)
        # A positive float's bits sort as the float does, so one integer holds distance, then position.
        keys = distance.view(np.int32).astype(np.int64) << 32 | np.arange(len(rows))
        found.append(np.sort(np.partition(keys, k - 1, axis=1)[:, :k], axis=1) & 0xFFFFFFFF)
    return np.concatenate(found)


@dataclass(frozen=True, eq=False)
class Kernel(Form):
    """A weighted sum of each row's similarity to the support vectors."""

    vectors: Floats
    # Support vectors by outputs.
    coefficients: Floats
    intercepts: Floats
    kernel: Literal["linear", "polynomial", "radial"]
    gamma: float
    degree: int

    def predict(self, x: Floats) -> Floats:
        sums = [self._similarity(block) @ self.coefficients for block in in_blocks(x, len(self.vectors))]
        return through_link(np.concatenate(sums) + self.intercepts, "identity")

    def _similarity(self, x: Floats) -> Floats:
        products = x @ self.vectors.T
        if self.kernel == "radial":
            return np.exp(self.gamma * (2 * products - (x**2).sum(1)[:, None] - (self.vectors**2).sum(1)))
        return products if self.kernel == "linear" else (self.gamma * products + 1) ** self.degree
