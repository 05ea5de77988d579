"""A variant beside a baseline: paired differences, and ensembles mixed by hand."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats
from superlearner_core.data.task import Task
from superlearner_core.ensemble.metalearners import mix
from superlearner_core.ensemble.results import SUPER_LEARNER, Inner, Results
from superlearner_core.ensemble.settings import Cutoff, Settings
from superlearner_core.errors import InputError, quoted
from superlearner_core.evaluation.headline import Judged, headline_figures, headline_influences
from superlearner_core.evaluation.pairing import Pairing, matched_learners, pair
from superlearner_core.evaluation.performance import losses
from superlearner_core.metrics.estimates import Estimate, mean_over_folds

SAME_CALLS = "Where no patient's call changed, the difference has no interval."
_NOT_IN_KEY = {"exclude", "accept", "long_run"}


@dataclass(frozen=True, eq=False)
class Comparison:
    baseline: Judged
    variant: Judged
    cutoff: Cutoff
    # By figure (`risk`, `auc`, ...): `baseline`, `variant`, and `difference`: variant minus baseline.
    table: pd.DataFrame
    # By learner: `label`, then its weight and its risk in each run, and the paired `difference` in risk.
    learners: pd.DataFrame
    notes: tuple[str, ...]


def compare(
    baseline: Results, variant: Results, cutoff: Cutoff | None = None, model: str = SUPER_LEARNER
) -> Comparison:
    """One model in two runs, on the rows that both tested. `model` is its name in the variant.

    Raises `InputError` if the runs differ in their table or outcome.
    """
    pairing, cutoff = pair(baseline, variant), cutoff or baseline.settings.chosen_cutoff
    models = shared_models(baseline, variant)
    if model not in models:
        raise InputError(f'"{model}" is not in both runs. Choose from {quoted(models)}.')
    sides = []
    for run, name, scored, entries in (
        (baseline, models[model], pairing.baseline, pairing.entries[0]),
        (variant, model, pairing.variant, pairing.entries[1]),
    ):
        called = Judged.of(run, name, cutoff).called
        sides.append(Judged(scored, name, None if called is None else called[entries]))
    first, second = sides
    table, learners = _figures(pairing, first, second), _learners(pairing, baseline, variant)
    return Comparison(first, second, cutoff, table, learners, pairing.notes)


def shared_models(baseline: Results, variant: Results) -> dict[str, str]:
    """For each of the variant's models that has a counterpart, that one's name in the baseline."""
    ensembles = {name: name for name in variant.predictions if name not in variant.learners}
    matches = matched_learners(baseline.learners, variant.learners)
    return ensembles | {after: before for before, after in matches if before and after}


def mix_by_hand(results: Results, weights: Mapping[str, float]) -> Results:
    """The run with these weights, rescaled to sum to 1, in every fold. A learner not named gets 0.

    Nothing is fitted. Weights chosen by looking at the held-out results flatter those results.
    """
    if unknown := [name for name in weights if name not in results.learners]:
        raise InputError(f"The run has no learner {quoted(unknown)}. It has {quoted(results.learners)}.")
    shares = np.array([weights.get(name, 0) for name in results.learners], float)
    if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.any()):
        raise InputError("Give at least one learner a weight above 0, and none a weight below 0.")
    shares /= shares.sum()

    def remixed(predictions: Mapping[str, Floats]) -> dict[str, Floats]:
        mixed = mix(shares, np.array([predictions[name] for name in results.learners]))
        return {**predictions, SUPER_LEARNER: mixed}

    def within(inner: Inner) -> Inner:
        return replace(inner, predictions=remixed(inner.predictions))

    return replace(
        results,
        predictions=remixed(results.predictions),
        apparent=remixed(results.apparent),
        inner=tuple(map(within, results.inner)),
        final_inner=within(results.final_inner),
        weights=shares,
        fold_weights=np.tile(shares, (len(results.fold_weights), 1)),
        model=replace(results.model, weights=shares),
        notes=(*results.notes, "The weights were set by hand, which may flatter the held-out figures."),
    )


def variant_key(task: Task, settings: Settings) -> str:
    """Equal for settings that ask for the same analysis, however they were written."""
    fold_seed = settings.seed if settings.fold_seed is None else settings.fold_seed
    plain = {"predictors": tuple(task.names), "fold_seed": fold_seed}
    return settings.model_copy(update=plain).model_dump_json(exclude=_NOT_IN_KEY)


def normalize_variant_key(key: str) -> str:
    """A `variant_key` of an earlier release, with the defaults of the settings added since."""
    return Settings.model_validate_json(key).model_dump_json(exclude=_NOT_IN_KEY)


def _figures(pairing: Pairing, baseline: Judged, variant: Judged) -> pd.DataFrame:
    before, after = headline_figures(baseline), headline_figures(variant)
    pulls, rows = (headline_influences(baseline), headline_influences(variant)), {}
    for name in before:
        if np.isnan([before[name].value, after[name].value]).any():
            difference = Estimate.undefined(before[name].reason or after[name].reason)
        else:
            difference = pairing.difference(pulls[0][name], pulls[1][name])
        if name.startswith("class_") and difference.se < 1e-12:
            difference = Estimate(difference.value, reason=SAME_CALLS)
        rows[name] = {"baseline": before[name], "variant": after[name], "difference": difference}
    return pd.DataFrame.from_dict(rows, orient="index")


def _learners(pairing: Pairing, baseline: Results, variant: Results) -> pd.DataFrame:
    rows = {}
    for before, after in matched_learners(baseline.learners, variant.learners):
        row: dict[str, object] = {"label": variant.labels[after] if after else baseline.labels[str(before)]}
        risks = []
        for side, run, scored, name in (
            ("baseline", baseline, pairing.baseline, before),
            ("variant", variant, pairing.variant, after),
        ):
            if name:
                risks.append(mean_over_folds(scored.held_out, losses(scored, name)))
                row |= {
                    f"{side}_weight": run.weights[run.learners.index(name)],
                    f"{side}_risk": risks[-1].value,
                }
        if len(risks) == 2:
            row["difference"] = pairing.difference(risks[0], risks[1])
        rows[after or before] = row
    return pd.DataFrame(list(rows.values()), index=list(rows))
