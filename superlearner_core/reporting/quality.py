"""Is a model good enough? Calibration, benefit, comparisons and subgroups, as sentences and sheets."""

import math

import numpy as np
import pandas as pd

from superlearner_core.data.columns.spelling import counted
from superlearner_core.ensemble.results import Results, Scored
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import joined, quoted
from superlearner_core.evaluation.comparisons import (
    comparison_table,
    differences,
    simplest_learner,
    uses_no_predictors,
)
from superlearner_core.evaluation.performance import pooling_note
from superlearner_core.evaluation.quality import (
    benefit_table,
    calibration_of,
    calibration_table,
    thresholds_for,
    useful_range,
)
from superlearner_core.evaluation.signal import assess_signal
from superlearner_core.evaluation.small_groups import FEWEST_SHOWN
from superlearner_core.evaluation.subgroups import subgroup_table
from superlearner_core.reporting.auc_labels import label_subgroup_auc
from superlearner_core.reporting.findings import lower_first
from superlearner_core.reporting.numbers import cutoff_percent, decimals, in_a_sentence, percent, significant
from superlearner_core.reporting.sheets import Heading, Sheet
from superlearner_core.reporting.signal import describe_rank_test, explain_risk_interval
from superlearner_core.reporting.tables import name_auc, risk_name, with_labels

# With fewer of either outcome, a subgroup's figures are mostly chance.
FEW_EVENTS = 10
# Slopes that few would correct. An interval that reaches beyond them cannot vouch for calibration.
_FAIR_SLOPES = (0.7, 1.4)
# Nor can a narrow interval from fewer patients than this, since it rests on large samples.
_ENOUGH_PATIENTS = 50
# In log odds: about 10% predicted where 13% is true.
_FAIR_INTERCEPT = 0.3


def quality_sentence(scored: Scored, name: str) -> str:
    """The answer in brief: calibration, then for an event where the model is of use."""
    subject = f'The predictions of "{scored.outcome.label}" by {scored.labels[name]}'
    sentence = f"{subject} {_calibration_words(scored, name)}."
    if not scored.outcome.has_event:
        return sentence
    if (useful := useful_range(scored, name)) is None:
        return (
            f"{sentence} At no threshold is acting on them clearly better than treating everyone or nobody."
        )
    # The best of 99 thresholds can look useful by chance, or through differences between sites alone.
    if not assess_signal(scored, name).is_shown:
        return f"{sentence} They are not shown to tell patients apart, so acting on them may do no good."
    low, high = map(cutoff_percent, useful)
    where = f"a threshold of {low}" if low == high else f"thresholds from {low} to {high}"
    return f"{sentence} Acting on them clearly beats treating everyone or nobody at {where}."


def calibration_sentence(scored: Scored, name: str) -> str:
    found = calibration_of(scored, name)
    slope = found["slope"]
    if scored.outcome.has_event:
        seen = in_a_sentence(found["observed_to_expected"], _in_100)
        level = f"For every 100 events predicted, {seen} happened."
    else:
        level = f"Observed minus predicted averages {in_a_sentence(found['intercept'])}."
    if math.isnan(slope.value):
        return f"{level} The calibration slope is undefined. {slope.reason}"
    return f"{level} The calibration slope is {in_a_sentence(slope, decimals)}, where 1 is ideal."


def calibration_sheet(scored: Scored) -> Sheet:
    event = scored.outcome.has_event
    headings: dict[str, Heading] = {
        "label": "Model",
        "slope": ("Slope", decimals),
        "intercept": ("Intercept", decimals) if event else "Observed minus predicted",
        "observed_to_expected": ("Observed : expected", decimals),
    }
    note = (
        f"{f'Event: {scored.outcome.label}. ' * event}A slope below 1 means that the predictions are "
        "too extreme, and above 1 too cautious. "
        f"{'An intercept' if event else 'A difference'} above 0 means too low."
    )
    if isinstance(scored, Results) and scored.settings.scheme not in ("split", "site"):
        note += " Within one cohort the average is nearly always right; other patients are the real test."
    return Sheet.of("Calibration", with_labels(scored, calibration_table(scored)), headings, note)


