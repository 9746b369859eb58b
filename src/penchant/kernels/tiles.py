"""Laying ratings out in tiles for SGD.

Users and items are each cut into bands, and a tile holds the ratings of one band of users for one band
of items. Its users stream past in order while its items stay in cache, and tiles that share no band can
run at the same time.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int64, uint64

from penchant.kernels.arrays import Floats, Offsets, Positions, frozen
from penchant.kernels.compiling import kernel
from penchant.kernels.pool import balanced_edges, spread
from penchant.kernels.systems import Sparse

USERS_IN_TURN = 16
"""How many users take turns within a tile. A step need not wait for the one before if their users differ."""


class Tiles(NamedTuple):
    """Tile `(u, i)` is the entries from `starts[u, i]` to `starts[u, i + 1]`."""

    starts: Offsets
    user: Positions
    item: Positions
    rating: Floats
    weight: Floats
    """Empty if all weigh 1."""


def one_tile(entries: Sparse, user: Positions) -> Tiles:
    """The entries as they come."""
    return Tiles(
        np.array([[0, len(user)]]), frozen(user, np.int32), entries.index, entries.values, entries.weights
    )


def lay_tiles(entries: Sparse, order: Offsets, item_edges: Offsets, threads: int) -> Tiles:
    """Cut rows into tiles, taking them in `order`. A tile's `user` is a place in that order."""
    offsets, index, values, weights = entries
    starts, user, item, rating = _laid(offsets, index, values, order, item_edges, threads)
    weight = _laid(offsets, index, weights, order, item_edges, threads)[-1] if len(weights) else weights
    return Tiles(starts, user, item, rating, weight)


def _laid(
    offsets: Offsets, index: Positions, values: Floats, order: Offsets, item_edges: Offsets, threads: int
) -> tuple[Offsets, Positions, Positions, Floats]:
    bands = len(item_edges) - 1
    placed = np.append(0, np.cumsum(np.diff(offsets)[order]))
    user_edges = balanced_edges(placed, bands)
    starts = np.empty((bands, bands + 1), int64)
    starts[:, 0] = placed[user_edges[:-1]]
    user, item, rating = np.empty_like(index), np.empty_like(index), np.empty_like(values)
    cursor, ends, stop = offsets[order], offsets[order + 1], np.empty(len(order), int64)

    def lay(band: int) -> None:
        first, last = user_edges[band : band + 2]
        _lay_band(
            index, values, first, last, cursor, stop, ends, item_edges, starts[band], user, item, rating
        )

    spread(lay, range(bands), threads)
    return starts, frozen(user, np.int32), frozen(item, np.int32), frozen(rating, float32)


@kernel
def _lay_band(
    index: Positions,
    values: Floats,
    first: int,
    last: int,
    cursor: Offsets,
    stop: Offsets,
    ends: Offsets,
    item_edges: Offsets,
    starts: Offsets,
    user: Positions,
    item: Positions,
    rating: Floats,
) -> None:
    """In each tile, neighbouring users give four ratings each in turn, and then their odd ones."""
    at = starts[0]
    for band in range(1, len(item_edges)):
        for window in range(first, last, USERS_IN_TURN):
            neighbours = range(window, min(window + USERS_IN_TURN, last))
            for u in neighbours:
                n = cursor[u]
                while n < ends[u] and index[uint64(n)] < item_edges[band]:
                    n += 1
                stop[u] = n
            size = 4
            while size:
                before = at
                for u in neighbours:
                    n = cursor[u]
                    if n + size <= stop[u]:
                        for k in range(size):
                            user[uint64(at + k)] = u
                            item[uint64(at + k)] = index[uint64(n + k)]
                            rating[uint64(at + k)] = values[uint64(n + k)]
                        at += size
                        cursor[u] = n + size
                if at == before:
                    size //= 4
        starts[band] = at
