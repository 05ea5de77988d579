"""How a project file stores the inputs of the page New patients."""

import datetime
from dataclasses import dataclass

from superlearner_core.data.table import Table
from superlearner_core.ensemble.model import PortableModel
from superlearner_core.saving.archive import require
from superlearner_core.saving.kinds import TEXT, TEXTS, Maybe, Pair, Record, Scalar, Several, word
from superlearner_core.saving.model_schema import MODEL_FILE
from superlearner_core.saving.table_schema import TABLE


@dataclass(frozen=True)
class FormEntry:
    """A value entered for one patient, with the description of its predictor."""

    name: str
    type: str
    levels: tuple[str, ...]
    unit: str
    # A number, a level, or a date in ISO format.
    value: float | str

    def parse_value(self) -> float | str | datetime.date:
        if self.type == "date":
            return datetime.date.fromisoformat(str(self.value))
        if self.type == "numeric":
            return float(self.value)
        require(self.value in self.levels, "an entered value is not a level of its predictor")
        return self.value


@dataclass(frozen=True, eq=False)
class NewPatients:
    # An opened model file, with its name.
    model: tuple[str, PortableModel] | None = None
    # For `model`, or without one for the run on show.
    entries: tuple[FormEntry, ...] = ()
    table: Table | None = None


def _check_entry(entry: FormEntry) -> None:
    entry.parse_value()


_TYPE = word("numeric", "binary", "categorical", "date")
_ENTRY = Record(
    FormEntry, {"name": TEXT, "type": _TYPE, "levels": TEXTS, "unit": TEXT, "value": Scalar()}, _check_entry
)
NEW_PATIENTS = Record(
    NewPatients, {"model": Maybe(Pair(TEXT, MODEL_FILE)), "entries": Several(_ENTRY), "table": Maybe(TABLE)}
)
