import numpy as np
import pandas as pd
import pytest

from superlearner_core import InputError
from superlearner_core.data.roles import Condition
from superlearner_core.data.table import as_table
from superlearner_core.data.task import build_task
from superlearner_core.ensemble.settings import Settings

TABLE = as_table(
    pd.DataFrame(
        {
            "age": [15, 22, 37, 41, np.nan, 58, 63, 70],
            "stage": ["I", "II", "III", "I", "II", None, "III", "I"],
            "site": ["North", "South", "North", "East", "South", "North", "East", "South"],
            "died": [0, 1, 1, 0, 0, 1, np.nan, 0],
            "sbp": [120.5, 140, 151, 139.5, 118, 162, 133, 171],
            "days": [-1, 30, 200, 50, 300, 100, 20, 150],
            "w": [-1, 1, 3, 0, 2, 2, 2, 2.5],
            "seen": pd.date_range("2020-01-01", periods=8, freq="MS"),
            "same": 1,
        }
    )
)


def task_of(table=TABLE, **roles):
    return build_task(table, Settings.of(**{"outcome": "died", "predictors": ["age"], **roles}))


def test_several_levels_make_one_event():
    task = task_of(outcome="stage", event=["ii", "III"])
    assert task.data.y.tolist() == [0, 1, 1, 0, 1, 1, 0]
    assert (task.outcome.label, task.outcome.classes) == ("stage = II or III", ("I", "II or III"))


@pytest.mark.parametrize(("cut", "events"), [(">=140", [1, 2, 5, 7]), ("> 140", [2, 5, 7]), ("<120", [4])])
def test_a_cut_makes_an_event(cut, events):
    assert np.flatnonzero(task_of(outcome="sbp", cut=cut).data.y).tolist() == events


def test_with_a_follow_up_time_2_is_the_event_of_a_1_2_coding():
    table = as_table(
        pd.DataFrame({"status": [1, 2, 2, 2], "days": [5.5, 2, 3, 9], "x": [0.1, 0.5, 0.2, 0.9]})
    )
    task = build_task(table, Settings.of(outcome="status", time="days", horizon=4))
    assert task.data.y.tolist() == [0, 1, 1, 0]


def test_the_kind_follows_the_column_and_the_rows_that_are_left():
    kinds = [task_of(outcome=name).outcome.kind for name in ("died", "sbp", "site")]
    assert kinds == ["binary", "continuous", "multiclass"]
    assert task_of(outcome="site", where="site!=East").outcome.kind == "binary"
    assert task_of(event=None).outcome.label == "died = 1"


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("age>=37", [2, 3, 5, 6, 7]),
        (["age>18", "site=north|East"], [2, 3, 5, 6]),
        ("stage!=I", [1, 2, 4, 6]),
        ("seen<2020-04-01", [0, 1, 2]),
        ("seen<2020-04-01T00:00Z", [0, 1, 2]),
    ],
)
def test_where_keeps_rows_that_pass_and_never_those_with_no_value(where, rows):
    assert task_of(outcome="sbp", where=where).rows.tolist() == rows


@pytest.mark.parametrize(
    ("limit", "before", "up_to"),
    [("2020-12-31", 1, 2), ("2020-12", 0, 2), ("2020", 0, 2), ("2020-12-31 12:00", 1, 1)],
)
def test_a_date_with_no_time_stands_for_its_whole_day_month_or_year(limit, before, up_to):
    table = as_table(pd.DataFrame({"seen": ["2020-12-30 10:00", "2020-12-31 14:00", "2021-01-01 00:00"]}))
    signs = ("<", ">=", "<=", ">")
    passed = [Condition.model_validate(f"seen{sign}{limit}").holds(table).sum() for sign in signs]
    assert passed == [before, 3 - before, up_to, 3 - up_to]


def test_each_row_is_counted_once_under_its_first_reason():
    task = task_of(where="age!=15", weights="w", predictors=["age", "stage"], complete_cases=True)
    assert task.rows.tolist() == [1, 2, 7]
    assert task.left_out == (
        ("does not meet age != 15", 2),
        ("no value for the outcome (died)", 1),
        ("weight of 0", 1),
        ("a predictor is missing", 1),
    )
    np.testing.assert_allclose(task.data.weights, np.array([1, 3, 2.5]) * 3 / 6.5)


def test_copies_of_a_row_can_be_left_out():
    task = task_of(as_table(TABLE.raw.iloc[[0, 1, 1, 2, 0]]), drop_duplicates=True)
    assert (task.rows.tolist(), task.left_out) == ([0, 1, 3], (("copy of an earlier row", 2),))


def test_default_predictors_leave_out_other_roles_dates_and_constants():
    task = task_of(predictors=None, exclude="w", fold_column="site")
    assert task.names == ["age", "stage", "sbp", "days"]


def test_an_event_by_a_set_time():
    task = task_of(time="days", horizon=100, where="days>=0")
    assert task.data.y.tolist() == [1, 0, 0, 0, 1, 0]
    assert task.data.known.tolist() == [True, True, False, True, True, True]
    assert task.outcome.label == "died = 1 by 100 (days)"


def test_follow_up_with_no_censoring_at_all():
    task = task_of(outcome="same", event=1, time="days", horizon=100, where="days>=0")
    assert task.data.y.tolist() == [1, 0, 1, 0, 1, 1, 0]


def test_other_roles_start_again_from_the_table_as_given():
    task = task_of(categorical="age")
    assert task.predictors[0].type == "categorical"
    assert task_of(task.source).predictors[0].type == "numeric"


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"outcome": "dead"}, 'no column "dead"'),
        ({"event": "dead"}, '"died" has no value "dead". It has "0" and "1"'),
        ({"event": [0, 1]}, "Every row has died = 0 or 1"),
        ({"outcome": "same"}, "same value in every row"),
        ({"outcome": "seen"}, "was read as date"),
        ({"outcome": "site", "kind": "binary"}, "Say which of them are the event"),
        ({"outcome": "site", "kind": "continuous"}, '"site" must hold numbers'),
        ({"outcome": "sbp", "cut": ">high"}, 'compared with a number, not "high"'),
        ({"outcome": "sbp", "cut": ">1|2"}, "setting cut"),
        ({"outcome": "sbp", "cut": ">140", "event": 1}, "not both"),
        ({"where": "age"}, "not a condition"),
        ({"where": "age>18|65"}, "several limits"),
        ({"where": "age>100"}, "No row is left"),
        ({"predictors": ["died"]}, "is the outcome, so it cannot be a predictor"),
        ({"predictors": []}, "There is no predictor"),
        ({"group": "died"}, "no other role"),
        ({"weights": "w"}, '"w" is negative in row 1'),
        ({"time": "days"}, "both a follow-up time column and a horizon"),
        ({"time": "days", "horizon": 400, "where": "days>0"}, "Nobody was followed to 400"),
    ],
)
def test_errors_name_their_cause(roles, message):
    with pytest.raises(InputError, match=message):
        task_of(**roles)
