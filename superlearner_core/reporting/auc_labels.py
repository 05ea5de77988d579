"""The phrase that says how an AUC combines folds, for headings, legends and sentences."""

import pandas as pd

from superlearner_core.metrics.classes import is_auc_pooled
from superlearner_core.metrics.estimates import HeldOut, varies


def describe_auc_averaging(held_out: HeldOut) -> str:
    """Return "mean over folds" or "pooled over folds", or "" for a single test set."""
    if not varies(held_out, held_out.folds):
        return ""
    return "pooled over folds" if is_auc_pooled(held_out) else "mean over folds"


def label_auc(held_out: HeldOut, name: str = "AUC") -> str:
    """Return `name` with its averaging in brackets, such as "AUC (mean over folds)"."""
    averaging = describe_auc_averaging(held_out)
    return f"{name} ({averaging})" if averaging else name


def label_subgroup_auc(held_out: HeldOut, subgroups: pd.DataFrame, name: str = "AUC") -> str:
    """Like `label_auc`, for rows of `subgroup_table`, of which the small ones alone may be pooled."""
    if "pooled" not in subgroups:
        return name
    if subgroups["pooled"].any() and not is_auc_pooled(held_out):
        return f"{name} (mean over folds, or pooled if small)"
    return label_auc(held_out, name)
