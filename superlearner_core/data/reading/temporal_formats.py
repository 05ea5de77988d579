"""Convert the numbers that SPSS, Stata and SAS display as dates, datetimes and durations."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats
from superlearner_core.data.columns.records import Labels
from superlearner_core.data.columns.spelling import counted, spell
from superlearner_core.data.reading.conversions import HOURS_NOTE, Conversions, format_hours
from superlearner_core.data.reading.options import FileFormat

_DAY_SECONDS = 86_400
_EPOCH_1960, _SPSS_EPOCH = np.datetime64("1960-01-01", "us"), np.datetime64("1582-10-14", "us")
# SPSS's calendar starts the day after its epoch, so a stored 0 is not a date.
_MIN_DATE, _MAX_DATE = np.datetime64("1582-10-15", "us"), np.datetime64("9999-12-31T23:59:59", "us")
_MAX_OFFSET_YEARS = 20_000
"""Larger offsets are invalid, and are discarded before they can overflow a 64-bit count of microseconds."""


@dataclass(frozen=True)
class _Encoding:
    """How a stored number maps to time."""

    unit_seconds: float = 1
    epoch: np.datetime64 = _EPOCH_1960
    is_duration: bool = False
    periods_per_year: int = 0
    """For Stata's weeks, months, quarters and half-years, which have no fixed length."""


# Keys are regular expressions for the whole format, width included. The first match applies.
_SPSS_FORMATS = {
    r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*": _Encoding(epoch=_SPSS_EPOCH),
    r"[DM]?TIME[\d.]*": _Encoding(epoch=_SPSS_EPOCH, is_duration=True),
}
_STATA_FORMATS = {
    r"%-?t[cC]([Hh][Hh]|MM|mm|SS|ss|\.s+|[AaPp]\.?[Mm]\.?|[:._+])+": _Encoding(0.001, is_duration=True),
    r"%-?t[cC].*": _Encoding(0.001),
    r"%-?t?d.*": _Encoding(_DAY_SECONDS),
    r"%-?tw.*": _Encoding(periods_per_year=52),
    r"%-?tm.*": _Encoding(periods_per_year=12),
    r"%-?tq.*": _Encoding(periods_per_year=4),
    r"%-?th.*": _Encoding(periods_per_year=2),
}
_SAS_LANGUAGE = (
    "(EUR|AFR|CAT|CRO|CSY|DAN|DES|DEU|ENG|ESP|FIN|FRA|FRS|HUN|ITA|MAC|NLD|NOR|POL|PTG|RUS|SLO|SVE)"
)
_SAS_FORMATS = {
    r"(TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIME|NLTIMAP|(B|E|IS|ND)8601(T[MXZ]|LZ))[\d.]*": _Encoding(
        is_duration=True
    ),
    r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|(B|E|IS|ND)8601(D[NTXZ]|LX)"
    rf"|{_SAS_LANGUAGE}DFDT)[\d.]*": _Encoding(),
    r"(DATE|DAY|DOWNAME|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|JULDAY|JULIAN|PDJUL[GI]|MONNAME|MONTH"
    r"|MONYY|QTRR?|WEEK(DAT[EX]|DAY|[UVW])|WORDDAT[EX]|YEAR|YYMON|YYWEEK[UVW]|NLDATE[A-Z]*|(B|E|IS|ND)8601DA"
    rf"|{_SAS_LANGUAGE}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|HDATE|HEBDATE|MINGUO|NENGO)[\d.]*": _Encoding(
        _DAY_SECONDS
    ),
}
_FORMATS: dict[FileFormat, dict[str, _Encoding]] = {
    "spss": _SPSS_FORMATS,
    "spss-portable": _SPSS_FORMATS,
    "stata": _STATA_FORMATS,
    "sas": _SAS_FORMATS,
    "sas-transport": _SAS_FORMATS,
}


def convert_temporal_columns(
    raw: pd.DataFrame, formats: Mapping[str, str], labels: Mapping[str, Labels], file_format: FileFormat
) -> Conversions:
    """Convert each column of `raw` whose display format, in `formats`, is one of dates or durations."""
    conversions = Conversions()
    for name, display_format in formats.items():
        encoding = _find_encoding(display_format, file_format)
        if encoding is None or isinstance(raw[name].dtype, pd.StringDtype):
            continue
        stored = pd.to_numeric(raw[name], errors="coerce").astype(float)
        # Declared missing codes are stored numbers, and would no longer match after conversion.
        if codes := labels[name].missing:
            is_code = stored.map(spell).isin(codes)
            stored = stored.mask(is_code)
            if is_code.any():
                count = counted(int(is_code.sum()), "cell")
                conversions.notes.append(f'"{name}" has {count} with a declared missing code.')
        # A time format can also display the clock time of a full datetime, which is decades from the epoch.
        if encoding.is_duration and not stored.abs().median() * encoding.unit_seconds > 3650 * _DAY_SECONDS:
            hours = stored * encoding.unit_seconds / 3600
            conversions.columns[name] = hours.map(format_hours, na_action="ignore").astype("str")
            conversions.notes.append(HOURS_NOTE.format(name))
            continue
        dates = _convert_to_dates(stored.to_numpy(), encoding)
        conversions.columns[name] = dates
        if encoding.periods_per_year:
            conversions.notes.append(f'Each period in "{name}" was read as its first day.')
        if invalid_count := int(stored.count() - dates.count()):
            conversions.notes.append(
                f'"{name}" has {counted(invalid_count, "date")} outside 15 October 1582 to the year 9999, '
                "read as missing."
            )
    return conversions


def _find_encoding(display_format: str, file_format: FileFormat) -> _Encoding | None:
    # Case is significant only in Stata, where MM is minutes and Mon a month.
    flags = re.NOFLAG if file_format == "stata" else re.IGNORECASE
    for pattern, encoding in _FORMATS[file_format].items():
        if re.fullmatch(pattern, display_format, flags):
            return encoding
    return None


def _convert_to_dates(stored: Floats, encoding: _Encoding) -> pd.Series:
    """Convert offsets from the epoch to datetimes, with NaT for those outside the calendar."""
    units_per_year = encoding.periods_per_year or 365 * _DAY_SECONDS / encoding.unit_seconds
    is_valid = np.abs(stored) < _MAX_OFFSET_YEARS * units_per_year
    offsets = np.where(is_valid, stored, 0)
    if encoding.periods_per_year:
        years, periods = np.divmod(np.floor(offsets).astype(np.int64), encoding.periods_per_year)
        # Stata's first week starts on 1 January, and its 52nd takes the year's remaining days.
        period = (
            np.timedelta64(7, "D") if units_per_year == 52 else np.timedelta64(12 // int(units_per_year), "M")
        )
        dates = (np.datetime64("1960") + years.astype("timedelta64[Y]") + periods * period).astype("M8[us]")
    else:
        dates = encoding.epoch + np.round(offsets * encoding.unit_seconds * 1000).astype("timedelta64[ms]")
    return pd.Series(dates).where(is_valid & (dates >= _MIN_DATE) & (dates <= _MAX_DATE))
