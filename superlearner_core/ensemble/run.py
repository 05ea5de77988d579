"""Runs a study, and gathers its fits into results."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.data.samples import Sample
from superlearner_core.data.validation import JUDGED_APART
from superlearner_core.ensemble.fits import Fit, Request
from superlearner_core.ensemble.fitting import Engine, Fitting, Progress
from superlearner_core.ensemble.metalearners import mix
from superlearner_core.ensemble.model import Model
from superlearner_core.ensemble.results import (
    DISCRETE,
    SUPER_LEARNER,
    Inner,
    Preview,
    Results,
    Scored,
    Tuning,
)
from superlearner_core.ensemble.stack import Stack, Weighing
from superlearner_core.ensemble.study import Study, flat
from superlearner_core.errors import InputError
from superlearner_core.learners.library import Member
from superlearner_core.metrics.estimates import HeldOut, Widening
from superlearner_core.metrics.losses import CRITERIA

ENSEMBLE_LABELS = {SUPER_LEARNER: "Super Learner", DISCRETE: "Discrete Super Learner"}
_QUICK_SHARE, _WORTH_A_GLIMPSE = 0.2, 1.0


def run_study(
    study: Study,
    engine: Engine,
    progress: Progress | None = None,
    on_preview: Callable[[Scored], None] | None = None,
) -> Results:
    """Fit what the engine does not remember.

    `on_preview` gets the quickest learners' own results, if others are much slower, and then a `Preview`.
    """
    started = time.monotonic()
    quick = _quickest(study, engine) if on_preview else {}
    stages = [flat(quick), flat(study.first), flat(study.needs)]
    with engine.fitting(study.task.data, stages, progress or Progress()) as fitting:
        stack = Stack(study.plan, fitting.fits)
        if on_preview:
            fitting.wait_for(flat(quick))
            if quick and not study.failures(quick, stack.fits):
                on_preview(_Gathering(study, stack, quick).scored(study.members))
            fitting.wait_for(flat(study.first))
            on_preview(_Gathering(study, stack, study.first).preview())
        fitting.wait_for(flat(study.needs))
    return _Gathering(study, stack, study.needs).results(fitting, started)


def _quickest(study: Study, engine: Engine) -> dict[str, list[Request]]:
    """The first fits of the learners that take a small part of the wait; none if there is little wait."""
    seconds = {m.name: engine.seconds_for(study.first[m.name], study.task.data) for m in study.members}
    names, total = sorted(seconds, key=seconds.__getitem__), sum(seconds.values())
    soon = np.cumsum([seconds[name] for name in names]) <= _QUICK_SHARE * total
    quick = [name for name, is_soon in zip(names, soon, strict=True) if is_soon]
    if total < _WORTH_A_GLIMPSE or quick == ["mean"]:
        return {}
    return {name: study.first[name] for name in quick}


class _Gathering:
    """Those members in `needs` whose fits all worked, and what they predicted."""

    def __init__(self, study: Study, stack: Stack, needs: Mapping[str, list[Request]]) -> None:
        self.study, self.stack, self.outer = study, stack, study.design.outer
        self.failed = study.failures(needs, stack.fits)
        working = needs.keys() - self.failed.keys()
        self.members = [member for member in study.members if member.name in working]
        self.references = [member for member in study.references if member.name in working]
        if not self.members:
            raise InputError("No learner could be fitted. " + " ".join(dict.fromkeys(self.failed.values())))

    @cached_property
    def final(self) -> Weighing:
        return self._weigh(self.study.design.final)

    def scored(self, labelled: Sequence[Member]) -> Scored:
        def held_out(members: Sequence[Member]) -> dict[str, Floats]:
            return {m.name: np.concatenate([self.stack.predict(m, s) for s in self.outer]) for m in members}

        return Scored(
            outcome=self.study.task.outcome,
            held_out=_held_out(self.study),
            predictions=held_out(self.members),
            references=held_out(self.references),
            labels=ENSEMBLE_LABELS | {member.name: member.label for member in labelled},
            loss=self.study.settings.loss,
        )

    def preview(self) -> Preview:
        scored = self.scored(self.members + self.references)
        return Preview(**vars(scored), weights=self.final.shares, risks=self.final.risks)

    def results(self, fitting: Fitting, started: float) -> Results:
        study, stack, design, preview = self.study, self.stack, self.study.design, self.preview()
        weighings, by_fold = [], []
        for sample in self.outer:
            fitting.check_in()
            weighings.append(self.final if sample is design.final else self._weigh(sample))
            by_fold.append(
                self._with_ensembles(weighings[-1], [stack.predict(m, sample) for m in self.members])
            )
        predictions = {name: np.concatenate([fold[name] for fold in by_fold]) for name in by_fold[0]}
        learners, apparent = zip(*map(stack.final, self.members), strict=True)
        final = dict(zip(preview.learners, learners, strict=True))
        return Results(
            **vars(replace(preview, predictions=predictions)),
            task=study.task,
            settings=study.settings,
            rows=_test_rows(self.outer),
            validation=design.description,
            fold_labels=design.labels,
            fold_weights=np.array([weighing.shares for weighing in weighings]),
            inner=tuple(map(self._inner, self.outer, weighings, strict=True)),
            final_inner=self._inner(design.final, self.final),
            final_rows=design.final.rows,
            apparent=self._with_ensembles(self.final, apparent),
            out_of_bag_risks={m.name: self._out_of_bag_risk(m) for m in self.members if m.out_of_bag},
            tuning={m.name: self._tuning(m) for m in self.members if len(m.candidates) > 1},
            model=Model(study.task.outcome, study.task.predictors, final, self.final.shares),
            reference_models={member.name: stack.final(member)[0] for member in self.references},
            notes=(
                *design.notes,
                *dict.fromkeys(self.failed.values()),
                *self._notes([self.final, *weighings]),
            ),
            fits_made=dict(fitting.made),
            seconds=time.monotonic() - started,
        )

    def _weigh(self, sample: Sample) -> Weighing:
        settings = self.study.settings
        return self.stack.weigh(
            self.members, sample, settings.metalearner, settings.loss, settings.cost_ratio
        )

    def _with_ensembles(
        self, weighing: Weighing, predictions: Sequence[Floats] | Floats
    ) -> dict[str, Floats]:
        mixed = mix(weighing.shares, np.asarray(predictions))
        return {
            # Weights that sum to 1 can still round a probability past it.
            SUPER_LEARNER: np.minimum(mixed, 1) if self.study.task.data.classes else mixed,
            DISCRETE: predictions[int(weighing.risks.argmin())],
        } | {member.name: predicted for member, predicted in zip(self.members, predictions, strict=True)}

    def _inner(self, sample: Sample, weighing: Weighing) -> Inner:
        return Inner(*self.stack.outcomes(sample), self._with_ensembles(weighing, weighing.predictions))

    def _out_of_bag_risk(self, member: Member) -> float:
        final = self.study.design.final
        choice, (y, weights) = self.stack.choose(member, final), self.stack.outcomes(final)
        predicted = choice.applied_to(self.stack.fit(choice.candidate.recipe, final).out_of_bag)
        return CRITERIA[self.study.settings.loss].score(y, predicted, weights)

    def _tuning(self, member: Member) -> Tuning:
        choices = [self.stack.choose(member, sample) for sample in (self.study.design.final, *self.outer)]
        chosen = [member.candidates.index(choice.candidate) for choice in choices]
        scores = choices[0].scores
        assert scores is not None
        return Tuning(
            criterion=member.criterion,
            candidates=tuple(dict(candidate.values) for candidate in member.candidates),
            scores=-scores.badness if CRITERIA[member.criterion].higher_is_better else scores.badness,
            se=scores.se,
            chosen=chosen[0],
            chosen_in_folds=np.array(chosen[1:]),
        )

    def _notes(self, weighings: Sequence[Weighing]) -> list[str]:
        notes, data = [], self.study.task.data
        if any(weighing.fell_back for weighing in weighings):
            notes.append(
                "Where the metalearner gave every learner weight 0, the best single learner was used."
            )
        for member in self.members:
            if not member.learner.takes_weights and (data.follow_up or np.ptp(data.weights) > 0):
                notes.append(
                    f"{member.label} cannot use weights: it was fitted without, and judged with them."
                )
            # Only the fits that the user sees: the inner ones are smaller, and separate more easily.
            for sample in (self.study.design.final, *self.outer):
                fit: Fit = self.stack.fit(self.stack.choose(member, sample).candidate.recipe, sample)
                notes += [f"{member.label}: {note}" for note in fit.notes]
        return list(dict.fromkeys(notes))


def _test_rows(outer: Sequence[Sample]) -> Ints:
    return np.concatenate([sample.left_out for sample in outer])


def _held_out(study: Study) -> HeldOut:
    data, outer = study.task.data, study.design.outer
    rows, sizes = _test_rows(outer), [len(sample.left_out) for sample in outer]
    if study.design.scheme in JUDGED_APART:
        weights = np.concatenate(
            [data.weights_in(s.counts == 0)[s.left_out] * data.reach_horizon(s.left_out) for s in outer]
        )
    else:
        weights = data.weights_in(np.ones(len(data), bool))[rows]
    # For hold-outs and the bootstrap, this is the number of folds that would test as many rows at once.
    folds = max(2, round(len(data) / float(np.mean(sizes))))
    widening = Widening() if len(outer) == 1 else Widening.for_cross_validation(folds)
    return HeldOut(
        data.y[rows], weights, data.patients[rows], np.repeat(np.arange(len(outer)), sizes), widening
    )
