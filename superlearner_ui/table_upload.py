"""Opens an uploaded file as the workspace's table, without losing the user's choices."""

from dataclasses import replace
from pathlib import PurePath

from superlearner_core.data.choice_transfer import Transfer, find_transfer, transfer_choices
from superlearner_core.data.columns.spelling import counted
from superlearner_core.data.reading import read_table
from superlearner_core.data.table import Table
from superlearner_core.data.task import usable_predictors
from superlearner_core.data.validation import FEWEST_PATIENTS
from superlearner_core.errors import InputError, quoted
from superlearner_ui.workspace import Upload, Workspace

# Registries export these beside the data, and their lines can parse as delimited text.
_SCRIPT_LANGUAGES = {".sps": "SPSS", ".do": "Stata", ".sas": "SAS", ".r": "R", ".py": "Python"}


def open_upload(work: Workspace, upload: Upload, require_study: bool = False) -> None:
    """An unreadable file leaves the open table as it is. With `require_study`, so does an unsuitable one."""
    try:
        table = read_table(upload.content, name=upload.name, **upload.options)
    except InputError as error:
        problem = _check_file_name(upload.name) or str(error)
        _reject_upload(work, replace(upload, problem=problem, readable=False))
        return
    if require_study and work.table is not None and (reason := _check_study_table(table)):
        work.rejected_upload = replace(upload, problem=reason, readable=True)
        return
    transfer = find_transfer(work.list_table_choices(), table)
    messages = (*transfer.messages, *_describe_default_predictors(work, table, transfer))
    work.upload = replace(upload, problem=None, readable=False)
    work.open(table, transfer.applied)
    work.transfer = replace(transfer, messages=messages)


def can_apply_previous_choices(work: Workspace) -> bool:
    """Whether the open table was judged unrelated to the previous one, and yet has its outcome column."""
    if work.table is None or not work.choice_history or work.choices or work.transfer.requested:
        return False
    return work.choice_history[-1].choices.get("outcome") in work.table.columns


def apply_previous_choices(work: Workspace) -> None:
    if work.table is not None and can_apply_previous_choices(work):
        work.transfer = transfer_choices(work.choice_history[-1].choices, work.table)
        work.choices = dict(work.transfer.applied)


def _reject_upload(work: Workspace, upload: Upload) -> None:
    """The open table's own upload is retained, so that its sheet and options can still be changed."""
    if work.table is None or (work.upload and work.upload.content is upload.content):
        work.upload = upload
    else:
        work.rejected_upload = upload


def _check_file_name(name: str) -> str | None:
    language = _SCRIPT_LANGUAGES.get(PurePath(name).suffix.lower())
    return f"Its name is that of a script for {language}, not of a data file." if language else None


def _check_study_table(table: Table) -> str | None:
    """The reason why no analysis of `table` is possible, if there is one."""
    if reason := _check_file_name(table.name):
        return reason
    row_count, column_count = table.frame.shape
    if row_count < FEWEST_PATIENTS or column_count < 2:
        return (
            f"It has {counted(row_count, 'row')} and {counted(column_count, 'column')}, and a study needs "
            f"at least {FEWEST_PATIENTS} rows, an outcome and a predictor."
        )
    if len(usable_predictors(table)) < 2:
        return "It has fewer than two columns of numbers or categories, for an outcome and a predictor."
    return None


def _describe_default_predictors(work: Workspace, table: Table, transfer: Transfer) -> list[tuple[str, str]]:
    """Without a list of predictors every usable column is one, so other columns change the analysis."""
    applied = transfer.applied
    if work.table is None or "predictors" in applied or "outcome" not in applied:
        return []
    if applied["outcome"] != work.chosen("outcome"):
        return []
    roles = ("outcome", "time", "group", "weights", "fold_column")
    ignored = {*transfer.requested.get("exclude", ()), *(transfer.requested.get(role) for role in roles)}
    before, after = (
        usable_predictors(work.typed),
        usable_predictors(table.with_rules(applied.get("columns", {}))),
    )
    changes = {
        "No longer among the predictors": set(before) - set(after) - ignored,
        "New among the predictors": set(after) - set(before) - ignored,
    }
    return [("predictors", f"{label}: {quoted(sorted(names))}.") for label, names in changes.items() if names]
