"""Sentences and sheets for a variant beside its baseline, a mix made by hand, and a sweep."""

from dataclasses import replace

import numpy as np
import pandas as pd

from superlearner_core.ensemble.results import SUPER_LEARNER, Results, Scored
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.headline import Judged, headline_figures
from superlearner_core.evaluation.performance import pooling_note
from superlearner_core.evaluation.sweeps import PICKED, Sweep, best_value
from superlearner_core.evaluation.variants import Comparison
from superlearner_core.metrics.estimates import Estimate
from superlearner_core.reporting.findings import lower_first
from superlearner_core.reporting.numbers import (
    cutoff_percent,
    decimals,
    in_a_sentence,
    percent,
    significant,
    written,
)
from superlearner_core.reporting.sheets import Heading, Sheet
from superlearner_core.reporting.tables import name_auc, risk_name

SIDES = ("Baseline", "Variant")
MIX_SIDES = ("Super Learner", "Your mix")
MIX_CAUTION = (
    "Your mix is tuned on the same held-out rows that score it, and so are the weights that the sliders "
    "start from. The Super Learner chose its weights without them. Report its figures, not your mix's."
)


def figure_names(scored: Scored) -> dict[str, str]:
    """What people call each of the headline figures."""
    outcome = scored.outcome
    names = {"risk": risk_name(scored), "r_squared": "R²", "mae": "Mean absolute error"}
    names["auc"] = name_auc(scored)
    if outcome.has_event:
        return names | {"class_1": "Missed cases", "class_0": "False alarms"}
    errors = {f"class_{code}": f"Error in {label}" for code, label in enumerate(outcome.classes)}
    return names | errors


def comparison_sentence(comparison: Comparison) -> str:
    baseline, variant, risk = comparison.baseline, comparison.variant, comparison.table.loc["risk"]
    label, difference = variant.scored.labels[variant.name], risk["difference"]
    if np.array_equal(baseline.scored.predicted(baseline.name), variant.scored.predicted(variant.name)):
        # A learner that is in one run only has no difference.
        differences = comparison.learners.get("difference", [None])
        moved = any(not isinstance(cell, Estimate) or cell.se != 0 for cell in differences)
        why = ", as it gives no weight to what changed" if moved and variant.name == SUPER_LEARNER else ""
        return f"No difference: {label} makes exactly the same predictions{why}."
    answer = "Better" if difference.high < 0 else "Worse" if difference.low > 0 else "No clear difference"
    before, after = significant(risk["baseline"].value), significant(risk["variant"].value)
    move = f"stays near {after}" if before == after else f"goes from {before} to {after}"
    return (
        f"{answer}: the {lower_first(risk_name(variant.scored))} of {label} {move}, "
        f"a change of {in_a_sentence(difference)}."
    )


def mix_sentence(comparison: Comparison) -> str:
    risk, name = comparison.table.loc["risk"], lower_first(risk_name(comparison.variant.scored))
    return (
        f"Your mix has a {name} of {significant(risk['variant'].value)}, which is flattered, against the "
        f"Super Learner's honest {significant(risk['baseline'].value)}."
    )


def comparison_sheet(comparison: Comparison, sides: tuple[str, str] = SIDES) -> Sheet:
    scored, frame = comparison.variant.scored, comparison.table.copy()
    rates = frame.index.str.startswith("class_")
    frame.loc[rates] = frame.loc[rates].map(_in_per_cent)
    names = figure_names(scored)
    frame["figure"] = [
        names[name] + " (%)" * int(rate) for name, rate in zip(frame.index, rates, strict=True)
    ]
    headings = {"figure": "Figure", "baseline": sides[0], "variant": sides[1], "difference": "Difference"}
    notes = [
        _reading_note(scored, comparison.cutoff),
        "Differences are paired by patient; one whose interval holds 0 may be chance.",
    ]
    notes += dict.fromkeys(pooling_note(side.scored) for side in (comparison.baseline, comparison.variant))
    return Sheet.of("Side by side", frame, headings, " ".join(filter(None, notes)))


def learners_sheet(comparison: Comparison) -> Sheet:
    risk = risk_name(comparison.variant.scored)
    headings: dict[str, Heading] = {
        "label": "Learner",
        "baseline_weight": ("Baseline weight", decimals),
        "variant_weight": ("Variant weight", decimals),
        "baseline_risk": "Baseline error",
        "variant_risk": "Variant error",
        "difference": "Difference in error",
    }
    note = f"Error is the learner's own {lower_first(risk)}. A blank means that it is not in that run."
    return Sheet.of("Weights and learners", comparison.learners, headings, note)


def score_phrase(results: Results) -> str:
    """The Super Learner's risk, and its AUC or R²."""
    figures = headline_figures(Judged.of(results, SUPER_LEARNER, results.settings.chosen_cutoff))
    names = figure_names(results)
    return ", ".join(
        f"{lower_first(names[name])} {written(figures[name].value)}" for name in list(figures)[:2]
    )


def variants_sentence(count: int) -> str:
    """Empty until there is a choice to be flattered by."""
    if count < 2:
        return ""
    return (
        f"{count:,} variants have been tried on this table. The best of many looks better than it is, and no "
        "interval allows for that: if you keep one for its score, report how many you tried."
    )


def sweep_sentence(found: Sweep, table: pd.DataFrame) -> str:
    """`table` is from `sweep_table`."""
    best = best_value(table)
    looks, honest = table.at[best, "risk"], table.at[PICKED, "risk"]
    return (
        f"Of {len(found.settings)} values, {found.parameter.name} {best} looks best, with a "
        f"{lower_first(risk_name(found.alone))} of {significant(looks.value)}. "
        f"The honest estimate for picking the best is {in_a_sentence(honest)}."
    )


def sweep_sheet(found: Sweep, table: pd.DataFrame, cutoff: Cutoff) -> Sheet:
    best = best_value(table)
    rows = {best: f"{best} (best in hindsight)", PICKED: "Picked honestly"}
    headings: dict[str, Heading] = {"value": found.parameter.name}
    for name in table:
        headings[name] = (
            figure_names(found.alone)[name],
            percent if name.startswith("class_") else significant,
        )
    note = (
        f"{_reading_note(found.alone, cutoff)} The best value is flattered, as the rows that score it also "
        "chose it. In the last row, each fold picks the value from its own training rows: report that one."
    )
    frame = table.assign(value=[rows.get(name, name) for name in table.index])
    return Sheet.of(f"Sweep of {found.parameter.name}", frame, headings, note)


def _reading_note(scored: Scored, cutoff: Cutoff) -> str:
    note = f"Higher is better for {'AUC' if scored.outcome.classes else 'R²'}, and lower for the rest."
    if not scored.outcome.has_event:
        return note
    at = f"of {cutoff_percent(cutoff.value or 0)}" if cutoff.rule == "fixed" else "found by rule in each fold"
    return f"Event: {scored.outcome.label}, at a cut-off {at}. {note}"


def _in_per_cent(rate: Estimate) -> Estimate:
    return replace(rate, value=100 * rate.value, se=100 * rate.se, low=100 * rate.low, high=100 * rate.high)
