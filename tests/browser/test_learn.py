from playwright.sync_api import expect


def test_a_lesson_needs_no_table_answers_its_controls_and_fits_a_projector(visit):
    visitor = visit()
    visitor.page.get_by_test_id("stSidebarNav").get_by_text("Learn", exact=True).click()
    visitor.sees("patients are dealt into 5 folds")
    visitor.main.get_by_text("7 Selecting first").click()
    visitor.sees("that passes for signal")
    for label in ("Noise predictors measured", "The best ones kept"):
        visitor.main.get_by_role("radiogroup", name=label).get_by_role("radio", name="20", exact=True).click()
        visitor.settle()
    visitor.sees("nothing is selected and the two ways are the same")
    visitor.main.get_by_text("3 Boosting").click()
    visitor.sees("Boosting calls 100% of new patients")
    expect(visitor.main.get_by_test_id("stPlotlyChart")).to_have_count(1)
    expect(visitor.main.get_by_test_id("stPlotlyChart")).to_be_in_viewport(ratio=1)

    visitor.main.get_by_text("0.1", exact=True).click()
    visitor.sees("Its Brier score is")
    takeaway = visitor.main.locator(".st-key-takeaway")
    first = takeaway.text_content()
    visitor.click("Simulate again")
    expect(takeaway).not_to_have_text(first)

    visitor.go("Variables")
    visitor.sees("Start by uploading a table")
