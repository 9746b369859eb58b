"""A figure for each group of users or items, from the least known to the best known."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from penchant.kernels.arrays import Array, Doubles, Offsets, Positions
from penchant.model.uncertainty import reach
from penchant.plot.figure import brief

_CUTS = [0.2, 0.5, 0.8, 0.95]
"""Narrower toward the head, where a few ids hold most of the rows."""
_ENOUGH = 30


class Estimate(NamedTuple):
    value: float
    margin: float
    """Half the width of a 95% interval. It is infinite where there is too little to go by."""

    @classmethod
    def mean_of(cls, samples: Array) -> Estimate:
        spread = samples.std() / math.sqrt(len(samples)) if len(samples) >= _ENOUGH else math.inf
        return cls(float(samples.mean()), reach(0.95) * float(spread))

    @property
    def is_sure(self) -> bool:
        return math.isfinite(self.margin)

    def root(self) -> Estimate:
        root = math.sqrt(self.value)
        return Estimate(root, self.margin / (2 * root) if root else self.margin)


class Group(NamedTuple):
    name: str
    """The range of its members' training rows, or "new" for those who had none."""
    size: int
    model: Estimate
    baseline: Estimate


@dataclass(frozen=True, eq=False)
class Grouping:
    """Users or items, grouped by how many rows they have in the training data."""

    counts: Offsets
    """For each position, and then 0, which is where an unknown id's position of -1 points."""
    starts: Offsets

    @classmethod
    def of(cls, counts: Offsets, tested: Positions) -> Grouping:
        counts = np.append(counts, 0)
        known = counts[tested][counts[tested] > 0]
        cuts = np.quantile(known, _CUTS, method="lower") + 1 if len(known) else known
        return cls(counts, np.unique([0, 1, *cuts]))

    def compare(self, positions: Positions, model: Doubles, baseline: Doubles) -> list[Group]:
        """Each group's means of two figures, given the position that each sample belongs to."""
        groups, of_sample = [], (np.searchsorted(self.starts, self.counts, side="right") - 1)[positions]
        for number in np.flatnonzero(np.bincount(of_sample)):
            ours, theirs = model[of_sample == number], baseline[of_sample == number]
            means = map(Estimate.mean_of, (ours, theirs))
            groups.append(Group(self._name(int(number)), len(ours), *means))
        return groups

    def _name(self, number: int) -> str:
        if number == 0:
            return "new"
        low = max(self.starts[number], self.counts[self.counts > 0].min())
        if number == len(self.starts) - 1:
            return f"{brief(low)}+"
        high = self.starts[number + 1] - 1
        return brief(low) if low == high else f"{brief(low)}\N{EN DASH}{brief(high)}"
