"""Asking for vectors before they are needed. The processor cannot guess which rows an index will name."""

from numpy import uint64

from penchant.kernels.arrays import Floats, Positions
from penchant.kernels.compiling import inlined
from penchant.kernels.layout import FLOATS_IN_A_LINE
from penchant.kernels.striding import strides
from penchant.kernels.vectors import prefetch


@inlined
def fetch_row(matrix: Floats, start: int) -> None:
    for f in strides(matrix.shape[1], FLOATS_IN_A_LINE):
        prefetch(matrix, start + f)


@inlined
def fetch_four(matrix: Floats, index: Positions, n: int) -> None:
    """The rows that `index[n:n + 4]` names, if it has that many."""
    if n + 4 <= len(index):
        width = matrix.shape[1]
        c0, c1 = index[uint64(n)] * width, index[uint64(n + 1)] * width
        c2, c3 = index[uint64(n + 2)] * width, index[uint64(n + 3)] * width
        for f in strides(width, FLOATS_IN_A_LINE):
            prefetch(matrix, c0 + f)
            prefetch(matrix, c1 + f)
            prefetch(matrix, c2 + f)
            prefetch(matrix, c3 + f)
