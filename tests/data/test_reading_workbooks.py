"""Number formats, formulas, hidden rows and stray cells, in simulated workbooks."""

import datetime
import io
import re
import struct
import zipfile

import pandas as pd
import pytest
import xlsxwriter
import xlwt

from superlearner_core.data.reading import read_table
from superlearner_core.data.table import conform
from superlearner_core.errors import InputError

SHEET_PART = "xl/worksheets/sheet1.xml"
DATE_FORMAT = "dd/mm/yyyy"


def enumerate_cells(columns):
    """Yield row, column, value and number format. A cell is a value, or a tuple of value and format."""
    for column, (name, cells) in enumerate(columns.items()):
        for row, cell in enumerate([name, *cells]):
            if cell is not None:
                yield row, column, *(cell if isinstance(cell, tuple) else (cell, "General"))


def write_xlsx(columns, hidden_rows=(), edit_sheet=lambda sheet: None, **options):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, **options}) as book:
        sheet = book.add_worksheet()
        for row, column, value, code in enumerate_cells(columns):
            sheet.write(row, column, value, book.add_format({"num_format": code}))
        for number in hidden_rows:
            sheet.set_row(number - 1, options={"hidden": True})
        edit_sheet(sheet)
    return buffer.getvalue()


def write_xls(columns, hidden_rows=()):
    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data")
    for row, column, value, code in enumerate_cells(columns):
        sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))
    for number in hidden_rows:
        sheet.row(number - 1).hidden = True
    book.save(buffer)
    return buffer.getvalue()


def write_zip(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def edit_sheet_xml(data, pattern, replacement):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    edited, count = re.subn(pattern, replacement, parts[SHEET_PART])
    assert count
    return write_zip(parts | {SHEET_PART: edited})


def format_cells(values, code):
    return [(value, code) for value in values]


def join_notes(table):
    return " ".join(table.reading.notes)


@pytest.mark.parametrize("write", [write_xlsx, write_xls])
@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (format_cells([0.07, 0.45125, 1.2], "0.0%"), [7, 45.125, 120], "%"),
        (["27%", "41,5 %", (0.69, "0%")], [27, 41.5, 69], "%"),
        ([*format_cells([0.3, 0.4, 0.5], "0%"), 55], [30, 40, 50, 55], "%"),
        ([*format_cells([0.3, 0.4, 0.5], "0%"), 0.55], [30, 40, 50, 55], "%"),
        ([30, 40, 50, (0.55, "0%")], [30, 40, 50, 55], ""),
        ([0.3, 0.4, 0.5, (0.55, "0%")], [0.3, 0.4, 0.5, 0.55], ""),
        (format_cells([30, 40, 55], '0"%"'), [30, 40, 55], ""),
        (format_cells([1.125 / 24, 39.5 / 24, 0.5], "[h]:mm"), [1.125, 39.5, 12], "h"),
        ([*format_cells([0.25, 1.5, 0], "h:mm"), "2:30"], [6, 36, 0, 2.5], "h"),
        ([*format_cells([0.25, 0.5, 0.75], "h:mm"), 90], [6, 12, 18, float("nan")], "h"),
        (format_cells([-3, 0, 0.5, 59, 60, 61, 412.37], DATE_FORMAT), [-3, 0, 0.5, 59, 60, 61, 412.37], ""),
        (format_cells([3200, 2850, 4100], DATE_FORMAT), [3200, 2850, 4100], ""),
        ([9000, 12000, 15000, (11000, DATE_FORMAT)], [9000, 12000, 15000, 11000], ""),
        ([1.2, 2.5, 3.1, (45047, "d-mmm")], [1.2, 2.5, 3.1, float("nan")], ""),
    ],
)
def test_number_formats_give_one_scale(write, cells, expected, unit):
    table = read_table(write({"age": range(50, 50 + len(cells)), "value": cells}), header_row=1)
    assert table.frame["value"].tolist() == pytest.approx(expected, nan_ok=True)
    assert table.columns["value"].unit == unit


def test_real_dates_stay_dates():
    columns = {
        "date of birth": format_cells([3654, 4019, 7000], DATE_FORMAT),
        "died": format_cells([45000, 45020, 0], DATE_FORMAT),
        "arrived": format_cells([45000.5, 45001.25, 45002], "h:mm"),
    }
    frame = read_table(write_xlsx(columns)).frame
    assert frame.iloc[0].tolist() == list(map(pd.Timestamp, ["1910-01-01", "2023-03-15", "2023-03-15 12:00"]))


def test_numbers_formatted_as_dates_in_the_1904_date_system():
    data = write_xlsx({"stay": format_cells([3, 70, 200], DATE_FORMAT)}, date_1904=True)
    assert read_table(data).frame["stay"].tolist() == [3, 70, 200]


