import io
import tempfile
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from superlearner_core.data.reading import limits, read_table
from superlearner_core.data.table import ColumnRule, conform
from superlearner_core.errors import InputError

HEADER, ROWS = "id,age,sex\n", "P1,50,M\nP2,61,F\nP3,72,M\nP4,45,F\n"


def read(text, **options):
    return read_table(text.encode(), **options)


def workbook(sheets, finish=lambda book: None):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        finish(book)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"Audit, 2024\n\n{HEADER}{ROWS}", "1 row above the data: row 1"),
        (f"Exported,2024-01-31\nPatients,4\n\n{HEADER}{ROWS}", "rows 1, 2"),
        (f"who,about,about\n{HEADER}{ROWS}", "names are in row 2"),
        (f"{HEADER},(years),\n{ROWS}", "above the data: row 2"),
        (f"{HEADER}{ROWS}\nMean,57,\nSD,12,\nN,4,4\n\nSource: the clinic's records\n", "rows 7, 8, 9, 11"),
        (f"{HEADER}{ROWS},228,\n", "below the data: row 6"),
        (f"{HEADER}{ROWS},57.0,\n", "below the data: row 6"),
        (HEADER + ROWS.replace("P3", "Mean,55.5,\nP3"), "summaries among the data: row 4"),
        (HEADER + ROWS.replace("P3", f"{HEADER}P3"), "repeating the column names: row 4"),
        (HEADER + ROWS.replace("P3", "\n , ,\nP3"), "2 empty rows among the data: rows 4, 5"),
        ((HEADER + ROWS).replace("\n", ",\n"), "1 column with no name"),
        ((HEADER + ROWS).replace(",", "   "), "space-separated"),
        ("sep=;\n" + (HEADER + ROWS).replace(",", ";"), "semicolon-separated"),
    ],
)
def test_what_surrounds_the_table_is_left_out_and_named(text, said):
    table = read(text)
    pd.testing.assert_frame_equal(table.frame, read(HEADER + ROWS).frame)
    assert said in " ".join(table.reading.notes)
    pd.testing.assert_frame_equal(read(text, **table.reading.options.model_dump()).frame, table.frame)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("age,sex\n50,M", ["age", "sex"], 1),
        ("sex,smoker\nM,yes\n", ["sex", "smoker"], 1),
        ("age,sex\nNA,NA\n", ["age", "sex"], 1),
        ("home town\nSt Albans\n", ["home town"], 1),
        (ROWS, ["0", "1", "2"], 4),
        ("M,yes\nF,no\nM,no\nF,yes\nM,yes\n", ["0", "1"], 5),
        ("id,2019,2020\nA1,3,4\nA2,5,6\nA3,1,1\n", ["id", "2019", "2020"], 3),
        ("male,age\nmale,3\nfemale,4\nmale,5\n", ["male", "age"], 3),
        ("0,1,2\n5,6,7\n8,9,1\n", ["0", "1", "2"], 2),
        ('"a" "b"\n"1" 3 "x y"\n"2" 4 "z"\n', ["Unnamed: 0", "a", "b"], 2),
        ('a, b\n1, "x, y"\n2, "z"\n', ["a", "b"], 2),
        ('a,b\n1,"two\nlines"\n2,"a ""quote"""\n', ["a", "b"], 2),
        pytest.param("a,b\nx\0,1\n" + "y,2\n" * 40, ["a", "b"], 41, id="NUL byte"),
        # Patients who look like summaries, notes, units or the header.
        ("0,1,2\n1,1,0\n0,1,2\n2,0,1\n0,1,2\n1,2,2\n", ["0", "1", "2"], 5),
        ("age,a,b,c\n50,0,0,0\n60,1,0,0\n70,0,1,0\n55,0,0,1\n,0,0,0\n", ["age", "a", "b", "c"], 5),
        ("surgery,age\nPartial,1\nTotal,2\nPartial,3\nTotal,4\n", ["surgery", "age"], 4),
        ("smoker,age\nY,1\nY,3\nN,5\n", ["smoker", "age"], 3),
        ("name,age\nAnn,50\nBob,60\nMax,70\n", ["name", "age"], 3),
        (f"{HEADER}P0,,\n{ROWS}P5,,\n", ["id", "age", "sex"], 6),
        ("id,a,b,c\nP1,pending,unknown,lost\nP2,3,4,1\nP3,4,5,2\n", ["id", "a", "b", "c"], 3),
    ],
)
def test_names_and_rows(text, names, rows):
    table = read(text)
    assert (list(table.columns), len(table.frame)) == (names, rows)


