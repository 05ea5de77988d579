from superlearner_core import load_model
from tests import simulated
from tests.browser.driver import PATIENCE
from tests.browser.test_journey import quick_set_up


def test_the_report_works_offline_and_a_project_opens_without_refitting(visit, tmp_path):
    frame, visitor = simulated.binary(100).round(4), visit()
    quick_set_up(visitor, frame)
    visitor.fit()
    performance = visitor.table("held-out-performance")
    visitor.go("Report and save")

    def saved(name):
        return visitor.download(visitor.main.get_by_role("button", name=name))

    (tmp_path / "report.html").write_bytes(saved("Report"))
    assert load_model(saved("Model")).predict(frame).between(0, 1).all()
    visitor.click("Prepare the project")
    project = saved("Save project.slp")

    report, requests, errors = visitor.context.browser.new_page(), [], []
    report.set_default_timeout(PATIENCE)
    report.on("request", lambda request: requests.append(request.url))
    report.on("console", lambda message: errors.extend([message.text] * (message.type == "error")))
    report.goto((tmp_path / "report.html").as_uri())
    assert report.locator("figure .main-svg").first.is_visible()
    for button, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        with report.expect_download() as waiting:
            report.get_by_role("button", name=button).first.click()
        assert waiting.value.path().read_bytes().startswith(start)
    assert [url for url in requests if not url.startswith(("file:", "data:", "blob:"))] == errors == []
    report.close()

    other = visit()
    other.go("Report and save")
    other.upload("project.slp", project[:-40])
    other.sees("damaged")
    other.upload("project.slp", project)
    other.go("Can it be predicted?")
    assert other.table("held-out-performance") == performance
