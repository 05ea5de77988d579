"""Compare libraries on the problems of `preset_tables.py`, against a stand-in for R's `strong` library.

Run: python -m benchmarks.presets [--draw N] LIBRARY...

A library is a preset's name, or specs with spaces between. Each is fitted to rows drawn from a problem,
weighted by 5-fold cross-validation within them, and judged on up to 6,000 of the other rows. That is
cheaper and less noisy than nested cross-validation.
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.preset_tables import load
from superlearner_core.data.observations import Observations
from superlearner_core.data.samples import Sample, Splitter, deal_folds
from superlearner_core.ensemble.metalearners import mix
from superlearner_core.ensemble.stack import Plan, Stack
from superlearner_core.ensemble.worker import fit_batch, forget
from superlearner_core.learners.library import build_library, shape_of
from superlearner_core.learners.presets import PRESETS, preset_specs
from superlearner_core.learners.specs import parse_spec
from superlearner_core.metrics.losses import CRITERIA

# Each problem with the number of rows that it is fitted to.
SMALL = """flchain 300 gbsg 400 colon 500 pbc 250 mgus2 300 nwtco 500 nafld 600 nhefs_death 400 nhefs_quit 500
nhefs_weight 400 periodontal 350 prostate 200 head_injury 600 infarction 300 births 500 biopsy 250
alzheimer 200 cells 300 credit 400 attrition 500 churn 600 concrete 300 insurance 400 reinfection 450
spam 300 wage 400 vote 300 embryos 200 noise 400 linear 300 curved 400 interacting 500 sparse 250"""
LARGE = """flchain 3000 nwtco 2000 nafld 4000 head_injury 1800 credit 2500 churn 3000 insurance 2500
spam 2500 wage 1500 nhefs_death 1000 linear 2000 curved 3000 interacting 3000 rare 8000"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("libraries", nargs="+")
    parser.add_argument("--draw", type=int, default=2, help="the presets were chosen on draws 0 and 1")
    options = parser.parse_args()
    for title, problems in (("small", SMALL.split()), ("large", LARGE.split())):
        ratios = []
        for name, rows in zip(problems[::2], map(int, problems[1::2]), strict=True):
            problem = Problem(load(name), rows, options.draw)
            peer = problem.risk(stand_in(problem.training), "nnls")
            ratios.append([problem.risk(problem.specs(text), "convex") / peer for text in options.libraries])
            print(f"{name:14}{rows:6}", *(f"{ratio:8.4f}" for ratio in ratios[-1]), flush=True)
        for library, column in zip(options.libraries, np.transpose(ratios), strict=True):
            print(
                f"{title}, {library}: geometric mean {np.exp(np.log(column).mean()):.4f}, median "
                f"{np.median(column):.4f}, highest {column.max():.4f}, "
                f"lower on {(column < 1).sum()} of {len(column)}"
            )


def stand_in(data: Observations) -> list[str]:
    """R's seven learners as nearly as ours can be, with hinges for MARS."""
    return [
        *("mean", "logistic" if data.classes else "linear", "lasso", "hinges"),
        *("forest:trees=500,min_leaf=1", "boosting:trees=300,shrinkage=0.03,depth=3,min_leaf=5"),
        *(["bayesian"] if data.classes < 3 else []),
    ]


class Problem:
    def __init__(self, table: Observations, rows: int, draw: int) -> None:
        order = np.random.default_rng(draw).permutation(len(table))
        self.training, self.test = (some_rows(table, part) for part in (order[:rows], order[rows:][:6_000]))
        everyone = Sample.of(np.ones(rows), deal_folds(self.training, np.arange(rows), 5, 0))
        self.plan, self.fits = Plan(Splitter(self.training, 5, 0), 0, everyone), {}

    def specs(self, library: str) -> list[str]:
        return preset_specs(library, self.training) if library in PRESETS else library.split()

    def risk(self, specs: list[str], metalearner: str) -> float:
        plan, members = (
            self.plan,
            build_library(list(map(parse_spec, specs)), shape_of(self.training), "squared"),
        )
        # As a sample of its own, not the final one, so that forests are weighed out of bag, as when nested.
        sample = replace(plan.final)
        needed = {r for m in members for r in (*plan.to_weigh(m, sample), *plan.to_predict(m, plan.final))}
        new = list(needed - self.fits.keys())
        self.fits |= zip(new, fit_batch("presets", new, self.training), strict=True)
        forget("presets")
        stack = Stack(plan, self.fits)
        shares = stack.weigh(members, sample, metalearner, "squared", 1.0).shares
        predicted = mix(shares, np.array([stack.final(member)[0].predict(self.test.x) for member in members]))
        return CRITERIA["squared"].score(self.test.y, predicted, self.test.weights)


def some_rows(data: Observations, rows: np.ndarray) -> Observations:
    return replace(
        data, x=data.x[rows], y=data.y[rows], weights=data.weights[rows], patients=np.arange(len(rows))
    )


if __name__ == "__main__":
    main()
