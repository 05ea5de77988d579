import pandas as pd
import pytest

from superlearner_core import InputError
from superlearner_core.data.event_labels import infer_event
from superlearner_core.data.table import as_table
from superlearner_core.data.task import build_task
from superlearner_core.ensemble.settings import Settings


def build(values, **settings):
    frame = pd.DataFrame({"y": values, "x": [index + 0.5 for index in range(len(values))]}).assign(
        days=lambda rows: rows.x * 3
    )
    return build_task(as_table(frame), Settings.of(outcome="y", **settings))


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize(
    ("event", "other"),
    [
        ("1", "0"),
        ("Yes", "No"),
        ("True", "False"),
        ("Dead", "Alive"),
        ("Relapse", "Censored"),
        ("1:DECEASED", "0:LIVING"),
        ("1:Recurred/Progressed", "0:DiseaseFree"),
        ("1_stroke", "0_other"),
        ("0 = dead", "1 = alive"),
        ("Cardiac", "NonCardiac"),
        ("pneumonia", "noPneumonia"),
        ("copd", "notcopd"),
        ("Sepsis", "No sepsis"),
        ("Non-survivor", "Survivor"),
        ("abnormal", "normal"),
        ("low", "normal"),
        ("low", "not low"),
        ("high", "low"),
        ("T", "F"),
        ("symptomatic", "asymptomatic"),
        ("tested_positive", "tested_negative"),
        ("malignant", "benign"),
        ("ALS", "healthy control"),
        ("recurrence-events", "no-recurrence-events"),
        ("uncensored", "censored"),
    ],
)
def test_the_event_follows_from_the_labels_however_common_it_is(event, other, timed):
    for cells in ([event, event, other], [event, other, other]):
        assert infer_event("outcome", pd.Series(cells), timed) == event


@pytest.mark.parametrize(
    ("name", "values", "timed", "event"),
    [
        ("CNSR", [0, 0, 1], True, "0"),
        ("CNSR", [0, 1, 2], True, "0"),
        ("is_censored", ["yes", "no", "no"], True, "no"),
        ("alive", [0, 1, 1], True, "0"),
        ("relapse_free", [0, 1, 1], True, "0"),
        ("seizure_free", [0, 1, 1], False, "1"),
        ("cens", [0, 1, 1], True, None),
        ("status", [1, 2, 2], True, "2"),
        ("status", [1, 2, 2], False, "1"),
        ("status", [1, 1, 2], False, "2"),
        ("status", ["alive", "lost", "stroke"], True, "stroke"),
        ("status", [0, 1, 2], True, None),
        ("subtype", ["luminal", "basal", "basal"], False, "luminal"),
        ("subtype", ["luminal", "basal", "basal"], True, None),
    ],
)
def test_the_name_and_the_follow_up_time_bear_on_the_event(name, values, timed, event):
    assert infer_event(name, pd.Series(values), timed) == event


def test_statuses_with_no_plain_event_stop_and_name_the_flag():
    with pytest.raises(InputError, match=r'"basal" and "luminal".*--event'):
        build(["luminal", "basal", "basal"], time="days", horizon=1)


@pytest.mark.parametrize("unknown", ["Unknown", "9: not known", "Don't know", "Lost to follow-up"])
@pytest.mark.parametrize("event", [None, "Yes"])
def test_an_unknown_outcome_is_left_out_and_counted(unknown, event):
    task = build(["Yes", unknown, "No", "Yes", unknown], event=event)
    assert (task.outcome.kind, task.data.y.tolist()) == ("binary", [1, 0, 1])
    assert task.left_out == ((f'the outcome is "{unknown}" (y)', 2),)


def test_unknown_is_kept_when_it_is_the_event_or_part_of_a_label():
    assert build(["Yes", "Unknown", "No"], event="unknown").data.y.tolist() == [0, 1, 0]
    assert len(build(["lung", "unknown primary", "breast"] * 2).rows) == 6
