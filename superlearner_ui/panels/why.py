"""The tabs of the page that explains a model."""

from functools import partial

import streamlit as st

from superlearner_core.ensemble.results import SUPER_LEARNER
from superlearner_core.evaluation.agreement import agreement, agreement_rows, agreement_rules, usual_error
from superlearner_core.evaluation.dependence import partial_dependence
from superlearner_core.evaluation.importance import (
    Importance,
    gain_importance,
    refit_importance,
    shuffle_importance,
    tree_learners,
)
from superlearner_core.evaluation.odds_ratios import effects_table
from superlearner_core.evaluation.refits import (
    learners_of_kind,
    penalised_models,
    penalty_path,
)
from superlearner_core.evaluation.related import by_reliance
from superlearner_core.evaluation.rules import outcome_rules
from superlearner_core.reporting import coefficients, importance, rules
from superlearner_core.reporting.figures.coefficients import coefficients_figure, forest_figure, path_figure
from superlearner_core.reporting.figures.importance import (
    dependence_figure,
    dependence_overview_figure,
    importance_figure,
)
from superlearner_core.reporting.figures.tree import tree_figure
from superlearner_core.reporting.sheets import csv_bytes
from superlearner_ui.panels.cutoff import cutoff_slider
from superlearner_ui.run import Run
from superlearner_ui.visitors import workspace
from superlearner_ui.widgets.exhibits import HALF_PAGE, pick_class, pick_model, show_figure, show_sheet
from superlearner_ui.widgets.flow import in_background
from superlearner_ui.widgets.inputs import viewing
from superlearner_ui.widgets.number_input import NumberInput
from superlearner_ui.widgets.text import footnote, lead

_WAYS = {
    "shuffle": "Shuffling it: does the model use it?",
    "refit": "Refitting without it: is it needed?",
    "gain": "Split gain: do the trees split on it?",
}
_IN_OVERVIEW = 6


def show_importance(run: Run) -> None:
    results, answer = run.analysis, st.container()
    trees = tree_learners(results)
    with st.container(horizontal=True):
        ways = [way for way in _WAYS if way != "gain" or trees]
        way = viewing(
            st.selectbox,
            "Judge a predictor by",
            "importance",
            "shuffle",
            options=ways,
            format_func=_WAYS.get,
            width=360,
        )
        if way == "gain":
            name = pick_model(results, "gain", "Model", trees)
        else:
            name = pick_model(results, "explained", "Model", [SUPER_LEARNER, *results.learners])
    if way == "gain":
        work = partial(gain_importance, results, name, results.engine)
        found = in_background(run.jobs, ("importance", way, name), "Refitting the trees", work)
    elif (found := shuffled_importance(run)) and way == "refit":
        work = partial(refit_importance, results, found, results.engine)
        found = in_background(run.jobs, ("importance", way), "Refitting without each predictor", work)
    if found is None:
        return
    with answer:
        lead(run.once(importance.importance_sentence, found, name))
    show_figure(run.once(importance_figure, found, name), "Importance of each predictor")
    show_sheet(run.once(importance.importance_sheet, found, name), "importance")
    if len(found.found) > 2:
        with st.expander("Every learner side by side"):
            show_sheet(run.once(importance.importance_by_model_sheet, found), "importance-by-model")


def show_dependence(run: Run) -> None:
    results, answer = run.analysis, st.container()
    code, names = pick_class(results), results.task.names
    ranked = [names[position] for position in run.once(by_reliance)]
    leading = ranked[:_IN_OVERVIEW]
    overview = in_background(
        run.jobs, "dependence", "Tracing the curves", partial(partial_dependence, results, leading)
    )
    if overview is None:
        return
    overview = importance.steepest_first(overview, code)
    leading = [one.predictor.name for one in overview]
    ranked = leading + ranked[len(leading) :]
    with answer:
        lead(importance.dependence_sentence(results, overview[0], code))
    show_figure(
        dependence_overview_figure(results, overview, code), "Partial dependence on the leading predictors"
    )
    name = viewing(
        st.selectbox, "One predictor, with every learner", "dependence", ranked[0], options=ranked, width=360
    )
    if name in leading:
        found = overview[leading.index(name)]
    elif one := in_background(
        run.jobs, ("dependence", name), "Tracing the curve", partial(partial_dependence, results, [name])
    ):
        found = one[0]
    else:
        return
    if name != ranked[0]:
        lead(importance.dependence_sentence(results, found, code))
    show_figure(dependence_figure(results, found, code), "Partial dependence")
    show_sheet(importance.dependence_sheet(results, found, code), "dependence")


