"""A cut-off in pictures: on the ROC curve, among 100 patients, on the scores themselves, and in cost."""

import numpy as np
import plotly.graph_objects as go

from superlearner_core.ensemble.results import DISCRETE, Scored
from superlearner_core.evaluation.triage import (
    Triage,
    among_patients,
    cost_curve,
    default_costs,
    pooled_roc,
    same_sensitivity_table,
    score_distribution,
)
from superlearner_core.metrics.estimates import pooled_mean, varies
from superlearner_core.metrics.roc import precision_recall_curve
from superlearner_core.reporting.figures.errors import LEGEND_ABOVE
from superlearner_core.reporting.figures.performance import roc_axes
from superlearner_core.reporting.figures.style import (
    ENSEMBLE,
    FALSE_ALARM,
    GREY,
    GUIDE,
    MISSED,
    colour_of,
    interval_figure,
    line_of,
    literal,
    new_figure,
    with_guide,
)
from superlearner_core.reporting.numbers import percent

# A filled dot is called positive, and a ring negative.
_CELLS = {
    "found": ("Found", MISSED, "circle"),
    "missed": ("Missed", MISSED, "circle-open"),
    "alarmed": ("False alarm", FALSE_ALARM, "circle"),
    "cleared": ("Rightly cleared", GREY, "circle-open"),
}
_IN_USE = {"color": ENSEMBLE, "width": 2}


def operating_figure(triage: Triage) -> go.Figure:
    """The ROC curve with the cut-off in use marked. Each point's `customdata` is its cut-off."""
    held_out, turn = triage.held_out, 1 if triage.rising else -1
    curve, form = pooled_roc(held_out, turn * triage.score), ".6~g" if triage.column else ".1%"
    figure = roc_axes(triage.outcome.label)
    figure.update_layout(showlegend=False, height=330, hoverdistance=60, dragmode=False)
    if varies(held_out, held_out.folds):
        note = "All folds pooled: the area under<br>this curve is not the reported AUC"
        figure.add_annotation(
            x=1,
            y=0,
            xanchor="right",
            yanchor="bottom",
            align="right",
            text=note,
            showarrow=False,
            font_size=11,
        )
    # Only markers can be clicked, so the line carries unseen ones.
    unseen = {"marker": {"opacity": 0}}
    figure.add_scatter(
        x=curve.false_positive_rate,
        y=curve.sensitivity,
        customdata=turn * curve.cutoffs,
        mode="lines+markers",
        # Any other colour belongs to a learner.
        line={"color": GREY, "width": 2.5},
        selected=unseen,
        unselected=unseen,
        hovertemplate=f"cut-off %{{customdata:{form}}}<br>sensitivity %{{y:.0%}}<br>false alarms %{{x:.0%}}"
        "<extra></extra>",
        **unseen,
    )
    return figure.add_scatter(
        x=[pooled_mean(held_out, triage.called, ~held_out.events).value],
        y=[pooled_mean(held_out, triage.called, held_out.events).value],
        mode="markers",
        marker={"color": ENSEMBLE, "size": 14},
        unselected={"marker": {"opacity": 1}},
        hoverinfo="skip",
    )


def patients_figure(triage: Triage) -> go.Figure:
    """A dot for each of 100 patients, or of 1,000 if the event is rare."""
    cells = among_patients(triage)
    across, size, ring = (10, 20, 2.5) if sum(cells.values()) == 100 else (40, 7, 1)
    figure, start = new_figure(height=360, legend=LEGEND_ABOVE, hovermode=False, dragmode=False), 0
    for cell, (label, colour, symbol) in _CELLS.items():
        row, place = np.divmod(start + np.arange(cells[cell]), across)
        start += cells[cell]
        figure.add_scatter(
            # Plotly drops an empty trace from the legend, and a count of 0 is news.
            x=place if cells[cell] else [None],
            y=row if cells[cell] else [None],
            name=f"{label}: {cells[cell]}",
            mode="markers",
            marker={
                "color": colour,
                "symbol": symbol,
                "size": size,
                "line": {"width": ring, "color": colour},
            },
        )
    return figure.update_xaxes(visible=False).update_yaxes(visible=False, autorange="reversed")


