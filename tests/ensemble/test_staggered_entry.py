import numpy as np
import pandas as pd
import pytest

from superlearner_core.data.checks import run_checks
from superlearner_core.evaluation.performance import performance_table
from superlearner_core.reporting.report.methods import methods_paragraphs
from tests.ensemble.running import run, study_of
from tests.ensemble.test_leaks import assert_no_leak

SETTINGS = {"outcome": "status", "event": "relapse", "time": "years", "horizon": 5, "folds": 3}
# Relapse has a hazard of 0.1, and death one of 0.08.
TRUE_RISK = 0.1 / 0.18 * (1 - np.exp(-0.18 * 5))


def simulate_trial(row_count):
    """Neither the year of entry nor the drug affects the outcome. Late entrants mostly get the drug."""
    random = np.random.default_rng(0)
    entry = random.uniform(0, 8, row_count)
    times = np.c_[10 - entry, random.exponential([10, 12.5], (row_count, 2))]
    return pd.DataFrame(
        {
            "year": 2010 + entry,
            "drug": (random.random(row_count) < entry / 8).astype(int),
            "years": times.min(axis=1),
            "status": np.array(["alive", "relapse", "died"])[times.argmin(axis=1)],
        }
    )


@pytest.mark.parametrize("predictor", ["drug", "year"])
def test_staggered_entry_invents_no_effect_in_the_fit_or_in_the_scores(predictor):
    frame = simulate_trial(5_000)
    results = run(frame, **SETTINGS, predictors=predictor, learners=["logistic"])
    risks = results.model.predict_matrix(
        np.array([[0.0], [1.0]] if predictor == "drug" else [[2010.0], [2015.0]])
    )
    np.testing.assert_allclose(risks, TRUE_RISK, atol=0.035)
    assert performance_table(results).auc["super_learner"].value == pytest.approx(0.5, abs=0.03)
    methods = " ".join(methods_paragraphs(results, results.settings.chosen_cutoff))
    assert '"died" was a competing event' in methods
    assert f'in all rows: "{predictor}"' in methods
    warned = any(finding.check == "short_follow_up" for finding in run_checks(results.task))
    assert warned == (predictor == "year")


def test_the_censoring_model_sees_no_held_out_follow_up():
    study = study_of(simulate_trial(400), **SETTINGS, learners=["mean", "logistic"])
    assert study.task.data.estimate_censoring(study.design.outer[-1].counts).predictors.size
    assert_no_leak(study)
