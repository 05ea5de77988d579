"""Choosing the cut-off. One choice drives every table, and nothing is fitted again."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.errors import calls
from superlearner_core.evaluation.one_class import against_rest
from superlearner_core.evaluation.triage import Triage
from superlearner_core.reporting.benefit import get_stated_cost_ratio
from superlearner_core.reporting.cutoffs import RULE_LABELS
from superlearner_core.reporting.figures.cutoffs import operating_figure
from superlearner_ui.run import Run
from superlearner_ui.sessions import get_session_state
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import show_figure
from superlearner_ui.widgets.inputs import bound, guarded
from superlearner_ui.widgets.number_input import NumberInput

_EXAMPLE_COST_RATIO = 4.0
_RULE_HELP = (
    "Youden's index makes sensitivity plus specificity as large as it can. Highest accuracy makes the fewest "
    "errors, and so misses most cases of a rare event. A rule never sees the patients it is judged on."
)


def cutoff_slider(run: Run, name: str) -> float:
    """The cut-off in use for a model. Moving the slider replaces a rule with a fixed cut-off."""
    value = run.once(calls, name, workspace().cutoff).cutoff
    # With a rare event, all that matters happens below 10%.
    step = 0.1 if run.analysis.held_out.y.mean() < 0.1 else 1.0
    bound(
        st.slider,
        "Cut-off: call a patient positive from this predicted risk",
        "cutoff",
        min(float(f"{100 * value:.3g}"), 100.0),
        lambda percent: fix_cutoff(round(percent / 100, 6)),
        min_value=0.0,
        max_value=100.0,
        step=step,
        format="%g%%",
        independent=True,
    )
    return value


def rule_picker(run: Run, name: str) -> None:
    """The way that the cut-off is chosen, and the number that this way needs."""
    view, cutoff = workspace().view, workspace().cutoff

    def choose(rule: Any, value: float | None = None) -> None:
        if rule == "fixed":
            fix_cutoff(run.once(calls, name, cutoff).cutoff)
        elif rule == "cost":
            view["cost_ratio"] = cost_ratio(run)
            view["cutoff"] = Cutoff(rule=rule, value=view["cost_ratio"])
        else:
            view["cutoff"] = Cutoff(rule=rule, value=(value or 0.9) if rule.endswith("ity") else None)

    options = {"options": list(RULE_LABELS), "format_func": RULE_LABELS.get, "help": _RULE_HELP}
    bound(
        st.selectbox,
        "Choose the cut-off by",
        "cutoff.rule",
        cutoff.rule,
        choose,
        independent=True,
        width=240,
        **options,
    )
    if cutoff.rule == "cost":
        cost_input(cost_ratio(run))
    elif cutoff.rule in ("sensitivity", "specificity") and cutoff.value:
        percent_input(
            f"Required {cutoff.rule} (%)",
            "cutoff.rate",
            cutoff.value,
            lambda rate: choose(cutoff.rule, rate),
            100,
        )


def clickable_roc(triage: Triage, choose: Callable[[float], object], title: str) -> None:
    """The ROC curve, on which a click hands that point's cut-off to `choose`."""
    key = f"figure.{title}"

    def clicked() -> None:
        for point in get_session_state()[key].selection.points:
            if "customdata" in point:
                choose(float(point["customdata"]))

    show_figure(
        operating_figure(triage),
        title,
        key=key,
        on_select=guarded(clicked, independent=True),
        selection_mode="points",
    )


def fix_cutoff(risk: float) -> None:
    # The cut-off that calls nobody positive lies just above the highest risk, which may be 1.
    workspace().view["cutoff"] = Cutoff(value=min(risk, 1.0))


def get_cost_ratio(run: Run) -> float | None:
    """How many false alarms are as bad as one miss, if the user has said."""
    work = workspace()
    return get_stated_cost_ratio(run.analysis.settings, work.cutoff, work.view.get("cost_ratio"))


def cost_ratio(run: Run) -> float:
    """The user's cost ratio, or an example for the views that need one."""
    return get_cost_ratio(run) or _EXAMPLE_COST_RATIO


def cost_input(ratio: float | None, optional: bool = False, **options: Any) -> None:
    """The one cost ratio of every page. A cut-off that is chosen by cost follows it."""
    work = workspace()

    def store(new: float | None) -> None:
        if new is None:
            work.view.pop("cost_ratio", None)
            return
        work.view["cost_ratio"] = new
        if work.cutoff.rule == "cost":
            work.view["cutoff"] = Cutoff(rule="cost", value=new)

    field, label = NumberInput(min(0.01, ratio or 1), optional=optional), "False alarms as bad as one miss"
    bound(field, label, "cutoff.cost", ratio, store, independent=True, width=240, **options)


def percent_input(label: str, key: str, share: float, store: Callable[[float], object], most: float) -> None:
    """A share from 0 to 1, typed as a percentage up to `most`."""
    percent = round(100 * share, 8)
    field = NumberInput(min(0.01, percent), most)
    bound(field, label, key, percent, lambda new: store(round(new / 100, 10)), independent=True, width=240)


def class_run(run: Run, code: int | None) -> Run:
    """The run with one class set against the rest, remembering its own views."""
    if code is None:
        return run
    return run.memo.get(("class", code), lambda: Run(run.name, against_rest(run.analysis, code), run.choices))
