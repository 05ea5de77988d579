"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from superlearner_core.ensemble.settings import Settings
from superlearner_core.learners.declaration import Training
from tests import simulated

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_command_line_examples_run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulated.binary().to_csv("study.csv", index=False)
    lines = "".join(blocks("docs/command-line.md", "sh")).splitlines()
    assert len(lines) >= 3
    for line in lines:
        assert command(*shlex.split(line)[1:]).code == 0, line


def test_the_example_learner_fits_and_its_form_agrees():
    defined = {}
    exec(blocks("docs/architecture.md", "python")[0], defined)
    frame, rows = simulated.continuous(), np.arange(80)
    x = frame.drop(columns="y").to_numpy()
    training = Training(x, frame["y"].to_numpy(), 0, np.ones(80), rows, np.arange(3), 1)
    fitted = defined["HUBER"].fit(training, {"limit": 1.35})
    np.testing.assert_allclose(fitted.forms()[0].predict(x), fitted.predict(x)[0])


def test_the_example_of_reading_a_file_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [["Clinic audit"], ["crp", "race"], [4.5, 1], ["<0.6", 2], [-9, 3], [12, 1]]
    with xlsxwriter.Workbook("clinic.xlsx") as book:
        sheet = book.add_worksheet("2024")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    defined = {}
    exec("".join(blocks("docs/files.md", "python")), defined)
    table = defined["table"]
    np.testing.assert_array_equal(table.frame["crp"], [4.5, 0.6, np.nan, 12])
    assert table.columns["race"].levels == ("1", "2", "3")
    assert "Clinic audit" in " ".join(table.reading.notes)
    assert "<0.6" in " ".join(table.columns["crp"].notes)


def test_every_setting_is_explained():
    page = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")
