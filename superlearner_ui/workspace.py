"""One visitor's work: their table, choices and runs. It lives in memory, and knows nothing of Streamlit."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from superlearner_core.api import Analysis
from superlearner_core.data.checks import Finding, require_answers, run_checks
from superlearner_core.data.choice_transfer import TableChoices, Transfer
from superlearner_core.data.roles import Roles
from superlearner_core.data.table import ColumnRule, Table
from superlearner_core.data.task import Task, build_task
from superlearner_core.ensemble.fitting import Engine
from superlearner_core.ensemble.results import Scored
from superlearner_core.ensemble.settings import Cutoff, Settings
from superlearner_core.ensemble.study import Study, plan_study
from superlearner_core.ensemble.waiting import expected_wait
from superlearner_core.errors import InputError
from superlearner_core.evaluation.variants import variant_key
from superlearner_ui.fit_job import FitJob
from superlearner_ui.jobs import Job
from superlearner_ui.memo import Memo
from superlearner_ui.run import Run

MOST_UNNAMED_RUNS, LONGEST_NAME = 20, 80
# A what-if that is expected to take more seconds than this waits for a click.
LONGEST_UNPROMPTED = 30
# Several fits can end at once, each in its own thread.
_RUN_LIST_LOCK = threading.Lock()


@dataclass(frozen=True)
class Upload:
    """The last file, kept so that it can be read again with corrections."""

    name: str
    content: bytes = field(repr=False)
    options: Mapping[str, Any] = field(default_factory=dict)
    problem: str | None = None
    # True if the `problem` is not a read error, but that the table is unsuitable for a study.
    readable: bool = False


@dataclass(eq=False)
class Workspace:
    engine: Engine = field(default_factory=Engine)
    upload: Upload | None = None
    # A later file that did not replace the open table, with the reason as its `problem`.
    rejected_upload: Upload | None = None
    table: Table | None = None
    # Where an example comes from.
    credit: str = ""
    # Fields of `Settings`. They need not be valid together while the user is still choosing.
    choices: dict[str, Any] = field(default_factory=dict)
    # The choices that were suspended when the table was opened, and those of earlier tables, oldest first.
    transfer: Transfer = field(default_factory=Transfer)
    choice_history: list[TableChoices] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    # The run that the results pages show.
    run: Run | None = None
    runs_made: int = 0
    # The latest fit, however it ended. Its run is shown when it ends.
    foreground_fit: FitJob | None = None
    # Fits that the user has moved on from. Each adds its run to `runs` without showing it.
    background_fits: list[FitJob] = field(default_factory=list)
    # What is being looked at, such as the cut-off. Nothing here changes a fit.
    view: dict[str, Any] = field(default_factory=dict)
    memo: Memo = field(default_factory=lambda: Memo(12))
    # For each table, the keys of all the variants whose results were seen. Deleting a run unsees nothing.
    tried: dict[str, set[str]] = field(default_factory=dict)

    def open(self, table: Table, choices: Mapping[str, Any], credit: str = "") -> None:
        """Work on another table. Earlier runs stay, and the present choices go into `choice_history`."""
        self.choice_history, self.transfer, self.rejected_upload = self.list_table_choices(), Transfer(), None
        if self.table is not None and not self.choice_history[-1].is_related(table):
            # They are keyed by column name, which may mean something else in an unrelated table.
            self.view.pop("outcome_choices", None)
        self.table, self.choices, self.credit, self.memo = table, dict(choices), credit, Memo(12)

    def list_table_choices(self) -> list[TableChoices]:
        """`choice_history` and then the open table's choices, with one entry for each set of columns."""
        if self.table is None:
            return self.choice_history
        names = tuple(self.table.columns)
        others = [entry for entry in self.choice_history if set(entry.column_names) != set(names)]
        return [*others, TableChoices(self.table.name, names, self.transfer.merge_edits(self.choices))]

    def choose(self, **changes: Any) -> None:
        """None returns a setting to its default."""
        self.choices = {name: value for name, value in (self.choices | changes).items() if value is not None}

    def chosen(self, name: str) -> Any:
        return self.choices.get(name, Settings.model_fields[name].default if name != "outcome" else None)

    def set_rule(self, column: str, **changes: Any) -> None:
        """Raises `InputError`, and changes nothing, if the column cannot be read that way."""
        rule = ColumnRule(**dict(self.typed.columns[column].rule) | changes)
        rules = {**self.chosen("columns"), column: rule}
        self._typed(rules)
        self.choose(columns=rules)

    @property
    def typed(self) -> Table:
        return self._typed(self.chosen("columns"))

    @property
    def settings(self) -> Settings:
        if "outcome" not in self.choices:
            raise InputError("Choose the outcome on the Variables page.")
        return Settings.of(**self.choices)

    @property
    def task(self) -> Task:
        """Needs only the roles to be valid."""
        roles = {name: value for name, value in self.choices.items() if name in Roles.model_fields}
        folds = roles.pop("fold_column", None)
        settings = Settings.of(**roles).model_copy(update={"fold_column": folds})
        return self.memo.get(("task", settings.to_json()), lambda: build_task(self.typed, settings))

    @property
    def findings(self) -> list[Finding]:
        return run_checks(self.task)

    @property
    def study(self) -> Study:
        settings = self.settings
        return self.memo.get(("study", settings.to_json()), lambda: plan_study(self.typed, settings))

    @property
    def cutoff(self) -> Cutoff:
        chosen: Cutoff | None = self.view.get("cutoff")
        return chosen or (self.run.analysis.settings.chosen_cutoff if self.run else Cutoff(value=0.5))

    @property
    def job(self) -> Job[Run | None] | None:
        return self.foreground_fit.job if self.foreground_fit else None

    @property
    def preview(self) -> Scored | None:
        return self.foreground_fit.preview if self.foreground_fit and self.foreground_fit.active else None

    @property
    def fitting(self) -> bool:
        return self.foreground_fit is not None and self.foreground_fit.running

    @property
    def baseline(self) -> Run | None:
        return self.view.get("baseline")

    def has_table_of(self, run: Run) -> bool:
        return self._has_table(run.analysis.task)

    def is_current(self, run: Run) -> bool:
        """Whether fitting now would give this run."""
        if not self.has_table_of(run):
            return False
        try:
            return self.choices == run.choices or self.study.settings == run.analysis.settings
        except InputError:
            return False

    def start_fit(self, name: str = "", automatic: bool = False) -> None:
        """Fit the present choices, unless that fit is running. Any other fit continues in the background."""
        study = self.study
        self._supersede_fit()
        if self._resume_fit():
            return
        fit = self.foreground_fit = FitJob(study, dict(self.choices), automatic)
        fit.start(
            self.engine,
            lambda analysis: self.add_run(analysis, fit.choices, name, show=fit is self.foreground_fit),
        )

    def follow_choices(self) -> bool:
        """Catch up with changed choices: show the run that has them, or start a short fit and return True."""
        if self.run is None or not self.has_table_of(self.run) or self._is_current_fit(self.foreground_fit):
            return False
        if self.choices == self.run.choices and not self.fitting:
            return False
        self._supersede_fit()
        try:
            study = self.study
            require_answers(self.findings)
        except InputError:
            return False
        key = variant_key(study.task, study.settings)
        if same := [run for run in (self.run, *self.runs) if self.has_table_of(run) and run.key == key]:
            self.restore(same[0])
            return False
        if self._resume_fit():
            return False
        if soon := expected_wait(study, self.engine) <= LONGEST_UNPROMPTED:
            self.start_fit(automatic=True)
        return soon

    def cancel_fit(self) -> None:
        if self.foreground_fit:
            self.foreground_fit.cancel()

    def detach_fit(self) -> None:
        """Move a running fit to the background, so that its run does not replace the one on show."""
        fit, self.foreground_fit = self.foreground_fit, None
        if fit and fit.active:
            fit.automatic = False
            self.background_fits = [*self.background_fits, fit]

    def dismiss_fit(self, fit: FitJob) -> None:
        self.background_fits = [other for other in self.background_fits if other is not fit]

    def add_run(self, analysis: Analysis, choices: dict[str, Any], name: str = "", show: bool = True) -> Run:
        with _RUN_LIST_LOCK:
            self.runs_made += 1
            run = Run(self.unused_name(name or f"Run {self.runs_made}"), analysis, choices, kept=bool(name))
            self._inherit_external_data(run)
            protected = (self.baseline, None if show else self.run)
            unnamed = [old for old in self.runs if not old.kept and old not in protected]
            for old in unnamed[: 1 - MOST_UNNAMED_RUNS]:
                self._forget(old)
            self.count_as_tried(analysis.task, analysis.settings)
            self.runs = [*self.runs, run]
            if show:
                self.run = run
        return run

    def restore(self, run: Run) -> None:
        """Show an earlier run, and put its table and choices back. Nothing is fitted or cancelled."""
        if run not in self.runs:
            return
        self.detach_fit()
        if not self.has_table_of(run):
            self.upload = None
            self.open(run.analysis.task.table, {})
        self.choices, self.run = dict(run.choices), run

    def pin(self, run: Run) -> None:
        if run in self.runs:
            self.view["baseline"] = run

    def rename(self, run: Run, name: str) -> None:
        if not (name := name.strip()):
            raise InputError("A run needs a name. Type one.")
        if any(other.name == name for other in self.runs if other is not run):
            raise InputError(f'Another run is called "{name}". Choose a different name.')
        run.name, run.kept = name, True

    def delete(self, run: Run) -> None:
        """If it is on show, the latest other run on the open table takes its place."""
        self._forget(run)
        if run is self.baseline:
            del self.view["baseline"]
        if run is self.run:
            self.run = next((other for other in reversed(self.runs) if self.has_table_of(other)), None)
            if self.run and self.is_current(run):
                self.restore(self.run)

    def count_as_tried(self, task: Task, *variants: Settings) -> None:
        keys = {variant_key(task, settings) for settings in variants}
        self.tried.setdefault(_table_key(task.table), set()).update(keys)

    def variants_tried(self, run: Run) -> int:
        """How many different analyses of this run's table have been seen, in runs and in sweeps."""
        table = _table_key(run.analysis.task.table)
        held = {other.key for other in self.runs if _table_key(other.analysis.task.table) == table}
        return len(held | self.tried.get(table, set()))

    def close(self) -> None:
        """Stop all its work."""
        self.cancel_fit()
        for fit in self.background_fits:
            fit.cancel()
        for run in self.runs:
            run.stop()

    def _is_current_fit(self, fit: FitJob | None) -> bool:
        """Whether `fit` was started for the open table and the present choices."""
        return fit is not None and self._has_table(fit.study.task) and fit.choices == self.choices

    def _has_table(self, task: Task) -> bool:
        return self.table is not None and self.table.raw is task.table.raw

    def _supersede_fit(self) -> None:
        """Cancel the fit of a what-if that has been edited again, and detach any other fit."""
        fit = self.foreground_fit
        if fit and fit.automatic and self._has_table(fit.study.task) and fit.choices != self.choices:
            fit.cancel()
        self.detach_fit()

    def _resume_fit(self) -> bool:
        """Move to the foreground a running fit of the present choices. Returns False if there is none."""
        for fit in self.background_fits:
            if fit.active and self._is_current_fit(fit):
                self.foreground_fit = fit
                self.dismiss_fit(fit)
                return True
        return False

    def _inherit_external_data(self, run: Run) -> None:
        """From the run on show, or else from the latest run of the same study."""
        for source in filter(None, [self.run, *reversed(self.runs)]):
            if source.is_related(run):
                run.external, run.external_upload = source.external, source.external_upload
                return

    def _forget(self, run: Run) -> None:
        run.stop()
        self.runs = [other for other in self.runs if other is not run]

    def unused_name(self, name: str) -> str:
        taken = {run.name for run in self.runs}
        numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
        return next(offer for offer in (name, *numbered) if offer not in taken)

    def _typed(self, rules: Mapping[str, ColumnRule]) -> Table:
        table = self.table
        assert table is not None
        return self.memo.get(("typed", *rules.items()), lambda: table.with_rules(rules))


def _table_key(table: Table) -> str:
    """A file that is opened again, even with a cell corrected, holds the same patients."""
    return f"{table.name}, {len(table.raw)} rows"
