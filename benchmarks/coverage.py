"""How often the 95% intervals hold the final model's true performance, on simulated patients.

Each replicate draws a table, runs `analyze` with its default 10-fold nested cross-validation, and scores
the final model on 20,000 fresh rows. Every replicate is appended to a CSV file, so a run can be resumed.

Run: python -m benchmarks.coverage coverage.csv --replicates 70
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

from superlearner_core.api import Analysis, analyze
from superlearner_core.arrays import Floats
from superlearner_core.ensemble.results import NO_PREDICTORS, PLAIN, SUPER_LEARNER
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.errors import calls
from superlearner_core.evaluation.performance import performance_table, risk_difference
from superlearner_core.metrics.estimates import Estimate
from superlearner_core.metrics.roc import auc_difference
from superlearner_core.metrics.two_by_two import measures

PREDICTORS, FRESH_ROWS, VISITS = [f"x{number}" for number in range(5)], 20_000, 3
LIBRARIES = {
    "linear": ["mean", "logistic", "lasso"],
    "trees": ["logistic", "forest:trees=30,mtry=2,min_leaf=10"],
}
SENSITIVITY = "sensitivity of the 90% rule"


class Scenario(NamedTuple):
    patients: int
    clustered: bool
    library: str


SCENARIOS = [Scenario(*choice) for choice in product((200, 1000), (False, True), LIBRARIES)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--replicates", type=int, default=70)
    file, replicates = (arguments := parser.parse_args()).file, arguments.replicates
    done = pd.read_csv(file)[["replicate", *Scenario._fields]].to_numpy().tolist() if file.exists() else []
    for replicate, scenario in product(range(replicates), SCENARIOS):
        if [replicate, *scenario] not in done:
            rows = score(*fit(scenario, replicate)).assign(replicate=replicate, **scenario._asdict())
            rows.to_csv(file, mode="a", header=not file.exists(), index=False)
    summarise(pd.read_csv(file))


def fit(scenario: Scenario, replicate: int) -> tuple[Analysis, pd.DataFrame]:
    """A run on a simulated table, and fresh patients from the same population."""
    random = np.random.default_rng([replicate, SCENARIOS.index(scenario)])
    table = simulate(random, scenario.patients, VISITS if scenario.clustered else 1, scenario.clustered)
    analysis = analyze(
        table,
        "y",
        predictors=PREDICTORS,
        group="patient" if scenario.clustered else None,
        learners=LIBRARIES[scenario.library],
        seed=replicate,
        jobs=1,
    )
    return analysis, simulate(random, FRESH_ROWS, 1, scenario.clustered)


def simulate(random: np.random.Generator, patients: int, visits: int, clustered: bool) -> pd.DataFrame:
    """About 30% have the event. An interaction leaves trees something to find; two predictors are noise.

    In clusters, a patient's visits share 80% of each predictor's variance, and a risk that none explains.
    """
    owner = np.repeat(np.arange(patients), visits)
    shared = random.normal(size=(patients, len(PREDICTORS)))[owner]
    x = np.sqrt(0.8) * shared + np.sqrt(0.2) * random.normal(size=shared.shape)
    frailty = clustered * 1.5 * random.normal(size=patients)[owner]
    risk = expit(-1.1 + x[:, 0] - 0.6 * x[:, 1] + 0.7 * x[:, 0] * x[:, 2] + frailty)
    return pd.DataFrame(x, columns=PREDICTORS).assign(y=1 * (random.random(len(x)) < risk), patient=owner)


def score(analysis: Analysis, fresh: pd.DataFrame) -> pd.DataFrame:
    """Each reported figure beside the truth, which scikit-learn works out."""
    x = fresh[PREDICTORS].to_numpy()
    predicted = {name: analysis.reference_models[name].predict(x) for name in (NO_PREDICTORS, PLAIN)}
    predicted[SUPER_LEARNER] = analysis.model.predict_matrix(x)
    return pd.DataFrame(
        {"figure": figure, "value": e.value, "se": e.se, "low": e.low, "high": e.high, "truth": truth}
        for figure, e, truth in _figures(analysis, fresh["y"].to_numpy(), predicted)
    )


def summarise(rows: pd.DataFrame) -> None:
    rows = rows.assign(
        covered=100.0 * rows["truth"].between(rows["low"] - 1e-9, rows["high"] + 1e-9),
        error=100 * (rows["value"] - rows["truth"]),
    )
    scenario = list(Scenario._fields)
    print(f"Coverage (%), from {rows.groupby([*scenario, 'figure']).size().min()} replicates a cell")
    coverage = rows.pivot_table("covered", "figure", scenario, sort=False, margins=True)
    print(coverage.round(1).to_string())
    print("\nThe cut-off chosen for 90% sensitivity (%): reported, achieved, and reported minus achieved")
    rule = rows[rows["figure"] == SENSITIVITY].groupby(scenario)
    means = 100 * rule[["value", "truth"]].mean()
    print(means.assign(error=rule["error"].mean(), its_se=rule["error"].sem()).round(2).to_string())


def _figures(
    analysis: Analysis, y: Floats, predicted: dict[str, Floats]
) -> Iterator[tuple[str, Estimate, float]]:
    auc = {name: roc_auc_score(y, risks) for name, risks in predicted.items()}
    risk = {name: brier_score_loss(y, risks) for name, risks in predicted.items()}
    reported, held_out = performance_table(analysis).loc[SUPER_LEARNER], analysis.held_out
    yield "AUC", reported["auc"], auc[SUPER_LEARNER]
    yield "risk", reported["risk"], risk[SUPER_LEARNER]
    for name, label in ((NO_PREDICTORS, "no predictors"), (PLAIN, "logistic")):
        gain = auc_difference(held_out, analysis.predicted(SUPER_LEARNER), analysis.predicted(name))
        yield f"AUC minus {label}", gain, auc[SUPER_LEARNER] - auc[name]
        saving = risk_difference(analysis, SUPER_LEARNER, name)
        yield f"risk minus {label}", saving, risk[SUPER_LEARNER] - risk[name]
    made = calls(analysis, SUPER_LEARNER, Cutoff(rule="sensitivity", value=0.9))
    found, positive = measures(held_out, made.called.astype(bool)), predicted[SUPER_LEARNER] >= made.cutoff
    yield SENSITIVITY, found.sensitivity, positive[y == 1].mean()
    yield "specificity of that rule", found.specificity, 1 - positive[y == 0].mean()


if __name__ == "__main__":
    main()
