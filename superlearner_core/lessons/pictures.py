"""Pictures for a projector: large type, and low enough to leave room for the question and its answer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from superlearner_core.arrays import Floats
from superlearner_core.metrics.estimates import HeldOut
from superlearner_core.reporting.figures.style import FALSE_ALARM, GREY, MISSED

_TYPE = {"size": 17}


def panels(titles: Sequence[str] = ("",), **options: Any) -> go.Figure:
    """Panels side by side, with one legend below them. The options are those of `make_subplots`."""
    # On one line, the titles of neighbouring panels would run into each other on a tablet.
    titles = [title.replace(": ", "<br>") for title in titles]
    figure = make_subplots(cols=len(titles), subplot_titles=titles, **options)
    legend = {"orientation": "h", "x": 0.5, "xanchor": "center", "y": 0, "yref": "container", "font": _TYPE}
    lines = max(title.count("<br>") + bool(title) for title in titles)
    margin = {"l": 10, "r": 10, "t": 10 + 22 * lines, "b": 10}
    figure.update_layout(height=350, font=_TYPE, legend=legend, margin=margin)
    axis = {"tickfont": _TYPE, "title_font": _TYPE, "automargin": True, "zeroline": False, "fixedrange": True}
    return figure.update_xaxes(**axis).update_yaxes(**axis).update_annotations(font=_TYPE)


def risk_histograms(held_out: HeldOut, risks: Mapping[str, Floats], cutoff: float, bins: int) -> go.Figure:
    """A panel for each set of risks: cases above the line, the healthy below, and the errors in colour.

    Each group has its own scale, so that a few cases show beside many healthy patients. The cut-off must
    be the edge of a bin.
    """
    figure = panels(list(risks), shared_yaxes=True, horizontal_spacing=0.12)
    edges = np.arange(bins + 1) / bins
    middles = edges[:-1] + 0.5 / bins
    called = middles >= cutoff
    for column, predicted in enumerate(risks.values(), 1):
        counts = [np.histogram(predicted[group], edges)[0] for group in (held_out.events, ~held_out.events)]
        cases, healthy = (count / count.max() for count in counts)
        for name, colour, heights, shown in (
            ("Missed cases", MISSED, cases, ~called),
            ("False alarms", FALSE_ALARM, -healthy, called),
            ("Called rightly", GREY, np.where(called, cases, -healthy), slice(None)),
        ):
            bars = go.Bar(x=middles[shown], y=heights[shown], name=name, marker_color=colour, width=1 / bins)
            figure.add_trace(bars.update(showlegend=column == 1, hoverinfo="skip"), 1, column)
        figure.add_vline(cutoff, line={"color": GREY, "dash": "dash", "width": 2}, row=1, col=column)
        figure.add_annotation(
            x=cutoff, y=1.12, text=" Cut-off", xanchor="left", showarrow=False, row=1, col=column
        )
    figure.update_xaxes(title_text="Predicted risk", range=[0, 1], tickformat=".0%")
    figure.update_yaxes(
        range=[-1.05, 1.25], tickvals=[0.5, -0.5], ticktext=["Cases", "Healthy"], showgrid=False
    )
    return figure.update_layout(barmode="overlay")
