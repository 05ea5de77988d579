"""What a check found, and the changes of settings that would put it right."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from superlearner_core.data.task import Task

Level = Literal["stop", "warn", "note"]

_TOPICS = {
    "empty_predictors": "Predictors with no values",
    "short_follow_up": "Follow-up that ends before the horizon",
    "outdated_run": "Saved by an earlier release",
    "leak": "May give the outcome away",
    "missingness_leak": "May give the outcome away by being missing",
    "follow_up_name": "May be known only later",
    "repeated_id": "Repeated patients",
    "duplicates": "Duplicated rows",
    "missing_code": "Codes for missing",
    "ambiguous_coding": "Codes mixed with yes and no",
    "spike": "A value that looks filled in",
    "events_per_parameter": "Too little data for the predictors",
    "sample_size": "Sample size",
    "correlation": "Strongly correlated predictors",
}
_MISLEADING = ("leak", "missingness_leak", "follow_up_name", "repeated_id", "short_follow_up", "outdated_run")


@dataclass(frozen=True)
class Remedy:
    label: str
    """Fixed words, with none of the user's."""
    changes: Mapping[str, Any]
    """For `settings.changed(**changes)`."""
    flags: str = ""
    """The same changes on the command line, shell-quoted. By default, `--FIELD COLUMN` for each field."""


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    column: str | None
    message: str
    """Plain text, which quotes the user's words."""
    remedies: tuple[Remedy, ...] = ()
    answered: bool = False
    """A stop whose column the user has accepted."""

    @property
    def topic(self) -> str:
        """A heading in fixed words."""
        return _TOPICS[self.check]

    @property
    def blocks(self) -> bool:
        """Whether nothing may be fitted until the user answers it."""
        return self.level == "stop" and not self.answered

    @property
    def flatters(self) -> bool:
        """Whether, left as it is, it could make the results mislead. It is then shown beside them."""
        return self.check in _MISLEADING


def stop(
    task: Task, check: str, name: str, message: str, remedies: tuple[Remedy, ...], or_else: str
) -> Finding:
    """A finding that must be answered: by a remedy, or by accepting the column, in the words of `or_else`."""
    answered = name in task.roles.accept
    accept = () if answered else (Remedy(or_else, {"accept": (*task.roles.accept, name)}),)
    return Finding(check, "stop", name, message, remedies + accept, answered)


def leave_out(task: Task, *names: str) -> tuple[Remedy, ...]:
    """No remedy if it would leave no predictor."""
    if len(names) >= len(task.predictors):
        return ()
    label = "Leave it out" if len(names) == 1 else "Leave them out"
    return (Remedy(label, {"exclude": (*task.roles.exclude, *names)}),)


def make_missing(task: Task, name: str, *values: str) -> tuple[Remedy, ...]:
    rule = task.table.columns[name].rule
    rule = rule.model_copy(update={"missing": (*rule.missing, *values)})
    return (Remedy("Treat as missing", {"columns": task.roles.columns | {name: rule}}),)
