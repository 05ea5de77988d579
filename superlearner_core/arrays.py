"""Names for the kinds of array that pass between modules, and their cutting into blocks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
_CELLS_AT_ONCE = 1_000_000


def in_blocks[Cell: np.generic](rows: NDArray[Cell], cells_per_row: int) -> list[NDArray[Cell]]:
    """The rows in blocks small enough to bound the memory of a prediction."""
    return np.array_split(rows, max(1, min(len(rows), len(rows) * cells_per_row // _CELLS_AT_ONCE)))
