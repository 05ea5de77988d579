"""How often the verdict finds a signal in simulated patients: on pure noise, and with a true AUC of 0.68.

Every run is appended to a CSV file, so the command can be resumed, or repeated with a larger --runs.

Run: python -m benchmarks.verdict verdict.csv --runs 100
     python -m benchmarks.verdict verdict.csv --runs 100 --library standard --scenario "10 predictors, 20%"
"""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from scipy.stats import norm

from superlearner_core.data.table import as_table
from superlearner_core.ensemble.fitting import Engine
from superlearner_core.ensemble.results import NO_PREDICTORS, SUPER_LEARNER, Scored
from superlearner_core.ensemble.run import _held_out, run_study
from superlearner_core.ensemble.settings import Settings
from superlearner_core.ensemble.study import Study, plan_study
from superlearner_core.evaluation.signal import assess_signal
from superlearner_core.learners.presets import PRESETS
from superlearner_core.reporting.verdict import verdict

TRUE_AUC, HORIZON = 0.68, 1.0
# Two unit normal distributions this far apart have an AUC of TRUE_AUC.
SEPARATION = float(np.sqrt(2) * norm.ppf(TRUE_AUC))
# Fitted in closed form, so that thousands of runs are affordable.
LEAST_SQUARES = "least_squares"
FLEXIBLE = "flexible"
FLEXIBLE_LEARNERS = ["knn:k=25", "forest:trees=30,min_leaf=5", "boosting:trees=50,shrinkage=0.07"]


@dataclass(frozen=True)
class Scenario:
    settings: Mapping[str, Any] = field(default_factory=dict)
    kind: str = "binary"
    predictor_count: int = 8
    prevalence: float = 0.3
    patient_count: int = 500
    rows_per_patient: int = 1


