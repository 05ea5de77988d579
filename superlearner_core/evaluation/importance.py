"""How much each predictor matters: to held-out error when shuffled or left out, and to trees' splits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from superlearner_core.ensemble.fitting import Engine, Progress, expected_seconds
from superlearner_core.ensemble.probes import predictions_without
from superlearner_core.ensemble.results import SUPER_LEARNER, Results
from superlearner_core.evaluation.performance import losses
from superlearner_core.evaluation.refits import refitted, study_of
from superlearner_core.evaluation.related import by_reliance, partition_predictors, split_gains
from superlearner_core.learners.library import shape_of
from superlearner_core.metrics.estimates import Estimate, loss_difference
from superlearner_core.metrics.losses import LOSSES

Method = Literal["shuffle", "refit", "gain"]
Names = tuple[str, ...]
MOST_SHUFFLED, MOST_REFITTED, FEWEST_REFITTED = 60, 15, 3
MOST_SHUFFLES, MOST_GAIN_SPLITS = 10, 10
# Shuffles stop adding much once a predictor has been swapped in this many rows.
_SWAPS = 5_000
# The predictions asked for at once (8 bytes each), and the processor seconds allowed for refits.
_CELLS, _REFIT_SECONDS = 15_000_000, 1_200
NO_TOP = "No predictor lowers this model's error, so there is nothing to scale by."


@dataclass(frozen=True, eq=False)
class Importance:
    method: Method
    # One predictor, or a group of related ones taken together. No predictor is in two sets.
    sets: Sequence[Names]
    # By model, one for each set: the rise in held-out risk, or the share of the split gain.
    found: Mapping[str, Sequence[Estimate]]
    # Shuffles of each set, or the outer splits behind the range of a gain.
    repeats: int = 0

    @property
    def predictor_count(self) -> int:
        return sum(map(len, self.sets))


def shuffle_importance(results: Results, engine: Engine, progress: Progress) -> Importance:
    """For the Super Learner and each learner, screener and all. A wide table is shortlisted first."""
    affordable = int(np.clip(_sets_at_once(results, 1), MOST_REFITTED, MOST_SHUFFLED))
    sets = _named(results, partition_predictors(results.task.data, by_reliance(results)[:MOST_SHUFFLED]))
    sets = sets[:affordable]
    shuffles = min(
        math.ceil(_SWAPS / len(results.rows)), _sets_at_once(results, 1) // len(sets), MOST_SHUFFLES
    )
    return rises_in_risk(results, sets, max(shuffles, 1), engine, progress)


def refit_importance(
    results: Results, shuffled: Importance, engine: Engine, progress: Progress
) -> Importance:
    """For the predictors and groups that lead when shuffled."""
    study = study_of(results)
    shape, outer = shape_of(study.task.data), study.design.outer
    each = sum(expected_seconds(study.plan.request(m.recipes[0], outer[0]), shape) for m in study.members)
    count = int(np.clip(_REFIT_SECONDS // (each * len(outer)), FEWEST_REFITTED, MOST_REFITTED))
    top = list(importance_table(shuffled, SUPER_LEARNER)["predictors"][:count])
    return rises_in_risk(results, top, 0, engine, progress)


def tree_learners(results: Results) -> list[str]:
    count = len(results.task.predictors)
    return [name for name, fit in results.model.learners.items() if split_gains(fit, count) is not None]


def gain_importance(results: Results, name: str, engine: Engine, progress: Progress) -> Importance:
    """Shares of the final fit's gain. Their limits are the range over it and refits to outer splits."""
    study, count = study_of(results), len(results.task.predictors)
    member = next(member for member in study.members if member.name == name)
    candidate = member.candidates[results.tuning[name].chosen if name in results.tuning else 0]
    outer = [sample for sample in study.design.outer if sample is not study.design.final][:MOST_GAIN_SPLITS]
    found = [split_gains(results.model.learners[name], count)]
    found += [split_gains(fit, count) for fit in refitted(study, candidate, outer, engine, progress)]
    shares = np.array([gains / (gains.sum() or 1) for gains in found if gains is not None])
    leaders = np.argsort(-shares[0], kind="stable")[:MOST_SHUFFLED]
    # In the same order as for shuffling, so that every method has the same groups.
    order = by_reliance(results)
    sets = partition_predictors(results.task.data, order[np.isin(order, leaders)])
    sums = [shares[:, positions].sum(axis=1) for positions in sets]
    estimates = [
        Estimate(s[0], low=float(s.min()), high=float(s.max())) if outer else Estimate(s[0]) for s in sums
    ]
    return Importance("gain", _named(results, sets), {name: estimates}, len(outer))


def importance_table(importance: Importance, model: str) -> pd.DataFrame:
    """The ranking behind the headline, chart and table: each set's `amount` and its share of the largest."""
    amounts = dict(zip(importance.sets, importance.found[model], strict=True))
    top = max(amount.value for amount in amounts.values())
    frame = pd.DataFrame(
        {
            "predictors": list(amounts),
            "amount": list(amounts.values()),
            "relative": [_share(amount, top) for amount in amounts.values()],
        }
    )
    order = np.argsort([-amount.value for amount in amounts.values()], kind="stable")
    return frame.iloc[order].reset_index(drop=True)


def rises_in_risk(
    results: Results, sets: Sequence[Names], shuffles: int, engine: Engine, progress: Progress
) -> Importance:
    """When each set is shuffled that many times; with 0, when the learners are refitted without it."""
    held_out, loss, at_once = results.held_out, LOSSES[results.loss], _sets_at_once(results, shuffles)
    y, found = np.asarray(held_out.y, float), dict[str, list[Estimate]]()
    for start in range(0, len(sets), at_once):
        without = predictions_without(results, sets[start : start + at_once], shuffles, engine, progress)
        for name, by_set in without.items():
            intact = losses(results, name)
            for shuffled in by_set:
                rise = np.mean([loss(y, predicted) - intact for predicted in shuffled], axis=0)
                # A predictor that a learner ignores must come to 0, and not to rounding error.
                rise[np.abs(rise) < 1e-12 * intact.mean()] = 0
                found.setdefault(name, []).append(loss_difference(held_out, rise, np.zeros(len(y))))
    return Importance("shuffle" if shuffles else "refit", sets, found, shuffles)


def _sets_at_once(results: Results, shuffles: int) -> int:
    cells = results.predictions[SUPER_LEARNER].size * (len(results.learners) + 1) * max(shuffles, 1)
    return max(1, _CELLS // cells)


def _named(results: Results, sets: Sequence[Sequence[int]]) -> list[Names]:
    names = results.task.names
    return [tuple(names[position] for position in positions) for positions in sets]


def _share(amount: Estimate, top: float) -> Estimate:
    if not top > 0:
        return Estimate.undefined(NO_TOP)
    return Estimate(amount.value / top, amount.se / top, amount.low / top, amount.high / top, amount.reason)
