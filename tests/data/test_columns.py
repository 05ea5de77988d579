import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from superlearner_core.data.table import Column, ColumnRule, as_table, level_key
from superlearner_core.errors import InputError

NAN = np.nan
MEASURED = [str(value + 0.5) for value in range(20)]


def typed(cells, name="x", **rule):
    table = as_table(pd.DataFrame({name: cells})).with_rules({name: ColumnRule(**rule)})
    return table.frame[name], table.columns[name]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("visits", [0, 1, 2, 6, 1, 0] * 5, "numeric"),
        ("sex", [1, 2] * 15, "binary"),
        ("site", ["Leeds"] * 30, "categorical"),
        ("weight", [2500 + 37 * row for row in range(60)], "numeric"),
        ("volume", [1_400_000 + 977 * row for row in range(60)], "numeric"),
        ("opioid", [3 * row for row in range(60)], "numeric"),
        ("covid", [3 * row for row in range(60)], "numeric"),
        ("age", list(range(1, 30)), "numeric"),
        ("crp", ["<5", "5", "3.5"], "numeric"),
        ("x", list(range(30, 0, -1)), "id"),
        ("x", [f"{7 * row:05}" for row in range(30)], "id"),
        ("x", [f"AB-{row}" for row in range(30)], "id"),
        ("x", [str(10**17 + row) for row in range(30)], "id"),
        ("id", [5, 5, 14, 14, 16, 16], "id"),
        ("PatientNo", [5, 5, 14, 14, 16, 16], "id"),
        ("site_id", [1, 2, 3] * 10, "categorical"),
        ("case", [0, 1] * 15, "binary"),
        ("patient", ["inpatient", "outpatient", "day case"] * 10, "categorical"),
        ("diagnosis", [f"disease of kind {row % 80}" for row in range(400)], "categorical"),
        ("x", [f"seen in clinic after {row} days, doing well" for row in range(30)], "text"),
        ("stage", ["1", "2", "3", "4a", "4b"] * 6, "categorical"),
        ("ticked", ["1,2", "1", "2,3", "1,2,3"] * 6, "categorical"),
        ("x", [*MEASURED, *["not tolerated"] * 25], "numeric"),
        ("x", ["2020-01-05", "2021-03-04", "2021-04-04", "alive"], "date"),
        ("visit date", [44000, 44100, 45000], "date"),
        ("Admitted", [44000, 44100, 45000], "date"),
        ("admission cost", [44000, 44100, 45000], "numeric"),
        ("date", [20200131, 20200201, 20211231], "date"),
    ],
)
def test_types(name, cells, expected):
    assert typed(cells, name)[1].type == expected


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        (" 7.25\t", 7.25),
        ("7,25", 7.25),
        ("1,234", 1234),
        ("1.234", 1.234),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u00a0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("−3", -3),
        ("(3.5)", -3.5),
        ("１２", 12),
        ("1.5E-3", 0.0015),
        ("<0.6", 0.6),
        ("≥ 5000", 5000),
        ("90+", 90),
        ("10³", NAN),
        ("6 months", NAN),
        ("120/80", NAN),
        ("1_000", NAN),
        ("inf", NAN),
        *[(marker, NAN) for marker in ("NA", "?", ".", "#N/A", "-", " ", "Not Collected", "#DIV/0!")],
    ],
)
def test_a_number_among_others(cell, number):
    values, column = typed([cell, *MEASURED])
    assert column.type == "numeric"
    np.testing.assert_equal(values[0], number)


def test_words_and_limits_are_listed_and_counted():
    _, column = typed([*MEASURED, "haemolysed", "haemolysed", "<0.6", ">5000", "<0.6"])
    assert column.missing == 2
    assert '2 cells ("haemolysed")' in column.notes[0]
    assert '3 cells ("<0.6" and ">5000")' in column.notes[1]


def test_a_unit_on_every_number_is_taken_off():
    values, column = typed(["70 kg", "81.5kg", "64 KG"])
    assert (values.tolist(), column.unit.lower()) == ([70, 81.5, 64], "kg")


@pytest.mark.parametrize(
    "levels",
    [
        ("<=20", "20-50", ">50"),
        ("Less than 1", "1 to 2", "5 to 7", "11 to 14", "Over 40"),
        ("Under $11k", "$11k-$25k", "$25k-$50k", "> $50k"),
        ("<1,000", "1,000-9,999", "10,000 or more"),
        ("0", "1", "2", ">2"),
        ("0", "1-4", "5+"),
        ("(-5.0, 0.0]", "(0.0, 5.0]", "(5.0, 10.0]"),
        ("<5 years", "5-9 years", "10 years or older"),
        ("None", "Mild", "Severe"),
        ("-", "+", "++"),
        ("I", "IIa", "IIb", "IV"),
    ],
)
def test_bands_and_scales_are_ordered(levels):
    values, column = typed(sorted(levels) * 3)
    assert (column.levels, column.ordered, values.cat.ordered, column.missing) == (levels, True, True, 0)


@pytest.mark.parametrize(
    "levels", [("<6 months", "1-2 years", "7-9 years"), ("1-5", "3-8", "9-12"), ("a", "b", "c")]
)
def test_other_levels_are_not(levels):
    assert not typed(levels * 3)[1].ordered


