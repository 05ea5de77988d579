"""No leaf of a preset rests on fewer than 5 patients. The tables are simulated."""

import numpy as np
import pytest

from superlearner_core.learners import forest
from superlearner_core.learners.forms import ModelTrees
from superlearner_core.learners.presets import PRESETS, preset_specs
from superlearner_core.learners.specs import parse_spec


@pytest.fixture
def simulate_visits(observe):
    """Patients with 1 to `max_rows` similar rows. A rare class skews the counts of LightGBM."""

    def simulate_visits(patient_count, max_rows, classes):
        random = np.random.default_rng(0)
        patients = np.repeat(np.arange(patient_count), random.integers(1, max_rows + 1, patient_count))
        x = random.normal(size=(patient_count, 4))[patients] + random.normal(0, 0.05, (len(patients), 4))
        y = 2 * x[:, 0] + random.normal(size=patient_count)[patients]
        if classes:
            y = np.searchsorted(np.quantile(y, [0.5, 0.9][3 - classes :]), y)
        return observe(x, y, classes, patients=patients)

    return simulate_visits


def count_patients_in_leaves(learner, data):
    trees = learner.form.trees if isinstance(learner.form, ModelTrees) else learner.form
    leaves = trees.leaves(learner.encoding.transform(data.x))
    pairs = np.unique(leaves * len(data) + data.patients[:, None])
    return np.bincount(pairs // len(data), minlength=len(trees.column))[trees.column < 0]


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("row_count", [40, 2_000, 40_000])
def test_no_preset_requests_a_smaller_leaf(name, row_count, observe):
    data = observe(np.zeros((row_count, 4)), np.arange(row_count) % 2, 2)
    specs = [spec for spec in map(parse_spec, preset_specs(name, data)) if spec.learner.family == "Trees"]
    assert len(specs) >= 2
    for spec in specs:
        (min_leaf,) = (p for p in spec.learner.parameters if p.name == "min_leaf")
        assert spec.learner.name in ("forest", "extra_trees", "boosting", "model_trees")
        assert (spec.option(min_leaf) or 5) >= 5


@pytest.mark.parametrize(
    "spec",
    [
        "forest:trees=10",
        "extra_trees:trees=10,min_leaf=5",
        "boosting:trees=40,shrinkage=0.2,min_leaf=5",
        "model_trees:trees=20,shrinkage=0.3,depth=3",
    ],
)
@pytest.mark.parametrize(("patient_count", "max_rows"), [(150, 1), (80, 12), (11, 12)])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_saved_leaves_hold_five_patients(spec, patient_count, max_rows, classes, simulate_visits, fit):
    data = simulate_visits(patient_count, max_rows, classes)
    pipeline = fit(spec, data)
    (learner,) = pipeline.final()
    assert count_patients_in_leaves(learner, data).min() >= 5
    np.testing.assert_allclose(learner.predict(data.x + 0.1), pipeline.predict(data.x + 0.1)[0], atol=1e-12)


def test_lightgbm_alone_makes_smaller_leaves(simulate_visits, fit, monkeypatch):
    monkeypatch.setattr("superlearner_core.learners.boosting.enforce_lightgbm_leaf_size", lambda b, *_: b)
    data = simulate_visits(150, 1, 2)
    (learner,) = fit("boosting:trees=40,shrinkage=0.2,min_leaf=5", data).final()
    assert count_patients_in_leaves(learner, data).min() < 5


@pytest.mark.parametrize("max_rows", [1, 12])
def test_a_forest_leaf_is_the_mean_of_five_drawn_patients(max_rows, simulate_visits, fit, monkeypatch):
    data, bags, bag = simulate_visits(80, max_rows, 0), [], forest.bag

    def record_bags(*arguments, fit, **options):
        return bag(*arguments, fit=lambda weights: bags.append(weights) or fit(weights), **options)

    monkeypatch.setattr(forest, "bag", record_bags)
    (learner,) = fit("forest:trees=10", data).final()
    for weights, leaves in zip(bags, learner.form.leaves(data.x).T, strict=True):
        assert len(np.unique(leaves)) > 3
        for leaf in np.unique(leaves):
            rows = (leaves == leaf) & (weights > 0)
            assert len(np.unique(data.patients[rows])) >= 5
            expected = np.average(data.y[rows], weights=weights[rows])
            assert 10 * learner.form.value[leaf, 0] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["boosting", "model_trees"])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_refitted_boosting_is_calibrated_and_close_to_the_original(
    name, classes, simulate_visits, fit, monkeypatch
):
    data, spec = simulate_visits(80, 12, classes), f"{name}:trees=40,shrinkage=0.1,depth=4,subsample=1"
    refitted = fit(spec, data).predict(data.x)[0]
    monkeypatch.setattr("superlearner_core.learners.boosting.enforce_lightgbm_leaf_size", lambda b, *_: b)
    original = fit(spec, data).predict(data.x)[0]
    assert 0 < np.std(refitted - original) < 0.4 * np.std(original)
    np.testing.assert_allclose(refitted.mean(axis=0), original.mean(axis=0), atol=0.01)
