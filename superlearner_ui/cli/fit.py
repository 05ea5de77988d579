"""`superlearner fit`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from superlearner_core.api import Analysis, plan_checked_study
from superlearner_core.data.checks import run_checks
from superlearner_core.data.table import Table, level_key
from superlearner_core.ensemble.fitting import Engine
from superlearner_core.ensemble.results import SUPER_LEARNER
from superlearner_core.ensemble.settings import Settings
from superlearner_core.ensemble.waiting import expected_wait
from superlearner_core.errors import InputError, cannot_open, joined
from superlearner_core.evaluation.identifying_values import explain_settings_disclosure
from superlearner_core.reporting.cohort import describe_unused_columns, task_sentence
from superlearner_core.reporting.exports import parse_settings, result_files
from superlearner_core.reporting.findings import run_sentence
from superlearner_core.reporting.numbers import duration
from superlearner_core.reporting.tables import confusion_sheet, error_sheet, performance_sheet, weights_sheet
from superlearner_core.reporting.verdict import verdict
from superlearner_core.saving.models import explain_model_disclosure, model_bytes
from superlearner_core.saving.writing import is_same_file, prepare_directory, replace_files
from superlearner_ui.cli.options import FITTING, given_of
from superlearner_ui.cli.printing import print_sheet, say, showing_progress, tell
from superlearner_ui.cli.tables import column_rules, open_table, split_names, tell_of_columns

_SETTINGS, _MODEL, _REPORT = "settings.json", "model.slm", "report.html"
_RUN_FILES = ("predictions.csv", "weights.csv", "performance.csv", _SETTINGS, _MODEL, _REPORT)
_EVENT_FLAGS = ("cut", "event", "competing", "censored")
# Flags that list values, each with the setting that names their column.
_VALUE_LISTS = {"test_values": "fold_column", "competing": "outcome", "censored": "outcome"}
# A flag on the left replaces what a settings file says of those on the right.
_REPLACES = {
    "preset": ["learners"],
    "folds": ["fold_column"],
    "fold_column": ["folds"],
    **dict.fromkeys(_EVENT_FLAGS, _EVENT_FLAGS),
    "seed": ["fold_seed"],
}


def fit_file(
    file: Path,
    out: Path,
    settings_file: Path | None,
    engine: Engine,
    report: bool,
    with_patient_rows: bool,
    given: Mapping[str, Any],
) -> None:
    out = out.expanduser()
    _protect_inputs(file, settings_file, out, is_repeat=all(value is None for value in given.values()))
    reading, saved = _read_settings(settings_file) if settings_file else ({}, {})
    table = open_table(file, given, reading)
    study = plan_checked_study(table, _settings(table, saved, given))
    prepare_directory(out, _RUN_FILES)

    tell_of_columns(study.task.table, [study.task.outcome.name, *study.task.names])
    for sentence in (task_sentence(study.task), *describe_unused_columns(study.task)):
        tell(sentence)
    for finding in run_checks(study.task):
        tell(f"Check: {finding.message}")
    tell(f"Fitting, which should take about {duration(expected_wait(study, engine))}.")
    with showing_progress() as progress:
        analysis = Analysis.run(study, engine, progress)

    # The report is slow, so the other files are written first: Ctrl+C during it loses no finished fit.
    contents = {name: text.encode() for name, text in result_files(analysis).items()}
    if report:
        contents |= _build_model_file(analysis, with_patient_rows)
    stale = [name for name in _RUN_FILES if name not in contents and (out / name).exists()]
    replace_files(out, contents, _RUN_FILES)
    written = list(contents)
    try:
        _print_results(analysis)
        if report:
            with showing_progress() as progress:
                replace_files(out, {_REPORT: analysis.report_html(progress=progress).encode()})
            written.append(_REPORT)
    finally:
        tell(f"Wrote {', '.join(written)} in {out}.")
        if removed := [name for name in stale if name not in written]:
            tell(f"Removed the {joined(removed)} of an earlier run.")
        if _MODEL in written and (reason := explain_model_disclosure(analysis)):
            tell(f"Guard {_MODEL} as patient data. {reason}")
        if reason := explain_settings_disclosure(analysis):
            tell(f"Guard {_SETTINGS} as patient data. {reason}")


def _protect_inputs(file: Path, settings_file: Path | None, out: Path, is_repeat: bool) -> None:
    for name in _RUN_FILES:
        # With no flag to override them, the settings that are written equal those that were read.
        sources = [file] if is_repeat and name == _SETTINGS else [file, settings_file]
        for source in filter(None, sources):
            if is_same_file(source, out / name):
                raise InputError(
                    f'The results would overwrite "{source}". Choose another directory for --out.'
                )


def _read_settings(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        return parse_settings(path.expanduser().read_bytes())
    except OSError as error:
        raise cannot_open(path, error) from None


def _build_model_file(analysis: Analysis, with_patient_rows: bool) -> dict[str, bytes]:
    """The model file by its name; empty, with the reason printed, if the model cannot be saved."""
    try:
        return {_MODEL: model_bytes(analysis, analysis.settings.chosen_cutoff, with_patient_rows)}
    except InputError as error:
        tell(str(error))
        return {}


def _settings(table: Table, saved: Mapping[str, Any], given: Mapping[str, Any]) -> Settings:
    flags = {name: value for group in FITTING.values() for name, value in given_of(group, given).items()}
    for name in flags.keys() & {"predictors", "exclude", "categorical"}:
        flags[name] = split_names(flags[name], table.columns)
    for name in flags.keys() & _VALUE_LISTS.keys():
        flags[name] = _split_values(flags[name], table, str({**saved, **flags}.get(_VALUE_LISTS[name])))
    if "learner" in flags:
        flags["learners"] = flags.pop("learner")
    replaced = {name for flag in flags for name in _REPLACES.get(flag, ())}
    choices = {name: value for name, value in saved.items() if name not in replaced} | flags
    if "outcome" not in choices:
        raise InputError("Name the column to predict with --outcome.")
    settings = Settings.of(**choices)
    return settings.changed(columns=column_rules(table, given, settings.columns))


def _split_values(texts: list[str], table: Table, column_name: str) -> list[str]:
    """Split `texts` on commas, except those that are values of the column."""
    values = table.frame[column_name].dropna().unique() if column_name in table.columns else ()
    keys = set(map(level_key, values))
    return split_names(texts, [text for text in texts if level_key(text) in keys])


def _print_results(analysis: Analysis) -> None:
    found, cutoff = verdict(analysis), analysis.settings.chosen_cutoff
    points = [f"{point.words} {point.figures}".strip() for point in found.points]
    for sentence in (found.headline, *points, run_sentence(analysis), *analysis.notes):
        say(sentence)
    print_sheet(performance_sheet(analysis))
    print_sheet(weights_sheet(analysis))
    if analysis.outcome.classes:
        print_sheet(error_sheet(analysis, cutoff))
        print_sheet(confusion_sheet(analysis, SUPER_LEARNER, cutoff))
