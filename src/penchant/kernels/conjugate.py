"""Improving rows by a few steps of conjugate gradient, without ever forming `A`.

A step costs two passes over each partner's vector, where forming `A` would cost one for every column.
"""

import numpy as np
from numpy import float32

from penchant.kernels.arrays import Floats
from penchant.kernels.compiling import inlined, kernel
from penchant.kernels.entries import entry
from penchant.kernels.fetching import fetch_four
from penchant.kernels.layout import aligned_zeros, padded
from penchant.kernels.systems import Partners, Sparse, System
from penchant.kernels.vectors import LANES, flush_denormals, load, store, total, zeros

LONG_ROW = 8192
"""Such a row outgrows the cache, and its preconditioner is so near `A` that one step will do."""
_AHEAD = 8
_SETTLED = 1e-20


def improve(
    entries: Sparse, system: System, which: slice, spreads: Floats, rows: Floats, steps: int
) -> float:
    """Update these rows, which are as wide as the partners, in place. The precision must be diagonal.

    `spreads` is what a typical entry adds to the diagonal of `A`, whose estimate preconditions the steps.
    Returns the sum over them of `Σ w·(t - x·y)² + xᵀ·precision·x`.
    """
    ridges = aligned_zeros(rows.shape[1]) + float32(1)  # the padding stays zero under any positive ridge
    ridges[: system.partners.columns] = np.maximum(system.precision.diagonal(), 1e-20)
    shifts = rows[:0] if system.shifts is None else system.shifts[which]
    prior = ridges, float32(system.ridge_per_entry), spreads, padded(shifts, rows.shape[1])
    scratch = aligned_zeros(4, rows.shape[1])
    return _improve(entries.rows(which), system.partners, prior, rows[which], steps, scratch)


@kernel
def _improve(
    entries: Sparse,
    partners: Partners,
    prior: tuple[Floats, float32, Floats, Floats],
    rows: Floats,
    steps: int,
    scratch: Floats,
) -> float:
    ridges, ridge_per_entry, spreads, shifts = prior
    residual, scaled, direction, product = scratch[0], scratch[1], scratch[2], scratch[3]
    flushed_before, loss = flush_denormals(True), 0.0
    for row in range(len(rows)):
        x, start, stop = rows[row], entries.offsets[row], entries.offsets[row + 1]
        count = float32(stop - start)
        ridge, size = ridge_per_entry * count, float32(0)
        _combine(direction, float32(0), x, float32(1), x)
        # The first pass finds the residual, and each later one takes a step.
        for step in range(1 + (steps if stop - start < LONG_ROW else 1)):
            for f in range(0, len(x), LANES):
                store(product, f, (ridge + load(ridges, f, LANES)) * load(direction, f, LANES))
            curvature = _dot(direction, product)
            curvature += _add_entries(product, entries, start, stop, partners, direction, step == 0)
            if step == 0:
                loss += float(curvature)
                _combine(residual, float32(0), product, float32(-1), product)
                if len(shifts):
                    _combine(residual, float32(1), residual, float32(1), shifts[row])
                    loss -= 2 * float(_dot(x, shifts[row]))
            elif curvature > 0:
                pace = size / curvature
                loss -= float(pace * size)
                _combine(x, float32(1), x, pace, direction)
                _combine(residual, float32(1), residual, -pace, product)
            for f in range(0, len(x), LANES):
                diagonal = ridge + load(ridges, f, LANES) + count * load(spreads, f, LANES)
                store(scaled, f, load(residual, f, LANES) / diagonal)
            size, last_size = _dot(residual, scaled), size
            if size < _SETTLED:
                break
            _combine(direction, float32(1), scaled, size / last_size if step else float32(0), direction)
        loss -= float(ridge * _dot(x, x))
        if len(shifts):
            loss += 2 * float(_dot(x, shifts[row]))
    flush_denormals(flushed_before)
    return loss


@inlined
def _add_entries(
    out: Floats,
    entries: Sparse,
    start: int,
    stop: int,
    partners: Partners,
    v: Floats,
    first: bool,
) -> float32:
    """Add `Σ w·e·y` to `out` and return `Σ w·e²`, where `e` is `v·y`, less the target on the first pass.

    Four partners go together, so that `v` and `out` are read once for all four. A short last group
    repeats a partner with no weight.
    """
    y, width, last = partners.vectors, len(v), stop - 1
    aim, squares = float32(first), float32(0)
    for n in range(start, stop, 4):
        c0, w0, t0 = entry(entries, n, partners)
        c1, w1, t1 = entry(entries, min(n + 1, last), partners)
        c2, w2, t2 = entry(entries, min(n + 2, last), partners)
        c3, w3, t3 = entry(entries, min(n + 3, last), partners)
        if n + 3 > last:
            w1, w2, w3 = w1 * float32(n + 1 <= last), w2 * float32(n + 2 <= last), float32(0)
        s0 = s1 = s2 = s3 = zeros(LANES)
        for f in range(0, width, LANES):
            part = load(v, f, LANES)
            s0 += part * load(y, c0 + f, LANES)
            s1 += part * load(y, c1 + f, LANES)
            s2 += part * load(y, c2 + f, LANES)
            s3 += part * load(y, c3 + f, LANES)
        fetch_four(y, entries.index, n + _AHEAD)
        e0, e1, e2, e3 = (
            total(s0) - aim * t0,
            total(s1) - aim * t1,
            total(s2) - aim * t2,
            total(s3) - aim * t3,
        )
        g0, g1, g2, g3 = w0 * e0, w1 * e1, w2 * e2, w3 * e3
        squares += (g0 * e0 + g1 * e1) + (g2 * e2 + g3 * e3)
        for f in range(0, width, LANES):
            half = load(out, f, LANES) + g0 * load(y, c0 + f, LANES) + g1 * load(y, c1 + f, LANES)
            store(out, f, half + g2 * load(y, c2 + f, LANES) + g3 * load(y, c3 + f, LANES))
    return squares


@inlined
def _combine(out: Floats, a: float32, x: Floats, b: float32, y: Floats) -> None:
    for f in range(0, len(out), LANES):
        store(out, f, a * load(x, f, LANES) + b * load(y, f, LANES))


@inlined
def _dot(x: Floats, y: Floats) -> float32:
    sums = zeros(LANES)
    for f in range(0, len(x), LANES):
        sums += load(x, f, LANES) * load(y, f, LANES)
    return total(sums)  # type: ignore[no-any-return]
