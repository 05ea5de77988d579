"""The methods, written from the settings of the run."""

import platform
from collections.abc import Iterator
from importlib.metadata import version

import numpy as np
import pandas as pd

from superlearner_core.data.checks import run_checks
from superlearner_core.data.columns.spelling import counted
from superlearner_core.data.table import ColumnRule
from superlearner_core.data.task import Task, count_copied_rows
from superlearner_core.data.validation import JUDGED_APART
from superlearner_core.ensemble.metalearners import METALEARNERS
from superlearner_core.ensemble.results import Results
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import joined, quoted
from superlearner_core.evaluation.performance import pooling_note
from superlearner_core.evaluation.small_groups import without_ids
from superlearner_core.learners.encoding import RARE
from superlearner_core.learners.specs import KEEP, PICK, SCREEN, spec_of, value_text
from superlearner_core.metrics.censoring_model import MAX_TERMS
from superlearner_core.reporting.coefficients import describe_imputation
from superlearner_core.reporting.cohort import (
    describe_competing_values,
    describe_unused_columns,
    predictors_phrase,
    rows_phrase,
)
from superlearner_core.reporting.findings import lower_first
from superlearner_core.reporting.numbers import cutoff_percent
from superlearner_core.reporting.sheets import Sheet
from superlearner_core.reporting.tables import criterion_name, risk_name

_LIBRARIES = {
    "scikit-learn": "scikit-learn",
    "lightgbm": "LightGBM",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "pandas": "pandas",
}
_RULES = {
    "cost": "minimise the cost of errors, with a miss as bad as {value:g} false alarms",
    "equal_errors": "make the two error rates equal",
    "youden": "maximise Youden's index",
    "accuracy": "maximise accuracy",
    "sensitivity": "reach a sensitivity of {share}",
    "specificity": "reach a specificity of {share}",
}


def methods_paragraphs(results: Results, cutoff: Cutoff) -> list[str]:
    parts = _data(results), _model(results), _validation(results, cutoff), _software(results)
    return [" ".join(sentences) for sentences in parts]


def library_sheet(results: Results) -> Sheet:
    """Each learner's settings, defaults included, and what tuning chose for the final model."""
    rows = []
    for name in results.learners:
        spec, tuning = spec_of(name), results.tuning.get(name)
        tuned = {key for values in tuning.candidates for key in values} if tuning else set()
        parameters = (*spec.learner.parameters, *((SCREEN, KEEP) if spec.option(SCREEN) else ()))
        options = {p.name: spec.option(p) for p in parameters if p.name not in tuned and spec.matters(p)}
        fixed = [f"{key} {'automatic' if v is None else value_text(v)}" for key, v in options.items()]
        chosen = ""
        if tuning:
            values = joined([f"{key} {value_text(v)}" for key, v in tuning.candidates[tuning.chosen].items()])
            rule = "simplest within one standard error" if spec.option(PICK) == "simplest" else "best"
            criterion = criterion_name(results.outcome, tuning.criterion)
            chosen = f"{values}: the {rule} of {len(tuning.candidates)} by {lower_first(criterion)}"
        rows.append((results.labels[name], ", ".join(fixed), chosen))
    return Sheet("Learners and their settings", pd.DataFrame(rows, columns=["Learner", "Fixed", "Tuned"]))


def checks_sheet(task: Task) -> Sheet:
    """What the checks still find, and what the analyst did about the table."""
    roles = task.roles
    answers = {"stop": "Accepted by the analyst", "warn": "Left as it is", "note": "For information"}
    rows = [(finding.topic, finding.message, answers[finding.level]) for finding in run_checks(task)]
    rows += [("Columns", sentence, "Left out") for sentence in describe_unused_columns(task)]
    if roles.group:
        rows.append(("Repeated patients", f'"{roles.group}" names the patient.', "Kept in one fold"))
    if roles.drop_duplicates:
        rows.append(("Duplicated rows", "Rows that are the same in every column.", "Left out"))
    for name, column in task.table.columns.items():
        if column.rule != ColumnRule():
            rows.append(("Column corrected", f'"{name}"', _correction(column.rule)))
    return Sheet("Checks before fitting", pd.DataFrame(rows, columns=["Check", "Finding", "Answer"]))


def _correction(rule: ColumnRule) -> str:
    changes = [
        f"read as {rule.type}" if rule.type else "",
        f"{quoted(rule.missing)} read as missing" if rule.missing else "",
        "no code for missing inferred" if rule.verbatim else "",
        f"{rule.yes_code} read as yes" if rule.yes_code else "",
        "blank read as 0" if rule.blank_is_zero else "",
        "" if rule.order is None else "levels put in order" if rule.order else "levels unordered",
    ]
    text = "; ".join(filter(None, changes))
    return text[0].upper() + text[1:]


def _data(results: Results) -> Iterator[str]:
    task, roles = results.task, results.task.roles
    yield f'We predicted "{task.outcome.label}" from {predictors_phrase(task)} in {rows_phrase(task)}.'
    if roles.where:
        conditions = [without_ids(task, str(condition)) for condition in roles.where]
        yield f"Rows were restricted to {joined(conditions)}."
    yield from _describe_censoring(results)
    if copy_count := count_copied_rows(task):
        yield f"{counted(copy_count, 'row')} copied an earlier one, and stayed in its fold."
    if roles.weights:
        yield f'Rows were weighted by "{roles.weights}" in fitting and in evaluation.'
    if roles.complete_cases:
        yield "Rows with a missing predictor were left out."
    elif pd.isna(task.data.x).any():
        yield (
            "Missing predictors were filled with the median or commonest level, and an indicator marked "
            f"those missing in at least {RARE} training rows."
        )
        if imputation := describe_imputation(results):
            yield imputation
    yield "Coding, scaling and any pooling of rare levels were learned from training rows only."
    if task.data.classes:
        yield "Classes were not over- or under-sampled."


