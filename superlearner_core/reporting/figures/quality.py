"""Calibration, net benefit, paired differences and subgroups."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from superlearner_core.data.columns.spelling import shortened
from superlearner_core.ensemble.results import PLAIN, Results, Scored
from superlearner_core.evaluation.comparisons import comparison_table
from superlearner_core.evaluation.quality import thresholds_for
from superlearner_core.evaluation.small_groups import FEWEST_SHOWN
from superlearner_core.evaluation.subgroups import subgroup_table
from superlearner_core.metrics.calibration_curve import calibration_curve, calibration_groups
from superlearner_core.metrics.cutoffs import decision_curve
from superlearner_core.metrics.estimates import pooled_mean
from superlearner_core.reporting.auc_labels import describe_auc_averaging, label_subgroup_auc
from superlearner_core.reporting.figures.errors import LEGEND_ABOVE
from superlearner_core.reporting.figures.style import (
    GREY,
    GUIDE,
    PALETTE,
    colour_of,
    error_bars,
    interval_figure,
    line_of,
    literal,
    new_figure,
    with_guide,
)
from superlearner_core.reporting.findings import lower_first
from superlearner_core.reporting.tables import risk_name

# For each figure of a subgroup: its axis, and its ideal value if it has one.
_BY_GROUP = {
    "auc": ("AUC (higher is better)", None),
    "observed_to_expected": ("Observed : expected (1 is ideal)", 1),
    "rmse": ("RMSE (lower is better)", None),
    "mean_error": ("Observed minus predicted (0 is ideal)", 0),
    "accuracy": ("Accuracy (higher is better)", None),
}
_PATIENTS_PER_GROUP = 25


def calibration_figure(scored: Scored, name: str) -> go.Figure:
    """What happened against what was predicted: a smooth curve with its band, and groups of patients."""
    held_out, predicted, event = scored.held_out, scored.predicted(name), scored.outcome.has_event
    curve, colour = calibration_curve(held_out, predicted, binary=event), colour_of(scored, name)
    count = int(np.clip(held_out.count_patients() // _PATIENTS_PER_GROUP, 3, 10))
    groups = calibration_groups(held_out, predicted, count, binary=event)
    # Ties or uneven weights can leave a group of one, whose point would be that patient's outcome.
    groups = [group for group in groups if group.patients >= FEWEST_SHOWN]
    what, form = (f"risk of {scored.outcome.label}", ".1%") if event else (scored.outcome.label, ".3~g")
    seen = "Observed share with the event" if event else "Observed mean"
    figure = new_figure(f"Predicted {what}", seen, 400, legend=LEGEND_ABOVE | {"traceorder": "normal"})
    x, hover = [point.predicted for point in curve], f"predicted %{{x:{form}}}<br>observed %{{y:{form}}}"
    figure.add_scatter(
        x=x + x[::-1],
        y=[point.observed.low for point in curve] + [point.observed.high for point in curve[::-1]],
        name="95% band",
        mode="none",
        fill="toself",
        fillcolor=colour,
        opacity=0.2,
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=x,
        y=[point.observed.value for point in curve],
        name=literal(scored.labels[name]),
        mode="lines",
        line={"color": colour, "width": 3},
        hovertemplate=hover,
    )
    figure.add_scatter(
        x=[group.predicted for group in groups],
        y=[group.observed.value for group in groups],
        customdata=[group.patients for group in groups],
        name="Groups of patients",
        mode="markers",
        marker={"color": GREY, "size": 8},
        error_y=error_bars([group.observed for group in groups], GREY) | {"thickness": 1},
        hovertemplate=f"{hover}<br>%{{customdata:,}} patients<extra></extra>",
    )
    reached = x + [group.predicted for group in groups] or [0.0]
    ends = [0 if event else min(reached), max(reached)]
    figure.add_scatter(
        x=ends, y=ends, name="Ideal", mode="lines", line=GUIDE | {"width": 2}, hoverinfo="skip"
    )
    return figure.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%") if event else figure


def decision_figure(scored: Scored, name: str, cutoff: float) -> go.Figure:
    """Net benefit of a model and of plain regression, against treating everyone or nobody."""
    held_out, thresholds = scored.held_out, thresholds_for(scored, name, cutoff)
    ours = decision_curve(held_out, scored.predicted(name), thresholds)
    lines: list[tuple[str, Any, dict[str, Any]]] = [
        ("Treat nobody", np.zeros(len(thresholds)), {"color": GREY, "width": 1.5}),
        ("Treat everyone", ours.treat_all, {"color": GREY, "width": 1.5, "dash": "dash"}),
    ]
    if PLAIN in scored.references and scored.labels[PLAIN] != scored.labels[name]:
        plain = decision_curve(held_out, scored.references[PLAIN], thresholds).net_benefit
        line = line_of(scored, "logistic") if "logistic" in scored.learners else {"color": PALETTE[-1]}
        lines.append((scored.labels[PLAIN], plain, dict(line)))
    lines.append((scored.labels[name], ours.net_benefit, line_of(scored, name) | {"width": 3}))
    title = f"Threshold: the risk of {scored.outcome.label} at which you would treat"
    legend = LEGEND_ABOVE | {"traceorder": "reversed"}
    figure = new_figure(title, "Net benefit per patient", legend=legend, hovermode="x unified")
    for label, benefit, line in lines:
        figure.add_scatter(
            x=thresholds, y=benefit, name=literal(label), mode="lines", line=line, hovertemplate="%{y:.3f}"
        )
    with_guide(figure, cutoff, "threshold")
    # No strategy can beat the prevalence, and treating everyone plunges far below 0.
    most = pooled_mean(held_out, held_out.events).value or 1.0
    figure.update_xaxes(range=[0, thresholds[-1] + thresholds[0]], tickformat=".1~%", hoverformat=".1~%")
    return figure.update_yaxes(range=[-0.15 * most, 1.05 * most])


def comparison_figure(scored: Scored, reference: str, figure: str = "risk") -> go.Figure:
    """Each model's `risk` or `auc` minus the reference's."""
    found = comparison_table(scored, reference)[figure]
    what, better = lower_first(risk_name(scored)), "left"
    if figure == "auc":
        what, better = f"AUC, {describe_auc_averaging(scored.held_out)}".removesuffix(", "), "right"
    drawn = interval_figure(
        [scored.labels[name] for name in found.index],
        list(found),
        [colour_of(scored, name) for name in found.index],
        f"Difference in {what} ({better} is better)",
    )
    return with_guide(drawn, 0)


def subgroup_figures(results: Results, name: str, column: str, parts: int = 4) -> dict[str, go.Figure]:
    """Two figures by their titles. The guide is the ideal value, or else that of all the rows."""
    frame, figures = subgroup_table(results, name, column, parts=parts), {}
    labels = [
        f"{shortened(group)} (n = {rows:,})"
        for group, rows in zip(frame["group"], frame["rows"], strict=True)
    ]
    colours = [GREY, *[colour_of(results, name)] * (len(frame) - 1)]
    for figure, (title, ideal) in _BY_GROUP.items():
        if figure in frame:
            axis_title = label_subgroup_auc(results.held_out, frame) if figure == "auc" else title
            drawn = interval_figure(labels, list(frame[figure]), colours, axis_title)
            drawn.update_xaxes(tickformat=".1~%" if figure == "accuracy" else None)
            figures[title] = with_guide(drawn, frame[figure][0].value if ideal is None else ideal)
    return figures
