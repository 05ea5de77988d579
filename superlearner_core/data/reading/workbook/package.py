"""Unpack a zipped workbook, prepare its sheets, and pack it again for calamine."""

import io
import re
import struct
import zipfile

from superlearner_core.data.reading.limits import check_sheet_span, check_size
from superlearner_core.data.reading.workbook.markup import SheetMarkup
from superlearner_core.data.reading.workbook.ods import CONTENT_PART, prepare_ods
from superlearner_core.data.reading.workbook.xlsx import WORKBOOK_PART, prepare_xlsx

# The BrtWsDim record: its type and size, then the first and last row and the first and last column.
_XLSB_DIMENSIONS = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)


def prepare_package(data: bytes, sheet_name: str | None) -> tuple[bytes, dict[str, SheetMarkup]]:
    """Return the package for calamine to read, and the markup of its sheets by name.

    Packing it again also repairs archives whose local and central headers differ, which calamine rejects.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), unpacked=True)
        # Part names are case-insensitive.
        names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        parts = {key: archive.read(name) for key, name in names.items()}
    markups = {}
    if WORKBOOK_PART in parts:
        markups = prepare_xlsx(parts, sheet_name)
    elif CONTENT_PART in parts:
        markups = prepare_ods(parts)
    else:
        _check_xlsb_spans(parts)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED) as archive:
        for key, name in names.items():
            archive.writestr(zipfile.ZipInfo(name), parts.pop(key))
    return buffer.getvalue(), markups


def _check_xlsb_spans(parts: dict[str, bytes]) -> None:
    for name, part in parts.items():
        if re.fullmatch(r"xl/worksheets/[^/]+\.bin", name) and (
            record := _XLSB_DIMENSIONS.search(part, endpos=1024)
        ):
            _, last_row, _, last_column = struct.unpack("<4I", record[1])
            # A cell's record takes at least 10 bytes.
            check_sheet_span(last_row + 1, last_column + 1, filled_count=len(part) // 10)
