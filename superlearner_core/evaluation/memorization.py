"""Whether a final model has memorised its patients. benchmarks/memorization.py calibrates the threshold."""

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.ensemble.results import Results

# From this share of outcomes, recovered only because the patients were in training, a model is patient data.
MAX_EXCESS_RECOVERY = 0.1


def find_memorizing_learners(results: Results) -> list[str]:
    """The learners with weight that reach the threshold. A model file lets each be run on its own."""
    model = results.model
    return [
        name
        for name, weight in zip(model.learners, model.weights, strict=True)
        if weight and estimate_excess_recovery(results, name) >= MAX_EXCESS_RECOVERY
    ]


def estimate_excess_recovery(results: Results, name: str) -> float:
    """From the learner's apparent and cross-validated predictions for the rows of the final fit."""
    inner = results.final_inner
    fitted = inner.weights > 0
    return compute_excess_recovery(
        inner.y[fitted],
        results.apparent[name][fitted],
        inner.predictions[name][fitted],
        results.task.data.classes,
    )


def compute_excess_recovery(y: Floats, apparent: Floats, held_out: Floats, class_count: int) -> float:
    """How much larger a share of `y` the `apparent` predictions recover than the `held_out` ones.

    For classes, that share is the balanced accuracy at the best cut-off, averaged over the classes. For a
    number, it is the share of predictions within a tolerance, at the tolerance with the largest excess.
    """
    if not class_count:
        return _compute_cdf_distance(np.abs(apparent - y), np.abs(held_out - y))
    apparent, held_out = (np.column_stack([1 - p, p]) if p.ndim == 1 else p for p in (apparent, held_out))
    gains = [
        _compute_cdf_distance(apparent[y != code, code], apparent[y == code, code])
        - _compute_cdf_distance(held_out[y != code, code], held_out[y == code, code])
        for code in np.unique(y).astype(int)
    ]
    # Balanced accuracy is half of 1 + Youden's index.
    return float(np.mean(gains)) / 2


def _compute_cdf_distance(lower: Floats, higher: Floats) -> float:
    """The most by which the distribution function of `lower` exceeds that of `higher`; at least 0."""
    lower, higher = np.sort(lower), np.sort(higher)
    lower_cdf, higher_cdf = (
        np.searchsorted(values, lower, "right") / len(values) for values in (lower, higher)
    )
    return float((lower_cdf - higher_cdf).max())
