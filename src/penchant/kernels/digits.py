"""Delimited text whose every cell is a plainly written number, as most large files of ratings are.

A general parser cannot tell `007` from `7` unless it keeps ids as text, which costs several times this pass.
"""

from collections.abc import Sequence

import numpy as np
from numpy import float32, uint64

from penchant.kernels.arrays import Array, Floats, Offsets
from penchant.kernels.compiling import kernel

ID, WHOLE, DECIMAL = 9, 18, 7
"""The kinds of column, by the most digits that 32 bits, 64 bits and single precision hold exactly."""

_ZERO, _POINT, _RETURN, _NEWLINE = b"0.\r\n"


def columns_of(text: bytes, separator: bytes, kinds: Sequence[int]) -> list[Array] | None:
    """The columns of whole lines, or None if any has a sign, a space, a leading zero or anything else."""
    if not text.endswith(b"\n"):
        return None
    shape = len(kinds), len(text) // (2 * len(kinds)) + 1  # pages that no row reaches cost nothing
    wholes, decimals = np.empty(shape, np.int64), np.empty(shape, float32)
    codes = np.frombuffer(text, np.uint8)
    rows = _parse(codes, separator[0], len(separator), np.array(kinds), wholes, decimals)
    if rows < 0:
        return None
    return [(decimals if kind == DECIMAL else wholes)[n, :rows] for n, kind in enumerate(kinds)]


@kernel
def _parse(
    text: Array, separator: int, repeats: int, kinds: Offsets, wholes: Offsets, decimals: Floats
) -> int:
    """The number of rows, or -1. The last newline stops every loop."""
    at = row = 0
    while at < len(text):
        for column in range(len(kinds)):
            kind, start, number, scale = kinds[column], at, 0, 1
            while _ZERO <= text[uint64(at)] <= _ZERO + 9:
                number, at = 10 * number + (text[uint64(at)] - _ZERO), at + 1
            digits = at - start
            if digits == 0 or ((digits > 1) & (text[uint64(start)] == _ZERO)):
                return -1
            if kind == DECIMAL and text[uint64(at)] == _POINT:
                at += 1
                while _ZERO <= text[uint64(at)] <= _ZERO + 9:
                    number, scale = 10 * number + (text[uint64(at)] - _ZERO), 10 * scale
                    at, digits = at + 1, digits + 1
            if digits > kind:
                return -1
            if kind == DECIMAL:  # both are exact, so the quotient is rounded once
                decimals[uint64(column), uint64(row)] = float32(number) / float32(scale)
            else:
                wholes[uint64(column), uint64(row)] = number
            if column < len(kinds) - 1:
                for _ in range(repeats):
                    if text[uint64(at)] != separator:
                        return -1
                    at += 1
        at += text[uint64(at)] == _RETURN
        if text[uint64(at)] != _NEWLINE:
            return -1
        at, row = at + 1, row + 1
    return row
