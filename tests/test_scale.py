"""A large table costs the browser no more than a small one, and hours of fitting never start unasked."""

import numpy as np
import pytest

from superlearner_core import InputError, analyze
from superlearner_core.data.table import as_table
from superlearner_core.ensemble.fitting import Engine
from superlearner_core.ensemble.settings import Cutoff, Settings
from superlearner_core.ensemble.study import plan_study
from superlearner_core.ensemble.waiting import require_bearable_wait
from superlearner_core.evaluation.marker import as_marker, marker_triage
from superlearner_core.evaluation.variants import compare
from superlearner_core.reporting.figures import cutoffs, quality
from superlearner_core.reporting.figures.style import MOST_POINTS
from superlearner_core.reporting.figures.variants import overlay_figure
from superlearner_core.reporting.report.parts import Picture
from superlearner_core.reporting.report.sections import report_sections
from tests import simulated

HALF = Cutoff(value=0.5)


@pytest.mark.parametrize(
    ("table", "learner"), [(simulated.binary, "logistic"), (simulated.continuous, "linear")]
)
def test_figures_send_a_bounded_number_of_points(table, learner):
    results = analyze(table(5 * MOST_POINTS), "y", learners=[learner], folds=3, jobs=1)
    parts = [part for section in report_sections(results, HALF, None) for part in section.parts]
    figures = [part.figure for part in parts if isinstance(part, Picture)]
    figures.append(overlay_figure(compare(results, results, HALF)))
    if results.outcome.has_event:
        triage = marker_triage(as_marker(results, "x1"), 0.0)
        figures += [
            cutoffs.operating_figure(triage),
            cutoffs.distribution_figure(triage),
            cutoffs.precision_figure(results, triage),
            cutoffs.cost_figure(results, learner, 0.5, 4),
            quality.decision_figure(results, learner, 0.5),
        ]
    points = [np.size(trace.x) for figure in figures for trace in figure.data]
    assert 100 < max(points) <= MOST_POINTS


def test_a_grid_that_would_take_hours_names_its_learner_and_waits_for_consent():
    grid = "boosting:trees=20000,depth=4/5/6,subsample=0.5/0.7/0.9"
    settings, table = Settings.of(outcome="y", learners=["logistic", grid]), as_table(simulated.binary(400))
    with pytest.raises(InputError, match=r"hours, the most for Boosting.*fewer values"):
        require_bearable_wait(plan_study(table, settings), Engine(jobs=1))
    require_bearable_wait(plan_study(table, settings.changed(long_run=True)), Engine(jobs=1))
