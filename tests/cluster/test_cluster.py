import os
import signal
import socket
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from planted import checkerboard, dated

import penchant as pc
from penchant import cluster
from penchant.cli.main import run
from penchant.cluster import connection, sharding
from penchant.cluster.workers import Workers


def in_files(rows, parts=3, suffix="parquet"):
    Path("ratings").mkdir()
    for n, part in enumerate(rows.iter_slices(len(rows) // parts + 1)):
        getattr(part, f"write_{suffix}")(f"ratings/{n}.{suffix}")
    return f"ratings/*.{suffix}"


def untidy():
    """Shuffled, with text ids, and with pairs that are repeated in other files."""
    rows = pl.concat([dated(checkerboard(seed=seed)) for seed in (0, 1)]).sample(
        fraction=1, shuffle=True, seed=0
    )
    return rows.with_columns(user=pl.format("u{}", "user"))


def assert_alike(model, alone):
    assert model.settings == alone.settings and model.data.to_polars().equals(alone.data.to_polars())
    np.testing.assert_allclose(model.complete(), alone.complete(), atol=1e-4)
    assert model.recommend().items == alone.recommend().items


@pytest.fixture(autouse=True)
def several_shards_each(monkeypatch):
    monkeypatch.setattr(sharding, "SHARD_ENTRIES", 2000)


@pytest.mark.parametrize(("solver", "suffix"), [(pc.ALS(), "parquet"), (pc.Bayes(epochs=12), "csv")])
def test_ratings_give_the_model_that_one_machine_does(client, solver, suffix):
    pc.fit(in_files(untidy(), suffix=suffix), solver, cluster=client).save("model")
    assert_alike(pc.load("model"), pc.fit(untidy(), solver))


def test_counts_do_too_and_ids_that_come_to_nothing_go(client):
    refunds = pl.DataFrame(
        {"user": ["u7", "u7", "zed", "u1"], "item": [99, 99, 3, -5], "quantity": [2, -2, -1, 0]}
    )
    rows = pl.concat([untidy().select("user", "item", quantity=pl.col("rating").cast(int)), refunds])
    model = pc.fit(in_files(rows), cluster=client)
    assert model.settings["solver"] == "implicit-als" and "zed" not in model.users and 99 not in model.items
    assert_alike(model, pc.fit(rows))


def test_data_read_once_takes_options_attributes_validation_and_a_warm_start(client):
    train, test = pc.read(checkerboard()).split()
    rows = train.to_polars().rename({"value": "x"}).with_columns(y=3)
    in_files(rows)
    sharded = cluster.read("ratings", client, value_column="x", items={0: "Zero"})
    extras = {"validation": test, "item_features": [{"id": n, "kind": "ab"[n % 2]} for n in range(62)]}
    model, alone = (pc.fit(data, pc.ALS(epochs=2), **extras) for data in (sharded, train))
    assert_alike(model, alone)
    assert model.data.titles[0] == "Zero"
    assert_alike(pc.fit(sharded, start=model), pc.fit(train, start=alone))


@pytest.mark.parametrize("solver", [pc.ALS(), pc.Bayes(epochs=8)])
def test_a_killed_worker_costs_only_time(client, solver):
    def kill_one(row):
        if row["epoch"] == 3:
            os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)

    client.wait_for_workers(2)
    before = set(client.nthreads())
    assert_alike(
        pc.fit(in_files(untidy()), solver, cluster=client, on_epoch=kill_one), pc.fit(untidy(), solver)
    )
    assert before - set(client.nthreads())


def test_the_graph_does_not_grow_with_the_epochs(client):
    sizes = []

    def count_tasks(row):
        sizes.append(len(client.cluster.scheduler.tasks))

    pc.fit(in_files(checkerboard()), pc.ALS(epochs=12), cluster=client, on_epoch=count_tasks)
    assert min(sizes[-4:]) <= max(sizes[:4])


def test_each_worker_holds_a_share_and_none_holds_all(client):
    client.wait_for_workers(2)
    workers = cluster.read(in_files(checkerboard()), client).workers
    assert isinstance(workers, Workers)
    for side in workers.sides:
        connection.finish(client, side.shards)
        assert len({holder for holders in client.who_has(side.shards).values() for holder in holders}) == 2
        assert sum(len(shard.index) for shard in client.gather(side.shards)) == len(checkerboard())


def test_workers_write_every_list_and_replace_only_earlier_lists(client):
    model = pc.fit(untidy(), pc.ALS())
    model.save("model")
    for n in (5, 3):
        cluster.recommend_all("model", "lists", client, n, deny=[0, 1])
        assert pl.read_parquet("lists").equals(model.recommend(n=n, deny=[0, 1]).to_polars())
    assert len(list(Path("lists").iterdir())) > 1 and sorted(map(str, Path().iterdir())) == ["lists", "model"]
    Path("lists/part-00000.parquet").touch()
    for destination in ("lists", "model"):
        with pytest.raises(pc.PenchantError, match="would be lost"):
            cluster.recommend_all("model", destination, client)


def test_a_bad_row_in_one_partition_is_named(client):
    pattern = in_files(checkerboard(), suffix="csv")
    with Path("ratings/1.csv").open("a") as file:
        file.write("1,2,good\n")
    with pytest.raises(pc.PenchantError, match=r'1.csv, line \d+: "good" is not a rating'):
        pc.fit(pattern, cluster=client)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"solver": pc.SGD()}, "sgd solver cannot run on a cluster"),
        ({"solver": pc.BPR()}, "bpr solver cannot run on a cluster"),
        ({"solver": pc.Bayes(time_windows="1d")}, "keeps no times"),
        ({"validation": 0.1}, "holds out no share"),
        ({"data": checkerboard()}, "Workers read their own data"),
        ({"data": "nothing/*.csv"}, "matches no file"),
        ({"cluster": 2}, "must be a Dask client"),
    ],
)
def test_what_a_cluster_cannot_do_is_refused(client, arguments, message):
    with pytest.raises(pc.PenchantError, match=message):
        pc.fit(**{"data": "ratings.csv", "cluster": client, **arguments})


