"""`superlearner predict`."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from superlearner_core.data.columns.conform import match_names
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.errors import InputError, joined
from superlearner_core.evaluation.patients import Batch, predict_table
from superlearner_core.reporting.patients import batch_frame, batch_notes, batch_sentence
from superlearner_core.reporting.sheets import csv_text
from superlearner_core.saving.models import load_model
from superlearner_core.saving.writing import is_same_file, prepare_directory, write_file
from superlearner_ui.cli.printing import say, tell
from superlearner_ui.cli.tables import column_rules, open_table, tell_of_columns


def predict_file(model: Path, file: Path, out: Path, with_call: bool, given: Mapping[str, Any]) -> None:
    out = out.expanduser()
    if is_same_file(out, file) or is_same_file(out, model):
        raise InputError(f'The predictions would overwrite "{out}". Choose another file for --out.')
    portable = load_model(model)
    if with_call and portable.cutoff is None:
        raise InputError("Only a model of a yes/no outcome has a cut-off. Leave out --call.")
    table = open_table(file, given)
    table = table.with_rules(column_rules(table, given, {}))
    batch = predict_table(portable, table, Progress())
    _require_no_suspected_codes(batch)
    if not out.exists():
        prepare_directory(out.parent)
    write_file(out, csv_text(batch_frame(portable, batch, with_call)).encode())
    tell_of_columns(table, ())
    for note in (
        *(mismatch.message for mismatch in batch.mismatches),
        *batch_notes(portable, batch, with_call),
    ):
        tell(note)
    say(batch_sentence(portable, batch))
    tell(f"Wrote {out}.")


def _require_no_suspected_codes(batch: Batch) -> None:
    lines = []
    for mismatch in batch.mismatches:
        if codes := mismatch.suspected_codes:
            (name,) = match_names([mismatch.column], batch.table.columns)
            flags = " ".join(f"--missing {shlex.quote(f'{name}={code}')}" for code in codes)
            lines.append(
                f'"{name}" has {joined(codes)}, far outside the training values, which may mean missing. '
                f"Answer with {flags} or --verbatim {shlex.quote(name)}."
            )
    if lines:
        raise InputError("\n".join(lines))
