"""The tabs of the page that asks whether a model is good enough. Most serve a second file too."""

from collections.abc import Callable, Hashable

import streamlit as st

from superlearner_core.ensemble.results import Scored
from superlearner_core.evaluation.comparisons import rivals
from superlearner_core.evaluation.errors import calls
from superlearner_core.evaluation.subgroups import subgroup_columns
from superlearner_core.reporting import quality as words
from superlearner_core.reporting.benefit import describe_benefit, get_benefit_threshold, get_stated_cost_ratio
from superlearner_core.reporting.figures import quality as figures
from superlearner_ui.memo import Memo
from superlearner_ui.panels.cutoff import cost_input, cutoff_slider, get_cost_ratio
from superlearner_ui.run import Run
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import HALF_PAGE, pick_model, show_figure, show_sheet
from superlearner_ui.widgets.inputs import viewing

_THRESHOLD_HELP = (
    "Sets the risk from which you would treat: 4 gives 1 in 5, or 20%. Empty, the cut-off is used."
)
_PARTS = {2: "Halves", 3: "Thirds", 4: "Quarters", 5: "Fifths", 10: "Tenths"}


def show_calibration(scored: Scored, name: str, memo: Memo) -> None:
    st.text(once(memo, words.calibration_sentence, scored, name))
    show_figure(once(memo, figures.calibration_figure, scored, name), "Calibration curve")
    show_sheet(once(memo, words.calibration_sheet, scored))


def show_benefit_tab(run: Run, name: str) -> None:
    """The threshold follows the user's cost ratio. Without one, it is the cut-off."""
    ratio, cutoff = get_cost_ratio(run), workspace().cutoff
    can_be_empty = get_stated_cost_ratio(run.analysis.settings, cutoff) is None
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        cost_input(ratio, can_be_empty, placeholder="As the cut-off implies", help=_THRESHOLD_HELP)
        risk = cutoff_slider(run, name) if ratio is None else run.once(calls, name, cutoff).cutoff
    show_benefit(run.analysis, name, run.memo, risk, ratio)
    if ratio is None and cutoff.rule != "fixed":
        st.caption("A rule found this cut-off in these outcomes, which flatters its benefit. Report a range.")


def show_benefit(
    scored: Scored, name: str, memo: Memo, cutoff: float, cost_ratio: float | None = None
) -> None:
    st.text(describe_benefit(scored, name, cutoff, cost_ratio))
    threshold = get_benefit_threshold(cutoff, cost_ratio)
    show_figure(figures.decision_figure(scored, name, threshold), "Decision curve")
    show_sheet(once(memo, words.benefit_sheet, scored, name), "benefit")


def show_comparisons(scored: Scored, name: str, memo: Memo) -> None:
    reference = pick_model(scored, "rival", "Compare with", rivals(scored))
    st.text(
        f"{once(memo, words.comparison_sentence, scored, name, reference)} "
        f"{once(memo, words.simplest_sentence, scored)}"
    )
    shown = ["risk", *["auc"] * bool(scored.outcome.classes)]
    with st.container(horizontal=True):
        for figure in shown:
            drawn = once(memo, figures.comparison_figure, scored, reference, figure)
            show_figure(drawn, f"Differences in {figure}", width=HALF_PAGE if len(shown) > 1 else "stretch")
    show_sheet(once(memo, words.comparison_sheet, scored, reference), "comparisons")


def show_subgroups(run: Run, name: str) -> None:
    results, names, parts = run.analysis, subgroup_columns(run.analysis), 4
    # A predictor, since the first column of all may be the patient ID.
    first = min(names, key=lambda column: column not in results.task.names)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = viewing(st.selectbox, "Split the patients by", "subgroups", first, options=names, width=360)
        if results.task.table.columns[column].type in ("numeric", "date"):
            parts = viewing(
                st.selectbox, "Into", "parts", 4, options=list(_PARTS), format_func=_PARTS.get, width=160
            )
    st.text(run.once(words.subgroup_sentence, name, column, parts))
    drawn = run.once(figures.subgroup_figures, name, column, parts)
    for place, (title, figure) in zip(st.columns(len(drawn)), drawn.items(), strict=True):
        with place:
            show_figure(figure, f"Subgroups: {title}")
    if results.outcome.has_event:
        cutoff_slider(run, name)
    show_sheet(run.once(words.subgroup_sheet, name, column, workspace().cutoff, parts), "subgroups")


def once[T](memo: Memo, view: Callable[..., T], *arguments: Hashable) -> T:
    """`view(*arguments)`, remembered. Unlike `Run.once`, it takes any predictions."""
    return memo.get((view, arguments), lambda: view(*arguments))
