"""Placing a user from their history alone, with the items held still."""

from dataclasses import replace

import numpy as np

from penchant import kernels
from penchant.data.rows import Rows
from penchant.kernels.arrays import Floats, Positions, frozen
from penchant.kernels.layout import padded, padded_width
from penchant.kernels.systems import Solution, System
from penchant.model.fold_in_pairs import compared
from penchant.model.parts import Parts, Preferences, Ratings
from penchant.model.rules import confidence, prior_features


def fold_in(parts: Parts, seen: Rows, users: Positions) -> Parts:
    """The same items, with the rows of `seen` as the only users.

    `users` is where each stood before, which gives their attributes, or -1 for someone new.
    """
    seen = seen.where(seen.weights > 0) if len(seen.weights) else seen
    items, index = np.unique(seen.index, return_inverse=True)
    rows = replace(seen, index=index.astype(np.int32), columns=len(items))  # only these items are copied
    attributes, descriptions = np.empty((len(rows), 0), np.float32), parts.descriptions
    if descriptions:
        attributes = descriptions.user_attributes[users] * (users >= 0)[:, None]
        descriptions = replace(descriptions, user_attributes=attributes, users=rows.counts() > 0)
    preferences = parts.preferences
    if preferences and preferences.pair_rule:
        vectors = [
            compared(preferences.pair_rule, preferences.item_factors, seen, n) for n in range(len(seen))
        ]
        preferences = replace(preferences, user_factors=np.array(vectors))
    elif preferences:
        preferences = _with_tastes(preferences, items, rows, attributes)
    tastes = preferences.user_factors if preferences else attributes[:, :0]
    features = prior_features(rows.counts(), tastes, attributes)
    ratings = parts.ratings and _with_raters(parts.ratings, items, rows, features)
    return replace(parts, ratings=ratings, preferences=preferences, descriptions=descriptions)


def _with_tastes(part: Preferences, items: Positions, rows: Rows, attributes: Floats) -> Preferences:
    assert part.rule
    others = padded(part.item_factors[items], padded_width(part.item_factors.shape[1] + 1))
    weighted = replace(rows, values=confidence(rows.values, part.rule.typical_count))
    return replace(part, user_factors=_solved(weighted, part.rule.system(others, attributes)))


def _with_raters(part: Ratings, items: Positions, rows: Rows, features: Floats) -> Ratings:
    rule, unit = part.rule, part.rule.unit
    others = np.column_stack([part.item_factors[items] / unit**0.5, part.item_biases[items] / unit])
    system = rule.system(others, features)
    if not rule.biased:  # zero factors would mean a rating of zero, so shrink toward the usual user
        usual = np.append(part.usual_factors[0] / unit**0.5, 0)
        system = replace(system, shifts=np.tile(rule.precision @ usual, (len(rows), 1)).astype(np.float32))
    users = _solved(rows, system)
    if rule.nonnegative:
        users = np.array([_held_above_zero(rows, system, row, free) for row, free in enumerate(users)])
    return replace(part, user_biases=users[:, -1] * unit, user_factors=users[:, :-1] * unit**0.5, moods=None)


def _held_above_zero(rows: Rows, system: System, row: int, solution: Floats) -> Floats:
    """Pin each negative factor to zero with an overwhelming ridge, and solve again until there is none."""
    pinned, alone = np.zeros(len(solution), bool), replace(rows, offsets=rows.offsets[row : row + 2])
    shifts = None if system.shifts is None else system.shifts[row : row + 1]
    while (negative := (solution < 0)[:-1]).any():
        pinned[:-1] |= negative
        precision = frozen(system.precision + np.diag(1e20 * pinned), np.float32)
        solution = _solved(alone, replace(system, precision=precision, shifts=shifts))[0] * ~pinned
    return solution


def _solved(rows: Rows, system: System) -> Floats:
    """A row with no entries is zero, like anyone else unknown."""
    solution = Solution.empty(len(rows), system.partners.columns)
    kernels.cholesky.solve(rows.sparse, system, slice(0, len(rows)), solution)
    solution.means[rows.counts() == 0] = 0
    return solution.means
