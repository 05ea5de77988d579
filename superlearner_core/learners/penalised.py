"""Penalised regression, with glmnet's objective. One fit gives the whole path of penalties."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.learners.declaration import Fitted, Learner, Parameter, Shape, Training, Values
from superlearner_core.learners.forms import Linear
from superlearner_core.learners.likelihood import Likelihood, settled_on_path
from superlearner_core.learners.regression import MOST_FOR_NEWTON

# glmnet's path also ends when all but this share of the deviance is explained.
_SATURATED = 1e-3
# With more coefficients than this, a step takes only the columns that are in the model or close to it.
_FEW = 40
# The curvature is within a tenth of its old value until some row's log odds have moved this far.
_STALE = 0.1


def fit_lasso(training: Training, values: Values) -> Fitted:
    return Fitted.of_forms(penalty_path(training, values["penalty"], l1_share=1.0))


def fit_elastic_net(training: Training, values: Values) -> Fitted:
    return Fitted.of_forms(penalty_path(training, values["penalty"], values["mixing"]))


def fit_ridge(training: Training, values: Values) -> Fitted:
    x = training.x
    if x.shape[1] <= len(x):
        return Fitted.of_forms(ridge_path(training, values["penalty"], np.zeros(x.shape[1])))
    # The answer lies in the span of the rows, so a wide table is solved in fewer, rotated columns.
    squares, axes = np.linalg.eigh(x @ x.T)
    kept = squares > 1e-10 * squares[-1]
    axes, lengths = axes[:, kept], np.sqrt(squares[kept])
    rotated = ridge_path(replace(training, x=axes * lengths), values["penalty"], np.zeros(len(lengths)))
    back = axes / lengths
    return Fitted.of_forms([replace(f, coefficients=x.T @ (back @ f.coefficients)) for f in rotated])


def ridge_path(training: Training, penalties: Sequence[float], roughness: Floats) -> list[Linear]:
    """Ridge regressions at falling penalties, on top of a fixed penalty for each column."""
    likelihood, path = Likelihood(training), []
    for penalty in penalties:
        likelihood.shrink(len(training.y) * (penalty + roughness), settled_on_path(len(penalties)))
        path.append(likelihood.form())
    return path


def penalty_path(training: Training, fractions: Sequence[float] | Floats, l1_share: float) -> list[Linear]:
    """Elastic nets on standardised columns, at falling fractions of the penalty that zeroes them all."""
    import sklearn

    net, path = _Net(training), []
    largest = np.abs(net.slope()[1:]).max()
    # The ridge part is relative to a standardised outcome, so that the outcome's unit does not matter.
    spread = 1.0 if training.classes else np.sqrt(2 * net.null_loss / len(training.y))
    with sklearn.config_context(skip_parameter_validation=True):
        for fraction in fractions:
            if fraction < 1 and largest > 0 and net.loss > _SATURATED * net.null_loss:
                l1 = fraction * largest
                net.penalise(
                    float(l1), float(l1 * (1 / l1_share - 1) / spread), settled_on_path(len(fractions))
                )
            path.append(net.form())
    return path


class _Net(Likelihood):
    """Each step hands scikit-learn a least-squares problem with only as many rows as coefficients."""

    _factored: tuple[Ints, Floats, Floats] | None = None

    def penalise(self, l1: float, l2: float, settled: float) -> None:
        def price(coefficients: Floats) -> float:
            slopes = coefficients[1:].ravel()
            return float(l1 * np.abs(slopes).sum() + l2 * (slopes @ slopes) / 2)

        self.descend(lambda: self._step(l1, l2), price, settled)

    def _step(self, l1: float, l2: float) -> Floats:
        from scipy.linalg.blas import dtrsv
        from sklearn.linear_model import enet_path

        slope, outputs = self.slope(), self.outcome.shape[1]
        columns = np.arange(len(slope))
        if slope.size > _FEW:
            near = self.coefficients.any(axis=1) | (np.abs(slope).max(axis=1) > 0.8 * l1)
            columns = np.flatnonzero(near | (columns == 0))
        if len(columns) == 1:
            return self.coefficients
        # With curvature R'R, the loss near here is half the squared length of `response - R b`.
        factor, start = self._factor(columns), self.coefficients[columns].ravel()
        response = factor @ start + dtrsv(factor, slope[columns].ravel(), trans=1)
        # R is triangular and the intercepts come first, so they can zero their own rows afterwards.
        slopes = enet_path(
            np.asfortranarray(factor[outputs:, outputs:]),
            response[outputs:],
            l1_ratio=l1 / (l1 + l2),
            alphas=np.array([(l1 + l2) / (len(start) - outputs)]),
            coef_init=start[outputs:],
            precompute=False,
            check_input=False,
            tol=1e-5,
            max_iter=200,
        )[1][:, 0]
        left_over = response[:outputs] - factor[:outputs, outputs:] @ slopes
        target = np.zeros(slope.shape)
        target[0] = dtrsv(factor[:outputs, :outputs], left_over)
        target[columns[1:]] = slopes.reshape(-1, outputs)
        return target

    def _factor(self, columns: Ints) -> Floats:
        if self._factored:
            old_columns, scores, factor = self._factored
            fresh = not self.training.classes or np.abs(self.scores - scores).max() < _STALE
            if fresh and np.array_equal(columns, old_columns):
                return factor
        everything = len(columns) == self.design.shape[1]
        factor = np.linalg.cholesky(self.curvature() if everything else self.curvature(columns)).T
        self._factored = columns, self.scores, factor
        return factor


def falling(largest: float, smallest: float, count: int) -> list[float]:
    return [float(f"{value:.3g}") for value in np.geomspace(largest, smallest, count)]


def lasso_seconds(shape: Shape, values: Values) -> float:
    width = min(shape.columns, shape.rows / 2) * shape.outputs
    step = 2.5e-4 + shape.rows * (4e-8 + 2e-9 * shape.columns) * shape.outputs
    return 0.001 + (2 + len(values["penalty"])) * (step + width**2 * (2e-7 + 5e-11 * shape.rows))


def ridge_seconds(shape: Shape, values: Values) -> float:
    width = min(shape.columns, shape.rows) * shape.outputs
    step = 1.5e-4 + shape.rows * (5e-8 + width * (4e-9 + 1e-10 * min(width, MOST_FOR_NEWTON)))
    return 0.001 + (2 + len(values["penalty"])) * step + shape.rows * shape.columns * (3e-8 + 5e-11 * width)


LASSO_PENALTY = Parameter(
    "penalty",
    "Penalty",
    "As a fraction of the penalty that removes every predictor. Smaller keeps more of them.",
    low=1e-5,
    high=1.0,
    grid=lambda shape: falling(1, 0.001 if shape.rows > 2 * shape.columns else 0.01, 30),
    tuned=True,
    path=True,
    larger_is_simpler=True,
)
RIDGE_PENALTY = Parameter(
    "penalty",
    "Penalty",
    "The price of the squared standardised effects, per row. Larger shrinks them more.",
    low=1e-8,
    high=10_000.0,
    grid=lambda shape: falling(max(3, shape.columns / 10), 0.3 / shape.rows, 16),
    tuned=True,
    path=True,
    larger_is_simpler=True,
)
MIXING = Parameter(
    "mixing",
    "Share of lasso",
    "1 is the lasso, and near 0 is ridge regression. glmnet calls it alpha.",
    0.5,
    0.01,
    1.0,
    grid=(0.9, 0.5, 0.1),
    larger_is_simpler=True,
)

LEARNERS = (
    Learner(
        "ridge",
        "Ridge regression",
        "Regression",
        "Regression that shrinks every effect a little; useful when many predictors each add something.",
        fit_ridge,
        ridge_seconds,
        (RIDGE_PENALTY,),
        scaled=True,
    ),
    Learner(
        "lasso",
        "Lasso",
        "Regression",
        "Regression that shrinks weak effects to zero; useful when there are many predictors for the events.",
        fit_lasso,
        lasso_seconds,
        (LASSO_PENALTY,),
        scaled=True,
    ),
    Learner(
        "elastic_net",
        "Elastic net",
        "Regression",
        "Between ridge and lasso: drops weak predictors, but keeps related ones together.",
        fit_elastic_net,
        lasso_seconds,
        (
            LASSO_PENALTY,
            MIXING,
        ),
        scaled=True,
    ),
)
