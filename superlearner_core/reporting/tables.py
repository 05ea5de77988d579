"""The main tables of a run, as sheets."""

import pandas as pd

from superlearner_core.data.outcome import Outcome
from superlearner_core.ensemble.results import DISCRETE, Preview, Results, Scored
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.ensemble import tuning_table, weights_table
from superlearner_core.evaluation.errors import confusion_table, error_table
from superlearner_core.evaluation.performance import (
    fold_table,
    optimism_table,
    performance_table,
    pooling_note,
)
from superlearner_core.learners.specs import value_text
from superlearner_core.metrics.losses import CRITERIA
from superlearner_core.reporting.auc_labels import label_auc
from superlearner_core.reporting.numbers import count, cutoff_percent, decimals, percent
from superlearner_core.reporting.sheets import Heading, Sheet

BY_RULE = " The rule was applied afresh in each training sample; the cut-off given is the final model's."


def risk_name(scored: Scored) -> str:
    """What the risk is called. To a clinician "risk" is a patient's, so pages use this name instead."""
    return criterion_name(scored.outcome, scored.loss)


def criterion_name(outcome: Outcome, criterion: str) -> str:
    """Squared error is a Brier score only where classes are predicted."""
    if criterion == "squared":
        return "Brier score" if outcome.classes else "Mean squared error"
    return "Mean absolute error" if criterion == "absolute" else CRITERIA[criterion].label


def prediction_name(outcome: Outcome, code: int | None = None) -> str:
    """With more than two classes, that of class `code`."""
    if outcome.kind == "multiclass":
        return f"Chance of {outcome.name} = {outcome.classes[code or 0]}"
    return f"Risk of {outcome.label}" if outcome.has_event else f"Predicted {outcome.name}"


def rule_note(results: Results, cutoff: Cutoff) -> str:
    """For a table that gives one cut-off beside figures that come from several."""
    return BY_RULE if cutoff.rule != "fixed" and len(results.inner) > 1 else ""


def with_labels(scored: Scored, frame: pd.DataFrame) -> pd.DataFrame:
    """A table by model, with the models' labels in a column `label`."""
    return frame.assign(label=[scored.labels[name] for name in frame.index])


def performance_sheet(scored: Scored) -> Sheet:
    risk, frame = risk_name(scored), with_labels(scored, performance_table(scored))
    headings: dict[str, Heading] = {
        "label": "Model",
        **_measures(scored, is_over_folds=True),
        "risk": risk,
        "se": "Standard error",
    }
    if scored.held_out.folds.max() > 0:
        headings |= {"min": "Best fold", "max": "Worst fold"}
    note = f"{risk} is the prediction error, or risk: lower is better. Brackets hold 95% intervals."
    if not scored.outcome.classes:
        note += " MAE is the average miss, in the outcome's units; RMSE counts large misses for more."
    if DISCRETE in scored.predictions:
        note += " The Discrete Super Learner picks the one best learner instead of blending them."
    if scored.outcome.has_event:
        note = f"Event: {scored.outcome.label}. {note}"
    return Sheet.of("Held-out performance", frame, headings, f"{note} {pooling_note(scored)}".strip())


def fold_sheet(results: Results) -> Sheet:
    part = results.settings.fold_column or "fold"
    headings: dict[str, Heading] = {
        "fold": "Left out",
        "rows": "Rows",
        "events": "Events",
        "risk": risk_name(results),
    }
    note = "Small parts have wide intervals, so expect them to differ by chance."
    return Sheet.of(
        f"The Super Learner in each {part}",
        fold_table(results),
        headings | _measures(results, is_over_folds=False),
        note,
    )


def weights_sheet(preview: Preview) -> Sheet:
    headings: dict[str, Heading] = {
        "label": "Learner",
        "risk": risk_name(preview),
        "weight": ("Weight", decimals),
        "mean": ("Mean over folds", decimals),
        "min": ("Lowest", decimals),
        "max": ("Highest", decimals),
    }
    note = (
        "The weight is the learner's share in the final model. Similar learners trade weight from fold to "
        "fold, so a weight of 0 does not mean a poor learner. The errors here are from the cross-validation "
        "that chose the weights, and may differ from the held-out ones."
    )
    return Sheet.of("Ensemble weights", with_labels(preview, weights_table(preview)), headings, note)


