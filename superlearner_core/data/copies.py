"""Rows that match too exactly for chance. They are copies of one patient, and must stay in one fold."""

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats, Ints

# A pattern of values is rare if chance would put it in fewer rows than this.
MAX_EXPECTED_ROWS = 0.5
# One match is a copy if fewer than this share of such tables would hold a match as unlikely.
MAX_FALSE_MATCH_RATE = 0.01
# All the matches among rare patterns are copies if they exceed chance by this factor and margin.
MIN_EXCESS_RATIO, MIN_EXCESS_COUNT = 3, 10
# A pattern that holds more of the rows than this, and more than a few, is a stratum and not a patient.
MAX_COPY_SHARE, MAX_COPIES_IN_SMALL_TABLE = 0.05, 3


def merge_copies(groups: Ints, predictors: pd.DataFrame, *wider_frames: pd.DataFrame) -> Ints:
    """Give one code to the `groups` that share a copied row, numbering the groups by their first row.

    Rows are compared on `predictors`, and on any `wider_frames`, in which fewer matches are chance.
    """
    hashes = pd.util.hash_pandas_object(predictors, index=False)
    if not (pd.Series(groups).groupby(hashes.to_numpy()).nunique() > 1).any():
        return groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = []
    for frame in (predictors, *wider_frames):
        # A patient's own rows are expected to match, and are no evidence of copying.
        rows = pd.DataFrame(
            {"group": groups, "hash": pd.util.hash_pandas_object(frame, index=False).to_numpy()}
        )
        distinct = rows.drop_duplicates().index
        pairs.append([groups[distinct], groups[distinct][_find_originals(frame.iloc[distinct])]])
    copies, originals = np.hstack(pairs)
    links = coo_array((np.ones(len(copies)), (copies, originals)), (len(groups),) * 2)
    return np.asarray(pd.factorize(connected_components(links, directed=False)[1][groups])[0])


def _find_originals(frame: pd.DataFrame) -> Ints:
    """For each row, the index of the first row that it copies, or its own."""
    row_count = len(frame)
    # Code 0 is a missing value.
    codes = [pd.factorize(cells)[0] + 1 for _, cells in frame.items()]
    codes = [column for column in codes if np.ptp(column)]
    if not codes:
        return np.arange(row_count)
    # A row's hash is the sum of its cells' hashes, so that a column can be taken out by subtraction.
    random = np.random.default_rng(0)
    salts = [random.integers(2**64, size=column.max() + 1, dtype=np.uint64) for column in codes]
    hashes = sum(
        (salt[column] for salt, column in zip(salts, codes, strict=True)), np.zeros(row_count, np.uint64)
    )
    _, first_rows, patterns, sizes = np.unique(hashes, True, True, True)

    expected = _estimate_chance_rows(codes, salts, hashes, first_rows, sizes)
    rare = (expected < MAX_EXPECTED_ROWS) & (
        sizes <= max(MAX_COPY_SHARE * row_count, MAX_COPIES_IN_SMALL_TABLE)
    )
    excess = (sizes[rare] > 1).sum() >= MIN_EXCESS_RATIO * expected[rare].sum() / 2 + MIN_EXCESS_COUNT
    copied = rare & (excess | (expected * row_count < MAX_FALSE_MATCH_RATE))
    return np.where(copied[patterns], first_rows[patterns], np.arange(row_count))


def _estimate_chance_rows(
    codes: list[Ints], salts: list[Ints], hashes: Ints, first_rows: Ints, sizes: Ints
) -> Floats:
    """How many rows chance would give each pattern: the greater of two estimates.

    The first takes the columns as independent. Related columns make patterns commoner than that, so the
    second extrapolates from the rows that differ from the pattern in exactly one column.
    """
    independent, from_neighbors = np.full(len(sizes), float(len(hashes))), np.zeros(len(sizes))
    for column, salt in zip(codes, salts, strict=True):
        counts = np.bincount(column)
        # A pattern's own rows do not make its values common: the column's rate of ties stands in for them.
        tie_rate = counts @ (counts - 1) / len(column) ** 2
        own_share = np.minimum(sizes / len(column), tie_rate)
        frequency = (counts[column[first_rows]] - sizes) / len(column) + own_share
        # Values go missing in blocks, so a shared gap is no evidence of copying.
        independent *= np.where(column[first_rows] > 0, frequency, 1)
        reduced = pd.factorize(hashes[first_rows] - salt[column[first_rows]])[0]
        neighbor_count = np.bincount(reduced, sizes)[reduced] - sizes
        from_neighbors += neighbor_count * frequency / (1 - frequency) / len(codes)
    return np.maximum(independent, from_neighbors)
