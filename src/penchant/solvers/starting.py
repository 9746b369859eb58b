"""Where factors start."""

import numpy as np

from penchant.kernels.arrays import Floats
from penchant.kernels.layout import lasting, padded_width
from penchant.kernels.pool import spans, spread
from penchant.solvers.solver import Run


def small_factors(rows: int, columns: int, length: float, run: Run, spare: int = 0) -> Floats:
    """Padded random vectors of about this length. At least `spare` columns of zeros follow each."""
    factors, seed = lasting(rows, padded_width(columns + spare)), int(run.rng.integers(1 << 62))

    def fill(span: slice) -> None:
        block = factors[span]
        np.random.Generator(np.random.SFC64([seed, span.start])).random(dtype=np.float32, out=block)
        block -= 0.5
        block *= length * (12 / columns) ** 0.5
        block[:, columns:] = 0

    spread(fill, spans(rows, 2048), run.threads)
    return factors
