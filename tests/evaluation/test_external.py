"""Validation on a second table."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score
from statsmodels.duration.survfunc import CumIncidenceRight

from superlearner_core.api import analyze
from superlearner_core.data.reading import read_table
from superlearner_core.errors import InputError
from superlearner_core.evaluation.external import validate
from superlearner_core.evaluation.performance import performance_table
from superlearner_core.evaluation.training_overlap import SAME_VALUES
from superlearner_core.evaluation.validation_answers import ValidationAnswers
from superlearner_core.metrics.estimates import Widening, pooled_mean
from superlearner_core.reporting.external import external_flow_sheet, external_notes, external_sentence
from tests import simulated

FIRST, SECOND = simulated.binary(120), simulated.binary(100, seed=1, intercept=1.2)


def fit(frame, **settings):
    return analyze(frame, **{"outcome": "y", "learners": ["mean", "logistic"], "folds": 3} | settings)


@pytest.fixture(scope="module")
def results():
    return fit(FIRST)


def test_the_final_model_is_scored_as_statsmodels_would_be(results):
    external, x = validate(results, SECOND), SECOND.drop(columns="y")
    theirs = (
        sm.Logit(FIRST["y"], sm.add_constant(FIRST.drop(columns="y"))).fit(disp=0).predict(sm.add_constant(x))
    )
    assert external.predictions["logistic"] == pytest.approx(theirs.to_numpy(), abs=1e-4)
    assert external.predictions["super_learner"] == pytest.approx(results.model.predict_matrix(x.to_numpy()))
    assert performance_table(external)["auc"]["logistic"].value == pytest.approx(
        roc_auc_score(SECOND["y"], theirs)
    )
    assert external.held_out.widening == Widening()
    assert "In 100 rows" in external_sentence(results, external, "logistic")


def test_the_event_stays_the_same_where_it_is_the_commoner_outcome():
    named = {"y": {0: "left", 1: "right"}}
    results = fit(FIRST.astype({"y": object}).replace(named), event="right")
    assert FIRST["y"].mean() < 0.5 < SECOND["y"].mean()
    assert (
        validate(results, SECOND.astype({"y": object}).replace(named)).held_out.y.tolist()
        == SECOND["y"].tolist()
    )


def test_a_file_saved_another_way_gives_the_same_predictions(results):
    other = (
        SECOND.assign(y=SECOND["y"].map({0: "No", 1: "Yes"}), extra=1).iloc[:, ::-1].rename(columns=str.upper)
    )
    external = validate(results, read_table(other.to_csv(sep=";", decimal=",", index=False).encode()))
    assert external.predictions["logistic"] == pytest.approx(
        validate(results, SECOND).predictions["logistic"]
    )
    assert external.held_out.y.tolist() == SECOND["y"].tolist()


def test_rows_add_up_under_the_training_restrictions_id_and_weights():
    def cohort(seed, sites):
        frame = simulated.grouped(60, seed=seed)
        return frame.assign(site=np.resize(sites, len(frame)), w=1 + frame.index % 2)

    roles = {"group": "patient", "weights": "w", "where": ["site!=Z", "x3>-1"], "exclude": ["site"]}
    results, second = fit(cohort(0, ["A", "B", "Z"]), **roles), cohort(1, ["C", "D"]).astype(object)
    second.loc[:2, "y"], second.loc[5, "x1"] = [None, None, "unsure"], "high"
    external = validate(results, second, answers=ValidationAnswers(same_patients=False))
    kept = second[(second["x3"] > -1) & (second.index > 2)]
    counts = external_flow_sheet(external).frame.set_index("Step")["Count"]
    assert counts["Rows read"] == len(second) == counts.filter(like="Left out").sum() + counts["Rows scored"]
    assert (counts["Rows scored"], counts["Patients among them"]) == (len(kept), kept["patient"].nunique())
    assert external.held_out.weights == pytest.approx((kept["w"] / kept["w"].mean()).tolist())
    assert [mismatch.column for mismatch in external.cohort.mismatches] == ["x1", "y"]
    assert any("not those of the training table" in note for note in external_notes(external))


def test_a_cut_and_a_horizon_carry_over():
    second = simulated.continuous(seed=1)
    external = validate(fit(simulated.continuous(), cut=">10"), second)
    assert external.held_out.y.tolist() == (second["y"] > 10).tolist()
    (first, roles), second = simulated.of_kind("survival"), simulated.censored(seed=1)
    results = fit(first, **roles)
    held_out = validate(results, second.drop(columns="true_time")).held_out
    curve = sm.SurvfuncRight(second["time"], second["y"])
    assert pooled_mean(held_out, held_out.y).value == pytest.approx(
        1 - curve.surv_prob[curve.surv_times <= 6][-1]
    )
    with pytest.raises(InputError, match="Nobody was followed to 6"):
        validate(results, second[second["time"] < 5])


@pytest.mark.filterwarnings("ignore::RuntimeWarning:statsmodels")
def test_a_competing_status_carries_over_and_gives_the_cumulative_incidence():
    def simulate_statuses(seed):
        frame = simulated.censored(seed=seed).drop(columns="true_time")
        return frame.assign(y=frame["y"] * np.resize([1, 1, 2], len(frame)))

    results, second = fit(simulate_statuses(0), event=1, time="time", horizon=6), simulate_statuses(1)
    held_out, curve = validate(results, second).held_out, CumIncidenceRight(second["time"], second["y"])
    assert pooled_mean(held_out, held_out.y).value == pytest.approx(curve.cinc[0][curve.times <= 6][-1])


def test_classes_keep_their_codes_when_one_is_absent():
    second = simulated.multiclass(seed=1).query("y != 'ash'")
    external = validate(fit(simulated.multiclass()), second)
    assert (
        np.array(external.outcome.classes)[external.held_out.y.astype(int)].tolist() == second["y"].tolist()
    )


def test_training_rows_in_a_later_export_are_left_out(results):
    external = validate(results, pd.concat([FIRST, SECOND]))
    assert external.cohort.left_out == ((SAME_VALUES, 120),)
    assert external.held_out.y.tolist() == SECOND["y"].tolist()


def test_rows_that_match_by_chance_stay():
    external = validate(fit(FIRST.round()), SECOND.round())
    assert external.cohort.left_out == ()


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (SECOND.drop(columns=["x2", "y"]), 'lacks: "x2".*"y"'),
        (SECOND.assign(y=SECOND["y"] + 1), 'In "y", values that are not among'),
        (FIRST, "trained on these very rows"),
    ],
)
def test_a_table_that_cannot_be_scored_says_why(results, second, message):
    with pytest.raises(InputError, match=message):
        validate(results, second)
