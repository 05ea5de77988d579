"""The report is passed around, so it must not describe a handful of patients."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from superlearner_core.ensemble.results import PLAIN, SUPER_LEARNER
from superlearner_core.evaluation.small_groups import FEW_IN_TERM
from superlearner_core.metrics.calibration_curve import calibration_groups
from superlearner_core.reporting import coefficients, cohort
from superlearner_core.reporting.figures.quality import calibration_figure
from superlearner_core.reporting.report.sections import report_sections, sheets_of
from tests import simulated
from tests.reporting.test_claims import HALF, methods, run


def sheets_by_title(results):
    return {sheet.title: sheet for sheet in sheets_of(report_sections(results, HALF, None))}


def baseline_of(results):
    return sheets_by_title(results)["Baseline table"].shown().set_index("Predictor")


def test_the_baseline_table_pools_levels_that_few_patients_hold():
    frame = simulated.binary(100).assign(
        job=["bishop", *["nurse"] * 39, *["clerk"] * 60],
        town=[*["Ash"] * 3, *["Elm"] * 4, *["Oak"] * 43, *["Yew"] * 50],
        twin=["yes", "yes", *["no"] * 98],
        patient=[f"P{n:03}" for n in range(100)],
    )
    # Three rows each, so that only a count of patients finds the rare levels.
    table = baseline_of(run(pd.concat([frame] * 3), group="patient", folds=3))

    def counts(name):
        return {
            summary.removesuffix(", n (%)"): cell
            for summary, cell in table.loc[[name], ["Summary", "All"]].values
        }

    assert counts("job") == {"clerk": "180 (60.0%)", "nurse or a rare level": "120 (40.0%)"}
    assert counts("town") == {"Oak": "129 (43.0%)", "Yew": "150 (50.0%)", "rare levels": "21 (7.0%)"}
    assert counts("twin") == {"no or a rare level": "300 (100.0%)"}


def test_the_baseline_table_does_not_print_the_values_of_one_patient():
    frame, roles = simulated.of_kind("survival")
    frame = frame.assign(y=1, time=frame["true_time"])
    frame.loc[0, ["y", "time"]] = 0, 1.0
    frame.loc[frame.index[frame["time"] > 6][1:], "x3"] = np.nan
    results = run(frame, **roles, accept=["x3"], folds=3)
    table = baseline_of(results)
    everyone, without, with_event, censored = table.columns[1:5]
    assert list(table.loc["Rows", [everyone, censored]]) == ["120", "1"]
    withheld = table[[everyone, without, with_event, censored]] == "withheld"
    assert withheld.loc["x1"].tolist() == [True, False, False, True]
    assert withheld.loc["x3"].tolist() == [True, True, False, True]
    assert (table["Standardised difference"] != "").tolist() == [False, True, True, False]
    assert "Censored" not in " ".join(cohort.missingness_sheet(results.task, shareable=True).frame)


@pytest.mark.parametrize("kind", ["continuous", "multiclass"])
def test_the_report_names_no_rare_level_no_id_and_no_effect_of_one_patient(kind):
    frame = simulated.of_kind(kind, rows=120)[0].assign(
        job=[*(f"bishop {n}" for n in range(6)), *["nurse", "clerk"] * 57],
        kidneys=[*["two"] * 50, "one", *["two"] * 69],
        id=[f"NHS{n:05}" for n in range(120)],
    )
    results = run(frame, folds=2, learners=["mean"], where="id!=NHS00119")
    sheets = sheets_by_title(results)
    text = methods(results) + " ".join(sheet.plain().to_csv() + sheet.footnote for sheet in sheets.values())
    assert "bishop" not in text
    assert "NHS0" not in text
    assert "id != (withheld)" in methods(results)
    assert "bishop" in coefficients.equation_sheet(results).plain().to_csv()
    *_, effects, equation = (sheet for sheet in sheets.values() if "Predictor" in sheet.frame)
    for sheet in (effects, equation):
        figures = sheet.plain().set_index("Predictor").select_dtypes(float)
        assert figures.loc[["kidneys"]].isna().all(axis=None)
        assert figures.loc[["x1"]].notna().all(axis=None)
        assert FEW_IN_TERM in sheet.footnote


@pytest.mark.parametrize("rare", [0, 1])
def test_without_its_withheld_line_the_equation_holds_for_everyone_else(rare):
    frame = simulated.continuous(60).assign(flag=[rare, *[1 - rare] * 59])
    results = run(frame, folds=2, learners=["mean"])
    printed = coefficients.equation_sheet(results, shareable=True).frame.set_index("Predictor")["Coefficient"]
    slopes = printed.drop("Intercept").dropna()
    assert "flag" not in slopes
    score = printed["Intercept"] + frame[slopes.index] @ slopes
    assert score[1:].tolist() == pytest.approx(
        results.reference_models[PLAIN].predict(results.task.data.x)[1:]
    )
    assert score[0] != pytest.approx(frame["y"][0], abs=1e-3)


def test_no_point_of_the_calibration_figure_is_one_patient():
    results = run(simulated.continuous(60), folds=2, learners=["mean"])
    predicted = np.r_[np.zeros(59), 1.0]
    assert [group.patients for group in calibration_groups(results.held_out, predicted, 3, binary=False)] == [
        59,
        1,
    ]
    tied = replace(results, predictions={SUPER_LEARNER: predicted})
    (points,) = calibration_figure(tied, SUPER_LEARNER).select_traces({"name": "Groups of patients"})
    assert list(points.customdata) == [59]
