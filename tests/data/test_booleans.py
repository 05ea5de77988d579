"""Yes and no in several spellings, and checkbox columns."""

import numpy as np
import pandas as pd
import pytest

from superlearner_core.data.checks import require_answers, run_checks
from superlearner_core.data.reading import read_table
from superlearner_core.data.roles import Roles
from superlearner_core.data.table import ColumnRule, as_table, conform
from superlearner_core.data.task import build_task
from superlearner_core.errors import InputError


def make_table(cells):
    return as_table(pd.DataFrame({"a": np.random.default_rng(0).normal(size=len(cells)), "x": cells}))


@pytest.mark.parametrize("event", [(), "1", "yes", "TRUE", "Y"])
@pytest.mark.parametrize(
    ("yes_cells", "no_cells"),
    [
        (["1"] * 40 + ["yes"], ["0"] * 50),
        (["1"] + ["Yes"] * 20, ["No"] * 50),
        ([1, True, "Y", "yes", "1.0"] * 4, [0, False, "N", "no"] * 9),
    ],
)
def test_spellings_of_yes_are_one_event(yes_cells, no_cells, event):
    task = build_task(make_table(yes_cells + no_cells), Roles(outcome="x", event=event))
    assert task.data.y.tolist() == [1] * len(yes_cells) + [0] * len(no_cells)


def test_new_patients_may_use_any_spelling():
    column = make_table(["Yes", "No", "No", "1"] * 5).columns["x"]
    frame, mismatches = conform(read_table(b"a,x\n1,Y\n1,1\n1,TRUE\n1,0\n1,n\n"), [column])
    assert (frame["x"].tolist(), mismatches) == (["Yes"] * 3 + ["No"] * 2, [])
    frame, (mismatch,) = conform(make_table([1, 2, 2]), [column])
    assert (frame["x"].count(), mismatch.count) == (0, 3)


@pytest.mark.parametrize(
    "levels", [["0", "1", "N", "X"], ["0", "1+", "neg", "trace"], ["N", "No", "S", "W"], ["0", "F", "M"]]
)
def test_levels_that_only_resemble_yes_or_no_stay_apart(levels):
    assert sorted(make_table(levels * 5).columns["x"].levels) == levels


@pytest.mark.parametrize("outcome", ["x", "a"])
def test_one_and_two_beside_yes_stop_until_the_coding_is_given(outcome):
    table = make_table(["1"] * 20 + ["2"] * 38 + ["yes", "no"])
    assert table.columns["x"].missing == 0
    findings = run_checks(build_task(table, Roles(outcome=outcome)))
    with pytest.raises(InputError, match="--yes-code x=1 or --yes-code x=2 or --accept x"):
        require_answers(findings)
    for remedy, yes_count in zip(findings[0].remedies, (21, 39), strict=False):
        task = build_task(table, Roles(outcome=outcome, **remedy.changes))
        require_answers(run_checks(task))
        assert (task.frame["x"].str.lower() == "yes").sum() == yes_count
        frame, _ = conform(table, [task.table.columns["x"]])
        assert frame["x"].equals(task.table.frame["x"])


@pytest.mark.parametrize("mark", [True, "TRUE", "x", "X", "yes", "Checked", "✓", 1])
def test_a_blank_in_a_checkbox_column_is_no(mark):
    table = make_table([mark, None, None] * 8)
    task = build_task(table, Roles(outcome="a"))
    assert task.data.x[:, 0].tolist() == [1, 0, 0] * 8
    assert build_task(table, Roles(outcome="x", event=mark)).data.y.tolist() == [1, 0, 0] * 8
    frame, mismatches = conform(make_table([None, mark, "NA"]), task.predictors)
    assert (frame["x"].cat.codes.tolist(), mismatches) == ([0, 1, -1], [])
    assert table.with_rules({"x": ColumnRule(verbatim=True)}).columns["x"].missing == 16


@pytest.mark.parametrize(
    "cells", [["yes", "no", None], ["x", "y", None], ["positive", None], ["yes", "NA"], [1] * 19 + [None]]
)
def test_other_missing_values_are_not_no(cells):
    assert make_table(cells * 4).columns["x"].missing == 4
