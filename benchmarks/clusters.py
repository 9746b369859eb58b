"""Penchant on Dask workers of this machine. Run as a program, it prints the table of a large fit.

Its arguments are a solver's class, the epochs, and each worker's memory limit in megabytes.
"""

import logging
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from distributed import Client, LocalCluster

import penchant as pc
from benchmarks import workloads
from benchmarks.contest import THREADS, Result, Split, peak_bytes, timed
from penchant import cluster

WORKERS = 4


def ratings(split: Split, from_files: bool, **settings: Any) -> Result:
    """ALS on a worker for each core: with the reading and sharding of Parquet files, or after those."""
    solver, frame = (
        pc.ALS(**settings),
        pl.DataFrame(split.train._asdict()).drop("time").rename({"value": "rating"}),
    )
    with tempfile.TemporaryDirectory() as folder, _workers(THREADS) as client:
        for n, part in enumerate(frame.iter_slices(len(frame) // 8 + 1)):
            part.write_parquet(f"{folder}/{n}.parquet")
        del frame
        pc.fit(f"{folder}/0.parquet", replace(solver, epochs=1), cluster=client)  # loads the kernels
        source = folder if from_files else _settled(cluster.read(folder, client))
        seconds, model = timed(lambda: pc.fit(source, solver, cluster=client))
        peak = peak_bytes() + sum(client.run(peak_bytes).values())
    return Result(seconds, model.predict(split.test.user, split.test.item), peak_bytes=peak)


def table(solver: str = "ALS", epochs: int = 10, megabytes: int = 1200) -> Iterator[str]:
    """From a CSV file of 100 million ratings to a saved model. Traffic is what crossed the loopback."""
    path, marks = workloads.prepared("100m.csv"), []
    with tempfile.TemporaryDirectory() as folder, _workers(WORKERS, megabytes * 10**6) as client:
        first = set(client.nthreads())
        reading, sharded = timed(lambda: _settled(cluster.read(path, client)))
        model = pc.fit(
            sharded,
            getattr(pc, solver)(epochs=epochs),
            on_epoch=lambda _: marks.append((time.perf_counter(), _traffic())),
        )
        saving, _ = timed(lambda: model.save(Path(folder, "model")))
        peaks, lost = sorted(client.run(peak_bytes).values()), first - set(client.nthreads())
    seconds, traffic = (np.array(marks[-1]) - marks[0]) / (len(marks) - 1)
    yield f"| {model.summary()}, on {WORKERS} workers of {megabytes:,} MB | |\n|---|--:|"
    yield f"| Reading and sharding | {reading:.0f} s |"
    yield f"| An epoch | {seconds:.2f} s, {traffic / 1e6:,.0f} MB of traffic |"
    yield f"| Saving | {saving:.1f} s |"
    yield f"| The client's peak | {peak_bytes() / 1e6:,.0f} MB |"
    yield f"| The workers' peaks | {peaks[0] / 1e6:,.0f} to {peaks[-1] / 1e6:,.0f} MB, {len(lost)} lost |"


@contextmanager
def _workers(count: int, memory_limit: int | str = "auto") -> Iterator[Client]:
    any_port = "127.0.0.1:0"
    addresses = {"host": "127.0.0.1", "dashboard_address": any_port, "worker_dashboard_address": any_port}
    sizes = {"n_workers": count, "threads_per_worker": 1, "memory_limit": memory_limit}
    with (
        LocalCluster(**addresses, **sizes, silence_logs=logging.CRITICAL) as local,
        Client(local, direct_to_workers=True) as client,
    ):
        yield client


def _settled(sharded: cluster.Sharded) -> cluster.Sharded:
    cluster.connection.finish(sharded.workers.client, sharded.workers.sides[1].shards)
    return sharded


def _traffic() -> int:
    return int(re.findall(r"\blo:\s*(\d+)", Path("/proc/net/dev").read_text())[0])


if __name__ == "__main__":
    print(*table(*sys.argv[1:2], *map(int, sys.argv[2:])), sep="\n")
