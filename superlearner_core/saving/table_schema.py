"""How a project file stores a table. The rules for stored names are those of `model_schema`."""

from superlearner_core.data.columns.records import Labels, Notation
from superlearner_core.data.reading.options import Reading
from superlearner_core.data.table import Table
from superlearner_core.saving.frames import Frame
from superlearner_core.saving.kinds import (
    FLAG,
    TEXT,
    TEXTS,
    Kind,
    Maybe,
    Named,
    Record,
    Shared,
    Validated,
    word,
)
from superlearner_core.saving.model_schema import COLUMN
from superlearner_core.saving.soundness import check_table

_FRAME = Shared("frames", Frame())
_LABELS = Record(Labels, {"label": Maybe(TEXT), "values": Named(TEXT), "missing": TEXTS, "ordinal": FLAG})
_NOTATION = Record(
    Notation,
    {
        "decimal": Maybe(word(".", ",")),
        "date_order": Maybe(word("day-first", "month-first")),
        "trust_points": FLAG,
    },
)
# The typed columns are stored beside the cells, so that opening infers nothing.
_TABLE_FIELDS: dict[str, Kind] = {
    "frame": _FRAME,
    "columns": Named(COLUMN),
    "raw": _FRAME,
    "reading": Maybe(Validated(Reading)),
    "name": TEXT,
    "labels": Named(_LABELS),
    "notation": _NOTATION,
}
TABLE = Shared("tables", Record(Table, _TABLE_FIELDS, check_table))
