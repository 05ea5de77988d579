"""How often true values pass for missing-value codes, and how often codes are found, in simulated columns.

python -m benchmarks.sentinel_values
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from superlearner_core.data.columns.sentinel_values import Sentinels, find_sentinels

ROW_COUNTS, REPEAT_COUNT, CODED_SHARE = (40, 100, 300, 2000), 500, 0.03

# For each kind of column: how to draw it, and a code that it might hold.
COLUMNS: dict[str, tuple[Callable[[np.random.Generator, int], Any], int]] = {
    "yes/no as 1/2": (lambda rng, size: rng.integers(1, 3, size), 9),
    "five-point scale": (lambda rng, size: rng.integers(1, 6, size), 9),
    "count with a long tail": (lambda rng, size: rng.negative_binomial(0.7, 0.45, size), 99),
    "length of stay": (lambda rng, size: np.ceil(rng.lognormal(1.6, 0.9, size)), 999),
    "C-reactive protein": (lambda rng, size: rng.lognormal(3.5, 1.2, size).round(), -99),
    "age": (lambda rng, size: rng.normal(65, 13, size).round().clip(18, 104), 999),
    "oxygen saturation": (lambda rng, size: 99 - rng.poisson(3, size), -9),
    "change score": (lambda rng, size: rng.normal(15, 7, size).round(), -99),
}


def classify_column(values: Any) -> Sentinels:
    return find_sentinels(*np.unique(values.astype(float), return_counts=True))


def main() -> None:
    rng = np.random.default_rng(1)
    print("| column | no code: value lost | no code: stop | code | read as missing | stop | not found |")
    print("|---|---|---|---|---|---|---|")
    for name, (draw, code) in COLUMNS.items():
        outcomes = []
        for row_count in np.repeat(ROW_COUNTS, REPEAT_COUNT):
            values = draw(rng, row_count)
            clean = classify_column(values)
            values[: round(CODED_SHARE * row_count)] = code
            coded = classify_column(values)
            found = str(code) in coded.certain, str(code) in coded.suspected
            outcomes.append((bool(clean.certain), bool(clean.suspected), *found, not any(found)))
        shares = [f"{share:.1%}" for share in np.mean(outcomes, axis=0)]
        print("|", " | ".join([name, *shares[:2], str(code), *shares[2:]]), "|")


if __name__ == "__main__":
    main()
