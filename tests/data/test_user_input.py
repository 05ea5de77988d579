import pandas as pd
import pytest

from superlearner_core.data.table import ColumnRule, as_table
from superlearner_core.data.user_input import (
    find_unmatched_codes,
    parse_missing_codes,
    parse_number,
    split_numbers,
)
from superlearner_core.errors import InputError

TABLE = as_table(
    pd.DataFrame(
        {
            "whole": [-9, 603, 0, 1, 9999, 99, 999],
            "decimal": [99.9, -9, 603, 1.5, 1, 5, 0],
            "answer": ["No, never", "No", "never", "not sure", "sure", "Yes", "Yes"],
        }
    )
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[("0,5", 0.5), (",5", 0.5), ("0,125", 0.125), ("−12,75", -12.75), (" 1.234 ", 1.234)],
        *[("1234,567", 1234.567), ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1,5e-3", 0.0015)],
    ],
)
def test_either_decimal_mark_is_read(text, expected):
    assert parse_number(text) == expected


@pytest.mark.parametrize(
    "text", ["1,234", "-1,234", "1,2,3", "0, 5", "<5", "5 kg", "5%", "nan", "inf", "1e999", ""]
)
def test_ambiguous_or_qualified_numbers_are_rejected(text):
    with pytest.raises(InputError):
        parse_number(text)


@pytest.mark.parametrize("text", ["1,5", "1.000", "1,000"])
def test_an_integer_field_never_rounds_or_guesses(text):
    with pytest.raises(InputError):
        parse_number(text, integer=True)


def test_a_list_keeps_a_possible_thousands_mark_in_one_item():
    assert split_numbers("1,500 / 2,4,6; 8,", integer=True) == ["1,500", "2", "4", "6", "8"]


@pytest.mark.parametrize(
    ("column", "text", "expected"),
    [
        *[
            ("whole", text, ("-9", "603"))
            for text in ("-9, 603", "-9,603", "-9 603", "-9; 603;", "-9 and 603")
        ],
        ("whole", "-9,99,999", ("-9", "99", "999")),
        ("whole", "99,999", ("99", "999")),
        ("whole", "9,999", ("9999",)),
        ("whole", "1,000", ("1,000",)),
        ("decimal", "99,9, -9", ("99,9", "-9")),
        ("answer", "no, never; not sure", ("no, never", "not sure")),
        ("answer", "sure,yes", ("sure", "yes")),
        ("answer", "quite sure", ("quite sure",)),
        ("answer", " ", ()),
    ],
)
def test_missing_codes_are_split_as_the_cells_require(column, text, expected):
    assert parse_missing_codes(text, TABLE, column) == expected


def test_a_comma_that_fits_two_readings_is_rejected():
    with pytest.raises(InputError, match=r"Type 1\.5 or 1; 5"):
        parse_missing_codes("1,5", TABLE, "decimal")


def test_codes_that_match_no_cell_are_found():
    rules = {"whole": ColumnRule(missing=("-9", "77")), "decimal": ColumnRule(missing=("99,9",))}
    assert find_unmatched_codes(TABLE.with_rules(rules)) == {"whole": ["77"]}
