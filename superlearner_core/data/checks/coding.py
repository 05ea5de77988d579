"""The codes 1 and 2 beside yes or no in one column, where either code could be the yes."""

import shlex
from collections.abc import Iterator

from superlearner_core.data.checks.fillers import get_named_statuses, list_used_columns
from superlearner_core.data.checks.findings import Finding, Remedy, stop
from superlearner_core.data.table import level_key
from superlearner_core.data.task import Task
from superlearner_core.errors import quoted


def find_ambiguous_codings(task: Task) -> Iterator[Finding]:
    for name in list_used_columns(task):
        column = task.table.columns[name]
        if column.subtype != "ambiguous_coding" or column.rule.order or _is_settled_by_event(task, name):
            continue
        message = f'"{name}" mixes codes with words: {quoted(column.levels)}. Say which code means yes.'
        remedies = tuple(
            Remedy(
                f"{yes_code} is yes, {no_code} is no",
                {
                    "columns": task.roles.columns
                    | {name: column.rule.model_copy(update={"yes_code": yes_code})}
                },
                shlex.join(["--yes-code", f"{name}={yes_code}"]),
            )
            for yes_code, no_code in (("1", "2"), ("2", "1"))
        )
        yield stop(task, "ambiguous_coding", name, message, remedies, "They are different answers")


def _is_settled_by_event(task: Task, name: str) -> bool:
    """Whether `name` is the outcome, and the user has named both a code and a word among its values."""
    is_code = {level_key(value).isdigit() for value in get_named_statuses(task)}
    return name == task.roles.outcome and len(is_code) == 2
