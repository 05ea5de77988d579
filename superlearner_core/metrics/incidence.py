"""The cumulative incidence of an event over time, with competing events."""

from dataclasses import dataclass

import numpy as np

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.metrics.estimates import Z_95


@dataclass(frozen=True, eq=False)
class IncidenceCurve:
    """The estimate at each requested time, with a pointwise 95% band that is NaN at a risk of 0 or 1."""

    risk: Floats
    se: Floats
    low: Floats
    high: Floats


def estimate_incidence(
    time: Floats, event: Bools, competing: Bools, sample_weight: Floats, groups: Ints, grid: Floats
) -> IncidenceCurve:
    """The Aalen-Johansen risk by each time in `grid`. With no competing event it is 1 minus Kaplan-Meier.

    The standard error is the infinitesimal jackknife, summed within `groups`. For independent rows of equal
    weight and no competing event, that is Greenwood's.
    """
    distinct, index = np.unique(time, return_inverse=True)
    observed = event | competing
    at_risk = np.cumsum(np.bincount(index, sample_weight)[::-1])[::-1]
    event_hazard = np.bincount(index, sample_weight * event) / at_risk
    hazard = np.minimum(np.bincount(index, sample_weight * observed) / at_risk, 1)
    survival_before = np.r_[1, np.cumprod(1 - hazard)[:-1]]
    risk = np.cumsum(survival_before * event_hazard)

    # A row's influence on the risk F(t) is its weight times `direct - F(t) * indirect`. Each of the two has
    # a jump when the row's follow-up ends, less a compensator that accumulates while the row is at risk.
    per_survivor = np.divide(1, at_risk * (1 - hazard), out=np.zeros(len(risk)), where=hazard < 1 - 1e-12)
    direct_jump = event * (survival_before / at_risk)[index] + observed * (risk * per_survivor)[index]
    indirect_jump = observed * per_survivor[index]
    direct_sum = np.cumsum(event_hazard * survival_before / at_risk + hazard * risk * per_survivor)
    indirect_sum = np.cumsum(hazard * per_survivor)
    direct_total, indirect_total = direct_jump - direct_sum[index], indirect_jump - indirect_sum[index]

    steps, grid_index = np.unique(np.searchsorted(distinct, grid, side="right") - 1, return_inverse=True)
    estimates, errors = np.zeros(len(steps)), np.zeros(len(steps))
    for position in np.flatnonzero(steps >= 0):
        step = steps[position]
        influence = np.where(
            index <= step,
            direct_total - risk[step] * indirect_total,
            risk[step] * indirect_sum[step] - direct_sum[step],
        )
        estimates[position] = min(risk[step], 1)
        errors[position] = np.linalg.norm(np.bincount(groups, sample_weight * influence))
    return _add_band(estimates[grid_index], errors[grid_index])


def _add_band(risk: Floats, se: Floats) -> IncidenceCurve:
    """Wald limits on the scale log(-log(1 - risk))."""
    survival = np.where((risk > 0) & (risk < 1 - 1e-12), 1 - risk, np.nan)
    with np.errstate(over="ignore"):
        factor = np.exp(Z_95 * se / (survival * -np.log(survival)))
    return IncidenceCurve(risk, se, 1 - survival ** (1 / factor), 1 - survival**factor)
