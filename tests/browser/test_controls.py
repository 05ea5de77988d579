"""Controls under quick, doubled and stale input."""

import re

from playwright.sync_api import expect

from superlearner_core import analyze
from superlearner_core.reporting.cutoffs import RULE_LABELS
from superlearner_core.reporting.patients import risk_text
from tests import simulated
from tests.browser.test_journey import as_csv

ROW_HEIGHT = 35
STALE_TAB = "changed in another tab"


def type_missing_codes(visitor, row_index, text):
    """The column editor is a canvas, so its cell is reached by keyboard."""
    expect(visitor.main.locator(f"#glide-cell-0-{row_index}")).to_be_attached()
    grid = visitor.main.get_by_test_id("stDataFrame")
    grid.click(position={"x": 25, "y": ROW_HEIGHT * (row_index + 1.5)})
    for column_index, key in enumerate([*["ArrowRight"] * 5, "Enter"]):
        expect(grid.locator(f"#glide-cell-{column_index}-{row_index}")).to_have_attribute(
            "aria-selected", "true"
        )
        grid.get_by_test_id("data-grid-canvas").press(key)
    editor = visitor.page.locator("#portal textarea")
    editor.fill(text)
    editor.press("Enter")
    visitor.settle()


def expect_missing_counts(visitor, counts):
    for row_index, count in enumerate(counts):
        expect(visitor.main.locator(f"#glide-cell-3-{row_index}")).to_have_text(str(count))


def type_then_click(field, text, button):
    """Commit `text` and click within milliseconds, before the server can answer."""
    field.fill(text)
    button.evaluate("button => { document.activeElement.blur(); setTimeout(() => button.click(), 3); }")


def test_stale_tabs_and_double_clicks_lose_no_edit(visit):
    frame, first = simulated.binary(40, predictors=4).round(2), visit()
    frame.loc[:2, "x1"], frame.loc[:1, "x2"] = [-45, 603, 603], 71
    first.upload("study.csv", as_csv(frame[["x1", "x2", "x3", "x4", "y"]]))
    type_missing_codes(first, 0, "-45, 603, 888")
    first.sees('No cell of "x1" matches "888"')
    expect_missing_counts(first, [3, 0])

    second = first.open_tab()
    type_missing_codes(second, 0, "603")
    expect_missing_counts(second, [2, 0])
    type_missing_codes(first, 1, "71")
    expect(first.page.get_by_text(STALE_TAB)).to_be_visible()
    expect_missing_counts(first, [2, 0])
    type_missing_codes(first, 1, "71")
    expect_missing_counts(first, [2, 2])

    first.go("Variables")
    first.choose("Outcome", "y")
    second.go("Variables")
    first.double_click(first.main.get_by_role("button", name="Remove x1"))
    second.click("Remove x2")
    expect(second.page.get_by_text(STALE_TAB)).to_be_visible()
    expect(second.main.locator("[data-tag]")).to_have_text(["x2", "x3", "x4"])

    first.go("Learners")
    names = first.main.locator("[class*=st-key-learner-] strong")
    expect(names.nth(3)).to_be_visible()
    learners = names.all_inner_texts()
    second.go("Learners")
    first.double_click(first.main.get_by_role("button", name="Remove").nth(1))
    expect(names).to_have_text([learners[0], *learners[2:]])
    second.click("Remove")
    expect(second.main.locator("[class*=st-key-learner-] strong")).to_have_text([learners[0], *learners[2:]])
    first.click("Undo")
    expect(names).to_have_text(learners)

    # Clicks that follow each other quickly, in one tab, all count.
    for index in range(3):
        first.main.locator(f".st-key-learner-{index}").get_by_role("button", name="Remove").click()
    expect(names).to_have_text(learners[3:])


def test_typed_numbers_reach_the_sweep_the_benefit_and_the_prediction(visit):
    frame, visitor = simulated.binary(60, predictors=2).round(3), visit()
    visitor.upload("study.csv", as_csv(frame))
    visitor.sees("study.csv has 60 rows")
    visitor.go("Report and save")
    visitor.upload("settings.json", b'{"outcome": "y", "learners": ["ridge"], "folds": 3}')
    visitor.go("Can it be predicted?")
    visitor.fit()
    analysis = analyze(frame, "y", learners=["ridge"], folds=3)

    for image_format, signature in (("png", b"\x89PNG"), ("svg", b"<svg")):
        if image_format == "svg":
            visitor.click("Options")
            visitor.page.get_by_text("SVG", exact=True).click()
            visitor.page.keyboard.press("Escape")
            visitor.settle()
        chart = visitor.main.get_by_test_id("stPlotlyChart").first
        chart.hover()
        assert visitor.download(chart.get_by_role("button", name="Download plot")).startswith(signature)
    titles = chart.locator(".modebar-btn").evaluate_all("buttons => buttons.map(b => b.dataset.title)")
    assert titles[1:] == ["Zoom", "Pan", "Reset axes"]

    visitor.go("Is it good enough?")
    visitor.tab("Benefit")
    visitor.sees("Treating from a risk of 50%")
    visitor.type("False alarms as bad as one miss", "1,5")
    is_called, is_event = analysis.predictions["super_learner"] >= 0.4, analysis.held_out.y == 1
    benefit = 100 * ((is_called & is_event).mean() - (is_called & ~is_event).mean() / 1.5)
    visitor.sees(f"the threshold is 40%. Treating from a risk of 40% is worth {benefit:.1f}")

    visitor.go("Which cut-off?")
    visitor.choose("Choose the cut-off by", RULE_LABELS["cost"])
    visitor.type("False alarms as bad as one miss", "9")
    visitor.go("Is it good enough?")
    visitor.tab("Benefit")
    visitor.sees("Treating from a risk of 10%")

    visitor.go("What if?")
    visitor.tab("Sweep a setting")
    visitor.type("Steps", "2")
    visitor.type("From", "0,25")
    upper, sweep = (
        visitor.page.get_by_label("To", exact=True),
        visitor.main.get_by_role("button", name="Sweep"),
    )
    type_then_click(upper, "1,234", sweep)
    visitor.sees("Type 1234 or 1.234")
    visitor.settle()
    visitor.sees("Choose a setting and a range")
    type_then_click(upper, "0,75", sweep)
    expect(visitor.main.get_by_role("button", name=re.compile("^Use "))).to_have_text(
        ["Use 0.25", "Use 0.75"]
    )

    visitor.go("New patients")
    visitor.page.get_by_label("x1", exact=True).fill("0,5")
    visitor.page.keyboard.press("Tab")
    # The second field is still being typed when the first one's answer arrives.
    visitor.page.keyboard.type("-1,2500000", delay=60)
    visitor.page.keyboard.press("Enter")
    visitor.sees(f"is {risk_text(analysis.predict(frame[:1].assign(x1=0.5, x2=-1.25))[0])}")
    expect(visitor.page.get_by_label("x2", exact=True)).to_have_value("-1.25")
    visitor.type("x1", "1,234")
    visitor.sees("Correct the marked field")
