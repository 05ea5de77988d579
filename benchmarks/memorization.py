"""Calibrates the rule that labels a model file as patient data, on simulated tables.

Run: python -m benchmarks.memorization

Each learner is fitted to two independent samples. The true excess recovery is how many more outcomes of a
sample its own model recovers than the other sample's model does. The rule estimates that from one sample.
"""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

from superlearner_core import analyze
from superlearner_core.evaluation.memorization import (
    MAX_EXCESS_RECOVERY,
    compute_excess_recovery,
    estimate_excess_recovery,
)

LEARNERS = {
    "lasso": "lasso",
    "boosting, depth 2": "boosting:trees=100,shrinkage=0.04,depth=2",
    "boosting, depth 3": "boosting:trees=300,shrinkage=0.03,depth=3,min_leaf=5",
    "forest, leaves of 30": "forest:trees=60,min_leaf=30",
    "forest, leaves of 5": "forest:trees=60,min_leaf=5",
    "forest, leaves of 1": "forest:trees=60,min_leaf=1",
}
ROW_COUNTS, SIGNALS, OUTCOMES = (100, 300, 1_500), (0.0, 1.0, 2.5), ("common", "rare", "number")
PREDICTOR_COUNT = 6


def simulate_table(row_count: int, signal: float, outcome: str, random: np.random.Generator) -> pd.DataFrame:
    x = random.normal(size=(row_count, PREDICTOR_COUNT))
    score = signal * (0.8 * x[:, 0] - 0.6 * x[:, 1])
    if outcome == "number":
        y = score + random.normal(size=row_count)
    else:
        y = (random.random(row_count) < expit(score - 2 * (outcome == "rare"))).astype(int)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def measure_fits() -> Iterator[tuple[str, int, float, float]]:
    random = np.random.default_rng(0)
    for row_count, signal, outcome in itertools.product(ROW_COUNTS, SIGNALS, OUTCOMES):
        specs = {"regression": "linear" if outcome == "number" else "logistic", **LEARNERS}
        tables = [simulate_table(row_count, signal, outcome, random) for _ in range(2)]
        pair = [analyze(table, "y", learners=list(specs.values()), folds=5, jobs=1) for table in tables]
        for own, other in (pair, pair[::-1]):
            data = own.task.data
            for label, name in zip(specs, own.learners, strict=True):
                independent = other.model.learners[name].predict(data.x)
                truth = compute_excess_recovery(data.y, own.apparent[name], independent, data.classes)
                yield label, row_count, truth, estimate_excess_recovery(own, name)


def main() -> None:
    fits = pd.DataFrame(measure_fits(), columns=["learner", "rows", "truth", "estimate"])
    fits["labelled"] = fits["estimate"] >= MAX_EXCESS_RECOVERY
    print(fits.groupby(["learner", "rows"], sort=False).mean().unstack().round(2).to_string())
    print(f"\n{len(fits)} fits; correlation of estimate and truth {fits['truth'].corr(fits['estimate']):.2f}")
    bands = pd.cut(fits["truth"], [-1, 0.05, 0.1, 0.15, 1], right=False)
    for threshold in (0.05, MAX_EXCESS_RECOVERY, 0.15):
        labelled = (fits["estimate"] >= threshold).groupby(bands).agg(["sum", "size"])
        print(f"\nLabelled at a threshold of {threshold}, by true excess recovery:\n{labelled}")


if __name__ == "__main__":
    main()
