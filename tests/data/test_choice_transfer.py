"""Choices follow their columns from one uploaded table to the next."""

import io

import numpy as np
import pandas as pd
import pytest

from superlearner_core.data.roles import Condition
from superlearner_core.errors import InputError
from superlearner_ui.project import open_project, project_bytes
from superlearner_ui.table_upload import apply_previous_choices, open_upload
from superlearner_ui.workspace import Upload, Workspace
from tests import simulated

FRAME = (
    simulated.censored(60)
    .drop(columns="true_time")
    .round(3)
    .assign(
        site=np.resize(["North", "South", "East"], 60),
        patient=np.repeat([f"P{index:03}" for index in range(30)], 2),
        score=np.resize([-9, 3, 5, 8, 13, 21], 60),
    )
)
UNRELATED = pd.DataFrame({"y": [0, 1] * 10, "dose": np.arange(20) / 3, "arm": ["a", "a", "b", "b"] * 5})


def upload_frame(work, frame, name="export.csv"):
    open_upload(work, Upload(name, frame.to_csv(index=False).encode()), require_study=True)


def get_messages(work):
    return "\n".join(work.transfer.list_messages(work.choices))


@pytest.fixture
def work():
    work = Workspace()
    upload_frame(work, FRAME, "study.csv")
    work.set_rule("score", missing=("-9",))
    work.choose(outcome="y", kind="survival", event=("1",), time="time", horizon=4.0, group="patient")
    work.choose(predictors=("score", "x1", "x2"), where=(Condition.model_validate("site=North|South"),))
    return work


def test_an_added_column_changes_no_choice(work):
    choices, digest = work.choices, work.task.data.digest
    upload_frame(work, FRAME.assign(extra=FRAME["x3"] * 2).iloc[:, ::-1])
    assert (work.choices, work.task.data.digest, get_messages(work)) == (choices, digest, "")
    assert work.typed.columns["score"].missing == 10


@pytest.mark.parametrize(
    ("column", "expected_message"),
    [
        ("score", 'Corrections to "score"'),
        ("x1", 'Predictors: "x1"'),
        ("site", "restriction site = North or South is suspended"),
        ("patient", 'patient ID "patient"'),
        ("time", 'follow-up time "time"'),
        ("y", 'outcome "y"'),
    ],
)
def test_the_choices_of_a_removed_column_are_reported_and_return_with_it(work, column, expected_message):
    choices = work.choices
    upload_frame(work, FRAME.drop(columns=column))
    assert expected_message in get_messages(work)
    assert "x2" in work.chosen("predictors")
    if column == "time":
        with pytest.raises(InputError, match="follow-up time"):
            _ = work.task
    elif column != "y":
        assert len(work.task.rows) == (60 if column == "site" else 40)
    upload_frame(work, FRAME)
    assert (work.choices, get_messages(work)) == (choices, "")


def test_edits_made_meanwhile_are_merged_with_suspended_choices_through_a_project(work):
    upload_frame(work, FRAME.drop(columns=["score", "time"]).query("site != 'South'"))
    work.set_rule("x3", missing=("0",))
    work.choose(predictors=("x1", "x3"), event=("0",))
    work.choose(where=(*work.chosen("where"), Condition.model_validate("x1>-1")))
    reopened = Workspace()
    open_project(reopened, project_bytes(work))
    assert get_messages(reopened) == get_messages(work) != ""
    upload_frame(reopened, FRAME)
    settings = reopened.settings
    assert (settings.predictors, set(settings.columns)) == (("x1", "x3", "score"), {"score", "x3"})
    assert (settings.event, settings.time, settings.horizon) == (("0",), "time", 4)
    assert set(map(str, settings.where)) == {"site = North or South", "x1 > -1"}


def test_an_exclusion_still_applies_to_the_values_that_remain(work):
    work.choose(where=(Condition.model_validate("patient!=P001|P002"),))
    upload_frame(work, FRAME.query("patient != 'P001'"))
    assert len(work.task.rows) == 56
    assert "is now patient != P002" in get_messages(work)


def test_a_recoded_outcome_is_suspended_and_a_new_choice_takes_precedence(work):
    upload_frame(work, FRAME.assign(y=FRAME["y"].map({0: "well", 1: "ill"})))
    assert (work.chosen("outcome"), work.chosen("time")) == (None, "time")
    assert 'no value "1"' in get_messages(work)
    work.choose(outcome="x3", kind="continuous", time=None, horizon=None)
    assert get_messages(work) == ""
    upload_frame(work, FRAME)
    assert (work.task.outcome.label, work.chosen("time")) == ("x3", None)


def test_a_change_in_the_default_predictors_is_reported(work):
    work.choose(predictors=None)
    upload_frame(work, FRAME.rename(columns={"x3": "x4"}))
    assert get_messages(work) == 'No longer among the predictors: "x3".\nNew among the predictors: "x4".'


def test_an_unrelated_table_inherits_nothing_unless_asked(work):
    choices = work.choices
    work.view["outcome_choices"] = {"dose": {"accept": ("arm",)}}
    upload_frame(work, UNRELATED)
    assert (work.choices, work.view) == ({}, {})
    assert "shares few columns with study.csv" in get_messages(work)
    apply_previous_choices(work)
    assert work.chosen("outcome") == "y"
    upload_frame(work, FRAME)
    assert work.choices == choices


def test_each_sheet_keeps_its_own_outcome():
    content, work = io.BytesIO(), Workspace()
    with pd.ExcelWriter(content, engine="xlsxwriter") as writer:
        for sheet in ("death", "relapse"):
            FRAME.rename(columns={"y": sheet}).to_excel(writer, sheet_name=sheet, index=False)
    for sheet in ("death", "relapse"):
        open_upload(work, Upload("study.xlsx", content.getvalue(), {"sheet": sheet}))
        work.choose(outcome=sheet)
    for sheet in ("death", "relapse"):
        open_upload(work, Upload("study.xlsx", content.getvalue(), {"sheet": sheet}))
        assert work.chosen("outcome") == sheet


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("import.sps", FRAME.to_csv(index=False).encode()),
        ("notes.txt", b"* Encoding: UTF-8.\nFREQUENCIES VARIABLES=age sex.\nEXECUTE.\n"),
        ("ids.csv", FRAME[["patient"]].to_csv(index=False).encode()),
        ("broken.xlsx", b"PK\x03\x04 not a workbook"),
    ],
    ids=["script name", "script text", "one column", "damaged"],
)
def test_a_file_that_is_no_study_table_replaces_nothing(work, name, content):
    before = work.table, work.upload, work.choices
    open_upload(work, Upload(name, content), require_study=True)
    assert (work.table, work.upload, work.choices) == before
    assert work.rejected_upload.problem
