"""Apparent against held-out error as a tree grows, and the boundaries that learners draw."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner_core.data.observations import Observations
from superlearner_core.learners.pipeline import FittedLearner
from superlearner_core.lessons.declaration import Answer, Control, Lesson
from superlearner_core.lessons.pictures import panels
from superlearner_core.lessons.trials import Trial, cross_validate, draw_outcomes, observed
from superlearner_core.metrics.losses import misclassified
from superlearner_core.reporting.figures.style import ENSEMBLE, GREY, GUIDE, MISSED, PALETTE
from superlearner_core.reporting.numbers import percent

PATIENTS = 1_000
DEPTHS = (1, 2, 3, 4, 6, 8, 12, 20)
RIVALS = {
    "Logistic": "logistic",
    "Splines": "gam",
    "Neighbours": "knn:k=25",
    "Forest": "forest:trees=100",
    "Boosting": "boosting:trees=100",
    "SVM": "svm",
}
# Error rates closer than this are called alike: it is about one standard error with these patients.
_ALIKE = 0.015
_GRID = np.linspace(-1, 1, 100)


def answer(seed: int, depth: int, rival: str) -> Answer:
    data = simulate(seed)
    trees, other = grow(data, seed), cross_validate(data, [RIVALS[rival]], seed)
    errors = error_rates(trees).set_axis(DEPTHS)
    titles = [
        "A tree's errors<br>as it grows",
        f"Depth {depth}: {percent(errors['held_out'][depth])} held-out error",
        f"{rival}: {percent(error_rates(other)['held_out'][0])} held-out error",
    ]
    figure = panels(titles, horizontal_spacing=0.06, column_widths=[0.38, 0.31, 0.31])
    _draw_errors(figure, errors, depth)
    _draw_boundary(figure, 2, trees.model(DEPTHS.index(depth)), data)
    _draw_boundary(figure, 3, other.model(), data)
    return Answer(figure.update_layout(showlegend=False), *in_words(errors, depth))


def simulate(seed: int) -> Observations:
    """The risk is high above a curve."""
    random = np.random.RandomState(seed)
    x = random.uniform(-1, 1, (PATIENTS, 2))
    return observed(x, draw_outcomes(random, 2.5 * (x[:, 1] + 0.7 - 2.4 * x[:, 0] ** 2)))


def grow(data: Observations, seed: int) -> Trial:
    return cross_validate(data, [f"tree:complexity=0,depth={depth},min_leaf=1" for depth in DEPTHS], seed)


def error_rates(trial: Trial) -> pd.DataFrame:
    """For each learner, the share called wrongly among its own patients and among those held out."""
    data, learners = trial.stack.plan.data, range(len(trial.members))
    return pd.DataFrame(
        {
            "apparent": [misclassified(data.y, trial.model(k).predict(data.x)).mean() for k in learners],
            "held_out": [misclassified(data.y[trial.rows], trial.predicted(k)).mean() for k in learners],
        }
    )


def in_words(errors: pd.DataFrame, depth: int) -> tuple[str, str]:
    (apparent, held_out), best = errors.loc[depth], int(errors["held_out"].idxmin())
    least = errors["held_out"][best]
    finding = (
        f"At depth {depth} the tree is wrong for {percent(apparent)} of the patients that it learned from, "
        f"and for {percent(held_out)} of those held out."
    )
    if held_out - least <= _ALIKE:
        rank = "No other depth does noticeably better"
        if percent(least) != percent(held_out):
            rank = f"Depth {best} gets {percent(least)} wrong, a gap that may be chance"
        return finding, f"{rank}. Only the held-out error says how new patients will fare."
    better = f"depth {best} gets {percent(least)} of held-out patients wrong"
    if depth < best:
        return finding, f"It is too simple for the pattern: {better}."
    return finding, f"It overfits: the extra branches learn these patients' luck. A smaller tree of {better}."


def _draw_errors(figure: go.Figure, errors: pd.DataFrame, depth: int) -> None:
    steps = np.arange(len(DEPTHS))
    for column, name, colour in (("held_out", "Held out", ENSEMBLE), ("apparent", "Apparent", PALETTE[0])):
        marker = {"size": np.where(errors.index == depth, 18, 6)}
        line = go.Scatter(x=steps, y=errors[column], name=name, line={"color": colour, "width": 4})
        figure.add_trace(line.update(marker=marker, hovertemplate="%{y:.1%}"), 1, 1)
        label = {"text": f"<b>{name}</b>", "font_color": colour, "showarrow": False, "row": 1, "col": 1}
        shift = {"yshift": 24} if column == "held_out" else {"xshift": -50, "yshift": -12}
        figure.add_annotation(x=4, y=errors[column].iloc[4], **label, **shift)
    figure.add_vline(DEPTHS.index(depth), line=GUIDE, row=1, col=1)
    figure.update_xaxes(title_text="Depth", tickvals=steps, ticktext=DEPTHS, col=1)
    figure.update_yaxes(tickformat=".0%", rangemode="tozero", col=1)


def _draw_boundary(figure: go.Figure, column: int, model: FittedLearner, data: Observations) -> None:
    risk = model.predict(np.stack(np.meshgrid(_GRID, _GRID), axis=-1).reshape(-1, 2)).reshape(len(_GRID), -1)
    shade = go.Heatmap(x=_GRID, y=_GRID, z=(risk > 0.5).astype(np.int8), zmin=0, zmax=1, hoverinfo="skip")
    figure.add_trace(shade.update(colorscale=[GREY, MISSED], opacity=0.3, showscale=False), 1, column)
    for code, colour, symbol in ((1, MISSED, "circle"), (0, GREY, "circle-open")):
        x, y = data.x[data.y == code].T
        dots = go.Scatter(x=x, y=y, mode="markers", hoverinfo="skip")
        figure.add_trace(dots.update(marker={"color": colour, "symbol": symbol, "size": 4}), 1, column)
    bare = {"range": [-1, 1], "showticklabels": False, "showgrid": False, "title_standoff": 2, "col": column}
    figure.update_xaxes(title_text="Predictor 1", **bare)
    figure.update_yaxes(title_text="Predictor 2" if column == 2 else None, **bare)


LESSON = Lesson(
    "Overfitting",
    "Is a tree that makes fewer mistakes a better tree?",
    f"{PATIENTS:,} simulated patients at high risk above a U-shaped curve. Filled dots are cases; "
    "purple areas are called cases.",
    (
        Control("depth", "Depth of the tree", DEPTHS, 12),
        Control("rival", "Compare its boundary with", tuple(RIVALS), "Logistic", str),
    ),
    answer,
)