def benefit_sentence(scored: Scored, name: str, threshold: float) -> str:
    if not 0 < threshold < 1:
        return "Net benefit needs a cut-off above 0% and below 100%."
    row = benefit_table(scored, name, np.array([threshold])).iloc[0]
    return (
        f"Treating from a risk of {cutoff_percent(threshold)} is worth "
        f"{in_a_sentence(row['net_benefit'], _in_100_closely)} cases found per 100 patients, net of false "
        f"alarms. Treating everyone is worth {_in_100_closely(row['treat_all'])}."
    )


def benefit_sheet(scored: Scored, name: str) -> Sheet:
    thousandths = "{:z.3f}".format
    headings: dict[str, Heading] = {
        "threshold": ("Threshold", cutoff_percent),
        "net_benefit": ("Net benefit", thousandths),
        "treat_all": ("Treating everyone", thousandths),
        "gain": ("Gain over everyone or nobody", thousandths),
        "avoided": ("Treatments avoided, net", thousandths),
    }
    note = (
        f"Event: {scored.outcome.label}. All are per patient. The threshold is the risk at which you would "
        "act: 20% says that finding a case is worth 4 false alarms. Choose it from the harms, not this table."
    )
    frame = benefit_table(scored, name, thresholds_for(scored, name)[np.r_[4, 9:90:10]])
    return Sheet.of(f"Net benefit of {scored.labels[name]}", frame, headings, note)


def comparison_sentence(scored: Scored, name: str, reference: str) -> str:
    ours, theirs = scored.labels[name], scored.labels[reference]
    if ours == theirs:
        return f"Each other model is set against {theirs}, on the same patients."
    found = differences(scored, name, reference)
    risk = found["risk"]
    words = (
        "clearly better" if risk.high < 0 else "clearly worse" if risk.low > 0 else "not clearly different"
    )
    area = (
        f", and its {lower_first(name_auc(scored))} by {in_a_sentence(found['auc'], _signed)}"
        if "auc" in found
        else ""
    )
    test_result = ""
    if uses_no_predictors(reference):
        signal = assess_signal(scored, name)
        test_result = f" {describe_rank_test(signal)} {explain_risk_interval(signal)}".rstrip()
        if signal.beats_no_predictors and not risk.high < 0:
            words = "better"
        elif not (signal.lowers_risk_within_folds or signal.beats_no_predictors or risk.low > 0):
            words = "no better in error" if signal.is_shown else "not shown to be better"
    return (
        f"Against {theirs}, {ours} is {words}: its {lower_first(risk_name(scored))} differs by "
        f"{in_a_sentence(risk)}{area}.{test_result}"
    )


def comparison_sheet(scored: Scored, reference: str) -> Sheet:
    headings: dict[str, Heading] = {
        "label": "Model",
        "risk": f"Difference in {lower_first(risk_name(scored))}",
        "auc": (f"Difference in {lower_first(name_auc(scored))}", _signed),
    }
    note = f"{f'Event: {scored.outcome.label}. ' * scored.outcome.has_event}A lower error is better"
    note += f"{', and a higher AUC' * bool(scored.outcome.classes)}. "
    if uses_no_predictors(reference):
        note += "The intervals give the size of each gain. Whether there is one is for the verdict's test."
    else:
        note += "An interval that spans 0 leaves it open."
    note = f"{note} {pooling_note(scored)}".strip()
    frame = with_labels(scored, comparison_table(scored, reference))
    return Sheet.of(f"Each model minus {scored.labels[reference]}", frame, headings, note)


def simplest_sentence(scored: Scored) -> str:
    found = simplest_learner(scored)
    best, simplest = scored.labels[found.best], scored.labels[found.simplest]
    if len(scored.learners) == 1:
        return f"{best} is the only learner."
    if found.best == found.simplest:
        return (
            f"{best} is the best single learner, and no simpler one that uses predictors comes within "
            "one standard error of it."
        )
    sentence = f"{simplest} is the simplest learner within one standard error of the best, {best}."
    if found.difference.low > 0:
        gap = in_a_sentence(found.difference)
        return f"{sentence} Yet patient for patient its error is clearly higher, by {gap}."
    return sentence


