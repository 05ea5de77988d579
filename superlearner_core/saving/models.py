"""Model files (.slm): what it takes to predict for new patients, and as little as possible about the old."""

import re
from dataclasses import replace
from itertools import compress
from pathlib import Path

from superlearner_core.data.outcome import Outcome
from superlearner_core.data.table import Column
from superlearner_core.data.task import Task
from superlearner_core.ensemble.level_pooling import remove_rare_names
from superlearner_core.ensemble.model import PortableModel
from superlearner_core.ensemble.results import Results
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import InputError, joined
from superlearner_core.evaluation.identifying_values import (
    count_patients_with,
    find_rare_values,
    is_missing_code,
)
from superlearner_core.evaluation.memorization import find_memorizing_learners
from superlearner_core.evaluation.patients import find_rare_levels, portable_model
from superlearner_core.learners.encoding import RARE
from superlearner_core.learners.specs import spec_of
from superlearner_core.saving.archive import pack, unpack
from superlearner_core.saving.model_schema import MODEL_FILE


def model_bytes(results: Results, cutoff: Cutoff, with_patient_rows: bool = False) -> bytes:
    """A run's model file. If its predictions need patients' rows, it is made only `with_patient_rows`."""
    if (needing := learners_needing_rows(results)) and not with_patient_rows:
        raise InputError(
            f"The model was not saved, because {joined(needing)} can predict only with patients' rows from "
            f"your table. Fit again without {'it' if len(needing) == 1 else 'them'}, or allow the rows with "
            "--with-patient-rows (in Python, with_patient_rows=True) and guard the file as patient data."
        )
    portable = remove_rare_names(portable_model(results, cutoff), find_rare_levels(results))
    model, task = portable.model, results.task
    learners = {name: model.learners[name] for name in compress(model.learners, model.weights)}
    portable = replace(
        portable,
        model=replace(
            model,
            outcome=_redact_outcome(task),
            predictors=tuple(_redact_missing_values(task, c.without_findings()) for c in model.predictors),
            learners=learners,
            weights=model.weights[model.weights > 0],
        ),
        labels={name: portable.labels[name] for name in learners},
        is_patient_data=bool(explain_model_disclosure(results)),
    )
    return pack("model", lambda writer: MODEL_FILE.write(portable, writer))


def load_model(source: str | Path | bytes) -> PortableModel:
    """Open a model file from its path or its bytes. Nothing in the file is run.

    >>> risks = load_model("model.slm").predict(new_patients)  # doctest: +SKIP
    """
    portable: PortableModel = unpack(source, "model", MODEL_FILE.read)
    return portable


def explain_model_disclosure(results: Results) -> str:
    """Why the run's model file is patient data, as a sentence; empty if it is not."""
    if needing := learners_needing_rows(results):
        return f"The model file holds patients' rows, which {joined(needing)} cannot predict without."
    if labels := [results.labels[name] for name in find_memorizing_learners(results)]:
        return (
            f"{joined(labels)} {'fits' if len(labels) == 1 else 'fit'} the training patients much better "
            "than new ones, so the file can reveal their outcomes to someone who knows their predictors."
        )
    return ""


def learners_needing_rows(results: Results) -> list[str]:
    """The labels of the learners that would put patients' rows into the model file."""
    weighted = zip(results.model.learners, results.model.weights, strict=True)
    return [results.labels[name] for name, weight in weighted if weight and spec_of(name).learner.keeps_rows]


def _redact_outcome(task: Task) -> Outcome:
    """A class that joins several values, as in "II or III", may name a rare one."""
    outcome = task.outcome
    if not outcome.has_event or not (rare := find_rare_values(task, outcome.name)):
        return outcome
    pattern = re.compile(rf"(^|^not | or | = )(?:{'|'.join(map(re.escape, rare))})(?=$| or | by )")
    label, *classes = (pattern.sub(r"\1a rare value", text) for text in (outcome.label, *outcome.classes))
    return replace(outcome, classes=tuple(classes), label=label)


def _redact_missing_values(task: Task, column: Column) -> Column:
    """Text that was marked as missing is a cell of the table. Only codes and common values are kept."""

    def select_common(values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            value
            for value in values
            if is_missing_code(value) or count_patients_with(task, column.name, value) >= RARE
        )

    rule = column.rule.model_copy(update={"missing": select_common(column.rule.missing)})
    return column.model_copy(update={"rule": rule, "missing_codes": select_common(column.missing_codes)})
