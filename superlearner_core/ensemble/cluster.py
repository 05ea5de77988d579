"""The same fits on a Dask cluster. Each of its worker processes takes the place of a local one."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from superlearner_core.ensemble.fitting import Engine
from superlearner_core.ensemble.processes import Worker
from superlearner_core.ensemble.scheduler import Scheduler
from superlearner_core.errors import InputError

_SECONDS_TO_CONNECT = 10
# In seconds: between requests to the Dask scheduler, and without a reply that lists a worker.
_POLL_INTERVAL, _RESPONSE_TIMEOUT = 1.0, 30.0
_connections: dict[str, Connection] = {}
_schedulers: dict[str, Scheduler] = {}
_connecting = threading.RLock()


class Connection:
    """A Dask client that detects the loss of its cluster. Dask's futures would stay pending for ever."""

    def __init__(self, address: str) -> None:
        self.address, self.client = address, _connect(address)
        self.workers: list[str] = sorted(self.client.nthreads())
        if not self.workers:
            self.client.close()
            raise InputError(f"The Dask cluster at {address} has no workers. Start some, then try again.")
        self._failure: str | None = None
        self._next_poll = 0.0
        self._lock = threading.Lock()

    @property
    def is_open(self) -> bool:
        return self.client.status == "running" and not self._failure

    def require_open(self) -> None:
        """Raise `InputError` if the cluster is lost."""
        with self._lock:
            if self.is_open and time.monotonic() >= self._next_poll:
                self._failure = self._poll_scheduler()
                self._next_poll = time.monotonic() + _POLL_INTERVAL
            if not self.is_open:
                raise InputError(
                    f"The Dask cluster at {self.address} {self._failure or 'closed the connection'}, so the "
                    "run was stopped. Restart the cluster and run again, or leave out --dask."
                )

    def _poll_scheduler(self) -> str | None:
        """Why the cluster cannot run a fit, or None if it can. A worker gets time to restart."""
        deadline = time.monotonic() + _RESPONSE_TIMEOUT
        try:
            while not self.client.nthreads(callback_timeout=_RESPONSE_TIMEOUT):
                if time.monotonic() > deadline:
                    return f"has had no workers for {_RESPONSE_TIMEOUT:g} seconds"
                time.sleep(_POLL_INTERVAL)
        except Exception:  # Its type depends on how far the client has got with closing.
            return "stopped responding"
        return None


class DaskWorker(Worker):
    def __init__(self, address: str, index: int) -> None:
        self._address, self._index = address, index
        self._connection = _get_connection(address)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        connection = self._connection = _get_connection(self._address)
        # Each call goes to the worker that already has the table; if that one has gone, to any other.
        worker = connection.workers[self._index % len(connection.workers)]
        executor = connection.client.get_executor(pure=False, workers=[worker], allow_other_workers=True)
        # Bound beforehand, since Dask would search the arguments for tasks of its own.
        future: Future[Any] = executor.submit(partial(function, *arguments))
        return future

    def check_connection(self) -> None:
        self._connection.require_open()

    def reset(self) -> None:
        """Dask cannot interrupt a fit, so it runs to its end and is ignored."""


def engine_on(dask: str | None, jobs: int | None = None) -> Engine:
    """An engine with an empty fit table, on the cluster at that address or else on this machine."""
    return Engine(jobs=jobs, cluster=cluster_scheduler(dask) if dask else None)


def cluster_scheduler(address: str) -> Scheduler:
    """The process's scheduler for the cluster at this address, with as many workers as it had at first."""
    with _connecting:
        if address not in _schedulers:
            worker_count = len(_get_connection(address).workers)
            _schedulers[address] = Scheduler([DaskWorker(address, index) for index in range(worker_count)])
        return _schedulers[address]


def _get_connection(address: str) -> Connection:
    """A lost connection is replaced, so that a dashboard can go on after its cluster is restarted."""
    with _connecting:
        if address not in _connections or not _connections[address].is_open:
            _connections[address] = Connection(address)
        return _connections[address]


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A cluster needs the dask extra. In the checkout: pip install ".[dask]"') from None
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler answered at {address}. Give its address, as in tcp://127.0.0.1:8786."
        ) from None
