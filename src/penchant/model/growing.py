"""A model's data with rows added, or with users and items taken out."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from penchant.data.ids import UNKNOWN, Ids
from penchant.data.interactions import Interactions, with_only
from penchant.data.rows import Rows
from penchant.kernels.arrays import Array, Floats, Mask, Positions


@dataclass(frozen=True, eq=False)
class News:
    """Entries that were added or changed, by their positions in the grown data."""

    user: Positions
    item: Positions
    values: Floats
    earlier: Floats
    """The value that each had before, or NaN."""

    def of(self, role: str) -> Positions:
        return self.user if role == "user" else self.item


def grown(data: Interactions, more: Interactions, weights: Floats) -> tuple[Interactions, News]:
    """New ids go last. A new rating takes the place of an earlier one, and counts add up."""
    (users, user_places), (items, item_places) = (
        _joined(data.users, more.users),
        _joined(data.items, more.items),
    )
    old, new = data.by_user, more.by_user
    user, item = np.repeat(user_places, new.counts()), item_places[new.index]
    order = np.lexsort((item, user))
    user, item, values, weights = user[order], item[order], new.values[order], weights[order]

    offsets = np.pad(old.offsets, (0, len(users) - len(data.users)), "edge")
    old = replace(old, offsets=offsets, columns=len(items))
    at, repeated = old.places(user, item), old.has(user, item)
    earlier = np.where(repeated, old.values.take(at, mode="clip"), np.float32("nan"))
    old_weights = old.weights if len(old.weights) or (weights == 1).all() else np.ones(len(data), np.float32)
    if data.feedback == "implicit":
        before = np.nan_to_num(earlier).astype(np.float64)
        if len(old_weights):
            mass = weights * values + old_weights.take(at, mode="clip") * before
            weights = (mass / (values + before)).astype(np.float32)
        values = np.minimum(values + before, np.finfo(np.float32).max).astype(np.float32)

    def merged(kept: Array, fresh: Array) -> Array:
        array = np.insert(kept, at[~repeated], fresh[~repeated])
        array[(at + np.cumsum(~repeated))[repeated]] = fresh[repeated]
        return array

    offsets = offsets + np.append(0, np.cumsum(np.bincount(user[~repeated], minlength=len(users))))
    all_weights = merged(old_weights, weights) if len(old_weights) else old_weights
    rows = Rows(offsets, merged(old.index, item), merged(old.values, values), len(items), all_weights)
    if len(old_weights):  # a row of no weight was never learned
        earlier[old_weights.take(at, mode="clip") == 0] = np.nan
    counts = weights > 0
    news = News(user[counts], item[counts], values[counts], earlier[counts])
    titles = _titles(data, more, len(items), item_places)
    return replace(data, users=users, items=items, by_user=rows, titles=titles), news


def reduced(data: Interactions, refunds: Interactions) -> Interactions:
    """With the refunds taken off the counts, which may leave some at 0 or less."""
    rows, news = data.by_user, refunded(data, refunds)
    had, values = rows.has(news.user, news.item), rows.values.copy()
    values[rows.places(news.user[had], news.item[had])] -= news.values[had]
    return replace(data, by_user=replace(rows, values=values))


def refunded(data: Interactions, refunds: Interactions) -> News:
    """The refunds whose users and items are in the data. None is a new entry."""
    rows = refunds.by_user
    user = np.repeat(data.users.positions(refunds.users.labels), rows.counts())
    item = data.items.positions(refunds.items.labels)[rows.index]
    known = (user != UNKNOWN) & (item != UNKNOWN)
    return News(user[known], item[known], rows.values[known], rows.values[known])


def without(
    data: Interactions, entries: Mask, users: Mask | bool = False, items: Mask | bool = False
) -> tuple[Interactions, Positions, Positions]:
    """Less what is marked, and any ids that this leaves with nothing. Also where the others stood before."""
    rows = data.by_user
    left = rows.where(~entries)
    users = users | ((left.counts() == 0) & (rows.counts() > 0))
    items = items | ((left.column_counts() == 0) & (rows.column_counts() > 0))
    kept_users, kept_items = (np.flatnonzero(~gone).astype(np.int32) for gone in (users, items))
    return with_only(replace(data, by_user=left), ~users, ~items), kept_users, kept_items


def rows_of(by_user: Rows, role: str, which: Positions, threads: int) -> Rows:
    """The entries of some users, or some items, that ascend."""
    if role == "user":
        return by_user.taken(which)
    wanted = np.zeros(by_user.columns, bool)
    wanted[which] = True
    theirs = by_user.where(wanted[by_user.index]).transposed(threads)
    return replace(theirs, offsets=np.append(theirs.offsets[which], len(theirs.index)))


def _joined(ours: Ids, theirs: Ids) -> tuple[Ids, Positions]:
    """Ours with the new ones last, and where each of theirs stands there."""
    places = ours.positions(theirs.labels)
    if not (is_new := places == UNKNOWN).any():
        return ours, places
    joined = ours.extended(theirs.labels)
    places[is_new] = len(ours) + Ids(joined.labels[len(ours) :]).positions(theirs.labels[is_new])
    return joined, places


def _titles(data: Interactions, more: Interactions, items: int, places: Positions) -> Array | None:
    if data.titles is None and more.titles is None:
        return None
    titles = np.full(items, "", object)
    if data.titles is not None:
        titles[: len(data.items)] = data.titles
    if more.titles is not None:
        titled = more.titles != ""
        titles[places[titled]] = more.titles[titled]
    return titles
