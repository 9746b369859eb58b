import logging

import pytest
from distributed import Client, LocalCluster


def loopback_cluster(workers):
    any_port = "127.0.0.1:0"
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=any_port,
        worker_dashboard_address=any_port,
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="package")
def client():
    """A real scheduler, with two worker processes that are started again if they die."""
    with loopback_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def no_workers():
    with loopback_cluster(0) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
