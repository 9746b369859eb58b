"""Products of tall matrices, with the same bits at any number of threads.

BLAS rounds differently as its own threads vary. So it is held to one, and given fixed blocks on our pool.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np

from penchant.kernels.arrays import Array, Doubles, Floats
from penchant.kernels.pool import spans, spread

BLOCK = 2048


def product(tall: Floats, small: Array, threads: int, out: Floats | None = None) -> Floats:
    """`tall @ small`. `out` may be `tall` itself."""
    small = small.astype(np.float32)
    out = np.empty((len(tall), small.shape[1]), np.float32) if out is None else out
    spread(lambda rows: np.matmul(tall[rows], small, out=out[rows]), spans(len(tall), BLOCK), threads)
    return out


def cross(left: Floats, right: Floats, threads: int) -> Doubles:
    """`left.T @ right`, summed in double precision."""

    def partial(rows: slice) -> Doubles:
        total = np.zeros(shape)
        for block in spans(rows.stop - rows.start, BLOCK):
            total += left[rows][block].T @ right[rows][block]
        return total

    shape, shares = (left.shape[1], right.shape[1]), spans(len(left), BLOCK * (len(left) // BLOCK // 32 + 1))
    return sum(spread(partial, shares, threads), np.zeros(shape))


def mean_squares(tall: Floats, weights: Array, threads: int) -> Floats:
    """Each column's weighted mean square."""
    shares = (weights / weights.sum()).astype(np.float32)
    parts = spread(lambda rows: shares[rows] @ np.square(tall[rows]), spans(len(tall), BLOCK), threads)
    return sum(parts, np.zeros(tall.shape[1], np.float32))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, until the last of any overlapping callers is done."""
    hold = _hold()
    with hold.lock:
        if not hold.callers:
            hold.limits.enter_context(hold.controller.limit(limits=1, user_api="blas"))
        hold.callers += 1
    try:
        yield
    finally:
        with hold.lock:
            hold.callers -= 1
            if not hold.callers:
                hold.limits.close()


class _Hold:
    def __init__(self) -> None:
        from threadpoolctl import ThreadpoolController

        self.controller: Any = ThreadpoolController()
        self.lock, self.limits, self.callers = threading.Lock(), ExitStack(), 0


@cache
def _hold() -> _Hold:
    return _Hold()
