"""How well the models predict."""

import numpy as np
import plotly.graph_objects as go

from superlearner_core.ensemble.results import DISCRETE, Scored
from superlearner_core.evaluation.one_class import against_rest
from superlearner_core.evaluation.performance import performance_table
from superlearner_core.metrics.roc import auc_estimate, roc_curve
from superlearner_core.reporting.auc_labels import label_auc
from superlearner_core.reporting.figures.style import (
    GUIDE,
    colour_of,
    interval_figure,
    line_of,
    literal,
    new_figure,
    some_of,
)
from superlearner_core.reporting.numbers import decimals, written
from superlearner_core.reporting.tables import risk_name

# Under the diagonal, where no useful curve runs.
_LEGEND_IN_CORNER = {
    "title": {"text": "AUC (95% CI)"},
    "x": 1,
    "xanchor": "right",
    "y": 0.01,
    "yanchor": "bottom",
    "font": {"size": 11},
    "maxheight": 0.55,
}


def risk_figure(scored: Scored) -> go.Figure:
    """Each model's held-out risk with its interval, the best at the top."""
    risks = sorted(performance_table(scored)["risk"].items(), key=lambda pair: pair[1].value)
    return interval_figure(
        [scored.labels[name] for name, _ in risks],
        [risk for _, risk in risks],
        [colour_of(scored, name) for name, _ in risks],
        f"{risk_name(scored)} (lower is better)",
    )


def roc_figure(scored: Scored, code: int | None = None) -> go.Figure:
    """With more than two classes, class `code` against the rest. A point's `customdata` is its cut-off."""
    scored = against_rest(scored, code)
    # Tall enough for the whole legend, since a printed one cannot be scrolled.
    height = int(np.clip(100 + 43 * len(scored.predictions), 380, 900))
    figure = roc_axes(scored.outcome.label).update_layout(
        height=height, legend_title_text=f"{label_auc(scored.held_out)}, 95% CI"
    )
    # Drawn in reverse, so that the ensemble lies on top.
    for rank, (name, predicted) in reversed(list(enumerate(scored.predictions.items()))):
        curve, area = roc_curve(scored.held_out, predicted), auc_estimate(scored.held_out, predicted)
        figure.add_scatter(
            x=curve.false_positive_rate,
            y=curve.sensitivity,
            customdata=curve.cutoffs,
            name=f"{literal(scored.labels[name])}: {written(area, decimals)}",
            mode="lines",
            line=line_of(scored, name),
            legendrank=rank + 1,
            visible="legendonly" if name == DISCRETE else True,
            hovertemplate="cut-off %{customdata:.1%}<br>sensitivity %{y:.0%}<br>false alarms %{x:.0%}",
        )
    return figure


def roc_axes(event: str) -> go.Figure:
    figure = new_figure(
        "False alarms (1 − specificity)", f"Sensitivity for {event}", legend=_LEGEND_IN_CORNER
    )
    figure.update_xaxes(range=[-0.01, 1.01], tickformat=".0%").update_yaxes(
        range=[-0.01, 1.01], tickformat=".0%"
    )
    return figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=GUIDE)


def observed_figure(scored: Scored, name: str) -> go.Figure:
    """Observed against predicted, for a continuous outcome."""
    drawn, outcome = some_of(len(scored.held_out.y)), scored.outcome.name
    predicted, observed = scored.predicted(name)[drawn], scored.held_out.y[drawn]
    figure = new_figure(f"{outcome}, predicted by {scored.labels[name]}", f"{outcome}, observed")
    figure.add_scatter(
        x=predicted,
        y=observed,
        mode="markers",
        marker={"color": colour_of(scored, name), "size": 5, "opacity": 0.5},
        hovertemplate="predicted %{x:.3~g}<br>observed %{y:.3~g}<extra></extra>",
    )
    low, high = predicted.min(), predicted.max()
    return figure.add_shape(type="line", x0=low, y0=low, x1=high, y1=high, line=GUIDE | {"width": 2})
