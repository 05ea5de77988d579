"""Rubin's rules for estimates from multiply imputed data."""

import numpy as np

from superlearner_core.arrays import Floats


def pool_estimates(estimates: Floats, variances: Floats, complete_df: float) -> tuple[Floats, Floats, Floats]:
    """The pooled estimates, their standard errors, and Barnard and Rubin's degrees of freedom.

    The first axis of `estimates` and `variances` is the imputation. `complete_df` is the degrees of freedom
    that the analysis would have with no missing value.
    """
    count = len(estimates)
    between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    with np.errstate(divide="ignore", invalid="ignore"):
        missing_share = between / total
        observed_df = complete_df * (complete_df + 1) / (complete_df + 3) * (1 - missing_share)
        df = 1 / (missing_share**2 / (count - 1) + 1 / observed_df)
    return estimates.mean(axis=0), np.sqrt(total), df
