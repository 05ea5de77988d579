"""What is known about a column: the user's rule, and the record of what was done and why."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

ColumnType = Literal["numeric", "binary", "categorical", "date", "id", "text"]
Subtype = Literal["code", "checkbox", "ambiguous_coding", "number_pair", "personal"]
SentinelLimits = tuple[float | None, float | None]
DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ColumnRule(Record):
    """The user's corrections to one column. The default rule corrects nothing."""

    type: ColumnType | None = None
    order: tuple[str, ...] | None = None
    """The levels from lowest to highest. An empty order says that they have none."""
    missing: tuple[str, ...] = ()
    """Further values that mean missing, such as "-9"."""
    blank_is_zero: bool = False
    verbatim: bool = False
    """Whether to infer no missing-value code and no checkbox: 9 stays 9, and a blank stays missing."""
    yes_code: Literal["1", "2"] | None = None
    """Which of the codes 1 and 2 means yes. The other means no."""


NO_RULE = ColumnRule()


class Column(Record):
    """How a column was typed: enough to explain it, and to read new patients in the same way."""

    name: str
    type: ColumnType
    label: str | None = None
    """The variable label of an SPSS, Stata or SAS file."""
    levels: tuple[str, ...] = ()
    ordered: bool = False
    rule: ColumnRule = NO_RULE
    unit: str = ""
    """The unit that was written in the cells, such as "kg" or "%"."""
    codes: dict[str, str] = {}
    """The level that each code stands for, where the file has value labels."""
    missing_codes: tuple[str, ...] = ()
    """The codes that the file declares or labels as missing, and those that its values show to be."""
    subtype: Subtype | None = None
    """What the cells hold, where that changes how they are read. docs/columns.md explains each."""
    sentinel_limits: SentinelLimits | None = None
    """For a numeric column, the nearest missing-value code below and above its values, such as -1 and 777."""

    missing: int = 0
    notes: tuple[str, ...] = ()
    suspected_codes: dict[str, int] = {}
    """Values such as -9 that look like codes for missing, with their counts. They are still in the data."""

    def without_findings(self) -> Self:
        """The column for a saved model: how to read it, with no count or cell of this file but its levels."""
        return self.model_copy(update={"missing": 0, "notes": (), "suspected_codes": {}})


class Mismatch(Record):
    """Cells of new patients that do not fit the column that a model was trained on."""

    column: str
    count: int
    message: str
    suspected_codes: tuple[str, ...] = ()
    """Values such as 999, far outside the training column, that may mean missing. They stay values."""


@dataclass(frozen=True)
class Labels:
    """What an SPSS, Stata or SAS file says about a column. Codes are spelt as `spell` spells them."""

    label: str | None = None
    values: Mapping[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    ordinal: bool = False


@dataclass(frozen=True)
class Notation:
    """How a table writes numbers and dates, for the cells that could be read in two ways. None is unknown."""

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    trust_points: bool = True
    """Whether 1.234 is a decimal when nothing says otherwise. Between semicolons it may well be 1234."""

    @property
    def points_are_decimal(self) -> bool:
        return self.decimal == "." or (self.decimal is None and self.trust_points)


@dataclass
class Typed:
    """A column's values once typed, and what goes on its record."""

    type: ColumnType
    values: Any
    """An array with an entry for each row."""
    notes: list[str] = field(default_factory=list)
    record: dict[str, Any] = field(default_factory=dict)
    """Further fields of the Column."""
