"""Calibration, benefit, comparisons and subgroups."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.duration.survfunc import SurvfuncRight

from superlearner_core.api import analyze
from superlearner_core.data.outcome import Outcome
from superlearner_core.ensemble.results import NO_PREDICTORS, SUPER_LEARNER, Scored
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.comparisons import differences, simplest_learner
from superlearner_core.evaluation.marker import as_marker, marker_triage
from superlearner_core.evaluation.one_class import against_rest
from superlearner_core.evaluation.quality import benefit_table, useful_range
from superlearner_core.evaluation.subgroups import (
    NOT_FOLLOWED,
    RARE_OUTCOME,
    TOO_SMALL,
    held_out_among,
    subgroup_table,
)
from superlearner_core.evaluation.triage import model_triage
from superlearner_core.metrics.estimates import HeldOut, pooled_mean
from superlearner_core.reporting import cutoffs, quality
from superlearner_core.reporting.figures import cutoffs as cutoff_figures
from superlearner_core.reporting.figures import quality as quality_figures
from tests import simulated

HALF = Cutoff(value=0.5)
RANDOM = np.random.default_rng(0)
RISK = expit(RANDOM.normal(-0.5, 1.3, 2000))
Y = 1.0 * (RANDOM.random(2000) < RISK)


def scored_as(**predictions):
    outcome, labels = Outcome("y", "binary", ("0", "1"), "y = 1"), {name: name for name in predictions}
    return Scored(outcome, HeldOut.independent(Y), predictions, {}, labels, "squared")


def fit(frame, **settings):
    usual = {"outcome": "y", "predictors": ["x1", "x2"], "learners": ["mean", "lasso"], "folds": 3}
    return analyze(frame, **usual | settings)


@pytest.mark.parametrize(
    ("shift", "stretch", "words"),
    [
        (0, 1, "are well calibrated"),
        (-1, 1, "are too low on average"),
        (1, 1, "are too high on average"),
        (0, 2, "too extreme"),
        (0, 0.85, "a little too cautious"),
        (0, 0.5, "too cautious"),
    ],
)
def test_known_miscalibration_is_named(shift, stretch, words):
    assert words in quality.quality_sentence(scored_as(m=expit(shift + stretch * logit(RISK))), "m")


def test_only_a_real_signal_has_a_useful_range():
    low, high = useful_range(scored_as(m=RISK), "m")
    assert low < 0.15
    assert high > 0.7
    assert useful_range(scored_as(m=np.random.default_rng(1).permutation(RISK)), "m") is None


def test_net_benefit_by_hand():
    row = benefit_table(scored_as(m=RISK), "m", np.array([0.2])).iloc[0]
    treated = RISK >= 0.2
    worth = treated * np.where(Y == 1, 1, -0.25)
    assert row["net_benefit"].value == pytest.approx(worth.mean())
    assert row["net_benefit"].se == pytest.approx(worth.std() / np.sqrt(len(Y)))
    assert row["avoided"] == pytest.approx(np.mean(~treated * np.where(Y == 1, -4, 1)))


def test_the_simplest_learner_must_come_within_one_standard_error():
    blurred = expit(0.75 * logit(RISK))
    found = simplest_learner(scored_as(forest=RISK, logistic=blurred, mean=np.full(len(Y), Y.mean())))
    assert (found.best, found.simplest) == ("forest", "logistic")
    loss = (Y - RISK) ** 2
    limit = loss.mean() + loss.std(ddof=1) / np.sqrt(len(Y))
    rivals = [expit(stretch * logit(RISK)) for stretch in np.linspace(0.3, 0.9, 25)]
    chosen = [simplest_learner(scored_as(forest=RISK, logistic=rival)).simplest for rival in rivals]
    assert chosen == ["logistic" if np.mean((Y - rival) ** 2) <= limit else "forest" for rival in rivals]
    assert set(chosen) == {"logistic", "forest"}


def test_the_difference_in_mean_auc_matches_scikit_learn():
    ours, theirs = np.random.default_rng(2).dirichlet([1, 1, 1], (2, 90))
    y = np.arange(90) % 3
    scored = replace(
        scored_as(a=ours, b=theirs),
        outcome=Outcome("y", "multiclass", tuple("abc")),
        held_out=HeldOut.independent(y),
    )
    areas = [roc_auc_score(y, predicted, multi_class="ovr") for predicted in (ours, theirs)]
    assert differences(scored, "a", "b")["auc"].value == pytest.approx(areas[0] - areas[1])


def test_subgroups_add_up_and_say_what_is_undefined():
    frame = simulated.binary(120)
    ward = np.where((frame["y"] == 0) & (frame.index < 30), "quiet", "busy")
    frame = frame.assign(
        ward=pd.Series(ward).mask(frame.index >= 110),
        seen=pd.date_range("2020-01-01", periods=120),
        code=[f"P{number:03}" for number in range(120)],
    )
    results = fit(frame, scheme="repeated", repeats=2)
    tables = {
        c: subgroup_table(results, "lasso", c, HALF).set_index("group")
        for c in ("ward", "x3", "seen", "code")
    }
    for table in tables.values():
        assert table[["rows", "events"]].iloc[1:].sum().tolist() == [120, frame["y"].sum()]
    assert tables["ward"].index.tolist() == ["All", "busy", "quiet", "(missing)"]
    assert tables["ward"].loc["quiet", "sensitivity"].reason == "No patient had the event."
    assert tables["x3"]["rows"].tolist() == [120, 30, 30, 30, 30]
    assert tables["seen"].index[1] == "2020-01-01 to 2020-01-30"
    assert tables["code"].loc["(all other values)", "rows"] == 120
    busy = (frame["ward"] == "busy").to_numpy()[results.rows]
    y, predicted, folds = (
        results.held_out.y[busy],
        results.predictions["lasso"][busy],
        results.held_out.folds[busy],
    )
    by_fold = [brier_score_loss(y[folds == k], predicted[folds == k]) for k in range(6)]
    assert tables["ward"].loc["busy", "risk"].value == pytest.approx(np.mean(by_fold))
    assert tables["ward"].loc["busy", "sensitivity"].value == pytest.approx(np.mean(predicted[y == 1] >= 0.5))


@pytest.mark.parametrize("kind", ["binary", "multiclass", "continuous"])
def test_a_handful_of_patients_get_no_figures_and_one_is_not_named(kind):
    ward = ["solo", *["small"] * 7, *["east", "west"] * 56]
    results = fit(simulated.of_kind(kind, rows=120)[0].assign(ward=ward))
    sheet = quality.subgroup_sheet(results, "lasso", "ward", HALF)
    shown = sheet.shown().set_index("Group")
    assert list(shown.index) == ["All", "east", "small", "west", "(all other values)"]
    figures = shown.drop(columns=["Rows", "Events"], errors="ignore")
    assert (figures == "undefined").all(axis=1).tolist() == [False, False, True, False, True]
    assert TOO_SMALL in sheet.footnote
    sentence = quality.subgroup_sentence(results, "lasso", "ward")
    assert "small" not in sentence
    assert sentence.endswith("It is undefined in 2 groups.")
    if kind == "binary":
        assert shown.loc["(all other values)", "Events"] == ""
        assert "Events are not counted" in sheet.footnote


def test_an_auc_from_three_events_has_no_interval():
    frame = simulated.binary(120)
    quiet = frame.groupby("y").cumcount() < np.where(frame["y"] == 1, 3, 30)
    table = subgroup_table(fit(frame.assign(ward=np.where(quiet, "quiet", "busy"))), "lasso", "ward")
    busy, quiet = table["auc"][1:]
    assert busy.low < busy.value
    assert np.isfinite([quiet.value, quiet.low]).tolist() == [True, False]
    assert quiet.reason == RARE_OUTCOME


def test_each_subgroup_has_its_own_censoring():
    frame, roles = simulated.of_kind("survival", rows=180)
    site = np.array(["early", "late", "new"])[frame.index % 3]
    closed = np.where(site == "new", 2, np.inf)
    frame = frame.assign(
        site=site, y=frame["y"] * (frame["time"] <= closed), time=frame["time"].clip(upper=closed)
    )
    results, early = fit(frame, **roles), frame[site == "early"]
    held_out = held_out_among(results, (site == "early")[results.rows])
    curve = SurvfuncRight(early["time"], early["y"])
    assert pooled_mean(held_out, held_out.y).value == pytest.approx(
        1 - curve.surv_prob[curve.surv_times <= 6][-1]
    )
    assert subgroup_table(results, "lasso", "site", HALF).iloc[-1]["auc"].reason == NOT_FOLLOWED


def test_a_patient_id_keeps_copies_from_narrowing_the_odds_ratio():
    frame = simulated.with_folds(simulated.binary(90).assign(patient=[f"P{n:03}" for n in range(90)]), 3)
    ratios = []
    for copies in (1, 3):
        results = fit(
            pd.concat([frame] * copies),
            group="patient",
            fold_column="fold",
            folds=None,
            learners=["logistic"],
        )
        sheet = cutoffs.measures_sheets(model_triage(results, "logistic", HALF))[1]
        ratios.append(sheet.frame.set_index("Figure")["Value"]["Odds ratio"])
    assert (ratios[1].low, ratios[1].high) == pytest.approx((ratios[0].low, ratios[0].high))


@pytest.mark.parametrize(
    ("kind", "scheme"),
    [("binary", "bootstrap632"), ("survival", "nested"), ("multiclass", "split"), ("continuous", "nested")],
)
def test_every_view_has_something_to_show(kind, scheme):
    frame, roles = simulated.of_kind(kind, rows=150)
    results = fit(frame, **roles, scheme=scheme, **{"repeats": 3} if kind == "binary" else {})
    code, name, rule = 1 if kind == "multiclass" else None, SUPER_LEARNER, Cutoff(rule="youden")
    event, grouped = against_rest(results, code), (results, name, "x3")
    sentences = [
        quality.quality_sentence(event, name),
        quality.calibration_sentence(event, name),
        quality.comparison_sentence(results, name, NO_PREDICTORS),
        quality.simplest_sentence(results),
        quality.subgroup_sentence(*grouped),
    ]
    sheets = [
        quality.calibration_sheet(event),
        quality.comparison_sheet(results, NO_PREDICTORS),
        quality.subgroup_sheet(*grouped, rule),
    ]
    figures = [
        quality_figures.calibration_figure(event, name),
        *quality_figures.subgroup_figures(*grouped).values(),
    ]
    if event.outcome.has_event:
        marker = as_marker(results, "x1", code)
        for triage in (marker_triage(marker, rule), model_triage(event, name, rule)):
            sentences += [
                cutoffs.triage_sentence(triage),
                cutoffs.patients_sentence(triage),
                cutoffs.cost_sentence(triage, 4),
            ]
            sheets += [*cutoffs.measures_sheets(triage), cutoffs.prevalence_sheet(triage, 0.05)]
        sentences += [
            quality.benefit_sentence(event, name, 0.3),
            cutoffs.precision_sentence(event, name),
            cutoffs.same_sensitivity_sentence(event, name, 0.8),
            cutoffs.marker_sentence(marker, results, name),
        ]
        sheets += [
            quality.benefit_sheet(event, name),
            cutoffs.cost_sheet(event, rule, 4),
            cutoffs.precision_sheet(event),
        ]
        figures += [
            quality_figures.decision_figure(event, name, 0.3),
            cutoff_figures.patients_figure(triage),
            cutoff_figures.distribution_figure(triage),
            cutoff_figures.cost_figure(event, name, 0.3, 4),
            cutoff_figures.precision_figure(event, triage),
        ]
    assert [sentence for sentence in sentences if "nan" in sentence or "undefined" in sentence] == []
    assert all(sheet.shown().iloc[0].ne("").all() for sheet in sheets)
    assert all(np.isfinite(np.array(figure.data[0].y, float)).all() for figure in figures)
