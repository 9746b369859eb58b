"""The entries of a batch of rows, laid out in eights, and the sums over them that conjugate gradient needs.

Eight entries of one row go together, so that the row's own vectors are read once for them all, and their
dot products finish in one register. Entries that weigh nothing fill up a row's last eight.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint64

from penchant.kernels.arrays import Array, Floats, Offsets, Positions
from penchant.kernels.compiling import inlined
from penchant.kernels.entries import entry
from penchant.kernels.layout import FLOATS_IN_A_LINE
from penchant.kernels.striding import strides
from penchant.kernels.systems import Partners, Sparse
from penchant.kernels.vectors import LANES, Vector, load, prefetch, store, totals, zeros


class Eights(NamedTuple):
    members: Positions
    """Which row of the batch each eight is from."""
    starts: Offsets
    """Where its partners' vectors start."""
    weights: Floats
    targets: Floats

    @classmethod
    def room(cls, count: int) -> Eights:
        return cls(
            np.empty(count, np.int32), np.empty(8 * count, np.int64), *np.empty((2, 8 * count), float32)
        )


@inlined
def lay_out(
    entries: Sparse, partners: Partners, batch: Offsets, bits: int, places: Offsets, out: Eights
) -> int:
    """Write the eights of the rows in `batch`, and return how many there are.

    They are sorted into bands of `2**bits` partners, so that a partner is fetched once for all the rows.
    Each row's own eights keep their order, so its sums have the same bits in any batch.
    """
    offsets, index, _, _ = entries
    bands = (len(partners.vectors) >> bits) + 1
    for band in strides(bands + 1, 1):
        places[uint64(band)] = 0
    for row in batch:
        for n in strides(offsets[row + 1] - offsets[row], 8):
            places[uint64((index[uint64(offsets[row] + n)] >> bits) + 1)] += 1
    for band in strides(bands, 1):
        places[uint64(band + 1)] += places[uint64(band)]

    for member, row in enumerate(batch):
        last = offsets[row + 1] - 1
        for n in range(offsets[row], last + 1, 8):
            place = places[uint64(index[uint64(n)] >> bits)]
            places[uint64(index[uint64(n)] >> bits)] += 1
            out.members[uint64(place)] = member
            for k in strides(8, 1):
                at = uint64(8 * place + k)
                out.starts[at], weight, out.targets[at] = entry(entries, min(n + k, last), partners)
                out.weights[at] = weight * float32(n + k <= last)
    return places[bands]  # type: ignore[no-any-return]


@inlined
def fetch(y: Floats, eights: Eights, n: int) -> None:
    """Ask for the partners of eight `n`."""
    starts = _eight(eights.starts, n)
    for f in strides(y.shape[1], FLOATS_IN_A_LINE):
        for start in starts:
            prefetch(y, start + f)


@inlined
def dots(y: Floats, eights: Eights, n: int, vectors: Floats) -> Vector:
    """The product of each of these partners with their row's vector."""
    c0, c1, c2, c3, c4, c5, c6, c7 = _eight(eights.starts, n)
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zeros(LANES)
    own = eights.members[uint64(n)] * y.shape[1]
    for f in strides(y.shape[1], LANES):
        part = load(vectors, own + f, LANES)
        s0 += part * load(y, c0 + f, LANES)
        s1 += part * load(y, c1 + f, LANES)
        s2 += part * load(y, c2 + f, LANES)
        s3 += part * load(y, c3 + f, LANES)
        s4 += part * load(y, c4 + f, LANES)
        s5 += part * load(y, c5 + f, LANES)
        s6 += part * load(y, c6 + f, LANES)
        s7 += part * load(y, c7 + f, LANES)
    return totals((s0, s1, s2, s3, s4, s5, s6, s7))


@inlined
def add(y: Floats, eights: Eights, n: int, shares: Floats, vectors: Floats) -> None:
    """Add these shares of the partners to their row's vector."""
    c0, c1, c2, c3, c4, c5, c6, c7 = _eight(eights.starts, n)
    g0, g1, g2, g3, g4, g5, g6, g7 = _eight(shares, 0)
    own = eights.members[uint64(n)] * y.shape[1]
    for f in strides(y.shape[1], LANES):
        left = load(vectors, own + f, LANES) + g0 * load(y, c0 + f, LANES) + g1 * load(y, c1 + f, LANES)
        right = g2 * load(y, c2 + f, LANES) + g3 * load(y, c3 + f, LANES)
        left = left + g4 * load(y, c4 + f, LANES) + g5 * load(y, c5 + f, LANES)
        right = right + g6 * load(y, c6 + f, LANES) + g7 * load(y, c7 + f, LANES)
        store(vectors, own + f, left + right)


@inlined
def _eight(array: Array, n: int) -> tuple[Any, ...]:
    part = array[uint64(8 * n) :]
    return part[0], part[1], part[2], part[3], part[4], part[5], part[6], part[7]
