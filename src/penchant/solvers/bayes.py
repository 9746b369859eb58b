"""Bayesian factorization by Gibbs sampling, the default for ratings (docs/solvers/bayes.md)."""

from __future__ import annotations

import math
from bisect import bisect
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from penchant.backends.backend import ITEMS, USERS
from penchant.backends.threads import Threads
from penchant.data.durations import microseconds
from penchant.data.paging import evenly, picked
from penchant.kernels.arrays import Doubles, Floats
from penchant.kernels.dense import cross
from penchant.model.parts import Parts, Preferences
from penchant.model.rules import ItemPrior, RatingRule, prior_features
from penchant.model.uncertainty import Uncertainty
from penchant.solvers.averaging import AlignedMean, Estimate, centred
from penchant.solvers.hyperprior import Hyperprior
from penchant.solvers.implicit_als import Choices, ImplicitALS, fitting_factors
from penchant.solvers.noise import Noise
from penchant.solvers.scale import Scale
from penchant.solvers.solver import Described, Run, Solver
from penchant.solvers.windows import Windows

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions

BURN_IN = 5
THIN_ADAPTING = 50
"""On thin data the covariances go on growing to mimic lopsided noise, so they are fixed from this sweep."""
PREFERENCE_EPOCHS = 8
SEARCHED_BELOW = 60_000
"""With more ratings, the first guess at the preferences' settings is good, and a search is dear."""
RATING_WEIGHT = 0.3
"""What a standard deviation of predicted rating is worth, beside a chosen item's mean preference."""
START_PRODUCT, START_BIAS = 0.12, 0.4
"""The first spread of `p·q` and of the biases. Priors change slowly, so they must begin near the truth."""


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


