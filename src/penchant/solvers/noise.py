"""How far ratings scatter around the model, which `Bayes` learns along with it."""

from collections.abc import Sequence

import numpy as np

from penchant.backends.backend import ITEMS, USERS
from penchant.data.paging import evenly, picked
from penchant.data.rows import Rows
from penchant.kernels.arrays import Array, Floats, Offsets

PRIOR_SQUARES = 0.2
LEAST_VARIANCE = 0.8
"""Times the chance of a tie. The likelihood can soar by fitting ties exactly, the rest by wild factors."""
USER_DEGREES, ITEM_DEGREES = 10, 50
"""How many ratings it takes to believe that a user is noisier than most, or that an item divides people."""
MOST_ITEM_TRUST = 2
"""Or an item that everyone rates alike would outweigh all else that they rated."""


class Noise:
    """A rating has the variance `variance / (trust[USERS][user] * trust[ITEMS][item])`, in standard units."""

    def __init__(self, rows: Rows, counts: Sequence[Offsets]) -> None:
        self.counts, self.tie_chance = counts, _tie_chance(rows.values)
        self.variance, self.trust = 1.0, [np.ones(len(side), np.float32) for side in counts]

    def weigh_items(self, errors: Floats) -> None:
        """From each item's squared error. The average rating keeps a trust of 1.

        The coarser the scale, the more an item's scatter follows from its mean, and the less it counts.
        """
        precisions = np.minimum(self._precisions(ITEMS, errors, ITEM_DEGREES), MOST_ITEM_TRUST)
        precisions **= 1 - self.tie_chance
        self.trust[ITEMS] = (precisions / np.average(precisions, weights=self.counts[ITEMS])).astype(
            np.float32
        )

    def draw(self, errors: Floats, rng: np.random.Generator) -> None:
        """From each user's squared error.

        Trust goes half way to a user's own precision. The whole way would favour those who rate all alike.
        """
        self.trust[USERS] = np.sqrt(self._precisions(USERS, errors, USER_DEGREES)).astype(np.float32)
        squares = PRIOR_SQUARES + (self.trust[USERS] * errors).sum(dtype=np.float64) / 2
        drawn = float(squares) / rng.gamma(1 + self.counts[USERS].sum() / 2)
        self.variance = max(drawn, LEAST_VARIANCE * self.tie_chance)

    def _precisions(self, side: int, errors: Floats, degrees: int) -> Array:
        return (degrees + self.counts[side]) / (degrees + errors / self.variance)


def _tie_chance(ratings: Floats) -> float:
    """The chance that two ratings are equal."""
    _, counts = np.unique(picked(ratings, evenly(len(ratings), 50_000)), return_counts=True)
    return float(counts @ (counts - 1) / counts.sum() ** 2)
