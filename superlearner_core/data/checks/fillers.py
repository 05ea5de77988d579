"""Values that stand in for a missing one: codes such as -9, a filled-in mean, an impossible zero."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from superlearner_core.arrays import Floats
from superlearner_core.data.checks.findings import Finding, Remedy, make_missing
from superlearner_core.data.columns.spelling import level_key, listed, spell
from superlearner_core.data.task import Task
from superlearner_core.errors import quoted

# Scales and counts with fewer values than this have peaks of their own.
MANY_VALUES = 20
SPIKE_ROWS, SPIKE_SHARE, SPIKE_RATIO = 10, 0.02, 3

type _CodesByName = dict[str, dict[str, int]]


def missing_codes(task: Task) -> Iterator[Finding]:
    """A stop for each set of columns that share a suspected code, so that one answer settles them all."""
    roles, unanswered = task.roles, {}
    for name in list_used_columns(task):
        if not (codes := _count_suspected_codes(task, name)):
            continue
        column, message = task.table.columns[name], _describe_codes({name: codes})
        remedies = make_missing(task, name, *codes)
        if column.levels and name in task.names and not column.ordered:
            # As a level of its own, the code is given no magnitude, and distorts no other level.
            yield Finding("missing_code", "warn", name, message, remedies)
        elif name in roles.accept:
            yield Finding("missing_code", "stop", name, message, remedies, answered=True)
        else:
            unanswered[name] = codes
    for codes_by_name in _group_by_shared_code(unanswered):
        remedies = _build_code_remedies(task, codes_by_name)
        yield Finding(
            "missing_code", "stop", next(iter(codes_by_name)), _describe_codes(codes_by_name), remedies
        )


def list_used_columns(task: Task) -> list[str]:
    """The columns whose values enter the results."""
    roles = task.roles
    names = [roles.outcome, roles.time, roles.weights, *(condition.column for condition in roles.where)]
    return list(dict.fromkeys(filter(None, [*names, *task.names])))


def _count_suspected_codes(task: Task, name: str) -> dict[str, int]:
    """The suspected codes in the analysed rows, except those that the user has named as values."""
    column, roles = task.table.columns[name], task.roles
    if not column.suspected_codes:
        return {}
    named = [
        value
        for condition in roles.where
        if condition.column == name and condition.comparison in ("=", "!=")
        for value in condition.values
    ]
    if name == roles.outcome:
        named += get_named_statuses(task)
    # A code that fails a condition has removed its row, as a missing value would have.
    counts = task.table.frame[name].iloc[task.rows].value_counts()
    counts = counts[counts > 0]
    if column.type == "numeric":
        counts = counts[counts.index.isin(list(map(float, column.suspected_codes)))]
    found = {level_key(value): int(count) for value, count in counts.items()}
    return {
        code: found[code] for code in column.suspected_codes if code in found.keys() - map(level_key, named)
    }


def get_named_statuses(task: Task) -> list[str]:
    """The outcome's values that the user has given a meaning."""
    return [*task.roles.event, *task.roles.competing, *task.roles.censored]


def _group_by_shared_code(codes_by_name: _CodesByName) -> list[_CodesByName]:
    groups: list[tuple[set[str], _CodesByName]] = []
    for name, codes in codes_by_name.items():
        shared, members = set(codes), dict[str, dict[str, int]]()
        for group in [group for group in groups if not group[0].isdisjoint(codes)]:
            groups.remove(group)
            shared |= group[0]
            members |= group[1]
        groups.append((shared, members | {name: codes}))
    return [members for _, members in groups]


def _describe_codes(codes_by_name: _CodesByName) -> str:
    counts = sum(map(Counter, codes_by_name.values()), Counter[str]())
    return (
        f"{quoted(codes_by_name)} may have a code for missing in {listed(counts)}. "
        "Counted as a real value, it would distort the results."
    )


def _build_code_remedies(task: Task, codes_by_name: _CodesByName) -> tuple[Remedy, ...]:
    rules = dict(task.roles.columns)
    for name, codes in codes_by_name.items():
        rules[name] = make_missing(task, name, *codes)[0].changes["columns"][name]
    pairs = [f"{name}={code}" for name, codes in codes_by_name.items() for code in codes]
    return (
        Remedy("Treat as missing", {"columns": rules}, _format_flags("--missing", pairs)),
        Remedy(
            "These are real values",
            {"accept": (*task.roles.accept, *codes_by_name)},
            _format_flags("--accept", codes_by_name),
        ),
    )


def _format_flags(flag: str, values: Iterable[str]) -> str:
    return shlex.join(part for value in values for part in (flag, value))


def spikes(task: Task) -> Iterator[Finding]:
    for column, cells in zip(task.predictors, task.data.x.T, strict=True):
        if column.type != "numeric":
            continue
        cells = cells[~np.isnan(cells)]
        values, counts = np.unique(cells, return_counts=True)
        if len(values) < MANY_VALUES:
            continue
        # The ends are left aside: a detection limit or a true zero piles up there.
        peak = 1 + int(counts[1:-1].argmax())
        enough = counts[peak] >= max(SPIKE_ROWS, SPIKE_SHARE * len(cells))
        if enough and values[peak] != 0 and counts[peak] >= SPIKE_RATIO * np.sort(counts[1:-1])[-2]:
            found, why = peak, "far more often than the values around it"
        elif values[0] == 0 and counts[0] >= 3 and _far_from_zero(cells[cells > 0]):
            found, why = 0, "far below all its other values"
        else:
            continue
        value = spell(values[found])
        if value not in column.suspected_codes:
            message = (
                f'"{column.name}" is exactly {value} in {counts[found]:,} rows, {why}. '
                "It may have been filled in where the value was missing."
            )
            yield Finding("spike", "warn", column.name, message, make_missing(task, column.name, value))


def _far_from_zero(positive: Floats) -> bool:
    lowest, lower, upper = np.quantile(positive, [0.01, 0.25, 0.75])
    return bool(lowest > upper - lower)
