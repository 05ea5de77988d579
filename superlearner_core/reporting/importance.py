"""Importance and partial dependence, as sentences and sheets."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats
from superlearner_core.data.columns.spelling import counted
from superlearner_core.ensemble.results import SUPER_LEARNER, Results
from superlearner_core.errors import quoted
from superlearner_core.evaluation.collinearity import MIN_COLLINEAR_R_SQUARED
from superlearner_core.evaluation.dependence import Dependence
from superlearner_core.evaluation.importance import MOST_REFITTED, Importance, Method, importance_table
from superlearner_core.evaluation.related import RELATED
from superlearner_core.evaluation.signal import assess_signal
from superlearner_core.reporting.findings import lower_first
from superlearner_core.reporting.numbers import Format, percent, significant
from superlearner_core.reporting.sheets import Heading, Sheet
from superlearner_core.reporting.tables import prediction_name, risk_name

METHODS: dict[Method, str] = {"shuffle": "shuffling", "refit": "refitting without it", "gain": "split gain"}
_MAX_NAMED_SETS, MAX_NAMED_MEMBERS = 3, 5


def importance_sentence(results: Results, importance: Importance, name: str = SUPER_LEARNER) -> str:
    """It vouches only for what stands clear of 0, in a model that is shown to predict."""
    label, table = results.labels[name], importance_table(importance, name)
    label = f"The {label}" if name == SUPER_LEARNER else label
    if not table["amount"][0].value > 0:
        return f"{label} gains nothing from any predictor."
    gain = importance.method == "gain"
    is_clear = [(amount.value if gain else amount.low) > 0 for amount in table["amount"]]
    # Always the first rows of the chart: the list ends at the first that is not clear, and never skips one.
    count = max([*is_clear[:_MAX_NAMED_SETS], False].index(False), 1)
    parts = [
        quoted(names)
        if len(names) == 1
        else f"related predictors together ({quoted(names, MAX_NAMED_MEMBERS)})"
        for names in table["predictors"][:count]
    ]
    verb = {"shuffle": "relies most on", "refit": "would most miss", "gain": "gains most by splitting on"}
    sentence = f"{label} {verb[importance.method]} {', then '.join(parts)}."
    if not assess_signal(results, name).is_shown:
        return f"{sentence} But it is not shown to predict better than guessing, so this may be chance."
    if is_clear[0]:
        return sentence
    return f"{sentence} But {'its' if any(is_clear) else 'every'} interval includes 0, so this may be chance."


def importance_sheet(results: Results, importance: Importance, name: str = SUPER_LEARNER) -> Sheet:
    table, gain = importance_table(importance, name), importance.method == "gain"
    table["label"] = [set_label(names, 30) for names in table["predictors"]]
    # The smallest rises deserve no more decimals than the largest.
    alike = partial(significant, like=max(abs(amount.value) for amount in table["amount"]))
    headings: dict[str, Heading] = {
        "label": "Predictor",
        "relative": ("Importance", whole_percent),
        "amount": ("Share of the gain", percent)
        if gain
        else (f"Rise in {lower_first(risk_name(results))}", alike),
    }
    title = f"Importance by {METHODS[importance.method]}: {results.labels[name]}"
    sheet = Sheet.of(title, table, headings, _importance_note(results, importance))
    return replace(sheet, limits=("lowest", "highest")) if gain else sheet


def importance_by_model_sheet(results: Results, importance: Importance) -> Sheet:
    """Every model side by side, in the Super Learner's order."""
    tables = {name: importance_table(importance, name) for name in importance.found}
    order = list(tables[SUPER_LEARNER]["predictors"])
    columns: dict[str, Sequence[object]] = {
        "Predictor": [set_label(names, MAX_NAMED_MEMBERS) for names in order]
    }
    for name, table in tables.items():
        shares = dict(zip(table["predictors"], table["relative"], strict=True))
        columns[results.labels[name]] = [shares[names].value for names in order]
    note = "Each model's top is 100%. A column is empty if no predictor lowers that model's error."
    title = f"Importance by {METHODS[importance.method]}: every learner"
    return Sheet(title, pd.DataFrame(columns), dict.fromkeys(columns, whole_percent), note)


