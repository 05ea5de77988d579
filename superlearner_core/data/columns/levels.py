"""The levels of a category: one for each group of spellings, in an order that no file format changes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from superlearner_core.arrays import Ints
from superlearner_core.data.columns.booleans import map_boolean_synonyms
from superlearner_core.data.columns.cells import Cells
from superlearner_core.data.columns.infer import LONGEST_EXACT
from superlearner_core.data.columns.numbers import Numbers
from superlearner_core.data.columns.ordering import evident_order, natural_order
from superlearner_core.data.columns.records import Column, Subtype
from superlearner_core.data.columns.spelling import level_key, spell
from superlearner_core.errors import InputError, quoted

_TRUTH = {"true": "True", "false": "False"}


def level_texts(cells: Cells, numbers: Numbers) -> list[str]:
    """Each value as a level. A column of plain numbers is spelt the same whether it had 1.0, 1,0 or 1."""
    plain = not (np.isnan(numbers.values).any() or numbers.limits.any() or numbers.unit or numbers.undecided)
    if plain and (np.abs(numbers.values) < LONGEST_EXACT).all():
        return [spell(number) for number in numbers.values]
    return [_TRUTH.get(text.lower(), text) for text in cells.texts]


def merge_spellings(
    texts: list[str], counts: Ints, key: Callable[[str], str] = level_key
) -> tuple[list[str], list[str]]:
    """Each text replaced by the commonest spelling of its level, and a note on those that were replaced."""
    keys = [key(text) for text in texts]
    if len(set(keys)) == len(keys):
        return texts, []
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for level, text, count in zip(keys, texts, counts.tolist(), strict=True):
        spellings[level][text] += count
    chosen = {level: min((-n, text) for text, n in tally.items())[1] for level, tally in spellings.items()}
    changes = sorted(
        {(text, chosen[level]) for level, text in zip(keys, texts, strict=True) if text != chosen[level]}
    )
    shown = ", ".join(f'"{old}" as "{new}"' for old, new in changes[:8])
    more = f" and {len(changes) - 8} more" if len(changes) > 8 else ""
    return [chosen[level] for level in keys], [f"Spellings were merged: {shown}{more}."] if changes else []


def match_level(column: Column, text: str) -> str | None:
    """The level of `column` that `text` spells, if any. "yes" spells the level "1"."""
    return map_level_keys(column).get(get_key_function(column.subtype)(text))


def map_level_keys(column: Column) -> dict[str, str]:
    """The level for each key of `get_key_function`, with the other spellings of yes and no."""
    levels, key = column.levels, get_key_function(column.subtype)
    synonyms = map_boolean_synonyms(levels, column.subtype == "checkbox")
    if column.codes:  # Under value labels, 1 may stand for "No".
        synonyms = {synonym: level for synonym, level in synonyms.items() if not synonym.isdigit()}
    if column.rule.yes_code:
        answers = {"1": "no", "2": "no"} | {column.rule.yes_code: "yes"}
        synonyms |= {code: synonyms[answer] for code, answer in answers.items() if answer in synonyms}
    return synonyms | {key(level): level for level in levels}


def get_key_function(subtype: Subtype | None) -> Callable[[str], str]:
    """The function under which two spellings are one level. In a code every digit counts."""
    return (lambda text: spell(text).casefold()) if subtype == "code" else level_key


def arrange_levels(
    name: str, levels: Sequence[str], wanted: Sequence[str] | None, given: Sequence[str], ordinal: bool
) -> tuple[list[str], bool]:
    """The levels in order, and whether that order means anything.

    The user's order (`wanted`) comes first, then an `ordinal` one `given` by the source, then an evident one.
    """
    if wanted:
        keys = set(map(level_key, wanted))
        if left_out := [level for level in natural_order(levels) if level_key(level) not in keys]:
            raise InputError(
                f'The order for "{name}" leaves out {quoted(left_out)}. '
                "Give every level a place, or mark those values as missing."
            )
        return _following(levels, wanted), True
    if ordinal:
        return _following(levels, given), wanted is None
    if len(levels) > 1 and (evident := evident_order(levels)):
        return evident, wanted is None and len(levels) > 2
    return _following(levels, given), False


def _following(levels: Sequence[str], order: Sequence[str]) -> list[str]:
    places = {level_key(level): place for place, level in reversed(list(enumerate(order)))}
    return sorted(natural_order(levels), key=lambda level: places.get(level_key(level), len(order)))
