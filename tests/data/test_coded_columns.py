"""Cells that are not what they seem: diagnosis codes, pairs of numbers, day counts and placeholder labels."""

import pandas as pd
import pyreadstat
import pytest

from superlearner_core.data.columns.records import Labels, Notation
from superlearner_core.data.reading import read_table
from superlearner_core.data.roles import Condition
from superlearner_core.data.table import as_table, conform, type_table


def read_column(name, cells):
    return read_table(pd.DataFrame({"sex": "F", name: cells}).to_csv(index=False).encode())


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("x", ["250.0", "250.00", "401.9", "428.0", "V45.81"]),
        ("x", ["038.9", "250.00", "401.9"]),
        ("ICD-9", ["250.0", "250.00", "401.9"]),
        ("icd9_code", ["0389", "389", "25000"]),
        ("diag_1", ["250.83", "414", "428"]),
        ("Primary diagnosis", ["E11.9", "I21.4", "I50"]),
        ("procedure code", ["27130", "33533", "47562"]),
        ("x", ["001", "002", "010"]),
    ],
)
def test_codes_are_categories_as_written(name, codes):
    table = read_column(name, codes * 12)
    assert (table.columns[name].type, table.frame[name].tolist()) == ("categorical", codes * 12)


@pytest.mark.parametrize("name", ["age_at_diagnosis", "dx_year", "icd_shocks", "days to ICD"])
def test_a_measurement_named_after_a_diagnosis_is_numeric(name):
    assert read_column(name, [101, 250, 428] * 12).columns[name].type == "numeric"


def test_conditions_and_new_patients_keep_codes_apart():
    table = read_column("icd9", ["250.0", "250.00", "250.00", "038.9"] * 5)
    assert Condition.model_validate("icd9=250.0").holds(table).sum() == 5
    columns = [table.columns["icd9"]]
    frame, mismatches = conform(read_column("icd9", ["250.00", "250.0"]), columns)
    assert (frame["icd9"].tolist(), mismatches) == (["250.00", "250.0"], [])
    frame, (mismatch,) = conform(as_table(pd.DataFrame({"icd9": [38.9, 250.0]})), columns)
    assert (frame["icd9"][0], mismatch.count) == ("038.9", 1)


@pytest.mark.parametrize("repeat_count", [1, 10])
def test_a_blood_pressure_is_two_numbers(repeat_count):
    column = read_column("x", [f"{110 + 2 * n}/{60 + n}" for n in range(25)] * repeat_count).columns["x"]
    assert (column.type, column.subtype) == ("text", "number_pair")
    assert "two numbers" in column.notes[0]


def test_a_visual_acuity_is_a_category():
    assert read_column("x", ["20/20", "20/40", "20/200", "20/15"] * 5).columns["x"].type == "categorical"


@pytest.mark.parametrize("name", ["onset date", "x"])
@pytest.mark.parametrize(("count_rows", "typed_rows"), [(20, 1), (1, 20)])
def test_day_counts_beside_typed_dates_are_dates(name, count_rows, typed_rows):
    expected = pd.date_range("2021-01-01", periods=count_rows + typed_rows)
    typed = expected[count_rows:].strftime("%d/%m/%Y")
    table = read_column(name, [*map(str, range(44197, 44197 + count_rows)), *typed])
    assert table.frame[name].tolist() == expected.tolist()
    assert conform(table, [table.columns[name]])[0][name].tolist() == expected.tolist()


def test_a_stray_date_among_measurements_does_not_make_them_dates():
    table = read_column("platelets", [*map(str, range(20_000, 59_000, 1000)), "2021-01-05"])
    assert (table.columns["platelets"].type, table.columns["platelets"].missing) == ("numeric", 1)


def test_dots_in_the_middle_of_a_scale_are_not_missing(tmp_path):
    labels = {1: "Never", 2: ".", 3: ".", 4: ".", 5: "Always", 9: "."}
    path = str(tmp_path / "scale.sav")
    pyreadstat.write_sav(pd.DataFrame({"x": [1, 2, 3, 4, 5, 9]}), path, variable_value_labels={"x": labels})
    table = read_table(path)
    assert (table.frame["x"].dropna().tolist(), table.columns["x"].missing) == ([1, 2, 3, 4, 5], 1)
    assert conform(table, [table.columns["x"]])[0].equals(table.frame)


@pytest.mark.parametrize(
    "labels", [["Low", "", "Middle", "", "High"], ["Low", "-", "High"], ["Low", ".", "."]]
)
def test_other_placeholder_labels_give_a_numeric_scale(labels):
    codes = list(range(1, len(labels) + 1))
    values = dict(zip(map(str, codes), labels, strict=True))
    table = type_table(pd.DataFrame({"x": codes * 2}), {"x": Labels(values=values)}, Notation())
    assert table.frame["x"].tolist() == codes * 2


def test_labelled_refusals_are_missing():
    labels = Labels(values={"1": "Yes", "2": "No", "7": "Refused", "9": "Don't know"})
    column = type_table(pd.DataFrame({"x": [1, 2, 2, 7, 9]}), {"x": labels}, Notation()).columns["x"]
    assert (column.levels, column.missing) == (("Yes", "No"), 2)
