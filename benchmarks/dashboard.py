"""Time the running dashboard in Chromium: a fit, a what-if, a moved cut-off, and ten visitors at once.

Run: python -m benchmarks.dashboard SHARED RSCRIPT
"""

import io
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.peer import settings_for, time_r
from benchmarks.simulated_table import simulated_table
from superlearner_core import analyze, read_table
from tests.browser.driver import Visitor, chromium, serve

VISITORS, REPEATS = 10, 5
# Milliseconds between looks at the page. Looking in every frame would take the cores from the fits.
_EVERY = 25
# Whether the page shows the text and has stopped running.
_SHOWS = """text => document.querySelector('[data-testid=stMain]').textContent.includes(text)
    && document.querySelector('[data-test-script-state=notRunning]') !== null"""


def main() -> None:
    shared = Path(sys.argv[1])
    reruns, steps = [], []
    with serve() as (address, _), chromium() as browser:
        # In turn, so that a change in the machine's pace meets both. Each visitor starts with no fits.
        for _ in range(REPEATS):
            reruns.append(time_r(shared, sys.argv[2], "everyday", "saheart")[0])
            steps.append(everyday(visitor := Visitor(browser, address), shared))
            visitor.context.close()
        rerun = statistics.median(reruns)
        print(f"R, everyday on saheart: {_spread(reruns)}")
        for step, seconds in pd.DataFrame(steps).items():
            print(f"{step}: {_spread(list(seconds))}, {rerun / seconds.median():.1f}x R", flush=True)
        moves = moved_cutoff(Visitor(browser, address), shared)
        print(f"moved cut-off, 19,460 rows: {_spread(moves)}")
        crowd(browser, address)


def everyday(visitor: Visitor, shared: Path) -> dict[str, float]:
    prepare(
        visitor, (shared / "data" / "saheart.csv").read_bytes(), settings_for(shared, "everyday", "saheart")
    )
    page, started = visitor.page, press_fit(visitor)
    page.wait_for_function("document.querySelector('.scatterlayer .js-line') !== null", polling=_EVERY)
    seconds = {"first curves": time.perf_counter() - started}
    page.wait_for_function(_SHOWS, arg="can be predicted", polling=_EVERY)
    seconds["whole run"] = time.perf_counter() - started

    visitor.go("What if?")
    visitor.choose("Learner", "4. Random forest")
    box, changes = page.get_by_role("textbox", name="Predictors tried"), []
    for mtry in (2, 4, 5):
        box.fill(str(mtry))
        changes.append(until(visitor, lambda: box.press("Enter"), f"mtry automatic → {mtry}."))
    return seconds | {"changed mtry (median of 2, 4 and 5)": statistics.median(changes)}


def moved_cutoff(visitor: Visitor, shared: Path) -> list[float]:
    settings = settings_for(shared, "everyday", "nhanes_diabetes")
    prepare(
        visitor,
        (shared / "data" / "nhanes_diabetes.csv").read_bytes(),
        settings | {"learners": None, "preset": "quick"},
    )
    visitor.fit()
    visitor.go("Which cut-off?")
    slider, moves = visitor.page.get_by_role("slider", name="Cut-off"), []
    box = slider.locator("xpath=ancestor::*[@data-testid='stSlider']").bounding_box()
    for share in (0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15):
        before = re.search(r"cut-off of \S+", visitor.main.text_content())[0]
        started = time.perf_counter()
        visitor.page.mouse.click(box["x"] + share * box["width"], slider.bounding_box()["y"] + 4)
        visitor.page.wait_for_function(f"text => !({_SHOWS})(text) && ({_SHOWS})('cut-off of')", arg=before)
        moves.append(time.perf_counter() - started)
        visitor.settle()
    return moves


def crowd(browser: Any, address: str) -> None:
    """Each visitor has a table of their own. Their answers are checked against the Python interface."""
    files = [simulated_table(400, 12, seed).to_csv(index=False).encode() for seed in range(VISITORS)]
    visitors, onlooker = [Visitor(browser, address) for _ in files], Visitor(browser, address)
    for visitor, file in zip(visitors, files, strict=True):
        prepare(visitor, file, {"outcome": "outcome"})
    started = min([press_fit(visitor) for visitor in visitors])
    links = onlooker.page.get_by_test_id("stSidebarNav").get_by_role("link")
    waits = [
        until(onlooker, links.filter(has_text=title).click, text)
        for title, text in [("Variables", "Start by uploading"), ("Data", "Or open an example")] * 3
    ]
    fitting = sum(visitor.main.get_by_role("button", name="Cancel").count() for visitor in visitors)
    for visitor in visitors:
        visitor.wait_for_results()
    seconds, right = time.perf_counter() - started, 0
    for visitor, file in zip(visitors, files, strict=True):
        button = visitor.page.locator(".st-key-sheet-held-out-performance").get_by_role("button", name="CSV")
        shown = pd.read_csv(io.BytesIO(visitor.download(button)))["Brier score"]
        right += (
            abs(shown.to_numpy() - analyze(read_table(file), "outcome").performance_table()["risk"]).max()
            < 1e-12
        )
    print(f"{VISITORS} visitors at once: {right} right answers in {seconds:.0f} s")
    print(f"another visitor's page change, while {fitting} were fitting: at most {max(waits):.2f} s")


def prepare(visitor: Visitor, table: bytes, settings: dict[str, Any]) -> None:
    visitor.context.set_default_timeout(600_000)
    visitor.upload("table.csv", table)
    visitor.sees("table.csv has")
    visitor.go("Report and save")
    visitor.upload("settings.json", json.dumps(settings).encode())
    visitor.page.get_by_text("Opened.").wait_for()
    visitor.go("Learners")


def press_fit(visitor: Visitor) -> float:
    button = visitor.main.get_by_role("button", name="Fit the Super Learner")
    button.hover()
    visitor.page.mouse.down()
    started = time.perf_counter()
    visitor.page.mouse.up()
    return started


def until(visitor: Visitor, act: Callable[[], object], text: str) -> float:
    started = time.perf_counter()
    act()
    visitor.page.wait_for_function(_SHOWS, arg=text, polling=_EVERY)
    return time.perf_counter() - started


def _spread(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


if __name__ == "__main__":
    main()
