"""Dates and durations in simulated SPSS, Stata and SAS files."""

import pandas as pd
import pyreadstat
import pytest

from superlearner_core.data.reading import read_table

# 15 March 2023, counted by hand: 63 years from 1960 with 16 leap days, then 31 + 28 + 14 days.
DAYS_FROM_1960 = 63 * 365 + 16 + 73
SECONDS_FROM_1960 = DAYS_FROM_1960 * 86_400
SPSS_SECONDS = SECONDS_FROM_1960 + 137_775 * 86_400
SAV, POR, DTA, XPT = pyreadstat.write_sav, pyreadstat.write_por, pyreadstat.write_dta, pyreadstat.write_xport


@pytest.fixture
def read_values(tmp_path):
    def write_and_read(write, display_format, values, **settings):
        path = tmp_path / "study"
        frame = pd.DataFrame({"X": values}, dtype=float)
        write(frame, str(path), variable_format={"X": display_format}, **settings)
        return read_table(path)

    return write_and_read


@pytest.mark.parametrize(
    ("write", "display_format", "stored", "expected"),
    [
        *(
            (DTA, name, DAYS_FROM_1960, "2023-03-15")
            for name in ("%td", "%tdnn/dd/CCYY", "%-tdMon_DD", "%dD_m_Y")
        ),
        (DTA, "%tcDDmonCCYY_HH:MM", (SECONDS_FROM_1960 + 5400) * 1000, "2023-03-15 01:30"),
        (DTA, "%tcHH:MM", (SECONDS_FROM_1960 + 5400) * 1000, "2023-03-15 01:30"),
        (DTA, "%tw", 63 * 52 + 10, "2023-03-12"),
        (DTA, "%tmCCYY-NN", 63 * 12 + 2, "2023-03-01"),
        (DTA, "%tm", -1, "1959-12-01"),
        (DTA, "%tq", 63 * 4 + 3, "2023-10-01"),
        (DTA, "%th", 63 * 2 + 1, "2023-07-01"),
        *(
            (XPT, name, DAYS_FROM_1960, "2023-03-15")
            for name in (
                "DATE9.",
                "NLDATE20.",
                "MONYY7.",
                "WORDDATX.",
                "DDMMYYP10.",
                "E8601DA10.",
                "EURDFDE9.",
            )
        ),
        *(
            (XPT, name, SECONDS_FROM_1960 + 5400, "2023-03-15 01:30")
            for name in ("DATETIME22.3", "NLDATM30.", "DTDATE9.", "E8601DN10.", "TOD8.")
        ),
        *((SAV, name, SPSS_SECONDS, "2023-03-15") for name in ("EDATE10", "MOYR8", "QYR8", "DATETIME20")),
        (POR, "DATE11", SPSS_SECONDS, "2023-03-15"),
    ],
)
def test_dates(read_values, write, display_format, stored, expected):
    table = read_values(write, display_format, [stored, None, stored])
    assert table.frame["X"].tolist() == [pd.Timestamp(expected), pd.NaT, pd.Timestamp(expected)]


@pytest.mark.parametrize(
    ("write", "display_format", "units_per_hour"),
    [(SAV, "TIME8", 3600), (SAV, "DTIME11", 3600), (XPT, "HHMM5.", 3600), (DTA, "%tcHH:MM:SS", 3_600_000)],
)
def test_durations_are_hours(read_values, write, display_format, units_per_hour):
    hours = [1.125, 39.5, 0]
    table = read_values(write, display_format, [value * units_per_hour for value in hours])
    assert (table.frame["X"].tolist(), table.columns["X"].unit) == (hours, "h")


@pytest.mark.parametrize(("write", "display_format"), [(DTA, "%ty"), (XPT, "DAYSFMT."), (SAV, "WKDAY9")])
def test_other_formats_stay_numbers(read_values, write, display_format):
    assert read_values(write, display_format, [2019, 2021, 2024]).frame["X"].tolist() == [2019, 2021, 2024]


def test_impossible_dates_are_missing_and_reported(read_values):
    table = read_values(SAV, "DATE11", [SPSS_SECONDS, SPSS_SECONDS * 100, 1e300, 0, SPSS_SECONDS])
    assert table.frame["X"].dropna().tolist() == [pd.Timestamp("2023-03-15")] * 2
    assert '"X" has 3 dates outside' in table.reading.notes[-1]


def test_declared_missing_codes_are_not_converted(read_values):
    table = read_values(SAV, "TIME8", [3600, -9, 7200, 9000], missing_ranges={"X": [-9]})
    assert table.frame["X"].dropna().tolist() == [1, 2, 2.5]


def test_portable_file(read_values):
    table = read_values(POR, "F8.2", [50, 61.5, 72])
    assert (table.reading.format, table.frame["X"].tolist()) == ("spss-portable", [50, 61.5, 72])
