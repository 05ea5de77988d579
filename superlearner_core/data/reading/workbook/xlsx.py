"""Prepare the sheets of an .xlsx package for calamine.

Sheet XML is scanned with regular expressions, which is several times faster than parsing it in Python.
"""

import re
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from superlearner_core.data.reading.limits import check_sheet_span, is_sparse
from superlearner_core.data.reading.workbook.markup import (
    EPOCH_1900,
    EPOCH_1904,
    UNCALCULATED,
    FormatKind,
    SheetMarkup,
    classify_number_format,
    tag_number,
)

WORKBOOK_PART = "xl/workbook.xml"
_TRUE = ("1", "true")
_TYPE_ATTRIBUTE = re.compile(rb"""\st=["'](\w+)["']""")
_FORMULA = rb"<~f(?:\s[^>]*)?(?:/>|(?<!/)>[^<]*</~f>)\s*"
_NO_MATCH = b"(?!)"
_BELOW_FIRST_EXACT_SERIAL = rb"-[^<]+|(?:[1-5]?\d|60)(?:\.\d*)?|[\d.]+[eE]-\d+"


class _Syntax:
    """Patterns for one sheet, whose tags may carry a namespace prefix such as `x:`."""

    def __init__(self, xml: bytes) -> None:
        root = re.search(rb"<(\w+:)?worksheet\b", xml)
        self.prefix = (root and root[1]) or b""

    def compile(self, pattern: bytes) -> re.Pattern[bytes]:
        """Compile `pattern`, in which `~` stands for the prefix and `"` for either quotation mark."""
        return re.compile(pattern.replace(b"~", self.prefix).replace(b'"', b"[\"']"))

    def write_text_cell(self, attributes: bytes, text: bytes) -> bytes:
        template = b'<~c%b t="str"><~v>%b</~v></~c>'.replace(b"~", self.prefix)
        return template % (_TYPE_ATTRIBUTE.sub(b"", attributes), text)


def prepare_xlsx(parts: dict[str, bytes], sheet_name: str | None) -> dict[str, SheetMarkup]:
    """Rewrite the sheet named `sheet_name`, or all sheets, in `parts`. Return their markup by name."""
    workbook = ElementTree.fromstring(parts[WORKBOOK_PART])
    is_1904 = any(node.get("date1904") in _TRUE for node in workbook.iterfind("{*}workbookPr"))
    recalculates = any(node.get("fullCalcOnLoad") in _TRUE for node in workbook.iterfind("{*}calcPr"))
    styles = _classify_styles(parts.get("xl/styles.xml"))
    markups = {}
    for name, path in _find_sheet_paths(workbook, parts).items():
        if path not in parts or sheet_name not in (None, name):
            continue
        xml, syntax = parts[path], _Syntax(parts[path])
        markup = SheetMarkup(_find_hidden_rows(xml, syntax), epoch=EPOCH_1904 if is_1904 else EPOCH_1900)
        tagged = _tag_formatted_cells(_tag_uncalculated_cells(xml, syntax, recalculates), syntax, styles)
        markup.has_tagged_cells = tagged != xml
        parts[path] = _compact_if_sparse(tagged, syntax, markup)
        markups[name] = markup
    return markups


def _find_sheet_paths(workbook: ElementTree.Element, parts: dict[str, bytes]) -> dict[str, str]:
    relationships = ElementTree.fromstring(parts["xl/_rels/workbook.xml.rels"])
    targets = {node.get("Id"): node.get("Target", "").lower() for node in relationships}
    return {
        sheet.get("name", ""): "xl/" + targets.get(value, "").removeprefix("/").removeprefix("xl/")
        for sheet in workbook.iterfind("{*}sheets/{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id")
    }


def _classify_styles(xml: bytes | None) -> dict[bytes, FormatKind]:
    """The kind of number format of each cell style that has one, by the style's index."""
    styles = {}
    if xml:
        root = ElementTree.fromstring(xml)
        codes = {node.get("numFmtId"): node.get("formatCode") for node in root.iterfind("{*}numFmts/*")}
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            format_id = style.get("numFmtId", "0")
            if kind := classify_number_format(int(format_id), codes.get(format_id)):
                styles[b"%d" % index] = kind
    return styles


def _find_hidden_rows(xml: bytes, syntax: _Syntax) -> set[int]:
    pattern = syntax.compile(rb'<~row(?=[^>]*\shidden="(?:1|true)")[^>]*?\sr="(\d+)"')
    return set(map(int, pattern.findall(xml))) if b"hidden=" in xml else set()