def optimism_sheet(results: Results) -> Sheet:
    headings: dict[str, Heading] = {
        "label": "Model",
        "held_out_risk": "Held out",
        "risk_632": ".632+ estimate",
        "out_of_bag_risk": "Out of bag",
        "apparent_risk": "Apparent (do not report)",
        "optimism": "Optimism",
    }
    note = "Apparent error is measured on a model's own training rows. Optimism is how much it flatters."
    frame = with_labels(results, optimism_table(results))
    if "out_of_bag_risk" in frame and frame["out_of_bag_risk"].notna().any():
        note += " Out of bag is a forest's own check: each row is predicted by the trees that did not see it."
    if results.settings.scheme == "bootstrap632":
        note += (
            " The .632+ estimate blends the apparent and held-out errors, and leans on the held-out one "
            "the more a model overfits. The verdict uses the held-out predictions alone."
        )
    title = f"{risk_name(results)}, held out and apparent"
    return Sheet.of(title, frame, headings, note)


def tuning_sheet(results: Results, name: str) -> Sheet:
    tuning = results.tuning[name]
    frame = tuning_table(tuning)
    settings = [
        ", ".join(f"{key} {value_text(v)}" for key, v in values.items()) for values in tuning.candidates
    ]
    headings: dict[str, Heading] = {
        "setting": "Setting",
        "score": criterion_name(results.outcome, tuning.criterion),
        "se": "Standard error",
        "picked": "Picked in folds",
        "chosen": "In the final model",
    }
    frame = frame.assign(setting=settings, chosen=frame["chosen"].map({True: "yes", False: ""}))
    note = "The best of these scores flatters the learner a little. Its held-out performance does not."
    return Sheet.of(f"Tuning of {results.labels[name]}", frame, headings, note)


def confusion_sheet(results: Results, name: str, cutoff: Cutoff) -> Sheet:
    """The counts, with each true class's total and error rate under its column."""
    counts = confusion_table(results, name, cutoff)
    totals = counts.sum()
    wrong = (totals - counts.to_numpy().diagonal()) / totals
    body = pd.concat([counts.map(count), totals.map(count).to_frame().T])
    body.loc[len(body)] = [
        percent(rate) if total else "undefined" for rate, total in zip(wrong, totals, strict=True)
    ]
    body.columns = [f"Truly {label}" for label in counts.columns]
    body.insert(
        0, results.outcome.name, [*(f"Called {label}" for label in counts.index), "Total", "Error rate"]
    )
    note = ""
    if len(results.rows) > len(set(results.rows)) or results.held_out.weights.std() > 0:
        note = "Counts are weighted, or averaged over repeats, and scaled to the number of rows tested."
    if results.outcome.kind == "survival":
        note += " Patients followed for long enough stand in for those who were censored." * bool(note)
    return Sheet(f"Calls of {results.labels[name]}", body.reset_index(drop=True), note=note)


def error_sheet(results: Results, cutoff: Cutoff) -> Sheet:
    outcome = results.outcome
    headings: dict[str, Heading] = {"label": "Model"}
    if outcome.has_event:
        headings |= {
            "cutoff": ("Cut-off", cutoff_percent),
            "class_1": ("Missed cases", percent),
            "class_0": ("False alarms", percent),
        }
        note = (
            f"Event: {outcome.label}. Missed cases (the false-negative rate) are a share of those with the "
            "event, and false alarms (the false-positive rate) a share of those without."
        ) + rule_note(results, cutoff)
    else:
        headings |= {
            f"class_{code}": (f"Error in {label}", percent) for code, label in enumerate(outcome.classes)
        }
        note = "Each patient is called the likeliest class."
    headings["overall"] = ("All errors", percent)
    return Sheet.of("Error rates", with_labels(results, error_table(results, cutoff)), headings, note)


def name_auc(scored: Scored, is_over_folds: bool = True) -> str:
    """Return the AUC's heading. With more than two classes, it is the mean of the classes' AUCs."""
    name = "AUC" if scored.outcome.has_event else "Mean AUC"
    return label_auc(scored.held_out, name) if is_over_folds and scored.outcome.classes else name


def _measures(scored: Scored, is_over_folds: bool) -> dict[str, Heading]:
    return {
        "auc": (name_auc(scored, is_over_folds), decimals),
        "accuracy": ("Accuracy", percent),
        "kappa": ("Kappa", decimals),
        "rmse": "RMSE",
        "mae": "MAE",
        "r_squared": ("R²", decimals),
    }
