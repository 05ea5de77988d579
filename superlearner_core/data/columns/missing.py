"""The ways in which people write that a value is missing."""

import re
from collections.abc import Sequence

import numpy as np

from superlearner_core.arrays import Bools
from superlearner_core.data.columns.spelling import level_key

_DASHES = {"-", "--", "---", "–", "—"}
_NOT = ("applicable", "assessed", "available", "collected", "documented", "done", "evaluated", "measured")
_NEGATIONS = {f"not {word}" for word in (*_NOT, "recorded", "reported", "tested")}
_MARKERS = {
    *("", "na", "n/a", "n.a", "n.a.", "<na>", "nan", "nat", "null", "\\n", "missing", "no data", "(blank)"),
    *("?", "??", "???", ".", "..", "...", "…", "//"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#n/d"),
    *_DASHES,
    *_NEGATIONS,
}
_NO_ANSWER = re.compile(r"unknown|refused|declined|missing|(don.?t|do not) know|not known|no answer")
# Castor EDC exports these in place of an option, a text or a date.
_CASTOR_MARKER = re.compile(
    r"##_?user_missing_9[5-9]_?##"
    r"|missing \((measurement failed|not applicable|not asked|asked but unknown|not done)\)"
    r"|(\d\d?[-/.]\d\d?[-/.]299[5-9]|299[5-9][-/.]\d\d?[-/.]\d\d?)([ t;]\d\d:\d\d(:\d\d)?)?"
)


def is_marker(text: str) -> bool:
    """Whether a cell says that it has no value. "None" and "Unknown" do not: they are often levels."""
    lower = text.lower()
    return lower in _MARKERS or lower.startswith("not recorded ") or bool(_CASTOR_MARKER.fullmatch(lower))


def find_markers(texts: Sequence[str]) -> Bools:
    """Which of a column's values mean missing. "-" beside "+", or "not done" beside "done", does not."""
    found = np.array([is_marker(text) for text in texts], dtype=bool)
    if found.any():
        present = {text.lower() for text in texts}
        for index in np.flatnonzero(found).tolist():
            lower = texts[index].lower()
            if lower in _DASHES:
                found[index] = present.isdisjoint({"+", "++", "+++"})
            elif lower in _NEGATIONS:
                found[index] = lower.removeprefix("not ") not in present
    return found


def means_no_answer(label: str) -> bool:
    """Whether a value label marks its code as no measurement, as in 999 = "Refused"."""
    return is_marker(label) or bool(_NO_ANSWER.search(level_key(label)))
