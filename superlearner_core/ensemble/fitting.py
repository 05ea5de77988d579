"""Gets a run its fits: from the fit table where it can, and from the workers where it must."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from superlearner_core.data.observations import Observations
from superlearner_core.ensemble.fits import Failure, Fit, FitTable, Request
from superlearner_core.ensemble.scheduler import Cancelled, Scheduler, Work, local_scheduler
from superlearner_core.learners.declaration import Shape
from superlearner_core.learners.library import shape_of

# A batch's seconds: long enough to hide the cost of sending it, and short enough to take turns.
# They shrink towards the end, so that no worker is left with a long one.
_SHORTEST, _LONGEST = 0.04, 0.25


@dataclass(eq=False)
class Progress:
    """A run as another thread sees it."""

    done: int = 0
    total: int = 0
    fraction: float = 0.0
    seconds_left: float | None = None
    cancelled: bool = False
    # Called on the run's own thread, about ten times a second.
    watch: Callable[[Progress], None] | None = None

    def cancel(self) -> None:
        self.cancelled = True


@dataclass(frozen=True)
class Engine:
    """Where fits are remembered and where they run. Neither can change a result."""

    fits: FitTable = field(default_factory=FitTable)
    # The most workers to use. None, or scikit-learn's -1, means all.
    jobs: int | None = None
    cluster: Scheduler | None = None

    @property
    def scheduler(self) -> Scheduler:
        return self.cluster or local_scheduler()

    @property
    def workers(self) -> int:
        available = len(self.scheduler.workers)
        return min(self.jobs, available) if self.jobs and self.jobs > 0 else available

    def seconds_for(self, requests: Iterable[Request], data: Observations) -> float:
        """A rough estimate of the wait, before anything has been fitted."""
        shape = shape_of(data)
        seconds = [expected_seconds(r, shape) for r in set(requests) if self.fits.get(r) is None]
        return max([sum(seconds) / self.workers, *seconds])

    @contextmanager
    def fitting(
        self, data: Observations, stages: Sequence[Iterable[Request]], progress: Progress
    ) -> Iterator[Fitting]:
        """Start the fits, stage by stage. Leaving the block stops whatever has not finished."""
        fitting = Fitting(self.fits, shape_of(data), progress)
        batches = deque[Sequence[Request]](batch for stage in stages for batch in fitting.enlist(stage))
        fitting.work = Work(data, batches, fitting.deliver, self.workers, progress.cancel)
        with self.scheduler.running(fitting.work):
            yield fitting


class Fitting:
    """The fits of one run. It holds them itself, so the fit table may forget them meanwhile."""

    def __init__(self, table: FitTable, shape: Shape, progress: Progress) -> None:
        self.fits: dict[Request, Fit | Failure] = {}
        # How many fits each learner needed that the table did not have.
        self.made: Counter[str] = Counter()
        self.work: Work | None = None
        self._table, self._shape, self._progress = table, shape, progress
        self._expected: dict[Request, float] = {}
        # Per learner: the seconds expected of the fits to come, and expected of and taken by the others.
        self._ahead, self._behind, self._taken = (dict[str, float]() for _ in range(3))
        self._started = time.monotonic()
        self._arrived = threading.Condition()
        progress.fraction, progress.seconds_left = 0.0, None

    def enlist(self, requests: Iterable[Request]) -> Iterator[list[Request]]:
        """Batches of the requests that are new, slowest first so that the workers finish together."""
        new = []
        for request in requests:
            if request in self.fits or request in self._expected:
                continue
            if remembered := self._table.get(request):
                self.fits[request] = remembered
            else:
                name = request.recipe.name
                self._expected[request] = expected_seconds(request, self._shape)
                self._ahead[name] = self._ahead.get(name, 0) + self._expected[request]
                self.made[name] += 1
                new.append(request)
        self._progress.done, self._progress.total = 0, len(self._expected)
        batch, seconds, left = [], 0.0, sum(map(self._expected.__getitem__, new))
        for request in sorted(new, key=self._expected.__getitem__, reverse=True):
            batch.append(request)
            if (seconds := seconds + self._expected[request]) >= min(max(left / 8, _SHORTEST), _LONGEST):
                yield batch
                batch, seconds, left = [], 0.0, left - seconds
        if batch:
            yield batch

    def deliver(self, request: Request, fit: Fit | Failure) -> None:
        self._table.put(request, fit)
        name, expected = request.recipe.name, self._expected[request]
        with self._arrived:
            self.fits[request] = fit
            self._ahead[name] -= expected
            self._behind[name] = self._behind.get(name, 0) + expected
            self._taken[name] = self._taken.get(name, 0) + fit.seconds
            self._progress.done += 1
            self._arrived.notify()

    def wait_for(self, requests: Iterable[Request]) -> None:
        for request in requests:
            while request not in self.fits:
                with self._arrived:
                    self._arrived.wait_for(lambda: request in self.fits, 0.1)  # noqa: B023
                    self._estimate()
                self.check_in()
        with self._arrived:
            self._estimate()
        self.check_in()

    def check_in(self) -> None:
        if self._progress.watch:
            self._progress.watch(self._progress)
        if self._progress.cancelled:
            raise Cancelled
        if self.work and self.work.error:
            raise self.work.error

    def _estimate(self) -> None:
        """Each learner's remaining time, corrected by how its fits have gone so far."""
        if self._progress.done == self._progress.total:
            self._progress.fraction, self._progress.seconds_left = 1.0, 0.0
        elif spent := sum(self._taken.values()):
            pace = {name: self._taken[name] / self._behind[name] for name in self._taken}
            ahead = sum(max(seconds, 0) * pace.get(name, 1.0) for name, seconds in self._ahead.items())
            self._progress.fraction = max(self._progress.fraction, spent / (spent + ahead))
            self._progress.seconds_left = (time.monotonic() - self._started) * ahead / spent


def expected_seconds(request: Request, shape: Shape) -> float:
    recipe, shape = request.recipe, replace(shape, rows=int(request.sample.counts.sum()))
    seconds = 0.0
    if recipe.screener:
        seconds = (
            {"univariate": 3e-8, "lasso": 5e-7, "forest": 8e-6}[recipe.screener[0]]
            * shape.rows
            * shape.columns
        )
        shape = replace(shape, columns=min(shape.columns, recipe.screener[1]))
    seconds += recipe.learner.seconds(shape, dict(recipe.values))
    if probe := request.probe:
        seconds *= 1 + 0.02 * probe.shuffles * len(probe.sets) if probe.shuffles else len(probe.sets)
    return seconds
