"""Which rows every learner gets right, which every learner gets wrong, and which they dispute."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats, Ints
from superlearner_core.data.cohort import baseline_table
from superlearner_core.data.observations import Observations
from superlearner_core.data.outcome import Outcome
from superlearner_core.data.table import Column
from superlearner_core.ensemble.results import SUPER_LEARNER, Results
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.errors import calls
from superlearner_core.evaluation.refits import learners_of_kind
from superlearner_core.evaluation.related import by_reliance
from superlearner_core.evaluation.rules import Rules, tree_nodes
from superlearner_core.learners.catalogue import CATALOGUE
from superlearner_core.learners.pipeline import Recipe, fit_recipe
from superlearner_core.metrics.continuous import rmse
from superlearner_core.metrics.estimates import proportion

GROUPS = ("All right", "Disputed", "All wrong")
ALL_RIGHT, DISPUTED, ALL_WRONG = range(3)
MOST_EXAMINED, MOST_MARKS = 60, 12
_TREE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Agreement:
    """One entry for each analysed row that was held out and has a known outcome."""

    cutoff: Cutoff
    # For a continuous outcome, the largest error that counts as right.
    tolerance: float | None
    learners: list[str]
    rows: Ints
    groups: Ints
    # How many learners got the row right, averaged over the times that it was held out.
    right: Floats


def agreement(results: Results, cutoff: Cutoff, tolerance: float | None = None) -> Agreement:
    """Of a row held out several times, a learner is right or wrong if it is so more than half the time."""
    # The learner with no predictors calls everyone alike, so it would dispute a whole class.
    blind = learners_of_kind(results, "mean")
    learners = [name for name in results.learners if name not in blind] or blind
    y, counted = results.held_out.y, results.held_out.weights > 0
    if results.outcome.classes:
        tolerance, hits = None, [calls(results, name, cutoff).called == y for name in learners]
    else:
        tolerance = usual_error(results) if tolerance is None else tolerance
        hits = [np.abs(results.predictions[name] - y) <= tolerance for name in learners]
    rows, entry, times = np.unique(results.rows[counted], return_inverse=True, return_counts=True)
    right = np.array([np.bincount(entry, hit[counted]) / times for hit in hits])
    groups = np.select(
        [(right > 0.5).all(axis=0), (right < 0.5).all(axis=0)], [ALL_RIGHT, ALL_WRONG], DISPUTED
    )
    return Agreement(cutoff, tolerance, learners, rows, groups, right.sum(axis=0))


def usual_error(results: Results) -> float:
    """The Super Learner's held-out RMSE, to two digits."""
    return float(f"{rmse(results.held_out, results.predictions[SUPER_LEARNER]).value:.2g}")


def agreement_table(results: Results, found: Agreement) -> pd.DataFrame:
    """Each group's `rows`, its weighted `share`, and its rows in each true class (`class_0`, ...)."""
    data, group_of = results.task.data, np.full(len(results.task.data), -1)
    group_of[found.rows] = found.groups
    lines = []
    for code, label in enumerate(GROUPS):
        rows = found.rows[found.groups == code]
        share = proportion(results.held_out, group_of[results.rows] == code)
        by_class = {f"class_{c}": int((data.y[rows] == c).sum()) for c in range(data.classes)}
        lines.append({"group": label, "rows": len(rows), "share": share} | by_class)
    return pd.DataFrame(lines)


def marks_table(results: Results, found: Agreement) -> pd.DataFrame:
    """A baseline table by group, of the predictors on which the groups differ most."""
    predictors, data = _grouped(results, found)
    present, codes = np.unique(found.groups, return_inverse=True)
    outcome = Outcome("Learners", "multiclass", tuple(GROUPS[code] for code in present))
    data = replace(data, y=codes.astype(float), classes=len(present))
    table = baseline_table(replace(results.task, outcome=outcome, predictors=predictors, data=data))
    table.columns = [str(name).removeprefix("Learners: ") for name in table.columns]
    body, difference = table.iloc[1:].drop(columns=["All", "Missing"]), table.columns[-1]
    body = body.assign(**{difference: body[difference].abs()})
    largest = (
        body.groupby("Predictor", sort=False)[difference].max().sort_values(ascending=False, kind="stable")
    )
    return pd.concat(
        [body[body["Predictor"] == name] for name in largest.index[:MOST_MARKS]], ignore_index=True
    )


def agreement_rules(results: Results, found: Agreement) -> Rules:
    """A small tree that tells the groups apart by their predictors. It describes, and is not validated."""
    predictors, data = _grouped(results, found)
    counts = (np.random.default_rng(0).permutation(len(data)) < _TREE_ROWS).astype(int)
    leaf = max(10, int(counts.sum()) // 25)
    values = {"complexity": (0.015,), "split": "gini", "depth": 3, "min_leaf": leaf}
    [tree] = fit_recipe(Recipe(CATALOGUE["tree"], "tree", tuple(values.items())), data, counts, 0).final()
    return Rules(
        tree_nodes(tree, predictors, data.x, np.eye(len(GROUPS))[found.groups], data.weights), GROUPS, True
    )


def agreement_rows(results: Results, found: Agreement) -> pd.DataFrame:
    """Patients' rows, with all the table's columns: for the user's own download, never for a report."""
    verdicts = {
        "Row of the table": results.task.rows[found.rows] + 1,
        "Agreement of the learners": np.array(GROUPS)[found.groups],
        f"Learners right, of {len(found.learners)}": found.right,
    }
    return pd.concat(
        [pd.DataFrame(verdicts), results.task.frame.iloc[found.rows].reset_index(drop=True)], axis=1
    )


def _grouped(results: Results, found: Agreement) -> tuple[tuple[Column, ...], Observations]:
    """The judged rows and the shortlisted predictors, with the group as the outcome."""
    data, rows, kept = results.task.data, found.rows, np.sort(by_reliance(results)[:MOST_EXAMINED])
    weights = np.zeros(len(data))
    np.maximum.at(weights, results.rows, results.held_out.weights)
    predictors = tuple(results.task.predictors[position] for position in kept)
    return predictors, Observations(
        x=data.x[np.ix_(rows, kept)],
        levels=data.levels[kept],
        ordered=data.ordered[kept],
        y=found.groups.astype(float),
        classes=len(GROUPS),
        weights=weights[rows],
        patients=data.patients[rows],
    )
