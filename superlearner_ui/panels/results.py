"""The tabs of the results page."""

import streamlit as st

from superlearner_core.data.checks import run_checks
from superlearner_core.ensemble.results import SUPER_LEARNER, Preview, Scored
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.learners.specs import spec_of
from superlearner_core.reporting.figures.ensemble import tuning_figure, weights_figure
from superlearner_core.reporting.figures.errors import error_rates_figure
from superlearner_core.reporting.figures.performance import observed_figure, risk_figure, roc_figure
from superlearner_core.reporting.findings import errors_sentence, tuning_sentence, weights_sentence
from superlearner_core.reporting.tables import (
    confusion_sheet,
    error_sheet,
    optimism_sheet,
    performance_sheet,
    tuning_sheet,
    weights_sheet,
)
from superlearner_core.reporting.verdict import verdict
from superlearner_ui.memo import Memo
from superlearner_ui.navigation import link
from superlearner_ui.panels.cutoff import cutoff_slider
from superlearner_ui.run import Run
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import HALF_PAGE, pick_class, pick_model, show_figure, show_sheet
from superlearner_ui.widgets.text import Tone, footnote, lead, notice

_MOST_DOUBTS, _SHORT_LABEL, _UNCOMMON = 2, 16, 0.25
# Two fit side by side within an expander's margins.
_HALF_BOX = HALF_PAGE - 15
_ANSWERS: dict[str, tuple[str, Tone]] = {
    "yes": ("Yes", "green"),
    "weakly": ("Weakly", "orange"),
    "no": ("Not shown", "red"),
}


def show_verdict(run: Run) -> None:
    found = run.once(verdict)
    with st.container(border=True, gap="xsmall", key="verdict"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            word, tone = _ANSWERS[found.answer]
            st.badge(word, color=tone)
            lead(found.headline)
        st.text(" ".join(point.words for point in found.points))
        if run.analysis.outcome.classes:
            st.text(run.once(errors_sentence, SUPER_LEARNER, workspace().cutoff))
        rare = run.analysis.outcome.has_event and run.analysis.held_out.y.mean() < _UNCOMMON
        if rare and workspace().cutoff == Cutoff(value=0.5):
            footnote("Few patients reach a risk of 50% when the event is uncommon. Try a lower cut-off.")
        with st.expander("The figures behind this", type="compact"):
            st.text("\n".join(point.figures for point in found.points if point.figures))


def show_notes(run: Run) -> None:
    """What bears on the verdict, including doubts that the user may have fitted straight past."""
    findings = run_checks(run.analysis.task)
    doubts = [finding for finding in findings if finding.level != "note" and finding.flatters]
    with st.container(gap="xsmall"):
        for finding in doubts[:_MOST_DOUBTS]:
            notice("Check", finding.message, "orange")
        if len(doubts) > _MOST_DOUBTS:
            link("checks", "More in ")
        for note in run.analysis.notes:
            notice("Note", note, "orange")


def show_performance(scored: Scored, memo: Memo) -> None:
    """The curves, then the table. `memo` belongs to `scored`."""
    if scored.outcome.classes:
        code = pick_class(scored)
        figure, title = memo.get(("roc", code), lambda: roc_figure(scored, code)), "ROC curves"
    else:
        # First results have no Super Learner yet, and the model that stands in must not outlast them.
        name = pick_model(scored, "model" if SUPER_LEARNER in scored.predictions else "previewed")
        figure, title = observed_figure(scored, name), "Observed against predicted"
    with st.container(horizontal=True):
        show_figure(figure, title, width=560)
        show_figure(memo.get("risks", lambda: risk_figure(scored)), "Risk of each model")
    show_sheet(memo.get("performance", lambda: performance_sheet(scored)))


def show_weights(preview: Preview) -> None:
    lead(weights_sentence(preview))
    show_figure(weights_figure(preview), "Ensemble weights")
    show_sheet(weights_sheet(preview))


def show_errors(run: Run) -> None:
    results = run.analysis
    if results.outcome.has_event:
        cutoff_slider(run, SUPER_LEARNER)
    cutoff = workspace().cutoff
    show_figure(run.once(error_rates_figure, cutoff), "Error rates of each model")
    show_sheet(run.once(error_sheet, cutoff))
    if not results.outcome.has_event:
        show_sheet(run.once(confusion_sheet, pick_model(results), cutoff), "confusion")
        return
    show_sheet(run.once(confusion_sheet, SUPER_LEARNER, cutoff), "confusion")
    others = st.expander("The same table for every other model", key="confusions", on_change="rerun")
    if not others.open:
        return
    narrow = max(map(len, results.outcome.classes)) <= _SHORT_LABEL
    with others, st.container(horizontal=narrow):
        for position, name in enumerate(name for name in results.predictions if name != SUPER_LEARNER):
            with st.container(width=_HALF_BOX if narrow else "stretch"):
                show_sheet(run.once(confusion_sheet, name, cutoff), f"confusion.{position}")


def show_tuning(run: Run) -> None:
    name = pick_model(run.analysis, "tuned", "Learner", list(run.analysis.tuning))
    lead(run.once(tuning_sentence, name))
    for parameter in spec_of(name).learner.parameters:
        if any(parameter.name in candidate for candidate in run.analysis.tuning[name].candidates):
            footnote(f"{parameter.name}: {parameter.help}")
    show_figure(run.once(tuning_figure, name), "Tuning curve")
    show_sheet(run.once(tuning_sheet, name))


def show_optimism(run: Run) -> None:
    lead(
        "A model looks better on the patients it was fitted to. Only the held-out figure says how it will do."
    )
    show_sheet(run.once(optimism_sheet))
