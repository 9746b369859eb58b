"""From the rows that were trained to all that a model knows.

Solvers see only users and items with entries. The others are placed here: by their attributes if they
have any, and otherwise at zero, where they get the fallback.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from penchant.data.ids import UNKNOWN, Ids
from penchant.data.interactions import Interactions
from penchant.data.readers.attributes import Attributes, read_attributes
from penchant.errors import PenchantError, warn
from penchant.kernels.arrays import Floats, Mask, Offsets, Positions
from penchant.kernels.dense import product
from penchant.model.parts import Descriptions, Parts
from penchant.solvers.regression import Regression
from penchant.solvers.solver import Described


@dataclass(frozen=True, eq=False)
class Placement:
    """One side of the model."""

    ids: Ids
    """The data's ids, and then those that only the attributes have."""
    trained: Positions
    counts: Offsets
    """Where each trained row stands among them, and how many entries it has."""
    attributes: Floats
    """For each id, centred on the trained rows. They are zero where there are none."""
    groups: Offsets
    described: Mask

    @classmethod
    def of(cls, ids: Ids, trained: Ids, counts: Offsets, table: Attributes | None) -> Placement:
        places = (
            np.arange(len(ids), dtype=np.int32) if len(trained) == len(ids) else ids.positions(trained.labels)
        )
        if table is None:
            nothing = np.empty((len(ids), 0), np.float32)
            return cls(ids, places, counts, nothing, np.empty(0, np.int64), np.zeros(len(ids), bool))
        known = trained.positions(table.ids) != UNKNOWN
        if not known.any():
            raise PenchantError(
                f'{table.name} describes none of the {table.role}s: its ids look like "{table.ids[0]}", '
                f'and those of the data like "{trained[0]}". Put the ids in its first column.'
            )
        if known.mean() < 0.8 and known.sum() < 0.8 * len(trained):
            warn(
                f"{table.name} describes only {known.sum():,} of the {len(trained):,} {table.role}s, and "
                f'adds {(~known).sum():,} new ones such as "{table.ids[~known][0]}". '
                "Are its ids written as the data's are?"
            )
        ids = ids.extended(table.ids)
        values, described = np.zeros((len(ids), table.values.shape[1]), np.float32), np.zeros(len(ids), bool)
        rows = ids.positions(table.ids)
        values[rows], described[rows] = table.values - table.values[known].mean(axis=0), True
        return cls(ids, places, counts, values, table.groups, described)

    @cached_property
    def for_solvers(self) -> Described:
        return Described(self.attributes[self.trained], self.groups)

    @cached_property
    def newcomers(self) -> Mask:
        """Those with attributes and no entries."""
        untrained = self.described.copy()
        untrained[self.trained] = False
        return untrained

    @cached_property
    def known(self) -> Mask:
        known = self.described.copy()
        known[self.trained] = True
        return known

    def placed(
        self,
        learned: Floats,
        threads: int,
        by_count: bool = False,
        least: float = -np.inf,
        usual: Floats | float = 0,
    ) -> Floats:
        """A row for each id. `by_count` weighs the examples by their entries, as a test of ratings does."""
        if len(learned) == len(self.ids):
            return learned
        rows = np.full((len(self.ids), *learned.shape[1:]), usual, np.float32)
        rows[self.trained] = learned
        if self.newcomers.any():
            examples = self.described[self.trained]
            targets = learned[examples].reshape(examples.sum(), -1)
            unit = float(np.abs(targets).max()) or 1.0
            weights = self.counts[examples] if by_count else None
            slopes, intercepts = Regression(self.for_solvers.values[examples], threads, weights).fit(
                targets / unit
            )
            guesses = unit * (product(self.attributes[self.newcomers], slopes, threads) + intercepts)
            rows[self.newcomers] = np.maximum(guesses, least).reshape(-1, *learned.shape[1:])
        return rows


@dataclass(frozen=True, eq=False)
class Layout:
    """Both sides."""

    users: Placement
    items: Placement
    item_table: Attributes | None

    @classmethod
    def of(
        cls, data: Interactions, kept: Interactions, user_features: Any, item_features: Any
    ) -> tuple[Interactions, Layout]:
        """The `kept` rows of `data` as a solver takes them, and where their ids stand in the model."""
        train = kept.compacted()
        user_table = None if user_features is None else read_attributes(user_features, "user")
        item_table = None if item_features is None else read_attributes(item_features, "item")
        users = Placement.of(data.users, train.users, train.by_user.counts(), user_table)
        items = Placement.of(data.items, train.items, train.by_user.column_counts(), item_table)
        return train, cls(users, items, item_table)

    @property
    def attributes(self) -> tuple[Described, Described]:
        return self.users.for_solvers, self.items.for_solvers

    def parts(self, parts: Parts, threads: int) -> Parts:
        users, items = self.users, self.items
        ratings, preferences = parts.ratings, parts.preferences
        if ratings:
            usual = (0.0, 0.0) if ratings.rule.biased else ratings.usual_factors
            least = 0 if ratings.rule.nonnegative else -np.inf
            ratings = replace(
                ratings,
                user_biases=users.placed(ratings.user_biases, threads, True),
                item_biases=items.placed(ratings.item_biases, threads, True),
                user_factors=users.placed(ratings.user_factors, threads, True, least, usual[0]),
                item_factors=items.placed(ratings.item_factors, threads, True, least, usual[1]),
                moods=ratings.moods and ratings.moods.for_users_at(users.trained),
            )
        if preferences:
            vectors = (
                users.placed(preferences.user_factors, threads),
                items.placed(preferences.item_factors, threads),
            )
            preferences = replace(
                preferences,
                user_factors=vectors[0],
                item_factors=vectors[1],
                item_biases=items.placed(preferences.item_biases, threads),
            )
        return replace(parts, ratings=ratings, preferences=preferences, descriptions=self.descriptions())

    def descriptions(self) -> Descriptions | None:
        users, items = self.users, self.items
        if all(len(side.trained) == len(side.ids) for side in (users, items)) and not users.attributes.size:
            return None
        return Descriptions(users.attributes, users.known, items.known)

    def data(self, data: Interactions) -> Interactions:
        """With empty rows and columns for the new ids, and titles for any items that their table names."""
        users, items, table = self.users, self.items, self.item_table
        rows, more = data.by_user, len(items.ids) - len(data.items)
        offsets = np.pad(rows.offsets, (0, len(users.ids) - len(data.users)), "edge")
        titles = None if data.titles is None else np.append(data.titles, np.full(more, "", object))
        if table is not None and table.titles is not None:
            titles = np.full(len(items.ids), "", object) if titles is None else titles
            at = items.ids.positions(table.ids)
            titles[at] = np.where(titles[at] == "", table.titles, titles[at])
        seen = replace(rows, offsets=offsets, columns=len(items.ids))
        return replace(
            data,
            users=users.ids,
            items=items.ids,
            by_user=seen,
            titles=titles,
            times=None,
            notes=(),
            refunds=None,
        )
