import numpy as np
import pandas as pd
import pytest

from superlearner_core.reporting.figures.incidence import build_incidence_figure
from tests.ensemble.running import study_of


def simulate_task(row_count, horizon):
    random = np.random.default_rng(row_count)
    columns = {"days": random.integers(1, 200, row_count), "y": random.integers(0, 2, row_count)}
    frame = pd.DataFrame(columns).assign(x=random.normal(size=row_count))
    return study_of(frame, time="days", horizon=horizon).task


@pytest.mark.parametrize("row_count", [40, 90, 600])
def test_no_interval_of_the_shareable_figure_holds_the_times_of_a_few_patients(row_count):
    task = simulate_task(row_count, horizon=100)
    follow_up, figure = task.data.follow_up, build_incidence_figure(task)
    (times,) = {tuple(trace.x) for trace in figure.data}
    assert {0, 100} <= set(times)
    assert np.allclose(np.array(times) / 10, np.round(np.array(times) / 10))
    for rows in (follow_up.event, ~follow_up.event):
        counts = np.bincount(np.searchsorted(times, follow_up.time[rows]))
        assert ((counts == 0) | (counts >= 5)).all()
    assert len(times) > 10 or row_count < 600


def test_the_page_and_the_report_draw_the_same_curve():
    task = simulate_task(600, horizon=100)
    coarse, fine = (build_incidence_figure(task, shareable).data[2] for shareable in (True, False))
    assert len(fine.x) > 100
    np.testing.assert_allclose(np.interp(coarse.x, fine.x, fine.y), coarse.y, atol=0.015)
