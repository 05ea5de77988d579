"""Work survives another table, a project file, background jobs and a restored run."""

import io
import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from superlearner_core.saving.projects import load_project
from tests import simulated
from tests.browser.test_journey import as_csv

FRAME = simulated.binary(80).round(3).assign(site=np.resize(["North", "South"], 80))
SETTINGS = b'{"outcome": "y", "folds": 3, "learners": ["mean", "knn:k=5"]}'


def build_workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="xlsxwriter") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return content.getvalue()


def upload_another_table(visitor, name, content):
    visitor.tab("Open another table")
    visitor.upload(name, content)


def apply_settings(visitor, content):
    visitor.go("Report and save")
    visitor.upload("settings.json", content)


def test_choices_survive_another_sheet_a_script_and_a_re_export(visit):
    visitor, codebook = visit(), pd.DataFrame({"name": ["x1", "x2", "y"], "unit": ["kg", "cm", "none"]})
    visitor.upload("study.xlsx", build_workbook(Patients=FRAME, Codebook=codebook))
    apply_settings(visitor, b'{"outcome": "y", "where": ["site=North"]}')
    visitor.go("Data")
    visitor.choose("Sheet", "Codebook")
    visitor.sees("shares few columns with study.xlsx")
    visitor.choose("Sheet", "Patients")
    visitor.sees("Fit the Super Learner")

    upload_another_table(visitor, "import.sps", b"* Encoding: UTF-8.\nFREQUENCIES VARIABLES=y.\nEXECUTE.\n")
    visitor.sees("study.xlsx is still in use")
    upload_another_table(visitor, "narrow.csv", as_csv(FRAME.drop(columns="site")))
    visitor.sees("The restriction site = North is suspended: this table has no such column")
    upload_another_table(visitor, "wide.csv", as_csv(FRAME.assign(x4=FRAME["x3"] ** 2)))
    visitor.sees('New among the predictors: "site" and "x4"')
    visitor.go("Variables")
    visitor.sees("Only rows where site = North")
    visitor.sees("40 rows")


def test_a_project_and_the_report_hold_the_work_and_a_restore_keeps_a_fit(visit):
    visitor = visit()
    visitor.upload("study.csv", as_csv(FRAME))
    apply_settings(visitor, SETTINGS)
    visitor.go("Data")
    visitor.fit()
    visitor.go("Is it good enough?")
    visitor.tab("A second file")
    visitor.upload("later.csv", as_csv(simulated.binary(70, seed=1).round(3).assign(site="North")))
    visitor.sees("In 70 rows of later.csv")
    visitor.go("What if?")
    visitor.tab("Sweep a setting")
    visitor.click("Sweep")
    visitor.sees("The honest estimate")
    sweep_cells = visitor.table("sweep")

    def download_file(name):
        return visitor.download(visitor.main.get_by_role("button", name=name))

    visitor.go("Report and save")
    visitor.click("Prepare the project")
    visitor.wait_for_work()
    # Nearest neighbours predict from training rows. The settings quote no value.
    visitor.sees("Patient data Predicts for new patients")
    visitor.sees("No patient rows Repeats this run in Python")
    sheet_names = zipfile.ZipFile(io.BytesIO(download_file("Excel workbook"))).read("xl/workbook.xml")
    assert b"External performance" in b" ".join(sheet_names.split())
    assert b"Super Learner by site" in sheet_names

    # This fit takes minutes, and is still running at each step until it is cancelled.
    apply_settings(visitor, b'{"outcome": "y", "scheme": "repeated", "repeats": 30, "learners": ["forest"]}')
    visitor.click("Fit with the new settings")
    visitor.go("What if?")
    visitor.tab("Runs")
    visitor.click("Restore")
    visitor.go("Report and save")
    visitor.sees("An earlier fit continues")
    visitor.click("Cancel")
    expect(visitor.main.get_by_text("An earlier fit continues")).to_have_count(0)

    # The button outlasts that job, and gives a change made after the project was prepared.
    visitor.main.get_by_text("Include the predictors' importance").click()
    visitor.settle()
    project = download_file("Save project.slp")
    assert load_project(project).view["report_importance"] is False

    other = visit()
    other.go("Report and save")
    other.upload("project.slp", project)
    other.go("Is it good enough?")
    other.tab("A second file")
    other.sees("In 70 rows of later.csv")
    other.go("What if?")
    other.tab("Sweep a setting")
    assert other.table("sweep") == sweep_cells
