"""Clear my data, with several tabs open."""

from pathlib import Path

from playwright.sync_api import expect

from tests import simulated
from tests.browser.driver import PATIENCE, Visitor, serve
from tests.browser.test_journey import as_csv

APP = Path(__file__).with_name("instrumented_app.py")


def wait_until(visitor, predicate):
    for _ in range(PATIENCE // 500):
        if predicate():
            return
        visitor.page.wait_for_timeout(500)
    raise TimeoutError


def test_clearing_reaches_every_tab_and_a_failed_download_logs_no_message(browser, tmp_path):
    log_path = tmp_path / "log"
    with log_path.open("w") as log, serve(log=log, app=APP) as (address, _):
        visitor = Visitor(browser, address)
        visitor.upload("study.csv", as_csv(simulated.binary(40)))
        visitor.sees("study.csv has 40 rows")
        closed = visitor.open_tab()
        closed.sees("study.csv has 40 rows")
        other = visitor.open_tab("save")
        other.upload("settings.json", b'{"outcome": "y", "learners": ["logistic"], "folds": 3}')
        other.go("Can it be predicted?")
        other.fit()
        other.go("Report and save")
        other.wait_for_work()

        visitor.click("Failing download")
        wait_until(visitor, lambda: "caused by ValueError" in log_path.read_text())
        assert "patient 4711" not in log_path.read_text()
        log_size = len(log_path.read_text())

        with other.page.expect_download() as download:
            other.click("Predictions")
        request = visitor.context.request
        assert request.get(download.value.url).ok
        assert request.get(f"{address}/table-count").json() > 0
        closed.page.close()
        visitor.page.get_by_role("button", name="Options").click()
        visitor.page.get_by_role("button", name="Clear my data").click()

        visitor.sees("Or open an example")
        other.sees("The report and the model file come with the first results")
        expect(other.main.get_by_test_id("stDownloadButton")).to_have_count(0)
        assert request.get(download.value.url).status == 404
        wait_until(visitor, lambda: request.get(f"{address}/table-count").json() == 0)
        visitor.upload("next.csv", as_csv(simulated.binary(30)))
        visitor.sees("next.csv has 30 rows")
        visitor.context.close()
    assert 'File "' not in log_path.read_text()[log_size:]
