"""Keeps a tree's leaves from resting on a few patients, whose outcomes they would disclose.

scikit-learn limits the rows in a leaf, not the patients, and LightGBM only estimates their number. So a split
with an undersized child is disabled afterwards: its threshold is set to send every row to the other child.
The leaves are then refitted. The redirected rows are often rare events, whose omission would bias the risks.
"""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logit

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.learners.declaration import Training
from superlearner_core.learners.forms import Trees, through_link
from superlearner_core.learners.regression import outcome_columns

# A `min_leaf` up to this value is enforced in distinct patients.
MIN_LEAF_PATIENTS = 5
# The largest threshold that LightGBM exports.
_MAX_THRESHOLD = 1e300


def enforce_sklearn_leaf_size(
    tree: Any, x: Floats, outcome: Floats, weights: Floats, patients: Ints, min_patients: int
) -> None:
    """Edit a fitted `tree_` so that each leaf is the mean of at least `min_patients` of its bag."""
    rows = np.flatnonzero(weights)
    x, outcome, weights = x[rows], outcome[rows], weights[rows]
    membership = sparse.csr_array((np.ones(len(rows)), (patients[rows], np.arange(len(rows)))))
    patient_counts = np.bincount((membership @ tree.decision_path(x)).indices, minlength=tree.node_count)
    undersized = patient_counts < min_patients
    if not undersized.any():
        return
    splits = np.flatnonzero(tree.children_left >= 0)
    tree.threshold[splits] = _disable_splits(
        tree.threshold[splits],
        undersized[tree.children_left[splits]],
        undersized[tree.children_right[splits]],
    )
    leaves = tree.apply(x)
    totals = np.bincount(leaves, weights)
    reached = np.flatnonzero(totals)
    for output, values in enumerate(outcome.T):
        tree.value[reached, output, 0] = np.bincount(leaves, weights * values)[reached] / totals[reached]


