"""The files that record a run."""

import json
from typing import Any

import pandas as pd
from pydantic import ValidationError

from superlearner_core.data.examples import EXAMPLES
from superlearner_core.data.reading.options import ReadOptions
from superlearner_core.data.table import ColumnRule
from superlearner_core.ensemble.results import Results
from superlearner_core.ensemble.settings import Settings, explain
from superlearner_core.errors import InputError
from superlearner_core.evaluation.ensemble import predictions_table, weights_table
from superlearner_core.evaluation.frames import flatten
from superlearner_core.evaluation.performance import optimism_table, performance_table
from superlearner_core.reporting.sheets import csv_text

SETTINGS_FORMAT = 2


def result_files(results: Results) -> dict[str, str]:
    """The text of each file that `superlearner fit` always writes, by name."""
    weights = weights_table(results)[["risk", "weight"]].rename_axis("learner").reset_index()
    return {
        "predictions.csv": csv_text(predictions_table(results)),
        "weights.csv": csv_text(weights),
        "performance.csv": csv_text(performance_frame(results).reset_index()),
        "settings.json": settings_text(results),
    }


def performance_frame(results: Results) -> pd.DataFrame:
    """Plain numbers by model. It starts with the columns of R's summary."""
    frame = flatten(performance_table(results))
    limits = ["risk_low", "risk_high"]
    optimism = optimism_table(results).drop(columns="held_out_risk")
    return pd.concat([frame.drop(columns=limits), frame[limits], optimism], axis=1)


def settings_text(results: Results) -> str:
    """With the same file, this repeats the run exactly."""
    reading, settings = _recipe(results)
    record = {"format": SETTINGS_FORMAT, "reading": reading, **settings.model_dump(mode="json")}
    return json.dumps(record, indent=2, ensure_ascii=False) + "\n"


def script_text(results: Results) -> str:
    """A Python program that repeats the run. The user's words appear only as string literals."""
    reading, settings = _recipe(results)
    source = f"read_table({results.task.table.name!r}{''.join(f', {k}={v!r}' for k, v in reading.items())})"
    imports, table = "", results.task.table
    if table.reading is None and (key := {e.title: key for key, e in EXAMPLES.items()}.get(table.name)):
        imports, source = (
            "from superlearner_core.data.examples import EXAMPLES\n",
            f"EXAMPLES[{key!r}].load()",
        )
    keywords = settings.model_dump(mode="json", exclude_defaults=True) | {"seed": settings.seed}
    return (
        '"""Repeats a Super Learner run. Run it in the folder that holds the table."""\n\n'
        f"from superlearner_core import analyze{'' if imports else ', read_table'}\n{imports}\n"
        f"analysis = analyze(\n    {source},\n"
        + "".join(f"    {name}={value!r},\n" for name, value in keywords.items())
        + ")\nprint(analysis.performance_table().to_string())\n"
    )


def parse_settings(content: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    """A settings file's reading options, and its settings, whose values are still to be validated."""
    try:
        settings = json.loads(content)
    except ValueError, RecursionError:
        settings = None
    if not isinstance(settings, dict) or type(version := settings.pop("format", 1)) is not int or version < 1:
        raise InputError("This is not a settings file. Use the settings.json that a run wrote.")
    if version > SETTINGS_FORMAT:
        raise InputError("These settings come from a newer release. Update the program to use them.")
    reading = settings.pop("reading", {})
    try:
        ReadOptions.model_validate(reading)
    except ValidationError as error:
        raise InputError(f'The settings file has an error under "reading". {explain(error)}') from None
    if unknown := [name for name in settings if name not in Settings.model_fields]:
        raise InputError(f'There is no setting "{unknown[0]}".')
    return reading, settings


def _recipe(results: Results) -> tuple[dict[str, Any], Settings]:
    """The reading options that the user gave, and the settings with every column rule in force."""
    table = results.task.table
    rules = {name: column.rule for name, column in table.columns.items() if column.rule != ColumnRule()}
    reading = table.reading.stated.model_dump(exclude_defaults=True) if table.reading else {}
    return reading, results.settings.changed(columns=rules)
