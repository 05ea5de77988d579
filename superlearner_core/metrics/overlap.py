"""Whether two samples share individuals, judged from how often each distinct row occurs in each.

`first` and `second` are counts by distinct row. Independent samples differ by at least sampling error,
whatever their populations, so counts that agree more closely than that come from shared individuals.
"""

import numpy as np

from superlearner_core.arrays import Ints


def compute_containment_p_value(inner: Ints, outer: Ints) -> float:
    """The approximate chance that an independent sample contains `inner`; 1 if `outer` does not."""
    from scipy.stats import binom

    if (inner > outer).any():
        return 1.0
    # Rows that only `outer` has show a broader population, which is no evidence of containment.
    totals = (inner + outer)[inner > 0]
    return float(np.exp(binom.logcdf(totals // 2, totals, inner.sum() / totals.sum()).sum()))


def compute_overlap_p_value(first: Ints, second: Ints) -> float:
    """Chernoff's bound on the lower tail of a chi-squared statistic, given each row's total count."""
    from scipy.special import logsumexp
    from scipy.stats import binom

    if not (first.any() and second.any()):
        return 1.0
    share, totals = first.sum() / (first.sum() + second.sum()), first + second

    def compute_terms(counts: Ints, total: Ints | int) -> np.ndarray:
        # Centered so that the mean is 0 for one population and positive for two.
        rest = total - counts
        return ((counts - share * total) ** 2 - (1 - share) ** 2 * counts - share**2 * rest) / (
            total * share * (1 - share)
        )

    tilts = np.geomspace(1e-3, 1e3, 60)
    log_bounds = tilts * compute_terms(first[totals > 0], totals[totals > 0]).sum()
    for total, frequency in zip(*np.unique(totals[totals > 1], return_counts=True), strict=True):
        counts = np.arange(total + 1)
        exponents = binom.logpmf(counts, total, share) - tilts[:, None] * compute_terms(counts, int(total))
        log_bounds += frequency * logsumexp(exponents, axis=1)
    return float(np.exp(min(log_bounds.min(), 0.0)))
