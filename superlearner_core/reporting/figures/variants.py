"""A variant over its baseline, and a sweep's figures against the parameter."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from superlearner_core.evaluation.one_class import against_rest
from superlearner_core.evaluation.sweeps import PICKED, WIDE_RANGE, Sweep, best_value
from superlearner_core.evaluation.variants import Comparison
from superlearner_core.metrics.roc import auc_estimate, roc_curve
from superlearner_core.reporting.auc_labels import label_auc
from superlearner_core.reporting.figures.errors import LEGEND_ABOVE
from superlearner_core.reporting.figures.performance import roc_axes
from superlearner_core.reporting.figures.style import (
    ENSEMBLE,
    FALSE_ALARM,
    GREY,
    GUIDE,
    MISSED,
    PALETTE,
    error_bars,
    literal,
    new_figure,
    row_figure,
    some_of,
)
from superlearner_core.reporting.numbers import decimals, written
from superlearner_core.reporting.variants import SIDES, figure_names

_COLOURS = (GREY, ENSEMBLE)
_HEIGHT = 320


def overlay_figure(
    comparison: Comparison, code: int | None = None, sides: tuple[str, str] = SIDES
) -> go.Figure:
    """Both ROC curves (class `code` against the rest, with more than two), or observed against predicted."""
    outcome = comparison.variant.scored.outcome
    if not outcome.classes:
        return _observed_figure(comparison, sides)
    figure = roc_axes(outcome.label if code is None else f"{outcome.name} = {outcome.classes[code]}")
    models = comparison.baseline, comparison.variant
    for side, model, colour, width in zip(sides, models, _COLOURS, (4, 2), strict=True):
        scored = against_rest(model.scored, code)
        event = scored.held_out, scored.predicted(model.name)
        curve = roc_curve(*event)
        figure.add_scatter(
            x=curve.false_positive_rate,
            y=curve.sensitivity,
            name=f"{literal(side)}: {written(auc_estimate(*event), decimals)}",
            mode="lines",
            line={"color": colour, "width": width},
            hovertemplate="sensitivity %{y:.0%}<br>false alarms %{x:.0%}",
        )
    legend_title = f"{label_auc(comparison.variant.scored.held_out)}, 95% CI"
    return figure.update_layout(height=_HEIGHT, legend_title_text=legend_title)


def paired_errors_figure(comparison: Comparison, sides: tuple[str, str] = SIDES) -> go.Figure:
    """Both runs' error rates in each true class."""
    rates, names = comparison.table.filter(like="class_", axis=0), figure_names(comparison.variant.scored)
    figure = row_figure([names[name] for name in rates.index], "Error rate", legend=LEGEND_ABOVE)
    for side, column, colour in zip(sides, ("baseline", "variant"), _COLOURS, strict=True):
        figure.add_bar(
            x=[rate.value for rate in rates[column]],
            y=np.arange(len(rates)),
            name=literal(side),
            orientation="h",
            marker={"color": colour, "opacity": 0.55},
            error_x=error_bars(list(rates[column]), GREY),
            hovertemplate="%{x:.1%}",
        )
    figure.update_layout(height=max(_HEIGHT, figure.layout.height), bargap=0.45)
    return figure.update_xaxes(range=[0, 1.01], tickformat=".0%")


def sweep_figures(found: Sweep, table: pd.DataFrame) -> dict[str, go.Figure]:
    """By title: each figure of `sweep_table` against the parameter, with the error rates sharing one."""
    names, tried, figures = figure_names(found.alone), table.drop(PICKED), {}
    values, best = list(found.settings), list(tried.index).index(best_value(table))
    rates = [name for name in table if name.startswith("class_")]
    for name in table.columns.drop(rates):
        figure = figures[names[name]] = _sweep_axes(found, names[name])
        heights = [cell.value for cell in tried[name]]
        figure.add_scatter(
            x=values,
            y=heights,
            name=names[name],
            mode="lines+markers",
            line_color=PALETTE[0],
            showlegend=False,
        )
        star = {"color": PALETTE[0], "size": 15, "symbol": "star"}
        figure.add_scatter(
            x=[values[best]], y=[heights[best]], name="Looks best", mode="markers", marker=star
        )
        honest = {"color": ENSEMBLE, "dash": "dash"}
        level = [table.at[PICKED, name].value] * len(values)
        figure.add_scatter(x=values, y=level, name="Picked honestly", mode="lines", line=honest)
    if rates:
        figure = figures["Error rates"] = _sweep_axes(found, "Error rate")
        colours = (MISSED, FALSE_ALARM) if found.alone.outcome.has_event else PALETTE
        for place, name in enumerate(rates):
            figure.add_scatter(
                x=values,
                y=[cell.value for cell in tried[name]],
                name=literal(names[name]),
                mode="lines+markers",
                line_color=colours[place % len(colours)],
            )
        figure.update_yaxes(rangemode="tozero", tickformat=".0%", hoverformat=".1%")
    return figures


def _sweep_axes(found: Sweep, y_title: str) -> go.Figure:
    figure = new_figure(found.parameter.name, y_title, _HEIGHT, legend=LEGEND_ABOVE, hovermode="x unified")
    if not found.parameter.choices:
        low, high = float(min(found.settings)), float(max(found.settings))
        if high > WIDE_RANGE * low > 0:
            figure.update_xaxes(type="log", dtick="D2" if math.log10(high / low) < 2.5 else 1)
    return figure.update_yaxes(hoverformat=".4~g")


def _observed_figure(comparison: Comparison, sides: tuple[str, str]) -> go.Figure:
    outcome, ends = comparison.variant.scored.outcome.name, []
    figure = new_figure(f"{outcome}, predicted", f"{outcome}, observed", _HEIGHT, legend=LEGEND_ABOVE)
    for side, model, colour in zip(sides, (comparison.baseline, comparison.variant), _COLOURS, strict=True):
        drawn = some_of(len(model.scored.held_out.y))
        predicted = model.scored.predicted(model.name)[drawn]
        ends += [predicted.min(), predicted.max()]
        figure.add_scatter(
            x=predicted,
            y=model.scored.held_out.y[drawn],
            name=literal(side),
            mode="markers",
            marker={"color": colour, "size": 5, "opacity": 0.55},
            hovertemplate="predicted %{x:.3~g}<br>observed %{y:.3~g}",
        )
    low, high = min(ends), max(ends)
    return figure.add_shape(type="line", x0=low, y0=low, x1=high, y1=high, line=GUIDE | {"width": 2})
