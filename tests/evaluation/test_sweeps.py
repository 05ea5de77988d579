from functools import cache

import numpy as np
import pytest

from superlearner_core import analyze
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.results import SUPER_LEARNER
from superlearner_core.ensemble.scheduler import Cancelled
from superlearner_core.errors import InputError
from superlearner_core.evaluation.sweeps import PICKED, best_value, spaced, sweep, sweep_table, sweepable
from superlearner_core.learners.specs import parse_spec
from superlearner_core.reporting.figures.variants import sweep_figures
from superlearner_core.reporting.variants import sweep_sentence, sweep_sheet
from tests import simulated


@cache
def run(kind="binary", learner="knn:k=15"):
    frame, roles = simulated.of_kind(kind)
    return analyze(frame, **roles, folds=4, learners=[learner, "mean"])


@pytest.mark.parametrize(
    ("learner", "parameter", "values"),
    [("knn:k=15", "k", [3, 9, 20]), ("forest:trees=10", "mtry", [1, 3]), ("svm", "cost", [0.1, 3])],
)
def test_each_value_and_the_honest_pick_equal_runs_of_their_own(learner, parameter, values):
    results = run("binary", learner)
    found = sweep(results, results.engine, learner, parameter, values)
    for value in values:
        adopted = results.what_if(learners=found.settings[value].learners)
        assert found.alone.predictions[str(value)] == pytest.approx(adopted.predictions[adopted.learners[0]])
        assert found.ensemble.predictions[str(value)] == pytest.approx(adopted.predictions[SUPER_LEARNER])
    # Tuning scores a calibration on the rows that it was learned from. A sweep holds them out.
    if not parse_spec(learner).learner.gives_scores:
        spec = str(parse_spec(learner).with_values({parameter: values}))
        assert found.alone.predictions[PICKED] == pytest.approx(
            results.what_if(learners=[spec]).predictions[spec]
        )


def test_a_path_costs_the_fits_of_one_value():
    results, progress = run(), Progress()
    sweep(results, results.engine, "knn", "k", range(2, 22), progress)
    assert progress.total == results.fits_made["knn"]


def test_on_noise_the_best_value_flatters_and_the_honest_pick_does_not():
    gaps = []
    for seed in range(4):
        frame = simulated.binary(60, seed=seed).assign(y=np.arange(60) % 2)
        results = analyze(frame, "y", folds=4, learners=["knn:k=5"])
        table = sweep_table(sweep(results, results.engine, "knn", "k", range(8, 24, 2)))
        gaps.append(table.at[PICKED, "risk"].value - table.at[best_value(table), "risk"].value)
    assert np.mean(gaps) > 0.002


@pytest.mark.parametrize(
    ("kind", "titles"),
    [
        ("survival", ["Brier score", "AUC (mean over folds)", "Error rates"]),
        ("multiclass", ["Brier score", "Mean AUC (mean over folds)", "Error rates"]),
        ("continuous", ["Mean squared error", "R²", "Mean absolute error"]),
    ],
)
def test_every_outcome_kind_has_its_figures(kind, titles):
    results = run(kind)
    found = sweep(results, results.engine, "knn", "k", [10, 1])
    table = sweep_table(found, ensemble=True)
    figures = sweep_figures(found, table)
    assert list(figures) == titles
    assert figures[titles[0]].data[0].x == (1, 10)
    assert "k 10 looks best" in sweep_sentence(found, table)
    shown = sweep_sheet(found, table, results.settings.chosen_cutoff).shown()
    assert shown["k"].tolist() == ["1", "10 (best in hindsight)", "Picked honestly"]


@pytest.mark.parametrize(
    ("learner", "parameter", "values", "message"),
    [
        ("forest", "mtry", [1, 2], "does not name one learner"),
        ("knn", "mtry", [1, 2], "Choose from k"),
        ("knn", "k", [3, 3.0], "2 to 30 different values"),
        ("knn", "k", [0, 3], "from 1 to"),
    ],
)
def test_bad_requests_are_explained(learner, parameter, values, message):
    with pytest.raises(InputError, match=message):
        sweep(run(), run().engine, learner, parameter, values)


def test_a_sweep_can_be_cancelled():
    with pytest.raises(Cancelled):
        sweep(run(), run().engine, "knn", "k", [4, 30], Progress(cancelled=True))


def test_wide_ranges_are_spaced_by_ratio():
    parameters = sweepable(parse_spec("boosting"))
    assert spaced(parameters["shrinkage"], 0.001, 0.1, 3) == (0.001, 0.01, 0.1)
    assert spaced(parameters["depth"], 3, 1, 6) == (1, 2, 3)
