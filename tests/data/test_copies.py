import numpy as np
import pandas as pd
import pytest

from superlearner_core.data.checks import run_checks
from superlearner_core.data.task import count_copied_rows
from superlearner_core.evaluation.performance import performance_table
from tests.ensemble.running import run, study_of


def simulate_noise(row_count=150, seed=0, flags=False):
    random = np.random.default_rng(seed)
    x = random.integers(0, 2, (row_count, 11)) if flags else random.normal(size=(row_count, 5)).round(2)
    return pd.DataFrame(x).add_prefix("x").assign(y=(random.random(row_count) < 0.3).astype(int))


def oversample_events(frame):
    copies = frame[frame.y == 1].sample(80, replace=True, random_state=0)
    return pd.concat([frame, copies]).assign(record_id=lambda rows: np.arange(len(rows)))


COPIED = {
    "doubled": (pd.concat([simulate_noise()] * 2), {}),
    "doubled flags": (pd.concat([simulate_noise(flags=True)] * 2), {}),
    "oversampled": (oversample_events(simulate_noise()), {}),
    "renumbered IDs": (oversample_events(simulate_noise()), {"group": "record_id"}),
    "fold column": (
        oversample_events(simulate_noise()).assign(part=np.arange(230) % 5),
        {"fold_column": "part"},
    ),
}


@pytest.mark.parametrize("case", COPIED)
def test_copies_do_not_make_noise_predictable(case):
    frame, settings = COPIED[case]
    results = run(frame, learners=["knn:k=1"], **settings)
    assert performance_table(results).auc["super_learner"].value < 0.62
    assert "stay in one fold" in " ".join(finding.message for finding in run_checks(results.task))


def test_copies_are_found_by_other_columns_when_the_predictors_are_few():
    frame = pd.concat([simulate_noise().assign(sex=np.arange(150) % 2)] * 2)
    assert study_of(frame, predictors=["sex"]).task.patient_count == 150


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("design", ["flags", "related flags", "site covariates", "few values"])
def test_chance_matches_stay_separate_patients(design, seed):
    random, frame = np.random.default_rng(seed), simulate_noise(600, seed, flags=True)
    if design == "related flags":
        frame.iloc[:, :11] = (random.normal(size=(600, 1)) + random.normal(size=(600, 11)) > 1).astype(int)
    elif design == "site covariates":
        covariates = random.normal(size=(25, 5)).round(2)[random.integers(0, 25, 600)]
        frame = pd.DataFrame(covariates).add_prefix("site").assign(sex=frame.x0, y=frame.y)
    elif design == "few values":
        frame = frame[["x0", "x1", "y"]].assign(age=random.integers(20, 90, 600))
    assert frame.duplicated().any()
    assert count_copied_rows(study_of(frame).task) <= 3
