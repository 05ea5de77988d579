"""Who was analysed: the flow of rows, the baseline table and what is missing, each ready to show."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.data.table import Column
from superlearner_core.data.task import Task
from superlearner_core.metrics.balance import categorical_difference, mean_and_variance, numeric_difference

MOST_LEVELS = 15
_SKEWED = 1.0
_DIFFERENCE = "Standardised difference"
_NOTHING = "–"


def cohort_flow(task: Task) -> pd.DataFrame:
    """Rows read, left out and analysed, then by outcome. With a patient ID, patients are counted too.

    A patient is left out only if all their rows are, and may count under more than one outcome.
    """
    frame, group = task.table.frame, task.roles.group
    # By their IDs, since `data.patients` also joins copies.
    patients = pd.factorize(frame[group].iloc[task.rows])[0] if group else task.data.patients
    analysed = int(patients.max()) + 1
    read = frame[group].nunique() if group else None
    steps = [("Read", len(frame), read)]
    steps += [(f"Left out: {reason}", count, None) for reason, count in task.left_out]
    if read and task.left_out:
        steps.append(("Left out in all", len(frame) - len(task.rows), read - analysed))
    steps.append(("Analysed", len(task.rows), analysed))
    if task.data.classes:
        steps += [
            (label, int(rows.sum()), len(np.unique(patients[rows])))
            for label, rows in outcome_groups(task).items()
        ]
    if (follow_up := task.data.follow_up) and (rows := follow_up.competing_by_horizon).any():
        steps.append(
            ("Of those with no event, a competing event", int(rows.sum()), len(np.unique(patients[rows])))
        )
    flow = pd.DataFrame(steps, columns=["Step", "Rows", "Patients"]).astype({"Patients": "Int64"})
    return flow if group else flow.drop(columns="Patients")


def baseline_table(task: Task) -> pd.DataFrame:
    """Each predictor in all rows and by outcome; a continuous outcome is cut at its median.

    Counts are of rows. Percentages, means, quartiles and differences use the observation weights.
    Censored rows have a column of their own, and no part in the differences.
    """
    data, groups = task.data, outcome_groups(task)
    codes = np.where(data.known, np.argmax(list(groups.values()), axis=0), -1)
    shown = {"All": np.ones(len(data), bool)} | groups
    lines: list[list[object]] = [
        ["Rows", "n", *(f"{rows.sum():,}" for rows in shown.values()), None, math.nan]
    ]
    for column, cells in zip(task.predictors, data.x.T, strict=True):
        present = ~np.isnan(cells)
        samples = [(cells[rows & present], data.weights[rows & present]) for rows in shown.values()]
        compared = present & (codes >= 0)
        ends: list[object] = [
            int((~present).sum()),
            _difference(column, cells[compared], codes[compared], data.weights[compared]),
        ]
        for summary in (_levels if column.levels else _numbers)(column, samples):
            lines.append([column.name, *summary, *ends])
            ends = [None, math.nan]
    table = pd.DataFrame(lines, columns=["Predictor", "Summary", *shown, "Missing", _DIFFERENCE])
    return table.astype({"Missing": "Int64"})


def missingness(task: Task) -> pd.DataFrame:
    """The predictors with missing values among the analysed rows, most first, unweighted. May be empty."""
    absent = np.isnan(task.data.x)
    table = pd.DataFrame(
        {"Predictor": task.names, "Missing": absent.sum(axis=0), "Missing (%)": 100 * absent.mean(axis=0)}
    )
    for label, rows in outcome_groups(task).items():
        table[f"{label} (% missing)"] = 100 * absent[rows].mean(axis=0) if rows.any() else math.nan
    return table[table["Missing"] > 0].sort_values(
        "Missing", ascending=False, kind="stable", ignore_index=True
    )


def outcome_groups(task: Task) -> dict[str, Bools]:
    """The rows of each outcome, in the order of the class codes."""
    data, name = task.data, task.outcome.name
    if not data.classes:
        cut = _quantiles(data.y, data.weights)[1]
        if cut == data.y.max():
            return {f"{name} < {cut:g}": data.y < cut, f"{name} ≥ {cut:g}": data.y >= cut}
        return {f"{name} ≤ {cut:g}": data.y <= cut, f"{name} > {cut:g}": data.y > cut}
    groups = {
        f"{name}: {label}": data.known & (data.y == code) for code, label in enumerate(task.outcome.classes)
    }
    if data.follow_up:
        groups[f"Censored before {data.follow_up.horizon:g}"] = ~data.known
    return groups


def _levels(column: Column, samples: list[tuple[Floats, Floats]]) -> Iterator[list[str]]:
    size = len(column.levels)
    tallies = [
        (np.bincount(cells.astype(int), minlength=size), np.bincount(cells.astype(int), weights, size))
        for cells, weights in samples
    ]
    counts = tallies[0][0]
    common = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)] if counts.any() else np.arange(1)
    kept = MOST_LEVELS if len(common) <= MOST_LEVELS else MOST_LEVELS - 1
    lines = [(column.levels[code], [code]) for code in sorted(common[:kept])]
    if rest := list(common[kept:]):
        lines.append((f"{len(rest):,} other levels", rest))
    for label, among in lines:
        shares = [
            f"{rows[among].sum():,} ({100 * weight[among].sum() / weight.sum():.1f}%)"
            if rows.any()
            else _NOTHING
            for rows, weight in tallies
        ]
        yield [f"{label}, n (%)", *shares]


def _numbers(column: Column, samples: list[tuple[Floats, Floats]]) -> Iterator[list[str]]:
    everyone, weights = samples[0]
    mean, spread = _moments(everyone, weights)
    skewed = spread > 0 and abs(np.average(((everyone - mean) / spread) ** 3, weights=weights)) > _SKEWED
    by_median = skewed or column.type == "date"
    scale = (np.ptp(_quantiles(everyone, weights)) if skewed else 0) or spread
    decimals = max(0, 2 - math.floor(math.log10(scale) + 0.5)) if scale > 0 else 2

    def written(value: float) -> str:
        if math.isnan(value):
            return _NOTHING
        return (
            str(np.datetime64(math.floor(value), "D")) if column.type == "date" else f"{value:z,.{decimals}f}"
        )

    def summary(cells: Floats, weights: Floats) -> str:
        if not cells.size:
            return _NOTHING
        if by_median:
            return "{1} [{0}, {2}]".format(*map(written, _quantiles(cells, weights)))
        return "{} ({})".format(*map(written, _moments(cells, weights)))

    yield ["median [IQR]" if by_median else "mean (SD)", *(summary(*sample) for sample in samples)]


def _moments(cells: Floats, weights: Floats) -> tuple[float, float]:
    """The mean and standard deviation."""
    if len(cells) < 2 or cells.min() == cells.max():
        return float(cells[0]) if cells.size else math.nan, 0.0 if len(cells) > 1 else math.nan
    mean, variance = mean_and_variance(cells, weights)
    return mean, math.sqrt(variance)


def _quantiles(cells: Floats, weights: Floats) -> Floats:
    if (weights == weights[:1]).all():
        return np.quantile(cells, [0.25, 0.5, 0.75])
    return np.quantile(cells, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")


def _difference(column: Column, cells: Floats, groups: Ints, weights: Floats) -> float:
    if column.levels:
        return categorical_difference(cells.astype(int), groups, weights).value
    return numeric_difference(cells, groups, weights).value
