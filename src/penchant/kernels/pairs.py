"""Passes over pairs of a user and an item."""

from numpy import float32, uint64

from penchant.kernels.arrays import Doubles, Floats, Mask, Offsets, Positions
from penchant.kernels.compiling import inlined, kernel


@kernel
def products(left: Floats, right: Floats, row: Positions, column: Positions, out: Doubles) -> None:
    """`left[row] · right[column]` for each pair, or 0 where a position is negative."""
    width = left.shape[1]
    for n in range(len(row)):
        r, c = uint64(row[n]), uint64(column[n])
        s0 = s1 = s2 = s3 = float32(0)  # four running sums, since each addition waits for the one before
        if row[n] >= 0 and column[n] >= 0:
            for f in range(0, width - 3, 4):
                s0 += left[r, uint64(f)] * right[c, uint64(f)]
                s1 += left[r, uint64(f + 1)] * right[c, uint64(f + 1)]
                s2 += left[r, uint64(f + 2)] * right[c, uint64(f + 2)]
                s3 += left[r, uint64(f + 3)] * right[c, uint64(f + 3)]
            for f in range(width - width % 4, width):
                s0 += left[r, uint64(f)] * right[c, uint64(f)]
        out[n] = (s0 + s1) + (s2 + s3)


@inlined
def holds(index: Positions, start: int, stop: int, column: int) -> bool:
    """Whether the ascending `index[start:stop]` has `column`: a binary search without branches."""
    count = stop - start
    if count <= 0:
        return False
    while count > 1:
        half = count >> 1
        start += half * (index[uint64(start + half)] <= column)
        count -= half
    return index[uint64(start)] == column  # type: ignore[no-any-return]


@kernel
def present(offsets: Offsets, index: Positions, row: Positions, column: Positions, out: Mask) -> None:
    """Whether a sparse matrix has each pair. It has none with a negative position."""
    for n in range(len(row)):
        out[n] = row[n] >= 0 and holds(index, offsets[row[n]], offsets[row[n] + 1], column[n])


@kernel
def places(offsets: Offsets, index: Positions, row: Positions, column: Positions, out: Offsets) -> None:
    """Where each pair stands among a sparse matrix's entries, or would stand if it were put in."""
    for n in range(len(row)):
        start, stop = offsets[row[n]], offsets[row[n] + 1]
        while start < stop:
            middle = (start + stop) >> 1
            start, stop = (middle + 1, stop) if index[middle] < column[n] else (start, middle)
        out[n] = start


@kernel
def refit_row_biases(
    offsets: Offsets,
    index: Positions,
    values: Floats,
    column_base: Doubles,
    damping: float,
    row_bias: Doubles,
    column_sums: Doubles,
) -> None:
    """Set each row's damped mean residual, and add up what that leaves of the values in each column."""
    for row in range(len(row_bias)):
        residual = 0.0
        for n in range(offsets[row], offsets[row + 1]):
            residual += values[uint64(n)] - column_base[uint64(index[uint64(n)])]
        bias = residual / (offsets[row + 1] - offsets[row] + damping)
        row_bias[row] = bias
        for n in range(offsets[row], offsets[row + 1]):
            column_sums[uint64(index[uint64(n)])] += values[uint64(n)] - bias
