"""Performance by subgroup in the report and the workbook, with small groups pooled."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from superlearner_core.ensemble.results import SUPER_LEARNER, Results
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import quoted
from superlearner_core.evaluation.small_groups import FEWEST_SHOWN, are_few
from superlearner_core.evaluation.subgroups import assign_groups, subgroup_columns
from superlearner_core.reporting.figures.quality import subgroup_figures
from superlearner_core.reporting.quality import subgroup_sentence, subgroup_sheet
from superlearner_core.reporting.report.parts import Part, Picture

# By column, the number of quantile groups into which it is cut if it holds numbers or dates.
type Subgroups = Mapping[str, int]

DEFAULT_QUANTILE_COUNT = 4
_DEMOGRAPHIC_NAME = re.compile(
    r"(?<![a-z])(age|sex|gender|male|female|race|ethnic\w*)(?![a-z])", re.IGNORECASE
)
_MAX_DEFAULT_COLUMNS = 4


def list_reportable_columns(results: Results) -> list[str]:
    """The columns that can define subgroups in a shared file: no ID and no free text."""
    task = results.task
    return [
        name
        for name in subgroup_columns(results)
        if name != task.roles.group and task.table.columns[name].type not in ("id", "text")
    ]


def select_default_columns(results: Results) -> list[str]:
    """The columns named for age, sex or ethnicity; without any, the first predictor, categories first."""
    names = list_reportable_columns(results)
    demographic = [name for name in names if _DEMOGRAPHIC_NAME.search(name)]
    return demographic[:_MAX_DEFAULT_COLUMNS] or [name for name in names if name in results.task.names][:1]


def build_subgroup_parts(results: Results, subgroups: Subgroups, cutoff: Cutoff) -> Iterator[Part]:
    for column, quantile_count in subgroups.items():
        groups, is_pooled = _pool_small_groups(results, column, quantile_count)
        table = results.task.table
        frame = table.frame.copy(deep=False)
        frame[column] = groups
        pooled = replace(results, task=replace(results.task, table=replace(table, frame=frame)))
        yield subgroup_sentence(pooled, SUPER_LEARNER, column)
        if groups.nunique() < 2:
            continue
        title, figure = next(iter(subgroup_figures(pooled, SUPER_LEARNER, column).items()))
        yield Picture(f"By {column}: {title}", figure)
        sheet = subgroup_sheet(pooled, SUPER_LEARNER, column, cutoff)
        note = f" Groups with fewer than {FEWEST_SHOWN} tested patients are pooled." * is_pooled
        yield replace(sheet, note=sheet.note + note)


def describe_subgroup_methods(subgroups: Subgroups) -> str:
    return (
        f"Performance was also estimated within subgroups by {quoted(subgroups, len(subgroups))}, from the "
        "same held-out predictions. Numbers and dates were cut at quantiles. No model was refitted for a "
        "subgroup, and the intervals are not adjusted for multiple comparisons."
    )


def _pool_small_groups(results: Results, column: str, quantile_count: int) -> tuple[pd.Series, bool]:
    """Each analysed row's group, indexed as the table is, and whether any groups were pooled.

    A pool that is itself too small takes in the smallest other group. Leaving it out would not do, since
    its outcomes would follow from the total by subtraction.
    """
    task = results.task
    cells = task.table.frame[column].iloc[task.rows]
    labels, codes = assign_groups(cells, task.data.patients, quantile_count)
    if cells.dtype.kind in "fM":
        labels = _hide_extremes(labels)
    patients, tested_codes = task.data.patients[results.rows], codes[results.rows]
    sizes = pd.Series(patients).groupby(tested_codes).nunique()
    large = sizes[sizes >= FEWEST_SHOWN]
    in_pool, pool_label = ~np.isin(codes, large.index), "(small groups)"
    if are_few(patients, in_pool[results.rows]) and len(large):
        smallest = int(large.idxmin())
        in_pool, pool_label = in_pool | (codes == smallest), f"{labels[smallest]} or a small group"
    names = np.array([*labels, pool_label], object)[np.where(in_pool, len(labels), codes)]
    groups = pd.Categorical(names, list(dict.fromkeys([*labels, pool_label])))
    return pd.Series(groups, cells.index), bool(in_pool[results.rows].any())


def _hide_extremes(labels: list[str]) -> list[str]:
    """The lowest and highest value are each one patient's. `labels` are ranges, then that for missing."""
    *ranges, missing = labels
    if len(ranges) < 2:
        return ["(recorded)"] * len(ranges) + [missing]
    upper_bounds = [label.split(" to ")[-1] for label in ranges]
    if " to " in ranges[0]:
        ranges[0] = f"up to {upper_bounds[0]}"
    if " to " in ranges[-1]:
        ranges[-1] = f"over {upper_bounds[-2]}"
    return [*ranges, missing]
