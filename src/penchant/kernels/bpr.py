"""Bayesian personalized ranking: each step sets a chosen item above one that the user did not choose.

Each epoch deals the items at random into groups. A task takes one band of users and one group, and draws
its unchosen items from that group too, so tasks that share no band or group can run at the same time.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from penchant.kernels.arrays import Floats, Positions
from penchant.kernels.compiling import inlined, kernel
from penchant.kernels.fetching import fetch_row
from penchant.kernels.striding import strides
from penchant.kernels.systems import Sparse
from penchant.kernels.vectors import LANES, flush_denormals, load, store, total, zeros

TRIES = 64
"""How often to draw before giving up on a user who has chosen nearly all of a group."""
_AHEAD = 4


class Deal(NamedTuple):
    """The items in a random order, and each item's place in it. A group is a run of places."""

    items: Positions
    places: Positions


def draw_pairs(entries: Sparse, users: Positions, deal: Deal, group: slice, seed: int) -> Positions:
    """Rows of a user, one of their entries in the group, and an item there that they did not choose."""
    sizes = entries.offsets[users + 1] - entries.offsets[users]
    pairs = np.empty((sizes.sum() + 1, 3), np.int32)  # only the pages that are filled take memory
    last_chooser = np.full(group.stop - group.start, -1, np.int32)
    return pairs[: _draw_pairs(entries, users, deal, group.start, uint64(seed), last_chooser, pairs)]


@kernel
def _draw_pairs(
    entries: Sparse,
    users: Positions,
    deal: Deal,
    first: int,
    state: uint64,
    last_chooser: Positions,
    pairs: Positions,
) -> int:
    size, count = uint64(len(last_chooser)), 0
    for u in users:
        found = count
        for n in range(entries.offsets[u], entries.offsets[u + 1]):
            place = uint64(deal.places[uint64(entries.index[uint64(n)])] - first)
            pairs[uint64(found), 1], pairs[uint64(found), 2] = n, place
            found += int(place < size)  # no branch, which would guess wrong all the time
        for k in range(count, found):
            last_chooser[uint64(pairs[uint64(k), 2])] = u
        for k in range(count, found):
            for _ in range(TRIES):
                state = state * uint64(6364136223846793005) + uint64(1442695040888963407)
                place = ((state >> uint64(32)) * size) >> uint64(32)
                if last_chooser[place] != u:
                    at = uint64(count)
                    pairs[at, 0], pairs[at, 1], pairs[at, 2] = (
                        u,
                        pairs[uint64(k), 1],
                        deal.items[uint64(first) + place],
                    )
                    count += 1
                    break
    return count


@kernel
def ascend(
    entries: Sparse,
    pairs: Positions,
    p: Floats,
    q: Floats,
    bias: int,
    rate: float32,
    penalty: float32,
    moving: float32,
) -> int:
    """Step through the pairs, and count those that were in the wrong order before their step.

    Column `bias` of `q` is the items' biases, and that of `p` stays 1.
    `moving` is 1, or 0 to hold the items still.
    """
    flushed_before, width, wrong = flush_denormals(True), p.shape[1], 0
    keep = max(float32(0), float32(1) - rate * penalty)
    item_keep = keep if moving else float32(1)
    for k in range(len(pairs)):
        chosen, other = _starts(entries, pairs, min(k + _AHEAD, len(pairs) - 1), width)
        fetch_row(q, chosen)
        fetch_row(q, other)
        user, (chosen, other) = pairs[uint64(k), 0] * width, _starts(entries, pairs, k, width)
        lead = zeros(LANES)
        for f in strides(width, LANES):
            lead += load(p, user + f, LANES) * (load(q, chosen + f, LANES) - load(q, other + f, LANES))
        margin = total(lead)
        wrong += margin <= 0
        pull = rate / (float32(1) + float32(math.exp(margin)))
        if len(entries.weights):
            pull *= entries.weights[uint64(pairs[uint64(k), 1])]
        for f in strides(width, LANES):
            x, y, z = load(p, user + f, LANES), load(q, chosen + f, LANES), load(q, other + f, LANES)
            store(p, user + f, keep * x + pull * (y - z))
            store(q, chosen + f, item_keep * y + moving * pull * x)
            store(q, other + f, item_keep * z - moving * pull * x)
        p[uint64(pairs[uint64(k), 0]), uint64(bias)] = 1
    flush_denormals(flushed_before)
    return wrong


@inlined
def _starts(entries: Sparse, pairs: Positions, k: int, width: int) -> tuple[int, int]:
    return entries.index[uint64(pairs[uint64(k), 1])] * width, pairs[uint64(k), 2] * width
