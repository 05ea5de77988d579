"""Transfers the user's choices to another table by column name, and suspends those that do not apply.

Choices are a dictionary of fields of `Settings`, which need not be valid together.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from superlearner_core.data.roles import Condition, matching_levels
from superlearner_core.data.table import Table, level_key
from superlearner_core.errors import InputError, joined, quoted

type ChoiceMap = Mapping[str, Any]

_STATUS_SETTINGS = ("event", "competing", "censored")
# The settings of a group are meaningful only together, so they are suspended and resumed as a unit.
_OUTCOME_DEFINITION = ("outcome", "kind", "cut", *_STATUS_SETTINGS)
_OUTCOME_GROUP = (*_OUTCOME_DEFINITION, "time", "horizon")
_FOLD_GROUP = ("fold_column", "scheme", "test_values", "test_from", "folds", "repeats")
_COLUMN_LISTS = {"predictors": "Predictors", "exclude": "Columns left out", "categorical": "Categories"}
_ROLE_LABELS = {"time": "follow-up time", "group": "patient ID", "weights": "weight column"}
_MIN_SUBSET_OVERLAP = 0.8


@dataclass(frozen=True)
class TableChoices:
    """The choices for a table that is no longer open, suspended ones included."""

    table_name: str
    column_names: tuple[str, ...]
    choices: ChoiceMap

    def is_related(self, table: Table) -> bool:
        """Whether `table` shares most columns, or is a subset or superset that includes the outcome."""
        shared = set(self.column_names) & table.columns.keys()
        smaller, larger = sorted((len(self.column_names), len(table.columns)))
        return 2 * len(shared) > larger or (
            self.choices.get("outcome") in shared and len(shared) >= _MIN_SUBSET_OVERLAP * smaller
        )


@dataclass(frozen=True)
class Transfer:
    """`applied` is the part of `requested` that was valid for a table when it was opened."""

    requested: ChoiceMap = field(default_factory=dict)
    applied: ChoiceMap = field(default_factory=dict)
    # Pairs of a setting's name and a message that says what was suspended and why.
    messages: tuple[tuple[str, str], ...] = ()

    def merge_edits(self, current: ChoiceMap) -> dict[str, Any]:
        """A three-way merge: `requested`, with the user's edits from `applied` to `current`."""
        merged = {}
        for name in {**self.requested, **current}:
            requested, applied = self.requested.get(name), self.applied.get(name)
            value = current.get(name)
            if not self._is_edited(name, current):
                value = requested
            elif requested and name == "columns":
                value = _omit(requested, applied or ()) | dict(value or {})
            elif requested and name == "where":
                value = _merge_conditions(requested, applied or (), value or ())
            elif requested and name in _COLUMN_LISTS and value is not None:
                value = (*value, *(item for item in requested if item not in (*(applied or ()), *value)))
            elif name in _OUTCOME_GROUP and self._keeps_follow_up_suspended(current):
                value = requested if name in ("time", "horizon") else value
            if value is not None:
                merged[name] = value
        return merged

    def list_messages(self, current: ChoiceMap) -> list[str]:
        """The messages, except those about a role that the user has since assigned again."""
        return [
            message
            for name, message in self.messages
            if name in (*_COLUMN_LISTS, "columns", "where") or current.get(name) == self.applied.get(name)
        ]

    def _is_edited(self, name: str, current: ChoiceMap) -> bool:
        group = next((group for group in (_OUTCOME_GROUP, _FOLD_GROUP) if name in group), (name,))
        return any(current.get(member) != self.applied.get(member) for member in group)

    def _keeps_follow_up_suspended(self, current: ChoiceMap) -> bool:
        same_outcome = current.get("outcome") == self.requested.get("outcome")
        return same_outcome and current.get("kind") == "survival" and "time" not in current


