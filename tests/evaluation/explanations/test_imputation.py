"""Effects from multiple imputation. All data are simulated."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.imputation import Scenario, simulate_study
from superlearner_core import analyze
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.scheduler import Cancelled
from superlearner_core.evaluation import imputation, odds_ratios, wald
from superlearner_core.evaluation.equation import plain_equation
from superlearner_core.evaluation.imputation import Incomplete, plan_imputation
from superlearner_core.evaluation.odds_ratios import effects_table
from superlearner_core.evaluation.small_groups import WITHHELD, shareable_effects
from superlearner_core.metrics.pooling import pool_estimates
from superlearner_core.reporting.coefficients import describe_imputation, effects_sheet, equation_sheet

MICE = json.loads(Path(__file__).with_name("mice.json").read_text())


@pytest.fixture
def few_imputations(monkeypatch):
    monkeypatch.setattr(imputation, "_BUDGET", 0)


def get_effects(results, predictor):
    return list(effects_table(results).query("predictor == @predictor")["per_unit"])


def test_rubins_rules_agree_with_mice():
    pooled = pool_estimates(np.array([0.4, 0.9, 0.6, 0.2]), np.array([0.05, 0.07, 0.04, 0.06]), 26)
    assert pooled == pytest.approx(MICE["rubin"])


@pytest.mark.parametrize("outcome", ["event", "pressure"])
def test_effects_and_standard_errors_agree_with_mice(fit, cohort, outcome):
    index = cohort.index
    frame = cohort.assign(
        age=cohort["age"].mask((index % 3 == 0) & (cohort["event"] == 1) | (index % 7 == 0)),
        sex=cohort["sex"].mask(index % 5 == 1),
        smoking=cohort["smoking"].mask(index % 4 == 2),
    )
    values, errors = np.array([(e.value, e.se) for e in effects_table(fit(outcome, frame))["per_unit"]]).T
    if outcome == "event":
        values, errors = np.log(values), errors / values
    expected, expected_errors = np.array(MICE[outcome]).T
    np.testing.assert_allclose((values - expected) / expected_errors, 0, atol=0.25)
    np.testing.assert_allclose(errors, expected_errors, rtol=0.1)


@pytest.mark.usefixtures("few_imputations")
@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(severity="ordered", design="multiclass"),
        Scenario(severity="nominal", design="continuous"),
        *(Scenario(design=design) for design in ("censored", "weighted", "clustered")),
    ],
)
def test_imputation_recovers_the_complete_data_effect_and_filling_does_not(scenario):
    def fit_scenario(mechanism):
        frame, settings = simulate_study(replace(scenario, mechanism=mechanism), 3_000, seed=1)
        return analyze(frame, "y", learners=["mean"], folds=2, **settings)

    results, expected = fit_scenario("mar"), plain_equation(fit_scenario("complete")).coefficients[1, 0]
    imputed = get_effects(results, "treated")[0].value
    assert (np.log(imputed) if results.outcome.classes else imputed) == pytest.approx(expected, abs=0.12)
    assert plain_equation(results).coefficients[1, 0] > expected + 0.2


def test_the_effects_are_repeatable_and_kept_apart_from_the_equation(fit, cohort):
    results = fit(frame=cohort.assign(age=cohort["age"].mask(cohort.index % 4 == 0)))
    with pytest.raises(Cancelled):
        effects_table(results, Progress(cancelled=True))
    effects = effects_table(results)
    assert effects.equals(effects_table(replace(results)))
    assert not effects.equals(effects_table(replace(results, settings=results.settings.changed(seed=5))))
    assert "missing against recorded" not in list(effects["comparison"])
    assert effects_sheet(results, effects).title == "Odds ratios (multiple imputation)"
    assert "1 if missing, otherwise 0" in list(equation_sheet(results).frame["Enter"])
    assert "for prediction only" in equation_sheet(results).note
    assert "25 imputations" in describe_imputation(results)


@pytest.mark.usefixtures("few_imputations")
def test_imputation_gives_no_estimate_where_the_recorded_values_give_none(fit, cohort):
    index, is_missing = cohort.index, cohort.index % 3 == 0
    spared = pd.Series(index.isin(index[(cohort["event"] == 0) & ~is_missing][:12]).astype(float))
    extra = {
        "months": (12 * cohort["age"]).mask(is_missing),
        "spared": spared.mask(is_missing),
        "sparse": cohort["pressure"].where(index < 6),
    }
    results = fit(frame=cohort.assign(**extra), extra=list(extra), accept=list(extra))
    reasons = {name: get_effects(results, name)[0].reason for name in ("marker", "age", *extra)}
    assert reasons == {
        "marker": "",
        "age": wald.COLLINEAR,
        "months": wald.COLLINEAR,
        "spared": wald.SEPARATED,
        "sparse": odds_ratios.FEW_RECORDED,
    }


@pytest.mark.usefixtures("few_imputations")
def test_the_report_withholds_the_same_term_when_indicators_have_no_row(fit, cohort):
    frame = cohort.assign(age=cohort["age"].mask(cohort.index % 4 == 0), rare=(cohort.index < 3).astype(int))
    effects = shareable_effects(fit("grade", frame, predictors=["age", "rare", "marker"]))
    assert list(effects.loc[effects["comparison"] == WITHHELD, "predictor"]) == ["rare", "rare"]


def test_a_large_table_gets_fewer_imputations_before_it_gets_fewer_columns():
    def plan_table(row_count, column_count):
        is_missing = np.arange(row_count) % 2 == 0
        predictors = [Incomplete(np.array([index]), is_missing, False) for index in range(column_count)]
        plan = plan_imputation(predictors, column_count, 1)
        return plan.imputation_count, plan.cycle_count, plan.max_columns

    assert plan_table(500, 10) == (50, 5, 10)
    assert plan_table(50_000, 30)[1:] == (2, 30)
    assert plan_table(100_000, 200) == (5, 2, 12)
