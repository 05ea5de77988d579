"""A study is a run before any fit: the task, its samples and its library, all checked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from superlearner_core.data.checks import require_answers, run_checks
from superlearner_core.data.samples import Sample
from superlearner_core.data.table import Table
from superlearner_core.data.task import Task, build_task
from superlearner_core.data.validation import Design, design_validation
from superlearner_core.ensemble.fits import Failure, Fit, Request
from superlearner_core.ensemble.metalearners import METALEARNERS
from superlearner_core.ensemble.results import NO_PREDICTORS, PENALISED, PLAIN
from superlearner_core.ensemble.settings import Settings
from superlearner_core.ensemble.stack import Plan
from superlearner_core.errors import InputError
from superlearner_core.learners.library import Member, build_library, shape_of
from superlearner_core.learners.presets import PRESETS, preset_specs
from superlearner_core.learners.specs import parse_spec

MOST_FITS = 200_000
_CODING_CHECKS = ("missing_code", "ambiguous_coding")


@dataclass(frozen=True, eq=False)
class Study:
    task: Task
    settings: Settings
    design: Design
    members: tuple[Member, ...]
    references: tuple[Member, ...]

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.design.splitter, self.settings.seed, self.design.final)

    @cached_property
    def first(self) -> dict[str, list[Request]]:
        """For each member, the fits behind its own performance and the final weights."""
        plan = self.plan
        first = {m.name: [r for s in self.design.outer for r in plan.to_predict(m, s)] for m in self.everyone}
        for member in self.members:
            first[member.name] += plan.to_weigh(member, plan.final)
        return first

    @cached_property
    def needs(self) -> dict[str, list[Request]]:
        """For each member, all its fits: those, the nested ones and the final one."""
        plan = self.plan
        needs = {m.name: [*self.first[m.name], *plan.to_predict(m, plan.final)] for m in self.everyone}
        for member in self.members:
            needs[member.name] += (r for sample in self.design.outer for r in plan.to_weigh(member, sample))
        return needs

    @property
    def everyone(self) -> tuple[Member, ...]:
        return *self.members, *self.references

    def failures(
        self, needs: Mapping[str, list[Request]], fits: Mapping[Request, Fit | Failure]
    ) -> dict[str, str]:
        """For each member with a failed fit, a sentence that names the fold and the reason."""
        failed = {}
        for member in self.everyone:
            for request in needs.get(member.name, ()):
                if isinstance(fit := fits[request], Failure):
                    # After a crash the learner's other fits are not tried, so no one fold is to blame.
                    where = "" if fit.crashed else f"it failed {self._where(request.sample)}: "
                    failed[member.name] = f"{member.label} was dropped: {where}{fit.reason}."
                    break
        return failed

    def _where(self, sample: Sample) -> str:
        for label, outer in zip(self.design.labels, self.design.outer, strict=True):
            if not sample.counts[outer.left_out].any():
                return f"in fold {label}"
        return "in the final fit"


def plan_study(table: Table, settings: Settings) -> Study:
    """Raises `InputError` for whatever can be known to be wrong before fitting."""
    task = build_task(table, settings)
    try:
        return _build_study(task, settings)
    except InputError:
        # A stray code makes a yes/no outcome numeric. That is the cause, and not the choice of learner.
        require_answers(finding for finding in run_checks(task) if finding.check in _CODING_CHECKS)
        raise


def _build_study(task: Task, settings: Settings) -> Study:
    if task.outcome.kind not in METALEARNERS[settings.metalearner].kinds:
        raise InputError(
            f"The metalearner {settings.metalearner} does not suit a {task.outcome.kind} outcome. Use convex."
        )
    design = design_validation(task, settings)
    shape, specs = shape_of(task.data), chosen_specs(settings, task)
    parsed = [parse_spec(spec) for spec in specs]
    try:
        members = build_library(parsed, shape, settings.loss)
    except InputError as error:
        # How the outcome was read, such as a code taken as missing, may be why a learner does not suit it.
        notes = task.table.columns[task.outcome.name].notes
        if not notes or all(shape.target in spec.learner.targets for spec in parsed):
            raise
        reading = f'"{task.outcome.name}" was read as {task.outcome.kind}, in {len(task.rows):,} rows.'
        raise InputError(" ".join([reading, *notes, str(error)])) from None
    _require_few_fits(members, design)
    baselines = {NO_PREDICTORS: "mean", PLAIN: "logistic" if shape.classes else "linear", PENALISED: "lasso"}
    built = build_library([parse_spec(spec) for spec in baselines.values()], shape, settings.loss)
    references = tuple(replace(member, name=name) for name, member in zip(baselines, built, strict=True))
    return Study(task, settings.changed(learners=specs, preset=None), design, members, references)


def chosen_specs(settings: Settings, task: Task) -> list[str]:
    """The preset's learners, then the user's own. With neither, the standard preset."""
    preset = settings.preset or ("standard" if settings.learners is None else None)
    if preset and preset not in PRESETS:
        raise InputError(f'There is no preset "{preset}". Choose from {", ".join(PRESETS)}.')
    return [*(preset_specs(preset, task.data) if preset else ()), *(settings.learners or ())]


def flat(needs: Mapping[str, Iterable[Request]]) -> list[Request]:
    return [request for requests in needs.values() for request in requests]


def _require_few_fits(members: Sequence[Member], design: Design) -> None:
    """Counted roughly, because even listing millions of fits would take minutes."""
    inner = design.splitter.fresh_folds
    per_split = sum(
        len(member.recipes)
        * (1 if member.out_of_bag else inner**2 // 5 if member.looks_inside else inner // 2)
        for member in members
    )
    if (count := per_split * len(design.outer)) > MOST_FITS:
        raise InputError(
            f"These settings need about {count:,} fits, and the limit is {MOST_FITS:,}. "
            "Use fewer folds or repeats, or tune over fewer values."
        )
