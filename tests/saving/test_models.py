import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from superlearner_core import InputError, analyze, load_model
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.errors import calls
from superlearner_core.evaluation.patients import portable_model
from superlearner_core.learners.catalogue import CATALOGUE
from superlearner_core.saving import archive
from superlearner_core.saving.models import model_bytes
from tests import simulated
from tests.saving.make_examples import (
    EXAMPLES,
    TARGETS,
    every_learner,
    new_patients,
    opinions,
    with_equal_weights,
)

HALF = Cutoff(value=0.5)


@pytest.fixture(scope="module")
def analysis():
    frame = simulated.binary().astype({"x3": object})
    frame.loc[3, "x3"] = "Jane Roe refused"
    return analyze(frame, "y", learners=["logistic", "tree:complexity=0.01", "knn:k=5"], folds=3)


def weighted(analysis, *weights):
    return replace(analysis, model=replace(analysis.model, weights=np.array(weights, float)))


@pytest.fixture(scope="module")
def content(analysis):
    return model_bytes(weighted(analysis, 0.5, 0.5, 0), HALF)


@pytest.mark.parametrize("target", TARGETS)
def test_every_learner_predicts_the_same_after_saving(target):
    analysis = with_equal_weights(every_learner(target))
    suited = [name for name, learner in CATALOGUE.items() if target in learner.targets]
    assert [name.partition(":")[0] for name in analysis.learners] == suited

    opened = load_model(model_bytes(analysis, HALF, with_patient_rows=True))
    before, after = (opinions(p, new_patients()) for p in (portable_model(analysis, HALF), opened))
    assert list(before) == list(after)
    for name in before:
        np.testing.assert_allclose(after[name], before[name], rtol=1e-12, atol=1e-14, err_msg=name)

    # With no weight on the learners that declare it, no form that holds rows is left.
    free = np.array([not CATALOGUE[name].keeps_rows for name in suited])
    document = zipfile.ZipFile(io.BytesIO(model_bytes(weighted(analysis, *free / free.sum()), HALF)))
    assert not any(form in document.read("contents.json") for form in (b'"kernel"', b'"neighbours"'))


def test_the_file_records_the_outcome_the_final_cutoff_and_the_training_values(analysis, tmp_path):
    analysis.save_model(tmp_path / "m.slm", with_patient_rows=True, cutoff="youden")
    opened, x1 = load_model(tmp_path / "m.slm"), analysis.task.frame["x1"]
    assert opened.outcome == analysis.outcome
    assert opened.cutoff == calls(analysis, "super_learner", Cutoff(rule="youden")).cutoff != 0.5
    known = opened.experience
    assert (known.lowest[0], known.typical[0], known.highest[0]) == (x1.min(), x1.median(), x1.max())
    np.testing.assert_allclose(opened.predict(analysis.task.frame), analysis.apparent["super_learner"])


def test_rows_are_saved_only_when_the_user_says_so(analysis, tmp_path):
    needing = weighted(analysis, 0.5, 0, 0.5)
    with pytest.raises(InputError, match=r"Nearest neighbours.*Fit again without it.*--with-patient-rows"):
        needing.save_model(tmp_path / "m.slm")
    assert list(tmp_path.iterdir()) == []
    assert list(load_model(model_bytes(needing, HALF, True)).model.learners) == ["logistic", "knn:k=5"]


def test_a_model_file_holds_no_row_and_no_stray_cell(analysis, content):
    assert "Jane Roe" in " ".join(analysis.model.predictors[2].notes)
    assert list(load_model(content).model.learners) == analysis.learners[:2]
    with zipfile.ZipFile(io.BytesIO(content)) as file:
        assert b"Jane Roe" not in file.read("contents.json")
        arrays = [np.load(io.BytesIO(file.read(name))) for name in file.namelist() if name.endswith("npy")]
    assert not any(len(analysis.task.rows) in array.shape for array in arrays)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (b"", "not a model file"),
        (b"age,sex\n61,F\n", "not a model file"),
        (b"PK\x05\x06" + bytes(18), "not a model file"),
        (EXAMPLES / "format-1" / "project.slp", "This is a project file"),
        (EXAMPLES / "absent.slm", "cannot be opened"),
    ],
)
def test_a_foreign_file_is_named_as_such(given, message):
    with pytest.raises(InputError, match=message):
        load_model(given)


def test_a_newer_file_asks_for_an_update(content, altered):
    with pytest.raises(InputError, match=r"newer release.*Update"):
        load_model(altered(content, lambda document, arrays: document.update(version=archive.VERSION + 1)))


def test_a_cut_or_corrupted_file_is_refused_or_predicts_as_before(content):
    expected, refused = load_model(content).model.predict_matrix(np.eye(3)), 0
    for position in range(2, len(content), len(content) // 150):
        with pytest.raises(InputError, match="damaged"):
            load_model(content[:position])
        try:
            opened = load_model(
                content[:position] + bytes([content[position] ^ 0x55]) + content[position + 1 :]
            )
        except InputError:
            refused += 1
        else:
            assert (opened.model.predict_matrix(np.eye(3)) == expected).all()
    assert refused > 75


@pytest.mark.parametrize(
    ("field", "change", "why"),
    [
        ("left", np.zeros_like, "leads back"),
        ("right", lambda old: old + 1_000, "out of range"),
        ("column", lambda old: old * 50, "out of range"),
        ("roots", lambda old: old - 1, "out of range"),
        ("threshold", lambda old: old[:-1], "wrong length"),
        ("value", np.ravel, "wrong shape"),
        ("value", lambda old: old * np.nan, "not finite"),
        ("left", lambda old: old.astype(float), "wrong kind"),
        ("value", lambda old: old.astype(object), "damaged, so"),
    ],
)
def test_unsound_arrays_are_refused(content, altered, field, change, why):
    def alter(document, arrays):
        trees = document["model"]["model"]["learners"]["tree:complexity=0.01"]["form"]["trees"]
        arrays["new.npy"], trees[field] = change(arrays[trees[field]]), "new.npy"

    with pytest.raises(InputError, match=why):
        load_model(altered(content, alter))


def test_a_wrong_value_anywhere_is_refused_or_harmless(content, altered):
    def paths(node, path=()):
        yield path
        for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
            yield from paths(node[key], (*path, key))

    with zipfile.ZipFile(io.BytesIO(content)) as file:
        everywhere = list(paths(json.loads(file.read("contents.json"))))[1:]
    wrong, refused = [None, "os.system", -1, [], {"form": 1}], 0
    for number, (*parents, last) in enumerate(everywhere):

        def alter(document, arrays, parents=parents, last=last, number=number):
            for key in parents:
                document = document[key]
            document[last] = wrong[number % len(wrong)]

        try:
            opened = load_model(altered(content, alter))
        except InputError:
            refused += 1
        else:
            assert np.isfinite(opened.model.predict_matrix(np.eye(3))).all()
    assert refused > len(everywhere) / 2


def test_a_file_past_the_limit_is_neither_opened_nor_written(analysis, content, monkeypatch):
    monkeypatch.setattr(archive, "MOST_UNPACKED", 2_000)
    with pytest.raises(InputError, match="unpacks to"):
        load_model(content)
    with pytest.raises(InputError, match="too large to open again"):
        model_bytes(analysis, HALF, True)
