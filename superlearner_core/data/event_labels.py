"""What the values of an outcome column mean: the event, its absence, censoring, or nothing known."""

import re
from collections.abc import Collection

import pandas as pd

from superlearner_core.data.columns.spelling import level_key, name_words, spell

_POSITIVE = re.compile(
    r"\b(yes|true|pos(itive)?|presen(t|ce)|checked|cases?|events?|patients?|dead|died|deaths?|deceased|expired"
    r"|fatal|malignant|abnormal|ill|sick|diseased?|relapsed?|recurr?(ed|ence)|progress(ed|ion)|fail(ed|ure)"
    r"|poor|bad|unfavou?rable|adverse|high|oui|ja|s[ií]|sim|tak|d[ée]c[ée]d[ée]e?|verstorben|fallecid[oa]|[óo]bito)\b"
    r"|^[yt]$"
)
_NEGATIVE = re.compile(
    r"\b(false|neg(ative)?|absen(t|ce)|unchecked|controls?|hc|healthy|normal|benign|alive|living|lived"
    r"|surviv(ed|ors?|al)|censor(ed)?|none|good|favou?rable|nein|nee|nie|n[ãa]o|vivante?|viv[oa]|lebend)\b"
    r"|^(n|no|non)$"
)
_NEGATION = re.compile(r"\b(no|not|non|never|without|w o)\b|\bfree\b")
_NEGATING_PREFIX = re.compile(r"no|not|non|without|un|in|a")
_CENSORED = re.compile(
    r"\b(censor(ed|ing)?|cens|alive|living|surviv(ed|or|ing)|ltfu|withdr(ew|awn|awal)|drop(ped)? ?out"
    r"|moved|ongoing|ned|end of (study|follow ?up)|study end(ed)?|event free|disease free|no event|still)\b"
    r"|\bemigrated\b|^lost\b(?! graft)|\blos[st] to follow|^(no|none|false)$"
)
# A patient who is discharged alive can no longer die in hospital, so that may well be a competing event.
_NOT_PLAINLY_CENSORED = re.compile(r"\b(discharged?|died|dead|death|deceased|not censored|not alive)\b")
_UNKNOWN = re.compile(
    r"(status |outcome )?(unknown|unk|unkn|not known)( status| outcome)?|don t know|dont know|do not know|dk"
    r"|refused|no answer|not (stated|evaluable|assessable|determined|sure)|unsure|pending|indeterminate"
    r"|inconclusive|unbekannt|inconnue?|desconocid[oa]|ignorado|onbekend"
)
_LOST = re.compile(r"ltfu|lost|los[st] to (follow ?up|fu)")
# In a column of these names, 1 or yes says that there was no event.
_CENSORING_NAME = re.compile(r"\b(cnsr|censored)\b")
_EVENT_FREE_NAME = re.compile(r"\b(alive|living|survived|survivor|no event)\b|\bfree$")
# Published tables use 1 both for the event and for its absence under these names.
_AMBIGUOUS_NAME = re.compile(r"\b(cens|censor|censoring)\b")
_TRUTH = {
    "1": True,
    "yes": True,
    "y": True,
    "true": True,
    "0": False,
    "no": False,
    "n": False,
    "false": False,
}


def list_values(cells: pd.Series) -> list[str]:
    """The distinct values of `cells` in order, as text."""
    return [spell(value) for value in cells.dropna().drop_duplicates().sort_values()]


def infer_event(name: str, cells: pd.Series, timed: bool) -> str | None:
    """The value of column `name` that plainly is the event, or None if the user must say.

    `timed` says that there is a follow-up time, with which the other values are censored or compete.
    """
    values = list_values(cells)
    keys = [level_key(value) for value in values]
    if is_censoring_flag(name, values) or (timed and _matches(_EVENT_FREE_NAME, name) and _is_flag(values)):
        return next(
            (value for value, key in zip(values, keys, strict=True) if _TRUTH.get(key) is False), None
        )
    if timed and _matches(_AMBIGUOUS_NAME, name) and _is_flag(values):
        return None
    if len(values) == 2 and (event := _compare_labels(*values)):
        return event
    if timed:
        # As in R's survival package, 1 is censored and 2 the event, however common each is.
        if keys == ["1", "2"]:
            return values[1]
        uncensored = [value for value in values if not is_censored_label(value)]
        return uncensored[0] if len(uncensored) == 1 else None
    # With no follow-up time the fit is the same for either value, and every table names the event.
    return _get_rarest_value(cells) if len(values) == 2 else None


