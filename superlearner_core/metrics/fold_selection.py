"""The folds within which an AUC ranks patients.

Each fold has its own fitted model and, if it is a site, its own prevalence. Ranking across folds (pooling) is
biased low for random folds and rewards differences in prevalence between sites, so it is the last resort.
"""

from dataclasses import dataclass

import numpy as np

from superlearner_core.arrays import Ints
from superlearner_core.metrics.estimates import HeldOut

# A fold with fewer patients often lacks an outcome by chance alone.
MIN_FOLD_SIZE = 5
# Small folds are still ranked separately if those with both outcomes hold this many patients of each.
MIN_RANKED_PATIENTS = 10


@dataclass(frozen=True, eq=False)
class FoldSelection:
    """`indices` are the folds to average, of `fold_count` that carry weight. It is empty if `is_pooled`."""

    indices: Ints
    fold_count: int
    is_pooled: bool = False


def select_auc_folds(held_out: HeldOut) -> FoldSelection:
    """Select the folds that hold both outcomes; pool only if the folds are too small to rank within."""
    has_event, has_non_event = (
        np.bincount(held_out.folds, held_out.weights * mask) > 0
        for mask in (held_out.events, ~held_out.events)
    )
    has_both, fold_count = has_event & has_non_event, int(np.count_nonzero(has_event | has_non_event))
    if fold_count <= 1 or has_both.sum() == fold_count:
        return FoldSelection(np.flatnonzero(has_both), fold_count)
    fold_sizes = _count_patients_by_fold(held_out)
    # Ranking one patient's rows against each other would estimate a different quantity.
    is_ranked = has_both & (fold_sizes > 1)
    ranked = held_out.subset(is_ranked[held_out.folds])
    ranked_count = min(ranked.count_patients(ranked.events), ranked.count_patients(~ranked.events))
    is_mostly_small = fold_sizes[fold_sizes < MIN_FOLD_SIZE].sum() > fold_sizes.sum() / 2
    if is_mostly_small and ranked_count < MIN_RANKED_PATIENTS:
        return FoldSelection(np.empty(0, dtype=int), fold_count, is_pooled=True)
    return FoldSelection(np.flatnonzero(is_ranked), fold_count)


def _count_patients_by_fold(held_out: HeldOut) -> Ints:
    stride = int(held_out.patients.max()) + 1
    pairs = held_out.folds.astype(np.int64) * stride + held_out.patients
    return np.bincount(np.unique(pairs[held_out.weights > 0]) // stride, minlength=held_out.folds.max() + 1)
