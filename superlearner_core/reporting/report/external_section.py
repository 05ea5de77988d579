"""External validation in the report and the workbook. No part quotes a cell or plots a patient."""

from collections.abc import Iterator
from dataclasses import replace

from superlearner_core.data.task import build_task
from superlearner_core.ensemble.results import SUPER_LEARNER, Results
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import InputError
from superlearner_core.evaluation.errors import calls
from superlearner_core.evaluation.external import Cohort, External
from superlearner_core.evaluation.one_class import against_rest
from superlearner_core.evaluation.small_groups import FEWEST_SHOWN
from superlearner_core.evaluation.triage import fixed_triage
from superlearner_core.reporting import cutoffs, quality
from superlearner_core.reporting.benefit import describe_benefit, get_benefit_threshold
from superlearner_core.reporting.cohort import baseline_sheet
from superlearner_core.reporting.external import external_flow_sheet, external_notes, external_sentence
from superlearner_core.reporting.figures.performance import roc_figure
from superlearner_core.reporting.figures.quality import calibration_figure, decision_figure
from superlearner_core.reporting.findings import lower_first
from superlearner_core.reporting.report.parts import Part, Picture
from superlearner_core.reporting.sheets import Sheet
from superlearner_core.reporting.tables import performance_sheet


def is_reportable(external: External) -> bool:
    return external.held_out.count_patients() >= FEWEST_SHOWN


def build_external_parts(
    results: Results, external: External, cutoff: Cutoff, cost_ratio: float | None
) -> Iterator[Part]:
    if not is_reportable(external):
        yield f"The second table has fewer than {FEWEST_SHOWN} patients, so its results are withheld."
        return
    external = replace(external, cohort=_redact_conditions(external.cohort))
    yield external_sentence(results, external, SUPER_LEARNER)
    yield " ".join(external_notes(external, shareable=True))
    # The prefix distinguishes them from the internal validation's, in the workbook and as downloads.
    for part in _build_outputs(results, external, cutoff, cost_ratio):
        yield part if isinstance(part, str) else replace(part, title=f"External: {lower_first(part.title)}")


def describe_external_methods(external: External) -> str:
    at_cutoff = " and the cut-off from the development data" * external.outcome.has_event
    censoring = " Censoring was estimated in that table." * bool(external.cohort.task.data.follow_up)
    return (
        f"For external validation, the final model{at_cutoff} {'were' if at_cutoff else 'was'} applied, "
        f"without refitting or recalibration, to {len(external.held_out.y):,} rows of a second table, "
        f"{external.cohort.task.table.name}, under the same definitions of outcome, predictors and "
        f"eligibility.{censoring}"
    )


def _build_outputs(
    results: Results, external: External, cutoff: Cutoff, cost_ratio: float | None
) -> Iterator[Part]:
    outcome = external.outcome
    yield replace(external_flow_sheet(external), title="Cohort flow")
    yield _build_baseline_sheet(external.cohort)
    yield replace(performance_sheet(external), title="Performance")
    if outcome.has_event:
        yield Picture("Discrimination (ROC curves)", roc_figure(external))
    for code in range(len(outcome.classes)) if outcome.kind == "multiclass" else [None]:
        scored = against_rest(external, code)
        yield quality.calibration_sentence(scored, SUPER_LEARNER)
        yield Picture(f"Calibration for {scored.outcome.label}", calibration_figure(scored, SUPER_LEARNER))
        yield quality.calibration_sheet(scored)
    if outcome.has_event:
        triage = fixed_triage(external, SUPER_LEARNER, calls(results, SUPER_LEARNER, cutoff).cutoff)
        yield f"{cutoffs.triage_sentence(triage)} That cut-off comes from the first table."
        yield from cutoffs.measures_sheets(triage)
        threshold = get_benefit_threshold(triage.cutoff, cost_ratio)
        yield Picture("Decision curve", decision_figure(external, SUPER_LEARNER, threshold))
        yield describe_benefit(external, SUPER_LEARNER, triage.cutoff, cost_ratio)


def _build_baseline_sheet(cohort: Cohort) -> Sheet | str:
    """Of the scored rows only: `cohort.task` also holds any training patients that were left out."""
    task = cohort.task
    frame, raw = (
        cells.iloc[task.rows[cohort.kept]].reset_index(drop=True)
        for cells in (task.table.frame, task.table.raw)
    )
    roles = task.roles.model_copy(update={"where": ()})
    try:
        scored = task if cohort.kept.all() else build_task(replace(task.table, frame=frame, raw=raw), roles)
    except InputError:
        return "The scored rows lack one of the outcomes, so they have no baseline table."
    return baseline_sheet(scored, shareable=True)


def _redact_conditions(cohort: Cohort) -> Cohort:
    """A condition is rewritten for the second table, and may then list that table's values."""
    left_out = cohort.left_out
    for condition in sorted(cohort.task.roles.where, key=lambda condition: -len(str(condition))):
        redacted = f'the restriction on "{condition.column}"'
        left_out = tuple((reason.replace(str(condition), redacted), count) for reason, count in left_out)
    return replace(cohort, left_out=left_out)
