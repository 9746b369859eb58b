"""Improving rows by a few steps of conjugate gradient, without ever forming `A`.

A step costs two passes over each partner's vector, where forming `A` would cost one for every column.
Rows go in batches. Most take every step while their partners stay in cache. Large ones, with too many
partners for that, go last and together, and share the fetching of them.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from penchant.kernels.arrays import Doubles, Floats, Offsets
from penchant.kernels.compiling import inlined, kernel
from penchant.kernels.eights import Eights, add, dots, fetch, lay_out
from penchant.kernels.layout import aligned_zeros, padded
from penchant.kernels.striding import strides
from penchant.kernels.systems import Partners, Sparse, System
from penchant.kernels.vectors import LANES, flush_denormals, load, store, total, zeros

LONG_ROW = 128
"""With this many entries, a row's preconditioner is so near `A` that half the steps will do."""
CACHED = 1 << 15
"""How many floats of partners' vectors can be counted on to stay in cache."""
_MOST_MEMBERS, _AHEAD = 256, 4
_SETTLED = 1e-20


class _Prior(NamedTuple):
    ridges: Floats
    ridge_per_entry: float32
    spreads: Floats
    shifts: Floats
    """A row for each, or one for all."""


class _Batch(NamedTuple):
    """Where each member's descent stands."""

    rows: Offsets
    passes: Offsets
    """How many it has still to make. The first finds the residual, and each later one takes a step."""
    residuals: Floats
    directions: Floats
    products: Floats
    """`A` times the direction."""
    curvatures: Floats
    """Eight lanes that add up to the direction times its product."""
    sizes: Floats
    """The residual times itself, preconditioned."""
    shares: Floats
    """Room for one eight's weighted errors."""

    @classmethod
    def room(cls, members: int, width: int) -> "_Batch":
        numbers, vectors = np.empty((2, members), np.int64), aligned_zeros(3, members, width)
        rest = aligned_zeros(members, 8), aligned_zeros(members), aligned_zeros(8)
        return cls._make([*numbers, *vectors, *rest])


