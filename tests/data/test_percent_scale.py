import numpy as np
import pandas as pd
import pytest

from superlearner_core.data.percent_scale import conform_to_training_scale
from superlearner_core.data.table import as_table


@pytest.mark.parametrize(
    ("training", "cells", "expected"),
    [
        ([0.2, 0.45, 0.7], ["25%", "60%"], [0.25, 0.6]),
        ([20, 45, 70], ["25%", "60%"], [25, 60]),
        ([0.2, 0.45, 0.7], ["0.3%", "0.8%"], [0.3, 0.8]),
        ([0.2, 0.45, 0.7], [25, 60], [25, 60]),
    ],
)
def test_percentages_take_the_training_scale(training, cells, expected):
    predictors = list(as_table(pd.DataFrame({"x": training})).columns.values())
    frame, _ = conform_to_training_scale(
        as_table(pd.DataFrame({"x": cells})), predictors, np.array([max(training)])
    )
    assert frame["x"].tolist() == expected
