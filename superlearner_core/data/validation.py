"""Validation schemes. Each is a list of training samples, judged on the rows that they leave out."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from superlearner_core.arrays import Bools, Ints
from superlearner_core.data.columns.spelling import spell
from superlearner_core.data.roles import Choices, Condition, Texts
from superlearner_core.data.samples import (
    Sample,
    Splitter,
    deal_folds,
    fewest_patients,
    patient_strata,
    patients_per_class,
)
from superlearner_core.data.task import Task
from superlearner_core.errors import InputError

Scheme = Literal[
    "nested", "repeated", "split", "site", "holdout", "leave_one_out", "bootstrap", "bootstrap632"
]
SCHEMES: dict[Scheme, str] = {
    "nested": "Nested cross-validation",
    "repeated": "Repeated nested cross-validation",
    "split": "Train/test split",
    "site": "Leave one site out",
    "holdout": "Repeated hold-out",
    "leave_one_out": "Leave one patient out",
    "bootstrap": "Bootstrap",
    "bootstrap632": ".632+ bootstrap",
}
DEFAULT_REPEATS = {"repeated": 5, "holdout": 25, "bootstrap": 25, "bootstrap632": 25}
# Another year or site has its own pattern of censoring, which is estimated from its own rows.
JUDGED_APART = ("split", "site")
LARGE_TABLE = 10_000
FEWEST_PER_CLASS, FEWEST_PATIENTS, MOST_SPLITS = 5, 10, 2_000
# Weights and tuning each take one fold away, and every fit must still see both classes.
FEWEST_IN_TRAINING = 3


class Validation(Choices):
    """How performance is estimated. docs/settings.md explains each field."""

    scheme: Scheme = "nested"
    folds: int | None = Field(None, ge=2, le=100)
    fold_column: str | None = None
    repeats: int | None = Field(None, ge=2, le=200)
    test_fraction: float = Field(0.5, ge=0.05, le=0.95)
    test_values: Texts = ()
    test_from: str | None = None
    seed: int = Field(1, ge=0, lt=2**31)
    fold_seed: int | None = Field(None, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _scheme_is_complete(self) -> Self:
        by_column, tested = self.fold_column is not None, bool(self.test_values or self.test_from)
        if by_column and self.scheme not in ("nested", "split", "site"):
            raise ValueError(f"the scheme {self.scheme} draws its own folds, so it takes no fold column")
        if by_column and self.folds and self.scheme == "nested":
            raise ValueError("give a number of folds or a fold column, not both")
        if self.scheme == "site" and not by_column:
            raise ValueError("leaving one site out needs the site's column as the fold column")
        if tested != (by_column and self.scheme == "split"):
            raise ValueError("a split by column needs the scheme split, a fold column, and its test values")
        if self.test_values and self.test_from:
            raise ValueError("give the test set as values or as a starting value, not both")
        if self.repeats and self.scheme not in DEFAULT_REPEATS:
            raise ValueError(f"repeats go with the schemes {', '.join(DEFAULT_REPEATS)}")
        return self


@dataclass(frozen=True, eq=False)
class Design:
    """The samples of one analysis."""

    scheme: Scheme
    outer: tuple[Sample, ...]
    labels: tuple[str, ...]
    # The rows of the final model: all of them, or the training part of a train/test split.
    final: Sample
    splitter: Splitter
    description: str
    notes: tuple[str, ...]


def design_validation(task: Task, choice: Validation) -> Design:
    _require_enough_patients(task)
    data, scheme, everyone = task.data, choice.scheme, np.arange(len(task.data))
    seed = choice.seed if choice.fold_seed is None else choice.fold_seed
    repeats = range(choice.repeats or DEFAULT_REPEATS.get(scheme, 1))
    resampled = scheme not in ("nested", "repeated", "split", "site")
    wanted = choice.folds or (5 if resampled or len(data) >= LARGE_TABLE else 10)
    count = min(wanted, fewest_patients(data, everyone))
    final, labels, notes = Sample.of(np.ones(len(data), int)), None, []

    if scheme == "split":
        test = _test_by_column(task, choice) if choice.fold_column else _hold_out(task, choice, seed, 0)
        final = Sample.of(~test)
        outer, labels = [final], ["test"]
        description = f"a train/test split ({(~test).sum():,} training and {test.sum():,} test rows)"
    elif scheme == "holdout":
        outer = [Sample.of(~_hold_out(task, choice, seed, repeat)) for repeat in repeats]
        description = f"{len(outer)} random hold-outs of {choice.test_fraction:.0%} of the patients"
    elif scheme in ("bootstrap", "bootstrap632"):
        outer = [_bootstrap(task, seed, repeat) for repeat in repeats]
        description = f"{len(outer)} bootstrap samples, each judged on the patients that it left out"
    elif scheme == "leave_one_out":
        _require_few_splits(task.patient_count, "patients")
        outer, description = list(final.without_each(data.patients)), "leave-one-patient-out validation"
    elif choice.fold_column:
        folds, labels = _folds_by_column(task, choice.fold_column)
        final = Sample(final.counts, folds)
        outer = list(final.without_each(folds))
        description = (
            f"nested cross-validation that leaves out each {choice.fold_column} ({len(outer)} folds)"
        )
    else:
        partitions = [deal_folds(data, everyone, count, (seed, repeat)) for repeat in repeats]
        final = Sample(final.counts, partitions[0])
        outer = [sample for folds in partitions for sample in final.without_each(folds)]
        description = f"nested {count}-fold cross-validation"
        if scheme == "repeated":
            labels = [f"{repeat + 1}.{fold + 1}" for repeat in repeats for fold in range(count)]
            description += f", repeated {len(repeats)} times"
        if count < wanted:
            scarce = "the rarest outcome has" if data.classes else "there are"
            notes.append(f"{count} folds were used, not {wanted}: {scarce} {count} patients.")

    labels = labels or [str(number + 1) for number in range(len(outer))]
    for label, sample in zip(labels, outer, strict=True):
        _require_trainable(task, sample, label)
        if scheme in JUDGED_APART and not data.reach_horizon(sample.left_out):
            if scheme == "split":
                raise InputError(
                    f"Nobody in the test set was followed to {task.roles.horizon:g}, so its risk by then "
                    "is unknown. Choose an earlier horizon, or another test set."
                )
            notes.append(f'"{label}" is not scored: nobody there was followed to {task.roles.horizon:g}.')
    splitter = Splitter(data, min(max(wanted, 5), 10), seed)
    return Design(scheme, tuple(outer), tuple(labels), final, splitter, description, tuple(notes))


def _hold_out(task: Task, choice: Validation, seed: int, repeat: int) -> Bools:
    data = task.data
    patients = np.concatenate(
        patient_strata(data, np.arange(len(data)), np.random.default_rng((seed, repeat)))
    )
    # Evenly spaced picks along the strata give each stratum its share.
    picked = np.diff(np.floor(np.arange(len(patients) + 1) * choice.test_fraction + 0.5)) > 0
    return np.isin(data.patients, patients[picked])


def _bootstrap(task: Task, seed: int, repeat: int) -> Sample:
    data, random = task.data, np.random.default_rng((seed, repeat))
    strata = patient_strata(data, np.arange(len(data)), random)
    while True:
        drawn = np.concatenate([random.choice(patients, len(patients)) for patients in strata])
        sample = Sample.of(np.bincount(drawn, minlength=task.patient_count)[data.patients])
        # With a handful of events, a draw can repeat so few of them that nothing could be tuned.
        if len(sample.left_out) and fewest_patients(data, sample.rows) >= FEWEST_IN_TRAINING:
            return sample


def _folds_by_column(task: Task, name: str) -> tuple[Ints, list[str]]:
    folds, values = pd.factorize(task.frame[name], sort=True)
    if len(values) < 2:
        raise InputError(f'"{name}" has one value, so it gives no folds. Choose another column.')
    _require_few_splits(len(values), f'values of "{name}"')
    present, folds = np.unique(_keep_patients_whole(task, folds, name), return_inverse=True)
    return folds, [spell(value) for value in values[present]]


def _test_by_column(task: Task, choice: Validation) -> Bools:
    name = str(choice.fold_column)
    if choice.test_from:
        condition = Condition(column=name, comparison=">=", values=(choice.test_from,))
    else:
        condition = Condition(column=name, comparison="=", values=choice.test_values)
    test = condition.holds(task.table)[task.rows]
    if test.all() or not test.any():
        raise InputError(f"{'Every' if test.any() else 'No'} row has {condition}. Choose another test set.")
    return _keep_patients_whole(task, test.astype(int), name) == 1


def _keep_patients_whole(task: Task, folds: Ints, name: str) -> Ints:
    """Move each copied row to its original's fold. Raises `InputError` if `folds` splits a patient ID."""
    group = task.roles.group
    if group and (parted := int((pd.Series(folds).groupby(task.frame[group]).nunique() > 1).sum())):
        raise InputError(
            f'"{name}" parts the rows of {parted} patients, who would be both trained on and tested. '
            "Use a column that is the same in all of a patient's rows, or let the folds be drawn."
        )
    return folds[np.unique(task.data.patients, return_index=True)[1]][task.data.patients]


