"""What a model file discloses about its training patients. The tables are simulated."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.metrics import roc_curve

from superlearner_core import load_model, read_table
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.memorization import compute_excess_recovery
from superlearner_core.saving.models import explain_model_disclosure, model_bytes
from tests import simulated
from tests.ensemble.running import run

HALF = Cutoff(value=0.5)
IGNORE_MISMATCHES = pytest.mark.filterwarnings("ignore:In .*:UserWarning")


def save_and_load(analysis):
    """The text of the model file's document, and the loaded model."""
    content = model_bytes(analysis, HALF)
    return zipfile.ZipFile(io.BytesIO(content)).read("contents.json").decode(), load_model(content)


def repeat_levels(counts):
    return np.random.default_rng(0).permutation(np.repeat(list(counts), list(counts.values())))


@IGNORE_MISMATCHES
def test_rare_levels_have_no_name_and_keep_their_predictions():
    patients = simulated.continuous(60).assign(
        job=repeat_levels({"Abbot": 4, "clerk": 25, "Mayor": 2, "nurse": 27, "Zoologist": 2}),
        town=repeat_levels({"Ashby": 1, "Elm": 30, "Oak": 29}),
        kidneys=repeat_levels({"two": 57, "Single": 3}),
        grade=repeat_levels({"calm": 30, "Frantic": 4, "asleep": 26}),
        patient=[f"P{n:03}" for n in range(60)],
    )
    # Three rows each, so that only a count of patients finds the rare levels.
    frame = pd.concat([patients] * 3, ignore_index=True)
    frame.loc[0, "town"] = "Jane Roe refused"
    rules = {
        "grade": {"order": ["calm", "Frantic", "asleep", "Unused"]},
        "town": {"missing": ["Jane Roe refused", "-9"]},
    }
    analysis = run(frame, group="patient", columns=rules, learners=["linear"], folds=2)
    text, model = save_and_load(analysis)

    names = ["Abbot", "Mayor", "Zoologist", "Ashby", "Single", "Frantic", "Unused", "Jane Roe"]
    assert [name for name in names if name.lower() in text.lower()] == []
    assert [column.levels for column in model.predictors[3:]] == [
        ("clerk", "nurse", "(rare level)"),
        ("Elm", "Oak", "(rare level)"),
        ("(rare level)", "two"),
        ("calm", "(rare level)", "asleep"),
    ]
    assert model.predictors[4].rule.missing == ("-9",)
    np.testing.assert_allclose(model.predict(frame), analysis.apparent["super_learner"])
    new = frame.iloc[[1, 1, 1, 1]].assign(job=["Pilot", "Mayor", "(rare level)", "nurse"])
    np.testing.assert_allclose(model.predict(new), analysis.predict(new))
    assert model.predict(new).round(9).duplicated().tolist() == [False, True, True, False]
    with pytest.warns(UserWarning, match=r'"job".*read as a rare level: 2 cells \("Mayor" and "Pilot"\)'):
        model.predict(new.assign(town="Elm", kidneys="two", grade="calm"))


@IGNORE_MISMATCHES
def test_a_rare_stage_is_located_on_its_scale():
    frame = simulated.continuous(60).assign(
        stage=repeat_levels({"I": 2, "II": 28, "III": 26, "IV": 2, "V": 2})
    )
    _, model = save_and_load(run(frame, learners=["linear"], folds=2))
    assert model.predictors[3].levels == ("(rare level 1)", "II", "III", "(rare level 2)", "(rare level 3)")
    new = frame.head(6).assign(stage=["I", "III", "IV", "V", "IIa", "unknown"])
    x, _ = model.read(read_table(new.to_csv(index=False).encode()))
    np.testing.assert_array_equal(x[:, 3], [0, 2, 3, 3, np.nan, np.nan])


@IGNORE_MISMATCHES
def test_value_labels_of_rare_and_unused_codes_are_not_saved(tmp_path):
    frame = simulated.continuous(60).assign(surgeon=repeat_levels({1: 28, 2: 26, 7301: 3, 7302: 3}))
    labels = {1: "Team A", 2: "Team B", 7301: "Okafor", 7302: "Lindqvist", 7303: "Retired"}
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels={"surgeon": labels})
    table = read_table(tmp_path / "t.sav")
    analysis = run(table, learners=["linear"], folds=2)
    text, model = save_and_load(analysis)
    assert [word for word in ("Okafor", "Lindqvist", "Retired", '"730') if word in text] == []
    for patients in (table, frame):
        np.testing.assert_allclose(model.predict(patients), analysis.apparent["super_learner"])


def test_a_joined_outcome_names_no_rare_value():
    frame = simulated.binary(60).assign(y=repeat_levels({"home": 30, "Prison": 1, "died": 27, "Hospice": 2}))
    text, model = save_and_load(run(frame, event=["died", "Hospice"], learners=["logistic"], folds=2))
    assert "Prison" not in text
    assert "Hospice" not in text
    assert model.outcome.label == "y = died or a rare value"


@pytest.mark.parametrize("kind", ["binary", "continuous", "multiclass"])
def test_only_a_memorizing_learner_with_weight_makes_the_file_patient_data(kind, tmp_path):
    frame, roles = simulated.of_kind(kind, rows=200)
    analysis = run(frame, **roles, learners=["ridge:penalty=0.1", "forest:trees=20,min_leaf=1"], folds=3)
    without_forest, with_forest = (
        replace(analysis, model=replace(analysis.model, weights=np.array(weights)))
        for weights in ([1.0, 0.0], [0.99, 0.01])
    )
    without_forest.save_model(tmp_path / "m.slm")
    model = load_model(tmp_path / "m.slm")
    assert (list(model.model.learners), model.is_patient_data) == (analysis.learners[:1], False)
    assert explain_model_disclosure(without_forest) == ""

    with pytest.warns(UserWarning, match="as patient data. Random forest fits the training patients"):
        with_forest.save_model(tmp_path / "m.slm")
    assert "patient data" in repr(load_model(tmp_path / "m.slm"))


def test_excess_recovery_matches_independent_calculations():
    random = np.random.default_rng(0)
    y = random.integers(2, size=200)
    apparent, held_out = ((strength * y + random.normal(size=200)).round(1) for strength in (2, 1))
    accuracies = [
        (1 + np.max(tpr - fpr)) / 2 for fpr, tpr, _ in (roc_curve(y, p) for p in (apparent, held_out))
    ]
    assert compute_excess_recovery(y, apparent, held_out, 2) == pytest.approx(accuracies[0] - accuracies[1])
    # Within a tolerance of 1 lie three apparent predictions of four, and one held-out one.
    assert compute_excess_recovery(np.zeros(4), np.array([0, 1, -1, 5]), np.array([1, 2, -2, 3]), 0) == 0.5
