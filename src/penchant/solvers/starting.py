"""Where factors start."""

import numpy as np

from penchant.kernels.arrays import Floats
from penchant.kernels.layout import aligned_zeros, padded_width


def small_factors(rows: int, columns: int, length: float, rng: np.random.Generator, spare: int = 0) -> Floats:
    """Padded random vectors of about this length. At least `spare` columns of zeros follow each."""
    factors = aligned_zeros(rows, padded_width(columns + spare))
    rng.random(dtype=np.float32, out=factors)
    factors -= 0.5
    factors *= length * (12 / columns) ** 0.5
    factors[:, columns:] = 0
    return factors
