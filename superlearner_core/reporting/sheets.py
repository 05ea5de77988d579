"""A sheet is a table for people: titled, with human column names, ready to show or to download."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from superlearner_core.evaluation.frames import flatten
from superlearner_core.metrics.estimates import Estimate
from superlearner_core.reporting.numbers import Format, significant, written

# A column's heading, alone or with the way its numbers are written.
Heading = str | tuple[str, Format]
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True, eq=False)
class Sheet:
    title: str
    # Cells are text, numbers or estimates, unrounded.
    frame: pd.DataFrame
    formats: Mapping[str, Format] = field(default_factory=dict)
    note: str = ""
    # What a download calls the two ends of an estimate.
    limits: tuple[str, str] = ("lower 95% limit", "upper 95% limit")

    @classmethod
    def of(cls, title: str, frame: pd.DataFrame, headings: Mapping[str, Heading], note: str = "") -> Sheet:
        """Those of the named columns that `frame` has, in the order of `headings`."""
        pairs = {
            name: (heading, significant) if isinstance(heading, str) else heading
            for name, heading in headings.items()
            if name in frame
        }
        renamed = frame[list(pairs)].set_axis([heading for heading, _ in pairs.values()], axis=1)
        return cls(title, renamed.reset_index(drop=True), dict(pairs.values()), note)

    def shown(self) -> pd.DataFrame:
        columns = {
            name: [written(cell, self.formats.get(str(name), significant)) for cell in cells.tolist()]
            for name, cells in self.frame.items()
        }
        return pd.DataFrame(columns)

    def plain(self) -> pd.DataFrame:
        """Unrounded, with an interval's limits in columns of their own."""
        return flatten(self.frame, f", {self.limits[0]}", f", {self.limits[1]}")

    @property
    def footnote(self) -> str:
        """The note, then the reason for whatever is undefined."""
        reasons = (cell.reason for cell in self.frame.to_numpy().ravel() if isinstance(cell, Estimate))
        return " ".join(filter(None, dict.fromkeys([self.note, *reasons])))


def csv_text(frame: pd.DataFrame) -> str:
    """CSV in which text that begins like a formula gets an apostrophe, so a spreadsheet will not run it."""
    safe = frame.set_axis([_as_text(name) for name in frame.columns], axis=1)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_as_text))
    return str(safe.to_csv(index=False, lineterminator="\n"))


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """For a download. The byte-order mark makes Excel read accents rightly."""
    return csv_text(frame).encode("utf-8-sig")


def file_stem(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")[:80]


def _as_text(cell: object) -> object:
    if not (isinstance(cell, str) and cell.lstrip(" ").startswith(_STARTS_A_FORMULA)):
        return cell
    try:
        float(cell)
    except ValueError:
        return f"'{cell}"
    return cell
