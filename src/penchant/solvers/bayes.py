"""Bayesian factorization by Gibbs sampling, the default for ratings (docs/solvers/bayes.md)."""

from __future__ import annotations

import math
from bisect import bisect
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from penchant.backends.threads import ITEMS, USERS, Threads
from penchant.data.durations import microseconds
from penchant.kernels.arrays import Doubles, Floats, Offsets
from penchant.kernels.dense import cross
from penchant.model.parts import Parts, Preferences
from penchant.model.rules import RatingRule, prior_features
from penchant.model.uncertainty import Uncertainty
from penchant.solvers.averaging import AlignedMean, Estimate, centred
from penchant.solvers.hyperprior import Hyperprior
from penchant.solvers.implicit_als import Choices, ImplicitALS, fitting_factors
from penchant.solvers.scale import Scale
from penchant.solvers.solver import Run, Solver
from penchant.solvers.windows import Windows

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions

BURN_IN = 5
SPARSE_ADAPTING = 50
"""On thin data the covariances go on growing to mimic lopsided noise, so they are fixed from this sweep."""
PREFERENCE_EPOCHS = 8
SEARCHED_BELOW = 60_000
"""With more ratings, the first guess at the preferences' settings is good, and a search is dear."""
RATING_WEIGHT = 0.3
"""What a standard deviation of predicted rating is worth, beside a chosen item's mean preference."""
START_PRODUCT, START_BIAS = 0.12, 0.4
"""The first spread of `p·q` and of the biases. Priors change slowly, so they must begin near the truth."""
NOISE_PRIOR = 0.2
NOISE_DEGREES = 10
"""How many ratings it takes to believe that a user is noisier or steadier than most."""


@dataclass(frozen=True, kw_only=True)
class Bayes(Solver):
    """Averages over many plausible factorizations, and learns its own priors: there is nothing to tune."""

    name = "bayes"
    overfits = False

    preference_factors: int | None = None
    time_windows: str | None = None
    """Lengths of time with commas between, such as "1d,10m". A list of them will do too."""

    def __post_init__(self) -> None:
        if isinstance(self.time_windows, list | tuple):
            object.__setattr__(self, "time_windows", ",".join(map(str, self.time_windows)) or None)
        super().__post_init__()
        self.window_widths()

    def window_widths(self) -> list[int]:
        lengths = [] if self.time_windows is None else self.time_windows.split(",")
        return sorted({microseconds(length, "Each of time_windows") for length in lengths}, reverse=True)

    def start(self, data: Interactions, run: Run) -> Sampler:
        return Sampler(self.settled(data), data, run)

    def settled(self, data: Interactions) -> Bayes:
        """Sized to the data. With the bias and the target, these numbers of factors fill whole registers."""
        users, items = len(data.users), len(data.items)
        factors = (2, 6, 14, 22, 30)[bisect((30, 2_000, 20_000, 3_000_000), len(data))]
        if _is_thin(data):
            factors = min(factors, 14)
        work = len(data) + 16 * (users + items)
        tastes = self.preference_factors
        if tastes is None:  # a long catalogue has more niches, as far as time allows
            tastes = fitting_factors(data, 128 if items > 5_000 and users + items < 100_000 else 64)
        epochs = min(max(10 * round(13 * (100_000 / work) ** 0.25), 40), 400)
        return replace(
            self, factors=self.factors or factors, epochs=self.epochs or epochs, preference_factors=tastes
        )


def _is_thin(data: Interactions) -> bool:
    return len(data) < 8 * (len(data.users) + len(data.items))