def test_spellings_are_one_level():
    values, column = typed([" yes", "Yes", "Yes", "YES.", "no\t", "Cafe\u0301", "Café"])
    assert values.tolist() == ["Yes"] * 4 + ["no", "Café", "Café"]
    assert '"yes" as "Yes"' in column.notes[0]


@pytest.mark.parametrize(
    "same", [(1, 1.0, "1", " 1.0", np.int8(1)), (True, "TRUE", np.True_), ("a  b", "A b ")]
)
def test_level_key(same):
    assert len(set(map(level_key, same))) == 1


def test_level_key_keeps_apart_what_differs():
    assert len(set(map(level_key, ["1", "-1", "1+", "<1", "10", "1.5", str(10**17), str(10**17 + 1)]))) == 8


def test_genotypes_keep_their_case():
    assert typed(["AA", "Aa", "aa"] * 3)[1].levels == ("AA", "Aa", "aa")


def test_a_negation_beside_its_opposite_is_a_level():
    assert typed(["Done", "Not done"] * 3)[1].levels == ("Done", "Not done")


def test_missing_codes_are_pointed_out_and_go_with_a_rule():
    cells = [*range(100, 200, 5), -1, -1, 999]
    values, column = typed(cells)
    assert (column.suspected_codes, values.min()) == ({"-1": 2, "999": 1}, -1)
    values, column = typed(cells, missing=tuple(column.suspected_codes))
    assert (column.suspected_codes, column.missing, values.min(), values.max()) == ({}, 3, 100, 195)


@pytest.mark.parametrize("cells", [[-1, 0, 1] * 4, [60, 75, 88, 93, 99], [-9, -8.5, -4, 0.5, 3]])
def test_ordinary_values_are_not_suspected(cells):
    assert typed(cells)[1].suspected_codes == {}


def test_blank_is_zero_leaves_stated_missing_values_alone():
    values, _ = typed(["3", None, " ", "NA", "5"], blank_is_zero=True)
    np.testing.assert_equal(values.to_numpy(), [3, 0, 0, NAN, 5])


def test_overrides():
    assert typed([10.0, 2.0, 1.0], type="categorical")[1].levels == ("1", "2", "10")
    assert typed([0, 1, 1], type="numeric")[0].tolist() == [0, 1, 1]
    assert typed(["007", "7", "007"], type="id")[0].tolist() == ["007", "7", "007"]
    assert typed(["b", "NA", "c"], order=("C", "na", "b"))[1].levels == ("c", "NA", "b")
    assert not typed(["low", "medium", "high"], order=())[1].ordered


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"type": "numeric"}, "cannot be numeric"),
        ({"type": "binary"}, "3 levels"),
        ({"type": "date"}, "None of its values"),
        ({"order": ("a", "b")}, 'leaves out "c"'),
    ],
)
def test_impossible_overrides(rule, message):
    with pytest.raises(InputError, match=message):
        typed(["a", "b", "c"], **rule)


@pytest.mark.parametrize(
    "cell",
    ["2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31JAN2024", "January 31, 2024"],
)
def test_dates(cell):
    assert typed([cell])[0][0] == pd.Timestamp("2024-01-31")


def test_times_are_kept_and_impossible_dates_listed():
    values, column = typed(["1/31/2024 12:05 AM", "2/1/2024 1:30 pm", "2/30/2024"])
    assert values[:2].tolist() == [pd.Timestamp("2024-01-31 00:05"), pd.Timestamp("2024-02-01 13:30")]
    assert '"2/30/2024"' in column.notes[-1]


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["13/02/2024", "02/13/2024", "01/02/2024"]])
def test_doubtful_dates_are_not_guessed(cells):
    values, column = typed(cells)
    assert (column.type, values.tolist()) == ("text", cells)
    assert "either way round" in column.notes[0]


def test_a_record_survives_json_and_can_shed_its_findings():
    _, column = typed([*MEASURED, "999", "ask Dr Secret"])
    assert Column.model_validate_json(column.model_dump_json()) == column
    assert "Secret" in column.model_dump_json()
    shed = column.without_findings().model_dump_json()
    assert "Secret" not in shed
    assert "999" not in shed


@given(
    st.lists(st.sampled_from(["a", "A", "b ", "T10", "T2", "1", "1.0", "<3", "NA", "2.5", "-9"]), min_size=1),
    st.randoms(),
)
def test_row_order_does_not_matter(cells, random):
    assert typed(random.sample(cells, len(cells)))[1] == typed(cells)[1]


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    "cells",
    [
        [0, 1, None] * 100,
        [-9, 1] * 150,
        [*np.linspace(1, 2, 299), 999],
        list(np.linspace(-3, 2, 300)),
        [1] * 299 + [2.5],
        list(range(300)),
        [f"P{row}" for row in range(300)],
        [f"P{row}" for row in range(299)] + ["p1"],
    ],
)
def test_the_short_way_agrees_with_the_long(cells, as_text):
    cells = pd.Series(cells).astype("str") if as_text else cells
    short, short_record = typed(cells)
    long, long_record = typed(cells, missing=("any rule takes the long way",))
    pd.testing.assert_series_equal(short, long)
    assert short_record == long_record.model_copy(update={"rule": ColumnRule()})
