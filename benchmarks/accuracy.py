"""Held-out risk of a preset against R's SuperLearner with its `strong` library, on the same folds.

Run: python -m benchmarks.accuracy SHARED [--preset NAME] [--rscript PATH] [--tables A,B]

SHARED holds data/manifest.json with the tables, and peer/ with R's script and its recorded risks.
With --rscript, R is run as well, and both are timed as whole processes, one after the other.
"""

import argparse
import json
import math
import os
import re
import sys
from pathlib import Path
from statistics import geometric_mean

from benchmarks.peer import time_r, timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--preset", default="standard")
    parser.add_argument("--rscript", help="run R too, for its time")
    parser.add_argument("--tables", help="names with commas between; by default all that R's risks cover")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        print(held_out_risk(options.shared, options.one, options.preset))
    else:
        compare(options)


def compare(options: argparse.Namespace) -> None:
    recorded, ratios, seconds, r_seconds = recorded_risks(options.shared), [], 0.0, 0.0
    print("| table | ours | R | ratio | our seconds | R's seconds |\n|---|---|---|---|---|---|")
    for name in options.tables.split(",") if options.tables else recorded:
        command = [sys.executable, "-m", __spec__.name, options.shared, "--preset", options.preset]
        ours, output = timed([*command, "--one", name], os.environ)
        theirs = time_r(options.shared, options.rscript, "strong", name)[0] if options.rscript else math.nan
        risk, seconds, r_seconds = float(output), seconds + ours, r_seconds + theirs
        ratios.append(risk / recorded[name])
        cells = f"`{name}` | {risk:.6g} | {recorded[name]:.6g} | {ratios[-1]:.4f} | {ours:.1f} | {theirs:.1f}"
        print(f"| {cells} |", flush=True)
    print(f"\nRisk ratio: geometric mean {geometric_mean(ratios):.4f}, highest {max(ratios):.4f}.")
    print(f"Time: {seconds:.0f} s" + (f", {seconds / r_seconds:.2f} of R's." if options.rscript else "."))


def recorded_risks(shared: Path) -> dict[str, float]:
    accuracy = (shared / "peer/README.md").read_text(encoding="utf-8").partition("## Accuracy")[2]
    return {
        name: float(risk) for name, risk in re.findall(r"^\| `(\w+)` \| ([\d.]+) ", accuracy, re.MULTILINE)
    }


def held_out_risk(shared: Path, name: str, preset: str) -> float:
    from superlearner_core import analyze, read_table

    entry = json.loads((shared / "data/manifest.json").read_text(encoding="utf-8"))[name]
    analysis = analyze(
        read_table(shared / "data" / f"{name}.csv"),
        entry["outcome"],
        event=entry.get("event") or (),
        predictors=entry["predictors"],
        categorical=entry["categorical_coded_as_numbers"],
        group=entry["group"],
        fold_column="fold",
        preset=preset,
    )
    if len(analysis.rows) != entry["rows"]:
        raise SystemExit(f"{name}: {len(analysis.rows)} rows were analysed, and R used {entry['rows']}.")
    return float(((analysis.predictions["super_learner"] - analysis.held_out.y) ** 2).mean())


if __name__ == "__main__":
    main()
