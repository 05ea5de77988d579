"""Makes the example files of the present format, from simulated data: python -m tests.saving.make_examples

The files of a released format are never made again. They stand for what users have saved.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from superlearner_core import analyze, read_table
from superlearner_core.data.table import as_table
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.patients import portable_model
from superlearner_core.evaluation.sweeps import sweep
from superlearner_core.evaluation.validation_answers import ValidationAnswers
from superlearner_core.learners.catalogue import CATALOGUE
from superlearner_core.saving.archive import VERSION
from superlearner_core.saving.models import model_bytes
from superlearner_core.saving.projects import ExternalData
from superlearner_ui.jobs import Job
from superlearner_ui.panels.patients import Desk
from superlearner_ui.project import project_bytes
from superlearner_ui.run import SWEEP_JOB
from superlearner_ui.workspace import Workspace
from tests import simulated

EXAMPLES = Path(__file__).with_name("examples")
TARGETS = ("binary", "multiclass", "continuous")
_SMALL = {"trees": 10, "rounds": 5, "bags": 10, "iterations": 10, "units": 2, "k": 5}


def mixed_table(kind, rows=90, seed=0):
    """Numbers with gaps, a category with rare levels, and a date."""
    frame, roles = simulated.of_kind(kind, rows=rows, predictors=2, seed=seed)
    frame = frame.round(3)
    frame.loc[::6, "x2"] = np.nan
    frame["site"] = np.resize(["North", "South", "East"], rows)
    frame.loc[:15, "site"] = np.resize(["Isle", "Moor", "Fen", "Cape"], 16)
    frame["seen"] = pd.date_range("2020-01-01", periods=rows, freq="5D").strftime("%Y-%m-%d")
    return frame, roles | {"predictors": ["x1", "x2", "site", "seen"]}


def every_learner(target):
    """A run with all the learners that suit the outcome, each kept small."""
    specs = []
    for name, learner in CATALOGUE.items():
        if target in learner.targets:
            small = [f"{p.name}={_SMALL[p.name]}" for p in learner.parameters if p.name in _SMALL]
            specs.append(f"{name}:{','.join(small)}")
    frame, roles = mixed_table(target)
    return analyze(frame, **roles, learners=specs, scheme="split", test_fraction=0.1, folds=3)


def with_equal_weights(analysis):
    """So that every learner is saved, and counts in the prediction."""
    weights = np.full(len(analysis.weights), 1 / len(analysis.weights))
    return replace(analysis, model=replace(analysis.model, weights=weights))


def new_patients():
    return mixed_table("binary", rows=24, seed=1)[0][["seen", "site", "x2", "x1"]].iloc[12:20]


def opinions(portable, patients):
    """The Super Learner's predictions and each learner's, as lists."""
    x, _ = portable.read(as_table(patients))
    learners = {name: learner.predict(x).tolist() for name, learner in portable.model.learners.items()}
    return learners | {"super_learner": portable.model.predict_matrix(x).tolist()}


def example_workspace():
    """Two runs on one file, with a column rule, a filter, tuning, censoring and an unfitted change."""
    frame, roles = mixed_table("survival")
    work = Workspace()
    table = read_table(frame.to_csv(index=False, sep=";", decimal=",").encode(), name="simulated.csv")
    work.open(table, {}, "Simulated data.")
    work.choose(**roles | {"event": ("1",)}, folds=3, where=("x1>-2.5",), cutoff=Cutoff(value=0.4))
    work.set_rule("x1", missing=("-9",))
    for name, learners in (("First", ("logistic",)), ("", ("lasso", "forest:trees=10"))):
        work.choose(learners=learners)
        work.choices = {field: getattr(work.settings, field) for field in work.choices}
        work.add_run(analyze(work.typed, **work.choices), dict(work.choices), name)
    work.pin(work.runs[0])
    work.view["cutoff"] = Cutoff(rule="youden")
    work.choose(seed=7)
    return work


def add_follow_on_work(work):
    """What a user does after fitting: a sweep, hand weights, a second file and new patients."""
    run, desk = work.run, Desk()
    run.swept, run.hand_weights = ("forest:trees=10", "mtry", (1, 2)), {"lasso": 0.25}
    run.jobs[SWEEP_JOB] = Job(lambda _: sweep(run.analysis, run.analysis.engine, *run.swept))
    run.jobs[SWEEP_JOB].wait()
    run.external = ExternalData(as_table(mixed_table("survival", seed=2)[0]), ValidationAnswers())
    desk.inbox.open(as_table(new_patients()), {})
    work.view |= {"cost_ratio": 7.0, "patients": desk}


def main(folder):
    folder.mkdir(parents=True)
    patients, recorded = new_patients(), {}
    patients.to_csv(folder / "patients.csv", index=False)
    for target in TARGETS:
        analysis = with_equal_weights(every_learner(target))
        (folder / f"{target}.slm").write_bytes(model_bytes(analysis, Cutoff(value=0.3), True))
        recorded[f"{target}.slm"] = opinions(portable_model(analysis, Cutoff(value=0.3)), patients)
    work = example_workspace()
    add_follow_on_work(work)
    (folder / "project.slp").write_bytes(project_bytes(work))
    recorded["project.slp"] = {
        run.name: {
            "new": opinions(portable_model(run.analysis, work.cutoff), patients),
            "held_out": run.analysis.predictions["super_learner"].tolist(),
        }
        for run in work.runs
    }
    (folder / "predictions.json").write_text(json.dumps(recorded) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else EXAMPLES / f"format-{VERSION}")
