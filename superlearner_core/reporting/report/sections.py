"""What goes into the report and the workbook. docs/privacy.md gives the rule for small groups."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from superlearner_core.ensemble.results import PLAIN, SUPER_LEARNER, Results
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import InputError
from superlearner_core.evaluation.external import External
from superlearner_core.evaluation.importance import Importance
from superlearner_core.evaluation.one_class import against_rest
from superlearner_core.evaluation.small_groups import FEWEST_SHOWN, are_few, shareable_effects
from superlearner_core.evaluation.triage import model_triage
from superlearner_core.reporting import coefficients, cohort, cutoffs, findings, quality, tables
from superlearner_core.reporting.benefit import describe_benefit, get_benefit_threshold, get_stated_cost_ratio
from superlearner_core.reporting.figures import ensemble, errors, performance
from superlearner_core.reporting.figures.coefficients import forest_figure
from superlearner_core.reporting.figures.importance import importance_figure
from superlearner_core.reporting.figures.incidence import INCIDENCE_TITLE, build_incidence_figure
from superlearner_core.reporting.figures.quality import calibration_figure, decision_figure
from superlearner_core.reporting.importance import importance_sentence, importance_sheet
from superlearner_core.reporting.report.checklist import checklist_sheet
from superlearner_core.reporting.report.external_section import (
    build_external_parts,
    describe_external_methods,
    is_reportable,
)
from superlearner_core.reporting.report.methods import checks_sheet, library_sheet, methods_paragraphs
from superlearner_core.reporting.report.parts import Part, Picture, Section
from superlearner_core.reporting.report.redaction import redact_sections
from superlearner_core.reporting.report.subgroup_section import (
    DEFAULT_QUANTILE_COUNT,
    Subgroups,
    build_subgroup_parts,
    describe_subgroup_methods,
    select_default_columns,
)
from superlearner_core.reporting.sheets import Sheet
from superlearner_core.reporting.variants import variants_sentence


def report_sections(
    results: Results,
    cutoff: Cutoff,
    importance: Importance | None,
    variants: int = 1,
    external: External | None = None,
    subgroups: Subgroups | None = None,
    cost_ratio: float | None = None,
) -> list[Section]:
    """`importance` takes fits, so the caller brings it. `variants` is how many analyses were tried.

    With `subgroups` None, the columns are those of `select_default_columns`. `cost_ratio` is one that the
    user entered after fitting.
    """
    cost_ratio = get_stated_cost_ratio(results.settings, cutoff, cost_ratio)
    if subgroups is None:
        subgroups = dict.fromkeys(select_default_columns(results), DEFAULT_QUANTILE_COUNT)
    parts: dict[str, Iterable[Part]] = {
        "Cohort": _cohort(results),
        "Performance": _performance(results),
        "Errors": _errors(results, cutoff, cost_ratio),
        "Calibration": _calibration(results),
        "Subgroups": build_subgroup_parts(results, subgroups, cutoff),
        "External validation": build_external_parts(results, external, cutoff, cost_ratio)
        if external
        else (),
        "The ensemble": _ensemble(results),
        "Predictors": _predictors(results, importance),
        "Checks": [checks_sheet(results.task)],
        "Methods": [
            *methods_paragraphs(results, cutoff),
            describe_subgroup_methods(subgroups) if subgroups else "",
            describe_external_methods(external) if external else "",
            variants_sentence(variants),
            library_sheet(results),
        ],
        "Reporting checklist": [
            checklist_sheet(results, bool(external and is_reportable(external)), bool(subgroups))
        ],
    }
    sections = [
        Section(title, [part for part in some if _has_content(part)]) for title, some in parts.items()
    ]
    return redact_sections(results, [section for section in sections if section.parts])


def sheets_of(sections: list[Section]) -> list[Sheet]:
    return [part for section in sections for part in section.parts if isinstance(part, Sheet)]


def _has_content(part: Part) -> bool:
    return not part.frame.empty if isinstance(part, Sheet) else bool(part)


def _cohort(results: Results) -> Iterator[Part]:
    task = results.task
    yield cohort.task_sentence(task)
    yield cohort.flow_sheet(task, shareable=True)
    if task.data.follow_up:
        yield Picture(INCIDENCE_TITLE, build_incidence_figure(task))
    yield cohort.baseline_sheet(task, shareable=True)
    yield cohort.missingness_sheet(task, shareable=True)


def _performance(results: Results) -> Iterator[Part]:
    yield tables.performance_sheet(results)
    yield Picture(f"{tables.risk_name(results)} of each model", performance.risk_figure(results))
    if results.outcome.has_event:
        yield Picture("ROC curves", performance.roc_figure(results))
    else:
        for code, label in enumerate(results.outcome.classes):
            yield Picture(f"ROC curves for {label} against the rest", performance.roc_figure(results, code))
    if results.settings.scheme == "site":
        yield _larger_sites(results)
    if PLAIN in results.references:
        yield quality.comparison_sheet(results, PLAIN)
    yield quality.simplest_sentence(results)
    yield tables.optimism_sheet(results)


def _larger_sites(results: Results) -> Sheet:
    """The figures of a tiny site would give away its patients' outcomes."""
    sheet, held_out = tables.fold_sheet(results), results.held_out
    small = are_few(held_out.patients, held_out.folds[:, None] == np.arange(len(results.fold_labels)))
    if not small.any():
        return sheet
    frame = sheet.frame[~small]
    note = (
        f"{sheet.note} Those with fewer than {FEWEST_SHOWN} patients count in the totals, but are not listed."
    )
    if "Events" in frame and are_few(held_out.patients, small[held_out.folds]):
        frame = frame.drop(columns="Events")
        note += " Events are left out, since theirs would follow by subtraction."
    return replace(sheet, frame=frame, note=note)


