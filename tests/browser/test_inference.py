"""Odds ratios with missing values, and the questions about a second file. All data are simulated."""

from superlearner_core.api import analyze
from superlearner_core.evaluation.odds_ratios import effects_table
from superlearner_core.reporting.coefficients import effects_sentence
from tests.browser.test_journey import as_csv, quick_set_up
from tests.evaluation.test_external_guards import LABS, OTHER_LABS


def test_odds_ratios_are_imputed_and_a_second_file_is_corrected_by_clicks(visit):
    first = LABS.assign(
        lvef=LABS["lvef"].mask(LABS.index % 5 == 0), y=(LABS["creatinine"] + LABS["y"] / 2 > 1.3) * 1
    )
    visitor = visit()
    quick_set_up(visitor, first)
    visitor.fit()
    visitor.go("Why?")
    visitor.tab("Odds ratios")
    results = analyze(first, "y", learners=["mean"], folds=2)
    visitor.sees(effects_sentence(results, effects_table(results)))
    visitor.sees("Odds ratios (multiple imputation)")

    visitor.go("Is it good enough?")
    visitor.tab("A second file")
    visitor.upload("same.csv", as_csv(first[::-1]))
    visitor.sees("trained on these very rows")
    second = OTHER_LABS.assign(
        age=OTHER_LABS["age"].mask(OTHER_LABS.index < 9, 999),
        creatinine=OTHER_LABS["creatinine"] * 88.4,
        lvef=OTHER_LABS["lvef"] * 100,
    )
    visitor.upload("later.csv", as_csv(second))
    visitor.sees('"creatinine" may be in another unit')
    visitor.settle()
    for answer in ("Read as missing", "Convert: ÷ 88.4"):
        visitor.click(answer)
        visitor.main.get_by_role("button", name=answer).wait_for(state="detached")
        visitor.settle()
    visitor.type("Or multiply by", "0,01")
    visitor.sees("In 120 rows of later.csv")
    visitor.sees('"lvef" was converted: ÷ 100.')
    visitor.click("Reset answers")
    visitor.sees('"age" may have a code for missing in 9 cells')
