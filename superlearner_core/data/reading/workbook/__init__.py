"""Read a sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
import zlib
from dataclasses import replace
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

from superlearner_core.data.reading.conversions import Conversions
from superlearner_core.data.reading.formats import SAVE_AS
from superlearner_core.data.reading.layout import Layout, find_table
from superlearner_core.data.reading.options import ReadOptions
from superlearner_core.data.reading.workbook.findings import RECALCULATE, list_sheet_findings
from superlearner_core.data.reading.workbook.formatted_columns import convert_formatted_columns
from superlearner_core.data.reading.workbook.package import prepare_package
from superlearner_core.data.reading.workbook.sheet import Worksheet, build_worksheet
from superlearner_core.data.reading.workbook.swapped_dates import repair_swapped_dates
from superlearner_core.data.reading.workbook.xls import read_xls_markup
from superlearner_core.errors import InputError, quoted

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_MARKUP_ERRORS = (ParseError, LookupError, ValueError)


def read_workbook(data: bytes, options: ReadOptions) -> tuple[Layout, Conversions, tuple[str, ...]]:
    """The table in the chosen or largest visible sheet, its converted columns, and all the sheets' names."""
    worksheet, names = _load_worksheet(data, options)
    if worksheet.uncalculated_rows and worksheet.grid.cells.iloc[1:].isna().all(axis=None):
        raise InputError(f"The sheet holds formulas with no saved value. {RECALCULATE}")
    layout = find_table(worksheet.grid, options)
    raw, date_notes = repair_swapped_dates(layout.raw, options)
    conversions = convert_formatted_columns(raw, worksheet)
    notes = layout.notes + list_sheet_findings(worksheet, layout) + date_notes
    return replace(layout, raw=raw.infer_objects(), notes=notes), conversions, names


def _load_worksheet(data: bytes, options: ReadOptions) -> tuple[Worksheet, tuple[str, ...]]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    is_zipped = data.startswith(b"PK")
    try:
        data, markups = prepare_package(data, options.sheet) if is_zipped else (data, {})
        sheet, names = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), options.sheet)
    except InputError:
        raise
    except PasswordError:
        raise InputError("The workbook is protected by a password. Save a copy without one.") from None
    except (CalamineError, *_ARCHIVE_ERRORS, *_MARKUP_ERRORS):
        raise InputError(
            f"The file is a damaged workbook, or another kind of document or archive. {SAVE_AS}"
        ) from None
    if sheet.end is None:
        raise InputError(f'The sheet "{sheet.name}" is empty. The workbook has {quoted(names, most=20)}.')
    notes = [f'Read the sheet "{sheet.name}".']
    if others := [name for name in names if name != sheet.name]:
        notes.append(f"Sheets that were not read: {quoted(others)}.")
    markup = markups.get(sheet.name) if is_zipped else read_xls_markup(data, sheet.name)
    return build_worksheet(sheet, markup, notes), names


def _choose_sheet(book: CalamineWorkbook, requested: str | None) -> tuple[CalamineSheet, tuple[str, ...]]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = tuple(sheet.name for sheet in sheets)
    if not names:
        raise InputError("The workbook has no sheet of cells.")
    if requested is not None and requested not in names:
        raise InputError(f'The workbook has no sheet "{requested}". It has {quoted(names, most=20)}.')
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    candidates = [requested] if requested else visible or names
    return max(
        (_load(book, name) for name in candidates), key=lambda sheet: sheet.height * sheet.width
    ), names


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)
