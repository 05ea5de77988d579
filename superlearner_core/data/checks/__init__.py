"""Checks before fitting, for the mistakes that spoil a study unseen. docs/checks.md gives the rules."""

import shlex
from collections.abc import Iterable, Iterator
from itertools import groupby
from weakref import WeakKeyDictionary

from superlearner_core.data.checks.coding import find_ambiguous_codings
from superlearner_core.data.checks.correlation import correlated_predictors
from superlearner_core.data.checks.duplicates import duplicated_rows
from superlearner_core.data.checks.empty_predictors import check_empty_predictors
from superlearner_core.data.checks.fillers import missing_codes, spikes
from superlearner_core.data.checks.findings import Finding, Level, Remedy, leave_out
from superlearner_core.data.checks.leaks import leaks
from superlearner_core.data.checks.outdated_run import check_outdated_run
from superlearner_core.data.checks.repeats import repeated_ids
from superlearner_core.data.checks.short_follow_up import check_follow_up_support
from superlearner_core.data.checks.size import too_few
from superlearner_core.data.task import Task
from superlearner_core.errors import InputError, quoted

__all__ = ["Finding", "Remedy", "require_answers", "run_checks"]

MOST_OF_A_KIND = 6
_CHECKS = (
    check_outdated_run,
    check_empty_predictors,
    leaks,
    repeated_ids,
    duplicated_rows,
    missing_codes,
    find_ambiguous_codings,
    spikes,
    check_follow_up_support,
    too_few,
    correlated_predictors,
)
_LEVELS = ("stop", "warn", "note")
# The run, its page and its report all ask. A task's findings are dropped with the task.
_found = WeakKeyDictionary[Task, list[Finding]]()


def run_checks(task: Task) -> list[Finding]:
    """Stops first, then warnings, then notes. Past a few of one kind, the rest share one finding."""
    if task not in _found:
        kinds = (alike for check in _CHECKS for _, alike in groupby(sorted(check(task), key=_kind), _kind))
        _found[task] = [finding for alike in kinds for finding in _capped(task, list(alike))]
    return sorted(_found[task], key=lambda finding: _LEVELS.index(finding.level))


def require_answers(findings: Iterable[Finding]) -> None:
    """Raise InputError if a stop is unanswered, with the flags that answer each."""
    lines = []
    for finding in findings:
        if finding.blocks:
            name = shlex.quote(finding.column or "")
            flags = [
                remedy.flags or " ".join(f"--{field} {name}" for field in remedy.changes)
                for remedy in finding.remedies
            ]
            lines.append(finding.message + f" Answer with {' or '.join(flags)}." * bool(flags))
    if lines:
        raise InputError("\n".join(lines))


def _kind(finding: Finding) -> tuple[str, str, bool]:
    # Answered stops are capped apart, so that they can never hide an unanswered one.
    return finding.check, finding.level, finding.answered


def _capped(task: Task, alike: list[Finding]) -> Iterator[Finding]:
    if len(alike) <= MOST_OF_A_KIND:
        yield from alike
        return
    shown, rest = alike[: MOST_OF_A_KIND - 1], alike[MOST_OF_A_KIND - 1 :]
    yield from shown
    names = [finding.column for finding in rest if finding.column]
    message = f"{rest[0].topic}: the same holds for {quoted(names, 4)}."
    level: Level = "note" if rest[0].level == "note" or rest[0].answered else "warn"
    yield Finding(rest[0].check, level, None, message, _for_all(task, rest, names))


def _for_all(task: Task, findings: list[Finding], names: list[str]) -> tuple[Remedy, ...]:
    """The findings' own remedies in one click."""
    first = findings[0].remedies[:1]
    if not first or "group" in first[0].changes:
        return ()
    if "exclude" in first[0].changes:
        return leave_out(task, *names)
    rules = {
        name: one.remedies[0].changes["columns"][name] for name, one in zip(names, findings, strict=True)
    }
    return (Remedy(first[0].label, {"columns": task.roles.columns | rules}),)
