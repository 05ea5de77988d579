"""Local worker processes. This module imports nothing heavy, so they can start before anything else."""

import gc
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Executor, Future
from importlib import import_module
from multiprocessing import resource_tracker
from typing import Any, Protocol

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_QUIET_TRACKER = "ignore:resource_tracker"
_USUALLY_NEEDED = (
    "superlearner_core.ensemble.worker",
    "superlearner_core.learners.catalogue",
    "sklearn.linear_model",
    "sklearn.tree",
    "lightgbm",
)


class Worker(Protocol):
    """Runs one call at a time, somewhere."""

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def reset(self) -> None:
        """Abandon the running call, and be ready for another."""

    def check_connection(self) -> None:
        """Raise `InputError` if the running call cannot return and its future will not say so."""
        return


class LocalWorker(Worker):
    """A process of its own, so that stopping one user's fit cannot touch another's.

    `joblib.Parallel` would share processes between users, and writes large arrays to files.
    """

    def __init__(self) -> None:
        self._executor: Executor | None = None

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        from joblib.externals.loky import ProcessPoolExecutor

        if self._executor is None:
            _hush()
            self._executor = ProcessPoolExecutor(
                1, initializer=_start, initargs=(os.getpid(),), env=dict.fromkeys(_THREAD_LIMITS, "1")
            )
        return self._executor.submit(function, *arguments)

    def reset(self) -> None:
        executor, self._executor = self._executor, None
        if executor is not None:
            executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


def load_libraries() -> None:
    """Modules are not garbage. The collector would walk through them as they load, and then every second."""
    gc.disable()
    try:
        for name in _USUALLY_NEEDED:
            import_module(name)
        gc.freeze()
    finally:
        gc.enable()


def _hush() -> None:
    """Ready this thread to start a process that never writes to the user's terminal."""
    # loky warns when it renews a worker that has grown, and when it has no tool to look for grandchildren.
    warnings.filterwarnings("ignore", "A worker stopped while|Failed to kill subprocesses")
    # Its tracker process frees the semaphores of a parent that was killed, and would call that a leak.
    if _QUIET_TRACKER not in (given := os.environ.get("PYTHONWARNINGS", "")):
        os.environ["PYTHONWARNINGS"] = ",".join(filter(None, [given, _QUIET_TRACKER]))
    if sys.platform != "win32":
        # A child inherits this thread's mask, which shields it from Ctrl+C until `_start` has run.
        # Starting the standard library's tracker would lift the mask, so that comes first.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _start(parent: int) -> None:
    # A dying worker would print a traceback. The parent reports the failure instead.
    with open(os.devnull, "wb") as null_device:
        os.dup2(null_device.fileno(), 2)
    # Ctrl+C reaches the whole process group; the parent decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Windows keeps a dead parent's id, so there is nothing to watch.
    if sys.platform != "win32":
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
        # Pages come first when the cores are busy.
        os.nice(5)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, which may hold patients' data."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
