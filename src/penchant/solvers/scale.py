"""The scale of a set of ratings, which lets one default serve stars, percentages and dollars."""

from dataclasses import dataclass

import numpy as np

from penchant.data.interactions import Interactions
from penchant.data.paging import pieces
from penchant.kernels.arrays import Floats
from penchant.kernels.pool import spans, spread
from penchant.model.parts import Ratings
from penchant.model.rules import RatingRule

_FARTHEST = 6
"""No rating lies more than this many units from the centre, however rare the outliers."""


@dataclass(frozen=True)
class Scale:
    centre: float
    unit: float
    low: float
    high: float

    @classmethod
    def of(cls, data: Interactions, threads: int, centred: bool = True) -> "Scale":
        """The unit is the root mean square distance from the centre, which is the mean or else zero."""
        ratings, (low, high) = data.by_user.values, data.value_range
        centre = data.by_user.mean() if centred else 0.0
        reach = max(high - centre, centre - low)
        if reach == 0:
            return cls(centre, 1.0, low, high)

        def squares(block: Floats) -> float:
            shares = (block - centre) / reach
            return float(np.einsum("i,i", shares, shares))

        blocks = ([piece[span] for span in spans(len(piece), 1 << 17)] for piece in pieces(ratings))
        deviation = (
            reach * (sum(sum(spread(squares, each, threads)) for each in blocks) / len(ratings)) ** 0.5
        )
        return cls(centre, max(deviation, reach / _FARTHEST), low, high)

    def ratings(self, users: Floats, items: Floats, rule: RatingRule) -> Ratings:
        """A model in the ratings' own units, from rows of factors and then a bias in standard units."""
        bias, root = len(rule.precision) - 1, self.unit**0.5
        biases = users[:, bias] * self.unit, items[:, bias] * self.unit
        return Ratings(self.low, self.high, *biases, users[:, :bias] * root, items[:, :bias] * root, rule)
