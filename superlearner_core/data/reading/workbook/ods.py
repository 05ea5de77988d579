"""Prepare the sheets of an OpenDocument package for calamine."""

import html
import re
from functools import partial

from superlearner_core.data.reading.limits import check_sheet_span
from superlearner_core.data.reading.workbook.markup import UNCALCULATED, SheetMarkup, tag_number

CONTENT_PART = "content.xml"
_TABLE = re.compile(rb'(<table:table\s[^>]*?table:name="([^"]*)"[^>]*(?<!/)>)(.*?</table:table>)', re.DOTALL)
_ROW = re.compile(rb"<table:table-row(?=[\s>/])([^>]*?)(?:/>|>(.*?)</table:table-row>)", re.DOTALL)
_CELL_START = re.compile(rb"<table:(?:covered-)?table-cell\b")
_SPECIAL_CELL = re.compile(
    rb'<table:table-cell\s(?=[^>]*?(?:office:value-type="(?:percentage|time)"|table:formula=))([^>]*?)(/?)>'
)
_ATTRIBUTE = re.compile(rb'([\w:-]+)="([^"]*)"')
_ROW_REPEATS = re.compile(rb'table:number-rows-repeated="(\d+)"')
_COLUMN_REPEATS = re.compile(rb'table:number-columns-repeated="(\d+)"')
_HIDDEN = re.compile(rb'table:visibility="(?:collapse|filter)"')
_VALUE_TYPE = b"office:value-type"


def prepare_ods(parts: dict[str, bytes]) -> dict[str, SheetMarkup]:
    """Rewrite the sheets in `parts`, and return their markup by name."""
    markups: dict[str, SheetMarkup] = {}
    parts[CONTENT_PART] = _TABLE.sub(partial(_prepare_table, markups), parts[CONTENT_PART])
    return markups


def _prepare_table(markups: dict[str, SheetMarkup], table: re.Match[bytes]) -> bytes:
    """Tag the special cells, and remove the empty rows, for which calamine would allocate memory."""
    xml, tagged_count = _SPECIAL_CELL.subn(_tag_cell, table[3])
    rows, row_numbers, hidden_rows = [], list[int](), set[int]()
    next_row, width, filled_count = 1, 0, xml.count(_VALUE_TYPE)
    for row in _ROW.finditer(xml):
        repeats = _ROW_REPEATS.search(row[1])
        numbers = range(next_row, next_row + (int(repeats[1]) if repeats else 1))
        next_row = numbers.stop
        if _VALUE_TYPE in (row[2] or b""):
            width = max(width, _measure_width(row[2]))
            check_sheet_span(len(row_numbers) + len(numbers), width, filled_count)
            rows.append(row[0])
            row_numbers += numbers
            if _HIDDEN.search(row[1]):
                hidden_rows.update(numbers)
    markups[html.unescape(table[2].decode())] = SheetMarkup(
        hidden_rows, row_numbers, has_tagged_cells=tagged_count > 0
    )
    return b"".join([table[1], *rows, b"</table:table>"])


def _measure_width(row: bytes) -> int:
    """The number of columns up to the last value in `row`."""
    cells = row[: row.index(b">", row.rindex(_VALUE_TYPE))]
    return len(_CELL_START.findall(cells)) + sum(int(count) - 1 for count in _COLUMN_REPEATS.findall(cells))


def _tag_cell(cell: re.Match[bytes]) -> bytes:
    attributes = dict(_ATTRIBUTE.findall(cell[1]))
    match attributes.get(_VALUE_TYPE):
        case b"percentage":
            text = tag_number(attributes[b"office:value"], "percentage")
        case b"time":
            days = _parse_days(attributes[b"office:time-value"].decode())
            text = tag_number(b"%r" % days, "clock")
        case None if cell[2]:  # A formula whose result is an empty string still has a paragraph.
            text = UNCALCULATED.encode()
        case _:
            return cell[0]
    return b'<table:table-cell %b office:value-type="string" office:string-value="%b"%b>' % (
        b"".join(repeats[0] for repeats in _COLUMN_REPEATS.finditer(cell[1])),
        text,
        cell[2],
    )


def _parse_days(text: str) -> float:
    """Convert an ISO 8601 duration, such as PT39H30M00S, to days."""
    seconds_per_unit = {"D": 86_400, "H": 3600, "M": 60, "S": 1}
    seconds = sum(
        float(count) * seconds_per_unit[unit] for count, unit in re.findall(r"([\d.]+)([DHMS])", text)
    )
    return (-seconds if text.startswith("-") else seconds) / 86_400
