"""How a Super Learner is built: folds, held-out predictions, weights, and the outer check."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner_core.arrays import Floats, Ints
from superlearner_core.ensemble.results import SUPER_LEARNER, Results
from superlearner_core.errors import joined
from superlearner_core.evaluation.performance import held_out_risk, risk_difference
from superlearner_core.lessons.declaration import Answer, Control, Lesson
from superlearner_core.lessons.pictures import panels
from superlearner_core.lessons.trials import FOLDS, draw_outcomes, super_learner
from superlearner_core.metrics.estimates import Estimate
from superlearner_core.reporting.figures.style import ENSEMBLE, GREY, MISSED, PALETTE, colour_of
from superlearner_core.reporting.findings import lower_first

PATIENTS = 500
_LIBRARY = ("logistic", "forest:trees=60,min_leaf=8", "knn:k=25")
# How much of the log odds is a straight line in four predictors, and how much a threshold in two others.
TRUTHS = {"straight lines": (1.0, 0.0), "both": (1.0, 0.7), "thresholds": (0.0, 1.0)}


def fit(seed: int, truth: str) -> Results:
    random = np.random.RandomState(seed)
    x = random.standard_normal((PATIENTS, 6))
    parts = [x[:, :4].sum(axis=1) * 0.8, 3.5 * ((np.abs(x[:, 4]) > 0.8) | (x[:, 5] > 1)) - 1.8]
    y = draw_outcomes(random, np.dot(TRUTHS[truth], parts) - 0.4)
    return super_learner(pd.DataFrame(x).add_prefix("x"), y, _LIBRARY, seed)


def folds(results: Results) -> Answer:
    held_out, numbers = results.held_out, np.arange(1, FOLDS + 1)
    sizes, cases = np.bincount(held_out.folds), np.bincount(held_out.folds, held_out.events).astype(int)
    tested = np.eye(FOLDS, dtype=int)
    figure = panels().add_heatmap(
        z=tested,
        x=[
            f"Fold {k}<br>{size} patients<br>{n} cases"
            for k, size, n in zip(numbers, sizes, cases, strict=True)
        ],
        y=[f"Round {k}" for k in numbers],
        text=np.where(tested, "<b>Predict</b>", "Learn"),
        texttemplate="%{text}",
        textfont={"size": 18, "color": "white"},
        colorscale=[PALETTE[0], ENSEMBLE],
        showscale=False,
        xgap=5,
        ygap=5,
        hoverinfo="skip",
    )
    return Answer(
        figure.update_yaxes(autorange="reversed", showgrid=False).update_xaxes(tickangle=0, tickfont_size=15),
        f"The {sizes.sum()} patients are dealt into {FOLDS} folds, sharing the {cases.sum()} cases evenly.",
        "In each round, every learner learns from all the folds but one, and predicts the one left out.",
    )


def held_out_predictions(results: Results) -> Answer:
    names, events = results.learners, results.held_out.events
    titles = [f"{results.labels[n]}: error {r:.3f}" for n, r in zip(names, results.risks, strict=True)]
    figure = panels(titles, shared_yaxes=True, horizontal_spacing=0.03)
    for column, name in enumerate(names, 1):
        for label, group, colour in (("Healthy", ~events, GREY), ("Cases", events, MISSED)):
            dots = go.Box(y=results.predictions[name][group], name=label, marker={"color": colour, "size": 4})
            figure.add_trace(
                dots.update(boxpoints="all", jitter=0.8, pointpos=0, hoverinfo="skip"), 1, column
            )
    figure.update_yaxes(range=[-0.02, 1.02], tickformat=".0%").update_layout(showlegend=False)
    least = f"{results.risks.min():.3f}"
    best = [results.labels[n] for n, risk in zip(names, results.risks, strict=True) if f"{risk:.3f}" == least]
    subject = joined([best[0], *map(lower_first, best[1:])])
    return Answer(
        figure.update_yaxes(title_text="Held-out risk", col=1),
        f"{subject} {'share' if len(best) > 1 else 'has'} the least held-out error: {least}.",
        "Each dot is a patient's risk, from a fit that never saw them. The error is the Brier score: "
        "the mean squared gap between the risk and what happened.",
    )


def weights(results: Results) -> Answer:
    labels = [results.labels[name] for name in results.learners]
    percentages = round_to_percentages(results.weights)
    figure = panels().add_bar(
        x=results.weights,
        y=[f"{label}<br>error {risk:.3f}" for label, risk in zip(labels, results.risks, strict=True)],
        orientation="h",
        marker_color=[colour_of(results, name) for name in results.learners],
        text=[f"{percentage}%" for percentage in percentages],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure.update_xaxes(title_text="Weight in the Super Learner", range=[0, 1.08], tickformat=".0%")
    used = [
        f"{percentages[k]}% {lower_first(labels[k])}" for k in np.argsort(-results.weights) if percentages[k]
    ]
    return Answer(
        figure.update_yaxes(autorange="reversed"),
        f"The blend of those predictions with the least error is {joined(used)}.",
        "That blend is the Super Learner. "
        + (
            "A weaker learner earns weight when its mistakes differ from those of the best."
            if len(used) > 1
            else "Here the other learners add nothing to the best one, so they get no weight."
        ),
    )


def round_to_percentages(shares: Floats) -> Ints:
    """Return whole percentages that sum to 100, by the largest-remainder method."""
    percentages = np.floor(100 * shares).astype(int)
    by_remainder = np.argsort(percentages - 100 * shares)
    percentages[by_remainder[: 100 - int(percentages.sum())]] += 1
    return percentages


def outer_check(results: Results) -> Answer:
    names = [SUPER_LEARNER, *results.learners]
    risks = {name: held_out_risk(results, name) for name in names}
    figure = panels().add_bar(
        x=list(risks.values()),
        y=[results.labels[name] for name in names],
        orientation="h",
        marker_color=[colour_of(results, name) for name in names],
        texttemplate="%{x:.3f}",
        textposition="outside",
        hoverinfo="skip",
    )
    title = "Error (Brier score) in patients who had<br>no part in the fits or the weights"
    figure.update_xaxes(title_text=title, range=[0, 1.2 * max(risks.values())])
    best = min(results.learners, key=risks.__getitem__)
    conclusion = describe_gap(
        risks[SUPER_LEARNER], risks[best], risk_difference(results, SUPER_LEARNER, best)
    )
    return Answer(
        figure.update_yaxes(autorange="reversed"),
        f"The Super Learner's error is {risks[SUPER_LEARNER]:.3f}, against {risks[best]:.3f} for the best "
        f"learner, {lower_first(results.labels[best])}.",
        f"To judge it fairly, steps 1 to 3 were repeated without each fold in turn. {conclusion}",
    )


def describe_gap(ensemble_risk: float, best_risk: float, difference: Estimate) -> str:
    """Compare the two risks as they are displayed, to three decimals."""
    gap = round(ensemble_risk, 3) - round(best_risk, 3)
    if gap == 0:
        return "It matches the best learner, without being told which that is."
    if gap < 0:
        doubt = "more than chance would give" if difference.high < 0 else "which may be chance"
        return f"It beats the best learner by {-gap:.3f}, {doubt}."
    doubt = "more than chance would give" if difference.low > 0 else "which may be chance"
    return f"It trails the best learner by {gap:.3f}, {doubt}: learning the weights has a cost."


STEPS = {
    "1 Folds": folds,
    "2 Held-out predictions": held_out_predictions,
    "3 Weights": weights,
    "4 Outer check": outer_check,
}

LESSON = Lesson(
    "Building one",
    "How is a Super Learner built?",
    f"{PATIENTS} simulated patients, six predictors, three learners, nested {FOLDS}-fold cross-validation.",
    (
        Control("step", "Step", tuple(STEPS), "1 Folds", str),
        Control("truth", "The true risk follows", tuple(TRUTHS), "both", str.capitalize),
    ),
    lambda seed, step, truth: STEPS[step](fit(seed, truth)),
)
