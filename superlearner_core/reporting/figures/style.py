"""What all figures share: colours, margins, and the user's words kept as words."""

import html
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from superlearner_core.arrays import Ints
from superlearner_core.ensemble.results import DISCRETE, SUPER_LEARNER, Scored
from superlearner_core.metrics.estimates import Estimate

# From Okabe and Ito's and Paul Tol's colour-blind-safe sets; each shows on white and on near-black.
ENSEMBLE, GREY = "#D55E00", "#8A8F98"
PALETTE = ("#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#999933", "#9467BD", "#44AA99", "#AA4499")
MISSED, FALSE_ALARM = "#AA4499", "#0072B2"
GUIDE = {"color": GREY, "dash": "dot", "width": 1}
MOST_POINTS = 2_000
_FIXED = {SUPER_LEARNER: ENSEMBLE, DISCRETE: "#E69F00", "mean": GREY}
_TITLE_LINE = 44
_DASHES = ("solid", "dash", "dot", "dashdot")


def new_figure(x_title: str = "", y_title: str = "", height: int = 380, **layout: Any) -> go.Figure:
    """Titles are plain text, and may be the user's."""
    figure = go.Figure(
        layout={
            "height": height,
            "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
            "xaxis": {"title": {"text": axis_title(x_title)}, "automargin": True, "zeroline": False},
            "yaxis": {"title": {"text": axis_title(y_title)}, "automargin": True, "zeroline": False},
            "hoverlabel": {"namelength": -1},
        }
    )
    return figure.update_layout(**layout) if layout else figure


def row_figure(labels: Sequence[str], x_title: str, row_height: int = 34, **layout: Any) -> go.Figure:
    """A row for each label from the top down. Traces use the row's number as y, so labels may repeat."""
    figure = new_figure(x_title, height=110 + row_height * len(labels), **layout)
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [literal(label) for label in labels]}
    return figure.update_yaxes(range=[len(labels) - 0.5, -0.5], showgrid=False, **ticks)


def interval_figure(
    labels: Sequence[str], estimates: Sequence[Estimate], colours: Sequence[str], x_title: str
) -> go.Figure:
    """A point with its 95% interval in each row."""
    figure = row_figure(labels, x_title, showlegend=False)
    # The labels leave the axis little room, so a closing hint such as "(lower is better)" gets its own line.
    name, bracket, hint = x_title.partition(" (")
    figure.update_xaxes(title_text=axis_title(name) + f"<br>({literal(hint)}" * bool(bracket))
    for row, (label, estimate, colour) in enumerate(zip(labels, estimates, colours, strict=True)):
        figure.add_scatter(
            x=[estimate.value],
            y=[row],
            name=literal(label),
            mode="markers",
            marker={"color": colour, "size": 13 if colour == ENSEMBLE else 9},
            error_x=error_bars([estimate], colour),
            hovertemplate="%{x:.3~g}",
        )
    return figure


def with_guide(figure: go.Figure, at: float, word: str = "") -> go.Figure:
    """A dotted upright line, with `word` beside its top."""
    label = {"text": f" {word}", "textposition": "end", "textangle": 0, "xanchor": "left", "yanchor": "top"}
    line = GUIDE | {"width": 2}
    return figure.add_shape(
        type="line", x0=at, x1=at, y0=0, y1=1, yref="paper", line=line, label=label if word else None
    )


def error_bars(estimates: Sequence[Estimate], colour: str) -> dict[str, Any]:
    above, below = [e.high - e.value for e in estimates], [e.value - e.low for e in estimates]
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 1.5, "width": 3}


def colour_of(scored: Scored, name: str) -> str:
    return str(line_of(scored, name)["color"])


def line_of(scored: Scored, name: str) -> dict[str, Any]:
    """A model's line. A learner's colour follows its place in the library; references are grey."""
    coloured = [model for model in scored.labels if model not in (*_FIXED, *scored.references)]
    if name not in coloured:
        return {"color": _FIXED.get(name, GREY), "width": 3.5 if name == SUPER_LEARNER else 1.5}
    lap, place = divmod(coloured.index(name), len(PALETTE))
    return {"color": PALETTE[place], "width": 1.5, "dash": _DASHES[lap % len(_DASHES)]}


def axis_title(text: str) -> str:
    """Broken into lines, since plotly cuts off a title that is longer than its figure."""
    lines = textwrap.wrap(text, _TITLE_LINE, break_on_hyphens=False, break_long_words=False)
    return " <br>".join(map(literal, lines))


def literal(text: str) -> str:
    """Text that plotly shows as typed: it would read tags, entities and `%{...}` fields."""
    return html.escape(text, quote=False).replace("%{", "&#37;{")


def some_of(count: int) -> Ints:
    """The positions to draw: all, or a fixed random `MOST_POINTS` of them."""
    return np.sort(np.random.default_rng(0).permutation(count)[:MOST_POINTS])
