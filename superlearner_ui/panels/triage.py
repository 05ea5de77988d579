"""The tabs of the cut-offs page. What moves with the cut-off is cheap, and is not remembered."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import InputError
from superlearner_core.evaluation.marker import as_marker, marker_names, marker_triage
from superlearner_core.evaluation.related import by_reliance
from superlearner_core.evaluation.triage import Triage
from superlearner_core.reporting import cutoffs as words
from superlearner_core.reporting.figures import cutoffs as figures
from superlearner_core.reporting.figures.errors import trade_off_figure
from superlearner_core.reporting.tables import confusion_sheet, error_sheet
from superlearner_ui.panels.cutoff import clickable_roc, cost_input, cost_ratio, fix_cutoff, percent_input
from superlearner_ui.run import Run
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import HALF_PAGE, show_figure, show_sheet
from superlearner_ui.widgets.inputs import bound, viewing
from superlearner_ui.widgets.number_input import NumberInput
from superlearner_ui.widgets.text import footnote, lead, problem


def show_trade_off(run: Run, name: str, triage: Triage) -> None:
    with st.container(horizontal=True):
        with st.container(width=HALF_PAGE):
            clickable_roc(triage, fix_cutoff, "ROC curve")
            footnote("The dot is the cut-off in use. Click the curve to move it there.")
        show_figure(trade_off_figure(run.analysis, name, triage.cutoff), "Error rates against the cut-off")
    show_sheet(confusion_sheet(run.analysis, name, workspace().cutoff), "confusion")


def show_patients(run: Run, name: str, triage: Triage) -> None:
    st.text(words.patients_sentence(triage))
    with st.container(horizontal=True):
        show_figure(figures.patients_figure(triage), "Patients found and missed", width=HALF_PAGE)
        show_figure(figures.distribution_figure(triage), "Scores by true outcome")


def show_measures(run: Run, name: str, triage: Triage) -> None:
    show_rates_and_ratios(triage)
    prevalence = _share("Prevalence where it will be used (%)", "prevalence", 0.05)
    show_sheet(words.prevalence_sheet(triage, prevalence), "prevalence")


def show_cost(run: Run, name: str, triage: Triage) -> None:
    work, ratio = workspace(), cost_ratio(run)
    if work.cutoff.rule != "cost":
        cost_input(ratio)
    st.text(words.cost_sentence(triage, ratio))
    show_figure(figures.cost_figure(run.analysis, name, triage.cutoff, ratio), "Cost against the cut-off")
    show_sheet(words.cost_sheet(run.analysis, work.cutoff, ratio))


def show_precision(run: Run, name: str, triage: Triage) -> None:
    st.text(run.once(words.precision_sentence, name))
    show_figure(figures.precision_figure(run.analysis, triage), "Precision against recall")
    show_sheet(run.once(words.precision_sheet))


def show_models(run: Run, name: str, triage: Triage) -> None:
    sensitivity = _share("Compare them at a sensitivity of (%)", "same_sensitivity", 0.8)
    st.text(run.once(words.same_sensitivity_sentence, name, sensitivity))
    show_figure(run.once(figures.same_sensitivity_figure, name, sensitivity), "Models at one sensitivity")
    show_sheet(run.once(words.same_sensitivity_sheet, name, sensitivity), "same-sensitivity")
    show_sheet(replace(error_sheet(run.analysis, workspace().cutoff), title="Error rates at the cut-off"))


def show_marker(run: Run, name: str, code: int | None) -> None:
    """One predictor as a test. It follows the page's rule, unless given a cut-off in its own units."""
    work, names = workspace(), marker_names(run.analysis)
    if not names:
        st.info("No predictor is a number, a yes/no or an ordered scale, so none can have a cut-off.")
        return
    ranked = (run.analysis.task.names[position] for position in run.once(by_reliance))
    leading = next(predictor for predictor in ranked if predictor in names)
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        column = viewing(st.selectbox, "Predictor", "marker", leading, options=names, width=300)
    try:
        marker = run.once(as_marker, column, code)
    except InputError as error:
        problem(str(error))
        return
    # Choosing another rule or predictor puts the user's own cut-off aside.
    rule = work.cutoff if work.cutoff.as_rule() else Cutoff(rule="youden")
    owner = (column, rule)
    own = work.view.get("marker_cutoff", {}).get(owner)

    def choose(value: float | None) -> None:
        work.view["marker_cutoff"] = {owner: value}

    with controls:
        _own_cutoff(marker.column.levels, own, choose, words.RULE_LABELS[rule.rule])
    triage = run.memo.get((marker, own, owner), lambda: marker_triage(marker, rule if own is None else own))
    lead(words.triage_sentence(triage))
    st.text(run.memo.get((marker, name), lambda: words.marker_sentence(marker, run.analysis, name)))
    with st.container(horizontal=True):
        with st.container(width=HALF_PAGE):
            clickable_roc(triage, choose, "ROC curve of one predictor")
        show_figure(figures.distribution_figure(triage), "One predictor by true outcome")
    footnote(words.rule_sentence(triage))
    sensitivity = work.view.get("same_sensitivity", 0.8)
    show_sheet(words.marker_sheet(marker, run.analysis, name, sensitivity), "marker")
    with st.expander("Per 100 patients, and all its figures"):
        st.text(words.patients_sentence(triage))
        show_figure(figures.patients_figure(triage), "Patients found and missed by one predictor")
        show_measures(run, name, triage)


def show_rates_and_ratios(triage: Triage) -> None:
    for sheet, key in zip(words.measures_sheets(triage), ("rates", "ratios"), strict=True):
        show_sheet(sheet, key)


def _own_cutoff(levels: Sequence[str], value: float | None, store: Callable[[Any], None], rule: str) -> None:
    """Left empty, it shows the rule that stands in."""
    label = "Its cut-off, in its own units"
    shared: dict[str, Any] = {"placeholder": rule, "width": 300, "independent": True}
    if levels:
        # A click on the curve's first point gives a cut-off beyond every level.
        level = levels[int(value)] if value in range(len(levels)) and value is not None else None

        def store_code(chosen: str | None) -> None:
            store(None if chosen is None else levels.index(chosen))

        bound(st.selectbox, label, "marker.level", level, store_code, options=levels, index=None, **shared)
    else:
        bound(NumberInput(optional=True), label, "marker.cutoff", value, store, **shared)


def _share(label: str, name: str, default: float) -> float:
    view = workspace().view
    share = float(view.get(name, default))
    percent_input(label, f"view.{name}", share, lambda new: view.update({name: new}), 99.99)
    return share
