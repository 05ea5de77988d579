"""Read new patients' percentages on the scale of a model that was trained on fractions."""

from collections.abc import Sequence

import pandas as pd

from superlearner_core.arrays import Floats
from superlearner_core.data.columns.conform import match_names
from superlearner_core.data.table import Column, Mismatch, Table, conform


def conform_to_training_scale(
    table: Table, predictors: Sequence[Column], training_maxima: Floats
) -> tuple[pd.DataFrame, list[Mismatch]]:
    """Call `conform`, but read "25%" as 0.25 for a predictor whose training values were fractions."""
    frame, mismatches = conform(table, predictors)
    names = match_names([column.name for column in predictors], table.columns)
    for column, name, maximum in zip(predictors, names, training_maxima, strict=True):
        # Fractions such as FEV1 over its predicted value can exceed 1.
        if column.type != "numeric" or column.unit or not maximum <= 2:
            continue
        is_percentage = table.raw[name].astype("str").str.strip().str.endswith("%", na=False)
        # Percentages as small as the training values, such as 0.8% of eosinophils, are on its scale already.
        if frame[column.name][is_percentage].median() > 2 * maximum:
            frame[column.name] = frame[column.name].mask(is_percentage, frame[column.name] / 100)
            message = f'"{column.name}" was a fraction in training, so its percentages were divided by 100.'
            mismatches.append(Mismatch(column=column.name, count=int(is_percentage.sum()), message=message))
    return frame, mismatches
