import io
import itertools
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from superlearner_core import InputError, analyze, read_table
from superlearner_core.data.table import as_table
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.scheduler import Cancelled
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.patients import assess_patient, portable_model, predict_table
from superlearner_core.reporting import patients as words
from superlearner_core.reporting.figures.patients import batch_figure, influences_figure
from superlearner_ui import cli
from tests import simulated

HALF = Cutoff(value=0.5)


@pytest.fixture(scope="module")
def analysis():
    frame = simulated.binary(120).round(2)
    frame["site"] = np.resize(["North", "<b>South</b>", "North", "Isle"], 120)
    frame.loc[::7, "x3"] = np.nan
    columns = {"x1": {"missing": ("-9",)}}
    learners = ["logistic", "forest:trees=20"]
    return analyze(frame, "y", learners=learners, where="site!=Isle", columns=columns, folds=3)


@pytest.fixture(scope="module")
def portable(analysis):
    return portable_model(
        replace(analysis, model=replace(analysis.model, weights=np.array([0.4, 0.6]))), HALF
    )


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["superlearner", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, capsys.readouterr().err

    return run


def test_columns_are_matched_by_name_and_read_by_the_training_rules(analysis):
    frame = analysis.task.frame.head(6)
    clean = frame.assign(x1=[np.nan, *frame["x1"][1:]])
    messy = clean.fillna({"x1": -9}).astype(str).iloc[:, ::-1].rename(columns=str.upper).assign(extra="a")
    messy.index = list("fedcba")
    assert analysis.predict(messy).to_dict() == dict(zip("fedcba", analysis.predict(clean), strict=True))
    with pytest.raises(InputError, match='lacks: "x2"'):
        analysis.predict(frame.drop(columns="x2"))


def test_what_is_unlike_training_is_reported_by_column(analysis, portable):
    frame = pd.DataFrame({"x1": [0, 45, -45], "x2": None, "x3": 0, "site": ["Isle", "Mars", "north"]})
    found = predict_table(portable, as_table(frame), Progress()).mismatches
    assert [(m.column, m.count) for m in found] == [("site", 1), ("x1", 2), ("site", 1), ("x2", 3)]
    x1 = analysis.task.frame["x1"]
    for mismatch, text in zip(found, ["Mars", f"{x1.min()} to {x1.max()}", "Isle", "no usable"], strict=True):
        assert text in mismatch.message
    with pytest.warns(UserWarning, match='In "x1", 1 value is outside'):
        analysis.predict(frame.iloc[[1]].assign(site="North"))
    with pytest.raises(Cancelled):
        predict_table(portable, as_table(frame), Progress(cancelled=True))


def test_influences_are_the_shapley_values(portable):
    patient = {"x1": 1.5, "x2": -1.0, "x3": 0.5, "site": "<b>South</b>"}
    typical = dict(zip(patient, [*portable.experience.typical[:3], "North"], strict=True))
    subsets = [frozenset(s) for size in range(5) for s in itertools.combinations(patient, size)]
    rows = pd.DataFrame([typical | {name: patient[name] for name in subset} for subset in subsets])
    worth = dict(zip(subsets, portable.predict(rows), strict=True))
    share = [1 / 4, 1 / 12, 1 / 12, 1 / 4]
    expected = {
        name: sum(share[len(s)] * (worth[s | {name}] - worth[s]) for s in subsets if name not in s)
        for name in patient
    }
    found = assess_patient(portable, patient)
    assert dict(found.influences[["predictor", "change"]].to_numpy()) == pytest.approx(expected)
    assert (found.typical, found.predicted) == pytest.approx((worth[subsets[0]], worth[subsets[-1]]))
    assert found.opinions["weight"] @ found.opinions["predicted"] == pytest.approx(found.predicted)
    assert not any("<b>" in tick for tick in influences_figure(portable, found).layout.yaxis.ticktext)


def test_with_many_predictors_a_linear_models_influences_are_its_terms():
    frame = simulated.continuous(100, predictors=12)
    portable = portable_model(analyze(frame, "y", learners=["linear"], folds=3), HALF)
    x = frame.drop(columns="y")
    slopes = np.linalg.lstsq(x.assign(one=1), frame["y"])[0][:-1]
    found = assess_patient(portable, x.iloc[0].to_dict())
    expected = (x.iloc[0] - x.median()) * slopes
    assert dict(found.influences[["predictor", "change"]].to_numpy()) == pytest.approx(expected.to_dict())


@pytest.mark.parametrize(
    ("kind", "sentence", "added"),
    [
        ("survival", 'risk of "y = 1 by 6 (time)" is', ["prediction", "call"]),
        ("continuous", 'predicted "y" is', ["prediction"]),
        (
            "multiclass",
            'is "cedar"',
            ["prediction", *(f"prediction[{c}]" for c in ("ash", "birch", "cedar"))],
        ),
    ],
)
def test_every_kind_of_outcome(kind, sentence, added):
    frame, roles = simulated.of_kind(kind)
    portable = portable_model(analyze(frame, **roles, learners=["mean", "lasso"], folds=3), HALF)
    found = assess_patient(portable, {"x1": 2.0})
    assert sentence in words.patient_sentence(portable, found)
    assert "2 of 3 predictors are blank" in words.patient_context(portable, found)
    assert found.influences["change"].sum() == pytest.approx(found.predicted - found.typical)
    assert words.influences_sheet(portable, found).shown().iloc[0, :2].tolist() == ["x1", "2"]
    assert len(words.opinions_sheet(portable, found).shown()) == 2

    batch = predict_table(portable, as_table(frame), Progress())
    assert list(words.batch_frame(portable, batch, with_call=True)) == [*frame, *added]
    assert list(words.batch_preview(portable, batch, with_call=True)) == [*added, *frame]
    assert f"{len(frame)} rows" in words.batch_sentence(portable, batch)
    assert batch_figure(portable, batch).data[0]["x" if kind == "multiclass" else "y"].sum() == len(frame)


def test_rounding_never_contradicts_the_call(portable):
    found = replace(assess_patient(portable, {"x1": 0}), predicted=0.4998)
    assert "49.98%: called negative at the cut-off of 50.00%" in words.patient_sentence(portable, found)


def test_the_download_keeps_the_columns_as_they_were(portable):
    text = "id,x1,x2,x3,site,prediction\n007,0.50,1,NA,North,high\n008,-9,0,,north ,=1+1\n"
    batch = predict_table(portable, read_table(text.encode()), Progress())
    frame = words.batch_frame(portable, batch)
    assert frame.iloc[:, :-1].to_csv(index=False) == text.replace("prediction", "prediction_input")
    assert frame["prediction"].tolist() == batch.predicted.tolist()
    assert 'kept as "prediction_input"' in words.batch_notes(portable, batch)[-1]


def test_the_command(analysis, command, tmp_path):
    model, file, out = tmp_path / "m.slm", tmp_path / "new.csv", tmp_path / "folder" / "out.csv"
    analysis.save_model(model, with_patient_rows=True, cutoff=0.2)
    file.write_text("site;x3;x2;x1\nNorth;0,125;0,250;1,000\nMars;0,125;1,500;-1,500\n")
    code, said = command("predict", model, file, "--out", out, "--decimal", ",", "--call")
    assert (code, '"Mars"' in said) == (0, True)
    written = pd.read_csv(out)
    rows = "site,x3,x2,x1\nNorth,.125,.25,1\n(rare level),.125,1.5,-1.5"
    expected = analysis.predict(pd.read_csv(io.StringIO(rows)))
    assert written["prediction"].tolist() == pytest.approx(expected.tolist(), rel=1e-12)
    assert written["call"].tolist() == ["positive", "negative"]

    before = file.read_text()
    for arguments, message in (
        ((model, file, "--out", file), "overwrite"),
        ((file, file, "--out", out), "not a model"),
    ):
        code, said = command("predict", *arguments)
        assert (code, message in said) == (2, True)
    assert file.read_text() == before
