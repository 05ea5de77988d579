"""The scheduler, with real processes where a process is the point. No test here asserts a time."""

import os
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from superlearner_core.ensemble import worker as in_worker
from superlearner_core.ensemble.fitting import Engine, Progress
from superlearner_core.ensemble.processes import LocalWorker
from superlearner_core.ensemble.scheduler import Cancelled, Scheduler, Work
from superlearner_core.ensemble.study import flat
from superlearner_core.errors import InputError
from superlearner_core.learners.regression import fit_mean
from tests import simulated
from tests.ensemble.running import (
    InlineWorker,
    add_learner,
    assert_same,
    finish,
    inline_engine,
    run,
    study_of,
)

FRAME = simulated.binary()
QUICK = {"learners": ["mean", "knn:k=5/9"], "folds": 4}


@pytest.fixture(scope="module")
def scheduler():
    scheduler = Scheduler([LocalWorker()])
    yield scheduler
    scheduler.close()


def eventually(condition):
    for _ in range(6_000):
        if found := condition():
            return found
        time.sleep(0.01)
    pytest.fail("it never happened")


def stalling(marker):
    """A fit that writes its process's id and then never ends, the first time that it is run."""

    def fit(training, values):
        if not marker.exists():
            marker.write_text(str(os.getpid()))
            time.sleep(600)
        return fit_mean(training, values)

    return fit


def stalled_process(marker):
    return psutil.Process(int(eventually(lambda: marker.exists() and marker.read_text())))


def test_one_and_two_workers_give_identical_results():
    learners = ["logistic", "forest:trees=10", "boosting:trees=10,subsample=0.5", "svm"]
    one, two = (run(FRAME, Engine(jobs=jobs), learners=learners, folds=4) for jobs in (1, 2))
    assert len(one.learners) == 4
    assert_same(one, two)


def test_minus_one_job_means_every_worker():
    assert inline_engine(jobs=-1).workers == 1


def test_cancel_stops_the_fit_keeps_finished_ones_and_spares_another_run(scheduler, monkeypatch, tmp_path):
    # The slowest fits go first, so the declared times put `done` ahead of `stalls`.
    add_learner(monkeypatch, "done", fit_mean, seconds=2)
    add_learner(monkeypatch, "stalls", stalling(tmp_path / "pid"), seconds=1)
    engine, progress = Engine(cluster=scheduler), Progress()
    study = study_of(FRAME, learners=["done", "stalls"], folds=4)
    with ThreadPoolExecutor(2) as users:
        mine = users.submit(finish, study, engine, progress)
        process = stalled_process(tmp_path / "pid")
        theirs = users.submit(run, FRAME, Engine(cluster=scheduler), **QUICK)
        progress.cancel()
        with pytest.raises(Cancelled):
            mine.result()
        assert_same(theirs.result(), run(FRAME, **QUICK))
    assert not process.is_running()
    assert finish(study, engine).fits_made == {"done": 11 - 4, "stalls": 11}


def test_a_killed_worker_costs_a_retry_and_nobody_their_run(scheduler, monkeypatch, tmp_path):
    add_learner(monkeypatch, "stalls", stalling(tmp_path / "pid"))
    with ThreadPoolExecutor(2) as users:
        mine = users.submit(run, FRAME, Engine(cluster=scheduler), learners=["mean", "stalls"], folds=4)
        process = stalled_process(tmp_path / "pid")
        theirs = users.submit(run, FRAME, Engine(cluster=scheduler), **QUICK)
        process.kill()
        assert mine.result().learners == ["mean", "stalls"]
        assert_same(theirs.result(), run(FRAME, **QUICK))


def test_a_request_that_cannot_be_pickled_says_so(scheduler, monkeypatch):
    lock = threading.Lock()
    add_learner(monkeypatch, "locked", lambda training, values: lock and fit_mean(training, values))
    results = run(FRAME, Engine(cluster=scheduler), learners=["mean", "locked"], folds=3)
    assert results.learners == ["mean"]
    (note,) = results.notes
    assert "Could not pickle" in note
    assert "memory" not in note


def test_workers_forget_a_table_when_its_run_ends(scheduler):
    def tables_held():
        return scheduler.workers[0].submit(lambda: len(in_worker._tables)).result()

    study = study_of(FRAME, **QUICK)
    with Engine(cluster=scheduler).fitting(study.task.data, [flat(study.needs)], Progress()) as fitting:
        fitting.wait_for(flat(study.needs))
        assert tables_held() == 1
    assert eventually(lambda: tables_held() == 0)


def test_closing_cancels_runs_and_stops_their_workers(monkeypatch, tmp_path):
    add_learner(monkeypatch, "stalls", stalling(tmp_path / "pid"))
    own = Scheduler([LocalWorker()])
    with ThreadPoolExecutor(1) as users:
        mine = users.submit(run, FRAME, Engine(cluster=own), learners=["stalls"], folds=3)
        process = stalled_process(tmp_path / "pid")
        own.close()
        assert not process.is_running()
        assert isinstance(mine.exception(), Cancelled)
    with pytest.raises(Cancelled):
        run(FRAME, Engine(cluster=own), **QUICK)


class DyingWorker(InlineWorker):
    """Dies, as loky reports it, whenever it is sent the learner `fatal`."""

    deaths = 0

    def submit(self, function, *arguments):
        from joblib.externals.loky.process_executor import TerminatedWorkerError

        if function is in_worker.fit_batch and any(r.recipe.name == "fatal" for r in arguments[1]):
            self.deaths += 1
            raise TerminatedWorkerError
        return super().submit(function, *arguments)


def test_a_learner_that_kills_its_worker_stops_the_run_and_is_named(monkeypatch):
    add_learner(monkeypatch, "fatal", fit_mean)
    worker = DyingWorker()
    with pytest.raises(InputError, match=r"Fatal could not be fitted.*died three times.*Memory ran out"):
        run(FRAME, Engine(cluster=Scheduler([worker])), learners=["mean", "fatal"], folds=4)
    assert worker.deaths == 3


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("std::bad_alloc")])
def test_running_out_of_memory_stops_the_run_and_is_not_cached(monkeypatch, error):
    errors = [error]

    def fail_once(training, values):
        if errors:
            raise errors.pop()
        return fit_mean(training, values)

    add_learner(monkeypatch, "greedy", fail_once)
    engine = inline_engine()
    with pytest.raises(InputError, match=r"Greedy could not be fitted\. Memory ran out"):
        run(FRAME, engine, learners=["mean", "greedy"], folds=3)
    assert run(FRAME, engine, learners=["mean", "greedy"], folds=3).learners == ["mean", "greedy"]


def test_an_error_on_a_scheduler_thread_ends_the_run(monkeypatch):
    def fail_to_store(request, fit):
        raise MemoryError

    engine = inline_engine()
    monkeypatch.setattr(engine.fits, "put", fail_to_store)
    with pytest.raises(MemoryError):
        run(FRAME, engine, learners=["mean"], folds=3)


def test_runs_take_turns():
    study, order, both_waiting = study_of(FRAME, learners=["mean"], folds=4), [], threading.Event()

    def work(user):
        def deliver(request, fit):
            both_waiting.wait()
            order.append(user)

        return Work(study.task.data, deque([request] for request in flat(study.needs)[:4]), deliver, 1)

    scheduler = Scheduler([InlineWorker()])
    with scheduler.running(work("a")), scheduler.running(work("b")):
        both_waiting.set()
        eventually(lambda: len(order) == 8)
    scheduler.close()
    assert "".join(order) in ("abababab", "babababa")