class Sampler:
    def __init__(self, solver: Bayes, data: Interactions, run: Run) -> None:
        assert solver.factors and solver.epochs
        self.solver, self.rows, self.rng, self.threads = solver, data.by_user, run.rng, run.threads
        self.windows = Windows(data, solver.window_widths()) if solver.time_windows else None
        self.backend, self.scale = run.backend, Scale.of(data, run.threads)
        self.preferences = self._learn_preferences(data, run) if solver.preference_factors else None
        self.rating_weight = RATING_WEIGHT * self._chosen_score() / self.scale.unit
        self.priors = [self._prior(side, attributes) for side, attributes in enumerate(run.attributes)]
        self.noise = Noise(self.rows, self.backend.counts)
        self.item_attributes = len(run.attributes[ITEMS].groups)

        factor_spread = (START_PRODUCT**2 / solver.factors) ** 0.25
        spreads = np.array([factor_spread] * solver.factors + [START_BIAS], np.float32)
        shapes = [(len(counts), len(spreads)) for counts in self.backend.counts]
        self.draws = [self.rng.standard_normal(shape, np.float32) * spreads for shape in shapes]
        if run.start:
            run.start.put_ratings(self.draws, self.scale)
        self.adapting = THIN_ADAPTING if _is_thin(data) and len(data) > 5_000 else solver.epochs
        self.average, self.burn_in = AlignedMean(run.threads), min(BURN_IN, solver.epochs // 2)

    def epoch(self, number: int) -> float:
        """One sweep: the items, the users, the noise, and any time windows."""
        items, errors = self._draw_side(ITEMS, adapt=number < self.adapting)
        self.noise.weigh_items(errors)
        users, errors = self._draw_side(USERS, adapt=number < self.adapting)
        self.noise.draw(errors, self.rng)
        if number <= self.burn_in:
            self.average = AlignedMean(self.threads)
        if self.windows:
            self._draw_moods(self.windows, restart=number <= self.burn_in)
        squares, count = float(errors.sum(dtype=np.float64)), len(self.rows.index)
        self.average.add([users, items], (2 + squares) / (2 + count))
        return self.scale.unit * math.sqrt(squares / count)

    def parts(self) -> Parts:
        (sides, noise), unit = self.average.mean(), self.scale.unit
        (users, items), constant = centred(sides, self.threads)
        mean, moods = self.scale.centre + unit * constant, None
        if self.windows:
            moods, usual_mood = self.windows.moods(unit)
            mean += usual_mood
            noise += self.windows.variances.sum()  # a new rating's offsets are not known
        rule = self._rule(users.regression, np.linalg.inv(users.covariance) * noise, mean)
        variances = self._variances(users, items, ITEMS), self._variances(items, users, USERS)
        uncertainty = Uncertainty(unit * noise**0.5, *(each / noise for each in variances))
        precision, kept = (
            np.linalg.inv(items.covariance) * noise,
            len(items.regression) - self.item_attributes,
        )
        ratings = replace(
            self.scale.ratings(users.rows, items.rows, rule),
            item_prior=ItemPrior(precision, items.regression[:kept] @ precision),
            uncertainty=uncertainty,
            moods=moods,
        )
        return Parts(ratings, self.preferences, self.rating_weight)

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
        entries = evenly(len(self.rows.index), 20_000)
        user = (np.searchsorted(self.rows.offsets, entries, "right") - 1).astype(np.int32)
        return max(
            float(self.preferences.predict(user, picked(self.rows.index, entries), self.threads).mean()), 1e-6
        )

    def _prior(self, side: int, attributes: Described) -> Hyperprior:
        tastes = attributes.values[:, :0]
        if self.preferences:
            tastes = self.preferences.user_factors if side == USERS else self.preferences.item_factors
        features = prior_features(self.backend.counts[side], tastes, attributes.values)
        return Hyperprior(features, attributes.groups, self.threads)

    def _draw_side(self, side: int, adapt: bool) -> tuple[Estimate, Floats]:
        """Draw its prior and then its rows. Returns what to average, and each row's squared error."""
        prior, noise = self.priors[side], self.noise
        prior.draw(self.draws[side], self.rng, adapt)
        rule = self._rule(prior.regression, prior.precision * noise.variance, self.scale.centre)
        weights = noise.trust[side], noise.trust[1 - side]
        system = rule.system(self.draws[1 - side], prior.features, weights, self.threads)
        solution = self.backend.draw(side, system, noise.variance**0.5, int(self.rng.integers(1 << 62)))
        self.draws[side] = solution.draws
        return Estimate(solution.means, prior.regression, prior.covariance), solution.errors

    def _draw_moods(self, windows: Windows, restart: bool) -> None:
        """The rows are then drawn against the ratings less these offsets."""
        rows, scale, user, prior = self.rows, self.scale, self.rows.row_of_each(), self.priors[USERS]
        rule = self._rule(prior.regression, prior.precision, scale.centre)
        predictions = scale.ratings(self.draws[USERS], self.draws[ITEMS], rule).predict(
            user, rows.index, self.threads
        )
        precisions = self.noise.trust[USERS][user] * self.noise.trust[ITEMS][rows.index]
        precisions *= 1 / self.noise.variance * (rows.weights if len(rows.weights) else 1)
        if restart:
            windows.restart_average()
        offsets = scale.unit * windows.draw((rows.values - predictions) / scale.unit, precisions, self.rng)
        self.backend = Threads(replace(rows, values=rows.values - np.float32(offsets)), self.threads)

    def _rule(self, regression: Doubles, precision: Doubles, centre: float) -> RatingRule:
        return RatingRule(centre, self.scale.unit, True, 0, precision, regression @ precision)

    def _variances(self, side: Estimate, other: Estimate, other_side: int) -> Doubles:
        """How much of a newcomer's ratings the prior leaves open, along independent directions."""
        partners = other.rows.copy()
        partners[:, -1] = 1
        shares = (self.backend.counts[other_side] / len(self.rows.index)).astype(np.float32)
        root = np.linalg.cholesky(side.covariance)
        moments = cross(partners * shares[:, None], partners, self.threads)
        return np.maximum(np.linalg.eigvalsh(root.T @ moments @ root), 0)
