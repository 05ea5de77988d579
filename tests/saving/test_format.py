"""What users have saved must open in every later release."""

import dataclasses
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from superlearner_core import load_model
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.patients import portable_model
from superlearner_core.learners.forms import Form
from superlearner_core.saving.archive import VERSION
from superlearner_core.saving.kinds import Kind, Record
from superlearner_core.saving.model_schema import FORM, MODEL_FILE
from superlearner_core.saving.projects import PROJECT_FILE
from superlearner_ui.project import open_project
from superlearner_ui.workspace import Workspace
from tests.saving.make_examples import EXAMPLES, TARGETS, opinions

FOLDERS = [EXAMPLES / f"format-{version}" for version in range(1, VERSION + 1)]


def assert_as_recorded(portable, folder, recorded):
    found = opinions(portable, pd.read_csv(folder / "patients.csv"))
    assert list(found) == list(recorded)
    for name in recorded:
        np.testing.assert_allclose(found[name], recorded[name], rtol=1e-10, atol=1e-12, err_msg=name)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_examples_predict_what_was_recorded(folder):
    recorded = json.loads((folder / "predictions.json").read_text())
    for name in (f"{target}.slm" for target in TARGETS):
        assert_as_recorded(load_model(folder / name), folder, recorded[name])

    work = Workspace()
    open_project(work, (folder / "project.slp").read_bytes())
    assert [run.name for run in work.runs] == list(recorded["project.slp"])
    assert (work.settings.seed, work.cutoff, work.baseline) == (7, Cutoff(rule="youden"), work.runs[0])
    for run, expected in zip(work.runs, recorded["project.slp"].values(), strict=True):
        assert_as_recorded(portable_model(run.analysis, work.cutoff), folder, expected["new"])
        assert run.analysis.predictions["super_learner"].tolist() == expected["held_out"]
        for field in ("x", "y", "weights", "patients"):
            np.testing.assert_array_equal(
                getattr(work.task.data, field), getattr(run.analysis.task.data, field)
            )


@pytest.mark.parametrize("folder", FOLDERS[1:], ids=lambda folder: folder.name)
def test_later_examples_restore_the_work_done_after_fitting(folder):
    work = Workspace()
    open_project(work, (folder / "project.slp").read_bytes())
    run = work.run
    assert (run.swept, run.hand_weights) == (("forest:trees=10", "mtry", (1, 2)), {"lasso": 0.25})
    assert run.sweep_result is not None
    assert (len(run.external.table.frame), work.view["cost_ratio"]) == (90, 7)
    assert len(work.view["patients"].inbox.table.frame) == 8


def records():
    found, waiting = {}, [MODEL_FILE, PROJECT_FILE]
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict):
            waiting += part.values()
        elif isinstance(part, Kind) and id(part) not in found:
            found[id(part)] = part
            waiting += vars(part).values()
    return [part for part in found.values() if isinstance(part, Record)]


@pytest.mark.parametrize("record", records(), ids=lambda record: record.builds.__name__)
def test_the_schema_names_every_field(record):
    assert set(record.fields) == {field.name for field in dataclasses.fields(record.builds)}


def test_the_schema_and_the_latest_examples_have_every_form():
    # A borrowed estimator is a Python object, and never part of a run.
    forms = {form.__name__ for form in Form.__subclasses__()} - {"Borrowed"}
    assert forms == {record.builds.__name__ for record in FORM.records.values()}
    with zipfile.ZipFile(FOLDERS[-1] / "binary.slm") as file:
        text = file.read("contents.json").decode()
    assert [name for name in FORM.records if f'{{"{name}": {{' not in text] == []
