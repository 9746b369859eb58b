"""Stochastic gradient descent on squared error (docs/solvers/sgd.md)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from penchant import kernels
from penchant.errors import PenchantError
from penchant.kernels.arrays import Floats
from penchant.kernels.layout import padded
from penchant.kernels.pool import balanced_edges
from penchant.model.parts import Parts, Ratings
from penchant.model.rules import RatingRule
from penchant.solvers.rounds import band_count, in_rounds
from penchant.solvers.scale import Scale
from penchant.solvers.solver import Run, Solver
from penchant.solvers.starting import Start, small_factors

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions
    from penchant.kernels.sgd import Step

# For ratings measured in units of their own spread:
FIRST_RATE, LAST_RATE = 0.04, 0.008
BIAS_PACE = 0.5
REGULARIZATION = 0.045
UNBIASED_SHARE = 0.3
"""Without biases the unit takes in the mean, so it is far larger than the errors that the penalty meets."""
START_LENGTH, NONNEGATIVE_START = 0.08, 0.4
FOLD_IN_RIDGES = 4.0, 3.0
"""On a new user's factors and bias, in place of the shrinking that trained users get from few epochs."""
WARM_SHRINK = 0.6
"""Few epochs are part of what keeps SGD from overfitting, and shrinking keeps warm starts from adding up."""
GENTLE_RATE = 0.05
"""Up to this rate, it makes no difference that four ratings share one step of their user's vector."""


@dataclass(frozen=True, kw_only=True)
class SGD(Solver):
    """Matrix factorization by stochastic gradient descent, as the textbooks give it."""

    name = "sgd"
    warm_epochs = 5
    runs_on_backend = False

    factors: int = 32
    epochs: int = 20
    learning_rate: float | None = None
    regularization: float | None = None
    biases: bool = True
    nonnegative: bool = False
    init: Literal["small", "uniform"] = "small"
    shuffle: bool = True

    def start(self, data: Interactions, run: Run) -> Descent:
        if self.nonnegative and not self.biases and data.value_range[0] < 0:
            raise PenchantError(
                "Non-negative factors cannot reach a negative rating by themselves. Keep the biases."
            )
        return Descent(self, data, run)


class Descent:
    def __init__(self, solver: SGD, data: Interactions, run: Run) -> None:
        self.solver, self.run, rows = solver, run, data.by_user
        self.scale = Scale.of(data, run.threads, centred=solver.biases)
        self.bands = band_count(len(data)) if solver.shuffle else 1
        order = run.rng.permutation(len(rows)) if solver.shuffle else np.arange(len(rows))
        self.place_of_user = np.argsort(order)
        if solver.shuffle:
            item_edges = balanced_edges(np.append(0, np.cumsum(rows.column_counts())), self.bands)
            self.tiles = kernels.tiles.lay_tiles(rows.limited().sparse, order, item_edges, run.threads)
        else:
            self.tiles = kernels.tiles.one_tile(rows.limited().sparse, rows.row_of_each())
        self.p, self.q = self._first_factors(len(rows)), self._first_factors(rows.columns)
        self.user_biases, self.item_biases = (np.zeros(len(side), np.float32) for side in (self.p, self.q))
        if run.start:
            self._warm(run.start)

    def epoch(self, number: int) -> float:
        step = self._step(number)
        is_gentle = bool(max(step.bias_rate, step.factor_rate * self.scale.unit) <= GENTLE_RATE)
        by_fours = self.solver.shuffle and is_gentle and not (step.nonnegative or len(self.tiles.weight))
        state = np.float32(self.scale.centre), self.p, self.q, self.user_biases, self.item_biases

        def descend(users: int, items: int) -> float:
            return kernels.sgd.descend(self.tiles, users, items, *state, step, by_fours)

        return math.sqrt(
            in_rounds(descend, self.bands, self.run.rng, self.run.threads) / len(self.tiles.rating)
        )

    def parts(self) -> Parts:
        solver, scale, users = self.solver, self.scale, self.place_of_user
        ridges = np.append(np.full(solver.factors, FOLD_IN_RIDGES[0]), FOLD_IN_RIDGES[1])
        rule = RatingRule.of_ridges(
            scale.centre, scale.unit, solver.biases, self._penalties()[1] / scale.unit, ridges
        )
        biases = self.user_biases[users], self.item_biases.copy()
        factors = self.p[users, : solver.factors], self.q[:, : solver.factors].copy()
        return Parts(
            Ratings(scale.low, scale.high, *biases, *factors, replace(rule, nonnegative=solver.nonnegative))
        )

    def _first_factors(self, rows: int) -> Floats:
        solver, root = self.solver, self.scale.unit**0.5
        if solver.init == "uniform":
            return padded(self.run.rng.random((rows, solver.factors)) * (1 if solver.learning_rate else root))
        if solver.biases and not solver.nonnegative:
            return small_factors(rows, solver.factors, START_LENGTH * root, self.run)
        length = NONNEGATIVE_START if solver.biases else 1  # without biases, the factors must carry the mean
        factors = small_factors(rows, solver.factors, length * root, self.run)
        return np.abs(factors, out=factors)

    def _warm(self, start: Start) -> None:
        unit, users = self.scale.unit, self.place_of_user[start.known[0]]
        sides = (users, self.p, self.user_biases), (start.known[1], self.q, self.item_biases)
        for (at, factors, biases), rows in zip(sides, start.ratings(self.scale), strict=True):
            factors[at, : self.solver.factors] = WARM_SHRINK * unit**0.5 * rows[:, :-1]
            biases[at] = WARM_SHRINK * unit * rows[:, -1]

    def _step(self, number: int) -> Step:
        """The caller's settings apply as they are. Ours are converted from standard units to the ratings'."""
        solver, unit = self.solver, self.scale.unit
        rate = FIRST_RATE * (LAST_RATE / FIRST_RATE) ** self.run.progress(number / solver.epochs)
        bias_rate, factor_rate = (
            (solver.learning_rate,) * 2 if solver.learning_rate else (rate * BIAS_PACE, rate / unit)
        )
        bias_penalty, factor_penalty = self._penalties()
        keep = [max(0, 1 - bias_rate * bias_penalty), max(0, 1 - factor_rate * factor_penalty)]
        rates = bias_rate * solver.biases, keep[0], factor_rate, keep[1]
        return kernels.sgd.Step._make([*map(np.float32, rates), solver.nonnegative])

    def _penalties(self) -> tuple[float, float]:
        """On the biases, and on the factors."""
        if (given := self.solver.regularization) is not None:
            return given, given
        share = 1 if self.solver.biases else UNBIASED_SHARE
        return REGULARIZATION, REGULARIZATION * share * self.scale.unit