def _least_noise(ratings: Floats) -> float:
    """In proportion to the chance that two ratings are equal.

    Where most are, the likelihood can soar by fitting those exactly and blaming the rest on wild factors.
    """
    _, counts = np.unique(ratings[:: len(ratings) // 50_000 + 1], return_counts=True)
    return 0.8 * float(counts @ (counts - 1)) / max(counts.sum() ** 2, 1)


class Sampler:
    def __init__(self, solver: Bayes, data: Interactions, run: Run) -> None:
        assert solver.factors and solver.epochs
        self.solver, self.rows, self.rng, self.threads, self.count = (
            solver,
            data.by_user,
            run.rng,
            run.threads,
            len(data),
        )
        self.windows = Windows(data, solver.window_widths()) if solver.time_windows else None
        self.backend, self.scale = Threads(data.by_user, run.threads), Scale.of(data, run.threads)
        counts, rng, threads = self.backend.counts, run.rng, run.threads

        self.preferences = self._learn_preferences(data, run) if solver.preference_factors else None
        self.chosen_score = self._chosen_score()
        tastes = [np.empty((len(each), 0), np.float32) for each in counts]
        if self.preferences:
            tastes = [self.preferences.user_factors, self.preferences.item_factors]
        self.priors = [
            Hyperprior(
                prior_features(counts[side], tastes[side], attributes.values), attributes.groups, threads
            )
            for side, attributes in enumerate(run.attributes)
        ]

        spread = np.append(np.full(solver.factors, (START_PRODUCT**2 / solver.factors) ** 0.25), START_BIAS)
        self.draws = [
            rng.standard_normal((len(each), len(spread)), np.float32) * spread.astype(np.float32)
            for each in counts
        ]
        self.least_noise = _least_noise(data.by_user.values)
        self.adapting = SPARSE_ADAPTING if _is_thin(data) and len(data) > 5_000 else solver.epochs
        self.noise, self.trust = 1.0, np.ones(len(counts[USERS]), np.float32)
        self.average, self.burn_in = AlignedMean(threads), min(BURN_IN, solver.epochs // 2)

    def epoch(self, number: int) -> float:
        """One sweep: each side's prior and then its rows, and last the noise."""
        sample = {}
        for side in (ITEMS, USERS):
            prior = self.priors[side]
            prior.draw(self.draws[side], self.rng, adapt=number < self.adapting)
            weights = (self.trust, None) if side == USERS else (None, self.trust)
            self.rule = self._rule(prior.regression, prior.precision * self.noise, self.scale.centre)
            system = self.rule.system(self.draws[1 - side], prior.features, weights, self.threads)
            solution = self.backend.draw(side, system, self.noise**0.5, int(self.rng.integers(1 << 62)))
            self.draws[side] = solution.draws
            sample[side] = Estimate(solution.means, prior.regression, prior.covariance)

        errors = solution.errors
        self.trust = self._trust(errors, self.backend.counts[USERS])
        weighted = (self.trust * errors).sum(dtype=np.float64)
        self.noise = max(
            float(NOISE_PRIOR + weighted / 2) / self.rng.gamma(1 + self.count / 2), self.least_noise
        )
        if number <= self.burn_in:
            self.average = AlignedMean(self.threads)
        if self.windows:
            self._draw_moods(self.windows, restart=number <= self.burn_in)
        total = float(errors.sum(dtype=np.float64))
        self.average.add([sample[USERS], sample[ITEMS]], (2 + total) / (2 + self.count))
        return self.scale.unit * math.sqrt(total / self.count)

    def parts(self) -> Parts:
        sides, noise = self.average.mean()
        (users, items), constant = centred(sides, self.threads)
        if self.windows:  # a new rating's offsets are not known
            noise += self.windows.variances.sum()
        moods, usual_mood = self.windows.moods(self.scale.unit) if self.windows else (None, 0)
        mean = self.scale.centre + self.scale.unit * constant + usual_mood
        rule = self._rule(users.regression, np.linalg.inv(users.covariance) * noise, mean)
        variances = self._variances(users, items, ITEMS), self._variances(items, users, USERS)
        uncertainty = Uncertainty(self.scale.unit * noise**0.5, *(each / noise for each in variances))
        ratings = replace(
            self.scale.ratings(users.rows, items.rows, rule), uncertainty=uncertainty, moods=moods
        )
        return Parts(ratings, self.preferences, RATING_WEIGHT * self.chosen_score / self.scale.unit)

    def _learn_preferences(self, data: Interactions, run: Run) -> Preferences | None:
        solver = ImplicitALS(factors=self.solver.preference_factors)
        is_small, is_sparse = len(data) < SEARCHED_BELOW, len(data) < 20 * len(data.users)
        solver = run.search(solver, is_small) if is_small or is_sparse else solver.settled(data)
        choices = Choices(solver, self.backend, 0, run)
        for number in range(PREFERENCE_EPOCHS):
            choices.epoch(number)
        return choices.parts().preferences

    def _chosen_score(self) -> float:
        """The mean preference for what was rated, from a sample."""
        if not self.preferences:
            return 1.0
        entries = np.arange(0, self.count, self.count // 20_000 + 1)
        user = (np.searchsorted(self.rows.offsets, entries, "right") - 1).astype(np.int32)
        return max(float(self.preferences.predict(user, self.rows.index[entries], self.threads).mean()), 1e-6)

    def _draw_moods(self, windows: Windows, restart: bool) -> None:
        """The rows are then drawn against the ratings less these offsets."""
        rows, scale, user = self.rows, self.scale, self.rows.row_of_each()
        drawn = scale.ratings(self.draws[USERS], self.draws[ITEMS], self.rule)
        residuals = (rows.values - drawn.predict(user, rows.index, self.threads)) / scale.unit
        precisions = self.trust[user] / self.noise * (rows.weights if len(rows.weights) else 1)
        if restart:
            windows.restart_average()
        self.backend.revalue(
            rows.values - np.float32(scale.unit * windows.draw(residuals, precisions, self.rng))
        )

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
