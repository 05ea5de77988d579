"""Cut-offs on a model's risk and on one predictor."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from superlearner_core.api import analyze
from superlearner_core.data.outcome import Outcome
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import InputError
from superlearner_core.evaluation.marker import as_marker, marker_comparison, marker_triage
from superlearner_core.evaluation.one_class import against_rest
from superlearner_core.evaluation.triage import Triage, among_patients, model_triage, score_distribution
from superlearner_core.metrics.estimates import HeldOut
from superlearner_core.reporting import cutoffs as words
from superlearner_core.reporting.figures.cutoffs import operating_figure
from tests import simulated

NINETY = Cutoff(rule="sensitivity", value=0.9)


def fit(frame):
    return analyze(simulated.with_folds(frame, 4), "y", fold_column="fold", learners=["logistic"])


@pytest.fixture(scope="module")
def results():
    frame = simulated.binary(160)
    return fit(frame.assign(x2=frame["x2"].mask(frame.index % 9 == 0)))


def table_of(found, alarmed, missed, cleared):
    y, called = (
        np.repeat(cells, [found, alarmed, missed, cleared]) for cells in ([1, 0, 1, 0], [1, 1, 0, 0])
    )
    outcome = Outcome("y", "binary", ("no", "yes"), "y = yes")
    return Triage("Test", outcome, HeldOut.independent(y), len(y), 1.0 * called, called == 1, 0.5)


def test_the_sheets_of_a_worked_table():
    sheets = words.measures_sheets(table_of(50, 150, 100, 700))
    shown = {name: cell.split()[0] for sheet in sheets for name, cell, _ in sheet.shown().to_numpy()}
    assert (shown["Risk ratio"], shown["Odds ratio"]) == ("2.00", "2.33")
    assert (shown["Sensitivity"], shown["Specificity"]) == ("33%", "82%")


@pytest.mark.parametrize(
    ("cells", "whole"),
    [
        ((50, 150, 100, 700), [5, 10, 15, 70]),
        ((1, 1, 1, 0), [33, 34, 33, 0]),
        ((10, 90, 10, 1890), [5, 5, 45, 945]),
    ],
)
def test_the_picture_holds_whole_patients_and_a_thousand_for_a_rare_event(cells, whole):
    assert list(among_patients(table_of(*cells)).values()) == whole


def test_each_point_of_the_clickable_curve_is_the_table_of_its_cutoff(results):
    curve = operating_figure(model_triage(results, "logistic", NINETY)).data[0]
    called = results.predictions["logistic"] >= np.asarray(curve.customdata)[:, None]
    events = results.held_out.events
    assert called[:, events].mean(axis=1) == pytest.approx(curve.y)
    assert called[:, ~events].mean(axis=1) == pytest.approx(curve.x)


def test_the_distribution_holds_everyone(results):
    bins = score_distribution(model_triage(results, "logistic", NINETY))
    risks = results.predictions["logistic"][results.held_out.events]
    assert bins[["events", "others"]].sum().tolist() == pytest.approx([1, 1])
    assert bins["events"][bins["end"] <= bins["end"][19]].sum() == pytest.approx(
        np.mean(risks < bins["end"][19])
    )


def test_a_marker_gets_its_cutoff_from_training_rows(results):
    marker = as_marker(results, "x2")
    triage, frame = marker_triage(marker, NINETY), results.task.frame.dropna()
    x, event, fold = frame["x2"], frame["y"] == "1", frame["fold"].astype(int)

    def ninth_decile(rows):
        return np.quantile(x[rows & event], 0.9, method="inverted_cdf")

    assert (marker.rows, marker.missing, triage.rising) == (142, 18, False)
    assert triage.in_folds == tuple(ninth_decile(fold != k) for k in range(1, 5))
    assert triage.cutoff == ninth_decile(fold > 0)
    assert triage.called.tolist() == [v <= triage.in_folds[k - 1] for k in range(1, 5) for v in x[fold == k]]
    assert f"x2 ≤ {triage.cutoff:.6g}" in words.triage_sentence(triage)
    assert "18 have none" in words.marker_sheet(marker, results, "logistic", 0.8).note
    by_fold = [roc_auc_score(event[fold == k], -x[fold == k]) for k in range(1, 5)]
    assert marker_comparison(marker, "logistic", 0.8)["auc"]["marker"].value == pytest.approx(
        np.mean(by_fold)
    )


def test_a_marker_takes_a_cutoff_in_its_own_units(results):
    triage = marker_triage(as_marker(results, "x2"), 0.25)
    assert triage.called.sum() == (results.task.frame["x2"] <= 0.25).sum()
    assert words.rule_sentence(triage) == ""


def test_a_useless_marker_scores_chance_and_not_below_it():
    frame = simulated.binary(80)
    # Two folds point one way and two the other, so each would be outvoted by its training rows.
    frame["x3"] = 0.1 * frame["x3"] + np.where(frame.index % 4 < 2, 1, -1) * (2 * frame["y"] - 1)
    results = analyze(
        simulated.with_folds(frame, 4), "y", fold_column="fold", learners=["mean"], predictors=["x3"]
    )
    assert marker_comparison(as_marker(results, "x3"), "mean", 0.8)["auc"]["marker"].value == 0.5


def test_a_marker_needs_an_order_and_a_rule_or_a_number(results):
    with pytest.raises(InputError, match="ordered values"):
        as_marker(results, "fold")
    with pytest.raises(InputError, match="own units"):
        marker_triage(as_marker(results, "x1"), Cutoff(value=0.5))


def test_one_class_against_the_rest_follows_a_rule():
    results = fit(simulated.multiclass(120))
    triage = model_triage(against_rest(results, 2), "logistic", NINETY)
    inner = results.final_inner
    cedars = inner.predictions["logistic"][inner.y == 2, 2]
    assert triage.outcome.label == "y = cedar"
    assert triage.cutoff == -np.quantile(-cedars, 0.9, method="inverted_cdf")
    assert as_marker(results, "x1", 2).sign == 1
    assert as_marker(results, "x1", 0).sign == -1
