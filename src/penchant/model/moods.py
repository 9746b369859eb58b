"""Offsets for a user within a window of time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Doubles, Offsets, Positions
from penchant.model.learned import Learned


@dataclass(frozen=True, eq=False)
class Moods(Learned):
    """Time since 1970 is cut into windows of each width, and the training period's are numbered in a row.

    An offset's key is its user's position times the number of windows, plus its window's number.
    """

    widths: Annotated[Offsets, "widths"]
    """In microseconds."""
    firsts: Annotated[Offsets, "widths"]
    counts: Annotated[Offsets, "widths"]
    """For each width, the first window of the training period, and how many the period has."""
    keys: Annotated[Offsets, "moods"]
    offsets: Annotated[Array, "moods"]

    @classmethod
    def spanning(cls, times: Array, widths: list[int]) -> Moods:
        """With no offsets yet."""
        firsts = [int(times.min()) // width for width in widths]
        counts = [int(times.max()) // width - first + 1 for width, first in zip(widths, firsts, strict=True)]
        if sum(counts) >= 2**32:
            raise PenchantError(
                "The times span too many windows. Use longer ones, or check the earliest and latest times."
            )
        return cls(np.array(widths), np.array(firsts), np.array(counts), np.empty(0, np.int64), np.empty(0))

    def holding(self, keys: Offsets, offsets: Array) -> Moods:
        order = np.argsort(keys)
        return replace(self, keys=keys[order], offsets=offsets[order])

    def for_users_at(self, positions: Positions) -> Moods | None:
        """With each user moved to a new position, or dropped if that is negative."""
        user, window = np.divmod(self.keys, self.counts.sum())
        keys = positions[user] * self.counts.sum() + window
        return self.holding(keys[keys >= 0], self.offsets[keys >= 0]) if keys.max() >= 0 else None

    def keys_of(self, user: Positions, times: Array) -> Iterator[Offsets]:
        """For each width, each pair's key. It is negative outside the training period, and for a stranger."""
        before = np.cumsum(self.counts) - self.counts
        for width, first, count, earlier in zip(self.widths, self.firsts, self.counts, before, strict=True):
            window = times // width - first
            yield np.where((window >= 0) & (window < count), user * self.counts.sum() + earlier + window, -1)

    def at(self, user: Positions, times: Array) -> Doubles:
        total = np.zeros(len(user))
        for keys in self.keys_of(user, times):
            nearest = np.searchsorted(self.keys, keys) % len(self.keys)
            total += np.where(self.keys[nearest] == keys, self.offsets[nearest], 0)
        return total
