import json

import numpy as np
import pandas as pd
import pytest

from superlearner_core.data.checks import MOST_OF_A_KIND, require_answers, run_checks
from superlearner_core.data.checks.strength import missingness_strengths, value_strengths
from superlearner_core.data.reading import read_table
from superlearner_core.data.roles import Roles
from superlearner_core.data.table import as_table
from superlearner_core.data.task import build_task
from superlearner_core.errors import InputError

N = 300


def noise(seed, rows=N):
    return np.random.default_rng(seed).normal(size=rows)


def cohort(**columns):
    return pd.DataFrame({"a": noise(1), "b": noise(2), "y": Y} | columns)


def checks(frame, **roles):
    return run_checks(build_task(as_table(frame), Roles(**{"outcome": "y"} | roles)))


def about(findings, check):
    return [(finding.column, finding.level) for finding in findings if finding.check == check]


def stops(findings):
    return [(finding.check, finding.column) for finding in findings if finding.level == "stop"]


SCORE = noise(0)
Y = (SCORE > 0.4).astype(int)
CLASSES = np.array(["mild", "other", "worse"])[np.digitize(SCORE, [-0.4, 0.4])]
PAIRS = np.random.default_rng(3).permutation(np.repeat(np.arange(150) * 7 + 1000, 2))
LEVELS = np.array([f"kind {letter}{other}" for letter in "abcdefghij" for other in "klmnopqrst"])
WHOLE = (60 + 12 * noise(4)).round()
EVERY_TENTH = np.arange(N) % 10 == 0
SURVIVAL = {"time": "t", "horizon": 1}

FAULTS = {
    "number": (cohort(x=SCORE), {}, "leak", "stop"),
    "nearly": (cohort(x=SCORE + 0.1 * noise(5)), {}, "leak", "stop"),
    "category": (cohort(x=np.where(Y, "m", np.where(noise(5) > 0, "a", "z"))), {}, "leak", "stop"),
    "codes": (cohort(x=np.where(Y, 2, np.where(noise(5) > 0, 1, 3))), {}, "leak", "stop"),
    "continuous": (cohort(y=SCORE, x=np.exp(SCORE)), {}, "leak", "stop"),
    "classes": (cohort(y=CLASSES, x=SCORE), {}, "leak", "stop"),
    "classes by name": (cohort(y=CLASSES, x=np.char.add(CLASSES, " case")), {}, "leak", "stop"),
    "status copy": (cohort(t=np.exp(noise(5)), x=1 - Y), SURVIVAL, "leak", "stop"),
    "honest": (cohort(x=2.4 * Y + noise(5)), {}, "leak", "warn"),
    "honest, continuous": (cohort(y=SCORE, x=SCORE + 0.3 * noise(5)), {}, "leak", "warn"),
    "one class apart": (cohort(y=CLASSES, x=9 * (CLASSES == "mild") + noise(5)), {}, "leak", "warn"),
    "missing": (cohort(x=np.where(Y, noise(5), np.nan)), {}, "missingness_leak", "stop"),
    "missing, a number": (cohort(y=SCORE, x=np.where(Y, noise(5), np.nan)), {}, "missingness_leak", "warn"),
    "only in events": (
        cohort(x=np.where(Y & (noise(6) > 0.4), noise(5), np.nan)),
        {},
        "missingness_leak",
        "warn",
    ),
    "name": (cohort(FollowUpDays=WHOLE), {}, "follow_up_name", "warn"),
    "named ID": (cohort(patient_id=np.arange(N) % 270), {}, "repeated_id", "stop"),
    "unnamed ID": (cohort(x=PAIRS), {}, "repeated_id", "stop"),
    "chosen ID": (cohort(x=PAIRS), {"predictors": ["a", "x"]}, "repeated_id", "stop"),
    "excluded ID": (cohort(x=PAIRS), {"exclude": ["x"]}, "repeated_id", "stop"),
    "wrong ID set": (cohort(x=PAIRS, row=np.arange(N)), {"group": "row"}, "repeated_id", "stop"),
    "counter": (cohort(x=np.arange(N) % 50), {}, "repeated_id", "warn"),
    "ID by visit": (cohort(x=np.arange(N) % 50, b=np.tile(noise(2, 50), 6)), {}, "repeated_id", "stop"),
    "site": (cohort(site_id=np.arange(N) % 25), {}, "repeated_id", "warn"),
    "copies": (pd.concat([cohort(), cohort()[:7]]), {}, "duplicates", "warn"),
    "chance copies": (cohort(a=noise(1) > 0, b=noise(2) > 0), {}, "duplicates", "note"),
    "code": (cohort(x=np.where(EVERY_TENTH, 999, WHOLE)), {}, "missing_code", "stop"),
    "mean": (cohort(x=np.where(EVERY_TENTH, WHOLE.mean() + 1 / 7, WHOLE + noise(5))), {}, "spike", "warn"),
    "zero": (cohort(x=np.where(EVERY_TENTH, 0, WHOLE)), {}, "spike", "warn"),
    "twins": (cohort(x=np.where(EVERY_TENTH, np.nan, -np.exp(noise(1)))), {}, "correlation", "note"),
}


