"""Time `read_table` against `pandas.read_csv` on clean simulated files of 100,000 rows by 50 columns.

Run: python -m benchmarks.reading
"""

import io
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from superlearner_core.data.reading import read_table

ROWS, COLUMNS, REPEATS = 100_000, 50, 5


def main() -> None:
    print(f"{'file':24}{'MB':>6}{'read_csv':>10}{'read_table':>12}{'ratio':>7}")
    for name, frame in simulated_tables().items():
        data = frame.to_csv(index=False).encode()
        theirs = seconds(lambda data: pd.read_csv(io.BytesIO(data)), data)
        ours = seconds(read_table, data)
        print(f"{name:24}{len(data) / 2**20:6.0f}{theirs:10.2f}{ours:12.2f}{ours / theirs:7.1f}")


def simulated_tables() -> dict[str, pd.DataFrame]:
    random = np.random.default_rng(0)
    names = [f"x{position}" for position in range(COLUMNS)]
    numbers = pd.DataFrame(random.normal(50, 10, (ROWS, COLUMNS)), columns=names)
    clinical = numbers.round(1).mask(random.random(numbers.shape) < 0.05)
    for name in names[25:35]:
        clinical[name] = random.poisson(3, ROWS)
    for name in names[35:]:
        clinical[name] = random.choice(["never", "former", "current"], ROWS)
    clinical["x0"] = [f"P{number:06}" for number in range(ROWS)]
    clinical["x1"] = pd.Timestamp("2015-01-01") + pd.to_timedelta(random.integers(0, 3000, ROWS), unit="D")
    return {
        "full-precision numbers": numbers,
        "numbers to 3 decimals": numbers.round(3),
        "mixed clinical": clinical,
        "zeros and ones": (numbers > 50).astype(int),
    }


def seconds(read: Callable[[bytes], object], data: bytes) -> float:
    """The least of several runs, by the clock."""
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        read(data)
        times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    main()
