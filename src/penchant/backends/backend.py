"""The seam between the alternating solvers and wherever their entries are kept."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol

from penchant.kernels.arrays import Floats, Offsets
from penchant.kernels.systems import Solution, System

USERS, ITEMS = 0, 1


class Backend(Protocol):
    """Holds the entries, grouped both ways. Solvers hold only factors, and hand it one side's `System`."""

    @property
    def counts(self) -> Sequence[Offsets]:
        """For each side, how many entries each row has."""

    def revalued(self, convert: Callable[[Floats], Floats]) -> Backend:
        """The same entries, with each value converted."""

    def improve(self, side: int, system: System, factors: Floats, steps: int) -> float:
        """Take conjugate-gradient steps on one side's factors, in place, and return the loss."""

    def draw(self, side: int, system: System, noise: float, seed: int) -> Solution:
        """Solve one side exactly and draw it, where `noise` is an entry's standard deviation at weight 1."""
