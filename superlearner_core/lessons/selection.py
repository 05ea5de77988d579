"""Selecting predictors before cross-validation finds signal in pure noise."""

from collections.abc import Mapping

import numpy as np

from superlearner_core.lessons.declaration import Answer, Control, Lesson
from superlearner_core.lessons.pictures import panels
from superlearner_core.lessons.trials import Trial, cross_validate, observed
from superlearner_core.metrics.estimates import Estimate
from superlearner_core.metrics.roc import auc_estimate, roc_curve
from superlearner_core.reporting.figures.style import ENSEMBLE, GUIDE, PALETTE

PATIENTS = 120
BEFORE, INSIDE = "Selected before cross-validation", "Selected inside each fold"
# In hundredths of the AUC; about one standard error with these patients.
_NEAR_CHANCE_POINTS = 5


def answer(seed: int, measured: int, kept: int) -> Answer:
    trials = fit(seed, measured, kept)
    areas = {way: auc_estimate(trial.held_out, trial.predicted()) for way, trial in trials.items()}
    titles = [f"{way}: AUC {area.value:.2f}" for way, area in areas.items()]
    figure = panels(titles, shared_yaxes=True, horizontal_spacing=0.12)
    for column, (trial, colour) in enumerate(zip(trials.values(), (ENSEMBLE, PALETTE[0]), strict=True), 1):
        curve, where = roc_curve(trial.held_out, trial.predicted()), {"row": 1, "col": column}
        figure.add_scatter(x=[0, 1], y=[0, 1], mode="lines", line=GUIDE | {"width": 2}, **where)
        line = {"color": colour, "width": 4}
        figure.add_scatter(x=curve.false_positive_rate, y=curve.sensitivity, mode="lines", line=line, **where)
    figure.update_xaxes(title_text="False alarms", range=[-0.01, 1], tickformat=".0%")
    figure.update_yaxes(range=[0, 1.02], tickformat=".0%").update_yaxes(title_text="Cases found", col=1)
    return Answer(figure.update_layout(showlegend=False, hovermode=False), *in_words(areas, measured, kept))


def fit(seed: int, measured: int, kept: int) -> dict[str, Trial]:
    """Both ways use the same screener, learner and folds."""
    # Drawn predictor by predictor, so that measuring more keeps the earlier ones.
    x = np.random.RandomState(seed).standard_normal((measured, PATIENTS)).T
    y = np.arange(PATIENTS) % 2.0
    inside = cross_validate(observed(x, y), [f"logistic:screen=univariate,keep={kept}"], seed)
    best_in_everyone = inside.model().encoding.source
    return {BEFORE: cross_validate(observed(x[:, best_in_everyone], y), ["logistic"], seed), INSIDE: inside}


def in_words(areas: Mapping[str, Estimate], measured: int, kept: int) -> tuple[str, str]:
    """The takeaway compares the AUCs as they are displayed, to two decimals."""
    before, inside = (round(100 * round(areas[way].value, 2)) for way in (BEFORE, INSIDE))
    finding = (
        f"Every predictor is noise, so the true AUC is 0.50. Selecting first claims {before / 100:.2f}; "
        f"selecting inside the folds gives {inside / 100:.2f}."
    )
    if kept >= measured:
        first = "Every predictor is kept, so nothing is selected and the two ways are the same."
    elif before <= inside:
        first = "This time, selecting first did not raise the AUC."
    elif areas[BEFORE].low > 0.5:
        first = "Selecting first let the held-out patients pick the predictors, and that passes for signal."
    else:
        first = (
            f"Selecting first let the held-out patients pick the predictors, which added "
            f"{(before - inside) / 100:.2f}, though its interval still reaches 0.50."
        )
    if abs(inside - 50) <= _NEAR_CHANCE_POINTS:
        return finding, f"{first} Inside the folds, as in this dashboard, the AUC stays near 0.50."
    side = "above" if inside > 50 else "below"
    return finding, f"{first} Inside the folds, as in this dashboard, only luck puts the AUC {side} 0.50."


LESSON = Lesson(
    "Selecting first",
    "Can cross-validation find a signal in pure noise?",
    f"{PATIENTS} simulated patients, half of them cases. Logistic regression on the predictors "
    "most correlated with the outcome. Each AUC is a mean over folds.",
    (
        Control("measured", "Noise predictors measured", (20, 100, 500, 2_000, 5_000), 2_000),
        Control("kept", "The best ones kept", (2, 5, 10, 20), 10),
    ),
    answer,
)
