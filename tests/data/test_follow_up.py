import numpy as np
import pandas as pd
import pytest

from superlearner_core import InputError, read_table
from superlearner_core.data.cohort import cohort_flow
from superlearner_core.data.table import as_table
from superlearner_core.data.task import build_task
from superlearner_core.ensemble.settings import Settings
from superlearner_core.reporting.cohort import task_sentence


def build(values, name="status", **settings):
    frame = pd.DataFrame({name: values * 2, "days": np.arange(2 * len(values)) + 0.5}).assign(
        x=lambda f: -f.days
    )
    return build_task(as_table(frame), Settings.of(outcome=name, time="days", horizon=3, **settings))


def list_statuses(task):
    follow_up = task.data.follow_up
    return "".join(np.where(follow_up.event, "e", np.where(follow_up.competing, "c", "-")))[
        : len(task.rows) // 2
    ]


@pytest.mark.parametrize(
    ("values", "settings", "expected"),
    [
        ([0, 1, 2], {"event": 1}, "-ec"),
        ([0, 1, 2], {"cut": ">=2"}, "-ce"),
        ([0, 1, 2], {"event": 1, "censored": 2}, "-e-"),
        (["Alive", "Lost to follow-up", "relapse", "died"], {"event": "relapse"}, "--ec"),
        (["censored", "graft lost", "died"], {"event": "died"}, "-ce"),
        (["withdrew", "discharged alive", "died"], {"event": "died"}, "-ce"),
        ([1, 2, 3], {"event": 1, "competing": 3}, "e-c"),
        ([1, 2, 3], {"event": 1, "censored": 2}, "e-c"),
        ([1, 2, 3], {"competing": 3, "censored": 2}, "e-c"),
        ([1, 2], {}, "-e"),
        ([0, 1], {"censored": 1}, "e-"),
        ([0, 1, 2], {"name": "CNSR"}, "e--"),
        (["alive", "dead", "unknown"], {}, "-e"),
        (["alive", "dead", "unknown"], {"censored": "unknown"}, "-e-"),
    ],
)
def test_each_status_value_is_event_competing_or_censored(values, settings, expected):
    assert list_statuses(build(values, **settings)) == expected


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        ([1, 2, 3], {"event": 1}, '"2" and "3".*--competing.*--censored'),
        (["relapse", "death"], {"event": "relapse"}, '"death".*--competing'),
        ([1, 2, 3, 4], {"event": 1, "competing": 2, "censored": 3}, 'meaning of "4" is'),
        ([0, 1, 2], {"event": 1, "competing": 1}, '"1" is marked twice'),
        ([0, 1, 2], {"event": 1, "competing": 7}, 'no value "7"'),
    ],
)
def test_an_unclear_status_stops_and_names_the_flags(values, settings, message):
    with pytest.raises(InputError, match=message):
        build(values, **settings)


def test_status_flags_need_a_follow_up_time():
    with pytest.raises(InputError, match="need a follow-up time"):
        Settings.of(outcome="status", competing="death")


def test_a_competing_event_is_a_known_absence_of_the_event():
    """By hand: the risk is 1/6 at day 0.5, and the competing event at 1.5 leaves it there."""
    task = build(["relapse", "died", "alive"], event="relapse")
    assert task.data.known.tolist() == [True, True, False, True, True, True]
    assert cohort_flow(task).iloc[-1].tolist() == ["Of those with no event, a competing event", 1]
    assert task_sentence(task).endswith(
        '1 events, 1 competing event ("died") and 1 censored earlier, an Aalen-Johansen risk of 16.7%.'
    )


def test_the_risk_of_progression_in_mgus2_matches_r(shared):
    settings = Settings.of(outcome="first_event", event="progression", time="months", horizon=180)
    assert "risk of 8.7%" in task_sentence(build_task(read_table(shared / "survival/mgus2.csv"), settings))
