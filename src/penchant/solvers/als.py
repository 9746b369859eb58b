"""Alternating least squares on ratings (docs/solvers/als.md)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from penchant.backends.threads import ITEMS, USERS, Threads
from penchant.model.parts import Parts
from penchant.model.rules import RatingRule
from penchant.solvers.scale import Scale
from penchant.solvers.solver import Solver
from penchant.solvers.starting import small_factors

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions

FACTOR_RIDGE, BIAS_RIDGE = 7.0, 3.0
"""Added whatever a row's count. Without them, an item with one good rating would top everyone's list."""
START_LENGTH = 0.3
STEPS = 2


@dataclass(frozen=True, kw_only=True)
class ALS(Solver):
    """Each side in turn is fitted by ridge regression on the other, with its biases as one more column."""

    name = "als"

    factors: int = 32
    epochs: int = 10
    regularization: float = 0.04
    biases: bool = True

    def start(self, data: Interactions, rng: np.random.Generator, threads: int) -> Alternation:
        return Alternation(self, data, rng, threads)


class Alternation:
    def __init__(self, solver: ALS, data: Interactions, rng: np.random.Generator, threads: int) -> None:
        self.solver, self.backend, self.count = solver, Threads(data.by_user, threads), len(data)
        self.scale = scale = Scale.of(data.by_user.values, centred=solver.biases)
        ridges = np.append(np.full(solver.factors, FACTOR_RIDGE), BIAS_RIDGE)
        self.rule = RatingRule.of_ridges(
            scale.centre, scale.unit, solver.biases, solver.regularization, ridges
        )
        self.rows = [
            small_factors(each, solver.factors, START_LENGTH, rng, spare=2) for each in self.backend.counts
        ]

    def epoch(self, number: int) -> float:
        for side in (ITEMS, USERS):
            loss = self.backend.improve(side, self.rule.system(self.rows[1 - side]), self.rows[side], STEPS)
        users = self.rows[USERS][:, : self.solver.factors + 1]
        squared_error = (
            loss - np.einsum("ij,ij->j", users, users, dtype=np.float64) @ self.rule.precision.diagonal()
        )
        return self.scale.unit * math.sqrt(max(squared_error, 0) / self.count)

    def parts(self) -> Parts:
        return Parts(self.scale.ratings(self.rows[USERS], self.rows[ITEMS], self.rule))
