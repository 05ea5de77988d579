"""Sweeping one of a learner's settings over a range."""

from collections.abc import Callable

import streamlit as st

from superlearner_core.ensemble.fitting import Progress
from superlearner_core.evaluation.sweeps import (
    MOST_VALUES,
    Sweep,
    best_value,
    spaced,
    sweep,
    sweep_table,
    sweepable,
    usual_range,
)
from superlearner_core.learners.declaration import Parameter, Value
from superlearner_core.learners.library import shape_of
from superlearner_core.learners.specs import spec_of, value_text
from superlearner_core.reporting.figures.variants import sweep_figures
from superlearner_core.reporting.variants import sweep_sentence, sweep_sheet
from superlearner_ui.panels.cutoff import cutoff_slider
from superlearner_ui.run import Run
from superlearner_ui.widgets.exhibits import show_figure, show_sheet
from superlearner_ui.widgets.flow import in_background
from superlearner_ui.widgets.inputs import guarded, has_invalid_entry, viewing
from superlearner_ui.widgets.number_input import NumberInput
from superlearner_ui.widgets.text import lead, notice
from superlearner_ui.workspace import Workspace

_JOB = "sweep"


def show_sweep(work: Workspace, run: Run, on_adopt: Callable[[], None]) -> None:
    names = [name for name in run.analysis.learners if sweepable(spec_of(name))]
    if not names:
        st.info("None of this run's learners has a setting to sweep. Add one that has on the Compare tab.")
        return
    _controls(run, names)
    if (asked := run.swept) is None:
        st.info("Choose a setting and a range, then press Sweep. Every value is tried on the same folds.")
        return

    def fit(progress: Progress) -> Sweep:
        found = sweep(run.analysis, work.engine, *asked, progress)
        work.count_as_tried(run.analysis.task, *found.settings.values())
        return found

    if found := in_background(run.jobs, _JOB, "Sweeping", fit):
        _answer(work, run, found, on_adopt)


def _controls(run: Run, names: list[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = run.analysis.labels
        learner = viewing(
            st.selectbox,
            "Learner",
            "sweep.learner",
            names[0],
            options=names,
            format_func=labels.get,
            width=220,
        )
        parameters = sweepable(spec_of(learner))
        name = viewing(
            st.selectbox,
            "Setting",
            "sweep.parameter",
            next(iter(parameters)),
            options=list(parameters),
            format_func=lambda name: parameters[name].label,
            width=290,
        )
        values = parameters[name].choices or _range(run, learner, parameters[name])
        # Not a callback, which would lack a value that was typed just before the click.
        if st.button("Sweep", type="primary", icon=":material/play_arrow:") and not has_invalid_entry():
            if earlier := run.jobs.pop(_JOB, None):
                earlier.progress.cancel()
            run.swept = learner, name, values
    st.caption(f"{parameters[name].help} Values: {', '.join(map(value_text, values))}.")


def _range(run: Run, learner: str, parameter: Parameter) -> tuple[Value, ...]:
    number = int if parameter.whole else float
    field = NumberInput(parameter.low, parameter.high, parameter.whole)
    key = f"sweep.{spec_of(learner).learner.name}.{parameter.name}"
    low, high = (
        viewing(field, label, f"{key}.{label}", number(float(f"{end:.3g}")), width=105)
        for label, end in zip(
            ("From", "To"), usual_range(parameter, shape_of(run.analysis.task.data)), strict=True
        )
    )
    count = viewing(NumberInput(2, MOST_VALUES, integer=True), "Steps", "sweep.steps", 6, width=75)
    return spaced(parameter, low, high, count)


def _answer(work: Workspace, run: Run, found: Sweep, on_adopt: Callable[[], None]) -> None:
    def adopt(value: Value) -> None:
        work.restore(run)
        work.choose(learners=found.settings[value].learners, preset=None)
        on_adopt()

    sentence = st.container()
    scopes = {False: f"{found.label} on its own", True: "The Super Learner that holds it"}
    ensemble = viewing(
        st.radio,
        "Show",
        "sweep.ensemble",
        False,
        options=list(scopes),
        format_func=scopes.get,
        horizontal=True,
        label_visibility="collapsed",
    )
    table = sweep_table(found, work.cutoff, ensemble)
    with sentence:
        lead(sweep_sentence(found, table))
        for note in found.notes:
            notice("Note", note, "orange")
    with st.container(horizontal=True):
        for title, figure in sweep_figures(found, table).items():
            show_figure(figure, f"{title} against {found.parameter.name}")
    best = best_value(table)
    with st.container(horizontal=True, gap="xsmall"):
        for value in found.settings:
            text = value_text(value)
            st.button(
                f"Use {text}",
                type="primary" if text == best else "secondary",
                on_click=guarded(adopt),
                args=(value,),
            )
    show_sheet(sweep_sheet(found, table, work.cutoff), "sweep")
    if run.analysis.outcome.has_event:
        cutoff_slider(run, "super_learner")
