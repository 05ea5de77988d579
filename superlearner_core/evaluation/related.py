"""Which predictors are worth a closer look, and which of them stand in for one another."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats, Ints
from superlearner_core.data.checks.strength import ranks
from superlearner_core.data.observations import Observations
from superlearner_core.ensemble.results import PENALISED, SUPER_LEARNER, Results
from superlearner_core.evaluation.collinearity import merge_collinear_groups
from superlearner_core.learners.forms import Linear, ModelTrees, Trees
from superlearner_core.learners.pipeline import FittedLearner

# From here up, one predictor holds about half of what the other knows.
RELATED = 0.7
_MOST_LEVELS = 10
_MOST_ROWS, _FEWEST_ROWS, _CELLS = 5_000, 500, 2_000_000


def by_reliance(results: Results) -> Ints:
    """The predictors' positions, those that the final fits lean on most first. A shortlist, not a result."""
    count, entries = len(results.task.predictors), _some_rows(len(results.rows), results.task.data)
    predicted = results.predictions[SUPER_LEARNER][entries].reshape(len(entries), -1)
    # Networks, kernels and neighbours say nothing of their predictors, but their predictions do.
    x = results.task.data.x[results.rows[entries]]
    uses = [((_unit_ranks(x).T @ _unit_ranks(predicted)) ** 2).sum(axis=1)]
    for fit in filter(None, [*results.model.learners.values(), results.reference_models.get(PENALISED)]):
        if isinstance(fit.form, Linear):
            uses.append(np.bincount(fit.encoding.source, np.abs(fit.form.coefficients).sum(axis=1), count))
        elif (gains := split_gains(fit, count)) is not None:
            uses.append(gains)
    shares = sum((use / use.sum() for use in uses if use.any()), np.zeros(count))
    return np.argsort(-shares, kind="stable")


def split_gains(fit: FittedLearner, predictors: int) -> Floats | None:
    """The fall in training loss from the splits on each predictor; None for a learner without trees."""
    form = fit.form.trees if isinstance(fit.form, ModelTrees) else fit.form
    if not isinstance(form, Trees):
        return None
    return np.bincount(fit.encoding.source, form.gains, predictors).astype(float)


def partition_predictors(data: Observations, leaders: Sequence[int] | Ints) -> list[list[int]]:
    """Disjoint groups that cover `leaders`. A predictor that no others stand in for is a group of one.

    Each leader in turn takes the ungrouped predictors that are close to it. Groups then merge where several
    leaders together nearly determine another, in ranks (a product) or in values (a sum).
    """
    free, groups = np.ones(data.x.shape[1], bool), []
    for leader, closeness in zip(leaders, associations(data, leaders), strict=True):
        if free[leader]:
            others = [int(i) for i in np.flatnonzero(free & (closeness >= RELATED)) if i != leader]
            groups.append([int(leader), *sorted(others, key=lambda other: -closeness[other])])
            free[groups[-1]] = False
    for transform in (_unit_ranks, _scale_clipped_values):
        blocks = _build_blocks(data, np.asarray(leaders), transform)
        groups = merge_collinear_groups(groups, dict(zip(map(int, leaders), blocks, strict=True)))
    return groups


def associations(data: Observations, leaders: Sequence[int] | Ints) -> Floats:
    """Leaders by all predictors, from 0 to 1.

    One formula gives Spearman's correlation of two numbers, the correlation ratio of a category and a
    number's ranks, and Cramér's V of two categories: the overlap of the spaces that they span.
    """
    blocks = _build_blocks(data, np.arange(data.x.shape[1]), _unit_ranks)
    widths = np.array([block.shape[1] for block in blocks])
    columns, starts, dimensions = np.hstack(blocks), np.cumsum(widths) - widths, np.maximum(widths - 1, 1)
    overlaps = [np.add.reduceat(((blocks[one].T @ columns) ** 2).sum(axis=0), starts) for one in leaders]
    return np.sqrt(np.array(overlaps) / np.minimum.outer(dimensions[list(leaders)], dimensions))


def _build_blocks(data: Observations, indices: Ints, transform: Callable[[Floats], Floats]) -> list[Floats]:
    """Centered columns for each predictor in `indices`: indicators if it is nominal, else by `transform`."""
    x = data.x[np.ix_(_some_rows(len(data), data), indices)]
    blocks = list(transform(x).T[:, :, None])
    for position in np.flatnonzero(((data.levels > 2) & ~data.ordered)[indices]):
        blocks[position] = _unit_indicators(x[:, position])
    return blocks


def _some_rows(rows: int, data: Observations) -> Ints:
    size = np.clip(_CELLS // data.x.shape[1], _FEWEST_ROWS, _MOST_ROWS)
    return np.random.default_rng(0).permutation(rows)[:size]


def _unit_ranks(x: Floats) -> Floats:
    """A missing value takes the middle rank, as it takes the median in a fit."""
    centred = np.nan_to_num(ranks(x) - (np.isfinite(x).sum(axis=0) + 1) / 2)
    return _normalize_columns(centred)


def _scale_clipped_values(x: Floats) -> Floats:
    """Clipped to the middle 98%, so that one outlying row cannot tie two predictors together."""
    frame = pd.DataFrame(x)
    clipped = frame.clip(frame.quantile(0.01), frame.quantile(0.99), axis=1)
    # Less the median first, so that a constant column is exactly 0 and not rounding error.
    shifted = clipped - clipped.median()
    return _normalize_columns((shifted - shifted.mean()).fillna(0).to_numpy())


def _normalize_columns(columns: Floats) -> Floats:
    length = np.linalg.norm(columns, axis=0)
    return columns / np.where(length > 0, length, 1)


def _unit_indicators(cells: Floats) -> Floats:
    # Rare levels are pooled, since many small levels would match any predictor by chance.
    codes = pd.factorize(cells, use_na_sentinel=False)[0]
    place = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    levels = np.minimum(place[codes], _MOST_LEVELS - 1)
    indicators = levels[:, None] == np.arange(levels.max() + 1)
    return (indicators - indicators.mean(axis=0)) / np.sqrt(indicators.sum(axis=0))
