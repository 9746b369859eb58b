"""Where factors start."""

import numpy as np

from penchant.kernels.arrays import Floats, Offsets
from penchant.kernels.layout import aligned_zeros, padded_width


def small_factors(
    counts: Offsets, columns: int, length: float, rng: np.random.Generator, spare: int = 0
) -> Floats:
    """Padded random vectors of about this length. A row with no entries is zero, and so predicts nothing."""
    factors = aligned_zeros(len(counts), padded_width(columns + spare))
    rng.random(dtype=np.float32, out=factors)
    factors -= 0.5
    factors *= length * (12 / columns) ** 0.5
    factors[:, columns:] = 0
    factors[counts == 0] = 0
    return factors
