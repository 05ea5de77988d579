"""How a model does within the groups that a column of the table marks out."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.data.table import require_columns
from superlearner_core.ensemble.results import Results
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import InputError
from superlearner_core.evaluation.errors import calls
from superlearner_core.evaluation.performance import losses
from superlearner_core.evaluation.small_groups import FEWEST_SHOWN
from superlearner_core.metrics import calibration, classes, continuous
from superlearner_core.metrics.estimates import Estimate, HeldOut, loss_over_folds, proportion
from superlearner_core.metrics.roc import auc_estimate
from superlearner_core.metrics.two_by_two import NO_EVENTS, ONLY_EVENTS

MOST_GROUPS = 20
# The patients that a group needs for any figure, and that each of its outcomes needs for an AUC's interval.
FEWEST_IN_GROUP, FEWEST_PER_OUTCOME = 10, 5
TOO_SMALL = f"A group needs {FEWEST_IN_GROUP} tested patients with a known outcome for its figures."
RARE_OUTCOME = f"An AUC's interval needs {FEWEST_PER_OUTCOME} patients with each outcome that the group has."
SPARSE_SITES = "An AUC ranks patients within each site or fold, and this group has too few in each."
NOT_FOLLOWED = "Nobody in this group was followed to the horizon."


def subgroup_columns(results: Results) -> list[str]:
    """Every column but those that make the outcome. Columns with levels come first."""
    roles, columns = results.task.roles, results.task.table.columns
    names = [name for name in columns if name not in (roles.outcome, roles.time)]
    return sorted(names, key=lambda name: not columns[name].levels)


def subgroup_table(
    results: Results, name: str, column: str, cutoff: Cutoff | None = None, parts: int = 4
) -> pd.DataFrame:
    """A row for all the tested rows, then one for each group. Numbers and dates are cut into `parts`.

    All meet one cut-off, by default the run's. `pooled` marks an AUC that ranks across folds.
    """
    require_columns(results.task.table, [column])
    if column not in subgroup_columns(results):
        raise InputError(f'"{column}" defines the outcome, so it cannot mark out subgroups. Choose another.')
    cells = results.task.table.frame[column].iloc[results.task.rows]
    labels, codes = assign_groups(cells, results.task.data.patients, parts)
    codes, predicted, loss = codes[results.rows], results.predictions[name], losses(results, name)
    cutoff = cutoff or results.settings.chosen_cutoff
    called = calls(results, name, cutoff).called if results.outcome.classes else np.zeros(len(codes), int)
    groups = [("All", codes >= 0), *((labels[code], codes == code) for code in np.unique(codes))]
    # Folds from a column may differ in prevalence, which an AUC pooled over them would reward.
    has_site_folds = bool(
        results.outcome.classes
        and results.settings.fold_column
        and not classes.is_auc_pooled(results.held_out)
    )
    table = []
    for label, inside in groups:
        held_out, rows = held_out_among(results, inside), np.unique(results.rows[inside])
        patients = len(np.unique(held_out.patients))
        row: dict[str, Any] = {"group": label, "rows": len(rows)}
        if results.task.roles.group:
            row["patients"] = patients
        figures = {"risk": loss_over_folds(held_out, loss[inside]).mean}
        figures |= _figures(results, held_out, predicted[inside], called[inside])
        is_pooled = (
            "auc" in figures and classes.is_auc_pooled(held_out) and not np.isnan(figures["auc"].value)
        )
        if is_pooled and has_site_folds:
            figures["auc"], is_pooled = Estimate.undefined(SPARSE_SITES), False
        figures = _supported(held_out, figures)
        if results.outcome.has_event:
            row["events"] = int(results.task.data.y[rows].sum()) if patients >= FEWEST_SHOWN else pd.NA
        if "auc" in figures:
            row["pooled"] = is_pooled and not np.isnan(figures["auc"].value)
        table.append(row | figures)
    frame = pd.DataFrame(table)
    return frame.astype({"events": "Int64"}) if results.outcome.has_event else frame


def held_out_among(results: Results, inside: Bools) -> HeldOut:
    """Some of the entries. Their censoring is estimated afresh, since sites and years differ in follow-up."""
    held_out, data, rows = results.held_out.subset(inside), results.task.data, results.rows[inside]
    if data.follow_up is None or inside.all():
        return held_out
    weights = data.weights_in(np.bincount(rows, minlength=len(data)) > 0)
    return replace(held_out, weights=weights[rows] * data.reach_horizon(rows))


def _supported(held_out: HeldOut, figures: dict[str, Estimate]) -> dict[str, Estimate]:
    """Intervals rest on large samples. A few patients who happen to be alike would get a narrow one."""
    if not held_out.weights.any():
        return dict.fromkeys(figures, Estimate.undefined(NOT_FOLLOWED))
    if held_out.count_patients() < FEWEST_IN_GROUP:
        return dict.fromkeys(figures, Estimate.undefined(TOO_SMALL))
    if "auc" in figures and not np.isnan(figures["auc"].value):
        outcomes = np.unique(held_out.y[held_out.weights > 0])
        if min(held_out.count_patients(held_out.y == code) for code in outcomes) < FEWEST_PER_OUTCOME:
            return figures | {"auc": Estimate(figures["auc"].value, reason=RARE_OUTCOME)}
    return figures


def _figures(
    results: Results, held_out: HeldOut, predicted: Floats, called: Ints | Bools
) -> dict[str, Estimate]:
    if results.outcome.kind == "continuous":
        return {
            "rmse": continuous.rmse(held_out, predicted),
            "r_squared": continuous.r_squared(held_out, predicted),
            "mean_error": calibration.linear_calibration_intercept(held_out, predicted),
        }
    if results.outcome.kind == "multiclass":
        return {
            "auc": classes.mean_class_auc(held_out, predicted),
            "accuracy": classes.accuracy(held_out, called),
        }
    events = held_out.events
    return {
        "auc": auc_estimate(held_out, predicted),
        "observed_to_expected": calibration.observed_to_expected(held_out, predicted),
        "sensitivity": proportion(held_out, called == 1, events, if_undefined=NO_EVENTS),
        "specificity": proportion(held_out, called == 0, ~events, if_undefined=ONLY_EVENTS),
    }


def assign_groups(cells: pd.Series, patients: Ints, parts: int) -> tuple[list[str], Ints]:
    """The groups' labels, and each row's place among them. Missing values are the last group."""
    present = cells.dropna()
    if cells.dtype.kind in "fM" and len(present):
        values = present.to_numpy()
        tops = np.unique(values)
        if len(tops) > parts:
            tops = np.unique(np.quantile(values, np.arange(1, parts + 1) / parts, method="inverted_cdf"))
        places = np.searchsorted(tops, values)
        labels = [_span(present[places == place]) for place in range(len(tops))]
    else:
        sizes = pd.Series(patients, cells.index).groupby(cells, observed=True, sort=False).nunique()
        levels = sizes[sizes >= FEWEST_SHOWN].nlargest(MOST_GROUPS).index.sort_values()
        places = levels.get_indexer(present)
        places[places < 0] = len(levels)
        labels = [*map(str, levels), "(all other values)"]
    codes = np.full(len(cells), len(labels))
    codes[cells.notna().to_numpy()] = places
    return [*labels, "(missing)"], codes


def _span(values: pd.Series) -> str:
    form = "%Y-%m-%d" if values.dtype.kind == "M" else ".6g"
    return " to ".join(dict.fromkeys(format(end, form) for end in (values.min(), values.max())))
