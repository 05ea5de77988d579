"""How a cell or a column name is spelt, and which spellings are the same."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np

from superlearner_core.errors import quoted

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]")
# In AA, Aa and aa the case is the meaning. II is a stage.
_GENOTYPE = re.compile(r"([a-hj-z])\1")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.ASCII)


def level_key(value: object) -> str:
    """The form under which different spellings are one level.

    >>> {level_key(" Yes"), level_key("YES.")}, {level_key(1), level_key(1.0), level_key("1.0")}
    ({'yes'}, {'1'})
    """
    text = unicodedata.normalize("NFKC", spell(value)).replace("−", "-")
    key = text.casefold()
    if _GENOTYPE.fullmatch(key):
        return text
    if key.isascii() and key.isdigit():  # Not through a float, which would round a long code.
        return key.lstrip("0") or "0"
    if _NUMBER.fullmatch(key):
        return spell(float(key))
    return key.rstrip(". ") or key


def spell(value: object) -> str:
    """A value as text, without stray spaces. A whole number has no ".0" and a day has no midnight."""
    if isinstance(value, str):
        if not (value.isascii() and value.isprintable()):
            value = unicodedata.normalize("NFC", _INVISIBLE.sub("", value))
        return " ".join(value.split())
    if isinstance(value, float | np.floating):
        # Spreadsheets save 15 digits, so more would make a level depend on the kind of file.
        return str(int(value)) if float(value).is_integer() else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")
    return spell(str(value))


def column_names(headings: Iterable[object]) -> list[str]:
    """Distinct names, as pandas would give: "Unnamed: 0" for an empty one, "AGE.1" for the second "AGE"."""
    wanted = [spell(heading) or f"Unnamed: {position}" for position, heading in enumerate(headings)]
    taken, repeats = set(wanted), dict[str, int]()
    names = []
    for heading in wanted:
        name = heading
        if heading in repeats:
            while name in taken:
                repeats[heading] += 1
                name = f"{heading}.{repeats[heading]}"
            taken.add(name)
        repeats.setdefault(heading, 0)
        names.append(name)
    return names


def name_words(name: str) -> list[str]:
    """The words of a column name in lower case: "PatientID_2" has "patient", "id" and "2"."""
    return re.findall(r"[^\W\d_]+|\d+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def counted(count: int, noun: str) -> str:
    """ "1 cell", "1,200 cells"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(counts: Mapping[str, int]) -> str:
    """Cells for a note, the commonest first: `3 cells ("a" and "b")`."""
    texts = sorted(counts, key=lambda text: (-counts[text], text))
    return f"{counted(sum(counts.values()), 'cell')} ({quoted(map(shortened, texts))})"


def shortened(text: str, most: int = 40) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
