"""The learners of the ensemble. Every widget here is made from a learner's declaration."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from superlearner_core.data.task import Task
from superlearner_core.data.user_input import parse_number, split_numbers
from superlearner_core.learners.catalogue import CATALOGUE
from superlearner_core.learners.declaration import Parameter, Shape, Value
from superlearner_core.learners.library import shape_of
from superlearner_core.learners.presets import PRESETS, preset_specs
from superlearner_core.learners.specs import BY, KEEP, PICK, SCREEN, TUNE, Spec, parse_spec, value_text
from superlearner_core.metrics.losses import CRITERIA
from superlearner_ui.learner_list import LearnerList, LearnerRow
from superlearner_ui.widgets.inputs import bound, guarded
from superlearner_ui.workspace import Workspace

_PICKS = {
    "best": "Pick the best",
    "simplest": "Pick the simplest near the best",
    "all": "All enter the ensemble",
}
_SCREENERS = {
    "univariate": "Strongest on their own",
    "lasso": "First to enter a lasso",
    "forest": "Most used by a forest",
}


def preset_choice(work: Workspace) -> None:
    preset = None if "learners" in work.choices else work.choices.get("preset", "standard")
    bound(
        st.segmented_control,
        "Start from a ready-made set",
        "preset",
        preset,
        lambda name: work.choose(preset=name, learners=None),
        options=list(PRESETS),
        format_func=str.capitalize,
        required=True,
    )
    st.caption(PRESETS[preset] if preset else "Your own set. Choosing a ready-made one replaces it.")


def library_editor(work: Workspace, task: Task) -> None:
    learners, shape = get_learner_list(work, task), shape_of(task.data)
    with st.container(gap="xsmall"):
        for index, row in enumerate(learners.rows):
            with st.container(
                border=True, horizontal=True, vertical_alignment="center", key=f"learner-{index}"
            ):
                # A removed learner keeps its row, so that the next Remove does not move under the pointer.
                if row.is_removed:
                    show_undo(learners, row)
                else:
                    _show_learner(learners, row, shape)
    with st.expander("Add a learner", icon=":material/add:"):
        learner_picker(shape, learners.add_learner)


def get_learner_list(work: Workspace, task: Task) -> LearnerList:
    """This tab's list, made anew if anything else has changed the learners."""
    texts = work.chosen("learners")
    if texts is None:
        texts = preset_specs(work.choices.get("preset", "standard"), task.data)
    specs = [parse_spec(text) for text in texts]
    learners: LearnerList | None = st.session_state.get("learner_list")
    if learners is None or not learners.is_current(work, specs):
        learners = st.session_state["learner_list"] = LearnerList(work, specs)
    return learners


def show_undo(learners: LearnerList, row: LearnerRow) -> None:
    st.caption(f"Removed: {row.spec.learner.label}", width="content")
    st.button(
        "Undo",
        f"undo.{row.id}",
        on_click=guarded(learners.set_removed),
        args=(row, False),
        icon=":material/undo:",
        type="tertiary",
    )


def learner_picker(shape: Shape, add: Callable[[Spec], None]) -> None:
    suited = [learner for learner in CATALOGUE.values() if shape.target in learner.targets]
    families = list(dict.fromkeys(learner.family for learner in suited))
    for family, tab in zip(families, st.tabs(families), strict=True):
        for learner in (learner for learner in suited if learner.family == family):
            with tab.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.button(
                    learner.label,
                    f"add.{learner.name}",
                    on_click=guarded(add),
                    args=(Spec(learner),),
                    width=270,
                    wrap=True,
                )
                st.caption(learner.summary)


