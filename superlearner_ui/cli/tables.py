"""Opening a table as the flags say, and describing it."""

import csv
import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from superlearner_core.data.reading import read_table
from superlearner_core.data.table import ColumnRule, Table, require_columns
from superlearner_core.ensemble.settings import explain
from superlearner_core.errors import InputError
from superlearner_core.reporting.overview import column_overview
from superlearner_core.reporting.sheets import Sheet
from superlearner_ui.cli.options import READ_OPTIONS, given_of
from superlearner_ui.cli.printing import print_sheet, tell


def describe_file(file: Path, as_json: bool, given: Mapping[str, Any]) -> None:
    table = open_table(file, given)
    table = table.with_rules(column_rules(table, given, {}))
    tell_of_columns(table, table.columns)
    if as_json:
        print(json.dumps(table.describe(), indent=2))
        return
    headings = {"name": "Column", "type": "Type", "missing": "Missing", "values": "Values"}
    title = f"{table.name}: {len(table.frame):,} rows, {len(table.columns):,} columns"
    print_sheet(Sheet.of(title, column_overview(table), headings))


def open_table(file: Path, given: Mapping[str, Any], saved: Mapping[str, Any] | None = None) -> Table:
    """`saved` are the reading options of a settings file, which flags override."""
    return read_table(file, **{**(saved or {}), **given_of(READ_OPTIONS, given)})


def tell_of_columns(table: Table, names: Collection[str]) -> None:
    """How the file was read, and what was tidied or noticed in these columns."""
    tell(" ".join(table.reading.notes if table.reading else ()))
    for name in names:
        if notes := table.columns[name].notes:
            tell(f"{name}: {' '.join(notes)}")


def column_rules(
    table: Table, given: Mapping[str, Any], saved: Mapping[str, ColumnRule]
) -> dict[str, ColumnRule]:
    rules = {name: dict(rule) for name, rule in saved.items()}
    for text in given["missing"] or ():
        names, code = (
            ([part] for part in _column_and_value(table, text)) if "=" in text else (table.columns, [text])
        )
        for name in names:
            rule = rules.setdefault(name, {})
            rule["missing"] = (*rule.get("missing", ()), *code)
    for name, value in (_column_and_value(table, text) for text in given.get("type") or ()):
        rules.setdefault(name, {})["type"] = value
    for name, value in (_column_and_value(table, text) for text in given.get("order") or ()):
        rules.setdefault(name, {})["order"] = value.split("|") if value else ()
    for name in split_names(given.get("blank_is_zero") or (), table.columns):
        rules.setdefault(name, {})["blank_is_zero"] = True
    for name in split_names(given.get("verbatim") or (), table.columns):
        rules.setdefault(name, {})["verbatim"] = True
    for name, value in (_column_and_value(table, text) for text in given.get("yes_code") or ()):
        rules.setdefault(name, {})["yes_code"] = value
    try:
        return {name: ColumnRule(**rule) for name, rule in rules.items()}
    except ValidationError as error:
        raise InputError(explain(error)) from None


def split_names(texts: Sequence[str], known: Collection[str]) -> list[str]:
    """Lists such as `a,b`. A name with a comma in it stands alone or in double quotes."""
    lists = (
        [text] if text in known else next(csv.reader([text], skipinitialspace=True), []) for text in texts
    )
    return [name.strip() for names in lists for name in names if name.strip()]


def _column_and_value(table: Table, text: str) -> tuple[str, str]:
    # Names and levels may both hold "=", so the name is the longest that fits.
    fitting = [name for name in table.columns if text.startswith(f"{name}=")]
    name = max(fitting, key=len, default=text.partition("=")[0])
    require_columns(table, [name])
    if "=" not in text:
        raise InputError(f'Write "{text}" as column=value.')
    return name, text[len(name) + 1 :]