def show_effects(run: Run) -> None:
    results = run.analysis
    effects = in_background(run.jobs, "effects", "Working out the intervals", partial(effects_table, results))
    if effects is None:
        return
    lead(coefficients.effects_sentence(results, effects))
    if coefficients.effect_clarity(results, effects).any():
        show_figure(forest_figure(results, effects), "Forest plot")
    show_sheet(coefficients.effects_sheet(results, effects), "effects")
    with st.expander("The prediction equation, to work out a prediction by hand"):
        show_sheet(run.once(coefficients.equation_sheet), "equation")


def show_penalised(run: Run) -> None:
    results, answer = run.analysis, st.container()
    if not (names := penalised_models(results)):
        st.info("No penalised regression could be fitted to this table.")
        return
    with st.container(horizontal=True):
        name = pick_model(results, "penalised", "Model", names) if len(names) > 1 else names[0]
        code = pick_class(results)
    work = partial(penalty_path, results, name, results.engine)
    if (path := in_background(run.jobs, ("path", name), "Following the penalty", work)) is None:
        return
    with answer:
        lead(coefficients.penalised_sentence(results, path))
    with st.container(horizontal=True):
        show_figure(coefficients_figure(path, code), "Standardised coefficients", width=HALF_PAGE)
        show_figure(path_figure(path, code), "Penalty path")
    footnote("Each line follows one term, in its bar's colour, as the penalty is eased.")
    show_sheet(coefficients.penalised_sheet(results, path), "penalised")


def show_tree(run: Run) -> None:
    results, answer = run.analysis, st.container()
    names = learners_of_kind(results, "tree")
    name = pick_model(results, "tree", "Model", names) if len(names) > 1 else next(iter(names), None)
    work = partial(outcome_rules, results, name, results.engine)
    if (found := in_background(run.jobs, ("tree", name), "Growing and pruning a tree", work)) is None:
        return
    with answer:
        lead(rules.tree_sentence(found))
    if len(found.nodes) > 1:
        show_figure(tree_figure(found), "The pruned tree")
    show_sheet(rules.tree_sheet(results, found, name), "rules")


def show_agreement(run: Run) -> None:
    results, answer, tolerance = run.analysis, st.container(), None
    if results.outcome.has_event:
        cutoff_slider(run, SUPER_LEARNER)
    elif not results.outcome.classes:
        # Keyed by the data, so that one table's tolerance is not applied to another's units.
        label, key = "Count a prediction as right when it is within", f"tolerance.{results.task.data.digest}"
        usual = float(f"{run.once(usual_error):.6g}")
        tolerance = viewing(NumberInput(minimum=0), label, key, usual, width=360)
    found = run.once(agreement, workspace().cutoff, tolerance)
    with answer:
        lead(run.once(rules.agreement_sentence, found))
    show_sheet(run.once(rules.agreement_sheet, found), "agreement")
    tree = run.once(agreement_rules, found)
    if len(tree.nodes) > 1:
        lead("Where the learners go wrong")
        show_figure(tree_figure(tree), "A tree that tells the groups apart")
        with st.expander("This tree's rules, with every group's share"):
            show_sheet(rules.agreement_rules_sheet(tree), "agreement-rules")
    else:
        footnote("No simple rule on the predictors tells these groups apart.")
    show_sheet(run.once(rules.marks_sheet, found), "marks")
    st.download_button(
        "Download the rows, each with its group",
        lambda: csv_bytes(agreement_rows(results, found)),
        "agreement-rows.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )
    footnote(
        "This file holds patients' data. Check the rows that all learners get wrong for errors of entry."
    )


def shuffled_importance(run: Run) -> Importance | None:
    work = partial(shuffle_importance, run.analysis, run.analysis.engine)
    return in_background(run.jobs, ("importance", "shuffle"), "Shuffling each predictor", work)
