"""A held-out patient's outcome must never reach the models that predict it."""

from dataclasses import replace

import numpy as np
import pytest

from superlearner_core.data.samples import Splitter
from superlearner_core.ensemble.metalearners import METALEARNERS
from superlearner_core.ensemble.study import flat
from superlearner_core.learners.screeners import SCREENERS
from tests import simulated
from tests.ensemble.running import finish, run, study_of

TUNED = ["knn:k=3/8/15", "forest:trees=10,min_leaf=2/8"]
SCHEMES = {
    "nested": {"folds": 5},
    "repeated": {"folds": 3, "repeats": 2},
    "split": {},
    "site": {"fold_column": "fold"},
    "holdout": {"repeats": 2},
    "leave_one_out": {},
    "bootstrap": {"repeats": 2},
    "bootstrap632": {"repeats": 2},
}


def with_other_outcomes(study, rows):
    """The same outer samples and library, with other outcomes and follow-up times in `rows`."""
    data, random = study.task.data, np.random.default_rng(5)
    y, follow_up = data.y.copy(), data.follow_up
    y[rows] = (y[rows] + 1) % data.classes if data.classes else random.normal(50, 20, len(rows))
    if follow_up:
        time, event = follow_up.time.copy(), follow_up.event.copy()
        time[rows], event[rows] = random.uniform(0, 12, len(rows)), ~event[rows]
        y, follow_up = (event & (time <= follow_up.horizon)) * 1.0, replace(follow_up, time=time, event=event)
    data, old = replace(data, y=y, follow_up=follow_up), study.design.splitter
    design = replace(study.design, splitter=Splitter(data, old.fresh_folds, old.seed))
    return replace(study, task=replace(study.task, data=data), design=design)


def assert_no_leak(study):
    # One outer split is enough to watch, and the final model shows that the change was felt.
    design = replace(study.design, outer=study.design.outer[-1:], labels=study.design.labels[-1:])
    study = replace(study, design=design)
    changed = with_other_outcomes(study, design.outer[0].left_out)
    before, after = (finish(one) for one in (study, changed))
    assert len(before.learners) == len(study.members), before.notes
    assert not np.array_equal(before.held_out.y, after.held_out.y)
    for name in before.predictions:
        np.testing.assert_array_equal(before.predictions[name], after.predictions[name], err_msg=name)
        np.testing.assert_array_equal(before.inner[0].predictions[name], after.inner[0].predictions[name])
    np.testing.assert_array_equal(before.inner[0].weights, after.inner[0].weights)
    assert np.array_equal(before.risks, after.risks) == (design.scheme == "split")


@pytest.mark.parametrize("kind", ["binary", "survival"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme(scheme, kind):
    frame, roles = simulated.of_kind(kind, rows=90)
    frame = simulated.with_folds(frame, 3) if scheme == "site" else frame
    assert_no_leak(study_of(frame, **roles, learners=TUNED, scheme=scheme, **SCHEMES[scheme]))


@pytest.mark.parametrize("kind", ["binary", "continuous", "multiclass", "survival"])
def test_tuned_and_calibrated_learners(kind):
    frame, roles = simulated.of_kind(kind)
    learners = ["svm:cost=0.3/3", "lasso:penalty=0.5/0.05,pick=simplest", "boosting:trees=5/10"]
    assert_no_leak(study_of(frame, **roles, learners=learners, folds=5))


@pytest.mark.parametrize("screener", SCREENERS)
def test_every_screener(screener):
    learners = ["mean", f"forest:trees=10,screen={screener},keep=2"]
    assert_no_leak(study_of(simulated.binary(predictors=6), learners=learners, folds=4))


@pytest.mark.parametrize("metalearner", METALEARNERS)
def test_every_metalearner(metalearner):
    learners = ["mean", "logistic", "knn:k=3/9,by=auc"]
    assert_no_leak(study_of(simulated.binary(), learners=learners, folds=5, metalearner=metalearner))


def test_the_check_notices_a_leak(monkeypatch):
    """Censoring weights taken from the whole table would leak held-out follow-up times."""
    frame, roles = simulated.of_kind("survival")
    study = study_of(frame, **roles, learners=["mean"], folds=4)
    honest = type(study.task.data).weights_in
    monkeypatch.setattr(type(study.task.data), "weights_in", lambda data, counts: honest(data, counts >= 0))
    with pytest.raises(AssertionError, match="super_learner"):
        assert_no_leak(study)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_patients_stay_whole_and_both_classes_are_seen_at_every_depth(scheme):
    frame = simulated.grouped(45)
    # Nine patients have the event, and only in their first row.
    frame["y"] = (~frame.patient.duplicated() & frame.patient.isin(frame.patient.unique()[::5])).astype(int)
    frame = simulated.with_folds(frame, 3) if scheme == "site" else frame
    study = study_of(frame, group="patient", learners=["svm:cost=1/3"], scheme=scheme, **SCHEMES[scheme])
    samples = {request.sample.digest: request.sample for request in flat(study.needs)}
    assert len(samples) > 3 * len(study.design.outer)
    for sample in samples.values():
        assert frame.assign(count=sample.counts).groupby("patient")["count"].nunique().max() == 1
        assert frame.y[sample.rows].nunique() == 2


def test_no_fit_sees_one_class_when_a_patient_has_both():
    """Training has three patients in each class. One is in both, and can be stratified by only one."""
    frame = simulated.binary(20).assign(
        y=[0, 1, 0, 0, 0, 0, 0, 0, 1, 1, *[0, 1] * 5], patient=[0, 0, 1, 1, 1, 2, 2, 2, *range(3, 15)]
    )
    frame["later"] = (frame.patient > 4).astype(int)
    by_column = {"scheme": "split", "fold_column": "later", "test_values": 1}
    for seed in range(3):
        study = study_of(frame, group="patient", learners=["svm"], seed=seed, **by_column)
        assert all(np.ptp(study.task.data.y[request.sample.rows]) for request in flat(study.needs))


def test_out_of_bag_predictions_leave_out_the_whole_patient():
    """Each patient has four similar rows and an outcome of pure noise, so only a leak could predict it."""
    frame = simulated.binary(60).assign(y=np.arange(60) % 2, patient=np.arange(60))
    frame = frame.loc[frame.index.repeat(4)]
    # Exact copies would be kept together even with no patient ID.
    frame["x3"] += np.tile(np.arange(4), 60) * 1e-3
    settings = {
        "predictors": ["x1", "x2", "x3"],
        "learners": ["forest:trees=30,min_leaf=1"],
        "scheme": "split",
    }
    (by_patient,) = run(frame, group="patient", **settings).out_of_bag_risks.values()
    (by_row,) = run(frame, **settings).out_of_bag_risks.values()
    assert by_row < 0.15 < 0.22 < by_patient