def find_transfer(history: Sequence[TableChoices], table: Table) -> Transfer:
    """Transfer to `table` the choices of the latest related entry of `history`, which is oldest first."""
    related = [entry for entry in history if entry.is_related(table)]
    if not related:
        if not history or not history[-1].choices:
            return Transfer()
        message = (
            f"This table shares few columns with {history[-1].table_name}, so none of the corrections, "
            "roles and restrictions of that table apply."
        )
        return Transfer(messages=(("outcome", message),))
    transfer = transfer_choices(related[-1].choices, table)
    same_columns = [entry for entry in related if set(entry.column_names) == table.columns.keys()]
    if "outcome" in transfer.applied or not same_columns:
        return transfer
    # Each sheet of a workbook can have an outcome of its own.
    own_outcome = {name: value for name, value in same_columns[-1].choices.items() if name in _OUTCOME_GROUP}
    fallback = transfer_choices(_omit(transfer.requested, _OUTCOME_GROUP) | own_outcome, table)
    if "outcome" not in fallback.applied:
        return transfer
    message = f'The outcome is "{own_outcome["outcome"]}" again, as it last was for these columns.'
    return Transfer(fallback.requested, fallback.applied, (("outcome", message), *fallback.messages))


def transfer_choices(requested: ChoiceMap, table: Table) -> Transfer:
    """Apply to `table` each of the `requested` choices that is valid for it."""
    validator = _ChoiceValidator(requested, table)
    validator.check_column_rules()
    validator.check_outcome()
    validator.check_roles()
    validator.check_fold_column()
    validator.check_conditions()
    validator.check_column_lists()
    return Transfer(dict(requested), validator.applied, tuple(validator.messages))