def _errors(results: Results, cutoff: Cutoff, cost_ratio: float | None) -> Iterator[Part]:
    if not results.outcome.classes:
        return
    yield findings.errors_sentence(results, SUPER_LEARNER, cutoff)
    yield tables.error_sheet(results, cutoff)
    yield Picture("Error rates of each model", errors.error_rates_figure(results, cutoff))
    for name in results.predictions:
        yield tables.confusion_sheet(results, name, cutoff)
    if results.outcome.has_event:
        triage = model_triage(results, SUPER_LEARNER, cutoff)
        yield Picture(
            "Error rates against the cut-off", errors.trade_off_figure(results, SUPER_LEARNER, triage.cutoff)
        )
        yield from cutoffs.measures_sheets(triage)
        threshold = get_benefit_threshold(triage.cutoff, cost_ratio)
        yield Picture("Decision curve", decision_figure(results, SUPER_LEARNER, threshold))
        # A threshold states harms. One that a rule found in the outcomes would flatter the benefit.
        if cost_ratio or cutoff.rule == "fixed":
            yield describe_benefit(results, SUPER_LEARNER, triage.cutoff, cost_ratio)


def _calibration(results: Results) -> Iterator[Part]:
    for code in range(len(results.outcome.classes)) if results.outcome.kind == "multiclass" else [None]:
        scored = against_rest(results, code)
        yield quality.calibration_sentence(scored, SUPER_LEARNER)
        yield Picture(f"Calibration for {scored.outcome.label}", calibration_figure(scored, SUPER_LEARNER))
        yield quality.calibration_sheet(scored)


def _predictors(results: Results, importance: Importance | None) -> Iterator[Part]:
    if importance:
        yield importance_sentence(results, importance, SUPER_LEARNER)
        yield Picture("Importance of each predictor", importance_figure(results, importance, SUPER_LEARNER))
        yield importance_sheet(results, importance, SUPER_LEARNER)
    try:
        effects = shareable_effects(results)
    except InputError as error:
        yield str(error)
        return
    yield coefficients.effects_sentence(results, effects)
    if coefficients.effect_clarity(results, effects).any():
        yield Picture("Forest plot", forest_figure(results, effects))
    yield coefficients.effects_sheet(results, effects)
    yield coefficients.equation_sheet(results, shareable=True)


def _ensemble(results: Results) -> Iterator[Part]:
    yield findings.weights_sentence(results)
    yield Picture("Weights", ensemble.weights_figure(results))
    yield tables.weights_sheet(results)
    for name in results.tuning:
        yield Picture(f"Tuning of {results.labels[name]}", ensemble.tuning_figure(results, name))
        yield findings.tuning_sentence(results, name)
