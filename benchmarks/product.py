"""Time every learner, every view, reading, the report and prediction, on simulated tables of four shapes.

Run: python -m benchmarks.product [--routes learners api command browser] [--shapes 400x12 ...]
"""

import argparse
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.simulated_table import simulated_table
from superlearner_core import InputError, analyze, load_model, read_table
from superlearner_core.data.checks import run_checks
from superlearner_core.data.table import as_table
from superlearner_core.ensemble.processes import load_libraries
from superlearner_core.ensemble.settings import Settings
from superlearner_core.ensemble.study import plan_study
from superlearner_core.learners.catalogue import CATALOGUE
from superlearner_core.learners.pipeline import fit_recipe
from tests.browser.driver import COMMAND, Visitor, chromium, serve

SHAPES = ["400x12", "4000x20", "40000x20", "250x750"]
# Times a step under a name, and returns what it returned.
Timer = Callable[[str, Callable[[], Any]], Any]


def main() -> None:
    routes = {"learners": learners, "api": api, "command": command, "browser": browser}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--routes", nargs="+", choices=routes, default=list(routes))
    parser.add_argument("--shapes", nargs="+", default=SHAPES)
    given, seconds = parser.parse_args(), dict[str, dict[str, float]]()
    load_libraries()
    for shape in given.shapes:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "table.csv")
            simulated_table(*map(int, shape.split("x"))).to_csv(file, index=False)
            for route in given.routes:
                routes[route](file, _timer(route, shape, seconds.setdefault(shape, {})))
    print(pd.DataFrame(seconds).round(2).to_string(na_rep="–"))


def learners(file: Path, timed: Timer) -> None:
    """One fit of each, with its predictions. Every route runs these same fits; `–` means refused."""
    from threadpoolctl import threadpool_limits

    frame = pd.read_csv(file)
    for name, learner in CATALOGUE.items():
        table = (
            frame
            if "binary" in learner.targets
            else frame.assign(outcome=frame["x1"].fillna(50) + frame.index % 7)
        )
        try:
            study = plan_study(as_table(table), Settings.of(outcome="outcome", learners=[name]))
        except InputError:
            continue
        data, sample, recipe = study.task.data, study.design.outer[0], study.members[0].recipes[-1]
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            timed(name, lambda: fit_recipe(recipe, data, sample.counts, 1).predict(data.x[sample.left_out]))  # noqa: B023


def api(file: Path, timed: Timer) -> None:
    table, model = timed("read", lambda: read_table(file)), file.with_name("api.slm")
    analysis = timed("fit", lambda: analyze(table, "outcome"))
    timed("checks", lambda: run_checks(replace(analysis.task)))
    timed("performance", analysis.performance_table)
    timed("ROC figure", analysis.roc_figure)
    timed("errors by a rule", lambda: analysis.error_table("youden"))
    timed("another metalearner", lambda: analysis.what_if(metalearner="nnls"))
    timed("importance", analysis.importance_table)
    timed("rest of the report", analysis.report_html)
    timed("save model", lambda: analysis.save_model(model))
    timed("load and predict", lambda: load_model(model).predict(table))


def command(file: Path, timed: Timer) -> None:
    for name, arguments in {
        "describe": "describe table.csv",
        "fit, with report and model": "fit table.csv --outcome outcome --out out",
        "predict": "predict out/model.slm table.csv --out out/new.csv",
    }.items():
        line = [COMMAND, *arguments.split()]
        timed(name, partial(subprocess.run, line, cwd=file.parent, check=True, capture_output=True))


def browser(file: Path, timed: Timer) -> None:
    """Each page and each of its tabs, until it is drawn and its background work has ended."""
    with serve() as (address, _), chromium() as started:
        visitor = timed("first page", lambda: Visitor(started, address))
        visitor.context.set_default_timeout(0)
        timed("upload", lambda: (visitor.upload(file.name, file.read_bytes()), visitor.sees("table.csv has")))
        visitor.go("Variables")
        timed("choose the outcome", lambda: visitor.choose("Outcome", "outcome"))
        timed("fit", visitor.fit)
        for title in visitor.pages():
            timed(title, lambda: (visitor.go(title), visitor.wait_for_work()))  # noqa: B023
            for tab in visitor.tabs()[1:]:
                timed(f"{title} / {tab}", lambda: (visitor.tab(tab), visitor.wait_for_work()))  # noqa: B023
        visitor.go("Report and save")
        timed(
            "download the report", lambda: visitor.download(visitor.main.get_by_role("button", name="Report"))
        )


def _timer(route: str, shape: str, seconds: dict[str, float]) -> Timer:
    def timed(name: str, step: Callable[[], Any]) -> Any:
        started = time.perf_counter()
        result = step()
        seconds[f"{route}: {name}"] = taken = time.perf_counter() - started
        print(f"{shape} {route}: {name} {taken:.2f}", flush=True)
        return result

    return timed


if __name__ == "__main__":
    main()