def test_the_user_can_correct_the_layout():
    text = f"{HEADER}{ROWS}Total,228,\n"
    assert len(read(text, footer_rows=0).frame) == 5
    assert read(text, first_row=3, footer_rows=2).frame["id"].tolist() == ["P2", "P3"]
    assert read(text, header_row=0).raw.iloc[0].tolist() == ["id", "age", "sex"]


def test_names_and_levels_stay_as_typed():
    table = read("**bold** <b>,=SUM(A1)\n![x](y),=1+1\n<i>a</i>,None\n")
    assert {name: set(column.levels) for name, column in table.columns.items()} == {
        "**bold** <b>": {"![x](y)", "<i>a</i>"},
        "=SUM(A1)": {"=1+1", "None"},
    }


def test_ids_keep_their_zeros():
    assert read("ptid,age\n00005,50\n00007,61\n00120,72\n").frame["ptid"].tolist() == [
        "00005",
        "00007",
        "00120",
    ]


@pytest.mark.parametrize(
    ("text", "message", "options", "first"),
    [
        ("a;b\n1.234;1\n2.345;2\n900;3\n", '"1.234" could be', {"decimal": ","}, 1234),
        ('a,b\n"1,234",1\n"2,345",2\n900,3\n', '"1,234" could be', {"decimal": ","}, 1.234),
        ("a\n1,5\n2,5\n3,5\n", "Row 2 has 2 values", {"separator": "semicolon"}, 1.5),
        ("a,b,c\n1,2,3\n4,5\n7,8,9\n", "Row 3 has 2 values", {"pad_short_rows": True}, 1),
        ('a,b\n1,"oops\n2,y\n3,z\n', "Row 2 has a quotation mark", {"quote": ""}, 1),
        ('a,b,c,d\n1,x,1,1\n2,",1,1\n3,",1,1\n', "Row 3 has a quotation mark", {"quote": ""}, 1),
    ],
)
def test_an_ambiguous_file_stops_until_an_option_settles_it(text, message, options, first):
    with pytest.raises(InputError, match=message):
        read(text)
    values = read(text, **options).frame["a"]
    assert (len(values), values[0]) == (3, first)


def test_other_columns_settle_numbers_and_dates():
    frame = read(
        "cost;bmi;seen;left\n1.234;22,5;01/02/2024;13/02/2024\n2.345;30;01/03/2024;\n900;28;;\n"
    ).frame
    assert (frame["cost"][0], frame["seen"][0]) == (1234, pd.Timestamp("2024-02-01"))
    assert read("seen\n01/02/2024\n", date_order="month-first").frame["seen"][0] == pd.Timestamp("2024-01-02")


def test_one_stray_comma_does_not_turn_decimals_into_thousands():
    assert read('sg,x\n1.020,1\n1.005,2\n"1,01",3\n').frame["sg"].tolist() == [1.02, 1.005, 1.01]


def test_other_encodings_can_be_chosen():
    assert list(read_table("пол,возраст\nм,50\n".encode("cp1251"), encoding="cp1251").columns) == [
        "пол",
        "возраст",
    ]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"", {}, "empty"),
        (b"\xef\xbb\xbf\r\n", {}, "empty"),
        (b"age,sex\n", {}, "no rows"),
        (b"%PDF-1.7", {}, "PDF"),
        (b'[{"age": 50}]', {}, "JSON"),
        (b"<html><table>", {}, "web page"),
        (b"\x1f\x8b\x08", {}, "compressed"),
        (b"PK\x03\x04 cut short", {}, "damaged workbook"),
        (b"$FL2 cut short", {}, "SPSS file is damaged"),
        (np.random.default_rng(0).bytes(2000), {}, "not a table"),
        (
            b"Dear colleague\n"
            + b"".join(b"we saw this patient in our clinic " * n + b"\n" for n in (1, 2, 3)),
            {},
            "no columns",
        ),
        (b"id,kg,dead\n1,70,5,no\n2,80,1,yes\n", {}, "Row 2 has 4 values"),
        (b"a,b\n\xe9,1\n", {"encoding": "utf-8"}, "not text in the utf-8"),
        (b"a,b\n1,2\n", {"encoding": "klingon"}, '"encoding" cannot be used'),
        (b"a,b\n1,2\n", {"sep": ","}, "the options are sheet"),
        (b"a,b\n1,2\n", {"header_row": 9}, "Row 9 is empty or past the end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        read_table(data, **options)


def test_paths(tmp_path):
    (tmp_path / "named wrongly.xls").write_text(HEADER + ROWS)
    assert read_table(tmp_path / "named wrongly.xls").name == "named wrongly.xls"
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot be opened"):
            read_table(path)


def test_limits(tmp_path):
    assert len(read_table(b"a\n" + b"1\n" * limits.MAX_ROWS).frame) == 1_000_000
    with pytest.raises(InputError, match="1,000,000 rows"):
        read_table(b"a\n" + b"1\n" * (limits.MAX_ROWS + 1))
    with pytest.raises(InputError, match="20,000 columns"):
        read_table((b"1," * 25_000 + b"\n") * 2)
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="201 MB"):
        read_table(tmp_path / "large.csv")