def subgroup_sentence(results: Results, name: str, column: str, parts: int = 4) -> str:
    frame = subgroup_table(results, name, column, parts=parts).iloc[1:]
    figure, word, form = (
        ("auc", "AUC", decimals) if results.outcome.classes else ("rmse", "RMSE", significant)
    )
    known = [pair for pair in zip(frame[figure], frame["group"], strict=True) if math.isfinite(pair[0].value)]
    if len(known) < 2:
        return f'"{column}" does not give two groups in which the {word} can be worked out.'
    (low, lowest), *_, (high, highest) = sorted(known, key=lambda pair: pair[0].value)
    if figure == "auc":
        word = label_subgroup_auc(results.held_out, frame, word)
    subject = f'By "{column}", the {word} of {results.labels[name]}'
    rest = f" It is undefined in {counted(len(frame) - len(known), 'group')}." * (len(known) < len(frame))
    if form(low.value) == form(high.value):
        return f"{subject} is {form(low.value)} in each group{' that has one' * bool(rest)}.{rest}"
    apart = "do not overlap" if low.high < high.low else "overlap, so the gap may be chance"
    if math.isnan(low.high + high.low):
        apart = "cannot be worked out"
    return (
        f'{subject} runs from {form(low.value)} in "{lowest}" to {form(high.value)} in "{highest}". '
        f"Their intervals {apart}.{rest}"
    )


def subgroup_sheet(results: Results, name: str, column: str, cutoff: Cutoff, parts: int = 4) -> Sheet:
    frame, event = subgroup_table(results, name, column, cutoff, parts), results.outcome.has_event
    headings: dict[str, Heading] = {
        "group": "Group",
        "rows": "Rows",
        "patients": "Patients",
        "events": "Events",
        "auc": (
            label_subgroup_auc(results.held_out, frame, name_auc(results, is_over_folds=False)),
            decimals,
        ),
        "observed_to_expected": ("Observed : expected", decimals),
        "sensitivity": ("Sensitivity", percent),
        "specificity": ("Specificity", percent),
        "accuracy": ("Accuracy", percent),
        "rmse": "RMSE",
        "r_squared": ("R²", decimals),
        "mean_error": "Observed minus predicted",
        "risk": risk_name(results),
    }
    notes = ["Among many groups, some will stand out by chance."]
    if "rmse" in frame:
        notes.insert(0, "RMSE is the typical miss, in the outcome's units.")
    if event:
        notes.insert(0, f"Event: {results.outcome.label}. Every group meets the same cut-off.")
        few = (np.minimum(frame["events"], frame["rows"] - frame["events"]) < FEW_EVENTS).fillna(False)
        if few.any():
            notes.append(f"Fewer than {FEW_EVENTS} rows have one of the outcomes in {_groups(frame[few])}.")
        if frame["events"].isna().any():
            notes.append(f"Events are not counted in a group of fewer than {FEWEST_SHOWN} patients.")
    if "pooled" in frame and frame["pooled"].any():
        notes.append(
            f"AUC is pooled over small folds in {_groups(frame[frame['pooled']])}, so it may read low."
        )
    return Sheet.of(f"{results.labels[name]} by {column}", frame, headings, " ".join(notes))


def _calibration_words(scored: Scored, name: str) -> str:
    found = calibration_of(scored, name)
    slope, intercept = found["slope"], found["intercept"]
    fair_slope = _FAIR_SLOPES[0] <= slope.low and slope.high <= _FAIR_SLOPES[1]
    fair_level = scored.outcome.has_event and max(-intercept.low, intercept.high) <= _FAIR_INTERCEPT
    level, spread = ("a little " * fair for fair in (fair_level, fair_slope))
    faults = {
        f"{level}too low on average": intercept.low > 0,
        f"{level}too high on average": intercept.high < 0,
        f"{spread}too extreme": slope.high < 1,
        f"{spread}too cautious": slope.low > 1,
    }
    if any(faults.values()):
        return f"are {joined([words for words, shown in faults.items() if shown])}"
    if math.isnan(slope.low):
        return "cannot be judged for calibration"
    if fair_slope and scored.held_out.count_patients() >= _ENOUGH_PATIENTS:
        return "are well calibrated overall"
    return "show no clear miscalibration, though the data are too few to rule it out"


def _groups(frame: pd.DataFrame) -> str:
    return quoted(frame["group"]) if len(frame) <= 4 else f"{len(frame)} groups"


def _in_100(ratio: float) -> str:
    return f"{100 * ratio:,.0f}"


def _in_100_closely(share: float) -> str:
    return f"{100 * share:z.1f}"


def _signed(difference: float) -> str:
    return f"{difference:+z.3f}"
