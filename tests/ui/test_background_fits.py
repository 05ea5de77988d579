"""No navigation between runs, tables and projects cancels a running fit."""

import threading

import pytest

from superlearner_core import analyze
from superlearner_core.api import Analysis
from superlearner_core.data.table import as_table
from superlearner_ui.project import open_project, project_bytes
from superlearner_ui.workspace import Workspace
from tests import simulated

CHOICES = {"outcome": "y", "folds": 3, "learners": ("mean",)}


@pytest.fixture(scope="module")
def analysis():
    return analyze(simulated.binary(), **CHOICES)


@pytest.fixture
def release(analysis, monkeypatch):
    """Every fit blocks until this event is set."""
    event = threading.Event()
    monkeypatch.setattr(Analysis, "run", lambda *_: event.wait() and analysis)
    yield event
    event.set()


@pytest.fixture
def work(analysis, release):
    work = Workspace()
    work.open(analysis.task.source, CHOICES)
    for _ in range(2):
        work.add_run(analysis, dict(CHOICES))
    work.choose(seed=2)
    return work


def delete_current_run(work):
    work.choose(seed=None)
    work.delete(work.run)


def fit_another_table(work):
    work.open(as_table(simulated.binary(seed=1)), CHOICES)
    work.start_fit()
    work.cancel_fit()


def make_invalid_edit(work):
    work.choose(learners=())
    work.follow_choices()


@pytest.mark.parametrize(
    "navigate",
    [
        lambda work: work.restore(work.runs[0]),
        lambda work: open_project(work, project_bytes(work)),
        delete_current_run,
        fit_another_table,
        make_invalid_edit,
    ],
    ids=["restore", "project", "delete", "table", "edit"],
)
def test_a_fit_continues_and_does_not_replace_the_run_on_show(work, release, navigate):
    work.start_fit()
    job = work.job
    navigate(work)
    shown = work.run
    assert [fit.job for fit in work.background_fits] == [job]
    release.set()
    job.wait()
    assert job.result is work.runs[-1]
    assert job.result.choices["seed"] == 2
    assert work.run is shown


def test_returning_to_the_choices_of_a_running_fit_resumes_it(work, release):
    work.start_fit()
    job = work.job
    work.restore(work.runs[0])
    work.choose(seed=2)
    work.start_fit()
    assert (work.job, work.background_fits) == (job, [])
    release.set()
    job.wait()
    assert work.run is job.result


def test_an_automatic_fit_is_cancelled_by_the_next_edit_but_not_by_a_restore(work):
    assert work.follow_choices()
    first = work.job
    work.choose(seed=3)
    assert work.follow_choices()
    second = work.job
    work.restore(work.runs[0])
    assert (first.progress.cancelled, second.progress.cancelled) == (True, False)
    work.close()
    assert second.progress.cancelled
