"""Answering the stops for a suspected code and for an ambiguous coding."""

import numpy as np
import pandas as pd

from tests.browser.test_journey import as_csv


def test_one_click_answers_each_stop(visit):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"lab{index}": rng.normal(60, 5, 80).round(1) for index in range(8)})
    for index in range(8):
        frame.iloc[2 * index : 2 * index + 2, index] = 999
    frame["died"] = rng.permutation(["1"] * 25 + ["yes"] * 5 + ["2"] * 50)
    visitor = visit()
    visitor.upload("study.csv", as_csv(frame))
    visitor.sees("study.csv has 80 rows")
    visitor.go("Variables")
    visitor.choose("Outcome", "died")
    visitor.go("Cohort and checks")
    visitor.sees("2 checks need your answer")
    visitor.sees('may have a code for missing in 16 cells ("999")')
    visitor.click("Treat as missing")
    visitor.sees("One check needs your answer")
    visitor.click("1 is yes, 2 is no")
    visitor.sees("in 80 rows, with 30 events")
    visitor.sees("Fit the Super Learner")
