"""The risk of the event over time."""

import numpy as np
import plotly.graph_objects as go

from superlearner_core.arrays import Floats, Ints
from superlearner_core.data.observations import FollowUp
from superlearner_core.data.task import Task
from superlearner_core.evaluation.small_groups import are_few
from superlearner_core.metrics.incidence import estimate_incidence
from superlearner_core.reporting.cohort import get_incidence_estimator
from superlearner_core.reporting.figures.errors import LEGEND_ABOVE
from superlearner_core.reporting.figures.style import ENSEMBLE, GUIDE, PALETTE, new_figure

INCIDENCE_TITLE = "Cumulative incidence"
_PAGE_POINTS, _REPORT_STEPS_TO_HORIZON, _MAX_REPORT_POINTS = 300, 10, 50


def build_incidence_figure(task: Task, shareable: bool = True) -> go.Figure:
    """The risk of the event with its 95% band, that of competing events, and the share still followed.

    A `shareable` figure has a few round times, so that it gives away no patient's follow-up time.
    """
    data, follow_up = task.data, task.data.follow_up
    assert follow_up is not None
    time, event, competing = follow_up.time, follow_up.event, follow_up.observed & ~follow_up.event
    grid = (
        _choose_shareable_times(follow_up, data.patients)
        if shareable
        else np.linspace(0, time.max(), _PAGE_POINTS)
    )
    curve = estimate_incidence(time, event, competing, data.weights, data.patients, grid)
    lines = [(f"Has had the event ({get_incidence_estimator(task)})", curve.risk, ENSEMBLE)]
    if competing.any():
        other = estimate_incidence(time, competing, event, data.weights, data.patients, grid)
        lines.append(("Has had a competing event", other.risk, PALETTE[2]))
    followed = np.array([data.weights @ (time > limit) for limit in grid]) / data.weights.sum()
    lines.append(("Still followed, with no event", followed, PALETTE[0]))

    figure = new_figure(
        str(task.roles.time), "Share of the rows", 300, legend=LEGEND_ABOVE, hovermode="x unified"
    )
    shape, mode = ("linear", "lines+markers") if shareable else ("hv", "lines")
    band = {
        "x": grid,
        "mode": "lines",
        "line": {"width": 0, "shape": shape},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    low, high = (np.where(np.isnan(limit), curve.risk, limit) for limit in (curve.low, curve.high))
    figure.add_scatter(y=low, **band)
    figure.add_scatter(y=high, fill="tonexty", fillcolor="rgba(213,94,0,0.15)", **band)
    for label, values, color in lines:
        line = {"color": color, "shape": shape}
        figure.add_scatter(x=grid, y=values, name=label, mode=mode, line=line, hovertemplate="%{y:.1%}")
    figure.add_vline(follow_up.horizon, line=GUIDE | {"width": 2}, annotation_text="horizon")
    return figure.update_yaxes(range=[0, 1.02], tickformat=".0%")


def _choose_shareable_times(follow_up: FollowUp, patients: Ints) -> Floats:
    """Tenths of the horizon, thinned until no interval holds the events or the exits of only a few patients.

    The horizon itself always stays, since the risk by then is reported anyway.
    """
    time, horizon = follow_up.time, follow_up.horizon
    competing = follow_up.observed & ~follow_up.event

    def is_shareable(start: float, end: float) -> bool:
        ended = (time > start) & (time <= end)
        groups = np.column_stack([ended & follow_up.event, ended & competing, ended & ~follow_up.observed])
        return bool(ended.any() and not are_few(patients, groups).any())

    candidates = (np.arange(1, _MAX_REPORT_POINTS) / _REPORT_STEPS_TO_HORIZON * horizon).tolist()
    times = [0.0]
    for end in candidates:
        # The interval that follows a point must be shareable too: up to the horizon, or to the last exit.
        following = horizon if end < horizon else np.inf
        if end == horizon or (is_shareable(times[-1], end) and is_shareable(end, following)):
            times.append(end)
    return np.array(times)
