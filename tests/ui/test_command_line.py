import json

import numpy as np
import pandas as pd
import pytest

from superlearner_core import Analysis, analyze
from superlearner_core.data.reading import ReadOptions
from superlearner_core.ensemble.settings import Settings
from superlearner_ui.cli.options import FITTING, READ_OPTIONS
from tests import simulated

QUICK = ["--outcome", "y", "--folds", 3, "--no-report"]
LEARNERS = ["--learner", "logistic", "--learner", "knn:k=5"]


@pytest.fixture
def file(tmp_path):
    simulated.binary().to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.mark.parametrize(
    ("table", "outcome", "regression"),
    [("saheart", "chd", "logistic"), ("diabetes_progression", "progression", "linear")],
)
def test_files_match_r(command, shared, tmp_path, table, outcome, regression):
    flags = f"--fold-column fold --metalearner nnls --learner mean --learner {regression} --learner knn:k=15"
    source = shared / "data" / f"{table}.csv"
    assert (
        command("fit", source, "--outcome", outcome, "--out", tmp_path, "--no-report", *flags.split()).code
        == 0
    )
    for name, ours, theirs in (
        ("predictions.csv", slice(1, None), slice(None)),
        ("weights.csv", slice(1, None), slice(1, None)),
        ("performance.csv", slice(1, 5), slice(1, None)),
    ):
        expected = pd.read_csv(shared / "peer" / "exact" / table / name).iloc[:, theirs]
        np.testing.assert_allclose(pd.read_csv(tmp_path / name).iloc[:, ours], expected, rtol=0, atol=1e-5)


def test_files_have_the_documented_columns_and_the_numbers_of_the_api(command, file, tmp_path):
    ran = command("fit", file, "--out", tmp_path / "out", *QUICK, *LEARNERS)
    predictions, weights, performance = (
        pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("predictions", "weights", "performance")
    )
    models = ["super_learner", "discrete_super_learner", "logistic", "knn:k=5"]
    assert list(predictions) == ["row", "fold", "outcome", *models]
    assert list(weights) == ["learner", "risk", "weight"]
    assert list(performance)[:8] == ["model", "risk", "se", "min", "max", "auc", "auc_low", "auc_high"]
    assert list(performance["model"]) == models
    assert list(predictions["outcome"]) == list(simulated.binary()["y"])
    analysis = analyze(simulated.binary(), "y", folds=3, learners=["logistic", "knn:k=5"])
    np.testing.assert_allclose(
        predictions["super_learner"][analysis.rows], analysis.predictions["super_learner"]
    )
    assert "Held-out performance" in ran.out
    assert "Fitting" in ran.err
    assert "Fitting" not in ran.out


def test_settings_file_repeats_a_run_with_its_reading_options_and_rules(command, tmp_path):
    frame = simulated.binary().round(3).assign(x3=lambda rows: rows["x3"].mask(rows.index % 9 == 0, -77))
    frame.to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    flags = ["--decimal", ",", "--missing", "x3=-77", "--where", "x1>-1.5", "--seed", 7]
    command("fit", tmp_path / "t.csv", "--out", tmp_path / "a", *QUICK, *LEARNERS, *flags)
    again = ["fit", tmp_path / "t.csv", "--no-report", "--settings", tmp_path / "a" / "settings.json"]
    command(*again, "--out", tmp_path / "b")
    command(*again, "--out", tmp_path / "c", "--seed", 8)
    first, second, third = ((tmp_path / run / "predictions.csv").read_text() for run in "abc")
    assert first == second != third
    assert len(first.splitlines()) == 1 + (frame["x1"] > -1.5).sum()
    assert json.loads((tmp_path / "b" / "settings.json").read_text())["columns"]["x3"]["missing"] == ["-77"]


def test_a_leak_stops_the_run_until_a_flag_answers_it(command, tmp_path):
    simulated.binary().assign(later=lambda rows: rows["y"] * 5 + rows["x1"] / 10).to_csv(
        tmp_path / "t.csv", index=False
    )
    arguments = ["fit", tmp_path / "t.csv", "--out", tmp_path / "out", *QUICK, "--learner", "logistic"]
    stopped = command(*arguments)
    assert stopped.code == 2
    assert "--exclude later or --accept later" in stopped.err
    assert not (tmp_path / "out").exists()
    assert command(*arguments, "--exclude", "later").code == 0
    assert command(*arguments, "--accept", "later").code == 0


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "--outcome"),
        (["--outcome", "nope"], 'no column "nope"'),
        (["--outcome", "y", "--event", "7"], 'no value "7"'),
        (["--outcome", "y", "--learner", "forrest"], 'Did you mean "forest"'),
        (["--outcome", "y", "--learner", "forest:trees=many"], "whole number"),
        (["--outcome", "y", "--folds", "1"], "folds"),
        (["--outcome", "y", "--metalearner", "best"], "metalearner"),
        (["--outcome", "y", "--cutoff", "1.5"], "from 0 to 1"),
        (["--outcome", "y", "--type", "x1=colour"], "type"),
        (["--outcome", "y", "--where", "x1"], "not a condition"),
        (["--outcome", "y", "--settings", "absent.json"], "absent.json"),
        (["--outcome", "y", "--dask", "nonsense://"], "No Dask scheduler"),
    ],
)
def test_bad_input_exits_2_with_one_message(command, file, tmp_path, flags, words):
    ran = command("fit", file, "--out", tmp_path / "out", *flags)
    assert (ran.code, ran.out, len(ran.err.splitlines())) == (2, "", 1)
    assert words in ran.err


