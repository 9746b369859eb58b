"""Stochastic gradient descent over one tile of ratings."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int64, uint64

from penchant.kernels.arrays import Floats, Positions
from penchant.kernels.compiling import inlined, kernel
from penchant.kernels.fetching import fetch_row
from penchant.kernels.striding import strides
from penchant.kernels.tiles import USERS_IN_TURN, Tiles
from penchant.kernels.vectors import LANES, flush_denormals, larger, load, store, total, zeros


class Step(NamedTuple):
    """An update is `x = keep * x + rate * error * partner`."""

    bias_rate: float32
    bias_keep: float32
    factor_rate: float32
    factor_keep: float32
    nonnegative: bool
    """Whether a factor that would fall below zero stops there."""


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
        if by_fours and _are_four(user, n, stop):
            n, more = _step_fours(user, item, rating, n, stop, mean, p, q, user_bias, item_bias, step)
            squares += more
        else:
            i = uint64(item[uint64(n)])
            target, trust = rating[uint64(n)] - mean, weight[uint64(n)] if len(weight) else float32(1)
            squares += _step_one(uint64(user[uint64(n)]), i, target, trust, p, q, user_bias, item_bias, step)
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
    for f in strides(width, LANES):
        product += load(p, row + f, LANES) * load(q, column + f, LANES)
    miss = target - user_bias[u] - item_bias[i] - total(product)
    error = weight * miss

    user_bias[u] = step.bias_keep * user_bias[u] + step.bias_rate * error
    item_bias[i] = step.bias_keep * item_bias[i] + step.bias_rate * error
    pull = step.factor_rate * error
    for f in strides(width, LANES):
        x, y = load(p, row + f, LANES), load(q, column + f, LANES)
        x, y = step.factor_keep * x + pull * y, step.factor_keep * y + pull * x
        store(p, row + f, larger(x, zeros(LANES)) if step.nonnegative else x)
        store(q, column + f, larger(y, zeros(LANES)) if step.nonnegative else y)
    return np.float64(error * miss)


@inlined
def _are_four(user: Positions, n: int, stop: int) -> bool:
    """Whether the four ratings from `n` are one user's."""
    return (
        n + 4 <= stop and user[uint64(n)] == user[uint64(n + 1)] == user[uint64(n + 2)] == user[uint64(n + 3)]
    )


@inlined
def _starts(user: Positions, item: Positions, n: int, width: int) -> tuple[int, int, int, int, int]:
    """Where the vectors of four ratings' user and items start."""
    i0, i1, i2, i3 = item[uint64(n)], item[uint64(n + 1)], item[uint64(n + 2)], item[uint64(n + 3)]
    return user[uint64(n)] * width, i0 * width, i1 * width, i2 * width, i3 * width


@inlined
def _step_fours(
    user: Positions,
    item: Positions,
    rating: Floats,
    n: int,
    stop: int,
    mean: float32,
    p: Floats,
    q: Floats,
    user_bias: Floats,
    item_bias: Floats,
    step: Step,
) -> tuple[int, float]:
    """Step for as long as ratings come in fours. Returns where they end, and their squared errors.

    Each four's products are summed while the last four's vectors are written, so that reading and
    writing share the time.
    """
    width, squares, more = p.shape[1], 0.0, True
    row, c0, c1, c2, c3 = _starts(user, item, n, width)
    s0 = s1 = s2 = s3 = zeros(LANES)
    for f in strides(width, LANES):
        x = load(p, row + f, LANES)
        s0 += x * load(q, c0 + f, LANES)
        s1 += x * load(q, c1 + f, LANES)
        s2 += x * load(q, c2 + f, LANES)
        s3 += x * load(q, c3 + f, LANES)
    while more:
        fetch_row(p, row + USERS_IN_TURN * width)
        n0, n1, n2, n3 = uint64(n), uint64(n + 1), uint64(n + 2), uint64(n + 3)
        u, i0, i1, i2, i3 = (
            uint64(user[n0]),
            uint64(item[n0]),
            uint64(item[n1]),
            uint64(item[n2]),
            uint64(item[n3]),
        )
        base = mean + user_bias[u]
        e0 = rating[n0] - base - item_bias[i0] - total(s0)
        e1 = rating[n1] - base - item_bias[i1] - total(s1)
        e2 = rating[n2] - base - item_bias[i2] - total(s2)
        e3 = rating[n3] - base - item_bias[i3] - total(s3)
        squares += (e0 * e0 + e1 * e1) + (e2 * e2 + e3 * e3)

        rate, keep = step.bias_rate, step.bias_keep
        user_bias[u] = (keep * keep) * (keep * keep) * user_bias[u] + rate * ((e0 + e1) + (e2 + e3))
        item_bias[i0] = keep * item_bias[i0] + rate * e0
        item_bias[i1] = keep * item_bias[i1] + rate * e1
        item_bias[i2] = keep * item_bias[i2] + rate * e2
        item_bias[i3] = keep * item_bias[i3] + rate * e3

        more = _are_four(user, n + 4, stop)
        next_row, d0, d1, d2, d3 = _starts(user, item, n + 4 * more, width)
        rate, keep = step.factor_rate, step.factor_keep
        g0, g1, g2, g3, kept = rate * e0, rate * e1, rate * e2, rate * e3, (keep * keep) * (keep * keep)
        s0 = s1 = s2 = s3 = zeros(LANES)
        for f in strides(width, LANES):
            x = load(p, row + f, LANES)
            y0, y1 = load(q, c0 + f, LANES), load(q, c1 + f, LANES)
            y2, y3 = load(q, c2 + f, LANES), load(q, c3 + f, LANES)
            store(p, row + f, kept * x + g0 * y0 + g1 * y1 + g2 * y2 + g3 * y3)
            store(q, c0 + f, keep * y0 + g0 * x)
            store(q, c1 + f, keep * y1 + g1 * x)
            store(q, c2 + f, keep * y2 + g2 * x)
            store(q, c3 + f, keep * y3 + g3 * x)
            x = load(p, next_row + f, LANES)
            s0 += x * load(q, d0 + f, LANES)
            s1 += x * load(q, d1 + f, LANES)
            s2 += x * load(q, d2 + f, LANES)
            s3 += x * load(q, d3 + f, LANES)
        n, row, c0, c1, c2, c3 = n + 4, next_row, d0, d1, d2, d3
    return n, squares
