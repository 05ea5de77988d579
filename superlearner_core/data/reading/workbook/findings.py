"""Notes on what a sheet holds besides the values of its table."""

import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from superlearner_core.data.columns.spelling import counted
from superlearner_core.data.reading.grid import format_row_list
from superlearner_core.data.reading.layout import Layout
from superlearner_core.data.reading.workbook.sheet import Worksheet
from superlearner_core.errors import joined

RECALCULATE = "Open the workbook in a spreadsheet program and save it, which calculates them."
_MAX_LISTED_CELLS = 10


def list_sheet_findings(worksheet: Worksheet, layout: Layout) -> list[str]:
    notes = []
    if not worksheet.has_number_formats:
        notes.append(
            "Number formats and hidden rows cannot be read from this file, so a cell shown as 45% is 0.45. "
            "Save it as .xlsx to have them read."
        )
    if len(hidden := layout.row_numbers[layout.row_numbers.isin(worksheet.hidden_rows)]):
        notes.append(
            f"Hidden or filtered out in the sheet, but read: {len(hidden):,} of "
            f"{counted(len(layout.row_numbers), 'row')} ({format_row_list(hidden)})."
        )
    formula_counts = [
        f'{count:,} in "{name}"'
        for name, column in zip(layout.raw, layout.column_indices, strict=True)
        if column in worksheet.uncalculated_rows
        and (count := int(layout.row_numbers.isin(worksheet.uncalculated_rows[column]).sum()))
    ]
    if formula_counts:
        notes.append(
            f"Formulas with no saved value were read as missing: {joined(formula_counts)}. {RECALCULATE}"
        )
    outside = worksheet.grid.cells.loc[layout.row_numbers[0] :].drop(columns=layout.column_indices)
    if len(positions := np.argwhere(outside.notna().to_numpy())):
        references = [
            xl_rowcol_to_cell(outside.index[row] - 1, worksheet.column_numbers[outside.columns[column]] - 1)
            for row, column in positions[:_MAX_LISTED_CELLS]
        ]
        if len(positions) > _MAX_LISTED_CELLS:
            references.append(f"{len(positions) - _MAX_LISTED_CELLS:,} more")
        notes.append(
            f"Left out {counted(len(positions), 'stray cell')} outside the table: {joined(references)}."
        )
    return notes
