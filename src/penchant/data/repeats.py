"""The rows of pairs that came more than once, as they were before merging.

A split by time must part them first and merge them after, or training would hold the future.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from penchant.data.ids import UNKNOWN, Ids
from penchant.data.rows import Rows
from penchant.kernels.arrays import Array, Mask, Offsets, Positions
from penchant.kernels.pool import balanced_spans

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions

Arrays = dict[str, Array]
_MOST_BLOCKS, _FEW_ROWS = 48, 100_000


@dataclass(frozen=True, eq=False)
class Repeats:
    """Every subset of the data shares its source's, so these ids may be more than its own."""

    users: Ids
    items: Ids
    rows: Rows
    times: Array
    kept: Mask
    """Which of the rows are on this side of any split by time."""
    whole: bool = True
    """Whether no pairs were taken from the data, so that one that it lacks was cancelled by a refund."""


def source_ids(data: Interactions) -> tuple[Ids, Ids]:
    """The users and items that unmerged rows refer to."""
    source = data.repeats or data
    return source.users, source.items


def most_rows(data: Interactions) -> int:
    """A bound on the number of unmerged rows."""
    return len(data) + (len(data.repeats.times) if data.repeats else 0)


def unmerged_blocks(data: Interactions) -> Iterator[Arrays]:
    """The source's rows as the arrays that merging takes, in blocks of whole users.

    Where there are repeats, `repeat` is each row's place among them, or -1.
    """
    rows, repeats = data.by_user, data.repeats
    count = min(_MOST_BLOCKS, most_rows(data) // _FEW_ROWS + 1)
    if repeats is None:
        yield from (
            _block(rows, rows.offsets, data.times, each) for each in balanced_spans(rows.offsets, count)
        )
        return
    source_user, own_user = _matched(data.users, repeats.users)
    source_item, own_item = _matched(data.items, repeats.items)
    counts = np.zeros(len(repeats.users) + 1, np.int64)
    counts[source_user + 1] = rows.counts()
    offsets = np.cumsum(counts)
    for users in balanced_spans(offsets + repeats.rows.offsets, count):
        ours = _block(rows, offsets, data.times, users)
        ours["item"], ours["repeat"] = source_item[ours["item"]], np.full(len(ours["item"]), -1, np.int32)
        single = ~repeats.rows.has(ours["user"], ours["item"])
        theirs = _block(repeats.rows, repeats.rows.offsets, repeats.times, users)
        theirs["repeat"] = np.arange(*repeats.rows.offsets[[users.start, users.stop]], dtype=np.int32)
        wanted = repeats.kept[theirs["repeat"]]
        if not repeats.whole:
            wanted &= rows.has(own_user[theirs["user"]], own_item[theirs["item"]])
        yield {name: np.concatenate([ours.pop(name)[single], theirs[name][wanted]]) for name in theirs}


def _matched(some: Ids, source: Ids) -> tuple[Positions, Positions]:
    """Where each of these ids stands among the source's, and each of those among these."""
    own = np.arange(len(some), dtype=np.int32)
    there = own if some is source else source.positions(some.labels)
    here = np.full(len(source), UNKNOWN, np.int32)
    here[there] = own
    return there, here


def _block(rows: Rows, offsets: Offsets, times: Array | None, users: slice) -> Arrays:
    """The entries of some users, who are numbered as in `offsets`."""
    edges = offsets[users.start : users.stop + 1]
    user = np.repeat(np.arange(users.start, users.stop, dtype=np.int32), np.diff(edges))
    arrays = {"item": rows.index, "value": rows.values, "time": times, "weight": rows.weights}
    span = slice(edges[0], edges[-1])
    return {"user": user} | {
        name: each[span] for name, each in arrays.items() if each is not None and len(each)
    }