def distribution_figure(triage: Triage) -> go.Figure:
    """The scores of those with the event above the line and of the rest below it, with the cut-off."""
    bins, column = score_distribution(triage), triage.column
    title = f"{column.name} {column.unit}" if column else f"Predicted risk of {triage.outcome.label}"
    figure = new_figure(
        title, "Share of each group", 360, legend=LEGEND_ABOVE, barmode="overlay", bargap=0.05
    )
    for group, turn, colour, label in zip(
        ("events", "others"), (1, -1), (MISSED, FALSE_ALARM), triage.outcome.classes[::-1], strict=True
    ):
        figure.add_bar(
            x=(bins["start"] + bins["end"]) / 2,
            y=turn * bins[group],
            customdata=bins[group],
            name=literal(f"Truly {label}"),
            marker_color=colour,
            hovertemplate="%{customdata:.1%}",
        )
    tallest = bins[["events", "others"]].to_numpy().max()
    step = next(step for step in (0.02, 0.05, 0.1, 0.2, 0.5) if tallest <= 3 * step)
    ticks = step * np.arange(-3, 4)
    # The room below the bars is for the word beside the cut-off.
    figure.update_yaxes(range=[-bins["others"].max() - 0.2 * tallest, bins["events"].max() + 0.05 * tallest])
    figure.update_yaxes(tickvals=ticks, ticktext=[f"{abs(tick):.0%}" for tick in ticks])
    at = triage.cutoff
    if column is None:
        figure.update_xaxes(tickformat=".0%")
    elif column.levels:
        figure.update_xaxes(
            tickvals=list(range(len(column.levels))), ticktext=list(map(literal, column.levels))
        )
        at += -0.5 if triage.rising else 0.5
    figure.add_shape(type="line", x0=at, x1=at, y0=0, y1=1, yref="paper", line=_IN_USE)
    side, text = ("left", "positive →") if triage.rising else ("right", "← positive")
    return figure.add_annotation(x=at, y=0, yref="paper", text=text, xanchor=side, showarrow=False)


def cost_figure(scored: Scored, name: str, cutoff: float, cost_ratio: float) -> go.Figure:
    curve, default = cost_curve(scored, name, cost_ratio), default_costs(scored.held_out, cost_ratio)
    title = f"Cut-off: predicted risk of {scored.outcome.label}"
    figure = new_figure(title, "Cost per 100 patients", 330, legend=LEGEND_ABOVE, hovermode="x unified")
    lines = [(literal(scored.labels[name]), curve["cost"], line_of(scored, name) | {"width": 3})]
    for who, colour in (("everyone", FALSE_ALARM), ("nobody", MISSED)):
        lines.append(
            (f"Call {who} positive", np.full(len(curve), default[who].value), GUIDE | {"color": colour})
        )
    for label, costs, line in lines:
        figure.add_scatter(
            x=curve["cutoff"], y=100 * costs, name=label, mode="lines", line=line, hovertemplate="%{y:.3~g}"
        )
    with_guide(figure, cutoff, "cut-off")
    figure.update_xaxes(range=[0, 1], tickformat=".0%", hoverformat=".1%")
    # The room on top is for the word beside the cut-off.
    return figure.update_yaxes(range=[0, 115 * max(costs.max() for _, costs, _ in lines)])


def precision_figure(scored: Scored, triage: Triage) -> go.Figure:
    """Every model's precision against its recall, with the cut-off of `triage` marked."""
    held_out = scored.held_out
    figure = new_figure(
        f"Recall (sensitivity) for {scored.outcome.label}", "Precision (positive predictive value)"
    )
    for rank, (name, predicted) in reversed(list(enumerate(scored.predictions.items()))):
        curve = precision_recall_curve(held_out, predicted)
        figure.add_scatter(
            x=curve.recall,
            y=curve.precision,
            customdata=curve.cutoffs,
            name=literal(scored.labels[name]),
            mode="lines",
            line=line_of(scored, name),
            legendrank=rank + 1,
            visible="legendonly" if name == DISCRETE else True,
            hovertemplate="cut-off %{customdata:.1%}<br>recall %{x:.0%}<br>precision %{y:.0%}",
        )
    if triage.called.any():
        figure.add_scatter(
            x=[pooled_mean(held_out, triage.called, held_out.events).value],
            y=[pooled_mean(held_out, held_out.events, triage.called).value],
            name="The cut-off in use",
            mode="markers",
            marker={"color": ENSEMBLE, "size": 14},
            hoverinfo="skip",
        )
    chance = pooled_mean(held_out, held_out.events).value
    figure.add_shape(type="line", x0=0, x1=1, y0=chance, y1=chance, line=GUIDE)
    figure.update_xaxes(range=[-0.01, 1.01], tickformat=".0%")
    return figure.update_yaxes(range=[-0.01, 1.02], tickformat=".0%")


def same_sensitivity_figure(scored: Scored, name: str, sensitivity: float) -> go.Figure:
    found = same_sensitivity_table(scored, name, sensitivity)["specificity"]
    figure = interval_figure(
        [scored.labels[model] for model in found.index],
        list(found),
        [colour_of(scored, model) for model in found.index],
        f"Specificity at {percent(sensitivity)} sensitivity (higher is better)",
    )
    return figure.update_xaxes(tickformat=".0%")