def dependence_sentence(results: Results, found: Dependence, code: int | None = None) -> str:
    means, name = dependence_means(found, code)[SUPER_LEARNER], found.predictor.name
    form = prediction_format(results)
    what, values = lower_first(prediction_name(results.outcome, code)), value_labels(found)
    first, last = sorted([int(means.argmin()), int(means.argmax())])
    if form(means[first]) == form(means[last]):
        return f'The Super Learner\'s {what} stays at {form(means[first])} whatever "{name}" is.'
    return (
        f"On average, the Super Learner's {what} is {form(means[first])} "
        f'when "{name}" is {values[first]}, '
        f"and {form(means[last])} when it is {values[last]}."
    )


def dependence_sheet(results: Results, found: Dependence, code: int | None = None) -> Sheet:
    means = {results.labels[name]: mean for name, mean in dependence_means(found, code).items()}
    rows = f"{found.rows:,} rows"
    if found.rows < len(results.final_rows):
        rows += f", spread evenly over the predictions for all {len(results.final_rows):,},"
    note = (
        f"{prediction_name(results.outcome, code)} from the final model, averaged over {rows} "
        "with each given this value. "
        "It shows what the model does, not what changing the predictor would do to a patient; with related "
        "predictors, some of these patients could not exist."
    )
    if not found.predictor.levels:
        note += " A number with many values is shown over its middle 95%."
    elif len(found.values) < len(found.predictor.levels):
        note += f" Of {len(found.predictor.levels):,} levels, the {len(found.values)} commonest are shown."
    frame = pd.DataFrame({"Value": value_labels(found)} | means)
    return Sheet(
        f"Partial dependence on {found.predictor.name}",
        frame,
        dict.fromkeys(means, prediction_format(results)),
        note,
    )


def steepest_first(found: Sequence[Dependence], code: int | None = None) -> list[Dependence]:
    return sorted(found, key=lambda one: -np.ptp(dependence_means(one, code)[SUPER_LEARNER]))


def dependence_means(found: Dependence, code: int | None) -> dict[str, Floats]:
    return {name: mean if mean.ndim == 1 else mean[:, code or 0] for name, mean in found.means.items()}


def value_labels(found: Dependence) -> list[str]:
    column, values = found.predictor, found.values
    if np.isnan(values).any():
        return ["missing"]
    if column.levels:
        return [column.levels[int(code)] for code in values]
    if column.type == "date":
        return [str(np.datetime64(int(day), "D")) for day in values]
    # Values that lie close together need more digits than their size alone would give them.
    span = float(np.ptp(values))
    return [f"{v:,.0f}" if v.is_integer() else significant(v, min(abs(v), span)) for v in values.tolist()]


def prediction_format(results: Results) -> Format:
    return percent if results.outcome.classes else significant


def set_label(names: Sequence[str], most: int) -> str:
    if len(names) == 1:
        return names[0]
    return f"Together: {', '.join(names[:most])}" + f" and {len(names) - most} more" * (len(names) > most)


def whole_percent(value: float) -> str:
    return f"{value:z.0%}"


def _importance_note(results: Results, importance: Importance) -> str:
    risk, total, tried = (
        lower_first(risk_name(results)),
        len(results.task.predictors),
        importance.predictor_count,
    )
    if importance.method == "shuffle":
        parts = [
            f"How much the held-out {risk} rises when a predictor's values are swapped between patients "
            f"({counted(importance.repeats, 'shuffle')}). Brackets hold 95% intervals."
        ]
        bound = f"the {tried} that the final fits use most were shuffled; being picked flatters them a little"
    elif importance.method == "refit":
        parts = [
            f"How much the held-out {risk} rises when the learners are refitted without a predictor, with "
            "their tuning and weights unchanged. Brackets hold 95% intervals."
        ]
        bound = f"the {tried} that lead when shuffled were left out in turn"
        bound += " (more would take too long)" * (len(importance.sets) < MOST_REFITTED)
    else:
        parts = [
            "How much a predictor's splits improve the fit to the training rows. "
            "It favours predictors with many values, even useless ones."
        ]
        if importance.repeats:
            parts.append(f"Brackets hold the range over refits to {importance.repeats} outer splits.")
        bound = f"the {tried} with most gain are listed"
    parts.append("The top is 100%.")
    if tried > len(importance.sets):
        parts.append(
            "Related predictors stand in for one another, so they are judged only together: those correlated "
            f"at {RELATED} or more, or where several explain {MIN_COLLINEAR_R_SQUARED:.0%} of the variance "
            "of another."
        )
    if tried < total:
        parts.append(f"Of {total:,} predictors, {bound}.")
    return " ".join([*parts, "Importance is not cause."])