def _require_few_splits(count: int, what: str) -> None:
    if count > MOST_SPLITS:
        raise InputError(
            f"Leaving out each of {count:,} {what} is past the limit of {MOST_SPLITS:,}. "
            "Use nested cross-validation, which is as accurate at this size."
        )


def _require_enough_patients(task: Task) -> None:
    counts = patients_per_class(task.data, np.arange(len(task.data)))
    if task.outcome.classes and counts.min() < FEWEST_PER_CLASS:
        raise InputError(
            f'"{task.outcome.name}" is "{task.outcome.classes[counts.argmin()]}" in only {counts.min()} '
            f"of the patients, and validation needs at least {FEWEST_PER_CLASS} in each class. "
            "Join rare classes into one event, leave them out, or collect more patients."
        )
    if task.patient_count < FEWEST_PATIENTS:
        raise InputError(f"There are {task.patient_count} patients; at least {FEWEST_PATIENTS} are needed.")


def _require_trainable(task: Task, sample: Sample, label: str) -> None:
    enough = patients_per_class(task.data, sample.rows) >= FEWEST_IN_TRAINING
    if enough.sum() < (2 if task.outcome.classes else 1) or not len(sample.left_out):
        raise InputError(
            f'Fold "{label}" leaves too little to learn from or to test: training needs at least '
            f"{FEWEST_IN_TRAINING} patients of each outcome. Use nested cross-validation with more folds."
        )
