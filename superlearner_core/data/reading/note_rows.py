"""Find the remarks that are typed under or among a table's rows, in whichever column."""

import numpy as np
import pandas as pd

from superlearner_core.data.columns.dates import is_date
from superlearner_core.data.columns.missing import is_marker
from superlearner_core.data.columns.numbers import is_number
from superlearner_core.data.columns.spelling import spell

_MAX_NOTE_CELLS = 4
_MAX_CANDIDATES = 1000
_SAMPLE_SIZE = 200
_MIN_STRAY_GAP = 20
_MIN_DISTANT_GAP = 1000


def find_note_rows(body: pd.DataFrame) -> pd.Index:
    """The rows of `body` with few cells, none of which could be a value of its column."""
    fill_counts = pd.Series(body.notna().to_numpy().sum(axis=1), index=body.index)
    width = int(fill_counts.quantile(0.75, interpolation="higher"))
    is_sparse = fill_counts <= min(max(2, width // 2), width - 1, _MAX_NOTE_CELLS)
    reference = body.index[~is_sparse]
    gaps = pd.Series(np.diff(body.index, prepend=body.index[0]) - 1, index=body.index)
    stray_rows = _find_stray_rows(fill_counts, gaps, is_sparse)
    if not is_sparse.any() or len(reference) < 3 or width < 3:
        return stray_rows
    candidates = body.loc[body.index[is_sparse][-_MAX_CANDIDATES:]]
    for column in body.columns[candidates.notna().any()]:
        if len(cells := candidates[column].dropna().map(spell)):
            candidates = candidates.drop(
                index=cells.index[~_find_foreign_cells(cells, body[column], reference)]
            )
    # One word may be a patient's only value, such as "pending". A note has more, or stands apart.
    word_counts = [len(" ".join(map(spell, row.dropna())).split()) for _, row in candidates.iterrows()]
    is_note = pd.Series(word_counts, index=candidates.index, dtype=int) > 1
    is_note |= (gaps[candidates.index] > 0) & (candidates.index > reference[-1])
    is_note |= (is_note & (candidates.index > reference[-1])).cummax()
    return candidates.index[is_note].union(stray_rows)


def _find_stray_rows(fill_counts: pd.Series, gaps: pd.Series, is_sparse: pd.Series) -> pd.Index:
    """The last rows, if they are sparse and far below the table. `gaps` counts the empty rows above each."""
    # In a table of one column no row is sparse, and an empty row may be a missing value.
    is_isolated = (fill_counts == 1) & (gaps >= _MIN_DISTANT_GAP)
    is_trailing = (is_sparse | is_isolated)[::-1].cummin()[::-1]
    return gaps.index[(is_trailing & (gaps >= _MIN_STRAY_GAP)).cummax()]


def _find_foreign_cells(texts: pd.Series, column: pd.Series, reference: pd.Index) -> pd.Series:
    """Which of `texts` differ in kind from the values of `column` in the `reference` rows."""
    values = column[reference].dropna()
    sample = [text for text in map(spell, values.iloc[:_SAMPLE_SIZE]) if not is_marker(text)]
    if not sample:
        return texts.map(lambda text: not is_marker(text) and _classify_text(text) == "word").astype(bool)
    kinds = pd.Series([_classify_text(text) for text in sample])
    has_levels = 2 * len(set(sample)) <= len(sample)
    has_codes = np.mean([any(map(str.isdigit, text)) and " " not in text for text in sample]) > 0.9
    known = {spell(value).casefold() for value in values.unique()} if has_levels else set()
    usual_kind, seen_kinds = kinds.mode()[0], set(kinds)

    def is_foreign(text: str) -> bool:
        if is_marker(text) or text.casefold() in known or text in sample:
            return False
        if (kind := _classify_text(text)) != "word":
            return kind not in seen_kinds and (usual_kind != "word" or has_levels) and not has_codes
        if usual_kind != "word" or has_codes:
            # A word with digits, such as 17b, may be an ID.
            return " " in text or not any(map(str.isdigit, text))
        return has_levels

    return texts.map(is_foreign).astype(bool)


def _classify_text(text: str) -> str:
    return "number" if is_number(text) else "date" if is_date(text) else "word"