def spec_editor(learners: LearnerList, row: LearnerRow, shape: Shape) -> None:
    """A widget for each of a learner's settings."""
    spec = row.spec

    def field(
        widget: Callable[..., object],
        parameter: Parameter,
        shown: object,
        parse: Callable[..., Sequence[Value]],
        **options: object,
    ) -> None:
        def changed(entered: object) -> None:
            learners.update_learner(row, {parameter.name: parse(entered)})

        name = f"learner.{row.id}.{parameter.name}"
        bound(
            widget, parameter.label, name, shown, changed, **{"help": parameter.help, "width": 250} | options
        )

    def one_of(parameter: Parameter, words: dict[str, str], **options: object) -> None:
        def parse(entered: Value | None) -> list[Value]:
            return [] if entered in (None, parameter.default) else [str(entered)]

        field(
            st.selectbox,
            parameter,
            spec.option(parameter),
            parse,
            options=list(words),
            format_func=words.get,
            **options,
        )

    def typed_in(parameter: Parameter) -> None:
        shown = " / ".join(map(value_text, spec.given.get(parameter.name, ())))
        unset = (
            "tuned"
            if parameter.tuned
            else "automatic"
            if parameter.default is None
            else value_text(parameter.default)
        )
        hint = f"{parameter.help} From {parameter.low:g} to {parameter.high:g}."
        field(
            st.text_input, parameter, shown, partial(_parse_values, parameter), placeholder=unset, help=hint
        )

    parameters = [parameter for parameter in spec.learner.parameters if spec.matters(parameter)]
    with st.container(horizontal=True, width=530):
        for parameter in parameters:
            if parameter.choices:
                given = spec.given.get(parameter.name, ())
                shown = list(parameter.choices if given == (TUNE,) else given)
                unset = "tuned" if parameter.tuned else str(parameter.default)
                field(st.multiselect, parameter, shown, list, options=parameter.choices, placeholder=unset)
            else:
                typed_in(parameter)
        if parameters:
            st.caption("To tune a setting, give several values, as in 2 / 4 / 6, or type tune.", width=520)
        if any(_is_tuned(spec, parameter) for parameter in parameters):
            one_of(PICK, _PICKS)
            suited = {name: c.label for name, c in CRITERIA.items() if c.suits(shape.classes)}
            one_of(BY, suited, index=None, placeholder="The risk")
        one_of(SCREEN, _SCREENERS, index=None, placeholder="None: all predictors")
        if spec.option(SCREEN):
            typed_in(KEEP)


def _show_learner(learners: LearnerList, row: LearnerRow, shape: Shape) -> None:
    learner = row.spec.learner
    st.markdown(f"**{learner.label}** {_in_brief(row.spec)}  \n:small[{learner.summary}]", width="stretch")
    with st.popover("Settings", icon=":material/tune:", key=f"popover.{row.id}"):
        spec_editor(learners, row, shape)
    for label, icon, action in (
        ("Duplicate", "content_copy", partial(learners.duplicate_learner, row)),
        ("Remove", "close", partial(learners.set_removed, row, True)),
    ):
        st.button(
            label, f"{label}.{row.id}", on_click=guarded(action), icon=f":material/{icon}:", type="tertiary"
        )


def _parse_values(parameter: Parameter, text: str) -> list[Value]:
    items = split_numbers(text.lower(), parameter.whole)
    return [item if item == TUNE else parse_number(item, parameter.whole) for item in items]


def _is_tuned(spec: Spec, parameter: Parameter) -> bool:
    given = spec.given.get(parameter.name, (TUNE,) if parameter.tuned else ())
    return len(given) > 1 or given == (TUNE,)


def _in_brief(spec: Spec) -> str:
    labels = {parameter.name: parameter.label for parameter in spec.learner.parameters}
    given = [
        f"{labels.get(name, name)} {' / '.join(map(value_text, values))}"
        for name, values in spec.given.items()
    ]
    tuned = [f"{p.label} tuned" for p in spec.learner.parameters if p.tuned and p.name not in spec.given]
    return " ".join(
        f":gray-badge[{text.replace(f' {TUNE}', ' tuned') if text.endswith(TUNE) else text}]"
        for text in given + tuned
    )
