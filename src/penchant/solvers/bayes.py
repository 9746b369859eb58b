"""Bayesian factorization by Gibbs sampling, the default for ratings (docs/solvers/bayes.md)."""

from __future__ import annotations

import math
from bisect import bisect
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from penchant.backends.threads import ITEMS, USERS, Threads
from penchant.kernels.arrays import Doubles, Floats, Offsets
from penchant.kernels.dense import cross
from penchant.model.parts import Parts, Preferences
from penchant.model.rules import RatingRule, prior_features
from penchant.model.uncertainty import Uncertainty
from penchant.solvers.averaging import AlignedMean, Estimate, centred
from penchant.solvers.hyperprior import Hyperprior
from penchant.solvers.implicit_als import Choices, ImplicitALS, fitting_factors
from penchant.solvers.scale import Scale
from penchant.solvers.solver import Solver

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions

BURN_IN = 5
PREFERENCE_EPOCHS = 8
RATING_WEIGHT = 0.15
"""What a standard deviation of predicted rating is worth in a list, beside a preference of about 0 to 1."""
START_PRODUCT, START_BIAS = 0.12, 0.4
"""The first spread of `p·q` and of the biases. Priors change slowly, so they must begin near the truth."""
NOISE_DEGREES = 10
"""How many ratings it takes to believe that a user is noisier or steadier than most."""


@dataclass(frozen=True, kw_only=True)
class Bayes(Solver):
    """Averages over many plausible factorizations, and learns its own priors: there is nothing to tune."""

    name = "bayes"
    overfits = False

    preference_factors: int | None = None

    def start(self, data: Interactions, rng: np.random.Generator, threads: int) -> Sampler:
        return Sampler(self.settled(data), data, rng, threads)

    def settled(self, data: Interactions) -> Bayes:
        """Sized to the data. With the bias and the target, these numbers of factors fill whole registers."""
        users, items = len(data.users), len(data.items)
        factors = (2, 6, 14, 22, 30)[bisect((30, 2_000, 20_000, 3_000_000), len(data))]
        if len(data) < 8 * (users + items):
            factors = min(factors, 14)
        work = len(data) + 16 * (users + items)
        tastes = self.preference_factors
        if tastes is None:  # a long catalogue has more niches, as far as time allows
            tastes = fitting_factors(data, 128 if items > 5_000 and users + items < 100_000 else 64)
        epochs = min(max(10 * round(13 * (100_000 / work) ** 0.25), 40), 200)
        return Bayes(factors=self.factors or factors, epochs=self.epochs or epochs, preference_factors=tastes)


class Sampler:
    def __init__(self, solver: Bayes, data: Interactions, rng: np.random.Generator, threads: int) -> None:
        assert solver.factors and solver.epochs
        self.solver, self.rng, self.threads, self.count = solver, rng, threads, len(data)
        self.backend, self.scale = Threads(data.by_user, threads), Scale.of(data.by_user.values)
        counts = self.backend.counts

        self.preferences = self._learn_preferences(data) if solver.preference_factors else None
        tastes = [np.empty((len(each), 0), np.float32) for each in counts]
        if self.preferences:
            tastes = [self.preferences.user_factors, self.preferences.item_factors]
        self.priors = [
            Hyperprior(prior_features(*each), threads) for each in zip(counts, tastes, strict=True)
        ]

        spread = np.append(np.full(solver.factors, (START_PRODUCT**2 / solver.factors) ** 0.25), START_BIAS)
        self.draws = [
            rng.standard_normal((len(each), len(spread)), np.float32) * spread.astype(np.float32)
            for each in counts
        ]
        self.noise, self.trust = 1.0, np.ones(len(counts[USERS]), np.float32)
        self.average, self.burn_in = AlignedMean(threads), min(BURN_IN, solver.epochs // 2)

    def epoch(self, number: int) -> float:
        """One sweep: each side's prior and then its rows, and last the noise."""
        sample = {}
        for side in (ITEMS, USERS):
            prior = self.priors[side]
            prior.draw(self.draws[side], self.rng)
            weights = (self.trust, None) if side == USERS else (None, self.trust)
            rule = self._rule(prior.regression, prior.precision * self.noise, self.scale.centre)
            system = rule.system(self.draws[1 - side], prior.features, weights, self.threads)
            solution = self.backend.draw(side, system, self.noise**0.5, int(self.rng.integers(1 << 62)))
            self.draws[side] = solution.draws
            sample[side] = Estimate(solution.means, prior.regression, prior.covariance)

        errors = solution.errors
        self.trust = self._trust(errors, self.backend.counts[USERS])
        weighted = (self.trust * errors).sum(dtype=np.float64)
        self.noise = float(1 + weighted / 2) / self.rng.gamma(1 + self.count / 2)
        if number <= self.burn_in:
            self.average = AlignedMean(self.threads)
        total = float(errors.sum(dtype=np.float64))
        self.average.add([sample[USERS], sample[ITEMS]], (2 + total) / (2 + self.count))
        return self.scale.unit * math.sqrt(total / self.count)

    def parts(self) -> Parts:
        sides, noise = self.average.mean()
        (users, items), constant = centred(sides, self.backend.counts, self.threads)
        mean = self.scale.centre + self.scale.unit * constant
        rule = self._rule(users.regression, np.linalg.inv(users.covariance) * noise, mean)
        variances = self._variances(users, items, ITEMS), self._variances(items, users, USERS)
        uncertainty = Uncertainty(self.scale.unit * noise**0.5, *(each / noise for each in variances))
        ratings = replace(self.scale.ratings(users.rows, items.rows, rule), uncertainty=uncertainty)
        return Parts(ratings, self.preferences, RATING_WEIGHT / self.scale.unit)

    def _learn_preferences(self, data: Interactions) -> Preferences | None:
        solver = ImplicitALS(factors=self.solver.preference_factors).settled(data)
        choices = Choices(solver, self.backend, 0, self.rng)
        for number in range(PREFERENCE_EPOCHS):
            choices.epoch(number)
        return choices.parts().preferences

    def _rule(self, regression: Doubles, precision: Doubles, centre: float) -> RatingRule:
        return RatingRule(centre, self.scale.unit, True, 0, precision, regression @ precision)

    def _trust(self, errors: Floats, counts: Offsets) -> Floats:
        """Half way to each user's own precision. The whole way would favour those who rate all alike."""
        trust: Floats = np.sqrt((NOISE_DEGREES + counts) / (NOISE_DEGREES + errors / self.noise)).astype(
            np.float32
        )
        return trust

    def _variances(self, side: Estimate, other: Estimate, other_side: int) -> Doubles:
        """How much of a newcomer's ratings the prior leaves open, along independent directions."""
        partners = other.rows.copy()
        partners[:, -1] = 1
        shares = (self.backend.counts[other_side] / self.count).astype(np.float32)
        root = np.linalg.cholesky(side.covariance)
        moments = cross(partners * shares[:, None], partners, self.threads)
        return np.maximum(np.linalg.eigvalsh(root.T @ moments @ root), 0)