SCENARIOS = {
    "10 predictors, 20%": Scenario(predictor_count=10, prevalence=0.2),
    "8 predictors, 30%": Scenario(),
    "5 predictors, 50%": Scenario(predictor_count=5, prevalence=0.5),
    "five folds": Scenario({"folds": 5}),
    "continuous": Scenario(kind="continuous"),
    "three classes": Scenario(kind="multiclass"),
    "censored": Scenario({"time": "time", "horizon": HORIZON, "event": 1}, "survival"),
    "weights": Scenario({"weights": "weight"}),
    "patient ID": Scenario({"group": "patient"}, rows_per_patient=3),
    "repeated": Scenario({"scheme": "repeated"}),
    "split": Scenario({"scheme": "split"}),
    "site": Scenario({"scheme": "site", "fold_column": "site"}),
    "holdout": Scenario({"scheme": "holdout"}),
    "bootstrap": Scenario({"scheme": "bootstrap"}),
    "leave one out": Scenario({"scheme": "leave_one_out"}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--runs", type=int, default=100, help="runs for each scenario and truth")
    parser.add_argument("--first-seed", type=int, default=1_000)
    parser.add_argument("--library", choices=[LEAST_SQUARES, FLEXIBLE, *PRESETS], default=LEAST_SQUARES)
    parser.add_argument("--scenario", choices=list(SCENARIOS), action="append", help="default: all")
    parser.add_argument("--truth", choices=["noise", "signal"], action="append", help="default: both")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    path, columns = arguments.file, ["seed", "library", "scenario", "truth"]
    finished = set(pd.read_csv(path)[columns].itertuples(index=False, name=None)) if path.exists() else set()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    truths = arguments.truth or ["noise", "signal"]
    for key in product(seeds, [arguments.library], arguments.scenario or SCENARIOS, truths):
        if key not in finished:
            row = dict(zip(columns, key, strict=True)) | run_replicate(*key, jobs=arguments.jobs)
            pd.DataFrame([row]).to_csv(path, mode="a", header=not path.exists(), index=False)
    print(summarise_runs(pd.read_csv(path)).to_string())


def run_replicate(
    seed: int, library: str, scenario_name: str, truth: str, jobs: int | None
) -> dict[str, Any]:
    scenario = SCENARIOS[scenario_name]
    random = np.random.default_rng([seed, crc32(f"{scenario_name} {truth}".encode())])
    frame = simulate_table(random, scenario, SEPARATION if truth == "signal" else 0.0)
    specs = FLEXIBLE_LEARNERS if library == FLEXIBLE else ["mean"]
    learners = {"preset": library} if library in PRESETS else {"learners": specs}
    predictors = list(frame.filter(regex=r"^x\d"))
    settings = Settings.of(outcome="y", predictors=predictors, seed=seed, **learners, **scenario.settings)
    study = plan_study(as_table(frame), settings)
    if library == LEAST_SQUARES:
        results = cross_validate_least_squares(study)
    else:
        results = run_study(study, Engine(jobs=jobs))
    found = verdict(results)
    recommends_regression = any("Use the regression" in point.words for point in found.points)
    return {
        "p_value": assess_signal(results, SUPER_LEARNER).p_value,
        "yes": found.answer == "yes",
        "any_claim": found.answer != "no" or recommends_regression,
    }


def cross_validate_least_squares(study: Study) -> Scored:
    """Score weighted least squares as the only learner, on the folds and weights of `study`."""
    data = study.task.data
    x = np.c_[np.ones(len(data)), data.x]
    y = np.eye(data.classes)[data.y.astype(int)] if data.classes > 2 else data.y
    predictions, means = [], []
    for sample in study.design.outer:
        weights, test_x = sample.counts * data.weights_in(sample.counts), x[sample.left_out]
        predictions.append(test_x @ np.linalg.solve((x.T * weights) @ x, (x.T * weights) @ y))
        means += [np.average(y, axis=0, weights=weights)] * len(test_x)
    predicted = np.concatenate(predictions)
    predicted = predicted.clip(0.001, 0.999) if data.classes else predicted
    models = dict.fromkeys([SUPER_LEARNER, LEAST_SQUARES], predicted)
    labels = {name: name for name in (*models, NO_PREDICTORS)}
    references = {NO_PREDICTORS: np.array(means)}
    return Scored(study.task.outcome, _held_out(study), models, references, labels, study.settings.loss)


def simulate_table(random: np.random.Generator, scenario: Scenario, separation: float) -> pd.DataFrame:
    """Simulate normal predictors, of which three share a shift of `separation` between the outcomes.

    Sites differ in prevalence. A patient's rows share the outcome and 80% of each predictor's variance.
    """
    count, prevalence = scenario.patient_count, scenario.prevalence
    site = np.arange(count) % 5
    site_factor = site / 2 if "fold_column" in scenario.settings else 1
    y = 1.0 * (random.random(count) < prevalence * site_factor)
    shift = separation * np.outer(y, np.arange(scenario.predictor_count) < 3) / np.sqrt(3)
    columns = {"site": site, "patient": np.arange(count), "weight": random.lognormal(0, 0.5, count)}
    if scenario.kind == "continuous":
        # The predictors explain as much variance as for the yes/no outcome.
        y = random.normal(size=count)
        shift = np.outer(y, np.arange(scenario.predictor_count) < 3) * separation
        shift *= np.sqrt(prevalence * (1 - prevalence) / 3)
    elif scenario.kind == "multiclass":
        # Each class's own predictor is shifted, so that any two classes are `separation` apart.
        y = random.choice(3, count, p=[0.5, 0.3, 0.2])
        shift = separation * np.eye(scenario.predictor_count)[y] / np.sqrt(2)
    elif scenario.kind == "survival":
        event_time = HORIZON * (random.random(count) + 1 - y)
        censoring_time = random.exponential(3 * HORIZON, count)
        y, columns["time"] = 1 * (event_time <= censoring_time), np.minimum(event_time, censoring_time)
    rows = np.repeat(np.arange(count), scenario.rows_per_patient)
    shared = random.normal(size=shift.shape)[rows]
    x = shift[rows] + np.sqrt(0.8) * shared + np.sqrt(0.2) * random.normal(size=shared.shape)
    outcome = np.array(["a", "b", "c"])[y] if scenario.kind == "multiclass" else y
    others = pd.DataFrame(columns | {"y": outcome}).iloc[rows].reset_index(drop=True)
    return pd.DataFrame(x).add_prefix("x").join(others)


def summarise_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """Count the runs that say yes, and those that say yes or weakly, or recommend a regression."""
    groups = runs.groupby(["truth", "library", "scenario"])
    return groups.agg(runs=("yes", "size"), yes=("yes", "sum"), any_claim=("any_claim", "sum"))


if __name__ == "__main__":
    main()
