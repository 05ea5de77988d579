"""Project files (.slp): the table, the choices and every run, field by field. They hold patients' data.

The stored names are the format, under the same rules as in `model_schema`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from superlearner_core.data.choice_transfer import TableChoices, Transfer
from superlearner_core.data.table import Table
from superlearner_core.ensemble.results import Results
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.validation_answers import NO_ANSWERS, ValidationAnswers
from superlearner_core.evaluation.variants import normalize_variant_key
from superlearner_core.saving.archive import Reader, Writer, pack, require, unpack
from superlearner_core.saving.choices_schema import CHOICES
from superlearner_core.saving.kinds import (
    FLAG,
    NUMBER,
    TEXT,
    TEXTS,
    WHOLE,
    Kind,
    Maybe,
    Named,
    Pair,
    Record,
    Several,
    Shared,
    Validated,
    expect,
)
from superlearner_core.saving.new_patients_schema import NEW_PATIENTS, NewPatients
from superlearner_core.saving.results_schema import RESULTS
from superlearner_core.saving.sweep_schema import SWEEP, SavedSweep, check_sweep
from superlearner_core.saving.table_schema import TABLE
from superlearner_core.saving.view_schema import ViewValues


@dataclass(frozen=True, eq=False)
class ExternalData:
    """The table for external validation. Its scores are recomputed from a run's final models."""

    table: Table
    answers: ValidationAnswers = NO_ANSWERS


@dataclass(frozen=True, eq=False)
class SavedRun:
    name: str
    kept: bool
    choices: Mapping[str, Any]
    results: Results
    sweep: SavedSweep | None = None
    hand_weights: Mapping[str, float] = field(default_factory=dict)
    external: ExternalData | None = None


@dataclass(frozen=True, eq=False)
class SubjectView:
    """The cut-off, baseline and other page choices for a table and outcome that are not on show."""

    # The table's name and the outcome's label.
    subject: tuple[str, str]
    baseline: SavedRun | None
    values: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Project:
    table: Table | None
    credit: str
    # Fields of `Settings`, which need not be valid together.
    choices: Mapping[str, Any]
    cutoff: Cutoff | None
    runs: tuple[SavedRun, ...]
    # The run on show, and the one that what-ifs are compared with.
    shown: SavedRun | None
    baseline: SavedRun | None
    runs_made: int
    # For each table, the keys of the variants that were tried on it, which a report must own up to.
    tried: Mapping[str, Sequence[str]]
    # The page choices other than `cutoff` and `baseline`.
    view: Mapping[str, Any] = field(default_factory=dict)
    subject_views: tuple[SubjectView, ...] = ()
    # The choices that do not apply to `table`, and those of the tables that were open before it.
    transfer: Transfer = field(default_factory=Transfer)
    choice_history: tuple[TableChoices, ...] = ()
    new_patients: NewPatients = field(default_factory=NewPatients)


def pack_project(project: Project) -> bytes:
    return pack("project", lambda writer: PROJECT_FILE.write(project, writer))


def load_project(source: str | Path | bytes) -> Project:
    project: Project = unpack(source, "project", PROJECT_FILE.read)
    return project


class _VariantKey(Kind):
    """A key lists every setting, so it is normalized on reading. Else one run would count twice."""

    def write(self, value: Any, writer: Writer) -> Any:
        return value

    def read(self, stored: Any, reader: Reader) -> Any:
        return normalize_variant_key(expect(stored, str))


def _check_run(run: SavedRun) -> None:
    require(run.hand_weights.keys() <= {*run.results.learners}, "a hand weight's learner is not in its run")
    require(all(0 <= weight <= 1 for weight in run.hand_weights.values()), "a hand weight is outside 0 to 1")
    if run.sweep:
        check_sweep(run.sweep, run.results)


def _check_project(project: Project) -> None:
    referenced = {project.shown, project.baseline, *(view.baseline for view in project.subject_views)}
    require(referenced <= {*project.runs, None}, "a run is missing")


_EXTERNAL = Record(ExternalData, {"table": TABLE, "answers": Validated(ValidationAnswers)})
_RUN_FIELDS: dict[str, Kind] = {
    "name": TEXT,
    "kept": FLAG,
    "choices": CHOICES,
    "results": RESULTS,
    "sweep": Maybe(SWEEP),
    "hand_weights": Named(NUMBER),
    "external": Maybe(_EXTERNAL),
}
_RUN = Shared("runs", Record(SavedRun, _RUN_FIELDS, _check_run))
_SUBJECT_VIEW = Record(
    SubjectView, {"subject": Pair(TEXT, TEXT), "baseline": Maybe(_RUN), "values": ViewValues()}
)
_TRANSFER = Record(
    Transfer, {"requested": CHOICES, "applied": CHOICES, "messages": Several(Pair(TEXT, TEXT))}
)
_TABLE_CHOICES = Record(TableChoices, {"table_name": TEXT, "column_names": TEXTS, "choices": CHOICES})
PROJECT_FILE = Record(
    Project,
    {
        "table": Maybe(TABLE),
        "credit": TEXT,
        "choices": CHOICES,
        "cutoff": Maybe(Validated(Cutoff)),
        "runs": Several(_RUN),
        "shown": Maybe(_RUN),
        "baseline": Maybe(_RUN),
        "runs_made": WHOLE,
        "tried": Named(Several(_VariantKey())),
        "view": ViewValues(),
        "subject_views": Several(_SUBJECT_VIEW),
        "transfer": _TRANSFER,
        "choice_history": Several(_TABLE_CHOICES),
        "new_patients": NEW_PATIENTS,
    },
    _check_project,
)
