"""Filling, encoding and scaling of predictors, learned from the rows of one fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.data.table import Column

# A level gets its own column from this many patients up, and being missing from this many rows.
# Fewer only separate the outcome.
RARE = 5
MOST_LEVELS = 50
VALUE, MISSING, LEVEL, POOLED = range(4)


@dataclass(frozen=True, eq=False)
class Encoding:
    """One entry per encoded column."""

    # The predictor that it comes from.
    source: Ints
    # VALUE is the predictor itself, with `value` where it is missing. MISSING marks those rows.
    # LEVEL marks the level with code `value`, and POOLED any of the predictor's rare levels.
    role: Ints
    value: Floats
    centre: Floats
    scale: Floats
    # The pooled levels, as rows of (predictor, code).
    pooled: Ints

    def transform(self, x: Floats) -> Floats:
        columns, is_level = x[:, self.source], self.role == LEVEL
        missing = np.isnan(columns)
        np.copyto(columns, self.value, where=missing)
        columns[:, self.role == MISSING] = missing[:, self.role == MISSING]
        columns[:, is_level] = x[:, self.source[is_level]] == self.value[is_level]
        for position in np.flatnonzero(self.role == POOLED):
            source = self.source[position]
            columns[:, position] = np.isin(x[:, source], self.pooled_levels(source))
        columns -= self.centre
        columns /= self.scale
        return columns

    def pooled_levels(self, source: int) -> Ints:
        """The codes of a predictor's rare levels."""
        return self.pooled[self.pooled[:, 0] == source, 1]

    def keeping(self, kept: Bools) -> Encoding:
        fields = ("source", "role", "value", "centre", "scale")
        return replace(self, **{name: getattr(self, name)[kept] for name in fields})

    def names(self, predictors: Sequence[Column]) -> list[str]:
        """The encoded columns in the user's words."""
        names = []
        for source, role, value in zip(self.source, self.role, self.value, strict=True):
            name, levels = predictors[source].name, predictors[source].levels
            if role == VALUE and len(levels) != 2:
                names.append(f"{name} (per level)" if levels else name)
            elif role in (VALUE, LEVEL):
                names.append(f"{name} = {levels[1 if role == VALUE else int(value)]}")
            else:
                names.append(f"{name} is missing" if role == MISSING else f"{name} = a rare level")
        return names


def learn_encoding(
    x: Floats, levels: Ints, ordered: Bools, weights: Floats, patients: Ints, scaled: bool
) -> tuple[Encoding, Floats]:
    """The encoding of these rows, and the rows encoded. Columns that do not vary are dropped.

    Numbers, two-level and ordered predictors are one column, filled with the median. Any other
    category has a column per level, against its commonest level. Its rare and unseen levels are all
    encoded alike, so that a model file needs none of their names: as one pool or, if that would itself be
    rare, as the commonest level.
    """
    missing = np.isnan(x).sum(axis=0)
    medians = _medians(x, len(x) - missing)
    columns: list[tuple[int, int, float]] = []
    pooled: list[tuple[int, int]] = []
    for source in np.flatnonzero(missing < len(x)).tolist():
        if levels[source] <= 2 or ordered[source]:
            columns.append((source, VALUE, np.floor(medians[source]) if levels[source] else medians[source]))
        else:
            own, rare = _select_levels(x[:, source], int(levels[source]), patients)
            columns += [(source, LEVEL, int(code)) for code in own]
            if len(rare):
                columns.append((source, POOLED, 0))
                pooled += [(source, int(code)) for code in rare]
        if missing[source] >= RARE:
            columns.append((source, MISSING, 0))

    sources, roles, values = np.array(columns, float).reshape(-1, 3).T
    zeros, pairs = np.zeros(len(values)), np.array(pooled, int).reshape(-1, 2)
    encoding = Encoding(sources.astype(int), roles.astype(int), values, zeros, zeros + 1, pairs)
    encoded = encoding.transform(x)
    varies = encoded.min(axis=0) < encoded.max(axis=0)
    if not varies.all():
        encoding, encoded = encoding.keeping(varies), encoded[:, varies]
    if scaled:
        encoded, centre, scale = standardised(encoded, weights)
        encoding = replace(encoding, centre=centre, scale=scale)
    return encoding, encoded


def count_patients_by_level(codes: Floats, level_count: int, patients: Ints) -> Ints:
    """The number of distinct `patients` at each level. A missing value has the code NaN."""
    present = ~np.isnan(codes)
    pairs = np.unique(patients[present].astype(np.int64) * level_count + codes[present].astype(int))
    return np.bincount(pairs % level_count, minlength=level_count)


def _select_levels(codes: Floats, level_count: int, patients: Ints) -> tuple[Ints, Ints]:
    """The levels that get a column each, and those that share one."""
    row_counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=level_count)
    has_repeats = len(patients) > patients.max() + 1
    counts = count_patients_by_level(codes, level_count, patients) if has_repeats else row_counts
    by_frequency = np.argsort(-row_counts, kind="stable")
    common = by_frequency[counts[by_frequency] >= RARE][:MOST_LEVELS]
    rare = np.setdiff1d(by_frequency, common)
    has_pool = len(common) and len(np.unique(patients[np.isin(codes, rare)])) >= RARE
    return np.sort(common[1:]), rare if has_pool else rare[:0]


def standardised(x: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The columns with weighted mean 0 and standard deviation 1, then their centres and scales."""
    shares = weights / weights.sum()
    centre = shares @ x
    centred = x - centre
    scale = np.sqrt(shares @ centred**2)
    scale = np.where(scale > 0, scale, 1.0)
    return centred / scale, centre, scale


def encoded_width(levels: Ints, ordered: Bools) -> int:
    """About how many columns the predictors become."""
    return int(np.where(ordered, 1, np.clip(levels, 2, MOST_LEVELS) - 1).sum())


def _medians(x: Floats, present: Ints) -> Floats:
    # One sort, which puts NaN last, is several times faster than `nanmedian`.
    ranked, columns = np.sort(x, axis=0), np.arange(x.shape[1])
    return (ranked[(present - 1) // 2, columns] + ranked[present // 2, columns]) / 2
