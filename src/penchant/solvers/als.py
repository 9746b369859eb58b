"""Alternating least squares on ratings (docs/solvers/als.md)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from penchant.backends.backend import ITEMS, USERS
from penchant.model.parts import Parts
from penchant.model.rules import RatingRule, turn_to_axes_of
from penchant.solvers.regression import regressions
from penchant.solvers.scale import Scale
from penchant.solvers.solver import Run, Solver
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
    warm_epochs = 3

    factors: int = 32
    epochs: int = 10
    regularization: float = 0.04
    biases: bool = True

    def start(self, data: Interactions, run: Run) -> Alternation:
        return Alternation(self, data, run)


class Alternation:
    def __init__(self, solver: ALS, data: Interactions, run: Run) -> None:
        self.solver, self.run, self.count = solver, run, len(data)
        self.scale = Scale.of(data, run.threads, solver.biases)
        self.ridges = np.append(np.full(solver.factors, FACTOR_RIDGE), BIAS_RIDGE)
        self.regressions = regressions(run)
        sizes = len(data.users), len(data.items)
        self.rows = [small_factors(size, solver.factors, START_LENGTH, run, spare=2) for size in sizes]
        if run.start:
            run.start.put_ratings(self.rows, self.scale)

    def epoch(self, number: int) -> float:
        self._turn()
        for side in (ITEMS, USERS):
            self.rule = self._rule(side)
            system = self.rule.system(
                self.rows[1 - side], self.run.attributes[side].values, threads=self.run.threads
            )
            loss = self.run.backend.improve(side, system, self.rows[side], STEPS)
        users = self.rows[USERS][:, : self.solver.factors + 1]
        squared_error = loss - np.einsum("ij,ij->j", users, users, dtype=np.float64) @ self.ridges
        return self.scale.unit * math.sqrt(max(squared_error, 0) / self.count)

    def parts(self) -> Parts:
        return Parts(self.scale.ratings(self.rows[USERS], self.rows[ITEMS], self.rule))

    def _turn(self) -> None:
        """To principal axes. It changes no prediction, and makes the rows' systems nearly diagonal."""
        factors = [rows[:, : self.solver.factors] for rows in self.rows]
        turn_to_axes_of(min(factors, key=len), factors, self.run.threads)

    def _rule(self, side: int) -> RatingRule:
        solver, scale, regression = self.solver, self.scale, self.regressions[side]
        rule = RatingRule.of_ridges(
            scale.centre, scale.unit, solver.biases, solver.regularization, self.ridges
        )
        if not regression:
            return rule
        return replace(rule, pull=regression.pull(self.rows[side][:, : len(self.ridges)], self.ridges))
