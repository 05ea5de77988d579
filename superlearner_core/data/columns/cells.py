"""A column as its distinct values, so that each is examined once however often it occurs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.data.columns.missing import find_markers
from superlearner_core.data.columns.records import ColumnRule
from superlearner_core.data.columns.spelling import level_key, spell

_STORED_AS_NUMBER = (float, int, np.floating, np.integer, Decimal)


@dataclass(frozen=True)
class Cells:
    texts: list[str]
    stored: Floats
    """The value where it was stored as a number and not as text, otherwise NaN."""
    counts: Ints
    positions: Ints
    """For each row, the index of its value, or -1 when it is missing."""

    def without(self, unwanted: Bools) -> Self:
        """The column with some of its values made missing."""
        if not unwanted.any():
            return self
        kept = ~unwanted
        texts = [text for text, keep in zip(self.texts, kept, strict=True) if keep]
        positions = self.spread(np.where(kept, kept.cumsum() - 1, -1), -1)
        return type(self)(texts, self.stored[kept], self.counts[kept], positions)

    def spread(self, per_value: NDArray[Any], missing: object) -> NDArray[Any]:
        """One entry for each row, from one for each distinct value."""
        return np.append(per_value, np.array([missing], dtype=per_value.dtype))[self.positions]

    def tally(self, chosen: Bools) -> Counter[str]:
        """How often each of the chosen values occurs."""
        tally: Counter[str] = Counter()
        for index in np.flatnonzero(chosen):
            tally[self.texts[index]] += int(self.counts[index])
        return tally

    def among(self, values: Iterable[str]) -> Bools:
        """Which values are one of these, however they are spelt. -9,0 is -9."""
        keys = {level_key(value.replace(",", ".")) for value in values}
        if not keys:
            return np.zeros(len(self.texts), dtype=bool)
        return np.array([level_key(text.replace(",", ".")) in keys for text in self.texts], dtype=bool)


def present_cells(
    raw: pd.Series, rule: ColumnRule, codes: Sequence[str] = (), levels: Sequence[str] = (), blank: str = ""
) -> tuple[Cells, Counter[str]]:
    """The values of a column that are not missing, and a tally of the markers and codes that are.

    `codes` are missing besides the rule's. `levels`, like those in the rule's order, are never markers.
    `blank` is the text for an empty cell, which is otherwise missing.
    """
    cells = _distinct(raw, "0" if rule.blank_is_zero else blank)
    absent = find_markers(cells.texts)
    if absent.any():
        absent &= ~cells.among([*levels, *(rule.order or ())])
    absent |= cells.among([*rule.missing, *codes])
    written = cells.tally(absent)
    del written[""]
    return cells.without(absent), written


def _distinct(raw: pd.Series, blank: str) -> Cells:
    if raw.dtype == object:
        # Lists and the like cannot be hashed, and True would be taken for 1.
        raw = raw.map(
            lambda cell: str(cell) if isinstance(cell, bool | list | dict | set | np.ndarray) else cell
        )
    positions, uniques = pd.factorize(raw)
    values = uniques.tolist()
    if blank and (positions < 0).any():
        positions = np.where(positions < 0, len(values), positions)
        values.append(blank)
    if isinstance(raw.dtype, pd.StringDtype):
        stored = np.full(len(values), np.nan)
    else:
        stored = np.array([float(value) if _is_number(value) else np.nan for value in values])
    counts = np.bincount(positions + 1, minlength=len(values) + 1)[1:]
    return Cells([spell(value) or blank for value in values], stored, counts, positions)


def _is_number(value: object) -> bool:
    return isinstance(value, _STORED_AS_NUMBER) and not isinstance(value, bool)
