"""What a cut-off does to patients, as sentences and sheets."""

import math
from dataclasses import replace

import pandas as pd

from superlearner_core.ensemble.results import Results, Scored
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import joined
from superlearner_core.evaluation.marker import Marker, marker_comparison
from superlearner_core.evaluation.triage import (
    Triage,
    among_patients,
    cost_table,
    default_costs,
    precision_table,
    same_sensitivity_table,
)
from superlearner_core.metrics.estimates import Estimate, pooled_mean
from superlearner_core.metrics.roc import auc_note, average_precision
from superlearner_core.metrics.two_by_two import expected_cost, measures, predictive_values_at, two_by_two
from superlearner_core.reporting.auc_labels import label_auc
from superlearner_core.reporting.findings import at_cutoff
from superlearner_core.reporting.numbers import (
    Format,
    count,
    cutoff_percent,
    decimals,
    in_a_sentence,
    percent,
    ratio,
    significant,
)
from superlearner_core.reporting.sheets import Heading, Sheet
from superlearner_core.reporting.tables import BY_RULE, rule_note, with_labels

RULE_LABELS = {
    "fixed": "By hand",
    "sensitivity": "A required sensitivity",
    "specificity": "A required specificity",
    "cost": "The cost of a miss",
    "youden": "Youden's index",
    "equal_errors": "Equal error rates",
    "accuracy": "Highest accuracy",
}
_RATES = {
    "sensitivity": "Of those with the event, the share called positive",
    "specificity": "Of those without it, the share called negative",
    "positive_predictive_value": "Of those called positive, the share with the event",
    "negative_predictive_value": "Of those called negative, the share without it",
    "accuracy": "The share called rightly",
}
_RATIOS = {
    "positive_likelihood_ratio": "A positive call multiplies the odds by this",
    "negative_likelihood_ratio": "A negative call multiplies them by this",
    "risk_ratio": "Risk in positives over risk in negatives",
    "odds_ratio": "The same for the odds",
    "kappa": "Agreement: 0 is chance, 1 is perfect",
}


def positive_phrase(triage: Triage) -> str:
    """Who is called positive, such as `glucose ≥ 126`."""
    column, sign = triage.column, "≥" if triage.rising else "≤"
    if column is None:
        return f"predicted risk ≥ {cutoff_percent(triage.cutoff)}"
    if not column.levels:
        return f"{column.name} {sign} {triage.cutoff:.6g} {column.unit}".strip()
    turn = 1 if triage.rising else -1
    levels = [level for code, level in enumerate(column.levels) if turn * code >= turn * triage.cutoff]
    return f"{column.name} = {' or '.join(levels) or 'none of its values'}"


def triage_sentence(triage: Triage) -> str:
    found = measures(triage.held_out, triage.called)
    if triage.column is None:
        test = f"{at_cutoff(triage.cutoff, triage.in_folds)}, {triage.label}"
    elif len(triage.in_folds) > 1:
        final = f"{positive_phrase(triage)} for new patients"
        test = f"With a cut-off found in each training sample ({final}), {triage.label}"
    else:
        test = f"As a test, {positive_phrase(triage)}"
    return (
        f"{test} has a sensitivity of "
        f'{in_a_sentence(found.sensitivity, percent)} for "{triage.outcome.label}", and a specificity of '
        f"{in_a_sentence(found.specificity, percent)}."
    )


def rule_sentence(triage: Triage) -> str:
    """How steady a rule's cut-off is; empty for one set by hand."""
    if not triage.in_folds:
        return ""
    sentence = "The rule saw training rows only, so these figures are what to expect in new patients."
    form: Format = "{:.6g}".format if triage.column else cutoff_percent
    low, high = form(min(triage.in_folds)), form(max(triage.in_folds))
    if low == high or (triage.column and triage.column.levels):
        return sentence
    return f"{sentence} Its cut-off ran from {low} to {high} across the folds."


