"""Placing a user from their history alone, with the items held still."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from penchant.data.rows import Rows
from penchant.kernels.arrays import Floats, Mask, Positions, frozen
from penchant.kernels.layout import padded, padded_width
from penchant.kernels.systems import System
from penchant.model import solving
from penchant.model.fold_in_pairs import compared
from penchant.model.parts import Parts, Preferences, Ratings
from penchant.model.rules import confidence, prior_features


class Problem(NamedTuple):
    """The least-squares problem that one part of the users comes from."""

    rows: Rows
    system: System

    def solved(self, threads: int = 1) -> Floats:
        """A row with no entries is zero, like anyone else unknown."""
        means = solving.solve(self.rows, self.system, threads).means
        means[self.rows.counts() == 0] = 0
        return means

    def of_row(self, row: int, pinned: Mask) -> "Problem":
        """One row alone, with these columns held at zero by an overwhelming ridge."""
        shifts = None if self.system.shifts is None else self.system.shifts[row : row + 1]
        precision = frozen(self.system.precision + np.diag(1e20 * pinned), np.float32)
        alone = replace(self.rows, offsets=self.rows.offsets[row : row + 2])
        return Problem(alone, replace(self.system, precision=precision, shifts=shifts))


class Folded(NamedTuple):
    parts: Parts
    """The same items, with the new users as the only ones."""
    seen: Rows
    """The entries that placed them."""
    tastes: Problem | None
    ratings: Problem | None


def fold_in(parts: Parts, seen: Rows, users: Positions, threads: int = 1) -> Folded:
    """A user for each row of `seen`.

    `users` is where each stood before, which gives their attributes, or -1 for someone new.
    """
    seen = seen.where(seen.weights > 0) if len(seen.weights) else seen
    items, rows = seen.narrowed()  # only these items are copied
    attributes, descriptions = np.empty((len(rows), 0), np.float32), parts.descriptions
    if descriptions:
        attributes = descriptions.user_attributes[users] * (users >= 0)[:, None]
        descriptions = replace(descriptions, user_attributes=attributes, users=rows.counts() > 0)

    preferences, ratings, tastes = parts.preferences, parts.ratings, attributes[:, :0]
    choosing = rating = None
    if preferences:
        if rule := preferences.pair_rule:
            tastes = np.array([compared(rule, preferences.item_factors, seen, n) for n in range(len(seen))])
        else:
            choosing = _choosing(preferences, items, rows, attributes)
            tastes = choosing.solved(threads)
        preferences = replace(preferences, user_factors=tastes)
    if ratings:
        rating = _rating(ratings, items, rows, prior_features(rows.counts(), tastes, attributes))
        raters = rating.solved(threads)
        if ratings.rule.nonnegative:
            raters = np.array([_held_above_zero(rating, row, free) for row, free in enumerate(raters)])
        ratings = replace(ratings.with_rows("user", raters), moods=None)
    placed = replace(parts, ratings=ratings, preferences=preferences, descriptions=descriptions)
    return Folded(placed, seen, choosing, rating)


def _choosing(part: Preferences, items: Positions, rows: Rows, attributes: Floats) -> Problem:
    assert part.rule
    others = padded(part.item_factors[items], padded_width(part.item_factors.shape[1] + 1))
    weighted = replace(rows, values=confidence(rows.values, part.rule.typical_count))
    return Problem(weighted, part.rule.system(others, attributes))


def _rating(part: Ratings, items: Positions, rows: Rows, features: Floats) -> Problem:
    rule = part.rule
    system = rule.system(part.rows("item", items), features)
    if not rule.biased:  # zero factors would mean a rating of zero, so shrink toward the usual user
        system = replace(
            system, shifts=np.tile(rule.precision @ part.usual_user, (len(rows), 1)).astype(np.float32)
        )
    return Problem(rows, system)


def _held_above_zero(problem: Problem, row: int, solution: Floats) -> Floats:
    """Pin each negative factor to zero, and solve again until there is none."""
    pinned = np.zeros(len(solution), bool)
    while (negative := (solution < 0)[:-1]).any():
        pinned[:-1] |= negative
        solution = problem.of_row(row, pinned).solved()[0] * ~pinned
    return solution
