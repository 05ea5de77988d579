"""Bagging against boosting: small steps and too few trees leave every risk near the prevalence."""

import numpy as np

from superlearner_core.lessons.declaration import Answer, Control, Lesson
from superlearner_core.lessons.pictures import risk_histograms
from superlearner_core.lessons.trials import Trial, draw_outcomes, observed, train_and_test
from superlearner_core.metrics.roc import auc_estimate
from superlearner_core.reporting.numbers import percent

TRAINING, TESTED = 400, 1_500
BAGGING, BOOSTING = range(2)
# Gaps smaller than these are not remarked on.
_SHARE_GAP, _AUC_GAP, _BRIER_GAP = 0.05, 0.03, 0.01


def answer(seed: int, shrinkage: float, trees: int) -> Answer:
    trial = fit(seed, shrinkage, trees)
    risks = {}
    for name, learner in (("Bagging", BAGGING), ("Boosting", BOOSTING)):
        predicted = trial.predicted(learner)
        missed = (predicted[trial.held_out.events] < 0.5).mean()
        area = auc_estimate(trial.held_out, predicted)
        risks[f"{name}: {percent(missed)} missed, AUC {area.value:.2f}"] = predicted
    return Answer(risk_histograms(trial.held_out, risks, 0.5, bins=20), *in_words(trial))


def fit(seed: int, shrinkage: float, trees: int) -> Trial:
    random = np.random.RandomState(seed)
    x = random.standard_normal((TRAINING + TESTED, 3))
    data = observed(x, draw_outcomes(random, x @ [1.5, -1.0, 0.6] - 1.2))
    specs = [f"bagged_trees:trees={trees},min_leaf=10", f"boosting:trees={trees},shrinkage={shrinkage}"]
    return train_and_test(data, specs, seed, TRAINING)


def in_words(trial: Trial) -> tuple[str, str]:
    held_out, bagged, boosted = trial.held_out, trial.predicted(BAGGING), trial.predicted(BOOSTING)
    bagged_no, boosted_no = (bagged < 0.5).mean(), (boosted < 0.5).mean()
    finding = (
        f"Boosting calls {percent(boosted_no)} of new patients “no”; bagging calls {percent(bagged_no)}."
    )
    bagged_error, boosted_error = (np.mean((risk - held_out.y) ** 2) for risk in (bagged, boosted))
    is_timid = boosted_no > bagged_no + _SHARE_GAP and boosted.std() < bagged.std()
    if boosted_no == 1 or (is_timid and boosted_error > bagged_error):
        lag = auc_estimate(held_out, bagged).value - auc_estimate(held_out, boosted).value
        start = float(trial.stack.plan.data.y[:TRAINING].mean())
        return finding, (
            f"Boosting starts everyone at the share of cases, {percent(start)}, and these small steps have "
            f"spread the risks only from {percent(float(boosted.min()))} "
            f"to {percent(float(boosted.max()))}. "
            + ("It already ranks patients about as well, but it" if lag < _AUC_GAP else "It")
            + " needs more trees or larger steps. Bagging averages finished trees."
        )
    scores = f"Its Brier score is {boosted_error:.3f}, against {bagged_error:.3f} for bagging."
    if boosted_error > bagged_error + _BRIER_GAP and boosted.std() > bagged.std():
        return finding, f"Boosting has gone too far, and is surer than it should be. {scores}"
    if boosted_error > bagged_error + _BRIER_GAP:
        return finding, f"Boosting has begun to call cases, but its risks are still too cautious. {scores}"
    return finding, f"With this many steps of this size, boosting has gone far enough to call cases. {scores}"


LESSON = Lesson(
    "Boosting",
    "Why does boosting sometimes call nearly everyone “no”, when bagging does not?",
    f"Both learn from {TRAINING} simulated patients, and predict {TESTED:,} others. "
    "Cases and the healthy each have their own scale.",
    (
        Control("shrinkage", "Shrinkage: the size of each boosting step", (0.001, 0.01, 0.1), 0.001),
        Control("trees", "Trees", (10, 30, 100, 300, 1_000, 2_000), 100),
    ),
    answer,
)
