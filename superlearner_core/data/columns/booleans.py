"""Yes and no in their several spellings, and checkbox columns, in which a blank means no."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from superlearner_core.data.columns.cells import Cells
from superlearner_core.data.columns.missing import means_no_answer
from superlearner_core.data.columns.records import ColumnRule
from superlearner_core.data.columns.sentinel_values import USUAL_CODES
from superlearner_core.data.columns.spelling import level_key, listed, spell

# Each pair is (no, yes).
_PAIRS = (
    ("0", "1"),
    ("No", "Yes"),
    ("False", "True"),
    ("N", "Y"),
    ("F", "T"),
    ("Unchecked", "Checked"),
    ("Nein", "Ja"),
    ("Non", "Oui"),
    ("No", "Sí"),
    ("No", "Si"),
    ("No", "Sì"),
    ("Não", "Sim"),
    ("Nee", "Ja"),
    ("Falsch", "Wahr"),
    ("Faux", "Vrai"),
    ("Falso", "Verdadero"),
)
# A blank beside "positive" may mean untested, so these never make a checkbox.
_RESULT_PAIRS = (("Negative", "Positive"), ("Neg", "Pos"), ("Absent", "Present"))
_PAIR_BY_KEY = {level_key(text): pair for pair in reversed(_PAIRS + _RESULT_PAIRS) for text in pair}
# Beside 0 and 1, "x" is as likely to mean "cannot be assessed", so these count only in a checkbox column.
_CHECK_MARKS = frozenset("x✓✔☑☒√")
_CHECKED_KEYS = _CHECK_MARKS | {level_key(yes) for _, yes in _PAIRS}
_SENTINEL_KEYS = frozenset(map(spell, USUAL_CODES))
_MAX_SPELLINGS = 40
_MIN_BOOLEAN_SHARE = 0.8
_MIN_BLANK_SHARE_BESIDE_ONES = 0.2


def parse_boolean(text: str) -> bool | None:
    """True for "yes", "1" or "TRUE", False for their opposites, and None for any other `text`."""
    key = level_key(text)
    return key == level_key(_PAIR_BY_KEY[key][1]) if key in _PAIR_BY_KEY else None


def map_boolean_synonyms(levels: Iterable[str], is_checkbox: bool = False) -> dict[str, str]:
    """The level for the key of each spelling of yes and no. Empty if `levels` has a number such as 2."""
    answers = {level: parse_boolean(level) for level in levels}
    found = {answer: level for level, answer in answers.items() if answer is not None}
    others = [level for level, answer in answers.items() if answer is None]
    if len(found) + len(others) < len(answers) or not all(map(_is_compatible_word, others)):
        return {}
    synonyms = {key: found[answer] for key in _PAIR_BY_KEY if (answer := parse_boolean(key)) in found}
    return synonyms | (dict.fromkeys(_CHECK_MARKS, found[True]) if is_checkbox and True in found else {})


def find_unchecked_text(cells: Cells, blank_count: int) -> str:
    """The text for a blank if `cells` holds only check marks, such as TRUE or x; otherwise ""."""
    if not blank_count or not 0 < len(cells.texts) <= _MAX_SPELLINGS:
        return ""
    keys = set(map(level_key, cells.texts))
    # A constant 1 with a few values missing is more often a visit or a version number.
    is_constant = keys == {"1"} and blank_count < _MIN_BLANK_SHARE_BESIDE_ONES * len(cells.positions)
    # x beside y, or beside 1, is one of two levels.
    has_two_levels = "x" in keys and not keys.isdisjoint("yt1")
    if is_constant or has_two_levels or not keys <= _CHECKED_KEYS:
        return ""
    return _choose_pair(cells)[0]


def merge_booleans(cells: Cells, rule: ColumnRule, is_checkbox: bool = False) -> tuple[Cells, list[str]]:
    """`cells` with one spelling for yes and one for no, and a note on those that were replaced."""
    if len(cells.texts) > _MAX_SPELLINGS:
        return cells, []
    keys = list(map(level_key, cells.texts))
    answers = [True if is_checkbox and key in _CHECK_MARKS else parse_boolean(key) for key in keys]
    if rule.yes_code:
        codes = {"1": rule.yes_code == "1", "2": rule.yes_code == "2"}
        answers = [codes.get(key, answer) for key, answer in zip(keys, answers, strict=True)]
    spellings = {(key, answer) for key, answer in zip(keys, answers, strict=True) if answer is not None}
    is_mixed = len(spellings) > len({answer for _, answer in spellings})
    if not (is_mixed or is_checkbox or rule.yes_code) or not _is_boolean_column(cells, answers):
        return cells, []
    pair = _PAIRS[0] if rule.type == "numeric" else _choose_pair(cells, rule)
    texts, replaced = list(cells.texts), (Counter[str](), Counter[str]())
    for index, answer in enumerate(answers):
        if answer is not None and keys[index] != level_key(pair[answer]):
            replaced[answer][texts[index]] += int(cells.counts[index])
            texts[index] = pair[answer]
    notes = [f'Read as "{level}": {listed(old)}.' for level, old in zip(pair, replaced, strict=True) if old]
    return replace(cells, texts=texts, stored=np.full(len(texts), np.nan)), notes


def has_ambiguous_coding(cells: Cells) -> bool:
    """Whether the codes 1 and 2 stand beside yes or no, so that either code could be the yes."""
    if len(cells.texts) > _MAX_SPELLINGS:
        return False
    keys = set(map(level_key, cells.texts))
    words = keys - {"0", "1", "2"}
    answers = {word for word in words if parse_boolean(word) is not None}
    return "2" in keys and bool(answers) and all(map(_is_compatible_word, words - answers))


def _is_compatible_word(text: str) -> bool:
    """Whether `text` leaves the meaning of 0, 1, N and Y beside it unchanged."""
    key = level_key(text)
    return key in _SENTINEL_KEYS or (len(key) > 1 and not any(map(str.isdigit, key)))


def _is_boolean_column(cells: Cells, answers: list[bool | None]) -> bool:
    others = cells.tally(np.array([answer is None for answer in answers], dtype=bool))
    other_count = sum(
        count
        for text, count in others.items()
        if not (means_no_answer(text) or level_key(text) in _SENTINEL_KEYS)
    )
    is_mostly_boolean = other_count <= (1 - _MIN_BOOLEAN_SHARE) * cells.counts.sum()
    return bool(is_mostly_boolean) and all(map(_is_compatible_word, others))


def _choose_pair(cells: Cells, rule: ColumnRule | None = None) -> tuple[str, str]:
    """The spelling in `rule.order`, or else the most frequent one. With `rule.yes_code`, never a number."""
    pair_counts: Counter[tuple[str, str]] = Counter()
    for text, count in zip(cells.texts, cells.counts.tolist(), strict=True):
        if pair := _PAIR_BY_KEY.get(level_key(text)):
            pair_counts[pair] += count
    if rule and rule.yes_code:
        del pair_counts[_PAIRS[0]]
    ordered = (_PAIR_BY_KEY.get(level_key(level)) for level in (rule and rule.order) or ())
    most_frequent = min(pair_counts, key=lambda pair: (-pair_counts[pair], pair), default=_PAIRS[1])
    return next(filter(None, ordered), most_frequent)
