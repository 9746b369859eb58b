"""Placing a user from their history alone, with the items held still."""

from dataclasses import replace

import numpy as np

from penchant import kernels
from penchant.data.rows import Rows
from penchant.kernels.arrays import Floats
from penchant.kernels.layout import aligned_zeros, padded_width
from penchant.kernels.systems import Solution, System
from penchant.model.parts import Parts, Preferences, Ratings
from penchant.model.rules import confidence, prior_features


def fold_in(parts: Parts, seen: Rows) -> Parts:
    """The same items, with the rows of `seen` as the only users."""
    items, index = np.unique(seen.index, return_inverse=True)
    rows = Rows(
        seen.offsets, index.astype(np.int32), seen.values, len(items)
    )  # only the items they saw are copied
    preferences = parts.preferences and _with_tastes(parts.preferences, items, rows)
    tastes = preferences.user_factors if preferences else np.empty((len(rows), 0), np.float32)
    ratings = parts.ratings and _with_raters(parts.ratings, items, rows, tastes)
    return replace(parts, ratings=ratings, preferences=preferences)


def _with_tastes(part: Preferences, items: np.ndarray, rows: Rows) -> Preferences:
    tastes = part.item_factors.shape[1]
    others = aligned_zeros(len(items), padded_width(tastes + 1))
    others[:, :tastes] = part.item_factors[items]
    weighted = replace(rows, values=confidence(rows.values, part.rule.typical_count))
    return replace(part, user_factors=_solved(weighted, part.rule.system(others)))


def _with_raters(part: Ratings, items: np.ndarray, rows: Rows, tastes: Floats) -> Ratings:
    rule = part.rule
    others = np.column_stack([part.item_factors[items] / rule.unit**0.5, part.item_biases[items] / rule.unit])
    features = prior_features(rows.counts(), tastes) if len(rule.pull) else None
    users = _solved(rows, rule.system(others, features))
    return replace(part, user_biases=users[:, -1] * rule.unit, user_factors=users[:, :-1] * rule.unit**0.5)


def _solved(rows: Rows, system: System) -> Floats:
    """A row with no entries is zero, like anyone else unknown."""
    solution = Solution.empty(len(rows), system.partners.columns)
    kernels.cholesky.solve(rows.offsets, rows.index, rows.values, system, slice(0, len(rows)), solution)
    solution.means[rows.counts() == 0] = 0
    return solution.means
