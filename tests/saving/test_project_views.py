"""A project holds the work done after fitting: sweeps, hand weights, validation and page choices."""

import datetime
import json

import pandas as pd
import pytest

from superlearner_core import InputError, analyze
from superlearner_core.data.table import as_table
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.patients import portable_model
from superlearner_core.evaluation.sweeps import sweep, sweep_table
from superlearner_core.evaluation.validation_answers import ValidationAnswers
from superlearner_core.saving.projects import ExternalData
from superlearner_ui.jobs import Job
from superlearner_ui.panels.patients import Desk
from superlearner_ui.project import open_project, project_bytes
from superlearner_ui.run import SWEEP_JOB
from superlearner_ui.widgets.subject import follow_subject
from superlearner_ui.workspace import Workspace
from tests import simulated
from tests.saving.make_examples import EXAMPLES
from tests.saving.test_projects import opened

CHOICES = {"folds": 3, "learners": ("mean", "knn:k=5")}
FIRST_VIEW = {
    "cutoff": Cutoff(value=0.2),
    "cost_ratio": 7.0,
    "marker_cutoff": {("x1", Cutoff(rule="youden")): 0.4},
}
SECOND_VIEW = {
    "cutoff": Cutoff(rule="cost", value=3),
    "prevalence": 0.02,
    "report_subgroups": ["x2"],
    "outcome_choices": {"y": {"event": ("1",), "time": None}},
}


def show_analysis(work, analysis, view):
    choices = CHOICES | {"outcome": analysis.outcome.name}
    work.open(analysis.task.source, choices)
    run = work.add_run(analysis, choices)
    follow_subject(work)
    work.view.update(view)
    return run


@pytest.fixture(scope="module")
def analyses():
    return [analyze(simulated.binary().rename(columns={"y": name}), name, **CHOICES) for name in ("y", "z")]


@pytest.fixture(scope="module")
def saved(analyses):
    work = Workspace()
    run = show_analysis(work, analyses[0], FIRST_VIEW)
    work.pin(run)
    run.swept, run.hand_weights = ("knn:k=5", "k", (3, 9)), {"mean": 0.25}
    run.jobs[SWEEP_JOB] = Job(lambda _: sweep(run.analysis, run.analysis.engine, *run.swept))
    run.jobs[SWEEP_JOB].wait()
    run.external = ExternalData(as_table(simulated.binary(seed=1)), ValidationAnswers(convert={"x1": 2}))
    show_analysis(work, analyses[1], SECOND_VIEW)
    return work, project_bytes(work)


def test_a_sweep_hand_weights_and_a_second_table_are_restored_without_a_fit(saved):
    work = opened(saved[1])
    expected, actual = saved[0].runs[0], work.runs[0]
    assert (actual.swept, actual.hand_weights) == (expected.swept, {"mean": 0.25})
    for name in ("label", "parameter", "settings"):
        assert getattr(actual.sweep_result, name) == getattr(expected.sweep_result, name)
    for ensemble in (False, True):
        # A rule reads the inner predictions too.
        tables = [
            sweep_table(run.sweep_result, Cutoff(rule="youden"), ensemble) for run in (actual, expected)
        ]
        pd.testing.assert_frame_equal(*(table.map(repr) for table in tables))
    pd.testing.assert_frame_equal(actual.external.table.frame, expected.external.table.frame)
    assert actual.external.answers == expected.external.answers
    assert len(work.engine.fits) == 0


def test_each_study_keeps_its_page_choices(saved):
    work = opened(saved[1])
    assert SECOND_VIEW.items() <= work.view.items()
    assert (work.baseline, work.view.get("cost_ratio")) == (None, None)
    work.restore(work.runs[0])
    follow_subject(work)
    assert FIRST_VIEW.items() <= work.view.items()
    assert work.baseline is work.runs[0]


@pytest.mark.parametrize("study_index", [0, 1])
def test_opening_a_project_keeps_the_present_cutoff(analyses, study_index):
    source, work = Workspace(), Workspace()
    show_analysis(source, analyses[study_index], {})
    run = show_analysis(work, analyses[0], {"cutoff": Cutoff(value=0.33)})
    open_project(work, project_bytes(source))
    assert work.cutoff.value == (0.33, 0.5)[study_index]
    work.restore(run)
    follow_subject(work)
    assert work.cutoff.value == 0.33


@pytest.mark.parametrize("has_model_file", [False, True])
def test_the_inputs_for_new_patients_are_restored(analyses, has_model_file):
    work, desk = Workspace(), Desk()
    run = show_analysis(work, analyses[0], {"patients": desk})
    desk.opened = ("model.slm", portable_model(run.analysis, work.cutoff)) if has_model_file else None
    desk.entries.follow(desk.opened[1] if has_model_file else run.analysis.task.table.raw)
    desk.entries.values = {
        ("x1", "numeric", (), "kg"): 0.5,
        ("seen", "date", (), ""): datetime.date(2024, 1, 31),
        ("sex", "binary", ("f", "m"), ""): "m",
    }
    desk.inbox.open(as_table(simulated.binary(5)), {})
    reopened = opened(project_bytes(work))
    restored = reopened.view["patients"]
    restored.entries.follow(restored.opened[1] if has_model_file else reopened.run.analysis.task.table.raw)
    assert restored.entries.values == desk.entries.values
    pd.testing.assert_frame_equal(restored.inbox.table.frame, desk.inbox.table.frame)


def test_a_sweep_with_a_missing_split_is_refused(saved, altered):
    content = altered(
        saved[1], lambda document, _: document["shared"]["runs"][0]["sweep"]["result"]["alone"].pop()
    )
    with pytest.raises(InputError, match="sweep's predictions"):
        opened(content)


def test_a_format_1_run_counts_once_although_its_key_lacks_later_settings(altered):
    def remove_setting(document, _):
        for keys in document["project"]["tried"].values():
            settings = [json.loads(key) for key in keys]
            keys[:] = [json.dumps({n: v for n, v in one.items() if n != "loss"}) for one in settings]

    content = (EXAMPLES / "format-1" / "project.slp").read_bytes()
    for work in map(opened, (content, altered(content, remove_setting))):
        assert work.variants_tried(work.run) == len(work.runs) == 2
