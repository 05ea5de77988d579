"""Replaces a model's rare levels with placeholders, without changing what it predicts for them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from superlearner_core.arrays import Bools, Ints
from superlearner_core.data.rare_levels import create_placeholders
from superlearner_core.data.table import Column, level_key
from superlearner_core.ensemble.model import Experience, PortableModel
from superlearner_core.learners.encoding import LEVEL, Encoding


def add_placeholders(portable: PortableModel, rare: Mapping[int, Bools]) -> PortableModel:
    """Give each unordered category with rare levels a placeholder, which new values then match.

    `rare` marks the rare levels of predictors, by the predictor's index.
    """
    for source, is_rare in rare.items():
        column = portable.predictors[source]
        if _has_indicator_columns(column):
            levels = tuple(dict.fromkeys([*column.levels, *create_placeholders(1)]))
            column = column.model_copy(update={"levels": levels})
            portable = _recode_predictor(portable, source, column, np.arange(len(is_rare)), is_rare)
    return portable


def remove_rare_names(portable: PortableModel, rare: Mapping[int, Bools]) -> PortableModel:
    """A result of `add_placeholders`, without the names and value-label codes of rare levels."""
    for source, is_rare in rare.items():
        column = portable.predictors[source]
        levels = np.array(column.levels[: len(is_rare)], object)
        if _has_indicator_columns(column):
            new_codes = np.where(is_rare, (~is_rare).sum(), np.cumsum(~is_rare) - 1)
            levels = np.array([*levels[~is_rare], *create_placeholders(1)])
        else:
            # The learners use the code as a number, so each level keeps its own.
            new_codes, levels[is_rare] = np.arange(len(levels)), create_placeholders(int(is_rare.sum()))
        column = column.model_copy(update={"levels": tuple(levels.tolist())})
        portable = _recode_predictor(portable, source, column, new_codes, is_rare)
    predictors = tuple(map(_keep_references_to_levels, portable.predictors))
    return replace(portable, model=replace(portable.model, predictors=predictors))


def _has_indicator_columns(column: Column) -> bool:
    return len(column.levels) > 2 and not column.ordered


def _keep_references_to_levels(column: Column) -> Column:
    """Value labels and a user's order may also list levels that no patient holds."""
    keys, rule = set(map(level_key, column.levels)), column.rule
    if rule.order:
        order = tuple(level for level in rule.order if level_key(level) in keys)
        rule = rule.model_copy(update={"order": order})
    codes = {code: label for code, label in column.codes.items() if level_key(label) in keys}
    return column.model_copy(update={"codes": codes, "rule": rule})


def _recode_predictor(
    portable: PortableModel, source: int, column: Column, new_codes: Ints, is_rare: Bools
) -> PortableModel:
    """`new_codes` has the code in `column` of each original level."""
    model = portable.model
    learners = {
        name: replace(
            learner, encoding=_recode_encoding(learner.encoding, source, column, new_codes, is_rare)
        )
        for name, learner in model.learners.items()
    }
    predictors = (*model.predictors[:source], column, *model.predictors[source + 1 :])
    return replace(
        portable,
        model=replace(model, predictors=predictors, learners=learners),
        experience=_recode_experience(portable.experience, source, new_codes),
    )


def _recode_encoding(
    encoding: Encoding, source: int, column: Column, new_codes: Ints, is_rare: Bools
) -> Encoding:
    placeholder, value = len(column.levels) - 1, encoding.value.copy()
    indicators = (encoding.source == source) & (encoding.role == LEVEL)
    value[indicators] = new_codes[value[indicators].astype(int)]
    # A run from a format-1 project may have a column for one rare level. No code matches -1.
    value[indicators & (value == placeholder)] = -1
    pooled = encoding.pooled_levels(source)
    pooled = pooled[pooled < len(new_codes)]
    codes = np.unique([*new_codes[pooled], *[placeholder] * bool(is_rare[pooled].any())]).astype(int)
    others = encoding.pooled[encoding.pooled[:, 0] != source]
    pairs = np.vstack([others, np.column_stack([np.full(len(codes), source), codes])])
    return replace(encoding, value=value, pooled=pairs)


def _recode_experience(experience: Experience, source: int, new_codes: Ints) -> Experience:
    summaries = np.array([experience.lowest, experience.highest, experience.typical])
    if not np.isnan(summaries[:, source]).any():
        summaries[:, source] = new_codes[summaries[:, source].astype(int)]
        summaries[:2, source].sort()
    # An absent level is rare, so it remains absent only if it has kept a code of its own.
    is_merged = (new_codes != np.arange(len(new_codes))).any() or len(set(new_codes)) < len(new_codes)
    absent = experience.absent[experience.absent[:, 0] != source] if is_merged else experience.absent
    lowest, highest, typical = summaries
    return Experience(experience.rows, lowest, highest, typical, absent)
