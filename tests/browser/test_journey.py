"""The main job, from a cold page to the numbers."""

import io
import re

import pandas as pd
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score

from superlearner_core import analyze
from tests import simulated

MARKUP = "![a](http://127.0.0.1:9/a.png) <b>*b*</b> :red[c] %{x}"


def as_csv(frame):
    return frame.to_csv(index=False).encode()


def quick_set_up(visitor, frame, outcome="y"):
    visitor.upload("study.csv", as_csv(frame))
    visitor.sees(f"study.csv has {len(frame):,} rows")
    visitor.go("Variables")
    visitor.choose("Outcome", outcome)
    visitor.go("Learners")
    visitor.click("Quick", "radio")


def test_upload_fit_and_move_the_cutoff(visit):
    frame, visitor = simulated.binary(150).round(4), visit()
    quick_set_up(visitor, frame)
    visitor.fit()

    analysis = analyze(frame, "y", preset="quick")
    rows = pd.DataFrame(
        {
            "y": analysis.held_out.y,
            "fold": analysis.held_out.folds,
            "p": analysis.predictions["super_learner"],
        }
    )
    risk = ((rows["y"] - rows["p"]) ** 2).groupby(rows["fold"]).mean().mean()
    area = rows.groupby("fold").apply(lambda fold: roc_auc_score(fold["y"], fold["p"])).mean()
    model, auc, brier, *_ = visitor.table("held-out-performance")[1]
    assert (model, brier[:5], auc[:4]) == ("Super Learner", f"{risk:.3f}", f"{area:.2f}")
    button = visitor.page.locator(".st-key-sheet-held-out-performance").get_by_role("button", name="CSV")
    assert abs(pd.read_csv(io.BytesIO(visitor.download(button)))["Brier score"][0] - risk) < 1e-12

    visitor.tab("Errors")
    visitor.main.get_by_text("The same table for every other model").click()
    visitor.sees("Calls of Random forest")

    visitor.go("Which cut-off?")
    visitor.slide("Cut-off", "PageDown", 2)
    visitor.sees("At a cut-off of 30%")
    counts = pd.crosstab(rows["p"] >= 0.3, rows["y"])
    shown = visitor.table("confusion")
    assert [row[1:] for row in shown[1:3]] == counts.iloc[::-1, ::-1].astype(str).to_numpy().tolist()

    visitor.go("Variables")
    visitor.choose("The event is", "0")
    visitor.go("Can it be predicted?")
    visitor.sees("These results come from earlier data or settings")
    visitor.go("Data")
    visitor.tab("Open another table")
    visitor.upload("broken.xlsx", b"PK\x03\x04 not a workbook")
    visitor.sees("broken.xlsx was not read")
    visitor.sees("study.csv has 150 rows")


def test_an_example_in_two_clicks_survives_a_refresh_and_stays_private(visit):
    visitor = visit()
    visitor.click("Childhood epilepsy")
    visitor.click("Fit the Super Learner")
    visitor.sees(re.compile(r"Fitting: \d"))
    visitor.page.reload()
    other = visit()
    other.go("Can it be predicted?")
    other.sees("Start by uploading a table")
    visitor.wait_for_results()
    visitor.sees("422 rows, 12 predictors")

    other.page.reload()
    other.sees("Start by uploading a table")
    visitor.click("Options")
    visitor.click("Clear my data")
    visitor.sees("Start by uploading a table")
    visitor.page.reload()
    visitor.sees("Start by uploading a table")


def test_a_leak_must_be_answered_and_the_users_words_stay_text(visit):
    frame = simulated.binary(120).round(4)
    outcome, event, leak = f"=y {MARKUP}", f"=yes {MARKUP}", f"leak {MARKUP}"
    frame[leak] = frame["y"] * 5 + frame["x3"] / 10
    frame[outcome] = frame.pop("y").map({1: event, 0: "no"})
    visitor = visit()
    quick_set_up(visitor, frame.rename(columns={"x1": f"x1 {MARKUP}"}), outcome)
    visitor.sees("A check needs your answer")
    expect(visitor.page.get_by_role("button", name="Fit the Super Learner")).to_have_count(0)
    visitor.go("Cohort and checks")
    visitor.sees(leak)
    visitor.click("Leave it out")
    visitor.fit()
    visitor.sees(f'"{outcome} = {event}" can be predicted')
    expect(visitor.main.locator(".ytitle").first).to_have_text(f"Sensitivity for {outcome} = {event}")

    for title in visitor.pages():
        visitor.go(title)
        for tab in visitor.tabs() or [None]:
            if tab:
                visitor.tab(tab)
            visitor.wait_for_work()
            # Read as Markdown or HTML, the markup would leave these elements.
            made = visitor.main.locator("img[alt=a], em:text-is('b'), b:text('*b*'), tspan:text-is('*b*')")
            assert made.count() == 0, (title, tab)
