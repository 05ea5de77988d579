"""Correlated predictors split their importance."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.results import SUPER_LEARNER
from superlearner_core.evaluation.importance import rises_in_risk
from superlearner_core.lessons.declaration import Answer, Control, Lesson
from superlearner_core.lessons.pictures import panels
from superlearner_core.lessons.trials import ENGINE, draw_outcomes, super_learner
from superlearner_core.metrics.estimates import Estimate
from superlearner_core.reporting.figures.style import ENSEMBLE, GREY, PALETTE, error_bars

PATIENTS = 1_200
WEIGHT, WAIST, BOTH, AGE = "Weight", "Waist", "Weight and waist together", "Age"
_SETS = {AGE: (AGE,), WEIGHT: (WEIGHT,), WAIST: (WAIST,), BOTH: (WEIGHT, WAIST)}
# How many times each way of hiding a predictor shuffles it.
HIDING = {"shuffling it": 3, "refitting without it": 0}
# Weight is said to have lost importance once it has less than this share of that of age, its equal.
_LOST = 0.7


def answer(seed: int, correlation: float, hiding: str) -> Answer:
    rises = importance(seed, correlation, hiding)
    figure = panels().add_bar(
        x=[rise.value for rise in rises.values()],
        y=[f"{name}<br>{rise.value:z.3f}" for name, rise in rises.items()],
        orientation="h",
        marker_color=[PALETTE[0], ENSEMBLE, ENSEMBLE, PALETTE[1]],
        error_x=error_bars(list(rises.values()), GREY),
        hoverinfo="skip",
    )
    title = "Importance: the rise in held-out Brier<br>score when it is hidden (95% interval)"
    figure.update_xaxes(title_text=title, zeroline=True).update_yaxes(autorange="reversed")
    return Answer(figure, *in_words(rises, correlation))


def importance(seed: int, correlation: float, hiding: str) -> dict[str, Estimate]:
    random = np.random.RandomState(seed)
    age, weight, other = random.standard_normal((3, PATIENTS))
    waist = correlation * weight + np.sqrt(1 - correlation**2) * other
    y = draw_outcomes(random, 1.5 * (age + weight))
    predictors = pd.DataFrame({AGE: age, WEIGHT: weight, WAIST: waist})
    results = super_learner(predictors, y, ["forest:trees=30,min_leaf=15"], seed)
    rises = rises_in_risk(results, list(_SETS.values()), HIDING[hiding], ENGINE, Progress())
    return dict(zip(_SETS, rises.found[SUPER_LEARNER], strict=True))


def in_words(rises: Mapping[str, Estimate], correlation: float) -> tuple[str, str]:
    age, weight, waist, both = (rises[name].value for name in _SETS)
    finding = f"Age and weight have the same true effect. Age scores {age:.3f}, and weight {weight:z.3f}."
    if not correlation:
        return finding, "Waist cannot stand in for weight here, so any gap between weight and age is chance."
    if weight >= _LOST * age:
        return (
            finding,
            "Weight keeps most of its importance here, although waist goes along with it.",
        )
    if weight >= _LOST * both:
        return finding, f"Hiding waist too gives only {both:z.3f}, so little of that gap is due to waist."
    credit = (
        f", and scores {waist:.3f} with no effect of its own"
        if rises[WAIST].low > 0 and round(waist, 3)
        else ""
    )
    return finding, (
        f"Waist stands in for weight{credit}. Hidden together they score {both:.3f}: "
        "judge related predictors as a group, and do not read a low score as no effect."
    )


LESSON = Lesson(
    "Importance",
    "Can a predictor that matters look unimportant?",
    f"{PATIENTS:,} simulated patients and a random forest. Age and weight raise the risk equally; waist only "
    "goes along with weight.",
    (
        Control(
            "correlation",
            "Correlation of waist with weight",
            (0.0, 0.5, 0.8, 0.95, 0.99),
            0.95,
            "{:g}".format,
        ),
        Control("hiding", "Hide a predictor by", tuple(HIDING), "shuffling it", str.capitalize),
    ),
    answer,
)