def patients_sentence(triage: Triage) -> str:
    cells = among_patients(triage)
    events = cells["found"] + cells["missed"]
    return (
        f'Of {sum(cells.values()):,} patients, {events} have "{triage.outcome.label}": '
        f"{cells['found']} found and {cells['missed']} missed. Of the other "
        f"{cells['alarmed'] + cells['cleared']}, {cells['alarmed']} get a false alarm."
    )


def measures_sheets(triage: Triage) -> tuple[Sheet, Sheet]:
    """The rates, and the ratios."""
    found = measures(triage.held_out, triage.called)

    def sheet(title: str, meanings: dict[str, str], form: Format, note: str) -> Sheet:
        rows = [
            (name.replace("_", " ").capitalize(), getattr(found, name), meaning)
            for name, meaning in meanings.items()
        ]
        frame = pd.DataFrame(rows, columns=["Figure", "Value", "Meaning"])
        return Sheet(f"{title} for {triage.label}", frame, {"Value": form}, note)

    cells = two_by_two(triage.held_out, triage.called, triage.rows)
    note = (
        f"Event: {triage.outcome.label}. Positive: {positive_phrase(triage)}. Of {triage.rows:,} rows, "
        f"{count(cells.true_positives)} are true positives, {count(cells.false_positives)} false positives, "
        f"{count(cells.false_negatives)} false negatives and {count(cells.true_negatives)} true negatives"
        f"{', once weighted' * bool(triage.held_out.weights.std() > 0)}"
        f"{', averaged over repeats' * (len(triage.called) > triage.rows)}."
        f"{BY_RULE * (len(triage.in_folds) > 1)}"
    )
    brief = f"Event: {triage.outcome.label}. Brackets hold 95% intervals."
    return sheet("Rates", _RATES, percent, note), sheet("Ratios", _RATIOS, ratio, brief)


def prevalence_sheet(triage: Triage, prevalence: float) -> Sheet:
    """The predictive values here, and where the event has another prevalence."""
    found = measures(triage.held_out, triage.called)
    rows = [
        (
            "In these data",
            triage.prevalence,
            found.positive_predictive_value,
            found.negative_predictive_value,
        ),
        ("Elsewhere", prevalence, *predictive_values_at(triage.held_out, triage.called, prevalence)),
    ]
    columns = ["Setting", "Prevalence", "Positive predictive value", "Negative predictive value"]
    note = (
        "This assumes that sensitivity and specificity carry over, which a different mix of patients upsets."
    )
    frame = pd.DataFrame(rows, columns=columns)
    return Sheet("Predictive values at another prevalence", frame, dict.fromkeys(columns, percent), note)


def cost_sentence(triage: Triage, cost_ratio: float) -> str:
    cost = expected_cost(triage.held_out, triage.called, cost_ratio)
    default = default_costs(triage.held_out, cost_ratio)
    return (
        f"If a miss is as bad as {cost_ratio:g} false alarm{'s' * (cost_ratio != 1)}, the errors in 100 "
        f"patients add up to {in_a_sentence(cost, _per_hundred)} false alarms. Calling everyone positive "
        f"would cost {_per_hundred(default['everyone'].value)}, "
        f"and nobody {_per_hundred(default['nobody'].value)}."
    )


def cost_sheet(results: Results, cutoff: Cutoff, cost_ratio: float) -> Sheet:
    headings: dict[str, Heading] = {
        "label": "Model",
        "cutoff": ("Cut-off", cutoff_percent),
        "cost": "Cost per 100 patients",
    }
    note = (
        f"Event: {results.outcome.label}. A false alarm costs 1 and a miss {cost_ratio:g}. For well "
        f"calibrated risks the best cut-off is {cutoff_percent(1 / (1 + cost_ratio))}."
    ) + rule_note(results, cutoff)
    frame = with_labels(results, cost_table(results, cutoff, cost_ratio))
    frame["cost"] = [
        replace(cost, value=100 * cost.value, se=100 * cost.se, low=100 * cost.low, high=100 * cost.high)
        for cost in frame["cost"]
    ]
    return Sheet.of("Expected cost", frame, headings, note)


