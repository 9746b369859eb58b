"""Solving rows exactly, or drawing them, by Cholesky factorization.

Each row's Gram matrix is built from a buffer of gathered partners, in tiles that stay in registers. The
targets ride in a spare column, so the same tiles give `b` and the squared error. The matrices are too
small to factor well with vectors one at a time, so a register's worth are factored together, one to a lane.
"""

import numpy as np
from numpy import float32, uint64

from penchant.kernels.arrays import Floats, frozen
from penchant.kernels.compiling import inlined, kernel
from penchant.kernels.entries import entry
from penchant.kernels.fetching import fetch_four
from penchant.kernels.layout import aligned_zeros
from penchant.kernels.striding import strides
from penchant.kernels.systems import Partners, Solution, Sparse, System
from penchant.kernels.vectors import LANES, flush_denormals, larger, load, root, store, zeros

_GATHERED, _AHEAD, _EDGE = 64, 16, 4 * LANES
_LEAST_PIVOT = float32(1e-6)
"""As a share of the diagonal. Rounding could leave less, or less than nothing, of a singular system's."""


def solve(entries: Sparse, system: System, rows: slice, out: Solution) -> None:
    """Fill these rows of `out`. Its draws come in as the noise `z`."""
    width, size = system.partners.vectors.shape[1], system.partners.columns
    count = rows.stop - rows.start
    shifts = np.zeros((count, size), float32) if system.shifts is None else system.shifts[rows]
    weights = np.ones(count, float32) if system.row_weights is None else system.row_weights[rows]
    entries = entries.rows(rows)
    ridges = system.ridge_per_entry * np.diff(entries.offsets)
    priors = system.precision, frozen(shifts, float32), frozen(weights, float32), frozen(ridges, float32)
    # An edge reads and writes past the end of a row.
    buffer, gram = aligned_zeros(_GATHERED + 4, width), aligned_zeros(width, width + _EDGE)
    grams, factor = aligned_zeros(2, size + 1, size + 1, LANES)
    _solve(
        entries,
        system.partners,
        priors,
        (buffer, gram, grams, factor, aligned_zeros(3, size + 1, LANES)),
        Solution(out.means[rows], out.draws[rows], out.errors[rows]),
    )


@kernel
def _solve(
    entries: Sparse,
    partners: Partners,
    priors: tuple[Floats, Floats, Floats, Floats],
    scratch: tuple[Floats, Floats, Floats, Floats, Floats],
    out: Solution,
) -> None:
    precision, shifts, weights, ridges = priors
    buffer, gram, grams, factor, lanes = scratch
    mean, draw, scalars = lanes[0], lanes[1], lanes[2]
    size, flushed_before = partners.columns, flush_denormals(True)
    for first in range(0, len(weights), LANES):
        busy = min(LANES, len(weights) - first)
        for lane in range(busy):
            row, at = uint64(first + lane), uint64(lane)
            _build_gram(entries, first + lane, partners, buffer, gram)
            for i in range(size + 1):
                for j in strides(i + 1, 1):
                    grams[uint64(i), uint64(j), at] = gram[uint64(i), uint64(j)]
            for i in strides(size, 1):
                mean[uint64(i), at], draw[uint64(i), at] = shifts[row, uint64(i)], out.draws[row, uint64(i)]
            scalars[0, at], scalars[1, at] = weights[row], ridges[row]

        _factorize(grams, precision, mean, scalars, factor)
        _substitute(factor, mean, draw)
        _measure(grams, draw, scalars)

        for lane in range(busy):
            row, at = uint64(first + lane), uint64(lane)
            for i in strides(size, 1):
                out.means[row, uint64(i)], out.draws[row, uint64(i)] = (
                    mean[uint64(i), at],
                    draw[uint64(i), at],
                )
            out.errors[row] = scalars[0, at]
    flush_denormals(flushed_before)


@inlined
def _build_gram(entries: Sparse, row: int, partners: Partners, buffer: Floats, gram: Floats) -> None:
    """The lower triangle of `Σ w·z·zᵀ`, where `z` is a partner's vector followed by its target."""
    size, start, stop = partners.columns, entries.offsets[row], entries.offsets[row + 1]
    for first in range(start, max(stop, start + 1), _GATHERED):
        count = min(_GATHERED, stop - first)
        _gather(entries, first, count, partners, buffer)
        for i in strides(size + 1, 8):
            if size + 1 - i > 2:
                for j in strides(i + 8, LANES):
                    _add_tile(buffer, count, i, j, gram, first > start)
            else:
                for j in strides(i + 2, _EDGE):
                    _add_edge(buffer, count, i, j, gram, first > start)


@inlined
def _gather(entries: Sparse, first: int, count: int, partners: Partners, buffer: Floats) -> None:
    """Put each entry's `√w·z` in the buffer."""
    width = buffer.shape[1]
    for k in strides(count, 1):
        if k & 3 == 0:
            fetch_four(partners.vectors, entries.index, first + k + _AHEAD)
        start, weight, target = entry(entries, first + k, partners)
        scale = np.sqrt(weight)
        for f in strides(width, LANES):
            store(buffer, k * width + f, scale * load(partners.vectors, start + f, LANES))
        buffer[uint64(k), uint64(partners.columns)] = scale * target


