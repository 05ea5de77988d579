"""Predictors that give the outcome away: by their values, by being missing, or by their names."""

import math
import re
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from superlearner_core.arrays import Bools
from superlearner_core.data.checks.findings import Finding, leave_out, stop
from superlearner_core.data.checks.strength import (
    Strength,
    blocks,
    missingness_strengths,
    scored_rows,
    value_strengths,
)
from superlearner_core.data.columns.spelling import name_words
from superlearner_core.data.task import Task

PERFECT, NEARLY_PERFECT, VERY_STRONG, STRONG = 0.9999, 0.99, 0.95, 0.80
MISSINGNESS_STOP, MISSINGNESS_WARNING = 0.90, 0.75
# Rows in all for any stop, and on the smaller side for a stop short of perfect.
ENOUGH_ROWS = 20
_MANY_STRONG = 5
_KEEP = "It is known at the time of prediction"
_ASK = "Leave it out unless it is known at the time of prediction."
_LATER = re.compile(
    r"\b(follow ?up|followed|fu|(fu|surv|os|pfs|dfs|r|d) ?time|survival|censor(ed|ing)?|outcome|afterwards"
    r"|discharged?|death|died|dead|deceased|length of stay|los|last (contact|seen)|post ?op(erative)?"
    r"|(time|days|weeks|months|years) (to|until) (event|relapse|recurrence|progression|failure))\b|^time$"
)
_EARLIER = re.compile(r"\b(family|history|prior|previous|baseline|father|mother|predicted)\b")


def leaks(task: Task) -> Iterator[Finding]:
    """At most one finding for each predictor, the strongest predictors first."""
    values, gaps = _strengths(task)
    # A twentieth of all tables of pure noise would have one column this far from chance.
    beyond_chance = NormalDist().inv_cdf(1 - 0.025 / len(values))
    stands_alone = sum(value.hardest >= VERY_STRONG for value in values) <= 2
    easy = sum(value.score >= STRONG for value in values) > _MANY_STRONG
    names = task.names
    for position in np.argsort([-value.score for value in values], kind="stable"):
        name, value, gap = names[position], values[position], gaps[position]
        near = stands_alone and value.hardest >= NEARLY_PERFECT and value.rarer >= ENOUGH_ROWS
        if (value.hardest >= PERFECT or near) and _not_luck(value, len(names)) and 2 * value.rows >= gap.rows:
            message = f'"{name}" gives the outcome away on its own ({_figure(task, value.hardest)}). {_ASK}'
            yield stop(task, "leak", name, message, leave_out(task, name), _KEEP)
        elif gap.score >= MISSINGNESS_STOP and _not_luck(gap, len(names)) and gap.z >= beyond_chance + 2:
            message = f'Whether "{name}" is missing gives the outcome away (AUC {gap.score:.2f}). {_ASK}'
            yield stop(task, "missingness_leak", name, message, leave_out(task, name), _KEEP)
        elif gap.score >= MISSINGNESS_WARNING and gap.z >= beyond_chance:
            message = f'Whether "{name}" is missing says much about the outcome (AUC {gap.score:.2f}). {_ASK}'
            yield Finding("missingness_leak", "warn", name, message, leave_out(task, name))
        elif value.hardest >= PERFECT or (value.score >= STRONG and value.z >= beyond_chance):
            aim = "tells one class from the rest" if task.data.classes > 2 else "predicts the outcome"
            among = f", in the {value.rows:,} rows with a value" if 2 * value.rows < gap.rows else ""
            message = (
                f'"{name}" {aim} unusually well on its own ({_figure(task, value.score)}{among}). {_ASK}'
            )
            ordinary = easy and value.score < NEARLY_PERFECT and not _named_for_later(name)
            yield Finding("leak", "note" if ordinary else "warn", name, message, leave_out(task, name))
        elif gap.z >= beyond_chance + 2 and (only := _recorded_only_in(task, int(position))):
            message = f'"{name}" has a value only where the outcome is "{only}". {_ASK}'
            yield Finding("missingness_leak", "warn", name, message, leave_out(task, name))
        elif _named_for_later(name):
            message = f'The name "{name}" suggests something recorded during follow-up. {_ASK}'
            yield Finding("follow_up_name", "warn", name, message, leave_out(task, name))


def _strengths(task: Task) -> tuple[list[Strength], list[Strength]]:
    data = task.data
    rows = scored_rows(data.y, data.classes, data.known)
    y, patients = data.y[rows], data.patients[rows]
    values, gaps = [], []
    for block in blocks(len(rows), len(data.levels)):
        x, levels = data.x[rows, block], data.levels[block]
        found = value_strengths(x, levels, y, data.classes, patients)
        if data.follow_up:
            # A copy of the status column is a leak, though events after the horizon blur it.
            ever = value_strengths(x, levels, data.follow_up.event[rows].astype(float), 2, patients)
            found = [copy if copy.score >= PERFECT else own for own, copy in zip(found, ever, strict=True)]
        values += found
        gaps += missingness_strengths(x, y, data.classes)
    return values, gaps


def _not_luck(strength: Strength, predictors: int) -> bool:
    """Whether fewer than one in 1,000 such tables of noise would hold a perfect predictor."""
    rows, rarer = strength.rows, strength.rarer
    arrangements = math.lgamma(rows + 1) - math.lgamma(rarer + 1) - math.lgamma(rows - rarer + 1)
    return rows >= ENOUGH_ROWS and arrangements >= math.log(2000 * predictors)


def _recorded_only_in(task: Task, position: int) -> str | None:
    """The one class in which a predictor has values, as a cause of death has only among the dead."""
    data = task.data
    recorded: Bools = data.known & ~np.isnan(data.x[:, position])
    seen = np.unique(data.y[recorded])
    return task.outcome.classes[int(seen[0])] if data.classes and len(seen) == 1 else None


def _named_for_later(name: str) -> bool:
    words = " ".join(name_words(name))
    return bool(_LATER.search(words)) and not _EARLIER.search(words)


def _figure(task: Task, score: float) -> str:
    measure = "AUC" if task.data.classes else "rank correlation"
    return f"{measure} {score:.{3 if score >= VERY_STRONG else 2}f}"
