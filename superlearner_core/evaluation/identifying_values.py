"""Values that may identify a patient: those of an ID or free text, and any that few patients hold."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from superlearner_core.data.columns.missing import means_no_answer
from superlearner_core.data.roles import Condition
from superlearner_core.data.table import level_key
from superlearner_core.data.task import Task
from superlearner_core.ensemble.results import Results
from superlearner_core.errors import quoted
from superlearner_core.learners.encoding import RARE


def count_patients_with(task: Task, name: str, value: str) -> int:
    """The patients of the whole table, analysed or not, who have `value` in the column `name`."""
    table, key = task.table, level_key(value)
    # A value that was marked as missing remains only among the raw cells.
    for cells in (table.frame[name], table.raw[name].astype("str")):
        codes, distinct = pd.factorize(cells)
        holds = np.isin(codes, np.flatnonzero([level_key(cell) == key for cell in distinct]))
        if holds.any():
            return int(
                table.frame[task.roles.group][holds].nunique(False) if task.roles.group else holds.sum()
            )
    return 0


def is_identifying(task: Task, name: str, value: str) -> bool:
    patient_count = count_patients_with(task, name, value)
    return patient_count > 0 and (patient_count < RARE or is_identifier_column(task, name))


def is_identifier_column(task: Task, name: str) -> bool:
    return name == task.roles.group or task.table.columns[name].type in ("id", "text")


def is_identifying_rule_value(task: Task, rule: Condition, value: str) -> bool:
    """A limit on a number or date, as in age >= 18, is no patient's value, however few lie exactly on it."""
    if is_identifier_column(task, rule.column):
        return True
    is_limit = rule.comparison not in ("=", "!=") and not task.table.columns[rule.column].ordered
    return not is_limit and is_identifying(task, rule.column, value)


def is_missing_code(value: str) -> bool:
    """Whether `value` is a code such as -9 or "refused", which says nothing about a patient."""
    return is_plain_number(value) or (means_no_answer(value) and " " not in value)


def is_plain_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d+([.,]\d+)?", text))


def find_rare_values(task: Task, name: str) -> list[str]:
    """The levels of the column `name` that fewer than `RARE` of the analysed patients hold."""
    cells = task.table.frame[name].iloc[task.rows]
    counts = pd.Series(task.data.patients, cells.index).groupby(cells).nunique()
    return [level for level in task.table.columns[name].levels if counts.get(level, 0) < RARE]


def list_identifying_corrections(task: Task) -> Iterator[tuple[str, str]]:
    """The identifying values in the user's column rules, each after its column's name."""
    for name, column in task.table.columns.items():
        missing = [
            v for v in column.rule.missing if is_identifier_column(task, name) or not is_missing_code(v)
        ]
        values = (*missing, *(column.rule.order or ()))
        yield from ((name, value) for value in values if is_identifying(task, name, value))


def explain_settings_disclosure(results: Results) -> str:
    """Why the run's settings file and script are patient data, as a sentence; empty if they are not."""
    task, settings = results.task, results.settings
    rules = list(settings.where)
    if settings.fold_column and settings.test_values:
        rules.append(Condition(column=settings.fold_column, comparison="=", values=settings.test_values))
    if settings.fold_column and settings.test_from:
        rules.append(Condition(column=settings.fold_column, comparison=">=", values=(settings.test_from,)))
    if statuses := (*settings.event, *settings.competing, *settings.censored):
        rules.append(Condition(column=settings.outcome, comparison="=", values=statuses))
    names = [
        rule.column for rule in rules if any(is_identifying_rule_value(task, rule, v) for v in rule.values)
    ]
    names += [name for name, _ in list_identifying_corrections(task)]
    if not names:
        return ""
    return f"It quotes a value of {quoted(dict.fromkeys(names))} that may identify a patient."
