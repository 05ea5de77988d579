"""Merge groups of predictors until none holds a predictor that those outside it nearly determine."""

from collections.abc import Mapping, Sequence

import numpy as np

from superlearner_core.arrays import Floats

# A variance inflation factor of 5.
MIN_COLLINEAR_R_SQUARED = 0.8


def merge_collinear_groups(groups: Sequence[list[int]], blocks: Mapping[int, Floats]) -> list[list[int]]:
    """`groups`, each merged with the others that are needed to explain one of its predictors.

    `blocks` holds the centered columns of the predictors to examine, most important first. Only as many
    as leave two rows for each column are used, since more would explain anything.
    """
    row_count = len(next(iter(blocks.values())))
    columns = np.hstack(list(blocks.values()))[:, : row_count // 2]
    sources = np.repeat(list(blocks), [block.shape[1] for block in blocks.values()])[: row_count // 2]
    gram = columns.T @ columns
    labels = {member: index for index, group in enumerate(groups) for member in group}

    def compute_r_squared(target: int, pool: set[int]) -> float:
        """Adjusted, for predictor `target` on the groups whose labels are in `pool`."""
        is_target, is_input = sources == target, np.array([labels[source] in pool for source in sources])
        cross, width = gram[np.ix_(is_input, is_target)], int(is_input.sum())
        slopes = np.linalg.solve(gram[np.ix_(is_input, is_input)] + 1e-8 * np.eye(width), cross)
        unexplained = 1 - (cross * slopes).sum() / max(gram.diagonal()[is_target].sum(), 1e-12)
        return float(1 - unexplained * (row_count - 1) / (row_count - 1 - width))

    # One pass is enough: a merge only takes predictors out of those that are outside a group.
    for target in dict.fromkeys(sources.tolist()):
        pool = {labels[source] for source in sources} - {labels[target]}
        if compute_r_squared(target, pool) < MIN_COLLINEAR_R_SQUARED:
            continue
        without = {label: compute_r_squared(target, pool - {label}) for label in sorted(pool)}
        for label in sorted(without, key=without.__getitem__, reverse=True):
            if compute_r_squared(target, pool - {label}) >= MIN_COLLINEAR_R_SQUARED:
                pool.remove(label)
        labels |= {member: labels[target] for member, label in labels.items() if label in pool}
    merged: dict[int, list[int]] = {}
    for member, label in labels.items():
        merged.setdefault(label, []).append(member)
    return list(merged.values())
