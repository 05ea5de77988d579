"""One scheduler serves the whole process, and gives its workers to the users' runs in turn."""

import secrets
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pickle import PicklingError
from typing import TYPE_CHECKING, Any

from superlearner_core.ensemble.memory import OUT_OF_MEMORY, is_out_of_memory
from superlearner_core.ensemble.processes import LocalWorker, Worker, load_libraries
from superlearner_core.errors import InputError

# The scheduler starts before pandas is loaded, so what needs it is imported late.
if TYPE_CHECKING:
    from superlearner_core.data.observations import Observations
    from superlearner_core.ensemble.fits import Failure, Fit, Request
    from superlearner_core.learners.pipeline import Recipe

_ATTEMPTS = 3
_MOST_LOCAL_WORKERS = 16
# A short fit is left to finish after Cancel, because a new process takes a second to start.
_GRACE = 0.4
_local: list[Scheduler] = []
_starting = threading.Lock()


class Cancelled(Exception):
    """The user stopped the run. Its finished fits stay in the fit table."""


@dataclass(eq=False)
class Work:
    """A run's fits, in batches, in the order wanted."""

    data: Observations
    batches: deque[Sequence[Request]]
    # Called on a worker's thread with each request and its fit.
    deliver: Callable[[Request, Fit | Failure], None]
    most_workers: int
    # Tells the run that the scheduler has closed, so that it waits no longer.
    cancel: Callable[[], None] = lambda: None
    name: str = field(default_factory=secrets.token_hex)
    ended: bool = False
    # Set when the run cannot finish. The run's own thread raises it.
    error: Exception | None = None
    # Recipes that no worker could run at any attempt. Their other fits are not tried.
    given_up: dict[Recipe, Failure] = field(default_factory=dict)


class Scheduler:
    def __init__(self, workers: Sequence[Worker]) -> None:
        self.workers = workers
        self._runs: deque[Work] = deque()
        self._changed = threading.Condition()
        self._cold: set[int] = set()
        self.closed = False
        self._threads = [
            threading.Thread(target=self._serve, args=(n,), daemon=True) for n in range(len(workers))
        ]
        for thread in self._threads:
            thread.start()

    def warm_up(self, workers: int | None = None) -> None:
        """Start workers now, so that they load their libraries while the user is busy."""
        with self._changed:
            self._cold = set(range(workers if workers and workers > 0 else len(self.workers)))
            self._changed.notify_all()

    def close(self) -> None:
        """Cancel every run and stop the workers, so that the program can end without waiting for a fit."""
        with self._changed:
            self.closed = True
            for work in self._runs:
                work.cancel()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    @contextmanager
    def running(self, work: Work) -> Iterator[None]:
        """Serve `work` until the block is left, for whatever reason."""
        with self._changed:
            if self.closed:
                raise Cancelled
            self._runs.appendleft(work)
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                work.ended = True
                self._runs.remove(work)
                self._changed.notify_all()

    def _serve(self, number: int) -> None:
        # The runs whose tables this worker may hold.
        holding: set[Work] = set()
        while not self.closed:
            self._step(number, holding)
        self.workers[number].reset()

    def _step(self, number: int, holding: set[Work]) -> None:
        worker = self.workers[number]
        with self._changed:
            ended = {work for work in holding if work.ended}
            turn = None if ended else self._take_turn(number)
            cold = number in self._cold
            self._cold.discard(number)
            if not (ended or turn or cold or self.closed):
                self._changed.wait()
        holding -= ended
        # A worker that has just died has nothing to forget, and is replaced at its next fit.
        with suppress(Exception):
            for work in ended:
                worker.submit(_forget, work.name)
            if cold:
                worker.submit(load_libraries)
        if turn:
            try:
                self._fit(worker, holding, *turn, _ATTEMPTS)
            except Exception as error:
                turn[0].error = error

    def _take_turn(self, number: int) -> tuple[Work, Sequence[Request]] | None:
        for work in self._runs:
            if work.batches and not work.error and number < work.most_workers:
                self._runs.remove(work)
                self._runs.append(work)
                return work, work.batches.popleft()
        return None

    def _fit(
        self, worker: Worker, holding: set[Work], work: Work, batch: Sequence[Request], attempts: int
    ) -> None:
        from superlearner_core.ensemble.worker import fit_batch

        def fitted(data: Observations | None) -> Any:
            return self._result(worker, worker.submit(fit_batch, work.name, batch, data), work)

        wanted = []
        for request in batch:
            if failure := work.given_up.get(request.recipe):
                work.deliver(request, failure)
            else:
                wanted.append(request)
        if not (batch := wanted) or work.ended or self.closed:
            return
        holding.add(work)
        try:
            fits = fitted(None) or fitted(work.data)
        except InputError:
            raise
        except Exception as error:
            if not isinstance(error, PicklingError):
                worker.reset()
                holding.clear()
            if attempts == 1 and not isinstance(error, Cancelled):
                work.given_up[batch[0].recipe] = _crash(error, batch[0].recipe)
            # One by one, so that a fit that kills its worker takes no other learner with it.
            for request in batch:
                self._fit(worker, holding, work, [request], attempts - 1)
        else:
            for request, fit in zip(batch, fits, strict=True):
                work.deliver(request, fit)

    def _result(self, worker: Worker, future: Future[Any], work: Work) -> Any:
        while not wait([future], 0.1).done:
            if self.closed or (work.ended and not wait([future], _GRACE).done):
                raise Cancelled
            worker.check_connection()
        return future.result()


def local_scheduler() -> Scheduler:
    """One worker for each core. A process starts when it is first needed."""
    from joblib import cpu_count

    with _starting:
        if not _local or _local[0].closed:
            _local[:] = [Scheduler([LocalWorker() for _ in range(min(cpu_count(), _MOST_LOCAL_WORKERS))])]
        return _local[0]


def _crash(error: Exception, recipe: Recipe) -> Failure:
    """The failure for a recipe's last attempt. Raises `InputError` if the cause is a lack of memory."""
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    from superlearner_core.ensemble.fits import Failure
    from superlearner_core.ensemble.worker import reason_for

    if isinstance(error, TerminatedWorkerError):
        raise InputError(
            f"{recipe.learner.label} could not be fitted: its worker process died three times. "
            f"The usual cause is this: {OUT_OF_MEMORY}"
        )
    if is_out_of_memory(error):
        raise InputError(f"{recipe.learner.label} could not be fitted. {OUT_OF_MEMORY}")
    return Failure(f"it could not be run by a worker process ({reason_for(error)})", True)


def _forget(run: str) -> None:
    from superlearner_core.ensemble.worker import forget

    forget(run)
