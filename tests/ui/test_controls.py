"""Rules that every control must follow, and the logic behind them."""

import ast
import logging
from pathlib import Path

import pytest

from superlearner_core.learners.specs import parse_spec
from superlearner_ui.learner_list import LearnerList
from superlearner_ui.server import RedactedLogRecord
from superlearner_ui.tab_tracker import TabTracker
from superlearner_ui.workspace import Workspace

ROOT = Path(__file__).parents[2]
SOURCES = [*ROOT.glob("pages/*.py"), *ROOT.glob("superlearner_ui/**/*.py")]


def find_nodes(predicate):
    return [
        f"{path.name}:{node.lineno}"
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if predicate(node)
    ]


def render_page(tracker, session_id):
    with tracker.track_render(session_id):
        pass


def test_no_page_uses_the_number_input_that_drops_commas():
    assert find_nodes(lambda node: isinstance(node, ast.Attribute) and node.attr == "number_input") == []


def test_every_callback_is_guarded():
    def is_unguarded(node):
        if not (isinstance(node, ast.keyword) and node.arg in ("on_click", "on_change", "on_select")):
            return False
        # Clearing must work in a stale tab too. `store_text` calls a guarded function.
        allowed = ("guarded(", "'ignore'", "'rerun'", "clear_my_data", "store_text")
        return not ast.unparse(node.value).startswith(allowed)

    assert find_nodes(is_unguarded) == []


def test_only_another_tabs_edit_makes_a_tab_stale():
    tracker = TabTracker(Workspace())
    render_page(tracker, "a")
    render_page(tracker, "b")
    for _ in range(3):
        assert not tracker.is_stale("a")
        tracker.record_edit("a")
    assert tracker.is_stale("b")

    render_page(tracker, "a")
    with pytest.raises(InterruptedError), tracker.track_render("b"):
        raise InterruptedError
    assert tracker.is_stale("b")
    render_page(tracker, "b")
    assert not tracker.is_stale("a")
    assert not tracker.is_stale("b")

    with tracker.track_render("b"):
        tracker.workspace.choose(seed=2)
    assert tracker.is_stale("a")
    assert not tracker.is_stale("b")


def test_learner_edits_accumulate_and_undo_restores_the_preset():
    workspace = Workspace(choices={"preset": "quick"})
    learners = LearnerList(workspace, [parse_spec(text) for text in ("mean", "forest", "lasso")])
    mean, forest, _ = learners.rows
    for _ in range(2):
        learners.set_removed(mean, True)
    assert workspace.choices == {"learners": ("forest", "lasso")}
    learners.set_removed(mean, False)
    assert workspace.choices == {"preset": "quick"}

    learners.update_learner(forest, {"trees": [20]})
    learners.duplicate_learner(forest)
    assert workspace.choices == {"learners": ("mean", "forest:trees=20", "forest:trees=20", "lasso")}
    workspace.choose(preset="standard", learners=None)
    learners.set_removed(mean, True)
    assert workspace.choices == {"preset": "standard"}


def test_no_log_record_holds_an_exceptions_message(caplog):
    logger, secret, factory = logging.getLogger("test"), "patient 4711", logging.getLogRecordFactory()
    logging.setLogRecordFactory(RedactedLogRecord)
    try:
        try:
            raise RuntimeError(secret) from KeyError(secret)
        except RuntimeError as error:
            logger.exception("failed")
            logger.warning(f"failed: {error}")
            caught = error
        logger.error("failed: %s", caught)
        logger.error(caught)
        logger.error(f"task {caught!r}", exc_info=caught)
        logger.warning("port %d", 8501)
    finally:
        logging.setLogRecordFactory(factory)
    assert secret not in caplog.text
    assert caplog.text.count("RuntimeError at") == caplog.text.count("caused by KeyError") == 5
    assert "port 8501" in caplog.text
