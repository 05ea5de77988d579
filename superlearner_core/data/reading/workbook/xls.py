"""Read the number formats and hidden rows of an Excel 97-2003 sheet, with xlrd."""

import io

from superlearner_core.data.reading.workbook.markup import (
    EPOCH_1900,
    EPOCH_1904,
    FIRST_EXACT_SERIAL,
    SheetMarkup,
    classify_number_format,
    convert_stored_number,
)


def read_xls_markup(data: bytes, sheet_name: str) -> SheetMarkup | None:
    """Return None if xlrd rejects the file: it is stricter than calamine, which reads the values."""
    import xlrd

    try:
        # xlrd logs to standard output by default.
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
        )
        sheet = book.sheet_by_name(sheet_name)
    except Exception:  # On malformed records xlrd raises built-in errors of many types.
        return None
    epoch = EPOCH_1904 if book.datemode else EPOCH_1900
    kinds = {
        style.xf_index: classify_number_format(style.format_key, book.format_map[style.format_key].format_str)
        for style in book.xf_list
    }
    replacements = {}
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            kind = kinds.get(cell.xf_index)
            is_number = cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE)
            if kind and is_number and (kind != "date" or cell.value < FIRST_EXACT_SERIAL):
                replacements[row + 1, column + 1] = convert_stored_number(cell.value, kind, epoch)
    hidden_rows = {row + 1 for row, info in sheet.rowinfo_map.items() if info.hidden}
    return SheetMarkup(hidden_rows, replacements=replacements, epoch=epoch)
