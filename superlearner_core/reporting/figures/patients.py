"""Figures for new patients."""

import numpy as np
import plotly.graph_objects as go

from superlearner_core.data.columns.spelling import shortened
from superlearner_core.ensemble.model import PortableModel
from superlearner_core.evaluation.patients import Assessment, Batch
from superlearner_core.reporting.figures.style import (
    ENSEMBLE,
    FALSE_ALARM,
    GUIDE,
    MISSED,
    new_figure,
    row_figure,
)
from superlearner_core.reporting.patients import change_title, named_influences
from superlearner_core.reporting.tables import prediction_name

_MOST_BARS, _BINS = 8, 40
# In percentage points. On an axis of its own size, a trifling change would fill the figure.
_LEAST_REACH = 2


def influences_figure(portable: PortableModel, found: Assessment) -> go.Figure:
    """The predictors that moved the prediction furthest from the typical patient's."""
    frame = named_influences(portable, found).head(_MOST_BARS)
    labels = [
        " = ".join(map(shortened, filter(None, pair)))
        for pair in zip(frame["predictor"], frame["value"], strict=True)
    ]
    figure = row_figure(labels, f"{change_title(portable)}, from the typical patient", showlegend=False)
    figure.add_bar(
        x=frame["change"],
        y=np.arange(len(frame)),
        orientation="h",
        marker={"color": np.where(frame["change"] > 0, MISSED, FALSE_ALARM)},
        hovertemplate="%{x:+.3~g}<extra></extra>",
    )
    if portable.outcome.classes and frame["change"].abs().max() < _LEAST_REACH:
        figure.update_xaxes(range=[-_LEAST_REACH, _LEAST_REACH])
    return figure.add_vline(0, line=GUIDE)


def batch_figure(portable: PortableModel, batch: Batch) -> go.Figure:
    """How the predictions are spread; with more than two classes, how often each is the likeliest."""
    predicted, outcome = batch.predicted, portable.outcome
    bars = {"marker": {"color": ENSEMBLE, "opacity": 0.8}}
    if predicted.ndim > 1:
        counts = np.bincount(predicted.argmax(axis=1), minlength=len(outcome.classes))
        figure = row_figure(outcome.classes, f"Rows in which it is the likeliest {outcome.name}")
        return figure.add_bar(
            x=counts, y=np.arange(len(counts)), orientation="h", hovertemplate="%{x:,}<extra></extra>", **bars
        )
    span = (0.0, max(float(predicted.max()), portable.cutoff or 0, 0.01)) if outcome.classes else None
    counts, edges = np.histogram(predicted, _BINS, span)
    figure = new_figure(prediction_name(outcome), "Rows", height=260, bargap=0.05)
    figure.add_bar(
        x=(edges[:-1] + edges[1:]) / 2, y=counts, hovertemplate="%{y:,} rows<extra></extra>", **bars
    )
    if portable.cutoff is not None:
        figure.update_xaxes(tickformat=".1~%")
        figure.add_vline(portable.cutoff, line=GUIDE | {"width": 2}, annotation_text="cut-off")
    return figure
