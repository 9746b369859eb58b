"""The tasks that make shards. Each runs on a worker."""

from itertools import pairwise

import numpy as np
from dask.sizeof import sizeof

from penchant import kernels
from penchant.data.ids import Ids
from penchant.data.options import Feedback
from penchant.data.readers.merging import merged
from penchant.data.readers.partitioned import Arrays, Census, concatenated
from penchant.data.rows import Rows
from penchant.kernels.arrays import Mask, Offsets

Loaded = tuple[Census, Arrays] | None


@sizeof.register(Rows)  # type: ignore[untyped-decorator]
def _size(rows: Rows) -> int:
    """Dask places, moves and spills by size."""
    return sum(array.nbytes for array in rows.sparse)


def census_of(loaded: Loaded) -> Census | None:
    return loaded and loaded[0]


def dealt_by_user(loaded: Loaded, whole: Census, edges: Offsets, feedback: Feedback) -> list[Arrays]:
    """Times go along only where they choose among repeated ratings."""
    if loaded is None:
        return []
    arrays = whole.renumbered(*loaded)
    return _dealt(
        {name: arrays[name] for name in arrays if name != "time" or feedback == "ratings"}, "user", edges
    )


def dealt_by_item(shard: Rows, first_user: int, edges: Offsets) -> list[Arrays]:
    user = shard.row_of_each() + np.int32(first_user)
    return _dealt({"user": user, "item": shard.index, "value": shard.values}, "item", edges)


def share(deal: list[Arrays], shard: int) -> Arrays | None:
    return deal[shard] if deal else None


def user_shard(whole: Census, feedback: Feedback, users: range, *shares: Arrays | None) -> Rows:
    """The shares come in the order of the files, so the same repeat is kept as on one machine."""
    arrays = concatenated([dict(each) for each in shares if each])
    arrays["user"] -= users.start
    own = Ids(whole.users.labels[users.start : users.stop])
    return merged(whole.entries(arrays, own), feedback).by_user


def item_shard(users: int, items: range, *shares: Arrays) -> Rows:
    arrays = concatenated([dict(each) for each in shares])
    bits = arrays["value"].view(np.int32)
    offsets, index, bits = kernels.grouping.group(
        arrays["item"] - items.start, len(items), arrays["user"], bits, 1
    )
    return Rows(offsets, index, bits.view(np.float32), users)


def compacted(shard: Rows, has_item: Mask) -> Rows:
    return shard.only(shard.counts() > 0, has_item)


def _dealt(arrays: Arrays, role: str, edges: Offsets) -> list[Arrays]:
    """For each shard, its entries in the order that they came."""
    shard_of = np.repeat(np.arange(len(edges) - 1, dtype=np.int32), np.diff(edges))
    places = np.arange(len(arrays[role]), dtype=np.int32)
    starts, order, _ = kernels.grouping.group(shard_of[arrays[role]], len(edges) - 1, places, places, 1)
    return [{name: array[order[a:b]] for name, array in arrays.items()} for a, b in pairwise(starts)]
