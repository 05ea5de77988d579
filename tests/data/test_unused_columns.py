import numpy as np
import pandas as pd
import pytest

from superlearner_core import InputError
from superlearner_core.data.checks import require_answers, run_checks
from superlearner_core.data.unused_columns import find_unused_columns
from superlearner_core.reporting.cohort import task_sentence
from superlearner_core.reporting.report.methods import checks_sheet
from tests import simulated
from tests.ensemble.running import study_of


def test_every_unused_column_is_named_with_its_reason():
    adult = np.arange(80) >= 20
    frame = simulated.binary().assign(
        patient_id=np.arange(80),
        seen=pd.date_range("2020-01-01", periods=80),
        ward="A",
        blank=np.nan,
        adult=adult.astype(int),
        birth_weight=np.where(adult, np.nan, np.arange(80) + 0.5),
    )
    task = study_of(frame, exclude="x3", where="adult=1").task
    assert find_unused_columns(task) == {
        "excluded by choice": ["x3"],
        "read as an ID": ["patient_id"],
        "a date, used only if chosen": ["seen"],
        "the same value in every analysed row": ["ward", "adult"],
        "empty in the analysed rows": ["blank", "birth_weight"],
    }
    assert "from 2 predictors" in task_sentence(task)
    assert 'Not used (read as an ID): "patient_id".' in checks_sheet(task).frame["Finding"].tolist()
    assert (
        find_unused_columns(study_of(frame, predictors="x1").task)["not among the chosen predictors"][0]
        == "x2"
    )


def split_into_visits(**follow_up_columns):
    frame = simulated.binary()
    return pd.concat([frame.drop(columns="y"), frame[["y"]].assign(**follow_up_columns)])


def test_predictors_that_lie_only_in_rows_with_no_outcome_stop_the_fit():
    with pytest.raises(InputError, match=r'Every predictor is empty.*"x1", "x2" and "x3".*Join'):
        require_answers(run_checks(study_of(split_into_visits()).task))


def test_the_stop_can_be_answered_when_another_predictor_remains():
    frame = split_into_visits(score=np.arange(80) % 7 + 0.5)
    with pytest.raises(InputError, match="--exclude x1 --exclude x2 --exclude x3"):
        require_answers(run_checks(study_of(frame).task))
    assert not any(finding.blocks for finding in run_checks(study_of(frame, exclude=["x1", "x2", "x3"]).task))
