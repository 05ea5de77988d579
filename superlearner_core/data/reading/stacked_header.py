"""Column names that are written over several rows: group names, with the names within each group below."""

from collections import Counter
from collections.abc import Sequence

from superlearner_core.data.reading.grid import Grid, row_text
from superlearner_core.data.reading.header import is_row_of_names

_MAX_HEADER_ROWS = 3


def find_last_header_row(grid: Grid, rows: dict[int, list[str]], header: int) -> int:
    """Move down from row `header` while the next row subdivides its groups. `rows` are the first rows."""
    for _ in range(_MAX_HEADER_ROWS - 1):
        if header + 1 not in rows or header + 1 == max(rows):
            break
        upper, lower = row_text(grid.cells, header), row_text(grid.cells, header + 1)
        spans = _find_group_spans(grid, header, upper, lower)
        grouped = {column for span in spans for column in span}
        # Outside the groups, a patient would have values where a header has none or repeats itself.
        others = [
            cell for column, cell in enumerate(lower) if column not in grouped and cell != upper[column]
        ]
        is_subdivided = bool(spans) and all(
            _are_distinct([lower[column] for column in span]) for span in spans
        )
        has_ungrouped = any(name for column, name in enumerate(upper) if column not in grouped)
        # Under merged cells the names may be numbers, such as the weeks 0, 4 and 12.
        is_merged = header in grid.merged_spans and has_ungrouped and not any(others)
        if not (is_subdivided and (is_merged or is_row_of_names(rows, header + 1))):
            break
        header += 1
    return header


def combine_header_rows(grid: Grid, header: int) -> tuple[list[str], int]:
    """The names that end in row `header`, and the first row that they use.

    Rows above are used only while names are missing or repeated: "SBP" becomes "Baseline SBP".
    """
    names, top = row_text(grid.cells, header), header
    lower = names
    while header - top + 1 < _MAX_HEADER_ROWS and top - 1 in grid.cells.index:
        upper = row_text(grid.cells, top - 1)
        spans = _find_group_spans(grid, top - 1, upper, lower)
        filled = [column for column, cell in enumerate(upper) if cell]
        if len(filled) == 1 and not any(names[: filled[0]]):  # A title.
            break
        # In a row that is a header by itself, the odd repeated name is not a reason to rename every column.
        counts = Counter(names)
        has_repeated_group = any(
            2 * sum(counts[names[column]] > 1 for column in span) >= len(span) for span in spans
        )
        for span in spans:
            upper[span.start : span.stop] = [upper[span.start]] * len(span)
        combined = [
            name if group == below else f"{group} {name}".strip()
            for group, below, name in zip(upper, lower, names, strict=True)
        ]
        resolves_repeats = has_repeated_group and _count_repeats(combined) < _count_repeats(names)
        fills_blanks = not all(names[column] for column in filled)
        if not (spans and (resolves_repeats or fills_blanks)):
            break
        names, lower, top = combined, upper, top - 1
    return names, top


def _find_group_spans(grid: Grid, number: int, upper: list[str], lower: list[str]) -> list[range]:
    """The runs of columns that share one name in `upper`, which is row `number`."""
    if number in grid.merged_spans:
        spans = [range(span.start, min(span.stop, len(upper))) for span in grid.merged_spans[number]]
        return [span for span in spans if len(span) > 1 and upper[span.start]]
    spans = []
    for column, (name, below) in enumerate(zip(upper, lower, strict=True)):
        continues = spans and spans[-1].stop == column and name in ("", upper[spans[-1].start])
        if below and continues:
            spans[-1] = range(spans[-1].start, column + 1)
        elif below and name:
            spans.append(range(column, column + 1))
    return [span for span in spans if len(span) > 1]


def _are_distinct(names: Sequence[str]) -> bool:
    return all(names) and not _count_repeats(names)


def _count_repeats(names: Sequence[str]) -> int:
    present = [name for name in names if name]
    return len(present) - len(set(present))
