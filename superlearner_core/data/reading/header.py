"""Find the row that names the columns, and the row where the data start."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import median

from superlearner_core.data.columns.dates import is_date
from superlearner_core.data.columns.missing import is_marker
from superlearner_core.data.columns.numbers import is_number

_UNIT = re.compile(
    r"[(\[].*[)\]]|%|°[cf]|[mµμunpkcd]?(g|l|m|mol|iu|u|eq|s)[23²³]?(/\S+)?|\S+/(d?l|ml|min|day|m2|h)"
    r"|mm ?hg|kpa|bpm|(year|yr|month|week|day|hour|minute|second|lb|unit|point)s?|min|in"
    r"|usd|eur|gbp|[$€£]|y/n|yes/no|m/f|0/1",
    re.IGNORECASE,
)
_DASHES = re.compile(r"[-–—=_]+")


@dataclass(frozen=True)
class _Row:
    number: int
    filled: int
    values: int
    """Cells that look like data: numbers, dates, and words that recur further down their column."""
    repeats: int
    """Those of the values that are words."""
    names: int
    """Words that stand alone above a column of numbers, codes or recurring levels."""
    over_numbers: int
    """Those of the names that are above numbers."""
    words: int
    """Different words that do not recur further down."""


def find_header(rows: dict[int, list[str]]) -> int:
    """The number of the header row among the first rows that are not empty, or 0 if there is none."""
    weighed = _weigh(rows)
    usual = median(row.filled for row in weighed[len(weighed) // 2 :])
    full = [row for row in weighed if 2 * row.filled > usual]
    data = next(
        (row for row in full if row.values and row.values >= row.names and row.filled >= min(usual, 2)), None
    )
    # "Exported:, 2024-01-31" above a narrow table looks like data, until a better header follows it.
    best = max(full, key=lambda row: (row.names, row.number - 1 not in rows))
    if data and data.number < best.number and not best.values and best.names > 1 and best.filled >= usual:
        early = [row for row in weighed if row.number < best.number]
        if all(row.filled < best.filled for row in early) or best.number - 1 not in rows:
            return best.number
    above = [row for row in weighed if data and row.number < data.number and 2 * row.filled >= usual]
    if above:
        # A row of group names repeats itself or has gaps. Of equals, the first after a gap is the header.
        header = max(above, key=lambda row: (row.words, row.number > 1 and row.number - 1 not in rows))
        return header.number if header.words else 0
    if data is None:
        return max(full[:2], key=lambda row: row.words if len(full) > 2 else 0).number
    # Some names are numbers: "id, 2019, 2020, outcome", or the 0, 1, 2 of an unnamed data frame.
    cells = [cell for cell in rows[data.number] if cell]
    counting = len(cells) > 2 and cells == [str(position) for position in range(len(cells))]
    return data.number if counting or data.names + data.over_numbers > data.repeats else 0


def find_first_row(rows: dict[int, list[str]], header: int) -> int:
    """The number of the first row of data: past any row of units, or any titles where there is no header."""
    below = [number for number in rows if number > header]
    if not below:
        return header + 1
    if not header:
        usual = median(sum(map(bool, row)) for row in rows.values())
        return next(n for n in below if 2 * sum(map(bool, rows[n])) > usual or any(map(_is_value, rows[n])))
    cells = [cell for cell in rows[below[0]] if not is_marker(cell) and not _DASHES.fullmatch(cell)]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    if len(below) == 1 or any(map(_is_value, cells)):
        return below[0]
    if not cells and _is_row_of_dashes(rows, below[0]):
        return below[1]
    if (row := next(row for row in _weigh(rows) if row.number == below[0])).names:
        # A second row of headings, such as units or an export's questions, has no value in any column.
        described = row.names > 2 and row.words == len(cells) and not _has_digit(cells[0])
        if not row.values and (2 * units >= len(cells) or described):
            return below[1]
    return below[0]


def is_row_of_names(rows: dict[int, list[str]], number: int) -> bool:
    """Whether row `number` has no value of any column, and has words that stand above values."""
    row = next(row for row in _weigh(rows) if row.number == number)
    return not row.values and 2 * row.names >= row.words > 0


def _is_row_of_dashes(rows: dict[int, list[str]], number: int) -> bool:
    """Whether row `number` is an underline, or dashes that say "no unit". Beside "+", a dash is a result."""
    filled = [cell for cell in rows[number] if cell]
    return all(map(_DASHES.fullmatch, filled)) and not any("+" in row for row in rows.values())


def _weigh(rows: dict[int, list[str]]) -> list[_Row]:
    grid = [[cell.casefold() for cell in row] for row in rows.values()]
    valued = {cell: _is_value(cell) for cell in set().union(*grid) if not is_marker(cell)}
    numeric, repetitive, coded = [], [], []
    for column in zip(*grid[len(grid) // 2 :], strict=True):
        cells = [cell for cell in column if cell in valued]
        numeric.append(0 < len(cells) <= 2 * sum(valued[cell] for cell in cells))
        repetitive.append(0 < 2 * len(set(cells)) <= len(cells))
        coded.append(bool(cells) and all(map(_has_digit, cells)))
    weighed = []
    seen: Counter[tuple[int, str]] = Counter()
    copies: Counter[tuple[str, ...]] = Counter()
    for number, row in reversed(list(zip(rows, grid, strict=True))):
        present = [(position, cell) for position, cell in enumerate(row) if cell in valued]
        words = [entry for entry in present if not valued[entry[1]]]
        # A header that comes again, as in files joined end to end, is not a level that recurs.
        again = copies[tuple(row)] if copies[tuple(row)] == 1 or len(words) == len(present) > 2 else 0
        alone = [entry for entry in words if seen[entry] <= again]
        weighed.append(
            _Row(
                number,
                filled=sum(map(bool, row)),
                values=len(present) - len(alone),
                repeats=len(words) - len(alone),
                names=sum(
                    numeric[at] or repetitive[at] or (coded[at] and not _has_digit(cell))
                    for at, cell in alone
                ),
                over_numbers=sum(numeric[at] for at, _ in alone),
                words=len({cell for _, cell in alone}),
            )
        )
        seen.update(words)
        copies[tuple(row)] += 1
    return weighed[::-1]


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)
