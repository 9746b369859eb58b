"""Sampling an offset for each user and window of time: the mood of a day, or of a sitting."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Doubles
from penchant.model.moods import Moods

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions

START_VARIANCE = 0.03


class Windows:
    """Each width's offsets are normal around zero, with a variance that is learned. All in standard units."""

    def __init__(self, data: Interactions, widths: list[int]) -> None:
        if data.times is None:
            raise PenchantError(
                "Time windows need a time for each rating. Name the column with --time-column."
            )
        self.calendar = Moods.spanning(data.times, widths)
        self.keys: list[Array] = []
        self.window_of: list[Array] = []
        for keys in self.calendar.keys_of(data.by_user.row_of_each(), data.times):
            distinct, window_of = np.unique(keys, return_inverse=True)
            self.keys.append(distinct)
            self.window_of.append(window_of.astype(np.int32))
        self.draws = [np.zeros(len(keys)) for keys in self.keys]
        self.variances = np.full(len(widths), START_VARIANCE)
        self.restart_average()

    def restart_average(self) -> None:
        self.sums, self.count = [np.zeros(len(keys)) for keys in self.keys], 0

    def draw(self, residuals: Doubles, precisions: Array, rng: np.random.Generator) -> Doubles:
        """Draw the offsets from what the rows leave of the ratings, and return each rating's total."""
        total = sum((draws[at] for draws, at in zip(self.draws, self.window_of, strict=True)), np.zeros(1))
        for n, window_of in enumerate(self.window_of):
            total -= self.draws[n][window_of]
            precision = np.bincount(window_of, precisions) + 1 / self.variances[n]
            means = np.bincount(window_of, precisions * (residuals - total)) / precision
            draws = self.draws[n] = means + rng.standard_normal(len(means)) / np.sqrt(precision)
            self.variances[n] = (START_VARIANCE + draws @ draws / 2) / rng.gamma(1 + len(draws) / 2)
            self.sums[n] += means
            total += draws[window_of]
        self.count += 1
        return total

    def moods(self, unit: float) -> tuple[Moods, float]:
        """The offsets less their average over the ratings, and that average, which a new window is due."""
        offsets = [sums * unit / self.count for sums in self.sums]
        averages = [float(each[at].mean()) for each, at in zip(offsets, self.window_of, strict=True)]
        centred = [each - average for each, average in zip(offsets, averages, strict=True)]
        return self.calendar.holding(np.concatenate(self.keys), np.concatenate(centred)), sum(averages)