def improve(
    entries: Sparse, system: System, which: slice, spreads: Floats, rows: Floats, steps: int
) -> Doubles:
    """Update these rows, which are as wide as the partners, in place. The precision must be diagonal.

    `spreads` is what a typical entry adds to the diagonal of `A`, whose estimate preconditions the steps.
    Returns each row's `Σ w·(t - x·y)² + xᵀ·precision·x`.
    """
    entries, rows, partners, width = entries.rows(which), rows[which], system.partners, rows.shape[1]
    ridges = aligned_zeros(width) + float32(1)  # the padding stays zero under any positive ridge
    ridges[: partners.columns] = np.maximum(system.precision.diagonal(), 1e-20)
    shifts = aligned_zeros(1, width) if system.shifts is None else padded(system.shifts[which], width)
    prior = _Prior(ridges, float32(system.ridge_per_entry), spreads, shifts)

    members, bits = min(len(rows), _MOST_MEMBERS), (CACHED // width).bit_length()
    batch = _Batch.room(members, width)
    eights = Eights.room((entries.offsets[-1] - entries.offsets[0]) // 8 + members)
    places, losses = np.empty((len(partners.vectors) >> bits) + 2, np.int64), np.zeros(len(rows))
    _improve(entries, partners, prior, rows, steps, batch, eights, bits, places, losses)
    return losses


@kernel
def _improve(
    entries: Sparse,
    partners: Partners,
    prior: _Prior,
    rows: Floats,
    steps: int,
    batch: _Batch,
    eights: Eights,
    bits: int,
    places: Offsets,
    losses: Doubles,
) -> None:
    flushed_before, offsets = flush_denormals(True), entries.offsets
    for kind in strides(2, 1):
        are_large, upcoming = kind == 1, 0
        while upcoming < len(rows):
            members, upcoming = _enlist(batch, offsets, rows, upcoming, are_large, steps)
            laid = lay_out(entries, partners, batch.rows[:members], bits if are_large else 31, places, eights)
            for step in strides(1 + steps, 1):
                first = step == 0
                for member in range(members):
                    if batch.passes[member]:
                        _multiply_by_prior(batch, member, offsets, prior)
                _multiply_by_entries(batch, partners.vectors, eights, laid, first, first or are_large)
                for member in range(members):
                    if batch.passes[member]:
                        row = batch.rows[member]
                        losses[row] += _advance(batch, member, offsets, prior, rows[row], first)
    flush_denormals(flushed_before)


@inlined
def _enlist(
    batch: _Batch, offsets: Offsets, rows: Floats, row: int, are_large: bool, steps: int
) -> tuple[int, int]:
    """Fill the batch with rows of this kind, from `row` on. Returns their number, and where it stopped."""
    members, held, cached = 0, 0, CACHED // rows.shape[1]
    while row < len(rows) and members < len(batch.rows) and (are_large or held <= cached):
        count = offsets[row + 1] - offsets[row]
        if (count > cached) == are_large:
            batch.rows[members] = row
            batch.passes[members] = 1 + (steps if count < LONG_ROW else (steps + 1) // 2)
            _combine(batch.directions[members], float32(0), rows[row], float32(1), rows[row])
            members, held = members + 1, held + count
        row += 1
    return members, row


@inlined
def _multiply_by_prior(batch: _Batch, member: int, offsets: Offsets, prior: _Prior) -> None:
    row, direction, product = batch.rows[member], batch.directions[member], batch.products[member]
    ridge = prior.ridge_per_entry * float32(offsets[row + 1] - offsets[row])
    for f in strides(len(product), LANES):
        store(product, f, (ridge + load(prior.ridges, f, LANES)) * load(direction, f, LANES))
    store(batch.curvatures, 8 * member, float32(_dot(direction, product) / 8) + zeros(8))


@inlined
def _multiply_by_entries(
    batch: _Batch, y: Floats, eights: Eights, count: int, first: bool, is_cold: bool
) -> None:
    """Add `Σ w·e·y` to the products and `Σ w·e²` to the curvatures.

    `e` is the direction times `y`, less the target on the first pass. A last pass has no use for a product.
    Partners are asked for ahead if they are likely to be out of the cache.
    """
    for n in range(count):
        member = eights.members[uint64(n)]
        passes = batch.passes[uint64(member)]
        if passes:
            errors = dots(y, eights, n, batch.directions) - float32(first) * load(eights.targets, 8 * n, 8)
            weighted = load(eights.weights, 8 * n, 8) * errors
            store(batch.curvatures, 8 * member, load(batch.curvatures, 8 * member, 8) + weighted * errors)
            store(batch.shares, 0, weighted)
            if is_cold:
                fetch(y, eights, min(n + _AHEAD, count - 1))
            if passes > 1:
                add(y, eights, n, batch.shares, batch.products)


@inlined
def _advance(batch: _Batch, member: int, offsets: Offsets, prior: _Prior, x: Floats, first: bool) -> float:
    """Act on a pass, and return what that adds to the row's loss."""
    row, curvature = batch.rows[member], total(load(batch.curvatures, 8 * member, 8))
    residual, direction, product = batch.residuals[member], batch.directions[member], batch.products[member]
    count, shift = float32(offsets[row + 1] - offsets[row]), prior.shifts[min(row, len(prior.shifts) - 1)]
    ridge, size, loss = prior.ridge_per_entry * count, batch.sizes[member], 0.0
    if first:
        loss = float(curvature) - 2 * float(_dot(x, shift))
        _combine(residual, float32(1), shift, float32(-1), product)
    elif curvature > 0:
        pace = size / curvature
        loss = -float(pace * size)
        _combine(x, float32(1), x, pace, direction)
        _combine(residual, float32(1), residual, -pace, product)

    batch.passes[member] -= 1
    if batch.passes[member]:
        scaled = product
        for f in strides(len(x), LANES):
            diagonal = ridge + load(prior.ridges, f, LANES) + count * load(prior.spreads, f, LANES)
            store(scaled, f, load(residual, f, LANES) / diagonal)
        batch.sizes[member] = new_size = _dot(residual, scaled)
        _combine(direction, float32(1), scaled, float32(0) if first else new_size / size, direction)
        if not new_size < _SETTLED:
            return loss
    batch.passes[member] = 0
    return loss + 2 * float(_dot(x, shift)) - float(ridge * _dot(x, x))


@inlined
def _combine(out: Floats, a: float32, x: Floats, b: float32, y: Floats) -> None:
    for f in strides(len(out), LANES):
        store(out, f, a * load(x, f, LANES) + b * load(y, f, LANES))


@inlined
def _dot(x: Floats, y: Floats) -> float32:
    sums = zeros(LANES)
    for f in strides(len(x), LANES):
        sums += load(x, f, LANES) * load(y, f, LANES)
    return total(sums)  # type: ignore[no-any-return]
