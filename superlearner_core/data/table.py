"""A table of typed columns, which keeps its cells as they were read so that any column can be typed again."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats
from superlearner_core.data.columns import Column, ColumnRule, ColumnType, Mismatch, level_key
from superlearner_core.data.columns.conform import conform_column, match_names
from superlearner_core.data.columns.convert import type_column
from superlearner_core.data.columns.notation import find_notation
from superlearner_core.data.columns.preparation import prepare_cells
from superlearner_core.data.columns.records import NO_RULE, Labels, Notation
from superlearner_core.data.columns.spelling import column_names, listed
from superlearner_core.errors import InputError, quoted

if TYPE_CHECKING:
    from superlearner_core.data.reading.options import Reading

__all__ = ["Column", "ColumnRule", "ColumnType", "Mismatch", "Table", "as_table", "conform", "level_key"]
_LONG = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Typed columns. Make one with `read_table` or `as_table`."""

    frame: pd.DataFrame
    """Numeric columns as floats, binary and categorical as categoricals of text, dates as datetimes."""
    columns: Mapping[str, Column]
    raw: pd.DataFrame
    """The same rows and columns before typing."""
    reading: Reading | None = None
    name: str = "table"
    labels: Mapping[str, Labels] = field(default_factory=dict)
    notation: Notation = field(default_factory=Notation)

    def __repr__(self) -> str:
        # No cells, so that a log or a traceback holds no patient.
        return f"<Table {self.name!r}: {len(self.frame):,} rows, {len(self.columns):,} columns>"

    def with_rules(self, rules: Mapping[str, ColumnRule]) -> Table:
        """The table under these rules and no others: a column that is not named loses any rule it had."""
        require_columns(self, rules)
        wanted = {name: rules.get(name, NO_RULE) for name in self.columns}
        changed = {name: rule for name, rule in wanted.items() if rule != self.columns[name].rule}
        if not changed:
            return self
        frame, columns = self.frame.copy(deep=False), dict(self.columns)
        for name, rule in changed.items():
            frame[name], columns[name] = type_column(
                name, self.raw[name], rule, self._labels(name), self.notation
            )
        return replace(self, frame=frame, columns=columns)

    def numbers(self, name: str) -> Floats:
        """A column of numbers as floats, whatever its type: weights of 1 and 2 are typed binary."""
        require_columns(self, [name])
        column = self.columns[name]
        if column.type == "numeric":
            return self.frame[name].to_numpy()
        prepared = prepare_cells(name, self.raw[name], column.rule, self._labels(name), self.notation)
        cells, numbers = prepared.labelled.cells, prepared.numbers
        values = cells.spread(numbers.settled(name), np.nan)
        if (np.isnan(values) & self.frame[name].notna().to_numpy()).any():
            words = listed(cells.tally(np.isnan(numbers.values)))
            raise InputError(f'"{name}" must hold numbers, but has words in {words}. Choose another column.')
        return values

    def describe(self) -> dict[str, Any]:
        """The number of rows and, for each column, its type, missing count, and mean or counts of levels."""
        described = []
        for name, column in self.columns.items():
            values = self.frame[name]
            entry: dict[str, Any] = {"name": name, "type": column.type, "missing": column.missing}
            if column.type == "numeric":
                entry["mean"] = float(values.mean()) if values.count() else None
            elif column.type in ("binary", "categorical"):
                entry["levels"] = {
                    level: int(count) for level, count in values.value_counts(sort=False).items()
                }
            described.append(entry)
        return {"rows": len(self.frame), "columns": described}

    def _labels(self, name: str) -> Labels:
        return self.labels.get(name, Labels())


def require_columns(table: Table, names: Iterable[str]) -> None:
    if absent := [name for name in names if name not in table.columns]:
        raise InputError(f"The table has no column {quoted(absent)}. It has {quoted(table.columns, 30)}.")


def as_table(source: Table | pd.DataFrame) -> Table:
    """Type a data frame by the rules for files. A named index becomes a column."""
    if isinstance(source, Table):
        return source
    if not isinstance(source, pd.DataFrame):
        raise InputError(f"Expected a data frame or a table from read_table, not {type(source).__name__}.")
    if source.empty:
        raise InputError("The data frame is empty: it needs at least one row and one column.")
    named = [name for name in source.index.names if name is not None and name not in source.columns]
    raw = (source.reset_index(level=named) if named else source).reset_index(drop=True)
    raw.columns = column_names(" ".join(map(str, name)) if isinstance(name, tuple) else name for name in raw)
    return type_table(raw, {}, find_notation(raw, Notation()))


def type_table(raw: pd.DataFrame, labels: Mapping[str, Labels], notation: Notation) -> Table:
    """Type every column of cells that already have distinct names and a plain index."""
    # Through text, a single-precision 0.1 becomes 0.1 as in its CSV, and not 0.10000000149.
    narrow = [name for name, dtype in raw.dtypes.items() if dtype.kind == "f" and dtype.itemsize < 8]
    if narrow:
        raw = raw.astype(dict.fromkeys(narrow, "float32")).astype(dict.fromkeys(narrow, "str"))
        raw = raw.astype(dict.fromkeys(narrow, "float64"))

    def typed(entry: tuple[str, pd.Series]) -> tuple[Any, Column]:
        name, cells = entry
        return type_column(name, cells, NO_RULE, labels.get(name, Labels()), notation)

    values, columns = {}, {}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as threads:
        # Arrow and numpy release the interpreter, so long columns are typed side by side.
        each = threads.map(typed, raw.items()) if len(raw) > _LONG else map(typed, raw.items())
        for cells, column in each:
            values[column.name], columns[column.name] = cells, column
    return Table(pd.DataFrame(values, copy=False), columns, raw, labels=labels, notation=notation)


def conform(table: Table, columns: Sequence[Column]) -> tuple[pd.DataFrame, list[Mismatch]]:
    """New patients in the types and levels of the training columns, matched by name, and what did not fit."""
    values, mismatches = {}, []
    for column, name in zip(
        columns, match_names([column.name for column in columns], table.columns), strict=True
    ):
        values[column.name], found = conform_column(
            table.raw[name], table._labels(name), table.notation, column, table.columns[name].rule
        )
        mismatches += found
    return pd.DataFrame(values, index=table.frame.index), mismatches
