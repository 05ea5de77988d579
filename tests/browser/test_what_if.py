import re

from tests import simulated

NAME = "![x](x.png) <b>first</b>"


def test_a_change_is_compared_swept_mixed_and_restored(visit):
    visitor = visit()
    visitor.upload("simulated.csv", simulated.binary(60).to_csv(index=False).encode())
    visitor.sees("simulated.csv has 60 rows")
    visitor.go("Variables")
    visitor.choose("Outcome", "y")
    visitor.go("Learners")
    visitor.click("Quick", "radio")
    visitor.fit()

    visitor.go("What if?")
    visitor.type("Trees", "10")
    visitor.sees(re.compile(r"trees \d+ → 10"))
    assert [row[0] for row in visitor.table("side-by-side")[1:3]] == ["Brier score", "AUC (mean over folds)"]
    laptop, trees = visitor.page.viewport_size, visitor.page.get_by_role("textbox", name="Trees")
    assert trees.bounding_box()["x"] + 200 < visitor.page.locator(".st-key-comparison").bounding_box()["x"]
    visitor.page.set_viewport_size({"width": 820, "height": 1180})
    visitor.settle()
    assert trees.bounding_box()["width"] > 200
    visitor.page.set_viewport_size(laptop)

    visitor.tab("Sweep a setting")
    visitor.choose("Learner", "Random forest")
    visitor.choose("Setting", "Predictors tried at each split (mtry)")
    visitor.click("Sweep")
    visitor.sees("The honest estimate")
    visitor.click("Use 3")
    visitor.sees("mtry automatic → 3.")
    visitor.sees("5 variants have been tried")

    visitor.tab("Mix by hand")
    visitor.sees("which is flattered")

    visitor.tab("Runs")
    visitor.type("Name", NAME)
    visitor.click("Restore", nth=1)
    visitor.click("Restore")
    visitor.tab("Compare")
    visitor.sees(f'From "Run 1" to "{NAME}"')
