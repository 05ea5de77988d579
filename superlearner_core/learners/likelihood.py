"""Reweighted least squares: the loop that turns a least-squares solver into a logistic regression.

A path of penalties or a search of subsets needs thousands of fits that each start next to their answer.
An estimator's checks of its input would take ten times as long as such a fit.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.learners.declaration import Training
from superlearner_core.learners.forms import Linear, Link, through_link
from superlearner_core.learners.regression import MOST_FOR_NEWTON, outcome_columns, unfitted_logistic

# A Newton step squares the error, so one that gains this share of the objective leaves almost none.
SETTLED = 1e-3
_MOST_STEPS, _MOST_HALVINGS = 50, 12


def settled_on_path(steps: int) -> float:
    """On a long path each fit starts next to its answer. Lone fits start far off, and can afford more."""
    return SETTLED if steps >= 10 else 1e-6


class Likelihood:
    """A regression on its way to an optimum. Coefficients are columns by outputs, the intercepts first.

    `loss` is half the deviance: the negative log-likelihood, or half the sum of squares.
    """

    def __init__(self, training: Training) -> None:
        self.training, self.outcome = training, outcome_columns(training)
        self.link: Link = "logistic" if training.classes else "identity"
        self.design = np.ones((len(training.y), 1 + training.x.shape[1]), order="F")
        self.design[:, 1:] = training.x
        mean = training.weights @ self.outcome / training.weights.sum()
        start = np.zeros((self.design.shape[1], len(mean)))
        start[0] = np.log(mean / (1 - mean if len(mean) == 1 else 1)) if training.classes else mean
        self.move_to(start)
        self.null_loss = self.loss

    def move_to(self, coefficients: Floats) -> None:
        self.coefficients, self.scores = coefficients, self.design @ coefficients
        self.fitted = through_link(self.scores, self.link).reshape(self.scores.shape)
        self.residuals = self.outcome - self.fitted
        if not self.training.classes:
            losses = self.residuals[:, 0] ** 2 / 2
        else:
            missed = np.abs(self.residuals).max(axis=1)
            losses = -np.log(np.maximum(1 - missed, 1e-300))
        self.loss = float(self.training.weights @ losses)

    def slope(self) -> Floats:
        """How fast the loss falls as each coefficient rises."""
        return self.design.T @ (self.training.weights[:, None] * self.residuals)

    def curvature(self, columns: Ints | slice = slice(None)) -> Floats:
        """The loss's second derivatives, in the order of `coefficients[columns].ravel()`."""
        design, outputs = self.design[:, columns], self.outcome.shape[1]
        matrix = np.empty((design.shape[1] * outputs,) * 2)
        for one, other in combinations_with_replacement(range(outputs), 2):
            weights = self.training.weights
            if self.training.classes:
                weights = weights * self.fitted[:, one] * np.abs((one == other) - self.fitted[:, other])
            rooted = design * np.sqrt(weights)[:, None]
            block = rooted.T @ rooted if one == other else -(rooted.T @ rooted)
            matrix[one::outputs, other::outputs] = matrix[other::outputs, one::outputs] = block
        # Collinear columns make it singular. This damps the steps a little and does not move the optimum.
        matrix.flat[:: len(matrix) + 1] += 1e-9 * len(design)
        return matrix

    def descend(
        self, propose: Callable[[], Floats], price: Callable[[Floats], float], settled: float = SETTLED
    ) -> None:
        """Follow the proposals, shortened where they overshoot, until loss plus price stops falling."""
        after = self.loss + price(self.coefficients)
        for _ in range(_MOST_STEPS):
            before, start, target = after, self.coefficients, propose()
            for _ in range(_MOST_HALVINGS):
                self.move_to(target)
                if (after := self.loss + price(target)) <= before * (1 + 1e-6):
                    break
                target = (start + target) / 2
            if before - after <= settled * before:
                return

    def shrink(self, precision: Floats, settled: float = SETTLED) -> None:
        """Go to the ridge solution, where a coefficient costs half its square times `precision`."""
        outputs = self.outcome.shape[1]
        if self.training.classes and len(precision) * outputs > MOST_FOR_NEWTON:
            return self._shrink_wide(precision)
        prior = np.concatenate([[0.0], precision])[:, None]

        def propose() -> Floats:
            matrix, slope = self.curvature(), self.slope() - prior * self.coefficients
            matrix.flat[:: len(matrix) + 1] += np.repeat(prior, outputs)
            return self.coefficients + np.linalg.solve(matrix, slope.ravel()).reshape(slope.shape)

        # Least squares is solved by its first step.
        settled = settled if self.training.classes else 1.0
        return self.descend(propose, lambda coefficients: (prior * coefficients**2).sum() / 2, settled)

    def form(self) -> Linear:
        return Linear(self.coefficients[1:], self.coefficients[0], self.link)

    def _shrink_wide(self, precision: Floats) -> None:
        # One precision serves all columns once they are rescaled.
        scale = np.sqrt(precision.min() / precision)
        model = unfitted_logistic(1 / float(precision.min()), tol=1e-5, max_iter=200, warm_start=True)
        model.coef_, model.intercept_ = self.coefficients[1:].T / scale, self.coefficients[0].copy()
        model.fit(self.training.x * scale, self.training.y, self.training.weights)
        self.move_to(np.vstack([model.intercept_, (model.coef_ * scale).T]))
