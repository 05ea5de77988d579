"""Who is called what, and how often that is wrong."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.ensemble.results import Results, Scored
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.frames import by_model
from superlearner_core.metrics.classes import class_error_rates, confusion_matrix
from superlearner_core.metrics.cutoffs import choose_cutoff, error_rates
from superlearner_core.metrics.estimates import proportion
from superlearner_core.metrics.losses import likeliest

CUTOFF_GRID: Floats = np.concatenate([np.arange(0, 100, 2), np.arange(100, 1001, 5)]) / 1000


@dataclass(frozen=True, eq=False)
class Calls:
    """The class that each held-out entry is called, and the cut-off that new patients would meet."""

    called: Ints | Bools
    cutoff: float
    # What a rule found in each outer split.
    in_folds: tuple[float, ...] = ()


def calls(results: Results, name: str, cutoff: Cutoff) -> Calls:
    """A rule finds each outer split's cut-off in that split's training rows, so its errors are honest.

    With more than two classes there is no cut-off, and the likeliest class is called.
    """
    predicted = results.predictions[name]
    if predicted.ndim > 1:
        return Calls(likeliest(predicted), np.nan)
    if (rule := cutoff.as_rule()) is None:
        assert cutoff.value is not None
        return Calls(predicted >= cutoff.value, cutoff.value)
    inners = (*results.inner, results.final_inner)
    found = np.array(
        [choose_cutoff(rule, inner.y, inner.predictions[name], inner.weights) for inner in inners]
    )
    return Calls(predicted >= found[results.held_out.folds], float(found[-1]), tuple(found[:-1]))


def confusion_table(results: Results, name: str, cutoff: Cutoff) -> pd.DataFrame:
    """Rows of patients by the class called (down) and the true class (across), with the event first."""
    labels, called = list(results.outcome.classes), calls(results, name, cutoff).called
    counts = confusion_matrix(results.held_out, called, len(labels), total=len(np.unique(results.rows)))
    frame = pd.DataFrame(counts.T, labels, labels)
    return frame.iloc[::-1, ::-1] if results.outcome.has_event else frame


def error_table(results: Results, cutoff: Cutoff) -> pd.DataFrame:
    """Each model's error rate in each true class (`class_0`, `class_1`, ...) and overall."""
    held_out, rows = results.held_out, {}
    for name in results.predictions:
        made = calls(results, name, cutoff)
        rates = class_error_rates(held_out, made.called.astype(int), len(results.outcome.classes))
        rows[name] = {f"class_{code}": rate for code, rate in enumerate(rates)} | {
            "overall": proportion(held_out, made.called != held_out.y),
            "cutoff": made.cutoff,
        }
    return by_model(rows)


def trade_off_table(scored: Scored, name: str) -> pd.DataFrame:
    """Both error rates at each cut-off."""
    rates = error_rates(scored.held_out, scored.predicted(name), CUTOFF_GRID)
    return pd.DataFrame(
        {
            "cutoff": CUTOFF_GRID,
            "false_negative_rate": rates.false_negative_rate,
            "false_positive_rate": rates.false_positive_rate,
            "error_rate": rates.error_rate,
        }
    )
