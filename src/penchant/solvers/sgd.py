"""Stochastic gradient descent on squared error (docs/solvers/sgd.md)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from penchant import kernels
from penchant.kernels.arrays import Floats, Offsets
from penchant.kernels.layout import padded
from penchant.kernels.pool import balanced_edges, spread
from penchant.model.parts import Parts, Ratings
from penchant.model.rules import RatingRule
from penchant.solvers.scale import Scale
from penchant.solvers.solver import Solver
from penchant.solvers.starting import small_factors

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions
    from penchant.kernels.sgd import Step

# For ratings measured in units of their own spread:
FIRST_RATE, LAST_RATE = 0.04, 0.008
BIAS_PACE = 0.5
REGULARIZATION = 0.045
START_LENGTH = 0.08
FOLD_IN_RIDGES = 4.0, 3.0
"""On a new user's factors and bias, in place of the shrinking that trained users get from few epochs."""
GENTLE_RATE = 0.05
"""Up to this rate, it makes no difference that four ratings share one step of their user's vector."""


@dataclass(frozen=True, kw_only=True)
class SGD(Solver):
    """Matrix factorization by stochastic gradient descent, as the textbooks give it."""

    name = "sgd"

    factors: int = 32
    epochs: int = 20
    learning_rate: float | None = None
    regularization: float | None = None
    biases: bool = True
    init: Literal["small", "uniform"] = "small"
    shuffle: bool = True

    def start(self, data: Interactions, rng: np.random.Generator, threads: int) -> Descent:
        return Descent(self, data, rng, threads)


class Descent:
    def __init__(self, solver: SGD, data: Interactions, rng: np.random.Generator, threads: int) -> None:
        self.solver, self.rng, self.threads = solver, rng, threads
        rows, item_counts = data.by_user, data.by_user.column_counts()
        self.scale = Scale.of(rows.values, centred=solver.biases)

        self.bands = _band_count(len(data)) if solver.shuffle else 1
        order = rng.permutation(len(rows)) if solver.shuffle else np.arange(len(rows))
        self.place_of_user = np.argsort(order)
        if solver.shuffle:
            item_edges = balanced_edges(np.append(0, np.cumsum(item_counts)), self.bands)
            self.tiles = kernels.sgd.lay_tiles(
                rows.offsets, rows.index, rows.values, order, item_edges, threads
            )
        else:
            self.tiles = kernels.sgd.one_tile(rows.row_of_each(), rows.index, rows.values)

        self.p, self.q = self._first_factors(rows.counts()[order]), self._first_factors(item_counts)
        self.user_biases, self.item_biases = (
            np.zeros(len(self.p), np.float32),
            np.zeros(len(self.q), np.float32),
        )

    def epoch(self, number: int) -> float:
        """In each round, every band of users meets a different band of items, so no threads collide."""
        step = self._step(number)
        by_fours = (
            self.solver.shuffle and max(step.bias_rate, step.factor_rate * self.scale.unit) <= GENTLE_RATE
        )
        state = np.float32(self.scale.centre), self.p, self.q, self.user_biases, self.item_biases

        def descend(bands: tuple[int, int]) -> float:
            return kernels.sgd.descend(self.tiles, bands[0], bands[1], *state, step, bool(by_fours))

        squares = 0.0
        for shift in self.rng.permutation(self.bands).tolist():
            tiles = [(band, (band + shift) % self.bands) for band in range(self.bands)]
            squares += sum(spread(descend, tiles, self.threads))
        return math.sqrt(squares / len(self.tiles.rating))

    def parts(self) -> Parts:
        users, factors = self.place_of_user, self.solver.factors
        ridges = np.append(np.full(factors, FOLD_IN_RIDGES[0]), FOLD_IN_RIDGES[1])
        penalty = self._penalties()[1] / self.scale.unit
        ratings = Ratings(
            self.scale.low,
            self.scale.high,
            self.user_biases[users],
            self.item_biases.copy(),
            self.p[users, :factors],
            self.q[:, :factors].copy(),
            RatingRule.of_ridges(self.scale.centre, self.scale.unit, self.solver.biases, penalty, ridges),
        )
        return Parts(ratings)

    def _first_factors(self, counts: Offsets) -> Floats:
        solver, unit = self.solver, self.scale.unit
        if solver.init == "small":
            return small_factors(counts, solver.factors, START_LENGTH * unit**0.5, self.rng)
        uniform = self.rng.random((len(counts), solver.factors)) * (counts > 0)[:, None]
        return padded(uniform if solver.learning_rate else uniform * unit**0.5)

    def _step(self, number: int) -> Step:
        """The caller's settings apply as they are. Ours are converted from standard units to the ratings'."""
        solver, unit = self.solver, self.scale.unit
        rate = FIRST_RATE * (LAST_RATE / FIRST_RATE) ** (number / solver.epochs)
        bias_rate, factor_rate = (
            (solver.learning_rate,) * 2 if solver.learning_rate else (rate * BIAS_PACE, rate / unit)
        )
        bias_penalty, factor_penalty = self._penalties()
        keep = [max(0, 1 - bias_rate * bias_penalty), max(0, 1 - factor_rate * factor_penalty)]
        return kernels.sgd.Step(*map(np.float32, (bias_rate * solver.biases, keep[0], factor_rate, keep[1])))

    def _penalties(self) -> tuple[float, float]:
        given = self.solver.regularization
        return (REGULARIZATION, REGULARIZATION * self.scale.unit) if given is None else (given, given)


def _band_count(ratings: int) -> int:
    """A power of two that leaves each tile enough work to be worth handing to a thread."""
    return 1 if ratings < 20_000 else 2 ** max(1, int(math.log2(ratings / 50_000) / 2))
