"""Stochastic gradient descent over ratings laid out in tiles.

Users and items are each cut into bands, and a tile holds the ratings of one band of users for one band
of items. Its users stream past in order while its items stay in cache, and tiles that share no band can
run at the same time.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int64, uint64

from penchant.kernels.arrays import Floats, Offsets, Positions, frozen
from penchant.kernels.compiling import inlined, kernel
from penchant.kernels.fetching import fetch_four, fetch_row
from penchant.kernels.pool import balanced_edges, spread
from penchant.kernels.systems import Sparse
from penchant.kernels.vectors import LANES, flush_denormals, larger, load, store, total, zeros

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


class Step(NamedTuple):
    """An update is `x = keep * x + rate * error * partner`."""

    bias_rate: float32
    bias_keep: float32
    factor_rate: float32
    factor_keep: float32
    nonnegative: bool
    """Whether a factor that would fall below zero stops there."""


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


@kernel
def descend(
    tiles: Tiles,
    user_band: int,
    item_band: int,
    mean: float32,
    p: Floats,
    q: Floats,
    user_bias: Floats,
    item_bias: Floats,
    step: Step,
    by_fours: bool,
) -> float:
    """Step through a tile, and return its squared errors, each from before its own step.

    With `by_fours`, four neighbouring ratings of one user share a step of that user's vector. Writing
    vectors back is what limits this loop, and that writes five where there were eight. Such steps take no
    account of weights, or of `nonnegative`.
    """
    flushed_before = flush_denormals(True)
    starts, user, item, rating, weight = tiles
    squares, n, stop = 0.0, starts[user_band, item_band], starts[user_band, item_band + 1]
    while n < stop:
        u = user[uint64(n)]
        if (
            by_fours
            and n + 4 <= stop
            and user[uint64(n + 1)] == user[uint64(n + 2)] == user[uint64(n + 3)] == u
        ):
            squares += _step_four(uint64(u), item, rating, n, mean, p, q, user_bias, item_bias, step)
            n += 4
        else:
            i = uint64(item[uint64(n)])
            target, trust = rating[uint64(n)] - mean, weight[uint64(n)] if len(weight) else float32(1)
            squares += _step_one(uint64(u), i, target, trust, p, q, user_bias, item_bias, step)
            n += 1
    flush_denormals(flushed_before)
    return squares


@inlined
def _step_one(
    u: uint64,
    i: uint64,
    target: float32,
    weight: float32,
    p: Floats,
    q: Floats,
    user_bias: Floats,
    item_bias: Floats,
    step: Step,
) -> float:
    width = p.shape[1]
    row, column = int64(u) * width, int64(i) * width
    product = zeros(LANES)
    for f in range(0, width, LANES):
        product += load(p, row + f, LANES) * load(q, column + f, LANES)
    miss = target - user_bias[u] - item_bias[i] - total(product)
    error = weight * miss

    user_bias[u] = step.bias_keep * user_bias[u] + step.bias_rate * error
    item_bias[i] = step.bias_keep * item_bias[i] + step.bias_rate * error
    pull = step.factor_rate * error
    for f in range(0, width, LANES):
        x, y = load(p, row + f, LANES), load(q, column + f, LANES)
        x, y = step.factor_keep * x + pull * y, step.factor_keep * y + pull * x
        store(p, row + f, larger(x, zeros(LANES)) if step.nonnegative else x)
        store(q, column + f, larger(y, zeros(LANES)) if step.nonnegative else y)
    return np.float64(error * miss)


@inlined
def _step_four(
    u: uint64,
    item: Positions,
    rating: Floats,
    n: int,
    mean: float32,
    p: Floats,
    q: Floats,
    user_bias: Floats,
    item_bias: Floats,
    step: Step,
) -> float:
    n0, n1, n2, n3 = uint64(n), uint64(n + 1), uint64(n + 2), uint64(n + 3)
    i0, i1, i2, i3 = uint64(item[n0]), uint64(item[n1]), uint64(item[n2]), uint64(item[n3])
    width = p.shape[1]
    row = int64(u) * width
    c0, c1, c2, c3 = int64(i0) * width, int64(i1) * width, int64(i2) * width, int64(i3) * width
    s0 = s1 = s2 = s3 = zeros(LANES)
    for f in range(0, width, LANES):
        x = load(p, row + f, LANES)
        s0 += x * load(q, c0 + f, LANES)
        s1 += x * load(q, c1 + f, LANES)
        s2 += x * load(q, c2 + f, LANES)
        s3 += x * load(q, c3 + f, LANES)
    fetch_row(p, row + USERS_IN_TURN * width)
    fetch_four(q, item, n + 4)
    base = mean + user_bias[u]
    e0 = rating[n0] - base - item_bias[i0] - total(s0)
    e1 = rating[n1] - base - item_bias[i1] - total(s1)
    e2 = rating[n2] - base - item_bias[i2] - total(s2)
    e3 = rating[n3] - base - item_bias[i3] - total(s3)

    rate, keep = step.bias_rate, step.bias_keep
    user_bias[u] = (keep * keep) * (keep * keep) * user_bias[u] + rate * ((e0 + e1) + (e2 + e3))
    item_bias[i0] = keep * item_bias[i0] + rate * e0
    item_bias[i1] = keep * item_bias[i1] + rate * e1
    item_bias[i2] = keep * item_bias[i2] + rate * e2
    item_bias[i3] = keep * item_bias[i3] + rate * e3

    rate, keep = step.factor_rate, step.factor_keep
    g0, g1, g2, g3, kept = rate * e0, rate * e1, rate * e2, rate * e3, (keep * keep) * (keep * keep)
    for f in range(0, width, LANES):
        x = load(p, row + f, LANES)
        y0, y1 = load(q, c0 + f, LANES), load(q, c1 + f, LANES)
        y2, y3 = load(q, c2 + f, LANES), load(q, c3 + f, LANES)
        store(p, row + f, kept * x + g0 * y0 + g1 * y1 + g2 * y2 + g3 * y3)
        store(q, c0 + f, keep * y0 + g0 * x)
        store(q, c1 + f, keep * y1 + g1 * x)
        store(q, c2 + f, keep * y2 + g2 * x)
        store(q, c3 + f, keep * y3 + g3 * x)
    return np.float64((e0 * e0 + e1 * e1) + (e2 * e2 + e3 * e3))