def enforce_lightgbm_leaf_size(
    booster: Any, training: Training, min_patients: int, options: dict[str, Any]
) -> Any:
    """`booster`, or a copy in which each reachable leaf was fitted to `min_patients` or more."""
    header, trees, footer = _split_model_text(booster)
    # LightGBM tells how many rows of its subsample a leaf holds, but not which. More than this are enough.
    rows_by_patient = np.bincount(training.patients)
    row_limit = np.sort(rows_by_patient)[::-1][: min_patients - 1].sum()
    row_counts = [_read_field(tree, "leaf_count") for tree in trees]
    suspects = [i for i, counts in enumerate(row_counts) if len(counts) > 1 and counts.min() <= row_limit]
    if not suspects:
        return booster
    leaves = booster.predict(training.x, pred_leaf=True, num_threads=1).reshape(len(training.x), -1)
    for index in suspects:
        pairs = np.unique(leaves[:, index].astype(np.int64) * len(rows_by_patient) + training.patients)
        patient_counts = np.bincount(pairs // len(rows_by_patient), minlength=len(row_counts[index]))
        if patient_counts.min() < min_patients:
            trees[index] = _disable_leaves(trees[index], patient_counts < min_patients)
    refitted = _refit_leaves(_load_model_text(header, trees, footer), trees, training, options)
    return _load_model_text(header, refitted, footer)


def _refit_leaves(booster: Any, trees: list[str], training: Training, options: dict[str, Any]) -> list[str]:
    """The text of `trees`, with each leaf's constant a Newton step on all the rows that reach it.

    `Booster.refit` is not used: on trees with linear leaves it can crash the process.
    """
    x, y, weights = training.x, outcome_columns(training), training.weights[:, None]
    classes, output_count = training.classes, y.shape[1]
    means = np.average(y, axis=0, weights=training.weights)
    initial = logit(means) if classes == 2 else np.log(means) if classes else means
    leaves = booster.predict(x, pred_leaf=True, num_threads=1).reshape(len(x), -1)
    scores = np.tile(initial, (len(x), 1))
    refitted: list[str] = []
    for iteration in range(len(trees) // output_count):
        predicted = through_link(scores, "logistic" if classes else "identity").reshape(y.shape)
        gradients = weights * (predicted - y)
        hessians = weights * (predicted * (1 - predicted) if classes else 1.0)
        hessians *= classes / (classes - 1) if classes > 2 else 1
        outputs = None
        if "linear_tree" in options:
            outputs = booster.predict(x, iteration, 1, raw_score=True, num_threads=1).reshape(y.shape)
        for output in range(output_count):
            tree, leaf = trees[len(refitted)], leaves[:, len(refitted)]
            name = "leaf_const" if "is_linear=1" in tree else "leaf_value"
            constants = _read_field(tree, name)
            linear_terms = np.zeros(len(x)) if outputs is None else outputs[:, output] - constants[leaf]
            hessian = hessians[:, output]
            gradient_sum, hessian_sum, linear_sum = (
                np.bincount(leaf, values, len(constants))
                for values in (gradients[:, output], hessian, hessian * linear_terms)
            )
            constants = -options["learning_rate"] * gradient_sum / (hessian_sum + options["lambda_l2"])
            constants -= linear_sum / np.where(hessian_sum > 0, hessian_sum, 1)
            scores[:, output] += constants[leaf] + linear_terms
            # LightGBM keeps the initial score in the first trees.
            refitted.append(_write_field(tree, name, constants + initial[output] * (iteration == 0)))
    return refitted


def remove_disabled_splits(trees: Trees) -> tuple[Trees, Bools]:
    """The trees without their disabled splits and unreachable nodes, and which nodes were kept."""
    disabled = (trees.column >= 0) & (np.abs(trees.threshold) >= _MAX_THRESHOLD)
    if not disabled.any():
        return trees, ~disabled
    target = np.where(
        disabled, np.where(trees.threshold > 0, trees.left, trees.right), np.arange(len(disabled))
    )
    while disabled[target].any():
        target = target[target]
    kept, nodes = np.zeros(len(target), bool), target[trees.roots]
    while len(nodes):
        kept[nodes] = True
        splits = nodes[trees.column[nodes] >= 0]
        nodes = target[np.concatenate([trees.left[splits], trees.right[splits]])]
    new_index, is_split = (np.cumsum(kept, dtype=np.int32) - 1)[target], trees.column >= 0
    compacted = replace(
        trees,
        roots=new_index[trees.roots],
        column=trees.column[kept],
        threshold=trees.threshold[kept],
        left=np.where(is_split, new_index[trees.left * is_split], -1)[kept],
        right=np.where(is_split, new_index[trees.right * is_split], -1)[kept],
        # Subtracting a split's stale value from its children's would disclose the redirected rows.
        value=np.where(is_split[:, None], 0.0, trees.value)[kept],
    )
    return compacted, kept


def _disable_splits(thresholds: Floats, left_undersized: Bools, right_undersized: Bools) -> Floats:
    return np.where(right_undersized, np.inf, np.where(left_undersized, -np.inf, thresholds))


def _split_model_text(booster: Any) -> tuple[str, list[str], str]:
    header, *trees, footer = re.split(r"(?m)^(?=Tree=|end of trees)", booster.model_to_string())
    return header, trees, footer


def _load_model_text(header: str, trees: list[str], footer: str) -> Any:
    import lightgbm

    # Without the trees' sizes in bytes, LightGBM reads them in sequence.
    return lightgbm.Booster(model_str="".join([re.sub(r"tree_sizes=.*\n", "", header), *trees, footer]))


def _disable_leaves(tree: str, undersized_leaves: Bools) -> str:
    """One tree of LightGBM's model text, with these leaves made unreachable."""
    # A negative child is the complement of a leaf's index, so it indexes the reversed leaves from the end.
    left, right = (_read_field(tree, name).astype(int) for name in ("left_child", "right_child"))
    undersized = np.concatenate([np.zeros(len(left), bool), undersized_leaves[::-1]])
    for split in reversed(range(len(left))):
        undersized[split] = undersized[[left[split], right[split]]].all()
    thresholds = _disable_splits(_read_field(tree, "threshold"), undersized[left], undersized[right])
    return _write_field(tree, "threshold", thresholds.clip(-_MAX_THRESHOLD, _MAX_THRESHOLD))


def _read_field(tree: str, name: str) -> Floats:
    return np.array(tree.partition(f"\n{name}=")[2].partition("\n")[0].split(), float)


def _write_field(tree: str, name: str, values: Floats) -> str:
    return re.sub(f"(?m)^{name}=.*", f"{name}={' '.join(map(repr, values.tolist()))}", tree)
