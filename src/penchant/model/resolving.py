"""Solving again the rows that new entries touch, with all the others held still (docs/updating.md)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from penchant.data.rows import Rows
from penchant.kernels.arrays import Array, Floats, Mask, Offsets, Positions
from penchant.kernels.dense import cross, mean_squares, product
from penchant.kernels.layout import padded
from penchant.model import solving
from penchant.model.fold_in import fold_in
from penchant.model.fold_in_pairs import compared_again
from penchant.model.growing import News, rows_of
from penchant.model.parts import Parts, Preferences, Ratings
from penchant.model.rules import confidence, principal_axes, prior_features

STEPS, NEWCOMERS_STEPS = 2, 12
FORGETTING = 4
"""A row is solved afresh if one in this many of its ratings changed."""


@dataclass(frozen=True, eq=False)
class Touched:
    """The users, or the items, that have news."""

    role: str
    which: Positions
    rows: Rows
    """All of their entries, with a column for each partner."""
    partners: Positions
    """Those of the other side whom they have met."""
    news: Offsets
    """Where each of the news stands among those."""
    row_of_news: Offsets
    earlier_counts: Offsets
    known: Mask
    """Whether the model had placed each, by its entries or its attributes."""
    attributes: Floats

    @classmethod
    def of(cls, role: str, parts: Parts, seen: Rows, news: News, threads: int) -> Touched:
        which, row = np.unique(news.of(role), return_inverse=True)
        rows = rows_of(seen, role, which, threads)
        rows = rows.where(rows.weights > 0) if len(rows.weights) else rows
        counts = rows.counts() - np.bincount(row[np.isnan(news.earlier)], minlength=len(which))
        attributes = np.empty((len(which), 0), np.float32)
        if parts.descriptions and role == "user":
            attributes = parts.descriptions.user_attributes[which]
        at = rows.places(row.astype(np.int32), news.of(_other(role)))
        partners, rows = rows.narrowed()
        return cls(role, which, rows, partners, at, row, counts, parts.knows(role, which, counts), attributes)


def resolved(parts: Parts, seen: Rows, news: News, threads: int) -> Parts:
    """`parts` already has a row for every id in `seen`.

    New users are placed first, so that the items learn from who they are. Then the items move, and the users.
    """
    users, items = (Touched.of(role, parts, seen, news, threads) for role in ("user", "item"))
    parts = _with_folded(parts, seen, users.which[users.earlier_counts == 0], threads)
    ratings, before, after = parts.ratings, parts.preferences, parts.preferences
    if before and before.pair_rule:
        after = compared_again(before, seen, news, items.which[~items.known])
    elif before:
        after = _rechosen(before, users, items, threads)
    if ratings:
        doubt = _doubt(ratings, seen.column_counts())
        for side in (items, users):
            features = (
                _features(side, before, side.earlier_counts),
                _features(side, after, side.rows.counts()),
            )
            ratings = _rerated(ratings, side, news, doubt, *features, threads)
    descriptions = parts.descriptions
    if descriptions:
        known = descriptions.users.copy(), descriptions.items.copy()
        known[0][users.which] = known[1][items.which] = 1
        descriptions = replace(descriptions, users=known[0], items=known[1])
    return Parts(ratings, after, parts.rating_weight, descriptions)


def _with_folded(parts: Parts, seen: Rows, users: Positions, threads: int) -> Parts:
    if not len(users):
        return parts
    folded = fold_in(parts, seen.taken(users), users, threads).parts
    ratings, preferences = parts.ratings, parts.preferences
    if ratings and folded.ratings:
        ratings = _moved(ratings, "user", users, folded.ratings.rows("user", slice(None)))
    if preferences and folded.preferences:
        tastes = _with(preferences.user_factors, users, folded.preferences.user_factors)
        preferences = replace(preferences, user_factors=tastes)
    return replace(parts, ratings=ratings, preferences=preferences)


def _rechosen(part: Preferences, users: Touched, items: Touched, threads: int) -> Preferences:
    """Training's own half-steps, on these rows alone. They are taken on the other side's principal axes."""
    assert part.rule
    vectors = {"user": part.user_factors, "item": part.item_factors}
    for side in (items, users):
        others = vectors[_other(side.role)]
        gram, turn = principal_axes(others, threads)
        partners = padded(product(others[side.partners], turn, threads))
        own = vectors[side.role][side.which]
        if (is_blank := ~own.any(axis=1)).any():  # or those who met only each other would stay zero
            own[is_blank] = vectors[side.role].mean(axis=0)
        own = padded(product(own, turn, threads))
        rule = part.rule.against(gram, len(others))
        rule = replace(rule, pull=rule.pull @ turn if side.attributes.size else rule.pull[:0])
        rows = replace(side.rows, values=confidence(side.rows.values, rule.typical_count))
        spreads = mean_squares(partners, rows.column_counts(), threads)
        steps = NEWCOMERS_STEPS if 4 * side.earlier_counts.sum() < 3 * len(rows.index) else STEPS
        solving.improve(rows, rule.system(partners, side.attributes, threads), spreads, own, steps, threads)
        vectors[side.role] = _with(
            vectors[side.role], side.which, product(own[:, : len(turn)], turn.T, threads)
        )
    rule = part.rule.against(cross(vectors["item"], vectors["item"], threads), len(vectors["item"]))
    biases = _with(part.item_biases, items.which, rule.popularity(items.rows.counts(), len(vectors["user"])))
    return Preferences(vectors["user"], vectors["item"], biases, rule)


def _doubt(part: Ratings, item_counts: Offsets) -> float:
    """How much of an item's factor is still unknown, if it was sampled: its variance, at the average entry.

    An entry adds that to the equations, beside the square of the mean. Without it, users and items that are
    solved from each other overfit. Fold-in does better without: there, no item has moved toward the user.
    """
    if not (part.uncertainty and part.item_prior):
        return 0
    noise, users = part.uncertainty.noise / part.rule.unit, part.rows("user", slice(None))[:, :-1]
    unrated = np.linalg.inv(part.item_prior.precision.astype(np.float64)).diagonal()[:-1].mean()
    left = noise**2 * unrated / (1 + item_counts * unrated * np.square(users).mean(dtype=np.float64))
    return float(np.average(left, weights=item_counts))


def _rerated(
    part: Ratings, side: Touched, news: News, doubt: float, before: Floats, after: Floats, threads: int
) -> Ratings:
    """Move each row by `A⁻¹` times what the news changes of its equations.

    A row from Bayes or SGD is better than the solution of its equations, so solving afresh would lose
    accuracy. This step keeps what training found wherever the news has nothing to say against it.

    Steps for a rating that keeps changing would add up without end. So a row with changed ratings also goes
    part of the way to its solution.
    """
    rule = replace(part.rule, ridge_per_entry=part.rule.ridge_per_entry + doubt)
    rows, is_fresh = part.rows(side.role, side.which), side.earlier_counts == 0
    if side.role == "item" and part.item_prior:
        rule = replace(rule, precision=part.item_prior.precision, pull=part.item_prior.pull)
    elif side.role == "item":
        rule = replace(rule, pull=rule.pull[:0])
    shifts = np.zeros_like(rows)
    if len(rule.pull):
        change = after - before * (side.known & ~is_fresh)[:, None]
        shifts = product(change[:, -len(rule.pull) :], rule.pull, threads)
    if side.role == "user":  # fold-in's own start
        rows[is_fresh] = 0 if rule.biased else part.usual_user
        part = _moved(part, "user", side.which, rows)
    else:  # an item that was placed by its attributes starts from there
        shifts[is_fresh & side.known] = 0
    shifts -= rule.ridge_per_entry * (side.rows.counts() - side.earlier_counts)[:, None] * rows

    expected = np.where(np.isnan(news.earlier), part.predict(news.user, news.item, threads), news.earlier)
    surprises = np.zeros(len(side.rows.index), np.float32)
    surprises[side.news] = news.values - expected
    partners = part.rows(_other(side.role), side.partners)
    unbiased = np.pad(partners[:, :-1], ((0, 0), (0, 1)))  # the biases and the mean are in what was expected
    system = replace(replace(rule, centre=0).system(unbiased), shifts=shifts)
    rows += solving.solve(replace(side.rows, values=surprises), system, threads).means
    changes = np.bincount(side.row_of_news, np.abs(news.values - news.earlier) > 0, len(rows))
    if len(changed := np.flatnonzero(changes).astype(np.int32)):
        theirs, system = side.rows.taken(changed), rule.system(partners, after[changed])
        shares = np.minimum(FORGETTING * changes[changed] / theirs.counts(), 1)
        rows[changed] += shares[:, None] * (solving.solve(theirs, system, threads).means - rows[changed])
    if rule.nonnegative:
        rows[:, :-1] = rows[:, :-1].clip(min=0)
    return _moved(part, side.role, side.which, rows)


def _features(side: Touched, part: Preferences | None, counts: Offsets) -> Floats:
    tastes = part.vectors(side.role, side.which)[0] if part else side.attributes[:, :0]
    return prior_features(counts, tastes, side.attributes)


def _moved(part: Ratings, role: str, which: Positions, rows: Floats) -> Ratings:
    moved = part.with_rows(role, rows)
    arrays: dict[str, Any] = {
        name: _with(getattr(part, name), which, getattr(moved, name))
        for name in (f"{role}_factors", f"{role}_biases")
    }
    return replace(part, **arrays)


def _with(array: Floats, which: Positions, rows: Array) -> Floats:
    array = array.copy()
    array[which] = rows
    return array


def _other(role: str) -> str:
    return "item" if role == "user" else "user"