def _tag_uncalculated_cells(xml: bytes, syntax: _Syntax, recalculates: bool) -> bytes:
    if not syntax.compile(rb"<~f[\s>/]").search(xml):
        return xml
    # Some libraries save 0 as the result of every formula, and ask Excel to calculate on opening.
    has_placeholders = recalculates and not syntax.compile(_FORMULA + rb"<~v>(?!0?<)").search(xml)
    no_value = rb"(<~v\s*/>|<~v>%b</~v>)?" % (b"0?" if has_placeholders else b"")

    def tag_cell(cell: re.Match[bytes]) -> bytes:
        is_empty_string = cell[2] and _TYPE_ATTRIBUTE.findall(cell[1]) == [b"str"]
        return cell[0] if is_empty_string else syntax.write_text_cell(cell[1], UNCALCULATED.encode())

    return syntax.compile(rb"<~c((?:\s[^>]*+)?)>\s*" + _FORMULA + no_value + rb"\s*</~c>").sub(tag_cell, xml)


def _tag_formatted_cells(xml: bytes, syntax: _Syntax, styles: dict[bytes, FormatKind]) -> bytes:
    def tag_cell(cell: re.Match[bytes]) -> bytes:
        if _TYPE_ATTRIBUTE.findall(cell["attributes"]) not in ([], [b"n"]):
            return cell[0]
        kind = styles[cell["style"]] if cell["style"] else "date"
        return syntax.write_text_cell(cell["attributes"], tag_number(cell["value"], kind))

    if not styles:
        return xml
    date_styles = b"|".join(index for index, kind in styles.items() if kind == "date") or _NO_MATCH
    other_styles = b"|".join(index for index, kind in styles.items() if kind != "date") or _NO_MATCH
    # Under a date style only the smallest numbers are tagged: calamine converts the others correctly.
    pattern = (
        rb'<~c(?P<attributes>(?:\s++[^>\ss][^>\s]*+)*+\s++s="(?:(?P<style>%b)|%b)"[^>]*+)>\s*(?:%b)?'
        rb"<~v>(?P<value>(?(style)[^<]+|(?:%b)))</~v>\s*</~c>"
    ) % (other_styles, date_styles, _FORMULA, _BELOW_FIRST_EXACT_SERIAL)
    return syntax.compile(pattern).sub(tag_cell, xml)


def _compact_if_sparse(xml: bytes, syntax: _Syntax, markup: SheetMarkup) -> bytes:
    """Close the gaps around distant cells, because calamine allocates the rectangle that spans them all."""
    cell_end = b"</%bc>" % syntax.prefix
    filled_count = xml.count(cell_end)
    last_row = max(map(int, syntax.compile(rb'<~row\s[^>]*?\br="(\d+)"').findall(xml)), default=None)
    columns = set(syntax.compile(rb'r="([A-Z]{1,3})\d').findall(xml))
    if not columns:  # References are optional. Without them, each cell follows the previous one.
        rows = xml.split(b"</%brow>" % syntax.prefix)
        width = max(row.count(b"<%bc" % syntax.prefix) for row in rows)
        check_sheet_span(last_row or len(rows), width, filled_count)
        return xml
    if last_row and not is_sparse(last_row * max(map(_parse_column, columns)), filled_count):
        return xml
    reference = syntax.compile(rb'(<~c\s[^>]*?\br=")([A-Z]{1,3})(\d+)(?=[^>]*+(?<!/)>(?!</))')
    row_numbers, columns = set(), set()
    for cell in reference.finditer(xml):
        columns.add(cell[2])
        row_numbers.add(int(cell[3]))
    column_numbers = set(map(_parse_column, columns))
    # One empty column stays in each gap, so that a cell apart from the table is still apart from it.
    markup.column_numbers = sorted(column_numbers | {number + 1 for number in column_numbers})
    markup.row_numbers = sorted(row_numbers)
    check_sheet_span(len(row_numbers), len(markup.column_numbers), filled_count)
    new_rows = {number: index + 1 for index, number in enumerate(markup.row_numbers)}
    new_columns = {
        xl_col_to_name(number - 1).encode(): xl_col_to_name(index).encode()
        for index, number in enumerate(markup.column_numbers)
    }
    return reference.sub(
        lambda cell: b"%b%b%d" % (cell[1], new_columns[cell[2]], new_rows[int(cell[3])]), xml
    )


def _parse_column(letters: bytes) -> int:
    return int(xl_cell_to_rowcol(f"{letters.decode()}1")[1]) + 1
