"""How far a rating may fall from its prediction."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from statistics import NormalDist
from typing import Annotated

import numpy as np

from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Doubles, Floats, Offsets
from penchant.model.learned import Learned


@dataclass(frozen=True, eq=False)
class Uncertainty(Learned):
    """A rating's variance is the noise, plus what is still unknown of its user and of its item.

    Along a direction where a newcomer's variance is `v` times the noise, `n` ratings leave `v / (1 + n·v)`.
    """

    noise: float
    """A standard deviation."""
    user_variances: Annotated[Array, "columns"]
    item_variances: Annotated[Array, "columns"]

    def deviations(self, user_counts: Offsets, item_counts: Offsets) -> Doubles:
        """For pairs whose users and items have these numbers of ratings."""
        return self.noise * np.sqrt(
            1 + _left(self.user_variances, user_counts) + _left(self.item_variances, item_counts)
        )


def reach(level: float) -> float:
    """How many standard deviations on either side hold this share of the ratings."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise PenchantError(f"interval must be a share between 0 and 1, such as 0.9, not {level!r}.")
    return -NormalDist().inv_cdf((1 - level) / 2)


def _left(variances: Floats, counts: Offsets) -> Doubles:
    occurring = np.flatnonzero(np.bincount(counts))
    table = np.zeros(counts.max(initial=0) + 1)
    table[occurring] = (variances / (1 + occurring[:, None] * variances)).sum(axis=1)
    return table[counts]