def test_the_input_is_never_overwritten(command, tmp_path):
    source = tmp_path / "predictions.csv"
    simulated.binary().to_csv(source, index=False)
    before = source.read_bytes()
    assert command("fit", source, "--out", tmp_path, *QUICK, *LEARNERS).code == 2
    assert source.read_bytes() == before


def test_describe_prints_json_and_takes_corrections(command, tmp_path):
    (tmp_path / "t.csv").write_text('"a, b",[red]c\n1.5,x\n-9,y\n2.5,x\n3.5,\n')
    described = json.loads(command("describe", tmp_path / "t.csv", "--json", "--missing", "-9").out)
    assert described == {
        "rows": 4,
        "columns": [
            {"name": "a, b", "type": "numeric", "missing": 1, "mean": 2.5},
            {"name": "[red]c", "type": "binary", "missing": 1, "levels": {"x": 2, "y": 1}},
        ],
    }
    assert "[red]c" in command("describe", tmp_path / "t.csv").out


def test_every_setting_and_reading_option_has_a_flag():
    flags = {name for group in FITTING.values() for name in group}
    assert flags ^ set(Settings.model_fields) == {"learner", "learners", "columns"}
    assert set(READ_OPTIONS) == set(ReadOptions.model_fields)


def test_a_check_stops_the_run_before_an_error_in_the_learners(command, tmp_path):
    simulated.binary().assign(later=lambda rows: rows["y"] * 5 + rows["x1"] / 10).to_csv(
        tmp_path / "t.csv", index=False
    )
    result = command("fit", tmp_path / "t.csv", "--out", tmp_path / "out", *QUICK, "--learner", "linear")
    assert "--exclude later or --accept later" in result.err


def test_status_flags_are_split_on_commas_and_replace_those_of_a_settings_file(command, tmp_path):
    frame = simulated.censored().drop(columns="true_time")
    frame["y"] = np.resize(["relapse", "died, other cause", "moved", "relapse", "well"], len(frame))
    frame.to_csv(tmp_path / "t.csv", index=False)
    saved = {"event": ["moved"], "competing": ["relapse"], "censored": ["well"], "time": "time", "horizon": 3}
    (tmp_path / "s.json").write_text(json.dumps(saved))
    arguments = ["fit", tmp_path / "t.csv", "--settings", tmp_path / "s.json", "--out", tmp_path / "out"]
    arguments += [*QUICK, "--learner", "mean", "--event", "relapse"]
    for flags, expected in (
        (["--censored", "moved,well"], [[], ["moved", "well"]]),
        (
            ["--competing", "died, other cause", "--competing", "moved", "--censored", "well"],
            [["died, other cause", "moved"], ["well"]],
        ),
    ):
        assert command(*arguments, *flags).code == 0
        written = json.loads((tmp_path / "out" / "settings.json").read_text())
        assert [written["competing"], written["censored"]] == expected


def test_fit_says_which_files_are_patient_data(command, tmp_path, monkeypatch):
    monkeypatch.setattr(Analysis, "report_html", lambda *_, **__: "report")
    simulated.binary().assign(doctor=["Smith", *["Team"] * 79]).to_csv(tmp_path / "t.csv", index=False)
    flags = ["--outcome", "y", "--folds", 2, "--learner", "forest:trees=20,min_leaf=1"]
    result = command("fit", tmp_path / "t.csv", "--out", tmp_path, *flags, "--where", "doctor!=Smith")
    assert '"doctor"' in result.err.partition("Fitting")[0]
    assert "Guard model.slm as patient data. Random forest" in result.err
    assert 'Guard settings.json as patient data. It quotes a value of "doctor"' in result.err


def test_predict_stops_at_a_suspected_code_until_a_flag_answers(command, tmp_path):
    frame = simulated.binary().assign(x1=lambda rows: (130 + 15 * rows["x1"]).round())
    analysis = analyze(frame, "y", folds=2, learners=["logistic"])
    analysis.save_model(tmp_path / "m.slm", with_patient_rows=True)
    frame.head(3).assign(x1=[120, 999, 140]).to_csv(tmp_path / "new.csv", index=False)
    arguments = ["predict", tmp_path / "m.slm", tmp_path / "new.csv", "--out", tmp_path / "p.csv"]
    result = command(*arguments)
    assert (result.code, (tmp_path / "p.csv").exists()) == (2, False)
    assert "--missing x1=999 or --verbatim x1" in result.err
    for flags, value in ((["--missing", "x1=999"], frame["x1"].median()), (["--verbatim", "x1"], 999)):
        assert command(*arguments, *flags).code == 0
        expected = analysis.model.predict_matrix(frame.iloc[[1], :3].assign(x1=value).to_numpy())
        assert pd.read_csv(tmp_path / "p.csv")["prediction"][1] == pytest.approx(expected[0])
