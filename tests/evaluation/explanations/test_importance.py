import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.stats import spearmanr
from scipy.stats.contingency import association

from superlearner_core import analyze
from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.results import SUPER_LEARNER
from superlearner_core.ensemble.scheduler import Cancelled
from superlearner_core.evaluation import importance
from superlearner_core.evaluation.dependence import partial_dependence
from superlearner_core.evaluation.importance import (
    gain_importance,
    importance_table,
    refit_importance,
    shuffle_importance,
)
from superlearner_core.evaluation.related import associations
from superlearner_core.reporting.importance import importance_sentence, importance_sheet
from tests import simulated


def shuffled(results):
    return shuffle_importance(results, results.engine, Progress())


def amounts(found, model=SUPER_LEARNER):
    return {frozenset(names): amount for names, amount in zip(found.sets, found.found[model], strict=True)}


def of(found, *names, model=SUPER_LEARNER):
    return amounts(found, model)[frozenset(names)]


def test_shuffling_finds_the_known_importance():
    # Shuffling a standard normal predictor with slope b adds 2 b² to the squared error.
    results = analyze(simulated.continuous(2_000), "y", learners=["linear"], folds=3)
    found = shuffled(results)
    for name, slope in {"x1": 2.4, "x2": -1.6, "x3": 0}.items():
        assert of(found, name).low <= 2 * slope**2 <= of(found, name).high
    assert of(found, "x1").high - of(found, "x1").low < 3
    assert importance_table(found, SUPER_LEARNER)["relative"][0].value == 1
    assert importance_sentence(results, found) == 'The Super Learner relies most on "x1", then "x2".'


def test_refitting_agrees_with_statsmodels_on_the_same_folds(fit, cohort):
    frame = simulated.with_folds(cohort, 3)
    results = fit(frame=frame, learners=["logistic"], folds=None, fold_column="fold")
    found = refit_importance(results, shuffled(results), results.engine, Progress())

    def brier(formula):
        parts = [
            (smf.logit(formula, frame[frame["fold"] != k]).fit(disp=0), test)
            for k, test in frame.groupby("fold")
        ]
        return np.mean([((model.predict(test) - test["event"]) ** 2).mean() for model, test in parts])

    rise = brier("event ~ age + marker + sex") - brier("event ~ age + marker + sex + smoking")
    assert of(found, "smoking").value == pytest.approx(rise, rel=1e-3)


def test_a_predictor_and_its_duplicate_are_one_set_with_the_original_importance():
    frame, found = simulated.binary(400), []
    for table in (frame, frame.assign(copy=frame["x1"])):
        results = analyze(table, "y", learners=["logistic", "forest:trees=20,min_leaf=20"], folds=3)
        first = shuffled(results)
        found.append((first, refit_importance(results, first, results.engine, Progress())))
    for before, after in zip(*found, strict=True):
        original = of(before, "x1").value
        assert len(after.sets) == len(before.sets)
        assert of(after, "x1", "copy").value == pytest.approx(original, rel=0.1)
    assert "together" in importance_sentence(results, first)
    assert "judged only together" in importance_sheet(results, first).note


def test_behind_a_screener_importance_is_for_the_whole_pipeline_by_original_column(fit):
    results = fit("pressure", learners=["linear:screen=univariate,keep=1", "linear"])
    found = shuffled(results)
    assert sorted(found.sets) == [("age",), ("marker",), ("sex",), ("smoking",)]
    name = results.learners[0]
    assert of(found, "age", model=name).low > 0
    assert of(found, "marker", model=name).value == 0
    # Without age the screener takes another predictor, so the learner loses less than all that it knew.
    refitted = refit_importance(results, found, results.engine, Progress())
    assert 0 < of(refitted, "age", model=name).value < of(found, "age", model=name).value


def test_split_gain_agrees_with_rpart(fit, in_r):
    results = fit("pressure", predictors=["age", "marker"], learners=["tree:depth=2,complexity=0"])
    [name] = results.learners
    found = gain_importance(results, name, results.engine, Progress())
    shares = [of(found, predictor, model=name) for predictor in ("age", "marker")]
    np.testing.assert_allclose([share.value for share in shares], in_r["gain_shares"], rtol=1e-6)
    assert shares[0].low < shares[0].high


def test_associations_are_spearmans_the_correlation_ratio_and_cramers_v(fit, cohort):
    found = associations(fit(extra=["pressure", "grade"], accept=["pressure", "grade"]).task.data, [0, 5])
    assert found[0, 4] == pytest.approx(spearmanr(cohort["age"], cohort["pressure"]).statistic)
    ranked = cohort.assign(age=cohort["age"].rank())
    assert found[1, 0] ** 2 == pytest.approx(smf.ols("age ~ grade", ranked).fit().rsquared)
    assert found[1, 3] == pytest.approx(association(pd.crosstab(cohort["grade"], cohort["smoking"])))


def test_a_wide_table_is_shortlisted_with_its_signal_and_says_so():
    frame = simulated.continuous(90, predictors=62).iloc[:, ::-1]
    results = analyze(frame, "y", learners=["knn:k=9"], folds=3)
    found = shuffled(results)
    assert found.predictor_count == importance.MOST_SHUFFLED
    assert ("x1",) in list(importance_table(found, SUPER_LEARNER)["predictors"][:3])
    assert "Of 62 predictors, the 60" in importance_sheet(results, found).note


def test_a_tight_memory_budget_changes_no_refitted_importance(fit, monkeypatch):
    results = fit(learners=["logistic"])
    first = shuffled(results)
    whole = refit_importance(results, first, results.engine, Progress())
    monkeypatch.setattr(importance, "_CELLS", 1)
    assert refit_importance(results, first, results.engine, Progress()).found == whole.found


def test_a_model_that_predicts_nothing_names_no_predictor(fit):
    results = fit()
    found = shuffled(results)
    assert "gains nothing from any predictor" in importance_sentence(results, found)
    assert set(importance_sheet(results, found).shown()["Importance"]) == {"undefined"}


def test_an_order_found_in_noise_is_called_chance():
    frame = simulated.binary(100, predictors=12).drop(columns=["x1", "x2"])
    results = analyze(frame, "y", learners=["logistic"], folds=3)
    assert importance_sentence(results, shuffled(results)).endswith("may be chance.")


def test_partial_dependence_agrees_with_r(fit, in_r):
    [found] = partial_dependence(fit(learners=["logistic"]), ["smoking"], Progress())
    assert found.predictor.levels == ("current", "former", "never")
    np.testing.assert_allclose(found.means[SUPER_LEARNER], in_r["risk_by_smoking"], rtol=1e-5)


def test_partial_dependence_on_a_long_weighted_table_is_close_to_that_of_all_rows():
    frame = simulated.binary(2_000)
    results = analyze(
        frame.assign(w=np.exp(frame["x1"] / 2)), "y", weights="w", learners=["logistic"], folds=3
    )
    [found] = partial_dependence(results, ["x2"], Progress())
    data = results.task.data
    everyone = [results.model.predict_matrix(np.where([0, 1, 0], value, data.x)) for value in found.values]
    assert found.rows < 2_000
    np.testing.assert_allclose(found.means[SUPER_LEARNER], np.average(everyone, 1, data.weights), atol=0.01)
    with pytest.raises(Cancelled):
        partial_dependence(results, ["x2"], Progress(cancelled=True))