@inlined
def _add_edge(buffer: Floats, count: int, i: int, j: int, gram: Floats, continued: bool) -> None:
    """For the two rows that a bias and a target add to a round number of factors."""
    s0 = s1 = zeros(_EDGE)
    for k in strides(count, 1):
        y = load(buffer, k * buffer.shape[1] + j, _EDGE)
        s0 += buffer[uint64(k), uint64(i)] * y
        s1 += buffer[uint64(k), uint64(i + 1)] * y
    at = i * gram.shape[1] + j
    for sums in (s0, s1):
        store(gram, at, sums + load(gram, at, _EDGE) if continued else sums)
        at += gram.shape[1]


@inlined
def _add_tile(buffer: Floats, count: int, i: int, j: int, gram: Floats, continued: bool) -> None:
    width = buffer.shape[1]
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zeros(LANES)
    for k in range(count):
        y, row = load(buffer, k * width + j, LANES), uint64(k)
        s0 += buffer[row, uint64(i)] * y
        s1 += buffer[row, uint64(i + 1)] * y
        s2 += buffer[row, uint64(i + 2)] * y
        s3 += buffer[row, uint64(i + 3)] * y
        s4 += buffer[row, uint64(i + 4)] * y
        s5 += buffer[row, uint64(i + 5)] * y
        s6 += buffer[row, uint64(i + 6)] * y
        s7 += buffer[row, uint64(i + 7)] * y
    at = i * gram.shape[1] + j
    for sums in (s0, s1, s2, s3, s4, s5, s6, s7):
        store(gram, at, sums + load(gram, at, LANES) if continued else sums)
        at += gram.shape[1]


@inlined
def _factorize(grams: Floats, precision: Floats, shift: Floats, scalars: Floats, factor: Floats) -> None:
    """`A = LLᵀ`, with reciprocals on the diagonal. With `b` as a last row of `A`, `L⁻¹b` is that of `L`."""
    size, stride = len(precision), len(grams) * LANES
    weight, ridge = load(scalars, 0, LANES), load(scalars, LANES, LANES)
    for j in range(size):
        column, diagonal = j * LANES, j * stride + j * LANES
        for i in strides(size - j, 1):
            at = diagonal + i * stride
            store(factor, at, precision[uint64(j + i), uint64(j)] + weight * load(grams, at, LANES))
        at = size * stride + column
        store(factor, at, load(shift, column, LANES) + weight * load(grams, at, LANES))
        least = float32(1e-30) + _LEAST_PIVOT * (load(factor, diagonal, LANES) + ridge)
        _eliminate(factor, j)
        reciprocal = float32(1) / root(larger(load(factor, diagonal, LANES) + ridge, least))
        for at in strides((size + 1 - j) * stride, stride):
            store(factor, diagonal + at, load(factor, diagonal + at, LANES) * reciprocal)
        store(factor, diagonal, reciprocal)


@inlined
def _eliminate(factor: Floats, j: int) -> None:
    """Take what the earlier columns account for off column `j`. Rows go by fours; the last may repeat."""
    last, stride, column = len(factor) - 1, len(factor) * LANES, j * LANES
    for i in strides(last + 1 - j, 4):
        r0, r1 = (j + i) * stride, min(j + i + 1, last) * stride
        r2, r3 = min(j + i + 2, last) * stride, min(j + i + 3, last) * stride
        s0, s1 = load(factor, r0 + column, LANES), load(factor, r1 + column, LANES)
        s2, s3 = load(factor, r2 + column, LANES), load(factor, r3 + column, LANES)
        for k in strides(column, LANES):
            pivot_row = load(factor, j * stride + k, LANES)
            s0 -= load(factor, r0 + k, LANES) * pivot_row
            s1 -= load(factor, r1 + k, LANES) * pivot_row
            s2 -= load(factor, r2 + k, LANES) * pivot_row
            s3 -= load(factor, r3 + k, LANES) * pivot_row
        for row, rest in ((r0, s0), (r1, s1), (r2, s2), (r3, s3)):
            store(factor, row + column, rest)


@inlined
def _substitute(factor: Floats, mean: Floats, draw: Floats) -> None:
    """The mean is `L⁻ᵀL⁻¹b`, and the draw is `L⁻ᵀ(L⁻¹b + noise)`."""
    size, stride = len(factor) - 1, len(factor) * LANES
    for j in range(size - 1, -1, -1):
        plain = load(factor, size * stride + j * LANES, LANES)
        noisy = plain + load(draw, j * LANES, LANES)
        for i in range(size - 1, j, -1):
            below = load(factor, i * stride + j * LANES, LANES)
            plain -= below * load(mean, i * LANES, LANES)
            noisy -= below * load(draw, i * LANES, LANES)
        reciprocal = load(factor, j * stride + j * LANES, LANES)
        store(mean, j * LANES, plain * reciprocal)
        store(draw, j * LANES, noisy * reciprocal)


@inlined
def _measure(grams: Floats, draw: Floats, errors: Floats) -> None:
    """With -1 after the draw to meet the targets, the squared error is the Gram matrix's quadratic form."""
    size, stride = len(grams) - 1, len(grams) * LANES
    store(draw, size * LANES, float32(-1) + zeros(LANES))
    squares = zeros(LANES)
    for i in range(size + 1):
        x, before = load(draw, i * LANES, LANES), zeros(LANES)
        for j in strides(i * LANES, LANES):
            before += load(grams, i * stride + j, LANES) * load(draw, j, LANES)
        squares += x * (float32(2) * before + x * load(grams, i * stride + i * LANES, LANES))
    store(errors, 0, larger(squares, zeros(LANES)))
