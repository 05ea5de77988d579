"""Time each lesson in Chromium, from a click to the drawn answer, on a dashboard that remembers nothing yet.

Run: python -m benchmarks.lessons
"""

import statistics
from typing import Any

from superlearner_core.lessons.catalogue import LESSONS
from tests.browser.driver import Visitor, chromium, serve

# Clicks, and gives the seconds until the frame after the page has stopped running.
_CLICK = """target => new Promise(resolve => {
    const app = document.querySelector('[data-testid=stApp]'), started = performance.now();
    const drawn = () => setTimeout(() => resolve((performance.now() - started) / 1000));
    new MutationObserver(() => app.dataset.testScriptState === 'notRunning' && requestAnimationFrame(drawn))
        .observe(app, {attributeFilter: ['data-test-script-state']});
    target.click();
})"""


def main() -> None:
    with serve() as (address, _), chromium() as browser:
        visitor = Visitor(browser, address)
        visitor.go("Learn")
        print(f"{'lesson':20}{'clicks':>7}{'median':>8}{'slowest':>9}  slowest click")
        for title, lesson in LESSONS.items():
            clicks = [("Lesson", title)]
            clicks += [(c.label, c.written(option)) for c in lesson.controls for option in c.options]
            seconds = {}
            for label, text in clicks:
                group = visitor.main.get_by_role("radiogroup", name=label, exact=True)
                if not (choice := group.get_by_role("radio", name=text, exact=True)).is_checked():
                    seconds[f"{label}: {text}"] = _answer(visitor, choice)
            seconds["Simulate again"] = _answer(visitor, visitor.main.get_by_role("button", name="Simulate"))
            slowest, median = max(seconds, key=seconds.__getitem__), statistics.median(seconds.values())
            print(f"{title:20}{len(seconds):7}{median:8.1f}{seconds[slowest]:9.1f}  {slowest}", flush=True)


def _answer(visitor: Visitor, target: Any) -> float:
    visitor.settle()
    return float(target.evaluate(_CLICK))


if __name__ == "__main__":
    main()
