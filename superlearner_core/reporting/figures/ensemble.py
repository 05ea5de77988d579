"""Inside the ensemble: weights and tuning."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner_core.ensemble.results import Preview, Results
from superlearner_core.evaluation.ensemble import tuning_table
from superlearner_core.reporting.figures.style import (
    ENSEMBLE,
    GREY,
    PALETTE,
    colour_of,
    new_figure,
    row_figure,
    some_of,
)
from superlearner_core.reporting.tables import criterion_name


def weights_figure(preview: Preview) -> go.Figure:
    """Bars for the final weights, and a dot for the weight in each outer split."""
    names = preview.learners
    figure = row_figure(
        [preview.labels[name] for name in names], "Weight in the Super Learner", showlegend=False
    )
    figure.add_bar(
        x=preview.weights,
        y=np.arange(len(names)),
        orientation="h",
        marker={"color": [colour_of(preview, name) for name in names], "opacity": 0.75},
        hovertemplate="final weight %{x:.2f}<extra></extra>",
    )
    if isinstance(preview, Results) and len(preview.fold_weights) > 1:
        folds = preview.fold_weights
        rows = np.arange(len(names)) + np.linspace(-0.2, 0.2, len(folds))[:, None]
        drawn = some_of(folds.size)
        figure.add_scatter(
            x=folds.ravel()[drawn],
            y=rows.ravel()[drawn],
            mode="markers",
            marker={"color": "white", "size": 6, "line": {"color": "#444", "width": 1}},
            hovertemplate="%{x:.2f} in one fold<extra></extra>",
        )
        figure.update_xaxes(title_text="Weight in the final model (bars) and in each outer fold (dots)")
    return figure.update_xaxes(range=[-0.02, 1.02])


def tuning_figure(results: Results, name: str) -> go.Figure:
    """The score against the parameter with most values, with a line for each setting of the others."""
    tuning = results.tuning[name]
    frame = tuning_table(tuning)
    parameters = frame.columns.drop(["score", "se", "picked", "chosen"])
    along, *others = sorted(
        parameters, key=lambda key: frame[key].count() + frame[key].nunique(), reverse=True
    )
    figure = new_figure(along, criterion_name(results.outcome, tuning.criterion))
    lines = frame.groupby(others, dropna=False, sort=False) if others else [((), frame)]
    for number, (values, line) in enumerate(lines):
        line = line.sort_values(along)
        colour = PALETTE[number % len(PALETTE)] if others else colour_of(results, name)
        setting = [f"{key} {value}" for key, value in zip(others, values, strict=True) if pd.notna(value)]
        figure.add_scatter(
            x=line[along],
            y=line["score"],
            name=", ".join(setting) or "± 1 standard error",
            mode="lines+markers",
            line={"color": colour},
            error_y={"array": line["se"], "color": GREY, "thickness": 1, "width": 0, "visible": not others},
        )
    chosen = frame[frame["chosen"]]
    marker = {"color": ENSEMBLE, "size": 16, "symbol": "star"}
    figure.add_scatter(x=chosen[along], y=chosen["score"], name="Chosen", mode="markers", marker=marker)
    if frame[along].dtype.kind in "if" and frame[along].max() > 20 * frame[along].min() > 0:
        figure.update_xaxes(type="log", dtick="D2", minorloglabels="complete", exponentformat="none")
    return figure
