"""One class against the rest, so that every view of a yes/no outcome serves more classes too."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from superlearner_core.arrays import Floats
from superlearner_core.data.outcome import Outcome
from superlearner_core.ensemble.results import Inner, Results, Scored
from superlearner_core.metrics.classes import one_against_rest


def against_rest[S: Scored](scored: S, code: int | None) -> S:
    """The predictions with class `code` as the event; with None, as they are. Task and model stay whole."""
    if code is None:
        return scored

    def column(predictions: Mapping[str, Floats]) -> dict[str, Floats]:
        return {name: predicted[:, code] for name, predicted in predictions.items()}

    def within(inner: Inner) -> Inner:
        return Inner(1.0 * (inner.y == code), inner.weights, column(inner.predictions))

    name, level = scored.outcome.name, scored.outcome.classes[code]
    changes: dict[str, Any] = {
        "outcome": Outcome(name, "binary", (f"not {level}", level), f"{name} = {level}"),
        "held_out": one_against_rest(scored.held_out, code),
        "predictions": column(scored.predictions),
        "references": column(scored.references),
    }
    if isinstance(scored, Results):
        changes |= {"inner": tuple(map(within, scored.inner)), "final_inner": within(scored.final_inner)}
    return replace(scored, **changes)
