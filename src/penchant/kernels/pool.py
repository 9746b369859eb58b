"""One pool of threads for all kernels.

Kernels are serial and release the GIL. Numba's own parallel layers abort on concurrent calls or after
a fork, and web servers do both.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from typing import TypeVar

import numpy as np

from penchant.errors import PenchantError
from penchant.kernels.arrays import Offsets

Piece = TypeVar("Piece")
Result = TypeVar("Result")

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """The caller's number of threads, checked, or else the cores that this process may use."""
    if threads is None:
        return _usable_cores()
    if not isinstance(threads, Integral) or not 1 <= threads <= MAX_THREADS:
        raise PenchantError(f"threads must be a whole number from 1 to {MAX_THREADS}, not {threads!r}.")
    return int(threads)


def spread(work: Callable[[Piece], Result], pieces: Sequence[Piece], threads: int) -> list[Result]:
    """`work` on each piece, in the pieces' order. The calling thread joins in, and answers Ctrl-C."""
    if threads == 1 or len(pieces) <= 1:
        return [work(piece) for piece in pieces]
    pending = enumerate(pieces)
    results: dict[int, Result] = {}

    def drain() -> None:
        for number, piece in pending:
            results[number] = work(piece)

    others = [_executor().submit(drain) for _ in range(min(threads, len(pieces)) - 1)]
    try:
        drain()
    finally:
        deque(pending, maxlen=0)  # after an error, leave the others nothing more to start
        for other in others:
            if not other.cancel():
                other.result()
    return [results[number] for number in range(len(pieces))]


def spans(count: int, size: int) -> list[slice]:
    """`range(count)` cut into slices of `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def balanced_edges(offsets: Offsets, parts: int) -> Offsets:
    """Where to cut rows into `parts` runs of about equal length, given where each row starts."""
    edges: Offsets = np.searchsorted(offsets, np.arange(parts + 1) * offsets[-1] // parts)
    edges[-1] = len(offsets) - 1
    return edges


def balanced_spans(offsets: Offsets, parts: int) -> list[slice]:
    """The runs between `balanced_edges`, without the empty ones."""
    edges = balanced_edges(offsets, parts).tolist()
    return [slice(start, stop) for start, stop in pairwise(edges) if start < stop]


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "penchant")  # threads start only as they are needed


@cache
def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup 2, then 1
        with suppress(OSError, ValueError):
            words = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in files).split()
            quota, period = map(int, words)
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_executor.cache_clear)  # a child has none of its parent's threads