def test_percent_cells_are_no_evidence_of_the_decimal_mark():
    columns = {"cost": ["1,234", "2,345", "900"], "lvef": format_cells([0.455, 0.505, 0.615], "0.0%")}
    with pytest.raises(InputError, match='"1,234" could be'):
        read_table(write_xlsx(columns))


@pytest.mark.parametrize("suffix", ["", "%"])
def test_percent_cells_of_new_patients_match_the_training_scale(suffix):
    training = read_table(f"lvef\n20{suffix}\n45{suffix}\n70{suffix}\n".encode())
    new_patients = read_table(write_xlsx({"lvef": format_cells([0.25, 0.6], "0%")}))
    frame, _ = conform(new_patients, list(training.columns.values()))
    assert frame["lvef"].tolist() == [25, 60]


@pytest.mark.parametrize("write", [write_xlsx, write_xls])
def test_hidden_rows_are_read_and_counted(write):
    table = read_table(write({"age": [50, 61, 72, 45]}, hidden_rows=(3, 5, 9)))
    assert table.frame["age"].tolist() == [50, 61, 72, 45]
    assert "2 of 4 rows (rows 3, 5)" in join_notes(table)


@pytest.mark.parametrize("saved_value", [b"<v>0</v>", b"<v></v>", b"<v/>", b""])
def test_formulas_without_a_saved_value_are_named(saved_value):
    data = write_xlsx({"kg": [70, 80, 90], "lb": ["=A2*2.2", "=A3*2.2", 198]})
    table = read_table(edit_sheet_xml(data, b"</f><v>0</v>", b"</f>" + saved_value))
    assert table.columns["lb"].missing == 2
    assert 'no saved value were read as missing: 2 in "lb"' in join_notes(table)


def test_calculated_formulas_keep_their_values():
    def write_formulas(sheet):
        for row, value in enumerate([0, 2, 3, "EMPTY"], start=1):
            sheet.write_formula(row, 1, "=A1", value=value)

    data = write_xlsx({"kg": [70, 80, 90, 60], "score": []}, edit_sheet=write_formulas)
    table = read_table(edit_sheet_xml(data, b"EMPTY", b""))
    assert table.frame["score"].dropna().tolist() == [0, 2, 3]
    assert "Formulas" not in join_notes(table)


def test_a_sheet_of_only_uncalculated_formulas_names_the_cause():
    with pytest.raises(InputError, match="formulas with no saved value"):
        read_table(write_xlsx({"age": ["=Other!A1", "=Other!A2"]}))


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (rb' r="[A-Z]*\d+"', b""),
        (rb'(r="[A-Z]\d+") (s="\d+")', rb"\2 \1"),
        (rb"<(/?)(?=\w)|xmlns=", lambda match: b"xmlns:x=" if match[1] is None else b"<%bx:" % match[1]),
    ],
    ids=["no references", "attribute order", "namespace prefix"],
)
def test_xml_from_other_writers(pattern, replacement):
    data = write_xlsx({"lvef": format_cells([0.25, 0.6, 0.4], "0%")})
    assert read_table(edit_sheet_xml(data, pattern, replacement)).frame["lvef"].tolist() == [25, 60, 40]


def test_zip_headers_with_different_times():
    data = bytearray(write_xlsx({"age": [50, 61, 72]}))
    for member in zipfile.ZipFile(io.BytesIO(data)).infolist():
        data[member.header_offset + 10] ^= 1
    assert read_table(bytes(data)).frame["age"].tolist() == [50, 61, 72]


@pytest.mark.parametrize("reference", ["XFD1048576", "CR999001", "B70000", "H40", "XFD3", "F4"])
def test_a_stray_cell_is_left_out(reference):
    columns = {"age": range(50, 62), "sex": ["F", "M"] * 6, "lvef": format_cells([0.25, 0.6, 0.4] * 4, "0%")}
    table = read_table(write_xlsx(columns, edit_sheet=lambda sheet: sheet.write(reference, 7)))
    pd.testing.assert_frame_equal(table.frame, read_table(write_xlsx(columns)).frame)
    assert ("row 70000" if reference == "B70000" else reference) in join_notes(table)


@pytest.mark.parametrize("lower", [("SBP", "DBP"), (0, 12)])
@pytest.mark.parametrize("is_merged_down", [False, True])
def test_merged_header(lower, is_merged_down):
    def merge_cells(sheet):
        sheet.merge_range("B1:C1", "Left")
        sheet.merge_range("D1:E1", "Right")
        if is_merged_down:
            sheet.merge_range("A1:A2", "age")

    columns = {"age": [None, 50, 61, 72]} | {
        name: [heading, 120, 95, 141] for name, heading in zip("bcde", lower * 2, strict=True)
    }
    table = read_table(write_xlsx(columns, edit_sheet=merge_cells))
    assert list(table.columns) == ["age", *(f"{side} {name}" for side in ("Left", "Right") for name in lower)]
    assert table.frame["age"].tolist() == [50, 61, 72]


