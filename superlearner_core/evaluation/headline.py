"""The few figures by which variants are told apart: the risk, then what suits the outcome."""

from dataclasses import dataclass, replace

import numpy as np

from superlearner_core.arrays import Bools, Ints
from superlearner_core.ensemble.results import Results, Scored
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.errors import calls
from superlearner_core.evaluation.performance import losses, performance_table
from superlearner_core.metrics.classes import class_error_rates, mean_area
from superlearner_core.metrics.estimates import Estimate, Linearised, mean_over_folds, pooled_mean
from superlearner_core.metrics.roc import auc_over_folds


@dataclass(frozen=True, eq=False)
class Judged:
    """One model of `scored`, with the class that it calls each entry; None for a number."""

    scored: Scored
    name: str
    called: Ints | Bools | None

    @classmethod
    def of(cls, results: Results, name: str, cutoff: Cutoff) -> Judged:
        return cls(results, name, calls(results, name, cutoff).called if results.outcome.classes else None)


def headline_figures(model: Judged) -> dict[str, Estimate]:
    """`risk`; then `auc` and the error rate in each true class (`class_0`, ...), or `r_squared` and `mae`."""
    scored = model.scored
    alone = {model.name: scored.predicted(model.name)}
    row = performance_table(replace(scored, predictions=alone)).iloc[0]
    if model.called is None:
        return dict(row[["risk", "r_squared", *["mae"] * (scored.loss != "absolute")]])
    classes = len(scored.outcome.classes)
    rates = class_error_rates(scored.held_out, model.called.astype(int), classes)
    codes = (1, 0) if scored.outcome.has_event else range(classes)
    return dict(row[["risk", "auc"]]) | {f"class_{code}": rates[code] for code in codes}


def headline_influences(model: Judged) -> dict[str, Linearised]:
    """The same figures with each entry's pull on them, from which paired intervals follow."""
    scored, held_out = model.scored, model.scored.held_out
    figures = {"risk": mean_over_folds(held_out, losses(scored, model.name))}
    if model.called is None:
        errors = held_out.y - scored.predicted(model.name)
        variance = mean_over_folds(held_out, (held_out.y - pooled_mean(held_out, held_out.y).value) ** 2)
        return figures | {
            "r_squared": 1 - mean_over_folds(held_out, errors**2) / variance,
            "mae": mean_over_folds(held_out, np.abs(errors)),
        }
    area = auc_over_folds if scored.outcome.has_event else mean_area
    figures["auc"] = area(held_out, scored.predicted(model.name))
    return figures | {
        f"class_{code}": pooled_mean(held_out, model.called != code, held_out.y == code)
        for code in range(len(scored.outcome.classes))
    }
