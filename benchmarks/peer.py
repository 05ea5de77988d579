"""Time `superlearner fit` beside R's SuperLearner on the same cores, whole process against whole process.

Run: python -m benchmarks.peer SHARED RSCRIPT [JOB:TABLE ...]

SHARED holds data/ (the tables and manifest.json) and peer/superlearner.R.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
JOBS = {
    "thesis": [
        "logistic",
        *(f"forest:trees=1000,mtry={mtry},min_leaf=1" for mtry in (3, 4)),
        *(f"boosting:trees=3000,shrinkage={rate},depth=2,subsample=0.5" for rate in (0.01, 0.001)),
    ],
    "everyday": [
        "mean",
        "logistic",
        "lasso",
        "forest:trees=500,min_leaf=1",
        "boosting:trees=300,shrinkage=0.03,depth=3,subsample=0.5",
    ],
}
USUAL = ["thesis:saheart", "everyday:saheart", "everyday:rotterdam", "everyday:mammography"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("rscript")
    parser.add_argument("jobs", nargs="*", default=USUAL)
    parser.add_argument("--stacking", action="store_true", help="also time scikit-learn's StackingClassifier")
    given = parser.parse_args()
    print(f"{'job':22}{'R, s':>8}{'ours, s':>9}{'ratio':>7}{'R, risk':>10}{'our risk':>10}")
    for pair in given.jobs:
        job, table = pair.split(":")
        theirs, their_risk = time_r(given.shared, given.rscript, job, table)
        ours, our_risk = time_ours(given.shared, job, table)
        print(
            f"{pair:22}{theirs:8.1f}{ours:9.1f}{theirs / ours:7.1f}{their_risk:10.4f}{our_risk:10.4f}",
            flush=True,
        )
    if given.stacking:
        print(
            "StackingClassifier, everyday:saheart: {:.1f} s, risk {:.4f}".format(*time_stacking(given.shared))
        )


def settings_for(shared: Path, job: str, table: str) -> dict[str, Any]:
    about = json.loads((shared / "data" / "manifest.json").read_text())[table]
    return {
        **{name: about[name] for name in ("outcome", "event", "group", "predictors")},
        "categorical": about["categorical_coded_as_numbers"],
        "fold_column": "fold",
        "metalearner": "nnls",
        "learners": JOBS[job],
    }


def time_r(shared: Path, rscript: str, job: str, table: str) -> tuple[float, float]:
    script, manifest = shared / "peer" / "superlearner.R", shared / "data" / "manifest.json"
    seconds, printed = timed([rscript, script, manifest, table, job], os.environ | ONE_THREAD)
    return seconds, json.loads(printed.strip().splitlines()[-1])["risk"]["super_learner"]


def time_ours(shared: Path, job: str, table: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "job.json")
        settings.write_text(json.dumps(settings_for(shared, job, table)))
        command = [Path(sys.executable).with_name("superlearner"), "fit", shared / "data" / f"{table}.csv"]
        seconds, _ = timed([*command, "--settings", settings, "--no-report", "--out", folder], os.environ)
        predictions = pd.read_csv(Path(folder, "predictions.csv"))
    return seconds, float(((predictions["super_learner"] - predictions["outcome"]) ** 2).mean())


def time_stacking(shared: Path) -> tuple[float, float]:
    """The nearest that scikit-learn alone comes to the everyday job: nested, then the final fit."""
    from sklearn.dummy import DummyClassifier
    from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier, StackingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    settings, frame = (
        settings_for(shared, "everyday", "saheart"),
        pd.read_csv(shared / "data" / "saheart.csv"),
    )
    x, y = (
        pd.get_dummies(frame[settings["predictors"]], drop_first=True).to_numpy(float),
        frame["chd"].to_numpy(),
    )
    penalties = {"alpha": [10 ** (-power / 2) for power in range(-6, 4)]}
    lasso = GridSearchCV(
        LogisticRegression(l1_ratio=1, solver="liblinear"), penalties, scoring="neg_brier_score", cv=10
    )
    learners = {
        "mean": DummyClassifier(),
        "logistic": make_pipeline(StandardScaler(), LogisticRegression(alpha=1e-6)),
        "lasso": make_pipeline(StandardScaler(), lasso),
        "forest": RandomForestClassifier(500),
        "boosting": GradientBoostingClassifier(n_estimators=300, learning_rate=0.03, subsample=0.5),
    }
    stack = StackingClassifier(list(learners.items()), final_estimator=LogisticRegression(), cv=10)
    started = time.perf_counter()
    predicted = cross_val_predict(
        stack, x, y, cv=PredefinedSplit(frame["fold"]), method="predict_proba", n_jobs=-1
    )
    stack.set_params(n_jobs=-1).fit(x, y)
    return time.perf_counter() - started, float(((predicted[:, 1] - y) ** 2).mean())


def timed(command: list[Any], env: Any) -> tuple[float, str]:
    started = time.perf_counter()
    printed = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - started, printed


if __name__ == "__main__":
    main()
