import numpy as np
import pytest

from superlearner_core import Analysis, InputError
from superlearner_core.data.table import as_table
from superlearner_core.ensemble import cluster
from superlearner_core.ensemble.fitting import Engine, Progress
from superlearner_core.ensemble.settings import Settings
from superlearner_core.ensemble.study import plan_study
from tests import simulated
from tests.ensemble.running import study_of

distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
STUDY = plan_study(
    as_table(simulated.binary(120)),
    Settings.of(outcome="y", folds=6, learners=["logistic", "forest:trees=100", "boosting:trees=200"]),
)
# Dask starts an HTTP server even without a dashboard, by default on a fixed port of every interface.
OPTIONS = {
    "host": "127.0.0.1",
    "protocol": "tcp",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "threads_per_worker": 1,
    "silence_logs": 60,
}


@pytest.fixture(scope="module")
def dask():
    with distributed.LocalCluster(n_workers=2, **OPTIONS) as local:
        scheduler = cluster.cluster_scheduler(local.scheduler_address)
        yield local
        scheduler.close()
        del cluster._schedulers[local.scheduler_address]
        cluster._connections.pop(local.scheduler_address).client.close()


def assert_same_as_local(analysis):
    for name, predicted in Analysis.run(STUDY, Engine()).predictions.items():
        np.testing.assert_array_equal(analysis.predictions[name], predicted)


def test_a_cluster_gives_the_local_results_and_gets_the_table_once_per_worker(dask, monkeypatch):
    sent, submit = [], cluster.DaskWorker.submit

    def counting(worker, function, *arguments):
        sent.extend(worker for argument in arguments if argument is STUDY.task.data)
        return submit(worker, function, *arguments)

    monkeypatch.setattr(cluster.DaskWorker, "submit", counting)
    assert_same_as_local(
        Analysis.run(STUDY, Engine(cluster=cluster.cluster_scheduler(dask.scheduler_address)))
    )
    assert len(sent) == len(set(sent)) == 2


def test_a_worker_stopped_midway_changes_nothing(dask):
    stopped = []

    def stop_one(progress):
        if progress.done and not stopped:
            stopped.append(progress.done / progress.total)
            dask.sync(dask.workers[0].kill, timeout=0.5)

    engine = Engine(cluster=cluster.cluster_scheduler(dask.scheduler_address))
    assert_same_as_local(Analysis.run(STUDY, engine, Progress(watch=stop_one)))
    assert 0 < stopped[0] < 1


def test_a_malformed_address_gets_a_message():
    with pytest.raises(InputError, match="No Dask scheduler answered"):
        cluster.cluster_scheduler("nonsense://")


def test_a_run_stops_when_the_dask_scheduler_dies_and_the_engine_reconnects(dask, monkeypatch):
    with distributed.LocalCluster(n_workers=1, processes=False, **OPTIONS) as doomed:
        address = doomed.scheduler_address
        engine = Engine(cluster=cluster.cluster_scheduler(address))
        monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 1)

        def close_scheduler(progress):
            if progress.done and doomed.scheduler.status.name == "running":
                doomed.sync(doomed.scheduler.close)

        with pytest.raises(InputError, match=f"Dask .* at {address}"):
            Analysis.run(STUDY, engine, Progress(watch=close_scheduler))

    connect, study = cluster._connect, study_of(simulated.binary(), learners=["mean"], folds=2)
    monkeypatch.undo()
    monkeypatch.setattr(cluster, "_connect", lambda _: connect(dask.scheduler_address))
    assert Analysis.run(study, engine).learners == ["mean"]
    cluster._schedulers.pop(address).close()
    cluster._connections.pop(address).client.close()
