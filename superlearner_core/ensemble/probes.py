"""Held-out predictions without some predictors, from which importance is worked out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.ensemble.fits import Failure, Probe, Request
from superlearner_core.ensemble.fitting import Engine, Progress
from superlearner_core.ensemble.metalearners import mix
from superlearner_core.ensemble.results import SUPER_LEARNER, Results
from superlearner_core.ensemble.stack import Choice, Stack
from superlearner_core.ensemble.study import flat, plan_study
from superlearner_core.errors import InputError, quoted
from superlearner_core.learners.pipeline import calibrated


def predictions_without(
    results: Results, sets: Sequence[Sequence[str]], shuffles: int, engine: Engine, progress: Progress
) -> dict[str, Floats]:
    """For the Super Learner and each learner: sets, by shuffles, by the entries of `results.held_out`.

    Each set of predictors is given other patients' values `shuffles` times; with 0, the learners are
    fitted again without it. Each outer split's tuning, calibration and weights stay as they were.
    """
    if unknown := [name for names in sets for name in names if name not in results.task.names]:
        raise InputError(f"{quoted(unknown)} is not among the predictors, {quoted(results.task.names)}.")
    study = plan_study(results.task.source, results.settings)
    members = [member for member in study.members if member.name in results.learners]
    outer, data = study.design.outer, study.task.data
    tuning = {
        m.name: [r for s in outer for r in study.plan.to_predict(m, s)] for m in members if m.looks_inside
    }
    with engine.fitting(data, [flat(tuning)], progress) as fitting:
        fitting.wait_for(flat(tuning))
    if failed := study.failures(tuning, fitting.fits):
        raise InputError(" ".join(failed.values()))
    stack = Stack(study.plan, fitting.fits)

    columns = tuple(tuple(map(study.task.names.index, names)) for names in sets)
    # Shuffles share one fit; refits are separate, so that they spread over the workers.
    groups = [columns] if shuffles else [(one,) for one in columns]
    asked: dict[tuple[str, int], tuple[Choice, list[Request]]] = {}
    for member in members:
        for fold, sample in enumerate(outer):
            choice = stack.choose(member, sample)
            request = replace(study.plan.request(choice.candidate.recipe, sample), final=False)
            probes = [Probe(choice.candidate.step, group, shuffles) for group in groups]
            asked[member.name, fold] = choice, [replace(request, probe=probe) for probe in probes]
    requests = [request for _, some in asked.values() for request in some]
    with engine.fitting(data, [requests], progress) as fitting:
        fitting.wait_for(requests)

    def answer(name: str, fold: int) -> Floats:
        choice, requests = asked[name, fold]
        parts = []
        for group, fit in zip(groups, map(fitting.fits.__getitem__, requests), strict=True):
            if isinstance(fit, Failure):
                raise InputError(f"{results.labels[name]} failed without some predictors: {fit.reason}.")
            # Refitted with no predictor at all, a learner gives the mean, which is not a score.
            calibration = choice.calibration if shuffles or len(set(group[0])) < data.x.shape[1] else None
            parts += [[calibrated(shuffle, calibration) for shuffle in one] for one in fit.left_out]
        return np.array(parts)

    folds = [np.array([answer(member.name, fold) for member in members]) for fold in range(len(outer))]
    ensemble = np.concatenate(list(map(mix, results.fold_weights, folds, strict=True)), axis=2)
    if data.classes:
        # Weights that sum to 1 can still round a probability past it.
        ensemble = np.minimum(ensemble, 1)
    return {SUPER_LEARNER: ensemble} | dict(zip(results.learners, np.concatenate(folds, axis=3), strict=True))
