"""How well each model predicts rows that it never saw."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats
from superlearner_core.data.outcome import Outcome
from superlearner_core.ensemble.results import SUPER_LEARNER, Results, Scored
from superlearner_core.evaluation.frames import by_model
from superlearner_core.metrics import classes, continuous
from superlearner_core.metrics.bootstrap632 import compute_632_plus, compute_no_information_risk
from superlearner_core.metrics.estimates import Estimate, HeldOut, Widening, loss_difference, loss_over_folds
from superlearner_core.metrics.fold_selection import select_auc_folds
from superlearner_core.metrics.losses import CRITERIA, LOSSES, likeliest, log_loss
from superlearner_core.metrics.roc import POOLED_AUC, auc_estimate, auc_note


def performance_table(scored: Scored) -> pd.DataFrame:
    """For each model its risk with `se`, `min` and `max` over folds, then what suits the outcome."""
    rows = {}
    for name, predicted in scored.predictions.items():
        risk = loss_over_folds(scored.held_out, losses(scored, name))
        rows[name] = {"risk": risk.mean, "se": risk.mean.se, "min": risk.min, "max": risk.max}
        rows[name] |= _by_kind(scored.outcome, scored.held_out, predicted)
    return by_model(rows)


def fold_table(results: Results) -> pd.DataFrame:
    """The Super Learner in each outer split, such as a site: a fixed model on a separate test set."""
    rows, row_losses = [], losses(results, SUPER_LEARNER)
    for fold, label in enumerate(results.fold_labels):
        inside = results.held_out.folds == fold
        held_out = replace(results.held_out.subset(inside), widening=Widening())
        row = {
            "fold": label,
            "rows": int(inside.sum()),
            "risk": loss_over_folds(held_out, row_losses[inside]).mean,
        }
        if results.outcome.has_event:
            row["events"] = int(held_out.y.sum())
        rows.append(row | _by_kind(results.outcome, held_out, results.predicted(SUPER_LEARNER)[inside]))
    return pd.DataFrame(rows)


def optimism_table(results: Results) -> pd.DataFrame:
    """Each model's apparent risk beside its held-out risk. `risk_632` is the .632+ estimate."""
    inner, rows = results.final_inner, {}
    for name, predicted in results.apparent.items():
        apparent = CRITERIA[results.loss].score(inner.y, predicted, inner.weights)
        held_out = held_out_risk(results, name)
        rows[name] = {"held_out_risk": held_out, "apparent_risk": apparent, "optimism": held_out - apparent}
        if results.settings.scheme == "bootstrap632":
            no_information = compute_no_information_risk(results.loss, inner.y, predicted, inner.weights)
            rows[name]["risk_632"] = compute_632_plus(apparent, held_out, no_information)
        if results.out_of_bag_risks:
            rows[name]["out_of_bag_risk"] = results.out_of_bag_risks.get(name, np.nan)
    return by_model(rows)


def held_out_risk(scored: Scored, name: str) -> float:
    return loss_over_folds(scored.held_out, losses(scored, name)).mean.value


def risk_difference(scored: Scored, name: str, reference: str) -> Estimate:
    """One model's risk minus another's on the same rows. Below 0, the first is better."""
    return loss_difference(scored.held_out, losses(scored, name), losses(scored, reference))


def losses(scored: Scored, name: str) -> Floats:
    return LOSSES[scored.loss](np.asarray(scored.held_out.y, float), scored.predicted(name))


def pooling_note(scored: Scored) -> str:
    """`auc_note` for any outcome: empty if every class is ranked within every fold."""
    if not scored.outcome.classes:
        return ""
    by_class = classes.split_one_against_rest(scored.held_out)
    notes = {code: auc_note(binary) for code, binary in by_class.items()}
    if POOLED_AUC in notes.values():
        return POOLED_AUC
    if scored.outcome.has_event:
        return notes.get(1, "")
    ranked_counts = [select_auc_folds(binary).indices.size for binary in by_class.values()]
    note = "Each class's AUC is the mean over the folds that hold both it and another class."
    if any(ranked_counts) and not all(ranked_counts):
        return f"{note} A class with no such fold is left out of the mean."
    return note if any(notes.values()) else ""


def _by_kind(outcome: Outcome, held_out: HeldOut, predicted: Floats) -> dict[str, Any]:
    if outcome.kind == "continuous":
        return {
            "rmse": continuous.rmse(held_out, predicted),
            "mae": continuous.mae(held_out, predicted),
            "r_squared": continuous.r_squared(held_out, predicted),
        }
    surprise = loss_over_folds(held_out, log_loss(np.asarray(held_out.y, float), predicted)).mean
    if outcome.has_event:
        return {"auc": auc_estimate(held_out, predicted), "log_loss": surprise}
    return {
        "auc": classes.mean_class_auc(held_out, predicted),
        "accuracy": classes.accuracy(held_out, likeliest(predicted)),
        "kappa": classes.kappa(held_out, likeliest(predicted)),
        "log_loss": surprise,
    }
