"""The report, the workbook and the settings file, for rules and notes that quote a cell. Simulated data."""

import html

import numpy as np
import pandas as pd
import pytest

from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.identifying_values import explain_settings_disclosure
from superlearner_core.reporting.report import report_html
from superlearner_core.reporting.report.sections import report_sections, sheets_of
from tests import simulated
from tests.ensemble.running import run
from tests.reporting import test_claims


def render_report(results):
    """The HTML and the content of the workbook's sheets."""
    sections = report_sections(results, Cutoff(value=0.5), None)
    sheets = (sheet.plain().to_csv() + sheet.footnote for sheet in sheets_of(sections))
    return html.unescape(report_html(results, sections)) + "".join(sheets)


def test_the_report_quotes_no_identifying_value():
    frame, roles = simulated.of_kind("survival", rows=90)
    frame = frame.assign(
        doctor=["Quillfeather", "Zabriskie", *np.resize(["Locum", "Team A", "Team B", "Team C"], 88)],
        remark=[f"Seen by the neighbour of Wexcombe, number {n}, at home" for n in range(90)],
        site=[*np.resize(["North", "South"], 88), "Tinyholm", "Tinyholm"],
        patient=[f"P{n:03}" for n in range(90)],
    )
    frame.loc[88:, ["y", "time"]] = [[0, 1.0], [1, 0.5]]
    results = test_claims.run(
        # Five rows each, so that only a count of patients finds the rare values.
        pd.concat([frame] * 5, ignore_index=True),
        **roles,
        group="patient",
        scheme="site",
        fold_column="site",
        where=["doctor!=Quillfeather|Locum", f"remark!={frame['remark'][5]}", "x1>=-2.75"],
        columns={"doctor": {"missing": ["Zabriskie"]}},
    )
    assert any("Tinyholm" in note for note in results.notes)
    text = render_report(results)
    assert [name for name in ("Quillfeather", "Zabriskie", "Wexcombe", "Tinyholm") if name in text] == []
    for expected in ("doctor != (withheld) or Locum", "x1 >= -2.75", "(withheld) is not scored", "North"):
        assert expected in text


@pytest.mark.parametrize(
    ("settings", "is_patient_data"),
    [
        ({"where": "doctor!=Quillfeather"}, True),
        ({"where": "age!=101"}, True),
        ({"columns": {"doctor": {"missing": ["Quillfeather"]}}}, True),
        ({"columns": {"doctor": {"order": ["Team A", "Quillfeather", "Team B"]}}}, True),
        ({"scheme": "split", "fold_column": "doctor", "test_values": ["Quillfeather", "Team A"]}, True),
        ({"where": ["doctor!=Team A", "age<101"], "columns": {"age": {"missing": ["-9"]}}}, False),
    ],
)
def test_settings_that_quote_a_rare_value_are_patient_data(settings, is_patient_data):
    frame = simulated.continuous(40).assign(
        doctor=["Quillfeather", *np.resize(["Team A", "Team B"], 39)], age=[101, *range(40, 79)]
    )
    results = run(frame, learners=["mean"], folds=2, **settings)
    assert bool(explain_settings_disclosure(results)) == is_patient_data
