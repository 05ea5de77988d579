"""Measure how fitting ends: on Cancel, after many runs, and on Ctrl+C or SIGTERM. Needs Linux and psutil.

Run: python -m benchmarks.faults
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from superlearner_core.api import Analysis, analyze
from superlearner_core.data.table import as_table
from superlearner_core.ensemble.fitting import Engine, Progress
from superlearner_core.ensemble.scheduler import Cancelled
from superlearner_core.ensemble.settings import Settings
from superlearner_core.ensemble.study import plan_study

IDLE_WITHIN, MOST_GROWTH_MB, RUNS = 2.0, 20, 50


def main() -> None:
    if sys.argv[1:] == ["--fit"]:
        # As in a terminal: a benchmark started in the background passes on an order to ignore Ctrl+C.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            long_run(Progress())
        return
    passed = [
        *(stop(number, busy) for number in (signal.SIGINT, signal.SIGTERM) for busy in (False, True)),
        memory_is_level(),
        cancel_frees_cores(),
    ]
    sys.exit(not all(passed))


def stop(number: signal.Signals, busy: bool) -> bool:
    """Signal a fitting program of our own, while its workers start or once they are busy."""
    with tempfile.TemporaryDirectory() as folder:
        program = subprocess.Popen(
            [sys.executable, __file__, "--fit"],
            env=os.environ | {"TMPDIR": folder},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        wait_for_workers(psutil.Process(program.pid), 3.0 if busy else 0.05)
        family, sent = psutil.Process(program.pid).children(recursive=True), time.monotonic()
        # A terminal sends Ctrl+C to the whole process group; `kill` reaches the one process.
        (os.killpg if number == signal.SIGINT else os.kill)(program.pid, number)
        # The pipe closes when the last process that could write to it has gone.
        noise = program.communicate(timeout=60)[0].decode()
        seconds = time.monotonic() - sent
        time.sleep(0.2)
        left = {
            "processes": sum(map(is_alive, family)),
            "temporary files": len(list(Path(folder).iterdir())),
            "/dev/shm entries": len(list(Path("/dev/shm").glob(f"*loky-{program.pid}-*"))),
            "characters printed": len(noise),
        }
    counts = ", ".join(f"{count} {what}" for what, count in left.items())
    print(f"{number.name} while {'fitting' if busy else 'starting'}: gone in {seconds:.1f} s; {counts}")
    print(noise, end="")
    return not any(left.values())


def memory_is_level() -> bool:
    """Each run has a new table and a new fit table, as each new visitor would."""
    megabytes, us = [], psutil.Process()
    for seed in range(RUNS):
        analyze(simulated(5_000, seed), "y", learners=["mean", "logistic"], folds=3)
        megabytes.append(sum(process.memory_info().rss for process in [us, *us.children()]) / 2**20)
    print(
        f"Memory of all processes: {megabytes[9]:.0f} MB after 10 runs, {megabytes[-1]:.0f} MB after {RUNS}"
    )
    return megabytes[-1] - megabytes[9] < MOST_GROWTH_MB


def cancel_frees_cores() -> bool:
    us, progress = psutil.Process(), Progress()
    run = threading.Thread(target=long_run, args=(progress,))
    run.start()
    wait_for_workers(us, cpu_seconds(us.children()) + 2)
    progress.cancel()
    cancelled = last_busy = time.monotonic()
    used = cpu_seconds(us.children())
    while time.monotonic() < cancelled + 3 * IDLE_WITHIN:
        time.sleep(0.05)
        if (now := cpu_seconds(us.children())) != used:
            used, last_busy = now, time.monotonic()
    run.join()
    print(f"Cancel to idle cores: {last_busy - cancelled:.2f} s (at most {IDLE_WITHIN:g} s)")
    return last_busy - cancelled <= IDLE_WITHIN


def long_run(progress: Progress) -> None:
    """Its fits are far longer than any wait that is measured, so none ends by itself meanwhile."""
    settings = Settings.of(outcome="y", learners=["forest:trees=10000"], long_run=True)
    with suppress(Cancelled):
        Analysis.run(plan_study(as_table(simulated(3_000, 0)), settings), Engine(), progress)


def simulated(rows: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 10))).add_prefix("x")
    return frame.assign(y=(frame.x0 + random.logistic(size=rows) > 0).astype(int))


def wait_for_workers(parent: psutil.Process, seconds: float) -> None:
    """Until the workers have used this much processor time between them."""
    while cpu_seconds([child for child in parent.children() if is_worker(child)]) < seconds:
        time.sleep(0.01)


def is_worker(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return "popen_loky" in " ".join(process.cmdline())
    return False


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def cpu_seconds(processes: list[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


if __name__ == "__main__":
    main()
