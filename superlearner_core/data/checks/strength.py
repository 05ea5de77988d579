"""How well each predictor tells the outcome on its own, by its values and by being missing.

Columns are scored in blocks, because a table may have 20,000. Weights play no part: a leak is in the file.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.metrics.roc import auc

MOST_ROWS = 20_000
_CELLS = 1_000_000
_FOLDS = 5
_FEW_CODES = 12
_RARE_CLASS = 5


@dataclass(frozen=True)
class Strength:
    """For a yes/no outcome the scores are AUCs, and for a number they are rank correlations."""

    score: float
    """With several classes, that of the class most easily told from the rest."""
    hardest: float
    """With several classes, that of the pair least easily told apart; else the score."""
    z: float
    """The score's distance from chance, in standard errors."""
    rows: int
    """The rows that have a value."""
    rarer: int
    """Of those, the rows on the smaller side of the comparison."""


def scored_rows(y: Floats, classes: int, known: Bools) -> Ints:
    """The rows to score: a fixed random sample of a large table, which keeps a rare class whole."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(known))
    if len(rows) <= MOST_ROWS or not classes:
        return np.sort(rows[:MOST_ROWS])
    return np.sort(np.concatenate([rows[y[rows] == code][: MOST_ROWS // classes] for code in range(classes)]))


def blocks(rows: int, columns: int) -> list[slice]:
    width = max(1, _CELLS // rows)
    return [slice(start, start + width) for start in range(0, columns, width)]


def ranks(x: Floats) -> Floats:
    """Mid-ranks down each column; a missing value stays missing."""
    return pd.DataFrame(x).rank().to_numpy()


def value_strengths(x: Floats, levels: Ints, y: Floats, classes: int, patients: Ints) -> list[Strength]:
    """Each column is tried as a number and, if it holds levels or a few codes, as a category."""
    targets = _targets(y, classes)
    folds = np.random.default_rng(0).permutation(patients.max() + 1)[patients] % _FOLDS
    # An unordered category's codes are not in order of anything, but any gap between them is still real.
    as_number = ranks(x)
    scores = np.array([_score(as_number, target, classes) for target in targets])
    scores = np.abs(scores - 0.5) + 0.5 if classes else np.abs(scores)
    hardest = scores[0].copy()
    if classes > 2:
        hardest[:] = 0.5
        # If a number parts every pair of classes, it parts the top one from the rest.
        for column in np.flatnonzero(scores.max(axis=0) >= 0.95):
            hardest[column] = _hardest_pair(x[:, column], y)

    coded, codes = _as_codes(x, levels)
    if coded.any():
        held_out = np.array(
            [_score(ranks(_level_means(codes, target, folds)), target, classes) for target in targets]
        )
        scores[:, coded] = np.maximum(scores[:, coded], held_out)
        hardest[coded] = np.maximum(hardest[coded], held_out.min(axis=0))

    present, best = ~np.isnan(x), scores.argmax(axis=0)
    rows, score = present.sum(axis=0), scores.max(axis=0)
    if classes:
        events = (targets @ present)[best, np.arange(x.shape[1])]
        rarer = np.minimum(events, rows - events)
        z = (score - 0.5) * np.sqrt(12 * events * (rows - events) / (rows + 1))
    else:
        rarer, z = rows // 2, score * np.sqrt(np.maximum(rows - 1, 0))
    return [
        Strength(round(s, 12), round(h, 12), distance, n, int(m))
        for s, h, distance, n, m in zip(*(a.tolist() for a in (score, hardest, z, rows, rarer)), strict=True)
    ]


def missingness_strengths(x: Floats, y: Floats, classes: int) -> list[Strength]:
    """The AUC of being missing. For a number, its mean over the outcome cut at each quartile."""
    if classes:
        targets = _targets(y, classes)
    else:
        cuts = np.unique(np.quantile(y, [0.25, 0.5, 0.75]))
        targets = np.array([y > cut if cut < y.max() else y == cut for cut in cuts], float)
    absent, rows = np.isnan(x), len(y)
    events, missing = targets.sum(axis=1)[:, None], absent.sum(axis=0)
    among_events = targets @ absent
    gaps = np.abs(_ratio(among_events, events) - _ratio(missing - among_events, rows - events))
    spread = np.sqrt(_ratio(missing * (rows - missing) / rows, events * (rows - events)))
    best = gaps.argmax(axis=0)
    score = 0.5 + (gaps.max(axis=0) if classes else gaps.mean(axis=0)) / 2
    z = _ratio(gaps, spread)[best, np.arange(x.shape[1])]
    rarer = np.minimum(events, rows - events)[best, 0]
    return [
        Strength(round(s, 12), round(s, 12), distance, rows, int(m))
        for s, distance, m in zip(score.tolist(), z.tolist(), rarer.tolist(), strict=True)
    ]


def _targets(y: Floats, classes: int) -> Floats:
    """One row per comparison: the outcome's ranks, the event, or each class against the rest."""
    if not classes:
        return ranks(y[:, None]).T
    return np.array([y == code for code in ([1] if classes == 2 else _common_classes(y))], float)


