"""How factor matrices lie in memory while kernels work on them. Callers never see the padding."""

from functools import cache
from math import prod

import numpy as np

from penchant.kernels.arrays import Array, Floats

FLOATS_IN_A_LINE = 16
_FLOATS_IN_A_HUGE_PAGE = 1 << 19


@cache
def lane_count() -> int:
    """How many floats the widest register holds, on the processor that Numba compiles for."""
    from numba.core import codegen, config

    features = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return 16 if "+avx512f" in features else 8


def padded_width(columns: int) -> int:
    """`columns` rounded up to whole registers."""
    return -(-columns // lane_count()) * lane_count()


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no register's load straddles two."""
    size = prod(shape)
    raw = np.zeros(size + FLOATS_IN_A_LINE, np.float32)
    start = -(raw.ctypes.data // 4) % FLOATS_IN_A_LINE
    return raw[start : start + size].reshape(shape)


def lasting(rows: int, width: int) -> Floats:
    """Unfilled room for a matrix that is read all over for a whole fit.

    A large one is given whole huge pages, which NumPy asks the system for on blocks of 4 MB and more.
    """
    if rows * width < _FLOATS_IN_A_HUGE_PAGE // 2:
        return aligned_zeros(rows, width)
    raw = np.empty(rows * width + 2 * _FLOATS_IN_A_HUGE_PAGE, np.float32)
    start = -(raw.ctypes.data // 4) % _FLOATS_IN_A_HUGE_PAGE
    return raw[start : start + rows * width].reshape(rows, width)


def padded(matrix: Array, width: int = 0) -> Floats:
    """An aligned copy, with zeros after each row up to `width`, or to a whole number of registers."""
    copy = aligned_zeros(len(matrix), width or padded_width(matrix.shape[1]))
    copy[:, : matrix.shape[1]] = matrix
    return copy
