"""The user's choices about the table: what each column is for, and which rows count."""

import operator
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from superlearner_core.arrays import Bools
from superlearner_core.data.columns.levels import match_level
from superlearner_core.data.columns.spelling import spell
from superlearner_core.data.table import ColumnRule, Table, level_key, require_columns
from superlearner_core.errors import InputError, quoted

Kind = Literal["binary", "continuous", "multiclass", "survival"]
Comparison = Literal["=", "!=", "<", "<=", ">", ">="]

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"(.*?)\s*(<=|>=|!=|<|>|=)\s*(.+)", re.DOTALL)
_WHOLE_DAYS = re.compile(r"\d{4}(-\d\d?){0,2}")


def _texts(given: object) -> tuple[str, ...]:
    return tuple(value if isinstance(value, str) else spell(value) for value in _several(given))


def _several(given: object) -> list[Any]:
    if isinstance(given, Iterable) and not isinstance(given, str | dict | BaseModel):
        return list(given)
    return [] if given is None else [given]


# One value or several, of any type: `event=1` and `event=["II", "III"]` both work.
Texts = Annotated[tuple[str, ...], BeforeValidator(_texts)]


class Choices(BaseModel):
    """An immutable set of choices that turns into JSON and back."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class Condition(Choices):
    """A test of one column. It may be given as text: `age>=18`, `site=North|South`."""

    column: str
    comparison: Comparison
    values: Texts = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if not (match := _CONDITION.fullmatch(given.strip())):
            raise ValueError(f'"{given}" is not a condition such as age>=18 or site=North|South')
        return {"column": match[1], "comparison": match[2], "values": match[3].split("|")}

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if self.comparison in _ORDERINGS and len(self.values) > 1:
            raise ValueError(f'"{self}" has several limits, and {self.comparison} takes one')
        return self

    def __str__(self) -> str:
        return f"{self.column} {self.comparison} {' or '.join(self.values)}"

    def holds(self, table: Table) -> Bools:
        """Which rows pass. A row with no value in the column never does."""
        require_columns(table, [self.column])
        cells = table.frame[self.column]
        if self.comparison in _ORDERINGS:
            return np.asarray(self._compare(table))
        found = cells.isin(matching_levels(table, self.column, self.values)).to_numpy()
        return found if self.comparison == "=" else ~found & cells.notna().to_numpy()

    def _compare(self, table: Table) -> Any:
        compare, column, limit = _ORDERINGS[self.comparison], table.columns[self.column], self.values[0]
        if column.ordered:
            return compare(table.frame[self.column], matching_levels(table, self.column, [limit])[0])
        dated = column.type == "date"
        try:
            bound = pd.to_datetime(limit, format="ISO8601").tz_localize(None) if dated else float(limit)
            if dated and self.comparison in ("<=", ">") and _WHOLE_DAYS.fullmatch(limit):
                bound = pd.Period(limit).end_time  # "Up to 31 December" takes in that afternoon.
        except ValueError:
            expected = "a date such as 2020-12-31" if dated else "a number"
            raise InputError(f'"{self.column}" can be compared with {expected}, not "{limit}".') from None
        return compare(table.frame[self.column] if dated else table.numbers(self.column), bound)


class Roles(Choices):
    """What is predicted, from what, in which rows. docs/settings.md explains each field."""

    outcome: str
    kind: Kind | None = None
    event: Texts = ()
    cut: str | None = Field(None, pattern=r"^\s*(<|>)=?\s*[^|\s][^|]*$")
    competing: Texts = ()
    censored: Texts = ()
    time: str | None = None
    horizon: float | None = Field(None, gt=0)
    predictors: Texts | None = None
    exclude: Texts = ()
    categorical: Texts = ()
    columns: dict[str, ColumnRule] = {}
    group: str | None = None
    weights: str | None = None
    fold_column: str | None = None
    where: Annotated[tuple[Condition, ...], BeforeValidator(_several)] = ()
    complete_cases: bool = False
    drop_duplicates: bool = False
    accept: Texts = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.event and self.cut:
            raise ValueError("give the event as levels or as a cut, not both")
        if (self.time is None) != (self.horizon is None) or (self.kind == "survival" and not self.time):
            raise ValueError("an event by a set time needs both a follow-up time column and a horizon")
        if (self.competing or self.censored) and not self.time:
            raise ValueError("competing and censored values need a follow-up time column and a horizon")
        if self.kind in ("continuous", "multiclass") and (self.event or self.cut or self.time):
            raise ValueError(f"a {self.kind} outcome takes no event, cut or follow-up time")
        return self

    def reserved(self) -> dict[str, str]:
        """The columns that have a role other than predictor, each with that role."""
        roles = {
            "the fold column": self.fold_column,
            "the patient ID": self.group,
            "the weights": self.weights,
            "the follow-up time": self.time,
            "the outcome": self.outcome,
        }
        return {name: role for role, name in roles.items() if name is not None}

    def typed(self, table: Table) -> Table:
        """The table with the user's column rules in force, on top of any that it already has."""
        require_columns(table, [*self.columns, *self.categorical])
        rules = {name: column.rule for name, column in table.columns.items()} | self.columns
        table = table.with_rules(rules)
        for name in [*self.categorical, *([self.outcome] if self.kind == "multiclass" else [])]:
            require_columns(table, [name])
            if table.columns[name].type not in ("binary", "categorical"):
                rules[name] = rules[name].model_copy(update={"type": "categorical"})
        return table.with_rules(rules)


def matching_levels(table: Table, name: str, wanted: Iterable[str]) -> list[Any]:
    """The column's own spelling of each wanted value."""
    wanted = list(wanted)
    if len(values := select_values(table, name, wanted)) < len(wanted):
        absent = [text for text in wanted if not select_values(table, name, [text])]
        present = table.frame[name].dropna().drop_duplicates().sort_values()
        raise InputError(f'"{name}" has no value {quoted(absent)}. It has {quoted(present)}.')
    return values


def select_values(table: Table, name: str, requested: Iterable[str]) -> list[Any]:
    """The values of column `name` that the texts `requested` spell. A text that spells none is skipped."""
    column, present = table.columns[name], set(table.frame[name].dropna().unique())
    if column.levels:
        return [level for text in requested if (level := match_level(column, text)) in present]
    spellings = {level_key(value): value for value in present}
    return [spellings[level_key(text)] for text in requested if level_key(text) in spellings]