def infer_unmarked_event(name: str, cells: pd.Series, timed: bool, marked: Collection[str]) -> str | None:
    """`infer_event` among the values that the user has not `marked` as competing or censored."""
    if not marked:
        return infer_event(name, cells, timed)
    keys = set(map(level_key, marked))
    values = [value for value in list_values(cells) if level_key(value) not in keys]
    values = values if len(values) == 1 else [value for value in values if not is_censored_label(value)]
    return values[0] if len(values) == 1 else None


def _get_rarest_value(cells: pd.Series) -> str:
    """Of equally rare values, the last in order."""
    counts = cells.value_counts(sort=False).sort_index(ascending=False)
    return spell(counts[counts > 0].idxmin())


def is_censoring_flag(name: str, values: list[str]) -> bool:
    """Whether the column says who was censored. In CDISC's CNSR, each number above 0 is a reason."""
    return _matches(_CENSORING_NAME, name) and all(
        level_key(value) in _TRUTH or level_key(value).isdigit() for value in values
    )


def is_censored_label(value: str) -> bool:
    words = _join_words(value)
    return level_key(value) == "0" or bool(
        _CENSORED.search(words) and not _NOT_PLAINLY_CENSORED.search(words)
    )


def is_event_label(value: str) -> bool:
    """Whether a value names something that happened, such as "death"."""
    return _score_label(value) > 0 and level_key(value) not in _TRUTH


def find_unknown_values(values: list[str], timed: bool) -> list[str]:
    """The values that mean an unknown outcome. With a follow-up time, a lost patient is censored instead."""
    unknown = [value for value in values if _UNKNOWN.fullmatch(_join_words(value))]
    lost = [value for value in values if not timed and _LOST.fullmatch(_join_words(value))]
    # Beside one other value, being lost is itself the outcome.
    return unknown + lost * (len(values) - len(unknown) - len(lost) >= 2)


def _compare_labels(first: str, second: str) -> str | None:
    """Of two values, the one that is the event by their words or, failing that, by their codes 0 and 1."""
    scores = [_score_label(first), _score_label(second)]
    for index, (value, other) in enumerate([(first, second), (second, first)]):
        stem, whole = _join_words(other).replace(" ", ""), _join_words(value).replace(" ", "")
        # As in "notckd" beside "ckd", or "nonsurvivor" beside "survivor".
        if stem and whole.endswith(stem) and _NEGATING_PREFIX.fullmatch(whole.removesuffix(stem)):
            return value if scores[1 - index] < 0 else other
    if scores[0] != scores[1]:
        return first if scores[0] > scores[1] else second
    codes = [re.match(r"[01](?![\d.,])|", value)[0] for value in (first, second)]  # type: ignore[index]
    if "0" in codes and codes[0] != codes[1]:
        return second if codes[0] == "0" else first
    return None


def _score_label(value: str) -> int:
    """1 for words that name an event, -1 for words that name its absence, and 0 for any others."""
    words = _join_words(value)
    if re.match(r"(yes|no)\b", words):
        return 1 if words.startswith("yes") else -1
    rest = _NEGATION.sub("", words).strip()
    if rest and rest != words:
        return 1 if _NEGATIVE.search(rest) and not _POSITIVE.search(rest) else -1
    return -1 if _NEGATIVE.search(words) else 1 if _POSITIVE.search(words) else 0


def _is_flag(values: list[str]) -> bool:
    return all(level_key(value) in _TRUTH for value in values)


def _matches(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.search(_join_words(name)))


def _join_words(text: str) -> str:
    """The words of a label without its code: "0:DiseaseFree" gives "disease free"."""
    return " ".join(word for word in name_words(text) if not word.isdigit())
