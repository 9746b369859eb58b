"""From files to ratings that the workers keep, sharded by user and by item.

Every shard is the result of tasks that go back to the files, so Dask can make a lost one again.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from distributed import Client, Future

from penchant.cluster import shards
from penchant.cluster.connection import connected, preferring, results, thread_total
from penchant.cluster.spooling import spooled
from penchant.cluster.workers import Side, Workers
from penchant.data.ids import Ids
from penchant.data.interactions import Interactions
from penchant.data.options import Feedback, ReadOptions
from penchant.data.phrases import counted
from penchant.data.readers.catalogue import with_catalogue, with_own_titles
from penchant.data.readers.feedback import decided_feedback
from penchant.data.readers.partitioned import Census, combined, of_the_whole, read_partition
from penchant.data.rows import Rows
from penchant.data.sources.partitions import partitions_of
from penchant.errors import PenchantError
from penchant.kernels.arrays import Offsets
from penchant.kernels.pool import balanced_edges, spans
from penchant.model.solving import work_before

SHARD_ENTRIES = 4_000_000
MOST_SHARDS = 512
"""Each partition is cut for each shard, so more would be too many tasks. Past that, shards grow."""
_CENSUSES_AT_ONCE = 8


@dataclass(frozen=True, eq=False, repr=False)
class Sharded:
    """Data on a cluster, which `fit` takes."""

    data: Interactions
    """The ids and titles. The histories, which a model needs, are mapped from a temporary file."""
    workers: Workers

    def __repr__(self) -> str:
        return f"{repr(self.data)[:-1]}, on a cluster>"


def read(source: Any, client: Client, **options: Any) -> Sharded:
    """Have the workers read a file, a folder or a pattern. The options are those of `penchant.read`."""
    given = ReadOptions(**options)
    if not isinstance(source, str | os.PathLike) or source == "-":
        raise PenchantError(
            'Workers read their own data. Give files that all of them see, as in "ratings/*.parquet".'
        )
    if given.weight_column is not None:
        raise PenchantError(
            "A cluster takes no weights. Leave the weight column out, or train on one machine."
        )
    if not isinstance(client, Client):
        raise PenchantError(f"client must be a Dask client, such as `connected` gives, not {client!r}.")
    with connected(client):
        census, feedback, titles, by_user = _by_user(client, os.fspath(source), given)
        rows = spooled(client, by_user.shards)
        data, by_user = _interactions(census, feedback, rows), replace(by_user, counts=rows.counts())
        if not (rows.counts().all() and rows.column_counts().all()):
            data, by_user = _compacted(client, data, by_user)
        workers = Workers(client, (by_user, _by_item(client, by_user, data.by_user)))
    catalogue = titles if given.items is None else given.items
    data = (
        with_own_titles(data, census.titles)
        if catalogue is None
        else with_catalogue(data, catalogue, given.encoding)
    )
    return Sharded(data, workers)


def _by_user(client: Client, source: str, options: ReadOptions) -> tuple[Census, Feedback, str | None, Side]:
    submit = partial(client.submit, pure=False)
    is_path = os.sep in source or "*" in source or os.path.lexists(source)  # not the name of a data set
    where = os.path.abspath(os.path.expanduser(source)) if is_path else source  # noqa: PTH100, PTH111
    [(partitions, titles)] = results(client, [submit(partitions_of, where, options.encoding)])
    loaded = [submit(read_partition, each, replace(options, items=None)) for each in partitions]
    censuses = [submit(shards.census_of, each) for each in loaded]
    while len(censuses) != 1:
        censuses = [
            submit(combined, *censuses[span]) for span in spans(len(censuses) or 1, _CENSUSES_AT_ONCE)
        ]
    census = of_the_whole(results(client, censuses)[0], source, partitions)
    values = census.values if "value" in census.columns else None
    feedback, notes = decided_feedback(source, values, census.value_name, options.feedback)
    edges = _edges(client, census.counts)
    dealt = [submit(shards.dealt_by_user, each, censuses[0], edges, feedback) for each in loaded]
    by_user = Side(
        _exchanged(client, dealt, edges, shards.user_shard, censuses[0], feedback), edges, census.counts
    )
    return replace(census, notes=[*census.notes, *notes]), feedback, titles, by_user


def _by_item(client: Client, by_user: Side, rows: Rows) -> Side:
    edges = _edges(client, rows.column_counts())
    dealt = [
        client.submit(shards.dealt_by_item, shard, first, edges, pure=False)
        for shard, first in zip(by_user.shards, by_user.edges.tolist(), strict=False)
    ]
    return Side(_exchanged(client, dealt, edges, shards.item_shard, len(rows)), edges, rows.column_counts())


def _edges(client: Client, counts: Offsets) -> Offsets:
    """The first row of each shard. Every thread of the cluster gets an equal number of shards."""
    threads, work = thread_total(client), work_before(np.append(0, np.cumsum(counts)))
    each = -(-work[-1] // (threads * SHARD_ENTRIES))
    return np.unique(balanced_edges(work, min(threads * each, MOST_SHARDS)))


def _exchanged(
    client: Client, dealt: Sequence[Future], edges: Offsets, build: Callable[..., Rows], *settings: Any
) -> list[Future]:
    """Each shard, built from its share of each deal, on the workers in turn."""
    homes = [worker for worker, threads in client.nthreads().items() for _ in range(threads)] or [None]
    futures = []
    for n, ends in enumerate(pairwise(edges.tolist())):
        shares = [client.submit(shards.share, deal, n, pure=False) for deal in dealt]
        home = preferring(homes[n % len(homes)])
        futures.append(client.submit(build, *settings, range(*ends), *shares, pure=False, **home))
    return futures


def _interactions(census: Census, feedback: Feedback, rows: Rows) -> Interactions:
    merged = int(census.counts.sum()) - len(rows.index)
    notes = *census.notes, *[f"Merged or skipped {counted(merged, 'row')}"] * bool(merged)
    return Interactions(census.users, census.items, rows, feedback, "value" in census.columns, notes=notes)


def _compacted(client: Client, data: Interactions, by_user: Side) -> tuple[Interactions, Side]:
    """Without the ids whose every count came to nothing."""
    has_user, has_item = data.by_user.counts() > 0, data.by_user.column_counts() > 0
    kept = client.submit(np.asarray, has_item, pure=False)
    futures = [client.submit(shards.compacted, shard, kept, pure=False) for shard in by_user.shards]
    side = Side(futures, np.append(0, np.cumsum(has_user))[by_user.edges], by_user.counts[has_user])
    users, items = Ids(data.users.labels[has_user]), Ids(data.items.labels[has_item])
    return replace(data, users=users, items=items, by_user=spooled(client, futures)), side
