"""Importance and partial dependence."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from superlearner_core.data.columns.spelling import shortened
from superlearner_core.ensemble.results import SUPER_LEARNER, Results
from superlearner_core.evaluation.dependence import Dependence
from superlearner_core.evaluation.importance import Importance, importance_table
from superlearner_core.reporting.figures.style import (
    GREY,
    GUIDE,
    colour_of,
    error_bars,
    line_of,
    literal,
    new_figure,
    row_figure,
)
from superlearner_core.reporting.importance import (
    MAX_NAMED_MEMBERS,
    METHODS,
    dependence_means,
    set_label,
    value_labels,
)
from superlearner_core.reporting.tables import prediction_name

MOST_BARS, _MAX_LABEL_LENGTH, _ACROSS = 20, 60, 3


def importance_figure(results: Results, importance: Importance, name: str = SUPER_LEARNER) -> go.Figure:
    """The leading rows of `importance_table`. A group of related predictors is one hatched bar."""
    table = importance_table(importance, name)
    sets, estimates = list(table["predictors"][:MOST_BARS]), list(table["relative"][:MOST_BARS])
    labels = [_label_bar(names) for names in sets]
    title = f"Importance by {METHODS[importance.method]}"
    title += f" (the first {MOST_BARS}; the table has all)" if len(table) > MOST_BARS else " (top = 100%)"
    figure = row_figure(labels, title, 24, showlegend=False)
    figure.add_bar(
        x=[estimate.value for estimate in estimates],
        y=np.arange(len(labels)),
        orientation="h",
        marker={
            "color": colour_of(results, name),
            "opacity": 0.85,
            "pattern": {"shape": ["/" * (len(names) > 1) for names in sets], "fillmode": "overlay"},
        },
        error_x=error_bars(estimates, GREY),
        hovertemplate="%{x:.0%}<extra></extra>",
    )
    return figure.add_vline(0, line=GUIDE).update_xaxes(tickformat=".0%")


def dependence_figure(results: Results, found: Dependence, code: int | None = None) -> go.Figure:
    """Every learner along one predictor."""
    figure = new_figure(found.predictor.name, prediction_name(results.outcome, code))
    for name in reversed(list(found.means)):
        figure.add_trace(_curve(results, found, name, code))
    figure.update_layout(legend_traceorder="reversed").update_xaxes(**_axis(found))
    return figure.update_yaxes(**_prediction_axis(results))


def dependence_overview_figure(
    results: Results, found: Sequence[Dependence], code: int | None = None
) -> go.Figure:
    """The Super Learner along several predictors, on one scale so that their sizes can be compared."""
    down, across = math.ceil(len(found) / _ACROSS), min(len(found), _ACROSS)
    figure = new_figure(height=40 + 220 * down, showlegend=False)
    make_subplots(down, across, shared_yaxes="all", vertical_spacing=0.4 / down, figure=figure)
    for number, one in enumerate(found):
        place = {"row": number // across + 1, "col": number % across + 1}
        figure.add_trace(_curve(results, one, SUPER_LEARNER, code), **place)
        title = {"text": literal(shortened(one.predictor.name)), "standoff": 8}
        figure.update_xaxes(title=title, **_axis(one), **place)
    figure.update_yaxes(
        title_text=literal(shortened(prediction_name(results.outcome, code))), title_font_size=12, col=1
    )
    return figure.update_yaxes(zeroline=False, **_prediction_axis(results))


def _label_bar(names: Sequence[str]) -> str:
    """A group's label names as many of its predictors as fit."""
    members = [shortened(name) for name in names]
    labels = [set_label(members, count) for count in range(MAX_NAMED_MEMBERS, 0, -1)]
    return next((label for label in labels if len(label) <= _MAX_LABEL_LENGTH), labels[-1])


def _curve(results: Results, found: Dependence, name: str, code: int | None) -> go.Scatter:
    column, labels = found.predictor, [literal(label) for label in value_labels(found)]
    # At a level the models stand side by side, so that none hides another.
    aside = 0.3 * list(found.means).index(name) / len(found.means)
    x = np.arange(len(labels)) + aside if column.levels else labels if column.type == "date" else found.values
    return go.Scatter(
        x=x,
        y=dependence_means(found, code)[name],
        text=labels,
        name=literal(results.labels[name]),
        mode="markers" if column.levels and not column.ordered else "lines+markers",
        line=line_of(results, name),
        marker={"size": (6 if name == SUPER_LEARNER else 3) * (2.5 if column.levels else 1)},
        hovertemplate="%{text}: %{y:.1%}" if results.outcome.classes else "%{text}: %{y:.4~g}",
    )


def _axis(found: Dependence) -> dict[str, Any]:
    if not found.predictor.levels:
        return {}
    labels = [literal(shortened(label)) for label in value_labels(found)]
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "range": [-0.5, len(labels) - 0.5]}


def _prediction_axis(results: Results) -> dict[str, Any]:
    return {"tickformat": ".1~%", "rangemode": "tozero"} if results.outcome.classes else {}
