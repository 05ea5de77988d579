"""One parameter of one learner over a range, with an honest estimate of picking its best value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats
from superlearner_core.data.samples import Sample
from superlearner_core.ensemble.fitting import Engine, Progress
from superlearner_core.ensemble.metalearners import mix
from superlearner_core.ensemble.results import Inner, Results
from superlearner_core.ensemble.settings import Cutoff, Settings
from superlearner_core.ensemble.stack import Stack
from superlearner_core.ensemble.study import Study, flat, plan_study
from superlearner_core.ensemble.waiting import require_bearable_wait
from superlearner_core.errors import InputError, quoted
from superlearner_core.evaluation.headline import Judged, headline_figures
from superlearner_core.learners.declaration import Parameter, Shape, Value
from superlearner_core.learners.library import Member, build_library, shape_of
from superlearner_core.learners.specs import KEEP, SCREEN, TUNE, Spec, value_text
from superlearner_core.metrics.losses import CRITERIA

MOST_VALUES = 30
# The model that, in each outer split, takes the value that did best within that split's training rows.
PICKED = "picked"
# A range wider than this ratio is spaced, and drawn, on a log scale.
WIDE_RANGE = 20


@dataclass(frozen=True, eq=False)
class Sweep:
    label: str
    parameter: Parameter
    # Each value that could be fitted, in order, with the run's settings changed to it.
    settings: dict[Value, Settings]
    # The learner on its own, and the Super Learner that holds it. Only their predictions are the sweep's:
    # one model for each value, named by its text, and then `PICKED`.
    alone: Results
    ensemble: Results
    notes: tuple[str, ...]


def sweep(
    results: Results,
    engine: Engine,
    learner: str,
    parameter: str,
    values: Sequence[Value],
    progress: Progress | None = None,
) -> Sweep:
    """Try each value on the run's own folds. `learner` is its name in the run, or just its kind."""
    study = plan_study(results.task.source, results.settings)
    fitted = [m for m in study.members if m.name in results.learners]
    member = _member_called(learner, fitted)
    declared = sweepable(member.spec)
    if parameter not in declared:
        offer = f"Choose from {', '.join(declared)}." if declared else "It has none."
        raise InputError(f'{member.label} has no setting "{parameter}" to sweep. {offer}')
    trials = _trials(study, member, declared[parameter], values)
    others = [m for m in fitted if m is not member]
    wider = replace(study, members=(*trials.values(), *others), references=())
    require_bearable_wait(wider, engine)
    with engine.fitting(study.task.data, [flat(wider.needs)], progress or Progress()) as fitting:
        fitting.wait_for(flat(wider.needs))

    failed = wider.failures(wider.needs, fitting.fits)
    trials = {value: trial for value, trial in trials.items() if trial.name not in failed}
    if not trials:
        raise InputError("No value could be fitted. " + " ".join(failed.values()))
    stack, chosen = Stack(wider.plan, fitting.fits), study.settings

    def left_out(one: Member, sample: Sample) -> Floats:
        # The final sample usually leaves nobody out. It is here only to give a rule its cut-off.
        return stack.predict(one, sample) if len(sample.left_out) else np.empty(0)

    def alone(trial: Member, sample: Sample) -> tuple[Floats, Floats]:
        return stack.inner(trial, sample), left_out(trial, sample)

    def ensemble(trial: Member, sample: Sample) -> tuple[Floats, Floats]:
        fitting.check_in()
        library = [trial if m is member else m for m in fitted if m.name not in failed]
        weighing = stack.weigh(library, sample, chosen.metalearner, chosen.loss, chosen.cost_ratio)
        predicted = np.array([left_out(m, sample) for m in library])
        return mix(weighing.shares, weighing.predictions), mix(weighing.shares, predicted)

    def adopted(value: Value) -> Settings:
        changed = member.spec.with_values({parameter: [value]})
        return chosen.changed(learners=[str(changed if m is member else m.spec) for m in study.members])

    return Sweep(
        member.label,
        declared[parameter],
        {value: adopted(value) for value in trials},
        _as_models(results, study, trials, alone),
        _as_models(results, study, trials, ensemble),
        tuple(failed.values()),
    )


