"""One predictor as a test of its own, such as a biomarker, judged on the same folds as the models."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner_core.arrays import Bools, Floats
from superlearner_core.data.outcome import Outcome
from superlearner_core.data.table import Column
from superlearner_core.data.validation import design_validation
from superlearner_core.ensemble.results import Results
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import InputError, quoted
from superlearner_core.evaluation.one_class import against_rest
from superlearner_core.evaluation.subgroups import held_out_among
from superlearner_core.evaluation.triage import Triage
from superlearner_core.metrics.cutoffs import (
    choose_cutoff,
    specificity_at_sensitivity,
    specificity_difference,
)
from superlearner_core.metrics.estimates import HeldOut
from superlearner_core.metrics.roc import auc, auc_difference, auc_estimate, average_precision


@dataclass(frozen=True, eq=False)
class Marker:
    """A predictor in the held-out entries that have a value for it."""

    column: Column
    outcome: Outcome
    held_out: HeldOut
    values: Floats
    # The models' predictions for the same entries.
    predictions: dict[str, Floats]
    # Distinct tested rows with a value, and without.
    rows: int
    missing: int
    # The predictor and the event in every analysed row, and each row's weight in each training sample:
    # the outer splits', then the final model's.
    x: Floats
    y: Bools
    training_weights: Floats
    # 1 if high values go with the event in the final model's rows, and -1 if low ones do. Chosen fold by
    # fold, a useless predictor would be turned against each test fold, and score well below chance.
    sign: float

    @property
    def score(self) -> Floats:
        """The values, turned so that higher means the event."""
        return self.sign * self.values


def marker_names(results: Results) -> list[str]:
    """The predictors that have an order, and so can have a cut-off."""
    return [c.name for c in results.task.predictors if c.type in ("numeric", "binary") or c.ordered]


def as_marker(results: Results, name: str, code: int | None = None) -> Marker:
    """With more than two classes, the event is class `code`."""
    if name not in (names := marker_names(results)):
        raise InputError(f'"{name}" is not a predictor with ordered values. Choose from {quoted(names)}.')
    task, position, event = results.task, results.task.names.index(name), against_rest(results, code)
    x, y = task.data.x[:, position], task.data.y == (1 if code is None else code)
    measured = ~np.isnan(x)
    design = design_validation(task, results.settings)
    counts = [sample.counts * measured for sample in (*design.outer, design.final)]
    enough = measured[results.rows].any() and all(len(set(y[(c > 0) & task.data.known])) == 2 for c in counts)
    if not enough:
        raise InputError(
            f'"{name}" has too few values in patients with and without the event. Choose another predictor.'
        )
    weights = np.array([count * task.data.weights_in(count) for count in counts])
    x, tested = np.nan_to_num(x), measured[results.rows]
    return Marker(
        column=task.predictors[position],
        outcome=event.outcome,
        held_out=held_out_among(event, tested),
        values=x[results.rows[tested]],
        predictions={model: predicted[tested] for model, predicted in event.predictions.items()},
        rows=len(np.unique(results.rows[tested])),
        missing=len(np.unique(results.rows[~tested])),
        x=x,
        y=y,
        training_weights=weights,
        sign=1.0 if auc(1 * y, x, weights[-1]) >= 0.5 else -1.0,
    )


def marker_triage(marker: Marker, cutoff: Cutoff | float) -> Triage:
    """A rule finds a cut-off in each split's training rows. A number is one test, the same for everyone."""
    sign, in_folds = marker.sign, list[float]()
    if not isinstance(cutoff, Cutoff):
        final, called = cutoff, marker.score >= sign * cutoff
    elif rule := cutoff.as_rule():
        turned = np.array(
            [choose_cutoff(rule, 1 * marker.y, sign * marker.x, w) for w in marker.training_weights]
        )
        *in_folds, final = (sign * turned).tolist()
        called = marker.score >= turned[marker.held_out.folds]
    else:
        raise InputError("A predictor has no predicted risk. Give a rule, or a number in its own units.")
    return Triage(
        label=marker.column.name,
        outcome=marker.outcome,
        held_out=marker.held_out,
        rows=marker.rows,
        score=marker.values,
        called=called,
        cutoff=final,
        in_folds=tuple(in_folds),
        column=marker.column,
        rising=sign > 0,
    )


def marker_comparison(marker: Marker, model: str, sensitivity: float) -> pd.DataFrame:
    """The `marker`, a `model`, and the model's `lead` over it, all in the rows that have a value."""
    held_out, scores = marker.held_out, {"marker": marker.score, "model": marker.predictions[model]}
    rows = {
        who: {
            "auc": auc_estimate(held_out, score),
            "specificity": specificity_at_sensitivity(held_out, score, sensitivity),
            "average_precision": average_precision(held_out, score),
        }
        for who, score in scores.items()
    }
    rows["lead"] = {
        "auc": auc_difference(held_out, scores["model"], scores["marker"]),
        "specificity": specificity_difference(held_out, scores["model"], scores["marker"], sensitivity),
    }
    return pd.DataFrame(list(rows.values()), list(rows))
