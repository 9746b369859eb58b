"""Bayesian personalized ranking (docs/solvers/bpr.md)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from penchant import kernels
from penchant.kernels.arrays import frozen
from penchant.kernels.layout import FLOATS_IN_A_LINE
from penchant.kernels.pool import balanced_edges
from penchant.model.parts import Parts, Preferences
from penchant.model.rules import PairRule
from penchant.solvers.rounds import band_count, in_rounds
from penchant.solvers.solver import Run, Solver
from penchant.solvers.starting import small_factors

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions

FIRST_RATE, LAST_RATE = 0.15, 0.02
START_LENGTH = 0.1
MOST_BANDS = 8
"""Every group scans all of the entries for its own, so more would cost more than they save."""
FEWEST_IN_A_GROUP = 50


@dataclass(frozen=True, kw_only=True)
class BPR(Solver):
    """Learns to rank what each user chose above what they did not, one pair at a time."""

    name = "bpr"
    learns_ratings = False
    warm_epochs = 20
    runs_on_backend = False

    factors: int = 63
    learning_rate: float | None = None
    regularization: float = 0.015

    def start(self, data: Interactions, run: Run) -> Comparisons:
        """Rows with few entries need many epochs. But in dense data, many would learn the gaps by heart."""
        users, items = len(data.users), len(data.items)
        enough, safe = max(2000 * (users + items) / len(data), 40), 7 * (users * items / len(data) - 1)
        epochs = self.epochs or max(10 * round(min(enough, safe, 300) / 10), 10)
        return Comparisons(replace(self, epochs=epochs), data, run)


class Comparisons:
    def __init__(self, solver: BPR, data: Interactions, run: Run) -> None:
        self.solver, self.data, self.run = solver, data, run
        self.entries, bias = data.by_user.limited().sparse, solver.factors
        self.bands = max(1, min(band_count(len(data)), MOST_BANDS, len(data.items) // FEWEST_IN_A_GROUP))
        self.user_edges = balanced_edges(self.entries.offsets, self.bands)
        spare = 1 + -(bias + 1) % FLOATS_IN_A_LINE  # so that no two threads' items share a cache line
        self.p = small_factors(len(data.users), bias, START_LENGTH, run, spare)
        self.q = small_factors(len(data.items), bias, START_LENGTH, run, spare)
        if run.start:
            run.start.put_preferences([self.p, self.q])
        self.p[:, bias] = 1
        assert solver.epochs
        rates = (solver.learning_rate,) * 2 if solver.learning_rate else (FIRST_RATE, LAST_RATE)
        self.rule = PairRule(*rates, solver.regularization, solver.epochs)

    def epoch(self, number: int) -> float:
        """Returns the share of the pairs that were in the wrong order."""
        solver, rng, edges, items = self.solver, self.run.rng, self.user_edges, len(self.q)
        step = self.rule.step(self.run.progress(number / self.rule.epochs))
        order = frozen(rng.permutation(items), np.int32)
        deal = kernels.bpr.Deal(order, frozen(np.argsort(order), np.int32))
        users = [
            (edges[n] + rng.permutation(edges[n + 1] - edges[n])).astype(np.int32) for n in range(self.bands)
        ]
        seeds = rng.integers(1 << 63, size=(self.bands, self.bands))

        def compare(band: int, group: int) -> float:
            places = slice(group * items // self.bands, (group + 1) * items // self.bands)
            pairs = kernels.bpr.draw_pairs(self.entries, users[band], deal, places, seeds[band, group])
            return kernels.bpr.ascend(
                self.entries, pairs, self.p, self.q, solver.factors, *step, np.float32(1)
            )

        return in_rounds(compare, self.bands, rng, self.run.threads) / len(self.data)

    def parts(self) -> Parts:
        users, items = (vectors[:, : self.solver.factors + 1].copy() for vectors in (self.p, self.q))
        return Parts(preferences=Preferences(users, items, np.zeros(len(items)), pair_rule=self.rule))
