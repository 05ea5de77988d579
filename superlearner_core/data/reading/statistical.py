"""Read SPSS, Stata and SAS files, with their labels."""

import io
from typing import Any

import pandas as pd

from superlearner_core.data.columns.records import Labels
from superlearner_core.data.columns.spelling import column_names, spell
from superlearner_core.data.reading.conversions import Conversions
from superlearner_core.data.reading.formats import SAVE_AS
from superlearner_core.data.reading.limits import MAX_BYTES, MAX_ROWS, check_shape, check_size
from superlearner_core.data.reading.options import FileFormat, ReadOptions
from superlearner_core.data.reading.temporal_formats import convert_temporal_columns
from superlearner_core.errors import InputError

PROGRAMS = {
    "spss": "SPSS",
    "spss-portable": "SPSS portable",
    "stata": "Stata",
    "sas": "SAS",
    "sas-transport": "SAS transport",
}


def read_statistical(
    data: bytes, file_format: FileFormat, options: ReadOptions
) -> tuple[pd.DataFrame, dict[str, Labels], Conversions]:
    """The codes as they are stored, what the file says about each column, and its dates and durations."""
    import pyreadstat

    readers: dict[str, Any] = {
        "spss": pyreadstat.read_sav,
        "spss-portable": pyreadstat.read_por,
        "stata": pyreadstat.read_dta,
        "sas": pyreadstat.read_sas7bdat,
        "sas-transport": pyreadstat.read_xport,
    }
    read = readers[file_format]
    # pyreadstat converts only a fixed list of formats, wraps durations at 24 h and fails on one bad date.
    settings: dict[str, Any] = {"disable_datetime_conversion": True}
    if file_format != "spss-portable":
        settings["encoding"] = options.encoding
    if file_format == "spss":
        # SPSS's own missing codes are kept at first, so that new patients' files can be read by them too.
        settings["user_missing"] = True
    try:
        _, about = read(io.BytesIO(data), metadataonly=True, **settings)
        row_bytes = max(sum(about.variable_storage_width.values()), 1)
        check_shape(about.number_rows or 0, about.number_columns)
        check_size((about.number_rows or 0) * row_bytes, unpacked=True)
        # Some files do not state their length, so stop one row past the limits.
        raw, about = read(io.BytesIO(data), row_limit=min(MAX_ROWS, MAX_BYTES // row_bytes) + 1, **settings)
    except pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError:
        raise InputError(
            f"The {PROGRAMS[file_format]} file is damaged, incomplete or in another text encoding. "
            f"Choose its encoding, or export it again. {SAVE_AS}"
        ) from None
    check_shape(*raw.shape)
    check_size(len(raw) * row_bytes, unpacked=True)
    names = column_names(raw.columns)
    labels = {name: _labels(raw[stored], about) for name, stored in zip(names, raw.columns, strict=True)}
    single = [name for name, kind in about.readstat_variable_types.items() if kind == "float"]
    raw = raw.astype({name: "float32" for name in single if raw[name].dtype.kind == "f"})
    formats = {
        name: about.original_variable_types.get(stored) or ""
        for name, stored in zip(names, raw.columns, strict=True)
    }
    raw = raw.set_axis(names, axis="columns")
    return raw, labels, convert_temporal_columns(raw, formats, labels, file_format)


def _labels(codes: pd.Series, about: Any) -> Labels:
    values = about.variable_value_labels.get(codes.name, {})
    missing = set()
    for span in about.missing_ranges.get(codes.name, []):
        if span["lo"] == span["hi"]:
            missing.add(span["lo"])
        else:
            missing.update(codes[codes.between(span["lo"], span["hi"])])
    return Labels(
        label=spell(about.column_names_to_labels.get(codes.name) or "") or None,
        values={spell(code): spell(label) for code, label in values.items()},
        missing=tuple(sorted(map(spell, missing))),
        ordinal=about.variable_measure.get(codes.name) == "ordinal",
    )