def _common_classes(y: Floats) -> Floats:
    codes, counts = np.unique(y, return_counts=True)
    common = codes[counts >= _RARE_CLASS]
    return common if len(common) > 1 else codes


def _score(ranked: Floats, target: Floats, classes: int) -> Floats:
    """The AUC by its rank sum, or the correlation, of each column among the rows that have a value."""
    present = ~np.isnan(ranked)
    rows, total = present.sum(axis=0), target @ present
    centred = np.where(present, ranked - (rows + 1) / 2, 0)
    if classes:
        return 0.5 + _ratio(target @ centred, total * (rows - total))
    variation = np.maximum(target**2 @ present - _ratio(total**2, rows.astype(float)), 0)
    return _ratio(target @ centred, np.sqrt(variation * (centred**2).sum(axis=0)))


def _as_codes(x: Floats, levels: Ints) -> tuple[Bools, Floats]:
    """Which columns hold three or more levels, or a short run of whole numbers; and their codes from 0."""
    shifted = x - np.fmin.reduce(x)
    span = np.fmax.reduce(shifted)
    coded = (span > 1) & ((levels > 0) | (span < _FEW_CODES))
    coded[coded] = ~(shifted[:, coded] % 1 > 0).any(axis=0)
    return coded, shifted[:, coded]


def _level_means(codes: Floats, target: Floats, folds: Ints) -> Floats:
    """The target's mean at each row's level among other folds' patients, so that many levels gain nothing."""
    present = ~np.isnan(codes)
    widths = np.fmax.reduce(codes).astype(int) + 1
    starts = np.cumsum(widths) - widths
    cells = ((np.nan_to_num(codes).astype(int) + starts) * _FOLDS + folds[:, None])[present]

    def elsewhere(weights: Floats | None) -> Floats:
        sums = np.bincount(cells, weights, widths.sum() * _FOLDS).reshape(-1, _FOLDS)
        return (sums.sum(axis=1, keepdims=True) - sums).ravel()[cells]

    counts, sums = elsewhere(None), elsewhere(np.broadcast_to(target[:, None], codes.shape)[present])
    means = np.full(codes.shape, np.nan)
    means[present] = np.where(counts > 0, _ratio(sums, counts), target.mean())
    return means


def _hardest_pair(values: Floats, y: Floats) -> float:
    present = ~np.isnan(values)
    values, y = values[present], y[present]
    areas = []
    for first, second in combinations(_common_classes(y), 2):
        pair = (y == first) | (y == second)
        area = auc((y[pair] == second).astype(int), values[pair], np.ones(pair.sum()))
        areas.append(max(area, 1 - area))
    return min(areas, default=0.5)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)