def precision_sentence(scored: Scored, name: str) -> str:
    held_out = scored.held_out
    area = average_precision(held_out, scored.predicted(name))
    return (
        f"Averaged over cut-offs, {in_a_sentence(area, percent)} of those whom {scored.labels[name]} calls "
        f'positive have "{scored.outcome.label}", against {percent(pooled_mean(held_out, held_out.y).value)} '
        "of all patients."
    )


def precision_sheet(scored: Scored) -> Sheet:
    headings: dict[str, Heading] = {"label": "Model", "average_precision": ("Average precision", percent)}
    note = (
        f"Event: {scored.outcome.label}. Precision is the positive predictive value; recall is sensitivity."
    )
    return Sheet.of("Average precision", with_labels(scored, precision_table(scored)), headings, note)


def same_sensitivity_sentence(scored: Scored, name: str, sensitivity: float) -> str:
    frame = same_sensitivity_table(scored, name, sensitivity)
    leads = {scored.labels[other]: lead for other, lead in frame["difference"].drop(name).items()}
    sentence = (
        f"Set to find {percent(sensitivity)} of the cases, {scored.labels[name]} has a specificity of "
        f"{in_a_sentence(frame['specificity'][name], percent)}."
    )
    if any(math.isnan(lead.low) for lead in leads.values()):
        return f"{sentence} There are too few events to tell the models apart at this sensitivity."
    better = [label for label, lead in leads.items() if lead.low > 0]
    verb = "do" if len(better) > 1 else "does"
    return f"{sentence} {joined(better) or 'No other model'} {verb} clearly better."


def same_sensitivity_sheet(scored: Scored, name: str, sensitivity: float) -> Sheet:
    headings: dict[str, Heading] = {
        "label": "Model",
        "specificity": ("Specificity", percent),
        "difference": (f"Minus {scored.labels[name]}", percent),
    }
    note = (
        f"Event: {scored.outcome.label}. Each model gets the cut-off that finds this share of the held-out "
        "events. Differences are in percentage points."
    )
    frame = with_labels(scored, same_sensitivity_table(scored, name, sensitivity))
    return Sheet.of(f"Specificity at a sensitivity of {percent(sensitivity)}", frame, headings, note)


def marker_sentence(marker: Marker, results: Results, name: str) -> str:
    areas, label = marker_comparison(marker, name, 1.0)["auc"], results.labels[name]
    lead: Estimate = areas["lead"]
    words = (
        "clearly higher" if lead.low > 0 else "clearly lower" if lead.high < 0 else "not clearly different"
    )
    return (
        f'Alone, "{marker.column.name}" has an {label_auc(marker.held_out)} of '
        f"{in_a_sentence(areas['marker'], decimals)}. "
        f"{label} has {decimals(areas['model'].value)} in the same rows, which is {words}."
    )


def marker_sheet(marker: Marker, results: Results, name: str, sensitivity: float) -> Sheet:
    headings: dict[str, Heading] = {
        "label": "Score",
        "auc": (label_auc(marker.held_out), decimals),
        "specificity": (f"Specificity at {percent(sensitivity)} sensitivity", percent),
        "average_precision": ("Average precision", percent),
    }
    labels = [marker.column.name, results.labels[name], "The model's lead"]
    note = f"Event: {marker.outcome.label}. {marker.rows:,} rows have a value"
    note += f"; {marker.missing:,} have none and are left out." if marker.missing else "; none is missing."
    frame = marker_comparison(marker, name, sensitivity).assign(label=labels)
    return Sheet.of(
        "One predictor against the model", frame, headings, f"{note} {auc_note(marker.held_out)}".strip()
    )


def _per_hundred(cost: float) -> str:
    return significant(100 * cost)
