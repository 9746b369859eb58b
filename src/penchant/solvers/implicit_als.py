"""Alternating least squares on clicks, plays and purchases (docs/solvers/implicit-als.md)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from penchant.backends.threads import ITEMS, USERS, Threads
from penchant.kernels.dense import cross, product
from penchant.model.parts import Parts, Preferences
from penchant.model.rules import ChoiceRule, confidence
from penchant.solvers.solver import Solver
from penchant.solvers.starting import small_factors

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions

WEIGHT_PER_DENSITY = 10
MOST_REGULARIZATION, REGULARIZATION_AT_ONE_ENTRY = 0.016, 0.08
"""The more entries a typical row has, the less of them is chance, and the lighter the penalty."""
START_LENGTH = 0.1
STEPS = 2


@dataclass(frozen=True, kw_only=True)
class ImplicitALS(Solver):
    """What was chosen is drawn toward 1, by a confidence that grows with its count, and all pairs toward 0.

    With neither `regularization` nor `unobserved_weight`, `fit` searches for both on held-out rows.
    """

    name = "implicit-als"
    learns_ratings = False

    epochs: int = 10
    regularization: float | None = None
    unobserved_weight: float | None = None

    def start(self, data: Interactions, rng: np.random.Generator, threads: int) -> Choices:
        rows, typical = data.by_user, 0.0
        if data.feedback == "implicit":
            typical = float(np.median(rows.values[:: len(data) // 100_000 + 1]))
        backend = Threads(replace(rows, values=confidence(rows.values, typical)), threads)
        return Choices(self.settled(data), backend, typical, rng)

    def settled(self, data: Interactions) -> ImplicitALS:
        """With a first guess for each setting that was left open."""
        users, items = (
            int(np.count_nonzero(n)) for n in (data.by_user.counts(), data.by_user.column_counts())
        )
        weight = min(WEIGHT_PER_DENSITY * len(data) / users / items, 1)
        penalty = min(
            MOST_REGULARIZATION, REGULARIZATION_AT_ONE_ENTRY * (users * items) ** 0.25 / len(data) ** 0.5
        )
        return replace(
            self,
            factors=self.factors or fitting_factors(data, 128),
            regularization=float(f"{penalty:.2g}") if self.regularization is None else self.regularization,
            unobserved_weight=self.unobserved_weight or float(f"{weight:.2g}"),
        )


def fitting_factors(data: Interactions, most: int) -> int:
    """Fewer for little data, where many would learn its gaps by heart."""
    return max(1, min(most, round(len(data) ** 0.5 / 2), (min(len(data.users), len(data.items)) + 1) // 2))


class Choices:
    def __init__(
        self, solver: ImplicitALS, backend: Threads, typical_count: float, rng: np.random.Generator
    ) -> None:
        assert solver.factors and solver.unobserved_weight and solver.regularization is not None
        self.solver, self.backend, self.typical_count = solver, backend, typical_count
        self.factors, self.weight, self.penalty = (
            solver.factors,
            solver.unobserved_weight,
            solver.regularization,
        )
        self.vectors = [small_factors(counts, self.factors, START_LENGTH, rng) for counts in backend.counts]

    def epoch(self, number: int) -> float:
        for side in (ITEMS, USERS):
            self.rule = self._rule(side)
            loss = self.backend.improve(
                side, self.rule.system(self.vectors[1 - side]), self.vectors[side], STEPS
            )
        return loss / int(self.backend.counts[USERS].sum())

    def parts(self) -> Parts:
        users, items = (vectors[:, : self.factors].copy() for vectors in self.vectors)
        return Parts(preferences=Preferences(users, items, self.rule))

    def _rule(self, side: int) -> ChoiceRule:
        """The penalty on a row grows with all the weight that it bears, observed and not.

        Both sides are first turned to the others' principal axes. That changes no score, and makes the
        unobserved pairs' Gram matrix diagonal, which saves every step of every row a matrix product.
        """
        others, threads, factors = self.vectors[1 - side], self.backend.threads, self.factors
        turn = np.eye(others.shape[1])
        gram, turn[:factors, :factors] = np.linalg.eigh(cross(others, others, threads)[:factors, :factors])
        for vectors in self.vectors:
            product(vectors, turn, threads, out=vectors)
        size = np.count_nonzero(self.backend.counts[1 - side])
        return ChoiceRule(
            self.typical_count,
            self.penalty,
            self.weight * (np.maximum(gram, 1e-6 * gram.max()) + self.penalty * size),
        )
