"""`follow_up.slp` was saved in format 1, from simulated staggered entry with a competing event."""

import pytest

from superlearner_core.data.checks import run_checks
from superlearner_core.reporting.report.methods import methods_paragraphs
from superlearner_ui.project import open_project, project_bytes
from superlearner_ui.workspace import Workspace
from tests.saving.make_examples import EXAMPLES


def open_runs(content):
    workspace = Workspace()
    open_project(workspace, content)
    return workspace, {run.name: run.analysis for run in workspace.runs}


def get_refit_message(analysis):
    return " ".join(
        finding.message for finding in run_checks(analysis.task) if finding.check == "outdated_run"
    )


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_biased_run_opens_as_saved_and_asks_for_a_refit(saved_again):
    workspace, runs = open_runs((EXAMPLES / "format-1/follow_up.slp").read_bytes())
    if saved_again:
        workspace, runs = open_runs(project_bytes(workspace))
    assert runs["competing"].apparent["mean"][0] == pytest.approx(0.30866339650249625)
    assert "needs a refit" in get_refit_message(runs["competing"])
    assert "competing event as censoring" in get_refit_message(runs["competing"])
    assert "one censoring curve" in get_refit_message(runs["staggered"])
    assert get_refit_message(runs["sound"]) == ""
    methods = methods_paragraphs(runs["staggered"], workspace.cutoff)
    assert "one Kaplan-Meier curve" in methods[0]


def test_a_refit_gives_the_cumulative_incidence():
    _, runs = open_runs((EXAMPLES / "format-1/follow_up.slp").read_bytes())
    refitted = runs["competing"].what_if()
    assert refitted.apparent["mean"][0] < runs["competing"].apparent["mean"][0] - 0.03
    assert get_refit_message(refitted) == ""
