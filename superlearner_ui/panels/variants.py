"""Changing one thing, and seeing the variant beside its baseline."""

from functools import partial

import streamlit as st

from superlearner_core.data.task import Task
from superlearner_core.ensemble.results import SUPER_LEARNER
from superlearner_core.errors import InputError
from superlearner_core.evaluation.variants import Comparison, compare, mix_by_hand, shared_models
from superlearner_core.learners.library import shape_of
from superlearner_core.learners.specs import Spec
from superlearner_core.reporting.changes import changes
from superlearner_core.reporting.figures.variants import overlay_figure, paired_errors_figure
from superlearner_core.reporting.variants import (
    MIX_CAUTION,
    MIX_SIDES,
    SIDES,
    comparison_sentence,
    comparison_sheet,
    learners_sheet,
    mix_sentence,
    score_phrase,
)
from superlearner_ui.panels.cutoff import cutoff_slider
from superlearner_ui.panels.library import get_learner_list, learner_picker, show_undo, spec_editor
from superlearner_ui.panels.method import ensemble_choice
from superlearner_ui.panels.roles import predictor_choice
from superlearner_ui.run import Run
from superlearner_ui.sessions import get_session_state
from superlearner_ui.widgets.exhibits import pick_class, pick_model, show_figure, show_sheet
from superlearner_ui.widgets.inputs import bound, guarded, viewing
from superlearner_ui.widgets.layout import controls_and_answer
from superlearner_ui.widgets.text import footnote, lead, notice, problem
from superlearner_ui.workspace import Workspace

_ADDING = "what_if.adding"
# Any narrower, and the legend covers the curves.
_ROC_WIDTH = 370


def change_controls(work: Workspace, run: Run) -> None:
    """The same choices as on the set-up pages, within reach of the answer."""
    if not work.has_table_of(run) or "outcome" not in work.choices:
        st.caption("Another table is open. Fit it, or go back to this run's settings, to change them here.")
        return
    try:
        task = work.task
    except InputError:
        # The controls must stay, to put right what was just chosen.
        task = run.analysis.task
    with st.expander("Predictors"):
        predictor_choice(work)
    with st.expander("Combining the learners"):
        ensemble_choice(work, task, keep_folds=True)
    with st.expander("Learners and their settings", expanded=True):
        _learner_controls(work, task)


def show_comparison(work: Workspace, baseline: Run, run: Run) -> None:
    if run is baseline:
        lead(f'"{run.name}" is the baseline: {run.once(score_phrase)}.')
        st.info(
            "Change any setting. Only what it touches is fitted again, on the same folds, and the "
            "two runs appear here side by side. To compare an earlier run, restore it on the Runs tab."
        )
        return
    before, after = baseline.analysis, run.analysis
    models = list(shared_models(before, after))
    model = work.view["compared"] if work.view.get("compared") in models else SUPER_LEARNER
    try:
        comparison = compare(before, after, work.cutoff, model)
    except InputError as error:
        lead(f'"{run.name}" cannot be compared with the baseline, "{baseline.name}".')
        notice("Why", str(error), "orange")
        st.button("Make this run the baseline", type="primary", on_click=guarded(work.pin), args=(run,))
        return
    with st.container(gap="xsmall", key="comparison"):
        lead(comparison_sentence(comparison))
        changed = " ".join(changes(before, after)) or "The settings are the same."
        st.text(f'From "{baseline.name}" to "{run.name}". {changed}')
        footnote(f"Variants tried on this table: {work.variants_tried(run):,}.")
        for note in (*comparison.notes, *(note for note in after.notes if note not in before.notes)):
            notice("Note", note, "orange")
    _side_by_side(comparison, run, SIDES)
    pick_model(after, "compared", "Model to compare", models)
    show_sheet(learners_sheet(comparison))
    with st.container(horizontal=True):
        st.button("Make this the baseline", icon=":material/keep:", on_click=guarded(work.pin), args=(run,))
        st.button(
            "Go back to the baseline",
            icon=":material/undo:",
            on_click=guarded(work.restore),
            args=(baseline,),
        )


def show_hand_mix(work: Workspace, run: Run) -> None:
    results = run.analysis
    if len(results.learners) < 2:
        st.info("This run has one learner, so there is nothing to mix. Add another on the Compare tab.")
        return
    fitted = {
        name: round(float(weight), 2) for name, weight in zip(results.learners, results.weights, strict=True)
    }
    weights = fitted | run.hand_weights
    sliders, answer = controls_and_answer()
    with sliders:
        for position, name in enumerate(results.learners):
            store = partial(run.hand_weights.__setitem__, name)
            limits = {"min_value": 0.0, "max_value": 1.0, "step": 0.01}
            bound(st.slider, results.labels[name], f"mix.{position}", weights[name], store, **limits)
        st.caption("The weights are rescaled to add up to 1. Nothing is fitted.")
        st.button(
            "Back to the fitted weights",
            on_click=guarded(run.hand_weights.clear),
            disabled=weights == fitted,
            wrap=True,
        )
    with answer:
        try:
            comparison = compare(results, mix_by_hand(results, weights), work.cutoff)
        except InputError as error:
            problem(str(error))
            return
        lead(mix_sentence(comparison))
        notice("Flattered", MIX_CAUTION, "orange")
        _side_by_side(comparison, run, MIX_SIDES)


def _side_by_side(comparison: Comparison, run: Run, sides: tuple[str, str]) -> None:
    outcome = run.analysis.outcome
    if outcome.classes:
        code = pick_class(run.analysis)
        # The names of several classes need the whole width.
        with st.container(horizontal=outcome.has_event):
            width = _ROC_WIDTH if outcome.has_event else "stretch"
            show_figure(overlay_figure(comparison, code, sides), "Both ROC curves", width=width)
            show_figure(paired_errors_figure(comparison, sides), "Both runs' error rates")
    else:
        show_figure(overlay_figure(comparison, sides=sides), "Observed against predicted, in both")
    show_sheet(comparison_sheet(comparison, sides))
    if outcome.has_event:
        cutoff_slider(run, comparison.variant.name)


def _learner_controls(work: Workspace, task: Task) -> None:
    learners, shape = get_learner_list(work, task), shape_of(task.data)
    rows = learners.active_rows

    def add(spec: Spec) -> None:
        learners.add_learner(spec)
        work.view["edited"], get_session_state()[_ADDING] = len(learners.active_rows) - 1, False

    if rows:
        indices = range(len(rows))
        # The learner with most to set is the likeliest to be asked about.
        richest = max(indices, key=lambda index: len(rows[index].spec.given))
        work.view["edited"] = viewing(
            st.selectbox,
            "Learner",
            "edited",
            richest,
            options=list(indices),
            format_func=lambda index: f"{index + 1}. {rows[index].spec.learner.label}",
        )
        edited = rows[work.view["edited"]]
        spec_editor(learners, edited, shape)
    with st.container(horizontal=True):
        if rows:
            remove = partial(learners.set_removed, edited, True)
            st.button("Remove it", f"remove.{edited.id}", icon=":material/close:", on_click=guarded(remove))
        adding = st.popover("Add one", icon=":material/add:", key=_ADDING, on_change="rerun")
    for row in learners.rows:
        if row.is_removed:
            with st.container(horizontal=True, vertical_alignment="center"):
                show_undo(learners, row)
    if adding.open:
        with adding:
            learner_picker(shape, add)
