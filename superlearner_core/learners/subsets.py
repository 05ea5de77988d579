"""A search among subsets of the predictors. A category's columns enter and leave together.

Subsets are ranked by a quadratic approximation of the deviance, which is exact for a continuous outcome,
so that only the leaders need be fitted in full.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.learners.declaration import Training
from superlearner_core.learners.forms import Linear
from superlearner_core.learners.likelihood import Likelihood
from superlearner_core.learners.regression import SEPARATED

Subset = frozenset[int]


@dataclass(frozen=True, eq=False)
class SubsetModel:
    subset: Subset
    deviance: float
    form: Linear
    notes: tuple[str, ...]


class SubsetSearch:
    def __init__(self, training: Training) -> None:
        self.training, self.full = training, Likelihood(training)
        groups = [np.flatnonzero(training.sources == source) for source in np.unique(training.sources)]
        # The widest first, while `every_subset` has few subsets to carry them for.
        self.groups = sorted(groups, key=len, reverse=True)
        self.fit = cache(self._fit)

    def fit_all(self, codes: Ints) -> list[SubsetModel]:
        """The subsets whose groups are the set bits of `codes`."""
        return [self.fit(frozenset(g for g in range(len(self.groups)) if code >> g & 1)) for code in codes]

    def neighbours(self, model: SubsetModel, add: bool, drop: bool) -> dict[Subset, float]:
        """The rough deviances one move away, from the score test to add and the Wald test to drop."""
        self.full.move_to(np.vstack([model.form.intercepts, model.form.coefficients]))
        curvature, slope = self.full.curvature(), self.full.slope()[:, 0]
        inside = np.r_[0, self._columns(model.subset) + 1]
        covariance = np.linalg.inv(curvature[np.ix_(inside, inside)])
        unexplained = curvature - curvature[:, inside] @ covariance @ curvature[inside]
        moves = {}
        for group, columns in enumerate(self.groups):
            if group in model.subset and drop:
                at, effects = np.searchsorted(inside, columns + 1), model.form.coefficients[columns, 0]
                moves[model.subset - {group}] = effects @ np.linalg.solve(covariance[at][:, at], effects)
            # A model needs two rows for each coefficient, or it would end by fitting them all exactly.
            elif (
                group not in model.subset and add and 2 * (len(inside) + len(columns)) <= len(self.training.y)
            ):
                at = columns + 1
                moves[model.subset | {group}] = -slope[at] @ np.linalg.solve(
                    unexplained[at][:, at], slope[at]
                )
        return {subset: float(self._deviance(2 * self.full.loss + move)) for subset, move in moves.items()}

    def every_subset(self) -> Floats:
        """The rough deviance of every subset, at the index whose set bits are its groups."""
        # A weak prior keeps the approximation's centre finite where the full model separates the outcomes.
        self.full.shrink(np.full(self.training.x.shape[1], 0.1 if self.training.classes else 0.0))
        order = np.r_[0, np.concatenate(self.groups) + 1]
        curvature, centre = self.full.curvature(order), self.full.coefficients[order, 0]
        slope = self.full.slope()[order, 0]
        products = curvature @ centre + slope
        at_zero = 2 * self.full.loss + centre @ (products + slope)
        tables = _swept(np.block([[curvature, products[:, None]], [products, at_zero]])[None])
        # Each group doubles the subsets: those without it, then those that have been adjusted for it.
        for columns in self.groups:
            taken = tables
            for _ in columns:
                taken = _swept(taken)
            tables = np.concatenate([tables[:, len(columns) :, len(columns) :], taken])
        return self._deviance(tables[:, 0, 0])

    def _fit(self, subset: Subset) -> SubsetModel:
        columns = self._columns(subset)
        training = replace(self.training, x=self.training.x[:, columns])
        likelihood = Likelihood(training)
        likelihood.shrink(np.full(len(columns), 1e-6), settled=1e-5)
        deviance = float(self._deviance(2 * likelihood.loss))
        if separated := training.classes and np.abs(likelihood.residuals).max() < 0.5:
            likelihood = Likelihood(training)
            likelihood.shrink(np.ones(len(columns)))
        coefficients = np.zeros((self.training.x.shape[1], 1))
        coefficients[columns] = likelihood.coefficients[1:]
        form = replace(likelihood.form(), coefficients=coefficients)
        return SubsetModel(subset, deviance, form, (SEPARATED,) if separated else ())

    def _columns(self, subset: Iterable[int]) -> Ints:
        return np.array(sorted(column for group in subset for column in self.groups[group]), int)

    def _deviance(self, twice_loss: Floats | float) -> Floats:
        """For a number, with the variance estimated; the floor makes all exact fits equally good."""
        if self.training.classes:
            return np.asarray(twice_loss)
        return len(self.training.y) * np.log(np.maximum(twice_loss, 1e-10 * self.full.null_loss))


def _swept(tables: Floats) -> Floats:
    """Tables of cross-products, without their first column and adjusted for it."""
    return tables[:, 1:, 1:] - tables[:, 1:, :1] * (tables[:, :1, 1:] / tables[:, :1, :1])
