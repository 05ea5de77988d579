"""The outcome's controls show what is analysed, and a slip of the keyboard loses no choice."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.test_journey import as_csv
from tests.saving.make_examples import EXAMPLES


def simulate_follow_up():
    random = np.random.default_rng(0)
    times = random.exponential([10, 12, 20], (90, 3))
    return pd.DataFrame(
        {
            "status": times.argmin(axis=1) + 1,
            "years": times.min(axis=1).round(2),
            "age": random.integers(40, 80, 90),
            "record_id": np.arange(90),
        }
    )


def mark_status(visitor, index, status):
    visitor.page.locator(f".st-key-status-{index}").get_by_role("radio", name=status, exact=True).click()
    visitor.settle()


def press_escape(visitor, label):
    box = visitor.page.get_by_role("combobox", name=label).first
    box.click()
    for _ in range(2):
        box.press("Escape")
        visitor.settle()


def retype_first_column(visitor, column_type):
    visitor.go("Data")
    editor = visitor.main.get_by_test_id("stDataFrame").first
    editor.scroll_into_view_if_needed()
    editor.click(position={"x": 150, "y": 52})
    visitor.page.keyboard.press("Enter")
    visitor.page.get_by_role("option", name=column_type, exact=True).click()
    visitor.settle()
    visitor.go("Variables")


def test_statuses_are_marked_and_survive_escape_and_retyping(visit):
    frame, visitor = simulate_follow_up(), visit()
    visitor.upload("study.csv", as_csv(frame))
    visitor.go("Variables")
    visitor.choose("Outcome", "status")
    visitor.click("Event by a set time", "radio")
    visitor.choose("Follow-up time", "years")
    visitor.type("By this time", "4,5")
    visitor.choose("Patient ID", "record_id")
    mark_status(visitor, 0, "Event")
    visitor.sees('the meaning of "2" and "3" is not clear')
    mark_status(visitor, 2, "Censored")
    competing_count = ((frame.status == 2) & (frame.years <= 4.5)).sum()
    sentence = f'{competing_count} competing events ("2")'
    visitor.sees(sentence)

    for label in ("Outcome", "Follow-up time", "Patient ID"):
        press_escape(visitor, label)
    visitor.sees('"status = 1 by 4.5 (years)" from 1 predictor in 90 rows of 90 patients')
    expect(visitor.page.get_by_role("combobox", name="Outcome")).to_have_value("status")

    visitor.choose("Outcome", "age")
    visitor.sees('Not used (excluded by choice): "years"')
    visitor.choose("Outcome", "status")
    visitor.sees(sentence)

    visitor.click("Yes or no", "radio")
    visitor.sees('"status = 1" from 1 predictor')
    retype_first_column(visitor, "categorical")
    visitor.sees('"status = 1" from 1 predictor')
    expect(visitor.main.get_by_test_id("stMultiSelect").first).to_contain_text("The event is any of1")


def test_a_cut_is_shown_as_the_values_that_it_selects_after_retyping(visit):
    visitor = visit()
    visitor.upload("study.csv", as_csv(simulate_follow_up()))
    visitor.go("Variables")
    visitor.choose("Outcome", "status")
    visitor.click("Yes or no", "radio")
    visitor.type("Limit", "3")
    visitor.choose("The event is a value", "below")
    retype_first_column(visitor, "categorical")
    visitor.sees('"status < 3"')
    expect(visitor.main.get_by_test_id("stMultiSelect").first).to_contain_text("The event is any of12")


def test_a_run_saved_with_a_competing_event_as_censoring_asks_for_a_refit(visit):
    visitor = visit()
    visitor.go("Report and save")
    visitor.upload("old.slp", (EXAMPLES / "format-1/follow_up.slp").read_bytes())
    visitor.go("Can it be predicted?")
    visitor.sees("This run needs a refit")
    visitor.click("Refit this run")
    visitor.sees("Run 4 on simulated follow-up")
    expect(visitor.main.get_by_text("This run needs a refit")).to_have_count(0)