def test_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr(pc, "__version__", "99")
    with pytest.raises(pc.PenchantError, match=r"has penchant 99, but tcp://127.0.0.1:\d+ has"):
        pc.fit("ratings.csv", cluster=client)


def test_versions_are_checked_once_for_each_job(client, monkeypatch):
    checked = []
    monkeypatch.setattr(connection, "_check_versions", checked.append)
    with connection.connected(client), connection.connected(client):
        assert checked == [client]
    with connection.connected(client):
        assert checked == [client, client]


def test_a_scheduler_that_does_not_answer_is_given_up_on(monkeypatch):
    monkeypatch.setattr(connection, "CONNECTING_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(pc.PenchantError, match="Cannot reach a Dask scheduler"):
            pc.fit("ratings.csv", cluster=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_a_cluster_without_workers_is_given_up_on(no_workers, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0.5)
    with pytest.raises(pc.PenchantError, match="no worker"):
        pc.fit("ratings.csv", cluster=no_workers.scheduler_address)


def test_the_commands_train_and_list_on_a_cluster(client, capsys):
    def command(*arguments):
        with pytest.raises(SystemExit) as stopped:
            run(list(arguments))
        return stopped.value.code or 0, capsys.readouterr().err

    pattern, address = in_files(untidy()), client.scheduler.address
    assert command("train", pattern, "--solver", "als", "--cluster", "local", "--threads", "1")[0] == 0
    assert_alike(model := pc.load("ratings.penchant"), pc.fit(pattern, pc.ALS()))
    assert command("recommend", "ratings.penchant", "--all", "--cluster", address, "-o", "lists")[0] == 0
    assert pl.read_parquet("lists").equals(model.recommend().to_polars())
    for mistake in (["--solver", "sgd"], ["--test", "0.2"], ["--half-life", "1d"]):
        status, message = command("train", pattern, "--cluster", address, *mistake)
        assert status == 1 and message.startswith("Error:") and "cluster" in message
