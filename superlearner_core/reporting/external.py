"""Validation on a second table, as sentences and sheets."""

import math

import pandas as pd

from superlearner_core.data.columns.spelling import counted
from superlearner_core.ensemble.results import Results
from superlearner_core.errors import quoted
from superlearner_core.evaluation.external import External, compare_mean_aucs
from superlearner_core.evaluation.performance import performance_table
from superlearner_core.reporting.auc_labels import describe_auc_averaging
from superlearner_core.reporting.numbers import decimals, in_a_sentence
from superlearner_core.reporting.sheets import Sheet

# The usual minimum of each outcome for a validation study.
ENOUGH_EVENTS = 100


def external_sentence(results: Results, external: External, name: str) -> str:
    if results.outcome.kind == "multiclass":
        first, second, classes = compare_mean_aucs(results, external, name)
        word = "a mean AUC"
        scope = f" Both are means over the same classes, {quoted(classes)}, each against the rest."
        if len(classes) < len(results.outcome.classes):
            scope = f" Both are for patients in the classes that the two tables share: {quoted(classes)}."
    else:
        figure, word = ("auc", "an AUC") if results.outcome.classes else ("r_squared", "an R²")
        first, second = (performance_table(scored)[figure][name] for scored in (results, external))
        scope = ""
    opening = (
        f"In {len(external.held_out.y):,} rows of {external.cohort.task.table.name}, {results.labels[name]}"
    )
    averaging = describe_auc_averaging(results.held_out) if results.outcome.classes else ""
    if math.isnan(second.value):
        return f"{opening} cannot be given {word}. {second.reason}"
    return (
        f"{opening} has {word} of {in_a_sentence(second, decimals)}, "
        f"against {in_a_sentence(first, decimals)} held out in the first table"
        f"{f' ({averaging})' * bool(averaging)}.{scope}"
    )


def external_notes(external: External, shareable: bool = False) -> list[str]:
    """What to know before trusting the figures. With `shareable`, no note quotes a cell."""
    cohort, held_out, answers = external.cohort, external.held_out, external.cohort.answers
    notes = [
        f'In "{mismatch.column}", {counted(mismatch.count, "cell")} did not fit the training column.'
        if shareable
        else mismatch.message
        for mismatch in cohort.mismatches
    ]
    notes += [f'In "{name}", {quoted(codes)} was read as missing.' for name, codes in answers.missing.items()]
    notes += [f'"{name}" was converted: {conversion}.' for name, conversion in answers.convert.items()]
    if answers.accept:
        notes.append(f"The analyst accepted the values of {quoted(answers.accept)} as they were read.")
    if answers.same_patients is False:
        notes.append("The analyst confirmed that the scored patients are not those of the training table.")
    if cohort.left_out:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in cohort.left_out)
        notes.append(f"Of {len(cohort.task.table.frame):,} rows, some are left out ({reasons}).")
    rarer = min(held_out.count_patients(held_out.events), held_out.count_patients(~held_out.events))
    if external.outcome.has_event and rarer < ENOUGH_EVENTS:
        notes.append(
            f"Only {rarer} of the patients have the rarer outcome. The usual minimum is {ENOUGH_EVENTS}."
        )
    return notes


def external_flow_sheet(external: External) -> Sheet:
    cohort, held_out = external.cohort, external.held_out
    steps = [
        ("Rows read", len(cohort.task.table.frame)),
        *((f"Left out: {reason}", count) for reason, count in cohort.left_out),
        ("Rows scored", len(held_out.y)),
    ]
    if cohort.task.roles.group:
        steps.append(("Patients among them", len(set(held_out.patients))))
    if external.outcome.has_event:
        steps.append((f"Rows among them with {external.outcome.label}", int(held_out.events.sum())))
    return Sheet("Rows of the second table", pd.DataFrame(steps, columns=["Step", "Count"]))
