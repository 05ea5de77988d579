"""Bias and coverage under censoring, on simulated studies in which the time of entry has no effect.

Run with `python -m benchmarks.censoring [replicates]`.
"""

import sys

import numpy as np
import statsmodels.api as sm

from superlearner_core.arrays import Floats
from superlearner_core.metrics.censoring import estimate_censoring_weights
from superlearner_core.metrics.incidence import estimate_incidence

ROW_COUNT, HORIZON = 800, 5.0
DESIGNS = ("independent", "year of entry", "year of entry, and drop-out", "a drug given to late entrants")


def simulate_log_odds_ratio(design: str, seed: int, adjusted: bool) -> tuple[float, float]:
    """The estimate and robust standard error for a predictor whose true log odds ratio is 0."""
    random = np.random.default_rng(seed)
    entry, covariates = random.uniform(0, 8, ROW_COUNT), random.normal(size=(ROW_COUNT, 3))
    event_time, dropout = (
        random.exponential(10 * np.exp(-0.6 * covariates[:, 0])),
        random.exponential(15, ROW_COUNT),
    )
    end = dropout if design == "independent" else 10 - entry
    end = np.minimum(end, dropout) if "drop-out" in design else end
    x = np.c_[random.random(ROW_COUNT) < entry / 8 if "drug" in design else np.floor(entry), covariates]
    time, event = np.minimum(event_time, end), event_time <= end
    censoring_x: Floats = x if adjusted else x[:, :0]
    level_counts = np.zeros(censoring_x.shape[1], int)
    weights = estimate_censoring_weights(
        time, event, HORIZON, np.ones(ROW_COUNT), censoring_x, level_counts
    ).weights
    rows = weights > 0
    y, family = (event & (time <= HORIZON))[rows].astype(float), sm.families.Binomial()
    fit = sm.GLM(y, sm.add_constant(x[rows]), family, var_weights=weights[rows]).fit(cov_type="HC0")
    return fit.params[1], fit.bse[1]


def simulate_band_coverage(seed: int, weighted: bool) -> bool:
    """Whether the band holds the true risk, with unequal weights or with four rows for each patient."""
    random = np.random.default_rng(seed)
    times, rows = random.exponential([12, 10, 20], (300, 3)), np.repeat(np.arange(300), 1 if weighted else 4)
    weights = random.lognormal(0, 0.8, 300) if weighted else np.ones(len(rows))
    time, status = times.min(axis=1)[rows], times.argmin(axis=1)[rows]
    curve = estimate_incidence(time, status == 1, status == 2, weights, rows, np.array([HORIZON]))
    return bool(curve.low[0] <= 0.1 / 0.15 * (1 - np.exp(-0.15 * HORIZON)) <= curve.high[0])


def main(replicate_count: int) -> None:
    seeds = range(1_000, 1_000 + replicate_count)
    for design in DESIGNS:
        cells = []
        for adjusted in (False, True):
            estimates, errors = np.array(
                [simulate_log_odds_ratio(design, seed, adjusted) for seed in seeds]
            ).T
            cells.append(f"{np.exp(estimates.mean()):.2f} ({np.mean(np.abs(estimates) < 1.96 * errors):.0%})")
        print(f"| {design} | {' | '.join(cells)} |")
    for weighted in (True, False):
        coverage = np.mean([simulate_band_coverage(seed, weighted) for seed in range(1_000, 3_000)])
        print(f"band coverage with {'weights' if weighted else 'repeated rows'}: {coverage:.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