def _describe_censoring(results: Results) -> Iterator[str]:
    task, data = results.task, results.task.data
    if data.follow_up is None:
        return
    if competing := describe_competing_values(task):
        yield f"The status {competing} was a competing event, so risks are cumulative incidences."
    scoring = "each test set" if results.settings.scheme in JUDGED_APART else "all rows"
    yield (
        "Censoring was handled by inverse-probability-of-censoring weights, estimated afresh in each "
        f"training sample and, for scoring, from {scoring}."
    )
    if not data.follow_up.adjusts_censoring:
        yield "They came from one Kaplan-Meier curve, which assumes that censoring is unrelated to prognosis."
    else:
        censoring = data.estimate_censoring(np.ones(len(data), bool))
        linked = quoted((task.names[index] for index in censoring.predictors), MAX_TERMS) or "none"
        yield (
            "They came from a penalised Cox model of censoring, with bounded weights, on the predictors "
            f"that a score test linked to it (in all rows: {linked}), or else from the Kaplan-Meier "
            "estimate. This assumes that, given the predictors, censoring is unrelated to prognosis."
        )
    yield "The intervals take the weights as known."


def _model(results: Results) -> Iterator[str]:
    labels = [results.labels[name] for name in results.learners]
    metalearner = METALEARNERS[results.settings.metalearner]
    yield f"A Super Learner (cross-validated stacking) combined these learners: {'; '.join(labels)}."
    yield (
        "Their weights, non-negative and summing to 1, were chosen from cross-validated predictions by the "
        f'metalearner "{metalearner.label}": {lower_first(metalearner.summary)}'
    )
    if results.settings.metalearner == "cost":
        yield f"A miss counted as {results.settings.cost_ratio:g} false alarms."
    if results.out_of_bag_risks:
        yield "Within training samples, bagged learners gave out-of-bag predictions instead."
    if screened := [results.labels[name] for name in results.learners if spec_of(name).option(SCREEN)]:
        yield f"Predictors were screened within each training sample for: {'; '.join(screened)}."
    if results.tuning:
        yield "Settings were tuned within each training sample."
    yield f"The final model was fitted to {len(results.final_rows):,} rows."
    yield from results.notes


def _validation(results: Results, cutoff: Cutoff) -> Iterator[str]:
    settings, widening = results.settings, results.held_out.widening
    drawn = (
        ", stratified by outcome" if not settings.fold_column and settings.scheme != "leave_one_out" else ""
    )
    yield f"Performance was estimated by {results.validation}{drawn}."
    yield "No test row took part in fitting, tuning or weighting."
    doubled = ", with its variance doubled because folds share training rows" * (len(results.fold_labels) > 1)
    yield (
        "Whether the outcome can be predicted was judged by a rank test of the held-out predictions within "
        f"folds, one-sided at 2.5%{doubled}."
    )
    if settings.group:
        yield "A patient's rows were always kept together, and standard errors were clustered by patient."
    others = {
        "continuous": "RMSE, MAE and R²",
        "multiclass": "class error rates, kappa and one-against-rest AUCs",
    }
    yield (
        f"We report the {lower_first(risk_name(results))}, "
        f"{others.get(results.outcome.kind, 'AUC and error rates')}, and calibration, with 95% intervals."
    )
    if len(results.fold_labels) > 1 and results.outcome.classes:
        yield pooling_note(results) or "AUC was worked out within each test set, and is the mean over folds."
    if settings.scheme == "bootstrap632":
        yield "These are out-of-bag figures, not .632+ estimates, which stand beside the apparent error."
    if settings.scheme == "site":
        yield "The intervals are for the average over these sites, and not for a new site."
    if widening.single > 1:
        yield (
            f"Because folds share training rows, standard errors were multiplied by {widening.single:.2f} in "
            f"intervals, and by {widening.paired:.2f} for paired differences."
        )
    if results.outcome.has_event and cutoff.rule == "fixed":
        yield f"The model gives a risk, called positive from {cutoff_percent(cutoff.value or 0)} up."
    elif results.outcome.kind == "multiclass":
        yield "The model gives the chance of each class, and the likeliest is called."
    elif results.outcome.has_event:
        aim = _RULES[cutoff.rule].format(value=cutoff.value, share=cutoff_percent(cutoff.value or 0))
        yield f"The model gives a risk; the cut-off was chosen within each training sample, to {aim}."


def _software(results: Results) -> Iterator[str]:
    libraries = joined([f"{label} {version(name)}" for name, label in _LIBRARIES.items()])
    settings = results.settings
    yield f"The random seed was {settings.seed}" + (
        f", and {settings.fold_seed} for the folds." if settings.fold_seed is not None else "."
    )
    yield (
        f"The software was Super Learner Dashboard {version('superlearner-dashboard')} on Python "
        f"{platform.python_version()}, with {libraries}."
    )
