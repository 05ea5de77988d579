"""Find the columns that identify a patient by their values, whatever they are called."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats, Ints
from superlearner_core.data.columns.identifier_names import denotes_record_number
from superlearner_core.data.columns.identifiers import has_measure_name
from superlearner_core.data.columns.records import Column

# Namesakes share a level, so not every row needs a level that one patient alone holds.
_MIN_EXCLUSIVE_ROW_SHARE = 0.8
_MIN_LEVEL_COUNT = 5
_MIN_SERIAL_NUMBER_COUNT = 20


def find_patient_identifiers(
    frame: pd.DataFrame, columns: Mapping[str, Column], group: str | None
) -> set[str]:
    """The names of the columns whose levels each belong to one patient. A type set by the user stands.

    Patients are given by the column `group`. Without it they are given by each column that is named as a
    record number, and by the rows.
    """
    id_names: Iterable[str] = [group] if group else filter(denotes_record_number, columns)
    partitions = [pd.factorize(frame[name])[0] for name in id_names]
    identifiers = set()
    for name, column in columns.items():
        if column.rule.type or column.rule.order or column.ordered or name == group:
            continue
        if column.type == "categorical":
            levels = frame[name].cat.codes.to_numpy()
            candidates = partitions if group else [*partitions, np.arange(len(frame))]
            if any(_has_exclusive_levels(levels, patients) for patients in candidates):
                identifiers.add(name)
        elif column.type == "numeric" and any(
            _is_serial_number(name, frame[name].to_numpy(), patients) for patients in partitions
        ):
            identifiers.add(name)
    return identifiers


def _has_exclusive_levels(levels: Ints, patients: Ints) -> bool:
    """Whether most rows hold a level that no other patient holds. -1 is missing in both arrays."""
    known = (levels >= 0) & (patients >= 0)
    levels, patients = levels[known].astype(np.int64), patients[known]
    if not levels.size:
        return False
    owners = np.empty(levels.max() + 1, dtype=np.int64)
    owners[levels] = patients
    is_shared = np.bincount(levels, owners[levels] != patients) > 0
    is_exclusive = ~is_shared[levels]
    exclusive_count = len(np.unique(levels[is_exclusive]))
    return exclusive_count >= _MIN_LEVEL_COUNT and bool(is_exclusive.mean() >= _MIN_EXCLUSIVE_ROW_SHARE)


def _is_serial_number(name: str, values: Floats, patients: Ints) -> bool:
    """Whether `values` numbers the patients consecutively. A baseline measurement has ties or gaps."""
    patient_count = int(patients.max()) + 1
    if (
        patient_count < _MIN_SERIAL_NUMBER_COUNT
        or np.ptp(values) + 1 != patient_count
        or has_measure_name(name)
    ):
        return False
    levels, distinct = pd.factorize(values)
    is_consecutive = len(distinct) == patient_count and not (distinct % 1).any()
    return is_consecutive and _has_exclusive_levels(levels, patients)