def type_into_excel(dates, text_format):
    """The cells that result from typing `dates` into an Excel that expects the other order."""
    return [
        f"{date:{text_format}}"
        if date.day > 12
        else (date.replace(day=date.month, month=date.day), DATE_FORMAT)
        for date in dates
    ]


@pytest.mark.parametrize("text_format", ["%d/%m/%Y", "%m/%d/%y"])
def test_swapped_dates_are_repaired(text_format):
    dates = [datetime.datetime(2022, 2, 3) + datetime.timedelta(days=17 * index) for index in range(20)]
    table = read_table(write_xlsx({"admitted": type_into_excel(dates, text_format)}))
    assert table.frame["admitted"].tolist() == dates


def test_weak_evidence_of_swapped_dates_is_a_question():
    dates = [datetime.datetime(2022, 2, day) for day in (3, 7, 25)]
    data = write_xlsx({"admitted": type_into_excel(dates, "%d/%m/%Y")})
    with pytest.raises(InputError, match="--swapped-dates"):
        read_table(data)
    assert read_table(data, swapped_dates="repair").frame["admitted"].tolist() == dates
    assert read_table(data, swapped_dates="keep").frame["admitted"][0] == pd.Timestamp("2022-03-02")


@pytest.mark.parametrize(("days", "text"), [((3, 7, 20), "25/02/2022"), ((3, 7, 9), "unknown")])
def test_correct_dates_beside_text_are_unchanged(days, text):
    dates = [datetime.datetime(2022, 2, day) for day in days]
    table = read_table(write_xlsx({"admitted": [*format_cells(dates, DATE_FORMAT), text]}), footer_rows=0)
    assert table.frame["admitted"].tolist()[:3] == dates


def test_opendocument_formats_hidden_rows_and_stray_cell():
    def write_row(cells, attributes=""):
        return f"<table:table-row{attributes}>{''.join(cells)}</table:table-row>"

    def write_text(text):
        return f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'

    rows = [write_row(map(write_text, ["lvef", "bypass", "bmi"]))]
    for fraction, hours in ((0.25, 2), (0.6, 39), (0.4, 7)):
        cells = [
            f'<table:table-cell office:value-type="percentage" office:value="{fraction}">'
            f"<text:p>{fraction:.0%}</text:p></table:table-cell>",
            f'<table:table-cell office:value-type="time" office:time-value="PT{hours}H30M00S"/>',
            '<table:table-cell table:formula="of:=[.A1]"/>',
        ]
        rows.append(write_row(cells, ' table:visibility="filter"' if hours == 39 else ""))
    rows.append(write_row(["<table:table-cell/>"], ' table:number-rows-repeated="900000"'))
    rows.append(write_row(['<table:table-cell table:number-columns-repeated="95"/>', write_text("x")]))
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<table:table table:name="data">{"".join(rows)}</table:table>',
    }
    table = read_table(write_zip(parts))
    assert table.frame[["lvef", "bypass"]].to_dict("list") == {
        "lvef": [25, 60, 40],
        "bypass": [2.5, 39.5, 7.5],
    }
    for expected in ("1 of 3 rows (row 3)", '3 in "bmi"', "CR900005"):
        assert expected in join_notes(table)


def test_a_binary_workbook_with_a_distant_cell_is_refused():
    dimensions = b"\x94\x01\x10" + struct.pack("<4I", 0, 899_999, 0, 95)
    with pytest.raises(InputError, match="900,000 rows by 96 columns"):
        read_table(write_zip({"xl/worksheets/sheet1.bin": dimensions}))


def test_a_workbook_whose_number_formats_are_unavailable(monkeypatch):
    monkeypatch.setattr("superlearner_core.data.reading.workbook.read_xls_markup", lambda data, name: None)
    columns = {
        "stay": format_cells([3, 59, 70], DATE_FORMAT),
        "lvef": ["27%", "41%", (0.69, "0%")],
        "bypass": format_cells([0.25, 0.5, 0.75], "h:mm"),
    }
    table = read_table(write_xls(columns))
    assert table.frame.to_dict("list") == {"stay": [3, 59, 70], "lvef": [27, 41, 69], "bypass": [6, 12, 18]}
    assert "Number formats and hidden rows cannot be read" in join_notes(table)
