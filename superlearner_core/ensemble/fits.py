"""The fit table: `fit(recipe, sample)` is remembered, so that no question is paid for twice."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from superlearner_core.arrays import Floats
from superlearner_core.data.samples import Sample
from superlearner_core.learners.pipeline import FittedLearner, Recipe


@dataclass(frozen=True)
class Probe:
    """Asks what one step of a fit predicts without each of some sets of predictors."""

    step: int
    sets: tuple[tuple[int, ...], ...]
    # How often other patients' values are swapped in. With 0, the learner is fitted again without the set.
    shuffles: int


@dataclass(frozen=True)
class Request:
    """One fit. Two requests are equal if and only if the fits would see the same things."""

    recipe: Recipe
    sample: Sample = field(compare=False)
    # The digests of the data and of the sample.
    seen: tuple[str, str]
    seed: int
    final: bool = False
    probe: Probe | None = None


@dataclass(frozen=True, eq=False)
class Fit:
    """Predictions have the path's steps on their first axis; a probe's have sets, then shuffles."""

    left_out: Floats
    # For the sample's own rows: from bagged learners, and from the final fits.
    out_of_bag: Floats | None = None
    apparent: Floats | None = None
    final: tuple[FittedLearner, ...] = ()
    notes: tuple[str, ...] = ()
    seconds: float = 0.0
    size: int = 0


@dataclass(frozen=True)
class Failure:
    reason: str
    # A crash says nothing about the learner, so it is not remembered.
    crashed: bool = False
    seconds: float = 0.0
    size: int = 0


class FitTable:
    """One user's fits. Past its budget in bytes, those least recently used are forgotten."""

    def __init__(self, budget: int = 1_000_000_000) -> None:
        self.budget = budget
        self._fits: OrderedDict[Request, Fit | Failure] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._fits)

    def __reduce__(self) -> tuple[type[FitTable], tuple[int]]:
        """A copy starts empty: fits can always be made again, and a lock cannot be copied."""
        return FitTable, (self.budget,)

    def get(self, request: Request) -> Fit | Failure | None:
        with self._lock:
            if request in self._fits:
                self._fits.move_to_end(request)
            return self._fits.get(request)

    def put(self, request: Request, fit: Fit | Failure) -> None:
        with self._lock:
            crashed = isinstance(fit, Failure) and fit.crashed
            if crashed or request in self._fits or _cost(request, fit) > self.budget:
                return
            self._fits[request] = fit
            self._size += _cost(request, fit)
            while self._size > self.budget:
                self._size -= _cost(*self._fits.popitem(last=False))


def _cost(request: Request, fit: Fit | Failure) -> int:
    # The key holds the sample's counts, and the objects themselves take about a kilobyte.
    return fit.size + request.sample.counts.nbytes + 1_000
