"""Codes for missing: those that are read as missing, those that stop a fit, and true values."""

import numpy as np
import pandas as pd
import pytest

from superlearner_core import analyze
from superlearner_core.data.checks import run_checks
from superlearner_core.data.reading import read_table
from superlearner_core.data.roles import Roles
from superlearner_core.data.table import ColumnRule, as_table, conform
from superlearner_core.data.task import build_task
from superlearner_core.errors import InputError

AGES = list(range(30, 84))
CREATININE = [round(0.6 + 0.03 * index, 2) for index in range(40)]
LONG_TAIL = [0] * 60 + [1] * 25 + [2] * 9 + [3] * 4 + [4] * 2


def make_table(cells):
    return as_table(pd.DataFrame({"x": cells}))


def make_cohort(**columns):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"a": rng.normal(size=60), "y": np.arange(60) % 2} | columns)


def find_stops(frame, **roles):
    findings = run_checks(build_task(as_table(frame), Roles(**{"outcome": "y"} | roles)))
    return [finding for finding in findings if finding.check == "missing_code" and finding.blocks]


@pytest.mark.parametrize(
    ("values", "codes", "expected_type"),
    [
        (CREATININE, [-95, -96, -97, -98, -99], "numeric"),
        (AGES, [-97], "numeric"),
        (AGES, [-9], "numeric"),
        (list(range(-10, 11)), [-99], "numeric"),
        (AGES, [777, 999], "numeric"),
        (list(range(100, 300, 5)), [7777, 9999, 9999], "numeric"),
        ([1, 2] * 20, [7, 9, 9], "binary"),
        ([0, 1] * 20, [9], "binary"),
        ([1, 2, 3, 4, 5, 6] * 6, [77, 99], "numeric"),
        ([0, 1, 2, 3] * 8, [999], "numeric"),
        (["yes", "no"] * 20, ["9"], "binary"),
        (["F", "M"] * 20, ["-99", "##USER_MISSING_95##", "##_USER_MISSING_98_##"], "binary"),
        (["2021-03-04", "2022-05-06", "2022-07-08"], ["01-01-2995", "2999-01-01"], "date"),
    ],
)
def test_certain_codes_are_missing_with_a_note(values, codes, expected_type):
    table = make_table([*values, *codes])
    column = table.columns["x"]
    assert (column.type, column.suspected_codes) == (expected_type, {})
    assert table.frame["x"].isna().tolist() == [False] * len(values) + [True] * len(codes)
    assert all(f'"{code}"' in " ".join(column.notes) for code in codes)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (AGES, [999]),
        (AGES, [99] * 6),
        (AGES, [-1]),
        ([1, 2, 3, 4, 5] * 10, [7, 9, 9]),
        ([1, 2, 3] * 10, [9]),
        (list(range(31)), [88] * 5),
    ],
)
def test_ambiguous_codes_stay_values_and_are_suspected(values, codes):
    column = make_table([*values, *codes]).columns["x"]
    assert (column.missing, column.suspected_codes) == (0, {str(code): codes.count(code) for code in codes})


@pytest.mark.parametrize(
    "values",
    [
        [*range(40, 98), 99, 99],
        [*range(7, 64), 99],
        [*LONG_TAIL, 9],
        [0, 1, 2, 3, 7] * 10,
        [6, 7, 8, 9] * 10,
        [-1, 0, 1, 2, 3] * 10,
        [-1, 2, 5, 7, 9, 10, 11, 12, 13, 14, 14, 15, 15, 16, 17, 18, 19, 21, 24, 28],
        [*range(-100, 60, 7), -99, -95],
        [*map(str, range(10, 40)), ">99", ">99"],
        ["15", "14", "13", "9", "7T", "3T"] * 5,
    ],
)
def test_true_values_that_equal_a_code_are_kept(values):
    column = make_table(values).columns["x"]
    assert (column.missing, column.suspected_codes) == (0, {})


def test_a_verbatim_column_keeps_its_codes():
    table = make_table([1, 2] * 20 + [7, 9]).with_rules({"x": ColumnRule(verbatim=True)})
    assert (table.frame["x"].sum(), table.columns["x"].suspected_codes) == (76, {})


def test_an_outcome_with_survey_codes_is_binary_on_the_answered_rows():
    task = build_task(as_table(make_cohort(y=[1, 2, 2] * 19 + [7, 9, 9])), Roles(outcome="y", event=1))
    assert (task.outcome.kind, len(task.rows), task.data.y.sum()) == ("binary", 57, 19)


@pytest.mark.parametrize(
    "roles", [{}, {"outcome": "x"}, {"weights": "x"}, {"time": "x", "horizon": 50}, {"where": "x>40"}]
)
def test_a_suspected_code_stops_in_every_role(roles):
    (finding,) = find_stops(make_cohort(x=[*range(20, 79), 999]), **roles)
    assert [remedy.flags for remedy in finding.remedies] == ["--missing x=999", "--accept x"]


@pytest.mark.parametrize("roles", [{"exclude": "x"}, {"where": "x<100"}, {"accept": "x"}])
def test_a_code_that_is_unused_or_accepted_does_not_stop(roles):
    assert find_stops(make_cohort(x=[*range(20, 79), 999]), **roles) == []


def test_one_answer_settles_a_code_in_many_columns():
    frame = make_cohort(**{f"x{index}": np.roll([*range(20, 79), 999], 7 * index) for index in range(9)})
    (finding,) = find_stops(frame)
    assert len(finding.remedies) == 2
    for remedy, highest in zip(finding.remedies, (78, 999), strict=True):
        assert find_stops(frame, **remedy.changes) == []
        task = build_task(as_table(frame), Roles(outcome="y", **remedy.changes))
        assert np.nanmax(task.data.x[:, 1:], axis=0).tolist() == [highest] * 9


def test_the_code_is_named_before_a_learner_is_blamed():
    with pytest.raises(InputError, match=r"--missing y=7 or --accept y"):
        analyze(make_cohort(y=[1, 2] * 29 + [7, 7]), outcome="y", learners=["logistic"])


def test_a_learner_that_does_not_suit_the_outcome_is_told_how_it_was_read():
    with pytest.raises(InputError, match=r'"y" was read as binary, in 58 rows. Codes for missing.*Linear'):
        analyze(make_cohort(y=[1, 2] * 29 + [7, 9]), outcome="y", learners=["linear"])


def test_new_patients_lose_certain_codes_and_report_suspected_ones():
    training = as_table(pd.DataFrame({"age": AGES, "smoker": [1, 2] * 26 + [7, 9]}))
    columns = [column.without_findings() for column in training.columns.values()]
    new = read_table(b"age,smoker\n-97,9\n999,-99\n99,2\n")
    frame, (mismatch,) = conform(new, columns)
    np.testing.assert_equal(frame["age"].to_numpy(), [np.nan, 999, 99])
    assert frame["smoker"].isna().tolist() == [True, True, False]
    assert (mismatch.column, mismatch.suspected_codes, mismatch.count) == ("age", ("999",), 1)
    for rule, expected in ((ColumnRule(missing=("999",)), np.nan), (ColumnRule(verbatim=True), 999)):
        frame, mismatches = conform(new.with_rules({"age": rule}), columns)
        np.testing.assert_equal(frame["age"][1], expected)
        assert mismatches == []


def test_a_value_that_was_ordinary_in_training_is_no_code_in_new_patients():
    frame, mismatches = conform(make_table([1, 2] * 20 + [9]), [make_table([*range(12)] * 2).columns["x"]])
    assert (frame["x"].iloc[-1], mismatches) == (9, [])
