"""A schedule under which threads never update the same row, and the order of updates never varies."""

import math
from collections.abc import Callable

import numpy as np

from penchant.kernels.pool import spread


def band_count(entries: int) -> int:
    """A power of two that leaves each pair of bands enough work to be worth handing to a thread."""
    return 1 if entries < 20_000 else 2 ** max(1, int(math.log2(entries / 50_000) / 2))


def in_rounds(work: Callable[[int, int], float], bands: int, rng: np.random.Generator, threads: int) -> float:
    """The sum of `work` over every band of users with every band of items. A round uses each band once."""
    total = 0.0
    for shift in rng.permutation(bands).tolist():
        meetings = [(band, (band + shift) % bands) for band in range(bands)]
        total += sum(spread(lambda meeting: work(*meeting), meetings, threads))
    return total