def sweep_table(found: Sweep, cutoff: Cutoff | None = None, ensemble: bool = False) -> pd.DataFrame:
    """The headline figures at each value, by its text, and then in the row `PICKED` the honest ones."""
    models = found.ensemble if ensemble else found.alone
    cutoff = cutoff or models.settings.chosen_cutoff
    rows = {name: headline_figures(Judged.of(models, name, cutoff)) for name in models.predictions}
    return pd.DataFrame.from_dict(rows, orient="index")


def best_value(table: pd.DataFrame) -> str:
    """The row of `sweep_table` with the least risk. Its figures are flattered by having been picked."""
    return str(min(table.index.drop(PICKED), key=lambda name: table.at[name, "risk"].value))


def sweepable(spec: Spec) -> dict[str, Parameter]:
    """The parameters that matter under the learner's other settings."""
    parameters = [parameter for parameter in spec.learner.parameters if spec.matters(parameter)]
    return {parameter.name: parameter for parameter in parameters + [KEEP] * bool(spec.option(SCREEN))}


def usual_range(parameter: Parameter, shape: Shape) -> tuple[float, float]:
    """The span of a number's tuning grid, or else from half its default to twice it."""
    grid = [float(value) for value in parameter.grid_for(shape)]
    if len(grid) < 2:
        middle = grid[0] if grid else float(parameter.default or 1)
        grid = [middle / 2, middle * 2]
    return max(min(grid), parameter.low), min(max(grid), parameter.high)


def spaced(parameter: Parameter, low: float, high: float, count: int) -> tuple[Value, ...]:
    """Up to `count` round values from `low` to `high`."""
    low, high = sorted((low, high))
    steps = np.geomspace(low, high, count) if high > WIDE_RANGE * low > 0 else np.linspace(low, high, count)
    return tuple(dict.fromkeys(round(step) if parameter.whole else float(f"{step:.3g}") for step in steps))


def _member_called(name: str, members: Sequence[Member]) -> Member:
    found = [m for m in members if m.name == name] or [m for m in members if m.learner.name == name]
    if len(found) != 1:
        raise InputError(
            f'"{name}" does not name one learner. Choose from {quoted(m.name for m in members)}.'
        )
    return found[0]


def _trials(
    study: Study, member: Member, parameter: Parameter, given: Sequence[Value]
) -> dict[Value, Member]:
    """The learner at each value. Whatever else it tunes is still tuned."""
    name, shape = parameter.name, shape_of(study.task.data)

    def built(*values: Value) -> Member:
        return build_library([member.spec.with_values({name: values})], shape, study.settings.loss)[0]

    checked = {member.spec.with_values({name: [value]}).given[name][0] for value in given}
    if TUNE in checked or not 2 <= len(checked) <= MOST_VALUES:
        raise InputError(f"A sweep takes 2 to {MOST_VALUES} different values of {name}.")
    values = sorted(checked, key=parameter.choices.index if parameter.choices else None)
    if parameter.path:
        # Steps of one path share their fits.
        path = built(*values)
        trials = [
            replace(path, candidates=tuple(c for c in path.candidates if dict(c.values)[name] == value))
            for value in values
        ]
    else:
        trials = [built(value) for value in values]
    return {
        value: replace(trial, name=f"{name} {value}", label=f"{member.label} with {name} {value_text(value)}")
        for value, trial in zip(values, trials, strict=True)
    }


def _as_models(
    results: Results,
    study: Study,
    trials: dict[Value, Member],
    predict: Callable[[Member, Sample], tuple[Floats, Floats]],
) -> Results:
    """`predict` gives a trial's inner predictions for a sample's own rows, and those for the rest."""
    inners, outers = [], []
    samples = (*study.design.outer, study.design.final)
    for sample, seen in zip(samples, (*results.inner, results.final_inner), strict=True):
        both = {value_text(value): predict(trial, sample) for value, trial in trials.items()}
        score = CRITERIA[results.loss].score
        both[PICKED] = min(both.values(), key=lambda made: score(seen.y, made[0], seen.weights))
        inners.append(Inner(seen.y, seen.weights, {name: made[0] for name, made in both.items()}))
        outers.append({name: made[1] for name, made in both.items()})
    predictions = {name: np.concatenate([fold[name] for fold in outers[:-1]]) for name in outers[0]}
    return replace(results, predictions=predictions, inner=tuple(inners[:-1]), final_inner=inners[-1])
