"""The variances of a fitted regression's slopes, and why any slope has none."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats
from superlearner_core.learners.declaration import Training
from superlearner_core.learners.encoding import RARE
from superlearner_core.learners.regression import two_valued

COLLINEAR = (
    "A term that can be worked out exactly from others (collinearity) has no effect of its own. "
    "Leave one of them out."
)
ALL_SEPARATED = (
    "The predictors separate the outcomes perfectly, or nearly, so plain regression has no finite answer. "
    "Look for a leak, use fewer predictors, or read the penalised model."
)
SEPARATED = (
    "Where a value goes with one outcome only (separation), the ratio has no finite estimate. "
    "Merge small levels, or read the penalised model."
)
FEW_PATIENTS = f"A robust interval needs at least {RARE} patients on each side of a comparison."


@dataclass(frozen=True, eq=False)
class SlopeVariances:
    """Arrays of terms by outputs. A reason is empty where the variance is valid."""

    variances: Floats
    reasons: np.ndarray
    # Residual degrees of freedom; for the sandwich estimator, one fewer than the patients.
    df: int


def needs_sandwich(training: Training) -> bool:
    """Whether rows have unequal weights or share patients."""
    return bool(np.ptp(training.weights) > 1e-9 or np.bincount(training.patients).max() > 1)


def estimate_variances(training: Training, coefficients: Floats) -> SlopeVariances:
    """`coefficients` has the intercept and the slopes of standardised columns, by outputs."""
    weights, patients, row_count = training.weights, training.patients, len(training.y)
    width, outputs = coefficients.shape
    reasons = np.full((width - 1, outputs), "", object)
    design = np.column_stack([np.ones(row_count), training.x])
    scores, information = _derivatives(training, design, coefficients.ravel(order="F"))
    spreads, directions = np.linalg.eigh(design.T * weights @ design / row_count)
    # The mixes of columns that are constant, which is what collinearity means.
    idle = directions[:, spreads < 1e-8]
    # Pinning the directions that the data leave free changes no other coefficient's variance.
    covariance = np.linalg.pinv(
        information + np.kron(np.eye(outputs), idle @ idle.T) * row_count, hermitian=True
    )
    df = row_count - (width - idle.shape[1]) * outputs
    gradient = scores.sum(axis=0)
    step = covariance @ gradient

    if needs_sandwich(training):
        count = int(patients.max()) + 1
        pulls = pd.DataFrame(scores).groupby(patients).sum().to_numpy() @ covariance
        small_sample = count / max(count - 1, 1) * (row_count - 1) / max(df, 1)
        variances, df = (pulls**2).sum(axis=0) * small_sample, count - 1
        for position in np.flatnonzero(two_valued(training.x)):
            high = training.x[:, position] > training.x[:, position].min()
            if min(len(np.unique(patients[side])) for side in (high, ~high)) < RARE:
                reasons[position] = FEW_PATIENTS
    elif training.classes:
        variances = covariance.diagonal()
    else:
        # The intercept's scores are the residuals.
        variances = covariance.diagonal() * (scores[:, 0] ** 2).sum() / df

    if training.classes:
        # At a finite optimum a further Newton step goes nowhere. Under separation it never shortens.
        step_by_class = step.reshape(outputs, width).T
        if np.abs(design @ step_by_class).max() > 0.1:
            reasons[np.abs(step_by_class[1:]) * np.ptp(training.x, axis=0)[:, None] > 0.01] = SEPARATED
    reasons[(idle[1:] ** 2).sum(axis=1) > 1e-7] = COLLINEAR
    # Where a further step would still raise the likelihood, no coefficient has settled.
    if training.classes and gradient @ step > 0.01:
        reasons[:] = ALL_SEPARATED
    return SlopeVariances(np.maximum(variances, 0).reshape(outputs, width).T[1:], reasons, max(df, 1))


def _derivatives(training: Training, design: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
    """Each row's score and the information at `coefficients`, class after class."""
    from scipy.linalg import block_diag
    from statsmodels.discrete.discrete_model import MNLogit
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    y, weights = training.y, training.weights
    with np.errstate(all="ignore"):
        if training.classes <= 2:
            family = families.Binomial() if training.classes else families.Gaussian()
            model = GLM(y, design, family, var_weights=weights, hasconst=True)
            # With these links the expected information is the observed, and stays finite at a risk of 0.
            return model.score_obs(coefficients, scale=1), -model.hessian(
                coefficients, scale=1, observed=False
            )
        scores = MNLogit(y, design, check_rank=False, hasconst=True).score_obs(coefficients)
    # MNLogit takes no weights, so its information is put together here.
    risks = (y[:, None] == np.arange(1, training.classes)) - scores[:, :: design.shape[1]]
    shared = np.hstack([design * (np.sqrt(weights) * risk)[:, None] for risk in risks.T])
    own = block_diag(*(design.T * (weights * risk) @ design for risk in risks.T))
    return scores * weights[:, None], own - shared.T @ shared