@pytest.mark.parametrize(("frame", "roles", "check", "level"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_found_and_each_remedy_clears_it(frame, roles, check, level):
    frame = as_table(frame)
    (finding,) = [finding for finding in checks(frame, **roles) if finding.check == check]
    assert finding.level == level
    assert finding.column is None or f'"{finding.column}"' in finding.message
    assert finding.remedies
    for remedy in finding.remedies:
        after = checks(frame, **roles | dict(remedy.changes))
        assert [one for one in after if one.check == check and not one.answered] == []
        require_answers(after)


def test_a_sound_table_has_no_finding():
    assert checks(pd.DataFrame({"a": noise(1, 2000), "b": noise(2, 2000), "y": noise(3, 2000) > 0})) == []


@pytest.mark.parametrize("y", [Y, SCORE, CLASSES], ids=["binary", "continuous", "classes"])
def test_many_levels_are_no_leak(y):
    frame = cohort(y=y, x=np.random.default_rng(5).choice(LEVELS, N))
    assert about(checks(frame, categorical=["x"]), "leak") == []


def test_scores_agree_with_scikit_learn_and_pandas():
    from sklearn.metrics import roc_auc_score

    x = np.where(noise(6) + Y > 1, np.nan, (5 * (noise(5) - SCORE)).round())
    has, levels = ~np.isnan(x), np.zeros(1, int)
    (binary,) = value_strengths(x[:, None], levels, Y * 1.0, 2, np.arange(N))
    assert binary.score == pytest.approx(roc_auc_score(Y[has], -x[has]))
    (number,) = value_strengths(x[has, None], levels, SCORE[has], 0, np.arange(has.sum()))
    assert number.score == pytest.approx(-pd.DataFrame({"x": x, "y": SCORE}).corr("spearman").x.y)
    assert missingness_strengths(x[:, None], Y * 1.0, 2)[0].score == pytest.approx(roc_auc_score(Y, ~has))


def test_a_tiny_wide_table_of_noise_does_not_stop():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 400))).assign(y=np.arange(20) < 2)
    findings = checks(frame)
    assert about(findings, "leak")
    assert stops(findings) == []


def test_censored_rows_do_not_hide_a_leak():
    time = np.exp(noise(5))
    frame = cohort(t=time, x=2 * time)
    assert stops(checks(frame, **SURVIVAL)) == [("leak", "x")]


def test_a_row_number_in_a_sorted_file_stops_only_as_a_predictor():
    frame = cohort(y=np.sort(Y), n=np.arange(1, N + 1))
    assert stops(checks(frame)) == []
    assert stops(checks(frame, columns={"n": {"type": "numeric"}})) == [("leak", "n")]


@pytest.mark.parametrize("name", ["age", "Year", "dose_mg"])
def test_a_balanced_design_is_no_repeated_id(name):
    assert about(checks(cohort(**{name: 20 + np.arange(N) % 30})), "repeated_id") == []


@pytest.mark.parametrize("roles", [{"fold_column": "x"}, {"weights": "x"}, {"time": "x", "horizon": 1500}])
def test_a_column_in_its_role_is_no_repeated_id(roles):
    assert about(checks(cohort(x=PAIRS), **roles), "repeated_id") == []


def test_rows_entered_twice_under_new_numbers_are_found():
    frame = pd.concat([cohort(), cohort()[:7]]).assign(id=np.arange(N + 7))
    assert any("7 rows with the same predictors as an earlier row" in one.message for one in checks(frame))


def test_a_true_zero_is_no_spike():
    assert about(checks(cohort(x=np.maximum(noise(5), 0))), "spike") == []


def test_events_are_counted_by_patient_and_parameters_by_level():
    frame = cohort(y=np.arange(N) < 30, id=np.arange(N) // 2, x=np.tile(list("pqrs"), N // 4))
    messages = {finding.check: finding.message for finding in checks(frame, group="id")}
    assert "15 patients for 5 parameters: 3 for each" in messages["events_per_parameter"]
    assert "there are 150 " in messages["sample_size"]


def test_the_command_line_is_told_which_flags_answer():
    with pytest.raises(InputError) as raised:
        require_answers(checks(cohort(**{"birth weight": SCORE, "id": PAIRS})))
    assert "--exclude 'birth weight' or --accept 'birth weight'." in str(raised.value)
    assert "--group id or --accept id." in str(raised.value)


def test_the_cap_hides_no_unanswered_stop():
    copies = {f"x{number}": SCORE + number for number in range(20)}
    findings = checks(cohort(**copies))
    assert len(about(findings, "leak")) == MOST_OF_A_KIND
    with pytest.raises(InputError, match="x19"):
        require_answers(checks(cohort(**copies), accept=list(copies)[:-1]))


def test_one_click_clears_the_findings_past_the_cap_and_keeps_earlier_rules():
    frame = cohort(**{f"x{number}": np.where(EVERY_TENTH, 0, WHOLE) for number in range(9)})
    earlier = {"x6": {"missing": ["60"]}}
    (rest,) = [one for one in checks(frame, columns=earlier) if one.check == "spike" and not one.column]
    assert rest.remedies[0].changes["columns"]["x6"].missing == ("60", "0")
    assert len(about(checks(frame, **rest.remedies[0].changes), "spike")) == MOST_OF_A_KIND - 1


@pytest.mark.parametrize(
    ("name", "leak"),
    [("birthwt", "bwt"), ("cleveland_heart", "num"), ("epilepsy_surgery_ideas", "ILAE_Year1")],
)
def test_real_tables_stop_only_with_their_leak(shared, name, leak):
    entry = json.loads((shared / "data/manifest.json").read_text())[name]
    table, roles = read_table(shared / f"data/{name}.csv"), {"outcome": entry["outcome"]}
    assert stops(checks(table, **roles, predictors=entry["predictors"])) == []
    assert stops(checks(table, **roles, predictors=[*entry["predictors"], leak])) == [("leak", leak)]
