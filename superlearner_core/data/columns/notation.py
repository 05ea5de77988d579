"""Work out how a table writes its numbers and dates."""

from collections import Counter

import pandas as pd

from superlearner_core.data.columns.dates import table_date_order
from superlearner_core.data.columns.numbers import table_decimal
from superlearner_core.data.columns.records import Notation

_CELLS_EXAMINED = 2000


def find_notation(raw: pd.DataFrame, stated: Notation) -> Notation:
    """Fill in what the user has not stated from the text cells of the first rows."""
    text = raw.select_dtypes(exclude=["number", "datetime", "bool"])
    cells = text.iloc[: max(5, _CELLS_EXAMINED // max(text.shape[1], 1))].to_numpy(dtype=object).ravel()
    texts = Counter(cell.strip() for cell in cells if isinstance(cell, str))
    return Notation(
        stated.decimal or table_decimal(texts, stated.trust_points),
        stated.date_order or table_date_order(texts),
        stated.trust_points,
    )