def test_small_workbooks_that_would_fill_the_memory(monkeypatch):
    def write_diagonal(book):
        for index in range(4000):
            book.worksheets()[0].write(index, index, 1)

    with pytest.raises(InputError, match="stray cells"):
        read_table(workbook({"data": []}, write_diagonal))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**21))
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to 2 MB"):
        read_table(buffer.getvalue())


def test_sheets():
    data = workbook(
        {"about": [["Read me"]], "data": [["a", "b"], [1, 2], [3, 4]], "few": [["c"], [5]], "none": []}
    )
    table = read_table(data)
    assert (table.reading.options.sheet, table.reading.sheets) == ("data", ("about", "data", "few", "none"))
    assert list(read_table(data, sheet="few").columns) == ["c"]
    for sheet, message in (("other", 'no sheet "other"'), ("none", "is empty")):
        with pytest.raises(InputError, match=message):
            read_table(data, sheet=sheet)


def test_opendocument():
    cells = [
        '<table:table-cell office:value-type="string"><text:p>age</text:p></table:table-cell>',
        '<table:table-cell office:value-type="float" office:value="50"/>',
    ]
    rows = "".join(f"<table:table-row>{cell}</table:table-row>" for cell in cells)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="data">{rows}</table:table>')
    assert read_table(buffer.getvalue()).frame.to_dict("list") == {"age": [50]}


def test_merged_cells_and_numbers_typed_as_text():
    rows = [["id", "crp"], [None, 1.234], [None, "2,5"], ["P2", "<0,6"], ["P3", 7]]
    frame = read_table(
        workbook({"data": rows}, lambda book: book.worksheets()[0].merge_range("A2:A3", "P1"))
    ).frame
    assert frame.to_dict("list") == {"id": ["P1", "P1", "P2", "P3"], "crp": [1.234, 2.5, 0.6, 7]}


@pytest.fixture
def labelled(tmp_path):
    frame = pd.DataFrame(
        {
            "dead": [1, 2, 2, 1, 9],
            "grade": [3, 1, 2, 1, 3],
            "pain": [0, 3, 5, 10, 7],
            "age": [50, 999, 61, -1, 70],
        }
    )
    pyreadstat.write_sav(
        frame,
        str(tmp_path / "study.sav"),
        column_labels={"dead": "Died within a year"},
        variable_value_labels={
            "dead": {1: "Yes", 2: "No", 9: "Lost"},
            "grade": {1: "well", 3: "poorly"},
            "pain": {0: "none", 10: "worst"},
            "age": {999: "Refused"},
        },
        missing_ranges={"dead": [9], "age": [{"lo": -5, "hi": -1}]},
        variable_measure={"grade": "ordinal"},
    )
    return (tmp_path / "study.sav").read_bytes()


def test_labels(labelled):
    table = read_table(labelled)
    dead, grade, pain, age = table.columns.values()
    assert (dead.label, dead.levels, dead.missing) == ("Died within a year", ("Yes", "No"), 1)
    assert (grade.levels, grade.ordered) == (("well", "2", "poorly"), True)
    assert (pain.type, table.frame["pain"].tolist()) == ("numeric", [0, 3, 5, 10, 7])
    assert (age.missing, table.frame["age"].max()) == (2, 70)
    assert table.with_rules({"grade": ColumnRule(type="numeric")}).frame["grade"].tolist() == [3, 1, 2, 1, 3]


def test_new_patients_may_come_as_codes_or_as_labels(labelled):
    table = read_table(labelled)
    columns = [column.without_findings() for column in table.columns.values()]
    for new in (table, read(table.raw.to_csv(index=False)), read(table.frame.to_csv(index=False))):
        frame, mismatches = conform(new, columns)
        pd.testing.assert_frame_equal(frame, table.frame)
        assert mismatches == []


def test_bytes_never_reach_a_temporary_file(labelled, tmp_path, monkeypatch):
    files = (labelled, workbook({"data": [["a"], [1]]}), (HEADER + ROWS).encode())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a folder that does not exist"))
    assert [len(read_table(data).frame) for data in files] == [5, 1, 4]
