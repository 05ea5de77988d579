"""The verdict, the AUC's label and the .632+ estimate, as the pages show them."""

from playwright.sync_api import expect

from tests import simulated
from tests.browser.test_journey import quick_set_up


def test_the_pages_show_the_test_the_averaging_and_the_632_plus_estimate(visit):
    visitor = visit()
    quick_set_up(visitor, simulated.binary(90).round(4))
    visitor.tab("Validation")
    visitor.choose("Validation", ".632+ bootstrap")
    visitor.type("Repeats", "2")
    visitor.fit()
    verdict = visitor.main.locator(".st-key-verdict")
    expect(verdict).to_contain_text('"y = 1" can be predicted')
    expect(verdict).to_contain_text("an AUC (mean over folds) of")
    verdict.get_by_text("The figures behind this").click()
    visitor.sees("It ranks patients better than chance (one-sided p")
    visitor.sees("AUC (mean over folds), 95% CI")
    visitor.tab("Optimism")
    visitor.sees("The .632+ estimate blends")

    visitor.go("Is it good enough?")
    visitor.tab("Compared with others")
    visitor.sees("and its AUC (mean over folds) by")
