"""Alternating least squares on clicks, plays and purchases (docs/solvers/implicit-als.md)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from penchant.backends.backend import ITEMS, USERS, Backend
from penchant.data.paging import evenly, picked
from penchant.model.parts import Parts, Preferences
from penchant.model.rules import ChoiceRule, confidence, turn_to_axes_of
from penchant.solvers.regression import regressions
from penchant.solvers.solver import Run, Solver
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

    With neither `regularization` nor `unobserved_weight`, `fit` searches for its settings on held-out rows.
    """

    name = "implicit-als"
    learns_ratings = False
    warm_epochs = 4

    epochs: int = 10
    regularization: float | None = None
    unobserved_weight: float | None = None
    popularity_weight: float | None = None

    def start(self, data: Interactions, run: Run) -> Choices:
        rows, typical = data.by_user, 0.0
        if data.feedback == "implicit":
            typical = float(np.median(picked(rows.values, evenly(len(data), 100_000))))
        backend = run.backend.revalued(partial(confidence, typical=typical)) if typical else run.backend
        is_open = self.regularization is None and self.unobserved_weight is None
        return Choices(run.search(self, True) if is_open else self.settled(data), backend, typical, run)

    def settled(self, data: Interactions) -> ImplicitALS:
        """With a first guess for each setting that was left open."""
        users, items = len(data.users), len(data.items)
        weight = min(WEIGHT_PER_DENSITY * len(data) / users / items, 1)
        penalty = min(
            MOST_REGULARIZATION, REGULARIZATION_AT_ONE_ENTRY * (users * items) ** 0.25 / len(data) ** 0.5
        )
        return replace(
            self,
            factors=self.factors or fitting_factors(data, 128),
            regularization=float(f"{penalty:.2g}") if self.regularization is None else self.regularization,
            popularity_weight=self.popularity_weight or 0.0,
            unobserved_weight=self.unobserved_weight or float(f"{weight:.2g}"),
        )


def fitting_factors(data: Interactions, most: int) -> int:
    """Fewer for little data, where many would learn its gaps by heart."""
    return max(1, min(most, round(len(data) ** 0.5 / 2), (min(len(data.users), len(data.items)) + 1) // 2))


class Choices:
    user_rule: ChoiceRule

    def __init__(self, solver: ImplicitALS, backend: Backend, typical_count: float, run: Run) -> None:
        assert solver.factors
        self.solver, self.backend, self.typical_count, self.run = solver, backend, typical_count, run
        self.padded = [small_factors(len(each), solver.factors, START_LENGTH, run) for each in backend.counts]
        self.vectors = [each[:, : solver.factors] for each in self.padded]
        self.regressions = regressions(run)
        if run.start:
            run.start.put_preferences(self.vectors)

    def epoch(self, number: int) -> float:
        self._improve(ITEMS)
        self.user_rule, loss = self._improve(USERS)
        return loss / int(self.backend.counts[USERS].sum())

    def parts(self) -> Parts:
        users, items = (vectors.copy() for vectors in self.vectors)
        rule = replace(self.user_rule, popularity_weight=self.solver.popularity_weight or 0)
        biases = rule.popularity(self.backend.counts[ITEMS], len(users))
        return Parts(preferences=Preferences(users, items, biases, rule))

    def _improve(self, side: int) -> tuple[ChoiceRule, float]:
        rule = self._rule(side)
        system = rule.system(self.padded[1 - side], self.run.attributes[side].values, self.run.threads)
        return rule, self.backend.improve(side, system, self.padded[side], STEPS)

    def _rule(self, side: int) -> ChoiceRule:
        """After turning both sides to the others' principal axes."""
        weight, penalty, threads = self.solver.unobserved_weight, self.solver.regularization, self.run.threads
        assert weight and penalty is not None
        others, regression = self.vectors[1 - side], self.regressions[side]
        gram = turn_to_axes_of(others, self.vectors, threads)
        rule = ChoiceRule(self.typical_count, penalty, weight, 0, gram, gram[:0]).against(gram, len(others))
        return (
            replace(rule, pull=regression.pull(self.vectors[side], rule.ridge(len(others))))
            if regression
            else rule
        )
