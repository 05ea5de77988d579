"""A workspace as a project file, and back."""

from dataclasses import fields

from superlearner_core.api import Analysis
from superlearner_core.data.reading.limits import MAX_BYTES
from superlearner_core.ensemble.results import Results
from superlearner_core.errors import InputError
from superlearner_core.saving.projects import Project, SavedRun, SubjectView, load_project, pack_project
from superlearner_core.saving.sweep_schema import SavedSweep, SweepResult
from superlearner_ui.jobs import Job
from superlearner_ui.project_patients import restore_new_patients, serialize_new_patients
from superlearner_ui.run import SWEEP_JOB, Run
from superlearner_ui.widgets.subject import (
    SUBJECT_KEYS,
    follow_subject,
    get_subject,
    get_subject_view,
    switch_subject,
)
from superlearner_ui.workspace import Workspace


def project_bytes(work: Workspace) -> bytes:
    """Everything that it takes to go on another day, the patients' rows included."""
    # Snapshots, since a download is built in another thread than the pages and the fits.
    shown, view = work.run, dict(work.view)
    switch_subject(view, get_subject(shown) if shown else None)
    saved: dict[Run | None, SavedRun] = {
        run: _serialize_run(run) for run in filter(None, [*work.runs, shown])
    }
    content = pack_project(
        Project(
            table=None if work.table is None else work.typed,
            credit=work.credit,
            choices=work.choices,
            cutoff=view.pop("cutoff", None),
            runs=tuple(saved.values()),
            shown=saved.get(shown),
            baseline=saved.get(view.get("baseline")),
            runs_made=work.runs_made,
            tried={table: sorted(keys) for table, keys in work.tried.items()},
            view=view,
            subject_views=tuple(
                SubjectView(subject, saved.get(values.get("baseline")), values)
                for subject, values in view.get("aside", {}).items()
            ),
            transfer=work.transfer,
            choice_history=tuple(work.choice_history),
            new_patients=serialize_new_patients(work),
        )
    )
    if len(content) > MAX_BYTES:
        raise InputError(
            f"The project would be {len(content) // 2**20:,} MB, and the dashboard opens files up to "
            f"{MAX_BYTES // 2**20} MB. Remove some runs, starting with those that have large forests."
        )
    return content


def open_project(work: Workspace, content: bytes) -> None:
    """Add a project's runs to those in the workspace, and go on from where it was saved.

    A file that cannot be opened raises `InputError`, and changes nothing.
    """
    project = load_project(content)
    work.detach_fit()
    follow_subject(work)
    # Else the next fit would drop the oldest runs, to make room for those that were opened.
    for run in work.runs if project.runs else ():
        run.kept = True
    runs = {}
    for saved in project.runs:
        runs[saved] = _deserialize_run(saved, work)
        work.runs = [*work.runs, runs[saved]]
    work.runs_made = max(work.runs_made, project.runs_made)
    for table, keys in project.tried.items():
        work.tried.setdefault(table, set()).update(keys)

    work.choice_history = [*project.choice_history, *work.choice_history]
    if project.table is not None:
        work.upload = None
        work.open(project.table, project.choices, project.credit)
        work.transfer = project.transfer
    if project.shown:
        work.run = runs[project.shown]
    _restore_views(work, project, runs)
    restore_new_patients(work, project.new_patients)


def _serialize_run(run: Run) -> SavedRun:
    sweep = None
    if run.swept:
        result = run.sweep_result
        sweep = SavedSweep(*run.swept, SweepResult.from_sweep(result) if result else None)
    return SavedRun(
        run.name, run.kept, run.choices, run.analysis, sweep, dict(run.hand_weights), run.external
    )


def _deserialize_run(saved: SavedRun, work: Workspace) -> Run:
    results = {field.name: getattr(saved.results, field.name) for field in fields(Results)}
    analysis = Analysis(**results, engine=work.engine)
    run = Run(work.unused_name(saved.name), analysis, dict(saved.choices), saved.kept)
    run.hand_weights, run.external = dict(saved.hand_weights), saved.external
    if saved.sweep:
        run.swept = saved.sweep.learner, saved.sweep.parameter, saved.sweep.values
        if sweep := saved.sweep.to_sweep(analysis):
            run.jobs[SWEEP_JOB] = Job(lambda _: sweep)
            run.jobs[SWEEP_JOB].wait()
    return run


def _restore_views(work: Workspace, project: Project, runs: dict[SavedRun, Run]) -> None:
    """The project's values apply to its shown run. Elsewhere the present values take priority."""
    follow_subject(work)
    for saved in project.subject_views:
        view = get_subject_view(work.view, saved.subject)
        baseline = {"baseline": runs[saved.baseline]} if saved.baseline else {}
        view.update({**saved.values, **baseline, **view})
    values = dict(project.view)
    if project.cutoff:
        values["cutoff"] = project.cutoff
    if project.baseline:
        values["baseline"] = runs[project.baseline]
    if work.run and not project.shown:
        values = {name: value for name, value in values.items() if name not in SUBJECT_KEYS}
    work.view.update(values)
