"""Half-steps on this machine's threads."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from penchant.data.rows import Rows
from penchant.kernels.arrays import Floats, Offsets
from penchant.kernels.dense import mean_squares
from penchant.kernels.systems import Solution, System
from penchant.model import solving


@dataclass(frozen=True, eq=False)
class Threads:
    by_user: Rows
    threads: int

    @cached_property
    def counts(self) -> list[Offsets]:
        return [rows.counts() for rows in self._sides]

    def revalued(self, convert: Callable[[Floats], Floats]) -> Threads:
        return Threads(replace(self.by_user, values=convert(self.by_user.values)), self.threads)

    def improve(self, side: int, system: System, factors: Floats, steps: int) -> float:
        spreads = mean_squares(system.partners.vectors, self.counts[1 - side], self.threads)
        return solving.improve(self._sides[side], system, spreads, factors, steps, self.threads)

    def draw(self, side: int, system: System, noise: float, seed: int) -> Solution:
        rows = self._sides[side]
        draws = solving.normal_noise(rows.offsets, system.partners.columns, noise, seed, self.threads)
        return solving.solve(rows, system, self.threads, draws)

    @cached_property
    def _sides(self) -> tuple[Rows, Rows]:
        return self.by_user, self.by_user.transposed(self.threads)