class _ChoiceValidator:
    """Each check removes from `applied` what is invalid for `table`, and appends a message."""

    def __init__(self, requested: ChoiceMap, table: Table) -> None:
        self.applied, self.table = dict(requested), table
        self.messages: list[tuple[str, str]] = []

    def check_column_rules(self) -> None:
        """Runs first, since the other checks need the corrected column types."""
        if not (rules := self.applied.get("columns")):
            return
        if absent := [name for name in rules if name not in self.table.columns]:
            self.messages.append(
                ("columns", f"Corrections to {quoted(absent)} are suspended: not in this table.")
            )
        valid: dict[str, Any] = {}
        for name, rule in _omit(rules, absent).items():
            try:
                self.table = self.table.with_rules(valid | {name: rule})
                valid[name] = rule
            except InputError as error:
                self.messages.append(("columns", f'The correction to "{name}" is suspended: {error}'))
        self.applied["columns"] = valid

    def check_outcome(self) -> None:
        if (name := self.applied.get("outcome")) is None:
            return
        try:
            self._require_column(name, numeric=self.applied.get("kind") == "continuous")
            if (column_type := self.table.columns[name].type) not in ("numeric", "binary", "categorical"):
                raise InputError(f"it was read as {column_type}.")
            if cut := self.applied.get("cut"):
                Condition.model_validate(cut).model_copy(update={"column": name}).holds(self.table)
            if event := self.applied.get("event"):
                self._select_present_values(name, event)
        except InputError as error:
            # The follow-up time keeps its role, or else it would become a default predictor.
            self._suspend(_OUTCOME_DEFINITION, f'The outcome "{name}" is suspended: {error}')
            return
        for setting in _STATUS_SETTINGS:
            if absent := self._list_absent_values(name, values := self.applied.get(setting, ())):
                self.applied[setting] = tuple(value for value in values if value not in absent)
                self.messages.append((setting, f'{quoted(absent)} as {setting}: no longer in "{name}".'))

    def check_roles(self) -> None:
        for role, label in _ROLE_LABELS.items():
            if (name := self.applied.get(role)) is None:
                continue
            try:
                self._require_column(name, numeric=role != "group")
            except InputError as error:
                self._suspend(
                    (role, "horizon") if role == "time" else (role,),
                    f'The {label} "{name}" is suspended: {error}',
                )
                if role == "time":
                    # Fitting stays blocked, or else censored rows would count as having had no event.
                    self.applied["kind"] = "survival"

    def check_fold_column(self) -> None:
        if (name := self.applied.get("fold_column")) is None:
            return
        try:
            self._require_column(name)
            matching_levels(self.table, name, self.applied.get("test_values", ()))
        except InputError as error:
            self._suspend(_FOLD_GROUP, f'Validation by "{name}" is suspended: {error}')

    def check_conditions(self) -> None:
        if not self.applied.get("where"):
            return
        valid = []
        for given in self.applied["where"]:
            condition = Condition.model_validate(given)
            name, values = condition.column, condition.values
            try:
                self._require_column(name)
                if condition.comparison in ("=", "!="):
                    values = self._select_present_values(name, values)
                narrowed = condition.model_copy(update={"values": values})
                narrowed.holds(self.table)
            except InputError as error:
                self.messages.append(("where", f"The restriction {condition} is suspended: {error}"))
                continue
            valid.append(given if narrowed == condition else narrowed)
            if narrowed != condition:
                message = f"The restriction {condition} is now {narrowed}: its other values are absent."
                self.messages.append(("where", message))
        self.applied["where"] = tuple(valid)

    def check_column_lists(self) -> None:
        columns = self.table.columns
        reserved = {self.applied.get(role) for role in ("outcome", *_ROLE_LABELS)}
        for setting, label in _COLUMN_LISTS.items():
            if not (names := self.applied.get(setting)):
                continue
            invalid = {"not in this table": [name for name in names if name not in columns]}
            if setting == "predictors":
                present = [name for name in names if name in columns]
                invalid["read as an ID or text"] = [n for n in present if columns[n].type in ("id", "text")]
                invalid["in another role"] = [name for name in present if name in reserved]
            removed = {name for group in invalid.values() for name in group}
            if removed:
                self.applied[setting] = tuple(name for name in names if name not in removed)
                reasons = [f"{quoted(group)} ({reason})" for reason, group in invalid.items() if group]
                self.messages.append((setting, f"{label}: {joined(reasons)}."))

    def _require_column(self, name: str, numeric: bool = False) -> None:
        if name not in self.table.columns:
            raise InputError("this table has no such column.")
        if numeric:
            self.table.numbers(name)

    def _list_absent_values(self, name: str, values: Sequence[str]) -> list[str]:
        present = set(map(level_key, self.table.frame[name].dropna().unique())) if values else set()
        return [value for value in values if level_key(value) not in present]

    def _select_present_values(self, name: str, values: Sequence[str]) -> tuple[str, ...]:
        """Raises `InputError` if column `name` has none of `values`."""
        absent = self._list_absent_values(name, values)
        if len(absent) == len(values):
            raise InputError(f"the column has no value {quoted(absent)}.")
        return tuple(value for value in values if value not in absent)

    def _suspend(self, settings: Sequence[str], message: str) -> None:
        self.applied = _omit(self.applied, settings)
        self.messages.append((settings[0], message))


def _merge_conditions(
    requested: Sequence[Any], applied: Sequence[Any], current: Sequence[Any]
) -> tuple[Any, ...]:
    """A condition that was narrowed to the values present gets its other values back, unless removed."""
    narrowed = [condition for condition in applied if condition not in requested]
    removed = {(item.column, item.comparison) for item in narrowed if item not in current}
    suspended = [Condition.model_validate(item) for item in requested if item not in (*applied, *current)]
    return (
        *(condition for condition in current if condition not in narrowed),
        *(item for item in suspended if (item.column, item.comparison) not in removed),
    )


def _omit(mapping: ChoiceMap, keys: Iterable[str]) -> dict[str, Any]:
    omitted = set(keys)
    return {key: value for key, value in mapping.items() if key not in omitted}
