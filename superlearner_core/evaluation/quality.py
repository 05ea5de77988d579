"""Whether the predictions can be taken at face value, and whether acting on them does any good."""

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats
from superlearner_core.ensemble.results import Scored
from superlearner_core.evaluation.frames import by_model
from superlearner_core.metrics import calibration
from superlearner_core.metrics.cutoffs import decision_curve, is_clearly_useful, net_benefit
from superlearner_core.metrics.estimates import Estimate, pooled_mean

_AXIS_ENDS = (0.05, 0.1, 0.2, 0.5, 1.0)


def calibration_of(scored: Scored, name: str) -> dict[str, Estimate]:
    """The `slope` and `intercept`; for an event also `observed_to_expected`."""
    held_out, predicted = scored.held_out, scored.predicted(name)
    if not scored.outcome.has_event:
        return {
            "slope": calibration.linear_calibration_slope(held_out, predicted),
            "intercept": calibration.linear_calibration_intercept(held_out, predicted),
        }
    return {
        "slope": calibration.calibration_slope(held_out, predicted),
        "intercept": calibration.calibration_intercept(held_out, predicted),
        "observed_to_expected": calibration.observed_to_expected(held_out, predicted),
    }


def calibration_table(scored: Scored) -> pd.DataFrame:
    return by_model({name: calibration_of(scored, name) for name in scored.predictions})


def thresholds_for(scored: Scored, name: str, min_end: float = 0.0) -> Floats:
    """Round thresholds across the risks that a model predicts, and so finer for a rare event.

    The range is extended to `min_end` if it would end below that.
    """
    prevalence = pooled_mean(scored.held_out, scored.held_out.events).value
    reach = max(float(np.quantile(scored.predicted(name), 0.99)), 2 * prevalence, min_end)
    end = next((end for end in _AXIS_ENDS if end >= reach), 1.0)
    return np.round(end * np.arange(1, 100) / 100, 6)


def benefit_table(scored: Scored, name: str, thresholds: Floats) -> pd.DataFrame:
    """At each threshold, per patient: net benefit, that of treating all, and the treatments avoided net."""
    held_out, predicted = scored.held_out, scored.predicted(name)
    curve = decision_curve(held_out, predicted, thresholds)
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "net_benefit": [net_benefit(held_out, predicted, threshold) for threshold in thresholds],
            "treat_all": curve.treat_all,
            "gain": curve.net_benefit - np.maximum(curve.treat_all, 0),
            "avoided": (curve.net_benefit - curve.treat_all) * (1 - thresholds) / thresholds,
        }
    )


def useful_range(scored: Scored, name: str) -> tuple[float, float] | None:
    """The longest run of thresholds at which the model clearly beats both treating all and treating none."""
    thresholds, predicted = thresholds_for(scored, name), scored.predicted(name)
    useful = [is_clearly_useful(scored.held_out, predicted, threshold) for threshold in thresholds]
    starts, ends = np.flatnonzero(np.diff(np.r_[0, useful, 0])).reshape(-1, 2).T
    if not starts.size:
        return None
    longest = np.argmax(ends - starts)
    return float(thresholds[starts[longest]]), float(thresholds[ends[longest] - 1])
