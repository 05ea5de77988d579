"""Missed cases and false alarms."""

import numpy as np
import plotly.graph_objects as go

from superlearner_core.ensemble.results import Results, Scored
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.errors import error_table, trade_off_table
from superlearner_core.reporting.figures.style import (
    FALSE_ALARM,
    GREY,
    MISSED,
    PALETTE,
    error_bars,
    literal,
    new_figure,
    row_figure,
    with_guide,
)

LEGEND_ABOVE = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}


def error_rates_figure(results: Results, cutoff: Cutoff) -> go.Figure:
    """All the models' error rates in each true class, side by side."""
    frame, outcome = error_table(results, cutoff), results.outcome
    bars = [
        (code, literal(label), PALETTE[code % len(PALETTE)]) for code, label in enumerate(outcome.classes)
    ]
    if outcome.has_event:
        bars = [(1, "Missed cases", MISSED), (0, "False alarms", FALSE_ALARM)]
    labels = [results.labels[name] for name in frame.index]
    figure = row_figure(labels, f"Error rate for {outcome.label}", 10 + 13 * len(bars), legend=LEGEND_ABOVE)
    for code, label, colour in bars:
        rates = list(frame[f"class_{code}"])
        figure.add_bar(
            x=[rate.value for rate in rates],
            y=np.arange(len(rates)),
            name=label,
            orientation="h",
            marker_color=colour,
            error_x=error_bars(rates, GREY),
            hovertemplate="%{x:.1%}",
        )
    return figure.update_xaxes(range=[0, 1.01], tickformat=".0%")


def trade_off_figure(scored: Scored, name: str, cutoff: float) -> go.Figure:
    """Both error rates against the cut-off, with the one in use marked."""
    frame = trade_off_table(scored, name)
    title = f"Cut-off: predicted risk of {scored.outcome.label}"
    figure = new_figure(title, "Error rate", 330, legend=LEGEND_ABOVE, hovermode="x unified")
    for column, label, line in (
        ("false_negative_rate", "Missed cases", {"color": MISSED, "width": 3}),
        ("false_positive_rate", "False alarms", {"color": FALSE_ALARM, "width": 3}),
        ("error_rate", "All errors", {"color": GREY, "width": 1.5, "dash": "dash"}),
    ):
        figure.add_scatter(
            x=frame["cutoff"], y=frame[column], name=label, mode="lines", line=line, hovertemplate="%{y:.1%}"
        )
    with_guide(figure, cutoff, "cut-off")
    figure.update_xaxes(range=[0, 1], tickformat=".0%", hoverformat=".1%")
    return figure.update_yaxes(range=[-0.01, 1.01], tickformat=".0%")
