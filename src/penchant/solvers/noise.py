"""How far ratings scatter around the model, which `Bayes` learns along with it."""

import numpy as np

from penchant.data.paging import evenly, picked
from penchant.data.rows import Rows
from penchant.kernels.arrays import Floats

PRIOR_SQUARES = 0.2
TRUST_DEGREES = 10
"""How many ratings it takes to believe that a user is noisier or steadier than most."""


class Noise:
    """A user's ratings have the variance `variance / trust[user]`, in standard units."""

    def __init__(self, rows: Rows) -> None:
        self.counts, self.least = rows.counts(), _least_variance(rows.values)
        self.variance, self.trust = 1.0, np.ones(len(rows), np.float32)

    def draw(self, errors: Floats, rng: np.random.Generator) -> None:
        """From each user's squared error.

        Trust goes half way to a user's own precision. The whole way would favour those who rate all alike.
        """
        precisions = (TRUST_DEGREES + self.counts) / (TRUST_DEGREES + errors / self.variance)
        self.trust = np.sqrt(precisions).astype(np.float32)
        squares = PRIOR_SQUARES + (self.trust * errors).sum(dtype=np.float64) / 2
        self.variance = max(float(squares) / rng.gamma(1 + self.counts.sum() / 2), self.least)


def _least_variance(ratings: Floats) -> float:
    """In proportion to the chance that two ratings are equal.

    Where most are, the likelihood can soar by fitting those exactly and blaming the rest on wild factors.
    """
    _, counts = np.unique(picked(ratings, evenly(len(ratings), 50_000)), return_counts=True)
    return float(0.8 * float(counts @ (counts - 1)) / counts.sum() ** 2)
