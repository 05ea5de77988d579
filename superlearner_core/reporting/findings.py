"""What the numbers say, in plain sentences. They hold the user's words, so they are text and not Markdown."""

import numpy as np

from superlearner_core.ensemble.results import Preview, Results
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.errors import joined
from superlearner_core.evaluation.ensemble import on_the_edge
from superlearner_core.evaluation.errors import calls
from superlearner_core.learners.specs import value_text
from superlearner_core.metrics.classes import class_error_rates
from superlearner_core.reporting.cohort import predictors_phrase, rows_phrase
from superlearner_core.reporting.numbers import cutoff_percent, percent

_FURTHER = {"smallest": "smaller", "largest": "larger"}


def errors_sentence(results: Results, name: str, cutoff: Cutoff) -> str:
    made, outcome = calls(results, name, cutoff), results.outcome
    rates = [
        rate.value
        for rate in class_error_rates(results.held_out, made.called.astype(int), len(outcome.classes))
    ]
    if not outcome.has_event:
        worst = int(np.nanargmax(rates))
        label, rate = outcome.classes[worst], percent(rates[worst])
        return f'{results.labels[name]} errs most in "{label}", missing {rate} of that class.'
    if np.isnan(rates).any():
        return "The test rows hold only one outcome, so the two kinds of error cannot be compared."
    return (
        f"{at_cutoff(made.cutoff, made.in_folds)}, {results.labels[name]} misses {percent(rates[1])} of the "
        f'patients with "{outcome.label}", and raises a false alarm in {percent(rates[0])} of the others.'
    )


def at_cutoff(final: float, in_folds: tuple[float, ...]) -> str:
    """The start of a sentence. Figures from a rule's several cut-offs are not those of the final one."""
    if len(in_folds) > 1:
        return f"With a cut-off found in each training sample ({cutoff_percent(final)} for the final model)"
    return f"At a cut-off of {cutoff_percent(final)}"


def weights_sentence(preview: Preview) -> str:
    order = [
        index for index in np.argsort(-preview.weights, kind="stable") if preview.weights[index] >= 0.005
    ]
    parts = [f"{preview.labels[preview.learners[i]]} ({preview.weights[i]:.0%})" for i in order[:4]]
    rest = f", with the rest from {len(order) - 4} more" if len(order) > 4 else ""
    return f"The Super Learner is a weighted average of {joined(parts)}{rest}."


def tuning_sentence(results: Results, name: str) -> str:
    tuning = results.tuning[name]
    chosen = joined([f"{key} {value_text(value)}" for key, value in tuning.candidates[tuning.chosen].items()])
    edges = [
        f" That {key} is the {end} tried, on the edge of its grid: a {_FURTHER[end]} one may do better."
        for key, end in on_the_edge(results, name).items()
    ]
    return f"Of {len(tuning.candidates)} settings, {results.labels[name]} uses {chosen}.{''.join(edges)}"


def run_sentence(results: Results) -> str:
    return f"{rows_phrase(results.task)}, {predictors_phrase(results.task)}, {results.validation}."


def lower_first(name: str) -> str:
    """A name within a sentence. Brier was a person, and AUC is an acronym."""
    return name if name.startswith("Brier") or name[:2].isupper() else name[0].lower() + name[1:]
