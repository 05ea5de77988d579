import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, softmax

from superlearner_core import analyze
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.results import PENALISED, PLAIN
from superlearner_core.evaluation import wald
from superlearner_core.evaluation.odds_ratios import effects_table
from superlearner_core.evaluation.refits import penalised_models, penalty_path
from superlearner_core.reporting.coefficients import (
    effects_sentence,
    effects_sheet,
    equation_sheet,
    penalised_sheet,
)
from tests import simulated


def limits(results, column="per_unit"):
    return np.array([(e.value, e.low, e.high) for e in effects_table(results)[column]])


@pytest.mark.parametrize(
    ("outcome", "settings", "key"),
    [
        ("event", {}, "odds_ratios"),
        ("pressure", {}, "coefficients"),
        ("grade", {}, "relative_risk_ratios"),
        ("grade", {"weights": "weight", "group": "patient"}, "robust_relative_risk_ratios"),
    ],
)
def test_effects_and_intervals_agree_with_r(fit, in_r, outcome, settings, key):
    np.testing.assert_allclose(limits(fit(outcome, **settings)), in_r[key], rtol=2e-4)


def test_comparisons_are_named_and_numbers_take_a_round_step(fit):
    results = fit()
    assert list(effects_table(results)["comparison"]) == [
        *("per 10", "per 0.1", "male against female", "current against never", "former against never")
    ]
    np.testing.assert_allclose(limits(results, "effect")[0], limits(results)[0] ** 10)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize(
    ("outcome", "settings"),
    [("event", {"group": "patient"}), ("event", {"weights": "weight"}), ("pressure", {"group": "patient"})],
)
def test_robust_intervals_agree_with_statsmodels(fit, cohort, outcome, settings):
    results = fit(outcome, predictors=["age", "marker"], **settings)
    family = sm.families.Binomial() if outcome == "event" else sm.families.Gaussian()
    weights = cohort["weight"] if "weights" in settings else None
    model = sm.GLM(cohort[outcome], sm.add_constant(cohort[["age", "marker"]]), family, var_weights=weights)
    groups = pd.factorize(cohort["patient"])[0] if "group" in settings else np.arange(len(cohort))
    found = model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    expected = np.column_stack([found.params, found.conf_int()])[1:]
    np.testing.assert_allclose(
        limits(results), np.exp(expected) if outcome == "event" else expected, rtol=1e-4
    )
    assert "sandwich" in effects_sheet(results, effects_table(results)).note


def test_censoring_gives_robust_intervals_around_the_final_model():
    frame, roles = simulated.of_kind("survival")
    results = analyze(frame, **roles, learners=["mean"], folds=3)
    plain = results.reference_models[PLAIN]
    slopes = plain.form.coefficients[:, 0] / plain.encoding.scale
    np.testing.assert_allclose(np.log(limits(results)[:, 0]), slopes)
    assert np.isfinite(limits(results)).all()
    assert "allow for censoring" in effects_sheet(results, effects_table(results)).note


def test_collinear_terms_are_undefined_and_the_others_unharmed(fit, cohort, in_r):
    results = fit(frame=cohort.assign(months=12 * cohort["age"]), extra=["months"])
    reasons = [effect.reason for effect in effects_table(results)["effect"]]
    assert reasons == [wald.COLLINEAR, "", "", "", "", wald.COLLINEAR]
    np.testing.assert_allclose(limits(results)[1:5], in_r["odds_ratios"][1:], rtol=2e-4)


def test_a_level_without_events_is_undefined_and_the_others_are_those_without_its_rows(fit, cohort):
    spared = cohort.index.isin(cohort.index[cohort["event"] == 0][:8])
    results = fit(frame=cohort.assign(spared=spared), extra=["spared"])
    assert effects_table(results)["effect"].iloc[-1].reason == wald.SEPARATED
    assert np.isnan(limits(results)[-1]).all()
    np.testing.assert_allclose(limits(results)[:-1], limits(fit(frame=cohort[~spared])), rtol=1e-3)


def test_complete_separation_leaves_no_odds_ratio():
    frame = simulated.binary()
    results = analyze(
        frame.assign(y=frame["x1"] + frame["x2"] + frame["x3"] > 0), "y", learners=["mean"], folds=3
    )
    assert np.isnan(limits(results)).all()
    assert wald.ALL_SEPARATED in effects_sentence(results, effects_table(results))


def by_hand(line, cell):
    """What a reader enters for one line of the equation."""
    if pd.isna(cell):
        return float(line["If missing, enter"])
    if line["Enter"] == "its value":
        return cell
    if line["Enter"].startswith("days since"):
        return (cell - pd.Timestamp("1970-01-01")).days
    scores = re.findall(r'(\d+) if ((?:"[^"]*"(?: or )?)+)', line["Enter"])
    return next((int(score) for score, levels in scores if f'"{cell}"' in levels), 0)


@pytest.mark.parametrize("outcome", ["event", "pressure", "grade"])
def test_the_printed_equation_reproduces_the_plain_model(fit, cohort, outcome):
    random = np.random.default_rng(0)
    frame = cohort.assign(
        site=["x"] * 3 + ["y"] * 4 + ["north"] * 133 + ["south"] * 100,
        stage=random.choice(["low", "middle", "high"], len(cohort)),
        seen=pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, len(cohort)), "D"),
    )
    for name, gaps in {"age": 20, "sex": 3, "smoking": 12, "stage": 2}.items():
        frame[name] = frame[name].mask(random.permutation(len(frame)) < gaps)
    order = {"stage": {"order": ["low", "middle", "high"]}}
    results = fit(outcome, frame, ["site", "stage", "seen"], columns=order)
    sheet = equation_sheet(results).shown()
    lines = sheet.iloc[1:].to_dict("records")
    entered = np.array(
        [[1, *(by_hand(n, row[n["Predictor"]]) for n in lines)] for row in frame.to_dict("records")]
    )
    score = entered @ sheet.filter(like="Coefficient").to_numpy(float)
    predicted = {
        "event": expit(score[:, 0]),
        "pressure": score[:, 0],
        "grade": softmax(np.pad(score, ((0, 0), (1, 0))), 1),
    }
    expected = results.reference_models[PLAIN].predict(results.task.data.x)
    np.testing.assert_allclose(predicted[outcome], expected, rtol=1e-4)


def test_a_fixed_penalty_agrees_with_glmnet_and_sits_on_a_whole_path(fit, in_r):
    results = fit(learners=["lasso:penalty=0.3"])
    [name] = penalised_models(results)
    path = penalty_path(results, name, results.engine, Progress())
    np.testing.assert_allclose(path.coefficients[path.chosen, :, 0], in_r["lasso"], atol=2e-3)
    assert path.penalties[path.chosen] == 0.3
    assert not path.coefficients[0].any()
    lightest = path.coefficients[-1, :, 0] / results.model.learners[name].encoding.scale
    np.testing.assert_allclose(np.exp(lightest), np.array(in_r["odds_ratios"])[:, 0], rtol=0.02)
    assert list(penalised_sheet(results, path).plain()) == ["Term", "Standardised coefficient"]


def test_without_a_penalised_learner_the_reference_lasso_is_shown_and_named(fit):
    results = fit()
    assert penalised_models(results) == [PENALISED]
    path = penalty_path(results, PENALISED, results.engine, Progress())
    assert "library has no penalised model" in penalised_sheet(results, path).note
