"""External validation and subgroups in the report and the workbook."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from superlearner_core import analyze
from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.evaluation.external import validate
from superlearner_core.reporting.report.parts import Picture
from superlearner_core.reporting.report.sections import report_sections, sheets_of
from superlearner_core.reporting.sheets import Sheet
from tests import simulated

CUTOFF = Cutoff(value=0.3)


def make_frame(row_count, seed):
    frame = simulated.binary(row_count, seed=seed)
    return frame.assign(
        age=np.random.default_rng(seed).uniform(30, 90, row_count).round(3),
        ward=["Hermitage"] * 2 + ["East"] * 28 + ["West"] * (row_count - 30),
        surname=[f"Name{seed}{index:03}" for index in range(row_count)],
    )


def get_section_text(sections, title):
    (section,) = (section for section in sections if section.title == title)
    formatters = {
        str: str,
        Sheet: lambda sheet: sheet.plain().to_csv() + sheet.footnote,
        Picture: lambda picture: picture.figure.to_json(),
    }
    return " ".join(formatters[type(part)](part) for part in section.parts)


def get_sheets(sections):
    return {sheet.title: sheet.plain() for sheet in sheets_of(sections)}


@pytest.fixture(scope="module")
def results():
    settings = {"predictors": ["x1", "x2", "ward"], "where": "surname!=Name0099", "folds": 3}
    return analyze(make_frame(100, 0), "y", learners=["logistic"], **settings)


def test_external_validation_is_reported_for_the_scored_rows_without_their_cells(results):
    second = make_frame(80, 1)
    second.loc[5, "ward"], second.loc[79, "surname"] = "Lighthouse", None
    combined = pd.concat([second, make_frame(100, 0).iloc[40:70]])
    sections = report_sections(results, CUTOFF, None, external=validate(results, combined), subgroups={})
    sheets, scored = get_sheets(sections), second.iloc[:79]
    with pytest.warns(UserWarning, match="Lighthouse|outside the training range"):
        risks = np.asarray(results.predict(scored))
    assert sheets["External: performance"]["AUC"][0] == pytest.approx(roc_auc_score(scored["y"], risks))
    rates = sheets["External: rates for Super Learner"].set_index("Figure")["Value"]
    assert rates["Sensitivity"] == pytest.approx((risks[scored["y"] == 1] >= 0.3).mean())
    assert sheets["External: baseline table"]["All"][0] == "79"
    text = get_section_text(sections, "External validation")
    assert [word for word in ("Lighthouse", "Hermitage", "Name1", "Name0") if word in text] == []
    assert "without refitting or recalibration, to 79 rows" in get_section_text(sections, "Methods")
    checklist = sheets["TRIPOD+AI checklist"].set_index("Item")["Covered by"]
    assert checklist["23a"] == "Performance and External validation; you add the subgroups"


def test_net_benefit_follows_the_entered_cost_ratio_in_both_tables(results):
    external = validate(results, make_frame(80, 1))
    sections = report_sections(results, CUTOFF, None, external=external, subgroups={}, cost_ratio=9)
    for title in ("Errors", "External validation"):
        assert "Treating from a risk of 10%" in get_section_text(sections, title)


def test_a_second_table_of_four_patients_is_withheld(results):
    external = validate(results, make_frame(80, 1).iloc[40:44].assign(y=[0, 1, 0, 1]))
    sections = report_sections(results, CUTOFF, None, external=external, subgroups={})
    assert get_section_text(sections, "External validation").endswith("its results are withheld.")


def test_subgroups_pool_small_groups_and_hide_extreme_values(results):
    frame = make_frame(100, 0).iloc[:99]
    sections = report_sections(results, CUTOFF, None, subgroups={"ward": 4, "age": 2})
    sheets, text = get_sheets(sections), get_section_text(sections, "Subgroups")
    assert sheets["Super Learner by ward"][["Group", "Rows", "Events"]].to_numpy().tolist() == [
        ["All", 99, frame["y"].sum()],
        ["West", 69, frame["y"][30:].sum()],
        ["East or a small group", 30, frame["y"][:30].sum()],
    ]
    median = frame["age"].median()
    assert list(sheets["Super Learner by age"]["Group"]) == ["All", f"up to {median:g}", f"over {median:g}"]
    assert "Hermitage" not in text
    assert 'subgroups by "ward" and "age"' in get_section_text(sections, "Methods")


@pytest.mark.parametrize("kind", ["continuous", "multiclass", "survival"])
def test_every_outcome_kind_has_both_sections(kind):
    first, roles = simulated.of_kind(kind)
    second = simulated.of_kind(kind, seed=1)[0]
    results = analyze(first.rename(columns={"x3": "Age"}), **roles, learners=["mean"], folds=2)
    external = validate(results, second.rename(columns={"x3": "Age"}))
    sheets = get_sheets(report_sections(results, CUTOFF, None, external=external))
    assert sheets["Super Learner by Age"]["Rows"][1:].sum() == len(first)
    assert sheets["External: baseline table"]["All"][0] == str(len(second))
