"""Apply the value labels of an SPSS, Stata or SAS file."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from superlearner_core.data.columns.cells import Cells, present_cells
from superlearner_core.data.columns.missing import find_markers, means_no_answer
from superlearner_core.data.columns.numbers import is_number
from superlearner_core.data.columns.ordering import natural_order
from superlearner_core.data.columns.records import ColumnRule, Labels
from superlearner_core.data.columns.sentinel_values import USUAL_CODES
from superlearner_core.data.columns.spelling import level_key, spell

_PLACEHOLDER_CHARACTERS = " .…-–—_*·"


@dataclass(frozen=True)
class Labelled:
    cells: Cells
    """The values that are present, as labels if `codes` is not empty."""
    absent: Counter[str]
    codes: dict[str, str]
    missing_codes: tuple[str, ...]
    order: tuple[str, ...] = ()
    """The labels, and the codes without one, in the order of the codes."""


def apply_labels(raw: pd.Series, rule: ColumnRule, labels: Labels) -> Labelled:
    """Swap codes for labels where most codes have one.

    A scale with only its ends labelled, or an age with 999 = "Refused", stays as numbers.
    """
    cells, absent = present_cells(raw, rule, labels.missing)
    if not labels.values:
        return Labelled(cells, absent, {}, labels.missing)
    labels, is_scale = drop_placeholder_labels(labels)
    no_answer = [code for code, label in labels.values.items() if means_no_answer(label)]
    answers = {text for text in cells.texts if text not in no_answer}
    named_answers = [labels.values[code] for code in answers & labels.values.keys()]
    # A column that must be numeric uses its codes, unless the labels are the real numbers, such as years.
    codes_wanted = rule.type == "numeric" and not all(map(is_number, named_answers))
    if (
        codes_wanted
        or (is_scale and rule.type is None and not rule.order)
        or 2 * len(named_answers) <= len(answers)
    ):
        unwanted = cells.among(no_answer)
        return Labelled(
            cells.without(unwanted), absent + cells.tally(unwanted), {}, (*labels.missing, *no_answer)
        )
    texts = [labels.values.get(text, text) for text in cells.texts]
    named = replace(cells, texts=texts, stored=np.full(len(texts), np.nan))
    refusals = (
        [] if rule.verbatim else [code for code, label in labels.values.items() if is_refusal(code, label)]
    )
    unwanted = (find_markers(texts) | cells.among(refusals)) & ~named.among(rule.order or ())
    unwanted |= named.among(rule.missing)
    order = tuple(labels.values.get(code, code) for code in natural_order(cells.texts))
    gone = (*labels.missing, *sorted(cells.tally(unwanted)))
    return Labelled(named.without(unwanted), absent + named.tally(unwanted), dict(labels.values), gone, order)


def drop_placeholder_labels(labels: Labels) -> tuple[Labels, bool]:
    """`labels` without the "." or blank that fills the unnamed points of a scale, and whether it had any.

    A "." on a code apart from the scale, such as 9, still marks that code as missing.
    """
    points = {code: float(code) for code in labels.values if re.fullmatch(r"-?\d+(\.\d+)?", code)}
    placeholders = [code for code in points if not labels.values[code].strip(_PLACEHOLDER_CHARACTERS)]
    anchors = [
        point
        for code, point in points.items()
        if code not in placeholders and not means_no_answer(labels.values[code])
    ]
    low, high = min(anchors, default=math.inf), max(anchors, default=-math.inf)
    # Where only one end is named, the run of placeholders is the rest of the scale.
    run = [
        code for code in placeholders if len(anchors) == 1 and abs(points[code] - low) <= len(placeholders)
    ]
    unnamed = {code for code in placeholders if low < points[code] < high} | set(run if len(run) > 1 else ())
    values = {code: label for code, label in labels.values.items() if label and code not in unnamed}
    return replace(labels, values=values), bool(unnamed)


def is_refusal(code: str, label: str) -> bool:
    """Whether a survey's code, such as 7 = "Refused", stands for no answer. "Unknown" is often a level."""
    return (
        code in map(spell, USUAL_CODES)
        and means_no_answer(label)
        and not re.search("unknown|not known", level_key(label))
    )
