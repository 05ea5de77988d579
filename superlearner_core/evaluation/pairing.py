"""What two runs truly share: the rows that both tested, scored with one set of weights and patients."""

from dataclasses import dataclass, replace

import numpy as np

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.data.table import Table
from superlearner_core.data.validation import FEWEST_PATIENTS
from superlearner_core.ensemble.results import Results, Scored
from superlearner_core.errors import InputError
from superlearner_core.learners.specs import spec_of
from superlearner_core.metrics.estimates import Estimate, HeldOut, Linearised, Widening, estimate


@dataclass(frozen=True, eq=False)
class Pairing:
    """Each run's entries for the shared rows. A run keeps its own folds, since each had its own model."""

    baseline: Scored
    variant: Scored
    # Which of each run's held-out entries these are.
    entries: tuple[Bools, Bools]
    # Where the runs differ in more than their models, in plain sentences.
    notes: tuple[str, ...]

    def difference(self, baseline: Linearised, variant: Linearised) -> Estimate:
        """Variant minus baseline. A patient's pulls on the two add up, which is what pairs them."""
        first, second = self.baseline.held_out, self.variant.held_out
        columns = ("y", "weights", "patients", "folds")
        y, weights, patients, folds = (np.r_[getattr(first, c), getattr(second, c)] for c in columns)
        both = replace(first, y=y, weights=weights, patients=patients, folds=folds)
        pulls = np.r_[
            -np.broadcast_to(baseline.influence, first.y.shape),
            np.broadcast_to(variant.influence, second.y.shape),
        ]
        change = Linearised(variant.value - baseline.value, pulls)
        found = estimate(both, change, paired=True)
        # Between equal predictions, only rounding is left.
        equal = abs(found.value) + found.se <= 1e-12 * abs(baseline.value)
        return Estimate(0.0, 0.0) if equal else found


def pair(baseline: Results, variant: Results) -> Pairing:
    """Raises `InputError`, with the reason, for runs that cannot be compared."""
    _require_one_question(baseline, variant)
    runs = baseline, variant
    shared = np.intersect1d(_table_rows(baseline), _table_rows(variant))
    entries = np.isin(_table_rows(baseline), shared), np.isin(_table_rows(variant), shared)
    # For each kept entry, its place among the shared rows.
    places = [
        np.searchsorted(shared, _table_rows(run)[kept]) for run, kept in zip(runs, entries, strict=True)
    ]
    own = [np.searchsorted(run.task.rows, shared) for run in runs]
    if not np.array_equal(baseline.task.data.y[own[0]], variant.task.data.y[own[1]]):
        raise InputError(
            "The runs read the outcome's values differently, so they answer different questions."
        )

    # The coarser grouping is the safe one.
    patients = min(
        (run.task.data.patients[rows] for run, rows in zip(runs, own, strict=True)),
        key=lambda codes: len(np.unique(codes)),
    )
    data = baseline.task.data
    if (count := len(np.unique(patients))) < FEWEST_PATIENTS:
        raise InputError(f"The runs tested only {count} of the same patients, too few to compare them on.")
    if not data.reach_horizon(own[0]):
        raise InputError("Of the patients that both runs tested, nobody was followed to the horizon.")

    folds = [run.held_out.folds[kept] for run, kept in zip(runs, entries, strict=True)]
    same_folds = np.array_equal(places[0], places[1]) and np.array_equal(folds[0], folds[1])
    same_rows = bool(entries[0].all() and entries[1].all())
    weights: Floats = np.zeros(len(shared))
    if entries[0].all():
        weights[places[0]] = baseline.held_out.weights
    else:
        # Censoring is estimated afresh, from the rows that are scored.
        weights = data.weights_in(np.isin(baseline.task.rows, shared))[own[0]]
    widenings = [run.held_out.widening for run in runs]
    widening = Widening(max(w.single for w in widenings), max(w.paired for w in widenings))

    first, second = (
        Scored(
            run.outcome,
            HeldOut(run.held_out.y[kept], weights[place], patients[place], fold, widening),
            {name: predicted[kept] for name, predicted in run.predictions.items()},
            {},
            run.labels,
            baseline.loss,
        )
        for run, kept, place, fold in zip(runs, entries, places, folds, strict=True)
    )
    return Pairing(first, second, entries, _notes(baseline, variant, len(shared), same_rows, same_folds))


def matched_learners(baseline: list[str], variant: list[str]) -> list[tuple[str | None, str | None]]:
    """Each learner's name in both runs, or None where it is absent. One of a kind that changed is a match."""
    gone = [name for name in baseline if name not in variant]
    matches: list[tuple[str | None, str | None]] = []
    for name in variant:
        kin = [old for old in gone if spec_of(old).learner is spec_of(name).learner]
        before = name if name in baseline else kin[0] if kin else None
        if before in gone:
            gone.remove(before)
        matches.append((before, name))
    return matches + [(name, None) for name in gone]


def same_table(first: Table, second: Table) -> bool:
    """Whether they hold the same cells, as when one file is opened twice."""
    return first.raw is second.raw or bool(first.raw.equals(second.raw))


def _table_rows(results: Results) -> Ints:
    return results.task.rows[results.rows]


def _require_one_question(baseline: Results, variant: Results) -> None:
    if not same_table(baseline.task.table, variant.task.table):
        raise InputError("The runs were fitted to different tables, so their patients cannot be paired.")
    first, second = baseline.outcome, variant.outcome
    if first.label != second.label:
        raise InputError(
            f'The baseline predicts "{first.label}" and the variant "{second.label}". '
            "Errors in predicting different outcomes cannot be compared."
        )
    if first.kind != second.kind or (first.kind == "multiclass" and first.classes != second.classes):
        raise InputError(
            f'The runs do not give "{first.name}" the same classes, so their errors differ in kind.'
        )


def _notes(
    baseline: Results, variant: Results, shared: int, same_rows: bool, same_folds: bool
) -> tuple[str, ...]:
    before, after = baseline.settings, variant.settings
    tested = [len(np.unique(run.rows)) for run in (baseline, variant)]
    notes = {
        f"The baseline tested {tested[0]:,} rows and the variant {tested[1]:,}. Both are scored here on the "
        f"{shared:,} that they share, so these figures may differ from each run's own.": not same_rows,
        "The folds differ, so part of any difference comes from who was trained on, which the interval "
        "does not fully allow for.": not same_folds,
        "Both are scored with the baseline's weights.": before.weights != after.weights,
        "Both are scored with the baseline's measure of risk.": before.loss != after.loss,
        "The patient ID differs. A run that parts a patient's rows between folds is flattered, so its "
        "better score is no gain.": before.group != after.group,
    }
    return tuple(note for note, applies in notes.items() if applies)
