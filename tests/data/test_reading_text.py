"""Encodings, stacked headers, notes and row names in simulated text files."""

import pandas as pd
import pytest

from superlearner_core.data.reading import read_table
from superlearner_core.errors import InputError

HEADER = "age,sex,smoker,died\n"
ROWS = "".join(
    f"{40 + 3 * index},{'FM'[index % 2]},{'yes' if index % 3 else 'no'},no\n" for index in range(12)
)


def read_text(text, **options):
    return read_table(text.encode(), **options)


@pytest.mark.parametrize("row_count", [3, 40_000])
@pytest.mark.parametrize(("cell", "expected"), [("≥90", 90), ("−2.5", -2.5)])
def test_utf8_symbols_are_decoded_wherever_they_first_occur(cell, expected, row_count):
    table = read_text("age,egfr\n45,70\n" + "50,61.5\n" * row_count + f"61,{cell}\n")
    assert (table.reading.options.encoding, table.frame["egfr"].iloc[-1]) == ("utf-8", expected)


def test_a_late_windows_1252_byte():
    table = read_table(("age,site\n" + "50,Bonn\n" * 40_000 + "61,Köln\n").encode("cp1252"))
    assert table.columns["site"].levels == ("Bonn", "Köln")


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("id,Day 1,,Day 7,\n,SBP,DBP,SBP,DBP", "id|Day 1 SBP|Day 1 DBP|Day 7 SBP|Day 7 DBP"),
        (",Day 1,,Day 7,\nid,SBP,DBP,SBP,DBP", "id|Day 1 SBP|Day 1 DBP|Day 7 SBP|Day 7 DBP"),
        (",Day 1,Day 1,Day 7,Day 7\nid,SBP,DBP,SBP,DBP", "id|Day 1 SBP|Day 1 DBP|Day 7 SBP|Day 7 DBP"),
        ("Audit,,,,\n\nid,age,pulse,BP,\n,,,upper,lower", "id|age|pulse|BP upper|BP lower"),
        (",Vital signs,,Blood,\nid,SBP,DBP,Na,Cl", "id|SBP|DBP|Na|Cl"),
        ("Audit,,,,\nid,SBP,DBP,SBP,DBP", "id|SBP|DBP|SBP.1|DBP.1"),
        ("id,a,b,c,d\n,-,,–,-", "id|a|b|c|d"),
        ("id,a,b,c,d\n--,-----,-----,---,---", "id|a|b|c|d"),
    ],
)
def test_headers_of_several_rows(header, expected):
    text = header + "".join(f"\nP{row},{120 + row},{80 - row},{130 - row},{70 + row}" for row in range(8))
    table = read_text(text)
    assert (list(table.columns), len(table.frame)) == (expected.split("|"), 8)
    pd.testing.assert_frame_equal(read_text(text, **table.reading.options.model_dump()).frame, table.frame)


@pytest.mark.parametrize(
    ("text", "row_count"),
    [("a,b\n-,-\n+,-\n-,+\n+,+\n", 4), ("id,name,,age\nP1,Ann,Lee,50\nP2,Bob,Ray,61\nP3,Cy,Fox,72\n", 3)],
)
def test_a_first_patient_is_not_a_header(text, row_count):
    assert len(read_text(text).frame) == row_count


@pytest.mark.parametrize(
    "rows",
    [
        ROWS + "Verified by the ward,,,\n,one chart is lost,,\n,,ask,the registry\n",
        ROWS + ",,,* from the death register\n,,,provisional\n",
        ROWS + ",,,\n,,provisional,\n",
        ROWS + ",Last updated,2024-01-31,\nMean,,,\n",
        ROWS.replace("\n55,", "\n,second wave starts here,,\n55,"),
    ],
)
def test_notes_in_any_column_are_left_out(rows):
    table = read_text(HEADER + rows)
    pd.testing.assert_frame_equal(table.frame, read_text(HEADER + ROWS).frame)
    pd.testing.assert_frame_equal(
        read_text(HEADER + rows, **table.reading.options.model_dump()).frame, table.frame
    )


@pytest.mark.parametrize("row", ["77,,,", ",F,,no", ",,,yes", "77,,not asked yet,", ",,not recorded,"])
def test_a_patient_with_few_values_is_kept(row):
    assert len(read_text(f"{HEADER}{ROWS}{row}\n").frame) == 13


@pytest.mark.parametrize(
    ("header", "row_template"),
    [("age,sex", "{number},{age},F"), ("id,age,crp", "{number}0,P{number},{age},1.5")],
)
def test_unquoted_row_numbers(header, row_template):
    rows = [row_template.format(number=number, age=70 - number) for number in range(1, 7)]
    table = read_text("\n".join([header, *rows]))
    assert list(table.columns) == ["Unnamed: 0", *header.split(",")]
    assert table.frame["age"].tolist() == [69, 68, 67, 66, 65, 64]


@pytest.mark.parametrize("header", ["age,sbp", "id,kg"])
def test_row_numbers_that_could_be_a_decimal_comma_are_a_question(header):
    text = header + "".join(f"\n{number},{70 - number},{number + 2}" for number in range(1, 7))
    with pytest.raises(InputError, match="--row-names"):
        read_text(text)
    assert read_text(text, row_names=True).raw.iloc[0].tolist() == ["1", "69", "3"]


def test_a_file_name_that_is_not_utf8(tmp_path):
    name = b"caf\xe9.csv".decode(errors="surrogateescape")
    assert read_table((HEADER + ROWS).encode(), name=name).name == "caf\ufffd.csv"
    with pytest.raises(InputError, match="caf\ufffd"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("options", [{"source": "a.csv"}, {"self": 1}, {"name": 1}, {"sheet": ["a"]}])
def test_invalid_options_raise_input_error(options):
    with pytest.raises(InputError, match=next(iter(options))):
        read_table((HEADER + ROWS).encode(), **options)


def test_a_note_that_starts_in_a_column_of_names():
    rows = [f"{name} Example,{50 + index},{'FM'[index % 2]}" for index, name in enumerate("ABCDEF")]
    text = "\n".join(["name,age,sex", *rows, "Remarks,,", ",all charts were checked,"])
    assert len(read_text(text).frame) == 6
